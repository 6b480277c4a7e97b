package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// indexProgram writes a loop of arithmetic on counters and indices, with numbers near where those wrap, lanes that
// part, and accesses that follow them.
type indexProgram struct {
	*rand.Rand
	text      strings.Builder
	registers map[string]int // how many of each kind have been written
	labels    int
}

const indexProgramLength = 60

var (
	indexForms = strings.Split("mov.u32 R, s;mov.u32 R, s;mov.u32 R, a;mov.u64 D, w;ld.param.u32 R, [n];ld.param.u64 D, [big];add.s32 R, r, a;sub.s32 R, a, r;"+
		"mul.lo.s32 R, r, a;mad.lo.s32 R, a, r, a;shl.b32 R, r, c;shl.b32 R, r, r;shr.u32 R, r, c;shr.s32 R, r, c;and.b32 R, r, m;and.b32 R, r, r;or.b32 R, r, a;"+
		"xor.b32 R, r, a;min.s32 R, r, a;max.u32 R, r, a;min.u32 R, r, a;max.s32 R, r, a;neg.s32 R, r;not.b32 R, r;abs.s32 R, r;mul.hi.s32 R, r, a;mul.hi.u32 R, r, a;"+
		"div.s32 R, r, a;bfe.u32 R, r, c, c;mul.wide.s32 D, r, a;mul.wide.u32 D, a, r;mad.wide.s32 D, r, a, d;cvt.s64.s32 D, r;cvt.u64.u32 D, r;cvt.u32.u64 R, d;"+
		"cvt.s32.s16 R, r;add.s64 D, d, w;sub.s64 D, w, d;mul.lo.s64 D, d, w;shl.b64 D, d, c;shr.u64 D, d, c;and.b64 D, d, w;or.b64 D, d, w;mov.b64 {_, R}, d;"+
		"popc.b32 R, r;brev.b32 R, r;setp.lt.s32 %p, r, a;setp.ge.u32 %p, r, a;setp.eq.s32 %p, r, a;setp.ne.u64 %p, d, w;setp.gt.s64 %p, d, w;setp.le.u64 %p, d, w;"+
		"cvta.local.u64 D, mine", ";")
	indexAccesses = []string{
		"and.b32 R, r, 255; shl.b32 R, #r, 2; add.s32 R, #r, %tile; st.shared.u32 [#r], r; ld.shared.u32 %got, [#r+4]",
		"and.b32 R, r, 1008; add.s32 R, #r, %lane; mul.wide.u32 D, #r, 4; add.s64 D, %out, #d; st.global.u32 [#d], r; ld.global.u32 %got, [#d+8]",
	}
	indexOperands = map[string][]string{
		"s": {"%tid.x", "%tid.x", "%tid.y", "%tid.z", "%laneid", "%ctaid.x", "%ntid.x", "%nctaid.x"},
		"a": {"0", "1", "2", "3", "4", "16", "31", "40", "100", "-1", "-20", "0x1fffffff", "0x3ffffff0", "0x7ffffff0", "0x80000000", "0x2000000"},
		"w": {"0", "1", "8", "70", "-1", "-40", "0xfffffff0", "0x100000000", "0x3ffffffffffffff0", "0x7ffffffffffffff0", "0x200000000000000"},
		"c": {"0", "1", "2", "4", "5", "6", "26", "31", "32", "64"},
		"m": {"15", "31", "63", "16", "-16", "-32", "0x5f", "0x70", "7"},
	}
)

func (p *indexProgram) operand(kind string) string {
	file := map[string]string{"a": "r", "w": "d"}[kind]
	switch lower := strings.ToLower(kind); {
	case kind[0] == '#':
		return fmt.Sprint("%", kind[1:], p.registers[kind[1:]])
	case file != "" && p.IntN(2) == 0:
		return p.operand(file)
	case indexOperands[kind] != nil:
		return indexOperands[kind][p.IntN(len(indexOperands[kind]))]
	case lower == kind && p.IntN(3) == 0:
		return fmt.Sprint("%", kind, p.IntN(min(p.registers[kind], 4)+1))
	case lower == kind:
		return fmt.Sprint("%", kind, max(p.registers[kind]-p.IntN(4), 0))
	default:
		p.registers[lower]++
		return p.operand("#" + lower)
	}
}

