package sim

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// The operands' places: offsets into the tile, and columns of tensor memory. D starts at column 0.
const (
	tileOfB                                                    = 8192
	columnOfA, columnOfMetadata, columnOfScaleA, columnOfScale = 256, 272, 280, 288
)

// productCase is a tcgen05.mma on small whole numbers, laid out here as the manual and CUTLASS describe.
type productCase struct {
	form       string
	m, n, bits int
	a, b, d    syntax.Type
	descriptor uint32 // all but its shape and its sparsity
	layout     byte   // the manual's letter
	aInTensor  bool
	scales     int
	more       string                                       // operands before and after the predicate, which is "P"
	adjust     func(row, column int, ab, c float64) float64 // the result, if it is not their sum
}

func (c productCase) blocks() int  { return 1 + strings.Count(c.form, "cta_group::2") }
func (c productCase) sparse() bool { return strings.Contains(c.form, ".sp") }
func (c productCase) k() int       { return 256 / c.bits << bit(c.sparse()) }

// cellOfD returns the place of a block's element of D.
func (c productCase) cellOfD(row, column int) (lane, at int) {
	switch c.layout {
	case 'B', 'E':
		return row + column/(c.n/2)*64, column % (c.n / 2)
	case 'C', 'F':
		return row%16 + row/16*32, column
	case 'G':
		return row + column/(c.n/4)*32, column % (c.n / 4)
	}
	return row, column
}

func rawOf(t syntax.Type, x float64) uint64 {
	if t.IsInteger() {
		return uint64(int64(x)) & widthMask(t.Bits())
	}
	return alu.FormatOf(t).Round(x, exact.Nearest) << (13 * bit(t == syntax.TF32))
}

func setBits(data []byte, at, bits int, value uint64) {
	for i := range bits {
		data[(at+i)/8] |= byte(value>>i&1) << ((at + i) % 8)
	}
}

// putShared writes an element without a swizzle or, for a transposed tf32, with the one that it needs.
func (c productCase) putShared(data []byte, t syntax.Type, transposed bool, row, k int, x float64) {
	size, per := cmp.Or(map[syntax.Type]int{syntax.E2M1: 4, syntax.E2M3: 6, syntax.E3M2: 6}[t], c.bits), 128/c.bits
	switch {
	case transposed && t == syntax.TF32:
		at := row/32*1024 + k/4*512 + k%4*128 + row%32*4
		setBits(data, 8*(at^at>>7&3<<5), size, rawOf(t, x))
	case transposed:
		setBits(data, 8*(row/per*512+k/8*128+k%8*16)+row%per*size, size, rawOf(t, x))
	default:
		setBits(data, 8*(row/8*512+row%8*16+k/per*128)+k%per*size, size, rawOf(t, x))
	}
}

func (c productCase) program() program {
	tile := func(offset int) string {
		if c.a == syntax.TF32 && c.descriptor>>15&3 == 3 {
			return fmt.Sprintf("%#x", 1<<61|1<<46|32<<32|64<<16|(firstShared+offset)>>4)
		}
		return fmt.Sprintf("%#x", 1<<46|32<<32|8<<16|(firstShared+offset)>>4)
	}
	operands := []string{"[%r0]", tile(0), tile(tileOfB)}
	if c.aInTensor {
		operands[1] = fmt.Sprintf("[%%r0+%d]", columnOfA)
	}
	if c.sparse() {
		operands = append(operands, fmt.Sprintf("[%%r0+%d]", columnOfMetadata))
	}
	operands = append(operands, fmt.Sprint(c.descriptor|uint32(c.m/16<<24|c.n/8<<17)|bit(c.sparse())<<2))
	if c.scales > 0 {
		operands = append(operands, fmt.Sprintf("[%%r0+%d], [%%r0+%d]", columnOfScaleA, columnOfScale))
	}
	operands = append(operands, strings.Replace(cmp.Or(c.more, "P"), "P", "%p", 1))
	return tensorProgram(c.blocks(), fmt.Sprintf("@%%p tcgen05.mma%s %s;", c.form, strings.Join(operands, ", ")))
}

