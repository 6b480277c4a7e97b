package guess

import (
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// testKernel makes a kernel of the pointers %x and %y and the integers %a and %b, in which %i is the
// thread's index in the grid and %xi and %yi point to its four-byte elements.
func testKernel(t *testing.T, body string) (*ir.Module, *syntax.Function) {
	t.Helper()
	text := `.version 8.0
.target sm_90
.address_size 64
.extern .func julia_throw_boundserror;
.entry k(.param .u64 x, .param .u64 y, .param .u32 a, .param .u32 b) {
.reg .b64 %x, %y, %xi, %yi, %rd<4>; .reg .b32 %a, %b, %i, %r<8>; .reg .f32 %f; .reg .pred %p;
ld.param.u64 %x, [x]; ld.param.u64 %y, [y]; ld.param.u32 %a, [a]; ld.param.u32 %b, [b];
mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x; mad.lo.u32 %i, %r0, %r1, %r2;
mad.wide.u32 %xi, %i, 4, %x; mad.wide.u32 %yi, %i, 4, %y;
` + body + "\nret;\n}"
	document, err := reading.Open([]byte(text))
	if err != nil || document.Diagnostics.HasErrors() {
		t.Fatal(err, document.Messages())
	}
	return document.Decoded(document.Modules[0]), document.Modules[0].Function("k")
}

func launchOf(tb testing.TB, m *ir.Module, kernel *syntax.Function) *Result {
	tb.Helper()
	r, err := Launch(m, kernel, Given{}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

const guardedCopy = "setp.ge.u32 %p, %i, %a; @%p ret; ld.global.f32 %f, [%xi]; st.global.f32 [%yi], %f;"

func TestKindsOfKernel(t *testing.T) {
	for _, c := range []struct{ name, body, want string }{
		{"a guard leaves threads idle, and buffers fit", guardedCopy, `"y": {"type": "f32", "count": 112} }, "args": [{"buffer": "x"}, {"buffer": "y"}, {"u32": 112}`},
		{"integers are signed", "sub.s32 %r3, %i, 29; st.global.u32 [%yi], %r3;", `"y": {"type": "s32"`},
		{"tid.y makes a square block", "mov.u32 %r3, %tid.y; st.global.u32 [%yi], %r3;", `"block": [16, 16, 1]`},
		{"a range starts at zero", "add.u32 %r3, %i, %a; setp.ge.u32 %p, %r3, %b; @%p ret; st.global.u32 [%yi], %i;", `{"u32": 0}, {"u32": 112}]`},
		{"an assertion sets the block", "setp.ne.u32 %p, %r1, 384; @%p trap; st.global.u32 [%yi], %i;", `"block": [384, 1, 1]`},
		{"an assertion sets a number", "rem.u32 %r3, %a, 48; setp.ne.u32 %p, %r3, 0; @%p trap; st.global.u32 [%yi], %a;", `{"u32": 48}`},
		{"a bound that throws covers the grid", "setp.lt.u32 %p, %i, %a; @%p bra L; call julia_throw_boundserror; L: st.global.u32 [%yi], %i;", `{"u32": 128}`},
		{"a loop's step is the block", "L: st.global.u32 [%yi], %i; add.u32 %r2, %r2, 96; setp.lt.u32 %p, %r2, %a; @%p bra L;", `"block": [96, 1, 1]`},
		{"a divisor gives several rows", "div.u32 %r3, %i, %a; st.global.u32 [%yi], %r3;", `{"u32": 16}`},
		{"a loop over tiles has two", "shr.u32 %r3, %a, 6; mov.u32 %r4, 0; L: add.u32 %r4, %r4, 1; setp.lt.u32 %p, %r4, %r3; @%p bra L; st.global.u32 [%yi], %r4;", `{"u32": 128}`},
		{"a jump table's index is in range", "T: .branchtargets A, B; brx.idx %a, T; A: ret; B: st.global.u32 [%yi], %i;", `{"u32": 1}`},
		{"a read before the start gets a margin", "ld.global.f32 %f, [%xi+-4]; st.global.f32 [%yi], %f;", `{"buffer": "x", "offset": 256}`},
		{"a slice of a huge tensor is small", "ld.global.f32 %f, [%xi+268435456]; st.global.f32 [%yi], %f;", `{"buffer": "x", "offset": -268435456}`},
		{"a pointer in a buffer is followed", "ld.global.u64 %rd0, [%y]; st.global.u32 [%rd0], 1;", `"head": {"struct": [{"buffer": "y_0"}]}`},
		{"a pointer's low bits may be looked at", "cvt.u32.u64 %r3, %yi; shl.b32 %r3, %r3, 3; st.global.u32 [%yi], %r3;", `{"buffer": "y"}`},
		{"a size may be passed by address", "ld.global.u32 %r3, [%x]; setp.ge.u32 %p, %i, %r3; @%p ret; st.global.u32 [%yi], %i;", `"count": 1, "fill": 112`},
		{"zeros are written over something else", "st.global.u32 [%yi], 0;", `"count": 128, "fill": 1`},
		{"shared memory need not be declared", "shl.b32 %r3, %r2, 2; st.shared.u32 [%r3], %i; st.global.u32 [%yi], %i;", `"sharedBytes": 256`},
		{"a flag that is waited for is set", "L: ld.volatile.global.u32 %r3, [%xi]; setp.ne.u32 %p, %r3, 2; @%p bra L; st.global.u32 [%yi], %i;", `"fill": 2`},
		{"one input is varied", "setp.ge.u32 %p, %a, %b; @%p ret; st.global.u32 [%yi], %i;", `{"u32": 0}, {"u32": 32}]`},
		{"a barrier for more threads gets them", "bar.sync 1, 128; st.global.u32 [%yi], %i;", `"block": [128, 1, 1]`},
		{"a block fills the shared memory that it reads", `.shared .b32 s[256]; mov.u32 %r3, s; xor.b32 %r5, %r2, 1; mad.lo.u32 %r3, %r5, 4, %r3;
			st.shared.u32 [%r3], %i; bar.sync 0; ld.shared.u32 %r4, [s+800]; st.global.u32 [%yi], %r4;`, `"block": [256, 1, 1]`},
		{"a surface has a texel for each thread", "shl.b32 %r3, %i, 3; sust.b.1d.v2.b32.trap [%y, {%r3}], {%i, %r0};", `"dims": [256], "channels": 2`},
		{"a layered texture has layers", "tex.a1d.v4.f32.f32 {%f, %r3, %r4, %r5}, [%x, {%r0, %r2}]; st.global.f32 [%yi], %f;", `"layers": 4`},
		{"an im2col copy gets its kind of map", `.shared .align 1024 .b8 tile[2048]; .shared .b64 full; .reg .b16 %h; setp.ne.u32 %p, %r2, 0; @%p ret;
			mbarrier.init.shared.b64 [full], 1; mbarrier.arrive.expect_tx.shared.b64 _, [full], 2048; mov.u16 %h, 1;
			cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [tile], [%x, {%r2, %r2, %r2}], [full], {%h};
			L: mbarrier.try_wait.parity.shared.b64 %p, [full], 0; @!%p bra L; st.global.u32 [%yi], 1;`, `"im2col": {"lower": [0], "upper": [0]}`},
		{"a tile is as large as the bytes expected", `.shared .align 1024 .b8 tile[2048]; .shared .b64 full; setp.ne.u32 %p, %r2, 0; @%p ret;
			mbarrier.init.shared.b64 [full], 1; mbarrier.arrive.expect_tx.shared.b64 _, [full], 2048;
			cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%x, {%r2, %r2}], [full];
			L: mbarrier.try_wait.parity.shared.b64 %p, [full], 0; @!%p bra L; st.global.u32 [%yi], 1;`, `"box": [32, 16]`},
	} {
		m, kernel := testKernel(t, c.body)
		r := launchOf(t, m, kernel)
		file, squeeze := string(r.Launch.Format()), strings.NewReplacer(" ", "", "\n", "").Replace
		if r.Fault != nil || !r.Works || !strings.Contains(squeeze(file), squeeze(c.want)) {
			t.Errorf("%s: fault %v, works %v, want %s in %s", c.name, r.Fault, r.Works, c.want, file)
		}
	}
}

func TestOptiXProgramsGetTheirOwnRecords(t *testing.T) {
	document, _ := reading.Open([]byte(`.version 8.0
		.target sm_80
		.address_size 64
		.entry __raygen__r() { .reg .b64 %record, %out; .reg .b32 %i, %colour;
			call (%i), _optix_get_launch_index_x, ();
			call (%colour), _optix_trace_1, (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0);
			call (%record), _optix_get_sbt_data_ptr_64, ();
			ld.u64 %out, [%record]; mad.wide.u32 %out, %i, 4, %out; st.u32 [%out], %colour; }
		.entry __miss__m() { .reg .b64 %record; .reg .f32 %sky;
			call (%record), _optix_get_sbt_data_ptr_64, ();
			ld.f32 %sky, [%record]; call _optix_set_payload_0, (%sky); }`))
	m := document.Modules[0]
	r := launchOf(t, ir.NewModule(m), m.Function("__raygen__r"))
	if file := string(r.Launch.Format()); r.Fault != nil || !r.Works || !strings.Contains(file, `{"__raygen__r": "raygen__r", "__miss__m": "miss__m"}`) {
		t.Errorf("fault %v, works %v, in %s", r.Fault, r.Works, file)
	}
}

func TestBugsAreReportedEvenIfAvoided(t *testing.T) {
	m, kernel := testKernel(t, "setp.eq.u32 %p, %r2, 40; @%p trap; st.global.u32 [%yi], %i;")
	if r := launchOf(t, m, kernel); r.Fault != nil || r.met == nil {
		t.Errorf("a trap in thread 40: fault %v, avoided %v", r.Fault, r.met)
	}
	m, kernel = testKernel(t, "trap;")
	if r := launchOf(t, m, kernel); r.Fault == nil || r.Fault.Kind != sim.Trap {
		t.Errorf("a trap in every thread: fault %v", r.Fault)
	}
}

func TestInferenceStopsWhenAsked(t *testing.T) {
	m, kernel := testKernel(t, "L: add.u32 %r3, %r3, 1; st.global.u32 [%yi], %r3; bra L;")
	calls := 0
	_, _ = Launch(m, kernel, Given{}, func() bool { calls++; return calls < 3 })
	if calls != 3 {
		t.Errorf("asked %d times whether to proceed, want 3", calls)
	}
}

func TestUses(t *testing.T) {
	got := Uses(testKernel(t, guardedCopy))
	if want := []string{"reads f32", "writes f32", "bounds the x index", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGuessedSizesFollowEdits(t *testing.T) {
	raiseSize := func(l *launch.Launch) { l.Steps[0].Args[2].Bits = 5000 }
	raise := func(l *launch.Launch) { l.Steps[0].Grid[0], l.Steps[0].Args[2].Bits = 100, 5000 }
	for _, c := range []struct {
		name, body string
		edits      []func(*launch.Launch)
		want       string
	}{
		{"a larger size", guardedCopy, []func(*launch.Launch){raise}, `"y": {"type": "f32", "count": 5000}`},
		{"the grid covers it", guardedCopy, []func(*launch.Launch){raiseSize}, `"grid": [79, 1, 1]`},
		{"and the buffers that grid", guardedCopy, []func(*launch.Launch){raiseSize}, `"y": {"type": "f32", "count": 5000}`},
		{"a grid that was set stays", guardedCopy, []func(*launch.Launch){func(l *launch.Launch) { l.Steps[0].Grid[0] = 3 }, raiseSize}, `"grid": [3, 1, 1]`},
		{"and back", guardedCopy, []func(*launch.Launch){raise, func(l *launch.Launch) { l.Steps[0].Args[2].Bits = 3 }}, `"y": {"type": "f32", "count": 112}`},
		{"a count that was set stays", guardedCopy, []func(*launch.Launch){func(l *launch.Launch) { l.Buffers[1].Count = 200 }, raise}, `"y": {"type": "f32", "count": 200}`},
		{"a margin before the start", "mul.wide.u32 %rd0, %a, 4; sub.u64 %xi, %xi, %rd0; ld.global.f32 %f, [%xi]; st.global.f32 [%yi], %f;",
			[]func(*launch.Launch){func(l *launch.Launch) { l.Steps[0].Args[2].Bits = 1024 }}, `{"buffer": "x", "offset": 4096}`},
		{"shared memory", "shl.b32 %r3, %r2, 2; st.shared.u32 [%r3], %i; st.global.u32 [%yi], %i;",
			[]func(*launch.Launch){func(l *launch.Launch) { l.Steps[0].Block[0] = 512 }}, `"sharedBytes": 2048`},
	} {
		m, kernel := testKernel(t, c.body)
		l := launchOf(t, m, kernel).Launch
		sizes, fitted := SizesOf(l), false
		for _, edit := range c.edits {
			edit(l)
			sizes, fitted = Fit(m, l, sizes, nil)
		}
		if file := string(l.Format()); !fitted || !strings.Contains(file, c.want) {
			t.Errorf("%s: fitted %v, want %s in %s", c.name, fitted, c.want, file)
		}
	}
}
