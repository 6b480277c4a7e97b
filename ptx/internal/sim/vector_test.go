package sim

import (
	"bytes"
	"encoding/base64"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/gpu/randomptx"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

var (
	sweptRounds    = flag.Int("swept", 1<<9, "how many warps of inputs each approximate instruction is compared on; 2^27 are all")
	randomPrograms = flag.Int("random", 30, "how many random programs are compared with the definitions")
)

func TestApproximationsAgreeWithTheDefinitions(t *testing.T) {
	for _, code := range strings.Split("rcp.approx#.f32 %f0, %f1;rsqrt.approx#.f32 %f0, %f1;sqrt.approx#.f32 %f0, %f1;lg2.approx#.f32 %f0, %f1;"+
		"ex2.approx#.f32 %f0, %f1;sin.approx#.f32 %f0, %f1;cos.approx#.f32 %f0, %f1;tanh.approx.f32 %f0, %f1;div.full#.f32 %f0, %f2, %f1;"+
		"div.approx#.f32 %f0, %f2, %f1;div.full#.f32 %f0, %f1, 7.0;div.full#.f32 %f3, %f2, %f1,, sub#.f32 %f0, %f2, %f3;"+
		"rcp.approx.f32 %f3, %f1,, add.f32 %f0, %f3, %f2;mul#.f32 %f3, %f1, %f2,, sub#.f32 %f0, %f3, %f1", ";") {
		for _, flush := range []string{"", ".ftz"} {
			// A warp has neighbouring inputs, so that few hold one that sends them all the slow way.
			code := strings.NewReplacer("#", flush, ",,", ";").Replace(code)
			wantSameWithoutFastPaths(t, program{threads: WarpSize, body: fmt.Sprintf(`
				NEXT: mad.lo.u32 %%r0, %%r1, 0x9e3779b1 * 32, %%t; mov.b32 %%f1, %%r0; mul.lo.u32 %%r0, %%r0, 0x85ebca6b; mov.b32 %%f2, %%r0;
				%s; mov.b32 %%r0, %%f0; mad.lo.u32 %%r2, %%r2, 77, %%r0; shf.l.wrap.b32 %%r2, %%r2, %%r2, 5;
				add.u32 %%r1, %%r1, 1; setp.lt.u32 %%p, %%r1, %d; @%%p bra NEXT; st.global.u32 [%%own], %%r2;`, code, *sweptRounds)}, code)
		}
	}
}

func wantSameRegisters(t *testing.T, fast, plain *Frame) {
	t.Helper()
	spread := *fast // a copy, so that the run goes on with the rows that it has left unwritten
	spread.registers = slices.Clone(fast.registers)
	same := slices.Equal(spread.rows(), plain.registers)
	for reg, r := range fast.Function.Registers {
		for lane := 0; lane < WarpSize && (!same || fast.series(int32(reg)) != nil); lane++ {
			if got, want := fast.Register(int32(reg), 0, lane), plain.Register(int32(reg), 0, lane); got != want {
				t.Fatalf("lane %d has %#x in %s, for %#x", lane, got, r.Name, want)
			}
		}
	}
	if !same {
		t.Fatal("the rows differ")
	}
}

// wantSameSteps runs two devices by uneven slices, and compares after each the warp that is next and all its registers.
func wantSameSteps(t *testing.T, fast, plain *Device) {
	t.Helper()
	for slice := int64(0); fast.Status() == Running; slice++ {
		steps := 1 + int64(scramble(uint64(slice))%400)
		fast.Run(steps)
		plain.Run(steps)
		if fast.Steps() != plain.Steps() || fast.ThreadInstructions() != plain.ThreadInstructions() || fast.Status() != plain.Status() {
			t.Fatalf("at step %d for %d, the fault is %+v for %+v", fast.Steps(), plain.Steps(), fast.Fault(), plain.Fault())
		}
		w, s := fast.Next()
		other, twin := plain.Next()
		if w == nil {
			continue
		} else if w.Index != other.Index || s.PC != twin.PC || s.Mask != twin.Mask {
			t.Fatalf("at step %d, warp %d differs before %s", fast.Steps(), w.Index, s.Instruction().Text)
		}
		wantSameRegisters(t, s.Frame, twin.Frame)
	}
	for i, a := range fast.buffers {
		if !bytes.Equal(a.data, plain.buffers[i].data) {
			t.Errorf("%s differs", a.Name)
		}
	}
}

func TestRandomProgramsTakeTheStepsOfTheDefinitions(t *testing.T) {
	for seed := range uint64(*randomPrograms) {
		p := randomptx.Generate(seed)
		module := ir.NewModule(parseModule(t, p.PTX()))
		var devices [2]*Device
		for i := range devices {
			lowered := NewProgram(module)
			lowered.withoutFastPaths = i > 0
			devices[i] = load(t, lowered, fmt.Sprintf(`{"version": 1, "kernel": %q, "grid": [%d], "block": [%d], "args": [{"buffer": "in"}, {"buffer": "out"}],
				"buffers": {"in": {"type": "u8", "base64": %q}, "out": {"type": "u8", "count": %d}}}`,
				randomptx.Kernel, p.Blocks, p.Threads, base64.StdEncoding.EncodeToString(p.Input), p.OutputBytes()), Options{Seed: seed % 2 * seed})
		}
		if seed%3 == 0 {
			devices[0].Observe(&Observer{Before: func(*Exec, uint32) {}})
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) { wantSameSteps(t, devices[0], devices[1]) })
	}
}