// fill gives every operand its values, and returns D as it should come out.
func (c productCase) fill(blocks []*Block) (want [][]float64) {
	r, rows, k := rand.New(rand.NewPCG(1, 2)), c.m/len(blocks), c.k()
	small := func(t syntax.Type) float64 { return float64(r.IntN(4) - 2*int(bit(t != syntax.U8))) }
	or := func(b *Block, lane, column, at int, bits uint64) {
		b.TensorMemory().Columns[column+at/32][lane] |= uint32(bits) << (at % 32)
	}
	factor := func() (float64, uint64) {
		x := r.IntN(3)
		return float64(int(1) << x), [...]uint64{exact.E4M3.One() + 8*uint64(x), 127 + uint64(x)}[c.descriptor>>23&1]
	}
	b := make([][]float64, c.n)
	for n := range b {
		owner, row := blocks[n/(c.n/len(blocks))], n%(c.n/len(blocks))
		for i := range k {
			b[n] = append(b[n], small(c.b))
			c.putShared(owner.Shared[firstShared+tileOfB:], c.b, c.descriptor>>16&1 == 1, row, i, b[n][i])
		}
		for s := range c.scales {
			x, raw := factor()
			first, column := c.cellOfD(0, n)
			for lane := first + column%32; lane < first+rows; lane += 32 {
				for _, block := range blocks {
					or(block, lane, columnOfScale+column/32, 8*(s+int(c.descriptor>>4&3)), raw)
				}
			}
			for i := s * k / c.scales; i < (s+1)*k/c.scales; i++ {
				b[n][i] *= x
			}
		}
	}
	for m := range c.m {
		block, row, a := blocks[m/rows], m%rows, make([]float64, k)
		lanes := map[int]bool{}
		for n := range c.n {
			lane, _ := c.cellOfD(row, n)
			lanes[lane] = true
		}
		places := c.keptPlaces(r, func(group int, nibble uint64) {
			for lane := range lanes {
				if c.bits >= 16 {
					or(block, lane%8+lane/16*16+group/4*8, columnOfMetadata+int(c.descriptor&3), lane%16/8*16+group%4*4, nibble)
				} else {
					or(block, lane, columnOfMetadata, 4*group, nibble)
				}
			}
		})
		for i, place := range places {
			a[place] = small(c.a)
			c.putShared(block.Shared[firstShared:], c.a, c.descriptor>>15&1 == 1, row, i, a[place]*float64(bit(!c.aInTensor)))
			for lane := range lanes {
				or(block, lane, columnOfA, i*c.bits, rawOf(c.a, a[place])<<(2*bit(c.a == syntax.E2M1 && c.bits == 8)))
			}
		}
		for s := range c.scales {
			x, raw := factor()
			for lane := range lanes {
				or(block, lane, columnOfScaleA+row/32, 8*(s+int(c.descriptor>>29&3)), raw)
			}
			for i := s * k / c.scales; i < (s+1)*k/c.scales; i++ {
				a[i] *= x
			}
		}
		want = append(want, make([]float64, c.n))
		for n := range c.n {
			ab, old := 0.0, 4*small(c.d)
			for i := range a {
				ab += a[i] * b[n][i]
			}
			lane, column := c.cellOfD(row, n)
			or(block, lane, column, 0, rawOf(c.d, old))
			if want[m][n] = ab + old; c.adjust != nil {
				want[m][n] = c.adjust(m, n, ab, old)
			}
		}
	}
	return want
}

