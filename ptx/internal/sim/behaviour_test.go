package sim

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// lockedCount adds one to out[0] under a lock in out[1], and notes in out[2] who came last.
const lockedCount = `
AGAIN:	atom.global.cas.b32 %r0, [%out+4], 0, 1; setp.ne.u32 %p, %r0, 0; @%p bra AGAIN;
	ld.volatile.global.u32 %r1, [%out]; add.u32 %r1, %r1, 1; st.volatile.global.u32 [%out], %r1;
	st.global.u32 [%out+8], %t;
	membar.gl; atom.global.exch.b32 %r0, [%out+4], 0;`

func TestSpinLockFinishesUnderEverySchedule(t *testing.T) {
	lasts := map[uint32]bool{}
	for seed := range uint64(6) {
		p := program{body: lockedCount, threads: 48, blocks: 3, options: Options{Seed: seed}}
		m, again := p.start(t), p.start(t)
		wantOutput(t, m, 3*48, 0)
		for again.Run(7) == Running {
		}
		if !slices.Equal(output(m), output(again)) || m.Steps() != again.Steps() {
			t.Errorf("seed %d runs differently when it is paused", seed)
		}
		lasts[output(m)[2]] = true
	}
	if len(lasts) < 3 {
		t.Errorf("six seeds let only the threads %v come last", lasts)
	}
}

func TestBlockWaitsForALaterBlock(t *testing.T) {
	wantOutput(t, program{blocks: 5, body: `
		mov.u32 %r0, %ctaid.x; xor.b32 %r0, %r0, -1; add.u32 %r0, %r0, 5;
	WAIT:	ld.acquire.gpu.u32 %r1, [%out]; setp.ne.u32 %p, %r1, %r0; @%p bra WAIT;
		red.release.gpu.add.u32 [%out], 1;`}.start(t), 5)
}

func TestAWarpStaysWholeWhileItsLeaderWaitsForAnother(t *testing.T) {
	wantOutput(t, program{threads: 33, body: `
		setp.eq.u32 %p, %t, 32; @%p bra WORK;
		setp.ne.u32 %p, %t, 0; @%p bra JOIN;
	WAIT:	ld.acquire.gpu.u32 %r1, [%out+128]; setp.eq.u32 %p, %r1, 0; @%p bra WAIT;
	JOIN:	activemask.b32 %r1; st.global.u32 [%own], %r1; ret;
	WORK:	add.u32 %r0, %r0, 1; setp.lt.u32 %p, %r0, 30000; @%p bra WORK;
		st.release.gpu.u32 [%own], 1;`}.start(t), AllLanes, AllLanes)
}

func TestALockWhoseWaitersCountTheirTriesChangesHandsSoon(t *testing.T) {
	wantOutput(t, program{threads: 64, options: Options{Limits: Limits{Instructions: 1_000_000}}, body: `
	TRY:	red.global.add.u32 [%out+8], 1; atom.global.cas.b32 %r1, [%out+4], 0, 1; setp.ne.u32 %p, %r1, 0; @%p bra TRY;
		red.global.add.u32 [%out], 1; atom.global.exch.b32 %r1, [%out+4], 0;`}.start(t), 64, 0)
}

const fibonacci = `.func (.param .u32 result) fib(.param .u32 n) {
	.reg .u32 %n, %a, %b; .reg .pred %small; .local .u32 kept;
	ld.param.u32 %n, [n]; setp.lt.u32 %small, %n, 2; @%small bra DONE;
	sub.u32 %n, %n, 1; call (%a), fib, (%n); st.local.u32 [kept], %a;
	sub.u32 %n, %n, 1; call (%b), fib, (%n); ld.local.u32 %a, [kept]; add.u32 %n, %a, %b;
DONE:	st.param.u32 [result], %n; ret;
}`

const callFibonacci = "call (%r0), fib, (%t); st.global.u32 [%own], %r0;"