// Each half of a warp has a start of its own, as in a block that is 16 threads wide.
func TestAccessesByHalvesAgreeWithGeneralOnes(t *testing.T) {
	for _, moved := range []string{"1 u8 %r1", "2 s16 %r1", "4 b32 %r1", "8 b64 %sum"} {
		size, moved, _ := strings.Cut(moved, " ")
		kind, value, _ := strings.Cut(moved, " ")
		wantSameWithoutFastPaths(t, program{top: ".shared .align 16 .b8 tile[2048];", threads: WarpSize, body: fmt.Sprintf(`.reg .b64 %%sum;
			NEXT: and.b32 %%r0, %%t, 15; and.b32 %%r4, %%r3, 1; mul.lo.u32 %%r0, %%r0, %%r4; shr.u32 %%r4, %%t, 4; rem.u32 %%r5, %%r3, 23; sub.s32 %%r5, %%r5, 5;
			mad.lo.s32 %%r0, %%r4, %%r5, %%r0; mov.u32 %%r2, tile; mad.lo.s32 %%r2, %%r0, %s, %%r2; rem.u32 %%r5, %%r3, 3; mul.lo.u32 %%r5, %%r5, 16; setp.ne.u32 %%p, %%t, %%r5;
			mad.lo.u32 %%r1, %%r6, 31, %%t; mul.wide.u32 %%sum, %%r1, 0x9e3779b1; @%%p st.shared.%[2]s [%%r2+64], %[3]s; @%%p ld.shared.%[2]s %[3]s, [%%r2+72];
			cvt.u32.u64 %%r7, %%sum; mad.lo.u32 %%r6, %%r6, 77, %%r1; add.u32 %%r6, %%r6, %%r7; add.u32 %%r3, %%r3, 1; setp.lt.u32 %%p, %%r3, 138; @%%p bra NEXT;
			st.global.u32 [%%own], %%r6;`, size, kind, value)}, moved)
	}
}

// Each round moves the accesses on, and every fourth changes their pattern and their lanes.
func TestRepeatedAccessesAgreeWithGeneralOnes(t *testing.T) {
	inputs := awkwardInputs()
	for _, moved := range []string{"1 u8 %r1", "2 s16 %r1", "4 b32 %r1", "8 b64 %sum", "8 v2.b32 {%r1, %r2}", "16 v4.b32 {%r1, %r2, %r2, %r7}"} {
		size, moved, _ := strings.Cut(moved, " ")
		kind, value, _ := strings.Cut(moved, " ")
		for _, space := range []string{"mov.u64 %d, %out", "cvta.shared.u64 %d, tile", "cvta.local.u64 %d, mine"} {
			p := program{
				top: ".global .u64 inputs; .shared .align 16 .b8 tile[6144];", threads: 40, buffers: inputs, fields: `"globals": {"inputs": {"buffer": "in"}},`,
				body: fmt.Sprintf(`.reg .b64 %%sum; .local .align 16 .b8 mine[6144]; ld.global.u64 %%out, [inputs]; %s; mad.lo.u32 %%r7, %%t, 0x01030507, 99;
				NEXT: shr.u32 %%r4, %%r3, 2; rem.u32 %%r0, %%r4, 5; sub.s32 %%r0, %%r0, 1; mul.lo.s32 %%r0, %%r0, %%t; and.b32 %%r5, %%r4, 8; xor.b32 %%r0, %%r0, %%r5;
				add.s32 %%r0, %%r0, %%r3; mad.wide.s32 %%own, %%r0, %s, %%d; rem.u32 %%r5, %%r4, 3; mad.lo.u32 %%r5, %%r5, 13, 14; setp.lt.u32 %%p, %%t, %%r5;
				add.u32 %%r1, %%r1, %%r7; mad.wide.u32 %%sum, %%r1, %%r7, %%sum; @%%p st.%[3]s [%%own+1024], %[4]s; @%%p ld.%[3]s %[4]s, [%%own+1040];
				mad.lo.u32 %%r6, %%r6, 77, %%r1; add.u32 %%r3, %%r3, 1; setp.lt.u32 %%p, %%r3, 64; @%%p bra NEXT;
				mad.wide.u32 %%own, %%t, 16, %%out; st.global.v2.b32 [%%own], {%%r6, %%r2}; st.global.b64 [%%own+8], %%sum;`, space, size, kind, value),
			}
			wantSameWithoutFastPaths(t, p, moved+" after "+space)
			var seen [2]uint64
			for i := range seen {
				p.withoutFastPaths = i > 0
				m := p.start(t)
				m.Observe(&Observer{
					Request: func(_ *Exec, r *Request) { seen[i] += scramble(r.Address(FirstLane(r.Mask)) + uint64(r.Cost())<<50) },
					Access: func(_ *Exec, a *Access) {
						seen[i] += scramble(a.digest() + uint64(a.Written) + uint64(a.Step)<<32 + uint64(a.Solid)<<48)
					},
				})
				wantOutput(t, m)
			}
			if seen[0] != seen[1] {
				t.Errorf("observers see another %s after %s", moved, space)
			}
		}
	}
}