// keptPlaces returns where along K a row's stored elements stand, and reports the metadata that says so.
func (c productCase) keptPlaces(r *rand.Rand, metadata func(group int, nibble uint64)) (places []int) {
	for i := 0; !c.sparse() && i < c.k(); i++ {
		places = append(places, i)
	}
	for group := 0; len(places) < 256/c.bits; group++ {
		first := r.IntN(3)
		second := first + 1 + r.IntN(3-first)
		switch c.bits {
		case 32:
			first, second = first&2, first&2+1
			places = append(places, 2*group+first/2)
		case 4:
			places = append(places, 8*group+2*first, 8*group+2*first+1, 8*group+2*second, 8*group+2*second+1)
		default:
			places = append(places, 4*group+first, 4*group+second)
		}
		metadata(group, uint64(first|second<<2))
	}
	return places
}

func TestTensorProductsAgreeWithPlainArithmetic(t *testing.T) {
	const (
		f16, bf16, tf32, f32, s32          = syntax.F16, syntax.BF16, syntax.TF32, syntax.F32, syntax.S32
		e4m3, e5m2, e2m3, e3m2, e2m1       = syntax.E4M3, syntax.E5M2, syntax.E2M3, syntax.E3M2, syntax.E2M1
		one, two                           = ".cta_group::1.kind::", ".cta_group::2.kind::"
		singles, transposed, ue8m0, halves = 1 << 4, 3 << 15, 1 << 23, 0
	)
	types := func(a, b uint32) uint32 { return a<<7 | b<<10 }
	for _, c := range []productCase{
		{form: one + "f16", m: 128, n: 24, bits: 16, a: f16, b: f16, d: f16, descriptor: halves},
		{form: one + "f16", m: 64, n: 16, bits: 16, a: bf16, b: bf16, d: f32, descriptor: singles | types(1, 1) | transposed, layout: 'F'},
		{form: one + "f16", m: 64, n: 8, bits: 16, a: f16, b: f16, d: f32, descriptor: singles | 1<<13, layout: 'F', aInTensor: true, more: "P, 2",
			adjust: func(_, _ int, ab, c float64) float64 { return c/4 - ab }},
		{form: two + "f16", m: 256, n: 32, bits: 16, a: f16, b: f16, d: f32, descriptor: singles, more: "{0, 1, 0, 0, 0, 0, 2, 0}, P",
			adjust: func(row, _ int, ab, c float64) float64 { return c + ab*float64(bit(row != 32 && row != 193)) }},
		{form: two + "f16", m: 128, n: 48, bits: 16, a: f16, b: f16, d: f32, descriptor: singles, layout: 'B', aInTensor: true},
		{form: ".sp" + two + "f16", m: 128, n: 16, bits: 16, a: f16, b: f16, d: f32, descriptor: singles | 1, layout: 'C'},
		{form: one + "tf32", m: 128, n: 64, bits: 32, a: tf32, b: tf32, d: f32, descriptor: singles | types(2, 2) | transposed | 1<<14,
			adjust: func(_, _ int, ab, c float64) float64 { return c - ab }},
		{form: ".sp" + one + "tf32", m: 128, n: 8, bits: 32, a: tf32, b: tf32, d: f32, descriptor: singles | types(2, 2)},
		{form: ".sp" + one + "i8", m: 64, n: 32, bits: 8, a: syntax.S8, b: syntax.U8, d: s32, descriptor: 2<<4 | types(1, 0), layout: 'F'},
		{form: one + "f8f6f4", m: 128, n: 16, bits: 8, a: e2m1, b: e3m2, d: f32, descriptor: singles | types(5, 4), aInTensor: true},
		{form: one + "f8f6f4", m: 128, n: 16, bits: 8, a: e2m3, b: e2m1, d: f16, descriptor: halves | types(3, 5)},
		{form: ".ws" + one + "f8f6f4", m: 64, n: 64, bits: 8, a: e4m3, b: e5m2, d: f32, descriptor: singles | types(0, 1) | transposed, layout: 'E'},
		{form: ".ws.sp" + one + "f16", m: 32, n: 64, bits: 16, a: f16, b: f16, d: f32, descriptor: singles, layout: 'G'},
		// The masks are those of the manual's fourth example, lowest bit first.
		{form: ".ws" + one + "f16", m: 32, n: 64, bits: 16, a: f16, b: f16, d: f32, descriptor: singles, layout: 'G', more: "P, 0x0003028301020100",
			adjust: func(_, column int, ab, c float64) float64 {
				return c + ab*float64('1'-[]string{"1110000", "1100001", "0011100", "0001110"}[column/16][column%16%7])
			}},
		{form: one + "mxf8f6f4.block_scale", m: 128, n: 72, bits: 8, a: e4m3, b: e2m1, d: f32, descriptor: ue8m0 | types(0, 5) | 3<<29 | 1<<4, scales: 1},
		{form: two + "mxf4.block_scale", m: 128, n: 128, bits: 4, a: e2m1, b: e2m1, d: f32, descriptor: ue8m0 | types(1, 1) | 2<<4, scales: 2, layout: 'B'},
		{form: ".sp" + two + "mxf4nvf4.block_scale.block16", m: 256, n: 64, bits: 4, a: e2m1, b: e2m1, d: f32, descriptor: types(1, 1), scales: 4},
	} {
		t.Run(fmt.Sprint(c.form, c.m, "x", c.n), func(t *testing.T) {
			var want [][]float64
			watch(t, c.program(), op.Tcgen05Mma, func(blocks []*Block) { want = c.fill(blocks) }, func(blocks []*Block) {
				for m := range want {
					for n, x := range want[m] {
						lane, column := c.cellOfD(m%(c.m/len(blocks)), n)
						raw := blocks[m/(c.m/len(blocks))].TensorMemory().Columns[column][lane]
						got := float64(int32(raw))
						if c.d != s32 {
							got = alu.FormatOf(c.d).Value(uint64(raw))
						}
						if got != x {
							t.Fatalf("D[%d][%d] = %v, want %v", m, n, got, x)
						}
					}
				}
			})
		})
	}
}