func TestRecursionToDifferentDepths(t *testing.T) {
	wantOutput(t, program{top: fibonacci, body: callFibonacci, threads: 10}.start(t), 0, 1, 1, 2, 3, 5, 8, 13, 21, 34)
}

func TestIndirectCallsAndBranches(t *testing.T) {
	wantOutput(t, program{threads: 4, top: `
		.func (.reg .u32 y) twice(.reg .u32 x) { add.u32 y, x, x; ret; }
		.func (.reg .u32 y) square(.reg .u32 x) { mul.lo.u32 y, x, x; ret; }
		.global .u64 table[2] = {twice, square};`, body: `
		and.b32 %r0, %t, 1; mov.u64 %d, table; mad.wide.u32 %d, %r0, 8, %d; ld.global.u64 %d, [%d];
	type:	.callprototype (.reg .u32 _) _ (.reg .u32 _);
		call (%r1), %d, (%t), type;
	list:	.branchtargets LOW, HIGH;
		shr.u32 %r0, %t, 1; brx.idx %r0, list;
	HIGH:	add.u32 %r1, %r1, 100;
	LOW:	st.global.u32 [%own], %r1;`}.start(t), 0, 1, 104, 109)
}

func TestModuleLocalVariableIsEachThreadsOwn(t *testing.T) {
	wantOutput(t, program{threads: 3, top: `.local .align 8 .u32 stack[2];
		.func bump() { .reg .u32 %v; ld.local.u32 %v, [stack+4]; add.u32 %v, %v, 10; st.local.u32 [stack+4], %v; ret; }`,
		body: "st.local.u32 [stack+4], %t; call bump; ld.local.u32 %r0, [stack+4]; st.global.u32 [%own], %r0;"}.start(t), 10, 11, 12)
}

