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
	equal(t, "lane 3 in hexadecimal", s.Registers(RegisterQuery{Hex: true}).Columns[0].Values[3], "0x41100000")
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
	s.do(Move{Kind: "run"})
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
		equal(t, "the line that the debugger is at", state.Line, o.Line)
		i := slices.IndexFunc(o.Inputs, func(i Input) bool { return i.Name == hop.next })
		if i < 0 {
			t.Fatalf("%s is not among the inputs %v", hop.next, o.Inputs)
		}
		place = o.Inputs[i].Place
	}
	last := s.do(Move{Kind: "origin", Place: place}).Origin
	equal(t, "the end of the trail", last.Name+": "+last.Note, "x[125]: No instruction had written it: it held this value when the run began.")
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
