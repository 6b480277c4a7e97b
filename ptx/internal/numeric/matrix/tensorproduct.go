package matrix

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// TensorOperands is what one block brings to a tcgen05.mma.
type TensorOperands struct {
	A, B     []uint64 // from shared memory: the block's own A, and the whole of B
	TensorA  Cells    // or nil, if A is in shared memory
	C, D     Cells    // C is nil for a product that does not accumulate
	Metadata Cells
	Scales   [2]Cells
	Disabled [Quarters]uint32 // the lanes of D that stay as they are
	Shrink   int              // C is divided by two to this power
	Zeros    ZeroColumns
}

// MultiplyTensors works out one block's part of D. Each quarter reads its own lanes only, so what
// several need must be there in copies.
func (p *Work) MultiplyTensors(t *TensorProduct, o *TensorOperands) {
	for quarter := range Quarters {
		lane, firstRow, part := quarter*lanes, quarter*t.M%t.rows, quarter*t.M/t.rows
		p.Begin(&t.Product)
		p.readLeft(o, lane, firstRow)
		copy(p.Top, o.B[(part*p.N+o.Zeros.Shift())*p.K:])
		for column := range p.N {
			if o.Zeros.has(part, column) {
				clear(p.Top[column*p.K:][:p.K])
			}
		}
		negate(p.Left, p.A.Type, t.negated[0])
		negate(p.Top, p.B.Type, t.negated[1])
		if p.Sparse {
			p.expand(func(row, group int) int { return t.nibbleIn(o.Metadata, lane+row, group) })
		}
		for i := 0; p.Scales > 0 && i < p.M; i++ {
			p.factors[0] = append(p.factors[0], *o.Scales[0](lane+i, firstRow/lanes)>>(8*t.firstScale[0]))
		}
		for i := 0; p.Scales > 0 && i < p.N; i++ {
			p.factors[1] = append(p.factors[1], *o.Scales[1](lane+i%lanes, i/lanes)>>(8*t.firstScale[1]))
		}
		p.accumulate(o, lane)
	}
}

func (p *Work) readLeft(o *TensorOperands, lane, firstRow int) {
	if o.TensorA == nil {
		copy(p.Left, o.A[firstRow*p.A.Columns:])
		return
	}
	for i := range p.Left {
		at := i % p.A.Columns * p.A.Bits
		p.Left[i] = p.A.Element(uint64(*o.TensorA(lane+i/p.A.Columns, at/32)), at%32)
	}
}

func negate(elements []uint64, t syntax.Type, wanted bool) {
	if !wanted {
		return
	}
	sign := alu.FormatOf(t).Sign
	if t == syntax.TF32 {
		sign = exact.F32.Sign
	}
	for i := range elements {
		elements[i] ^= sign
	}
}

// nibbleIn finds the metadata of a group. For the wider types, two lanes that are 8 apart swap halves.
func (p *TensorProduct) nibbleIn(metadata Cells, lane, group int) int {
	if p.unitBits() == 16 {
		return int(*metadata(lane&^8+group/4*8, p.selector) >> (lane&8*2 + group%4*4) & 15)
	}
	return int(*metadata(lane, group/8) >> (group % 8 * 4) & 15)
}

func (p *Work) accumulate(o *TensorOperands, first int) {
	each := func(visit func(sum *uint64, lane, column int)) {
		for row := range p.M {
			for column := 0; column < p.N && o.Disabled[first/lanes]>>row&1 == 0; column++ {
				visit(&p.Sums[row*p.N+column], first+row, column)
			}
		}
	}
	clear(p.Sums)
	if format := alu.FormatOf(p.C.Type); o.C != nil {
		each(func(sum *uint64, lane, column int) {
			if *sum = uint64(*o.C(lane, column)); o.Shrink > 0 && format != nil {
				*sum = format.Round(format.Value(*sum)*exact.Pow2(-o.Shrink), exact.Nearest)
			}
		})
	}
	p.Multiply()
	each(func(sum *uint64, lane, column int) { *o.D(lane, column) = uint32(*sum) })
}
