package tensorview

import (
	"os"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/debug"
)

func TestTensorMemoryIsDrawnAndListed(t *testing.T) {
	text := must(os.ReadFile("testdata/cells.ptx"))
	d := start(text, must(os.ReadFile("testdata/cells.json")))
	for _, c := range []struct {
		code, figure string
		row, column  int
		want, held   string // the cell's detail, and lane 9's second column before the instruction
	}{
		{"tcgen05.st", "", 9, 1, "Lane 9, column 1 holds 9, and goes with %x of thread 9.", "0"},
		{"tcgen05.mma", "D", 100, 7, "Lane 100, column 7 holds 116.", "9"},
		{"tcgen05.ld", "", 9, 2, "Lane 9, column 2 holds 25, and goes with %b of thread 6.", "25"},
	} {
		before, _, _ := strings.Cut(string(text), c.code)
		move(t, d, debug.Move{Kind: "line", Line: strings.Count(before, "\n") + 1})
		if got := Draw(d, Query{Figure: c.figure}).Figure.Rows[c.row].Cells[c.column].Detail; got != c.want {
			t.Errorf("%s: got %q, want %q", c.code, got, c.want)
		}
		cells := must(d.Cells(debug.MemoryQuery{Space: "tensor", Name: "tensor memory", Type: "f32", Start: 9*32 + 1, Count: 1}))
		if cells.Values[0] != c.held {
			t.Errorf("%s: the cell holds %s, want %s", c.code, cells.Values[0], c.held)
		}
	}
}