func cString(name, text string) string {
	return fmt.Sprintf(".global .b8 %s[] = {%s};\n", name, strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", []byte(text+"\x00")), "[]"), " ", ","))
}

// printing gives a format the arguments -7, 2.5, "text" and 255.
func printing(format string) program {
	return program{
		top: ".extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 a);" + cString("format", format) + cString("word", "text"),
		body: `.local .align 8 .b8 arguments[32];
		st.local.s32 [arguments], -7; st.local.f64 [arguments+8], 2.5; st.local.u32 [arguments+24], 255;
		cvta.global.u64 %d, word; st.local.u64 [arguments+16], %d;
		cvta.global.u64 %d, format; cvta.local.u64 %own, arguments; call (%r0), vprintf, (%d, %own);`,
	}
}

func TestPrintf(t *testing.T) {
	for format, want := range map[string]string{
		"%d %f %s %u\n":           "-7 2.500000 text 255\n",
		"%05d|%-6.1f|%.2s|%#x|%%": "-0007|2.5   |te|0xff|%",
		"%u %e %6s %o":            "4294967289 2.500000e+00   text 377",
		"%hhu %g %-5s|%+i":        "249 2.5 text |+255",
	} {
		if m := printing(format).run(t); string(m.Output()) != want {
			t.Errorf("%q printed %q and %+v, want %q", format, m.Output(), m.Fault(), want)
		}
	}
}

const heapFunctions = `.extern .func (.param .b64 p) malloc(.param .b64 n); .extern .func free(.param .b64 p);`

func TestMalloc(t *testing.T) {
	const body = `call (%d), malloc, (600); setp.eq.u64 %p, %d, 0; @%p ret;
		st.u32 [%d+596], 9; ld.u32 %r0, [%d+596]; st.global.u32 [%own], %r0; call free, (%d);`
	for heap, caveats := range map[int64]int{1500: 1, 2000: 0} {
		m := program{top: heapFunctions, body: body, threads: 3, options: Options{Limits: Limits{Heap: heap}}}.start(t)
		wantOutput(t, m, 9, 9, uint32(9-9*caveats))
		if got := m.Caveats(); len(got) != caveats || caveats > 0 && !strings.Contains(got[0], "malloc at line 8 returned null for 600 bytes") {
			t.Errorf("a heap of %d bytes gives the caveats %q", heap, got)
		}
	}
}

func TestAnExternVariableNeedsADefinitionOrAValue(t *testing.T) {
	const given = `"globals": {"scale": {"u32": 7}},`
	for _, space := range []string{"global", "const"} {
		body := "ld." + space + ".u32 %r0, [scale]; st.global.u32 [%own], %r0;"
		for _, name := range []string{"scale", "scale[]", "scale[4]"} {
			top := ".extern ." + space + " .u32 " + name + ";"
			wantFault(t, program{top: top, body: body, threads: WarpSize}.start(t), Unsupported, "scale is .extern")
			wantOutput(t, program{top: top, body: body, fields: given}.start(t), 7)
			wantOutput(t, program{top: top, body: "@%p " + body}.start(t), 0)
		}
		defined := ".extern ." + space + " .u32 scale; ." + space + " .u32 scale = 5;"
		wantOutput(t, program{top: defined, body: body}.start(t), 5)
		wantOutput(t, program{top: defined, body: body, fields: given}.start(t), 7)
	}
	wantFault(t, program{top: ".extern .global .u32 far[]; .global .u64 near = far;",
		body: "ld.global.u64 %d, [near]; st.u32 [%d+400], 1;"}.start(t), Unsupported, "far is .extern")
}

func TestFaultsSayWhereAndWhy(t *testing.T) {
	const top = heapFunctions + ".shared .u32 tile[8]; .shared .b64 gate; .const .u32 fixed; .extern .func absent();" +
		".extern .func __assertfail(.param .b64 m, .param .b64 f, .param .b32 l, .param .b64 n, .param .b64 s);"
	for _, c := range []struct {
		body, want string
		kind       FaultKind
	}{
		{"ld.global.u32 %r0, [%own+100];", "out[64] is past the end of its 64 elements", OutOfBounds},
		{"@%p st.global.u32 [%out+-4], 0;", "out[-1] is before its start", OutOfBounds},
		{"@%p ld.u32 %r0, [%d];", "null pointer", OutOfBounds},
		{"@%p st.shared.u32 [tile+32], 0;", "tile[8] is past the end", OutOfBounds},
		{"cvta.const.u64 %d, fixed; @%p st.u32 [%d], 0;", "read-only", OutOfBounds},
		{"call (%d), malloc, (8); call free, (%d); @%p ld.u32 %r0, [%d];", "has been freed", OutOfBounds},
		{"@%p ld.global.u64 %d, [%own];", "not aligned to 8", Misaligned},
		{"@%p trap;", "trap", Trap},
		{"cvta.global.u64 %d, claim; @%p call __assertfail, (%d, %d, 12, %d, 1);", "`n > 0` failed", Trap},
		{"@%p shfl.sync.idx.b32 %r0, %t, 0, 31, 1;", "leaves it out", BarrierMisuse},
		{"@%p call absent;", "absent cannot be called", Unsupported},
		{"@%p multimem.st.b32 [%out], %t;", "multimem.st.b32 is not simulated", Unsupported},
		{"@!%p ret; WAIT: ld.volatile.global.u32 %r0, [%out]; setp.ne.u32 %p, %r0, 1; @%p bra WAIT;", "never changes", Deadlock},
		{"@!%p ret; mbarrier.init.shared.b64 [gate], 2; mbarrier.arrive.expect_tx.shared.b64 %d, [gate], 48;" +
			"WAIT: mbarrier.try_wait.shared.b64 %p, [gate], %d; @!%p bra WAIT;", "gate+0 still needs 1 of 2 arrivals and 48 bytes", Deadlock},
	} {
		t.Run(c.want, func(t *testing.T) {
			m := program{top: top + cString("claim", "n > 0"), threads: 40, body: "setp.eq.u32 %p, %t, 39; st.global.u32 [%own], 5;\n" + c.body}.start(t)
			fault := wantFault(t, m, c.kind, c.want)
			if text := m.Module().Source.Slice(fault.Span); fault.Thread != [3]uint32{39} || !strings.Contains(c.body, text) || output(m)[39] != 5 {
				t.Errorf("thread %v is blamed at %q, with out[39] = %d", fault.Thread, text, output(m)[39])
			}
		})
	}
}

func TestWarpsAtDifferentBarriersDeadlock(t *testing.T) {
	p := program{threads: 64, body: "shr.u32 %r0, %t, 5; bar.sync %r0;"}
	wantFault(t, p.start(t), Deadlock, "for barrier 1")
}

func TestLimitsStopARunAndCanBeRaised(t *testing.T) {
	const countTo = "LOOP: add.u32 %r0, %r0, 1; setp.lt.u32 %p, %r0, 1000; @%p bra LOOP;"
	for want, c := range map[string]struct {
		program
		low Limits
	}{
		"budget of 100":     {program{body: countTo}, Limits{Instructions: 100}},
		"more than 5 deep":  {program{top: fibonacci, body: callFibonacci, threads: 10}, Limits{CallDepth: 5}},
		"memory limit":      {program{body: ".local .b8 big[65536]; st.local.u8 [big], 0;", threads: 64}, Limits{Memory: 1 << 20}},
		"limit of 16 bytes": {printing("%40d"), Limits{Output: 16}},
	} {
		wantOutput(t, c.start(t))
		c.options.Limits = c.low
		wantFault(t, c.start(t), OverLimit, want)
	}
}

func TestHugeLaunchesEndCleanly(t *testing.T) {
	m := program{blocks: 2_000_000_000, threads: 1024, options: Options{Limits: Limits{Instructions: 10_000}}}.start(t)
	wantFault(t, m, OverLimit, "budget")

	module := parseModule(t, header+".global .b8 vast[100000000000]; .entry k() { st.global.u8 [vast], 0; }")
	l := must(launch.Parse([]byte(`{"version": 1, "kernel": "k", "grid": [1, 1, 1], "block": [1, 1, 1], "args": []}`), launch.Options{}))
	if _, err := LoadFile(NewProgram(ir.NewModule(module)), l, Options{}); err == nil || !strings.Contains(err.Error(), "memory limit") {
		t.Errorf("a 100 GB variable gives %v", err)
	}
}

func TestEmptyKernelOnAHugeGridEndsAtOnce(t *testing.T) {
	m := newDevice(t, parseModule(t, header+".entry k() {}"), `{"version": 1, "kernel": "k", "grid": [2000000000, 1, 1], "block": [1, 1, 1], "args": []}`, Options{})
	m.Run(1)
	if finished, total := m.Progress(); m.Status() != Finished || finished != total {
		t.Errorf("%d of %d blocks have finished", finished, total)
	}
}

func TestSteadyRunAllocatesNothing(t *testing.T) {
	m := program{top: fibonacci + ".shared .u32 total;", threads: 64, blocks: 1 << 20, body: `
		and.b32 %t, %t, 3;` + callFibonacci + `
		cvt.rn.f32.u32 %f0, %r0; fma.rz.f32 %f0, %f0, %f0, %f0; sin.approx.f32 %f1, %f0;
		shfl.sync.bfly.b32 %r1, %r0, 1, 31, -1; atom.shared.add.u32 %r2, [total], %r1; bar.sync 0;`}.start(t)
	m.Run(2000)
	if n := testing.AllocsPerRun(5, func() { m.Run(2000) }); n != 0 || m.Status() != Running {
		t.Errorf("2000 steps allocate %v times; fault %+v", n, m.Fault())
	}
}

func TestReservedSharedMemoryIsThereForKernelsThatAskForIt(t *testing.T) {
	const body = `mov.u32 %r0, %reserved_smem_offset_1; st.shared.u32 [tile], 7; st.shared.u32 [%r0+284], 5;
		ld.shared.u32 %r1, [%r0+284]; ld.shared.u32 %r2, [tile]; st.global.v2.u32 [%out], {%r1, %r2};`
	wantOutput(t, program{top: ".shared .u32 tile[8];", body: body}.start(t), 5, 7)
}