// write fills in an instruction's operands, the sources first.
func (p *indexProgram) write(instruction string) {
	words := strings.Fields(strings.NewReplacer(",", " , ", "[", "[ ", "]", " ]", "+", " +", "}", " }").Replace(instruction))
	for i := len(words) - 1; i > 0; i-- {
		if name := strings.TrimPrefix(words[i], "#"); len(name) == 1 && strings.Contains("RDrdsawcm", name) {
			words[i] = p.operand(words[i])
		}
	}
	fmt.Fprintln(&p.text, strings.Join(words, " ")+";")
}

func (p *indexProgram) block(length int) {
	for range length {
		form := indexForms[p.IntN(len(indexForms))]
		switch p.IntN(16) {
		case 0:
			for instruction := range strings.SplitSeq(indexAccesses[p.IntN(len(indexAccesses))], ";") {
				p.write(instruction)
			}
		case 1:
			p.labels++
			label := fmt.Sprint("SKIP", p.labels)
			p.write("setp.lt.u32 %p, r, a")
			p.write("@%p bra " + label)
			p.block(length / 8)
			if p.IntN(2) == 0 {
				fmt.Fprintf(&p.text, "bra %sJOINT; %[1]s:\n", label)
				p.block(length / 8)
				label += "JOINT"
			}
			fmt.Fprintln(&p.text, label+":")
		case 4:
			p.labels++
			label := fmt.Sprint("LOOP", p.labels)
			fmt.Fprintf(&p.text, "and.b32 %%left%d, %%lane, %d; %s:\n", length, p.IntN(4), label)
			p.block(length / 16)
			fmt.Fprintf(&p.text, "sub.s32 %%left%d, %%left%[1]d, 1; setp.gt.s32 %%p, %%left%[1]d, 0; @%%p bra %s;\n", length, label)
		case 5:
			p.write(map[bool]string{true: "bar.sync 0", false: "activemask.b32 %got"}[length == indexProgramLength])
		case 2:
			p.write("@%p " + strings.NewReplacer("R", "r", "D", "d").Replace(form))
		case 3:
			p.write([]string{"add.s32 #r, #r, a", "add.s64 #d, #d, w"}[p.IntN(2)])
		default:
			p.write(form)
		}
	}
}

func TestSeriesAgreeWithRows(t *testing.T) {
	if !vector.Available {
		t.Skip("this processor has no vector unit")
	}
	blocks := []string{"64", "32, 2", "16, 4", "8, 8", "16, 1, 3", "48", "5, 7"}
	for seed := range uint64(7 * *randomPrograms) {
		p := indexProgram{Rand: rand.New(rand.NewPCG(seed, 0)), registers: map[string]int{"r": 2}}
		p.block(indexProgramLength)
		module := ir.NewModule(parseModule(t, `.version 8.0
			.target sm_80
			.address_size 64
			.entry k(.param .u64 out, .param .u32 n, .param .u64 big) {
				.reg .b32 %r<999>, %tile, %lane, %got, %round, %left<61>; .reg .b64 %d<999>, %out; .reg .pred %p; .shared .u32 tile[300]; .local .u32 mine[2];
				ld.param.u64 %out, [out]; mov.u32 %tile, tile; mov.u32 %lane, %laneid; mov.u32 %r1, %tid.x; mov.u32 %r2, %ctaid.x;
				AGAIN: `+p.text.String()+`
				add.u32 %round, %round, 1; setp.lt.u32 %p, %round, 3; @%p bra AGAIN;
			}`))
		var devices [2]*Device
		for i := range devices {
			lowered := NewProgram(module)
			lowered.withoutFastPaths = i > 0
			devices[i] = load(t, lowered, fmt.Sprintf(`{"version": 1, "kernel": "k", "grid": [3], "block": [%s], "buffers": {"out": {"type": "u32", "count": 1100}},
				"args": [{"buffer": "out"}, {"s32": %d}, {"u64": 4294967290}]}`, blocks[seed%7], int(seed%5)*30-20), Options{Seed: seed % 3 / 2 * seed})
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			wantSameSteps(t, devices[0], devices[1])
			if fault := devices[0].Fault(); fault != nil {
				t.Error(fault.Message)
			}
		})
	}
}