func TestAtomicAddsAgreeWithGeneralOnes(t *testing.T) {
	for _, seed := range []uint64{0, 7} {
		p := program{top: ".shared .u32 tile[8];", threads: 70, options: Options{Seed: seed}, body: `
			NEXT: mad.lo.u32 %r0, %t, %t, %r1; and.b32 %r0, %r0, 28; mov.u32 %r2, tile; add.u32 %r2, %r2, %r0; setp.ne.u32 %p, %r0, 8;
			@%p atom.shared.add.u32 %r3, [%r2], %t; red.shared.add.s32 [tile+4], -3; ld.shared.u32 %r4, [%r2];
			mad.wide.u32 %d, %r0, 2, %out; atom.add.u32 %r5, [%d], %r4; add.u32 %r1, %r1, 1; setp.lt.u32 %p, %r1, 40; @%p bra NEXT;`}
		fast := p.start(t)
		p.withoutFastPaths = true
		wantSameSteps(t, fast, p.start(t))
	}
}

// The callee's variable and the one that its pointer leads to lie elsewhere in each call.
func TestLocalMemoryIsCheckedInEachCall(t *testing.T) {
	p := program{threads: WarpSize, top: `
		.func put(.reg .b64 to) { .local .u32 mine[2]; .reg .b64 %a; mov.u64 %a, mine; st.local.u32 [%a+4], 1; st.local.u32 [to], 2; }
		.func large() { .local .u32 room[64]; .reg .b64 %a; mov.u64 %a, room; add.u64 %a, %a, 16; call put, (%a); }
		.func small() { .local .u32 room[4]; .reg .b64 %a; mov.u64 %a, room; add.u64 %a, %a, 16; call put, (%a); }`,
		body: "call large; call small;"}
	wantFault(t, p.start(t), OutOfBounds, "room[4] is past the end")
}

func TestAStoreIsSavedByEachSnapshot(t *testing.T) {
	m := program{threads: WarpSize, body: "AGAIN: add.u32 %r1, %r1, 1; st.global.u32 [%own], %r1; bra AGAIN;"}.start(t)
	m.Run(3 + 3*5)
	saved := m.Snapshot()
	m.Run(3 * 5)
	later := m.Snapshot()
	m.Restore(saved)
	first := output(m)[0]
	m.Restore(later)
	if second := output(m)[0]; first != 5 || second != 10 {
		t.Errorf("the snapshots hold %d and %d", first, second)
	}
}

func TestOrdinaryInstructionsRunOnTheVectorUnit(t *testing.T) {
	if !vector.Available {
		t.Skip("this processor has none")
	}
	fn := program{top: ".shared .u32 tile[64];", body: `.reg .b16 %h; .local .u32 mine[4];
		ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%out]; @%p st.shared.u8 [tile+1], %r0; ld.local.s16 %r0, [mine]; cvta.shared.u64 %d, tile;
		mul.f32 %f4, %f1, %f1; sub.f32 %f0, %f2, %f4; fma.rm.ftz.f32 %f0, %f1, %f2, %f3; div.full.f32 %f5, %f0, %f1; ex2.approx.ftz.f32 %f0, %f0;
		cvt.rn.f16.f32 %h, %f0; fma.rn.f16 %h, %h, %h, %h; cvt.f64.f32 %d, %f0; rem.s64 %d, %d, %own; mov.b64 {%r0, %r1}, %d;
		shfl.sync.down.b32 %r0|%p, %r1, %r2, 31, -1; vote.sync.ballot.b32 %r0, !%p, -1; mov.u32 %r0, %ctaid.y; @%p bra END; END:`}.start(t).launches[0].entry
	for pc := range fn.Code {
		if fn.code[pc].vector == nil {
			t.Errorf("%s does not", fn.Code[pc].Text)
		}
	}
}