// Every element of A is 1.5 and of B is 2, so the result shows which lane and byte each factor came from.
func TestWarpProductsTakeTheirScalesFromTheChosenLanes(t *testing.T) {
	for _, c := range []struct {
		form, a, b, selectors string
		want                  func(row, column int) float64
	}{
		{"m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e3m2.f32", "0x0c0c0c0c", "0x10101010", "", func(_, _ int) float64 { return 96 }},
		{"m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e2m3.e2m1.f32.ue8m0", "0x0c0c0c0c", "0x10101010", ", %r0, {1, 1}, %r0, {3, 2}",
			func(row, column int) float64 { return math.Ldexp(96, (row%8*4+2+row/8+1)+(column*4+2+3)) }},
		{"m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0", "0x33333333", "0x44444444", ", %r0, {2, 0}, %r0, {0, 1}",
			func(row, column int) float64 { return math.Ldexp(96+4*96, (row%8*4+row/8+2)+(column*4+1)) }},
	} {
		var want []uint32
		for thread := range WarpSize {
			want = append(want, math.Float32bits(float32(c.want(thread/4, thread%4*2))), math.Float32bits(float32(c.want(thread/4+8, thread%4*2+1))))
		}
		// Byte i of a lane's scales is two to the power of lane + i.
		wantOutput(t, program{threads: 32, body: fmt.Sprintf(`mad.lo.u32 %%r0, %%t, 0x01010101, 0x8281807f; mov.b32 %%r1, %s; mov.b32 %%r2, %s;
			mma.sync.aligned.%s {%%f0, %%f1, %%f2, %%f3}, {%%r1, %%r1, %%r1, %%r1}, {%%r2, %%r2}, {%%f4, %%f4, %%f4, %%f4}%s;
			mad.wide.u32 %%own, %%t, 8, %%out; st.global.v2.f32 [%%own], {%%f0, %%f3};`, c.a, c.b, c.form, c.selectors)}.start(t), want...)
	}
}
