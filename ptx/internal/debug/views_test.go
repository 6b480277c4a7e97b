package debug

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestRegistersHaveTheirOwnTypeAndMarkChanges(t *testing.T) {
	s := start(t, mirror, mirrorLaunch)
	s.runTo("call (")
	s.do(Move{Kind: "over"})
	squared := s.register("%r4")
	equal(t, "the type", squared.Type, "f32")
	equal(t, "the changed lanes", squared.Changed, oddLanes&^2) // one squared is one
	equal(t, "lane 3", squared.Was[3]+" → "+squared.Values[3], "3 → 9")
	equal(t, "lane 3 in hexadecimal", s.Registers(RegisterQuery{Hex: true}).Columns[1].Values[3], "0x41100000")
	summaries := map[string]string{}
	for _, r := range s.Registers(RegisterQuery{List: true}).List {
		summaries[r.Name] = r.Summary
	}
	for name, want := range map[string]string{"%r1": "0, 1, … 31", "%r2": "0", "%rd4": "&x[0], &x[1], … &x[31]", "%p1": "true in 0, 2, … 30"} {
		equal(t, name, summaries[name], want)
	}
}

func TestMemory(t *testing.T) {
	s := start(t, mirror, mirrorLaunch)
	s.runTo("bar.sync")
	var regions []string
	for _, r := range s.Regions() {
		regions = append(regions, r.Space+" "+r.Name+" "+r.Type)
	}
	equal(t, "the regions", strings.Join(regions, ", "), "global x f32, global y f32, shared tile f32, param in u64, param out u64")
	tile, _ := s.Cells(MemoryQuery{Space: "shared", Name: "tile", Type: "f32", Start: 30, Count: 3})
	equal(t, "the tile", fmt.Sprint(tile.Values), "[30 961 0]")

	s.do(Move{Kind: "continue"})
	query := MemoryQuery{Space: "global", Name: "y", Type: "f32", Count: 2, Width: 100, Stride: 50}
	y, _ := s.Cells(query)
	equal(t, "y", fmt.Sprint(y.Values, y.Before, y.Changed), "[3721 60] [0 0] 191")
	equal(t, "the changes in y", s.Outcome().Buffers[1].Changed, 191)
	query.Name = "x"
	plot, _ := s.Plot(query)
	equal(t, "the plot", fmt.Sprint(plot), "[0 95 0 95 96 191 96 191]")
	query.Stride, query.Width = 1, 100
	picture, _ := s.Picture(query)
	if len(picture) != 200 || picture[191] != 191 || !math.IsNaN(picture[192]) {
		t.Errorf("the picture is %v", picture)
	}
	if _, err := s.Cells(MemoryQuery{Space: "shared", Name: "tile", Type: "f32"}); err == nil {
		t.Error("shared memory outlives its block")
	}
}

func TestAValueIsFollowedThroughShufflesSharedMemoryAndCalls(t *testing.T) {
	s := start(t, mirror, mirrorLaunch)
	end := s.do(Move{Kind: "run"}).Moment
	cells, _ := s.Cells(MemoryQuery{Space: "global", Name: "y", Type: "f32"})
	place := cells.Place
	place.Offset = 4 * 64
	for _, hop := range []struct{ origin, next string }{
		{"y[64] = 15625 by thread 0 of block 1: st.global.f32 [%rd5], %r10;", "%r10"},
		{"%r10 = 15625 by thread 0 of block 1: shfl.sync.bfly.b32 %r10, %r9, 2, 31, -1;", "%r9"},
		{"%r9 = 15625 by thread 2 of block 1: ld.shared.f32 %r9, [%r8+252];", "tile[61]"},
		{"tile[61] = 15625 by thread 61 of block 1: st.shared.f32 [%r7], %r4;", "%r4"},
		{"%r4 = 15625 by thread 61 of block 1: ret;", "%result"},
		{"%result = 15625 by thread 61 of block 1: mul.f32 %result, %x, %x;", "%x"},
		{"%x = 125 by thread 61 of block 1: call (%r4), square, (%r4);", "%r4"},
		{"%r4 = 125 by thread 61 of block 1: ld.global.f32 %r4, [%rd4];", "x[125]"},
	} {
		state := s.do(Move{Kind: "origin", Place: place})
		o := state.Origin
		equal(t, "the origin", fmt.Sprintf("%s = %s by %s: %s", o.Name, o.Value, o.Thread, o.Instruction), hop.origin)
		equal(t, "the moment after asking", state.Moment, end)
		equal(t, "the line at the origin's moment", s.do(Move{Kind: "moment", Moment: o.At}).Line, o.Line)
		end = s.do(Move{Kind: "continue"}).Moment
		i := slices.IndexFunc(o.Inputs, func(i Input) bool { return i.Name == hop.next })
		if i < 0 {
			t.Fatalf("%s is not among the inputs %v", hop.next, o.Inputs)
		}
		place = o.Inputs[i].Place
	}
	last := s.do(Move{Kind: "origin", Place: place}).Origin
	equal(t, "the end of the trail", last.Name+": "+last.Note, "x[125]: No instruction had written it yet at step 73: it held this value when the run began.")
}