func TestLanesAtOtherCollectivesFindTheirConstants(t *testing.T) {
	const split = "mov.u32 %r5, -1; mov.u32 %r6, 31; mov.u32 %r7, 4; setp.lt.u32 %p, %t, 4; @%p bra A; FIRST; bra B; A: SECOND; B: st.u32 [%own], %r1;"
	for want, pair := range map[uint32][2]string{
		7:        {"shfl.sync.idx.b32 %r1, 7, %r7, %r6, -1", "shfl.sync.idx.b32 %r1, 9, %r7, %r6, -1"},
		AllLanes: {"vote.sync.ballot.b32 %r1, 1, %r5", "vote.sync.ballot.b32 %r1, 1, %r5"},
	} {
		wantOutput(t, program{threads: WarpSize, body: strings.NewReplacer("FIRST", pair[0], "SECOND", pair[1]).Replace(split)}.start(t), want)
	}
}

func TestAnAddressIsNoDestination(t *testing.T) {
	wantFault(t, program{body: "mov.u32 %r1, 3; ld.u32 [%r1], [%own];"}.start(t), Unsupported, "is not a register")
}

func TestAFrameHoldsTheFactorsThatItKeeps(t *testing.T) {
	for _, plain := range []bool{false, true} {
		m := program{withoutFastPaths: plain, body: "cvt.rn.f32.u32 %f1, %t; mul.f32 %f3, %f1, %f1; mov.f32 %f1, %f2; sub.f32 %f0, %f3, %f1; st.f32 [%own], %f0;"}.start(t)
		m.Run(1)
		_, s := m.Next()
		if fn := s.Frame.Function; len(fn.keptFactors) == 0 || 4*len(s.Frame.registers) < fn.frameBytes || int(fn.zeroed[len(fn.zeroed)-1].end) < fn.frameBytes {
			t.Errorf("a frame of %d bytes, of which %v are zeroed, is to hold %d", 4*len(s.Frame.registers), fn.zeroed, fn.frameBytes)
		}
	}
}

func TestIndicesAndAddressesNeedNoRows(t *testing.T) {
	if !vector.Available {
		t.Skip("this processor has no vector unit")
	}
	m := program{threads: 2 * WarpSize, body: `.reg .b32 %row, %column, %index, %count; .reg .b64 %offset, %address;
		NEXT: shr.u32 %row, %t, 4; and.b32 %column, %t, 15; mad.lo.s32 %index, %row, 16, %column; mul.wide.s32 %offset, %index, 4;
		add.s64 %address, %out, %offset; ld.global.u32 %r1, [%address]; add.s32 %count, %count, 1; setp.lt.s32 %p, %count, 1000; @%p bra NEXT;`}.start(t)
	m.Run(100)
	_, s := m.Next()
	for _, name := range strings.Fields("%row %column %index %count %offset %address") {
		reg := slices.IndexFunc(s.Frame.Function.Registers, func(r syntax.Register) bool { return r.Name == name })
		if series := s.Frame.series(int32(reg)); series == nil || series.InRow() {
			t.Errorf("%s has been written to its row", name)
		}
	}
}
