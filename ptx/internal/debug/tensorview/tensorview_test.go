package tensorview

import (
	_ "embed"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/debug"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/run"
)

var (
	//go:embed testdata/tiles.ptx
	tiles string
	//go:embed testdata/tiles.json
	tilesLaunch []byte
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(text, launch []byte) *debug.Debugger {
	return must(debug.New(must(run.Prepare(must(reading.Open(text)), run.Options{Launch: launch}))))
}

func move(t *testing.T, d *debug.Debugger, m debug.Move) {
	t.Helper()
	if err := d.Begin(m); err != nil || !d.Work(time.Hour) {
		t.Fatal("the move was not made: ", err)
	}
}

// at stops one warp of the tiles kernel before the instruction that holds some text.
func at(t *testing.T, warp int, code string) *debug.Debugger {
	t.Helper()
	d := start([]byte(tiles), tilesLaunch)
	move(t, d, debug.Move{Kind: "warp", Moment: debug.Moment{WarpID: debug.WarpID{Warp: warp}}})
	before, _, _ := strings.Cut(tiles, code)
	move(t, d, debug.Move{Kind: "line", Line: strings.Count(before, "\n") + 1})
	return d
}

func TestCellsSayWhereElementsAre(t *testing.T) {
	for _, c := range []struct {
		warp         int
		code, figure string
		row, column  int
		want         string
	}{
		{0, "cp.async", "Tile", 3, 10, "Tile[3][10] = 202 is at byte 420 of tile, in bank 9."},
		{0, "cp.async", "Shared memory", 3, 2, "The run of columns 8–15 in row 3 is at byte 416 of tile, in bank 8."},
		{0, "ldmatrix", "Tiles", 17, 3, "Tiles[17][3] = 75 is in lane 5, bits 16–31 of %a2."},
		{0, "ldmatrix", "Shared memory", 1, 0, "Row 17, whose address lane 17 gives, is at byte 128 of tile, in bank 0."},
		{0, "movmatrix", "D", 2, 1, "D[2][1] = 66 is in lane 8, bits 16–31 of %turned."},
		{0, "mma.sync", "A", 9, 12, "A[9][12] = 588 is in lane 6, bits 0–15 of %a3."},
		{0, "mma.sync", "B", 11, 2, "B[11][2] = 1 is in lane 9, bits 16–31 of %one."},
		{0, "mma.sync", "C", 0, 0, "C[0][0] = 0.5 is in lane 0, a constant."},
		{0, "mma.sync", "D", 9, 3, "D[9][3] = 9336.5 is in lane 5, %d3."},
		{0, "wmma.load", "A", 0, 0, "A[0][0] = 0 is in lane 0, bits 0–15 of %a0."},
		{1, "wgmma.mma", "A", 1, 8, "A[17][8] = 1096 is at byte 2176 of tile, in bank 0."},
		{1, "wgmma.mma", "B", 9, 2, "B[9][2] = 137 is at byte 306 of tile, in bank 12."},
		{1, "wgmma.mma", "B in memory", 2, 3, "The run of rows 8–15 in column 2 is at byte 304 of tile, in bank 12."},
		{1, "wgmma.mma", "D", 0, 0, "D[16][0] = 124120 is in lane 0, %e0."},
	} {
		d := at(t, c.warp, c.code)
		before := d.State()
		f := Draw(d, Query{Figure: c.figure}).Figure
		if f == nil || f.Name != c.figure {
			t.Errorf("%s has no figure %s", c.code, c.figure)
		} else if got := f.Rows[c.row].Cells[c.column].Detail; got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.code, got, c.want)
		}
		if after := d.State(); after.Moment != before.Moment || after.ThreadInstructions != before.ThreadInstructions {
			t.Errorf("%s: drawing moved the debugger", c.code)
		}
	}
}

func TestMbarrierThroughAPhase(t *testing.T) {
	for code, want := range map[string]Mbarrier{
		"mbarrier.arrive":   {Pending: 1, Use: "arrives, and announces 4096 bytes"},
		"cp.async":          {Bytes: 4096, Use: "counts its bytes here"},
		"mbarrier.try_wait": {Phase: 1, Pending: 1, Use: "passes: it asks for parity 0, and the open phase has parity 1"},
		"and.b32":           {Phase: 1, Pending: 1},
	} {
		got := Draw(at(t, 0, code), Query{}).Mbarriers
		if want.Name, want.Expected, want.address = "full", 1, got[0].address; len(got) != 1 || got[0] != want {
			t.Errorf("%s: got %+v, want %+v", code, got, want)
		}
	}
}

func TestEveryFigureIsReachedFromAnyMoment(t *testing.T) {
	for _, from := range []debug.Move{{Kind: "seek"}, {Kind: "run"}, {Kind: "line", Line: strings.Count(tiles, "\n") - 1}} {
		d := at(t, 0, "and.b32")
		move(t, d, from)
		var kinds []string
		for _, stop := range Draw(d, Query{}).Stops {
			move(t, d, from)
			move(t, d, debug.Move{Kind: "any", Lines: stop.Lines})
			if Draw(d, Query{}).Figure != nil && slices.Contains(stop.Lines, d.State().Line) {
				kinds = append(kinds, stop.Kind)
			}
		}
		if got := strings.Join(kinds, ", "); got != "tensor copy, ldmatrix, movmatrix, mma, wmma.load, wgmma" {
			t.Errorf("after %s, reached %s", from.Kind, got)
		}
	}
}

func TestCompiledKernelsHaveFigures(t *testing.T) {
	for _, name := range []string{"tma_swizzle_tile", "triton_attention_sm80", "triton_attention_sm90a", "wmma_gemm"} {
		folder := corpus.Path(t, "tensor/"+name)
		d := start(must(os.ReadFile(folder+"/kernel.ptx")), must(os.ReadFile(folder+"/launch.json")))
		seen := map[string]bool{}
		for _, in := range d.Lanes().Frame.Function.Decoded.Code {
			if paint, _ := painterOf(&in); paint == nil || seen[in.Text] {
				continue
			}
			line := d.Device().Module().Source.Line(in.Span.Start)
			move(t, d, debug.Move{Kind: "moment"})
			if move(t, d, debug.Move{Kind: "line", Line: line}); d.State().Line != line {
				continue
			}
			seen[in.Text] = true
			names := Draw(d, Query{}).Figures
			if len(names) == 0 {
				t.Errorf("%s in %s has no figure", in.Text, name)
			}
			for _, figure := range names {
				f := Draw(d, Query{Figure: figure, Page: 99}).Figure
				if last := f.Rows[len(f.Rows)-1]; !slices.ContainsFunc(last.Cells, func(c Cell) bool { return c.Detail != "" }) {
					t.Errorf("%s of %s in %s ends in an empty row", figure, in.Text, name)
				}
			}
		}
		if len(seen) == 0 {
			t.Errorf("no instruction of %s was drawn", name)
		}
	}
}