func TestARegisterThatWasNeverWrittenSaysSo(t *testing.T) {
	s := start(t, counter, counterLaunch("2", "5"))
	s.do(Move{Kind: "warp", Moment: Moment{WarpID: WarpID{Block: 1}}})
	s.runTo("add.s32 %r3")
	if o := s.do(Move{Kind: "origin", Place: s.register("%r3").Place}).Origin; o.Line != 0 || !strings.Contains(o.Note, "could be anything") {
		t.Errorf("the origin is %+v", o)
	}
}

func TestTheCourseFollowsALongLoop(t *testing.T) {
	s := start(t, counter, counterLaunch("1", "5000"))
	for _, step := range []int64{0, 4000, 4100, 9001, 20_000, 4001} {
		s.do(Move{Kind: "seek", Moment: Moment{Step: step}})
		for range 300 {
			now, course := s.do(Move{Kind: "step"}).Step, s.Course()
			if !slices.ContainsFunc(course.Stretches, func(t Stretch) bool { return t.Step <= now && now <= t.Last }) {
				t.Fatalf("no stretch holds step %d", now)
			}
		}
	}
}

// trail follows the first input of each instruction, from a register at a line, and returns what it passes.
func (s session) trail(part, register string, lane int) string {
	s.runTo(part)
	place := s.register(register).Place
	place.Lane = lane
	var passed []string
	for {
		o := s.do(Move{Kind: "origin", Place: place}).Origin
		opcode, _, _ := strings.Cut(o.Instruction, " ")
		if passed = append(passed, strings.TrimSpace(o.Name+"="+o.Value+" "+opcode)); len(o.Inputs) == 0 {
			return strings.Join(passed, ", ")
		}
		place = o.Inputs[slices.IndexFunc(o.Inputs, func(i Input) bool { return i.Role != "address" })].Place
	}
}

func TestOriginsOfEveryKindOfWrite(t *testing.T) {
	const text = `.version 8.0
.target sm_80
.address_size 64
.extern .func (.param .b64 p) malloc(.param .b64 n);
.entry k(.param .u64 x) {
	.reg .pred %p;
	.reg .b32 %r<12>;
	.reg .b64 %rd<4>;
	.shared .align 16 .u32 tile[32];
	.local .align 8 .u32 pair[2];
	ld.param.u64 %rd1, [x];
	mov.u32 %r1, %tid.x;
	mov.u32 %r2, 7;
	st.local.v2.u32 [pair], {%r2, %r1};
	ld.local.v2.u32 {%r3, %r4}, [pair];
	cp.async.ca.shared.global [tile+16], [%rd1+32], 16;
	cp.async.wait_all;
	ld.shared.u32 %r5, [tile+24];
	mov.u32 %r6, tile;
	ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r7}, [%r6+16];
	setp.lt.u32 %p, %r1, 40;
	bar.red.popc.u32 %r8, 0, %p;
	{ .param .b64 n; .param .b64 block; st.param.b64 [n], 8; call (block), malloc, (n); ld.param.b64 %rd2, [block]; }
	ret;
}`
	s := start(t, text, `{"version": 1, "kernel": "k", "grid": [1, 1, 1], "block": [64, 1, 1],
		"buffers": {"x": {"type": "s32", "count": 16, "sequence": {"start": 100, "step": 1}}}, "args": [{"buffer": "x"}]}`)
	for _, c := range []struct{ register, want string }{
		{"%r4", "%r4=3 ld.local.v2.u32, pair[1]=3 st.local.v2.u32, %r1=3 mov.u32"},
		{"%r5", "%r5=110 ld.shared.u32, tile[6]=110 cp.async.ca.shared.global, x[10]="},
		{"%r7", "%r7=111 ldmatrix.sync.aligned.m8n8.x1.shared.b16, tile[7]=111 cp.async.ca.shared.global, x[11]="},
		{"%r8", "%r8=40 bar.red.popc.u32, %p=true setp.lt.u32, %r1=3 mov.u32"},
		{"%rd1", "%rd1=&x[0] ld.param.u64, x="},
	} {
		s.do(Move{Kind: "seek"})
		got := s.trail("ret;", c.register, 3)
		equal(t, "the trail of "+c.register, got, c.want)
	}
	s.do(Move{Kind: "seek"})
	if got := s.trail("ret;", "%rd2", 3); !strings.HasSuffix(got, " call") {
		t.Errorf("the trail of a block from malloc is %s", got)
	}
}

func TestColumnsStartWithResultsAndOperands(t *testing.T) {
	const text = `.version 8.0
.target sm_80
.address_size 64
.global .u32 total;
.func (.reg .b32 %y) twice(.reg .b32 %x) { add.s32 %y, %x, %x; ret; }
.entry k(.param .u32 n) {
	.reg .pred %p;
	.reg .b32 %r<9>;
	.reg .u32 %u;
	.reg .b64 %rd;
	mov.u32 %r1, %tid.x;
	add.s32 %r1, %r1, -32;
	sub.s32 %u, %r1, 1;
	cvt.s64.s32 %rd, %r1;
	cvt.u32.u64 %r2, %rd;
	setp.lt.s32 %p, %r1, 10;
	@!%p add.s32 %r3, %r1, 7;
	bar.red.popc.u32 %r4, 0, %p;
	call (%r5), twice, (%r1);
	add.cc.u32 %r6, %r4, -1;
	addc.u32 %r7, 0, 0;
	shfl.sync.idx.b32 %r8, %r1, 1, 31, -1;
	st.global.u32 [total], %r8;
	ret;
}`
	s := start(t, text, `{"version": 1, "kernel": "k", "grid": [1], "block": [64], "args": [{"s32": -1}]}`)
	for _, c := range [][2]string{
		{"-32", "%r1→-29 %r1=3"}, {"sub.s32", "%u→-30 %r1=-29"}, {"cvt.u32", "%r2→-29 %rd=-29"}, {"@!%p", "%p=true %r1=-29"},
		{"bar.red", "%r4→42 %p=true"}, {"call (", "%r5→-58 %r1=-29"}, {"add.cc", "%r6→41 carry→1 %r4=42"}, {"addc", "%r7→1 carry=1"},
		{"shfl", "%r8→-31 %r1=-29"},
	} {
		before, got := s.runTo(c[0]), ""
		for _, r := range s.Registers(RegisterQuery{Pinned: []string{"%r3"}}).Columns {
			got += r.Name + map[bool]string{true: "→", false: "="}[r.Result] + r.Values[3] + " "
		}
		if !strings.HasPrefix(got, c[1]+" %r3=0") || s.State().Moment != before.Moment {
			t.Errorf("at %s the columns are %s, want %s first", c[0], got, c[1])
		}
	}
	equal(t, "the carry's trail", s.trail("ret;\n}", "%r7", 3), "%r7=1 addc.u32, carry=1 add.cc.u32, %r4=42 bar.red.popc.u32, %p=true setp.lt.s32, %r1=-29 add.s32, %r1=3 mov.u32")
	equal(t, "the variables' types", s.Regions()[0].Type+" "+s.Regions()[1].Type, "s32 s32")
}
