package svg

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/explain/annotate"
	"github.com/warpglass/warpglass/ptx/internal/explain/flowchart"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/view/layout"
)

// kernel returns the graph of a body, whose first line is line 6.
func kernel(tb testing.TB, body string) *flowchart.Graph {
	tb.Helper()
	return graphOf(tb, []byte(".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\n.reg .pred %p; .reg .b32 %r;\n"+body+"\n}\n"))
}

func graphOf(tb testing.TB, text []byte) *flowchart.Graph {
	tb.Helper()
	document, err := reading.Open(text)
	if err != nil {
		tb.Fatal(err)
	}
	g, err := annotate.Graph(document, reading.Ref{}, annotate.Options{Layers: []annotate.Layer{}})
	if err != nil {
		tb.Fatal(err)
	}
	return g
}

// wordsOf returns what a reader of the file sees, and fails unless it is well-formed.
func wordsOf(t *testing.T, d *Drawing) string {
	t.Helper()
	var file struct {
		Inner string `xml:",innerxml"`
	}
	if err := xml.Unmarshal([]byte(d.Document(false)), &file); err != nil {
		t.Fatal(err)
	}
	_, drawn, _ := strings.Cut(file.Inner, "</style>")
	var text strings.Builder
	for decoder := xml.NewDecoder(strings.NewReader(drawn)); ; {
		token, err := decoder.Token()
		if err != nil {
			return text.String()
		}
		if data, ok := token.(xml.CharData); ok {
			text.Write(data)
		}
	}
}

const work = "add.s32 %r, %r, 1;\n"

func TestEveryShapeIsDrawn(t *testing.T) {
	for body, want := range map[string][]string{
		"@!%p bra A;\n" + work + "A: ret;":                                    {"taken: !%p", "fall-through", "returns", "@!%p bra A;"},
		"T: .branchtargets A, A, A, B, A;\nbrx.idx %r, T;\nA: ret;\nB: trap;": {"case 0–2, 4", "case 3", "traps"},
		"@%p ret;\n" + work + "exit;":                                         {"may return", "exits"},
		"ret;\n" + work + "ret;":                                              {"unreachable"},
		"A: " + work + "bra A;":                                               {"endless loop", "lines 6–7"},
		"@%p bra B;\nA: " + work + "B: @%p bra A;\nret;":                      {"irreducible loop"},
		"":                                    {"1 block, 0 loops", "ends"},
		"bra nowhere;":                        {"bra nowhere;"},
		"add.s32 %r, // one\n\t%r,\t1;\nret;": {"add.s32 %r, %r, 1;"},
	} {
		got := wordsOf(t, New(kernel(t, body), Options{}))
		for _, phrase := range want {
			if !strings.Contains(got, phrase) {
				t.Errorf("%q is drawn without %q: %s", body, phrase, got)
			}
		}
	}
}

func TestAnnotationsStayText(t *testing.T) {
	g := kernel(t, "A: "+work+"@%p bra A;\nret;")
	marked := func(n int) string { return fmt.Sprintf(`<b a="%d">&`, n) }
	g.Title, g.Edges[0].Condition, g.Loops[0].Caption, g.Blocks[0].Caption = marked(0), marked(1), marked(2), marked(3)
	g.Blocks[0].Code[0].Note = marked(4) + "\x00\xff"
	g.Blocks[0].Badges = []flowchart.Badge{{Text: marked(5), Detail: marked(6), Tone: marked(9)}}
	g.Groups = []flowchart.Group{{Name: marked(7), Blocks: []int{1}}}
	got := wordsOf(t, New(g, Options{}))
	for n := range 8 {
		if !strings.Contains(got, marked(n)) {
			t.Errorf("%s is missing from %s", marked(n), got)
		}
	}
}

func TestLongBlocksFold(t *testing.T) {
	g := kernel(t, strings.Repeat(work, 59)+"ret;")
	for _, c := range []struct {
		options Options
		rows    int
	}{
		{Options{}, 60},
		{Options{Detail: Short}, 10},
		{Options{Detail: Outline}, 1},
		{Options{Detail: Short, Folds: map[string]bool{"+0": false}}, 60},
	} {
		rows := New(g, c.options).Scene().Nodes[0].Rows
		if len(rows) != c.rows || rows[len(rows)-1] != 65 {
			t.Errorf("%v shows lines %v, want %d rows that end at 65", c.options, rows, c.rows)
		}
	}
	small := kernel(t, strings.Repeat(work, 19)+"ret;")
	if rows := New(small, Options{Detail: Short}).Scene().Nodes[0].Rows; len(rows) != 20 {
		t.Errorf("a function that fits a screen shows only lines %v", rows)
	}
}

func TestRegionsFold(t *testing.T) {
	g := kernel(t, work+"A: "+work+"B: "+work+"@%p bra B;\n@%p bra A;\n"+work+"@%p ret;\nret;")
	for _, c := range []struct {
		name   string
		group  []int
		folds  map[string]bool
		nodeOf []int
		frames int
	}{
		{"nothing", nil, nil, []int{0, 1, 2, 3, 4, 5}, 2},
		{"the outer loop", nil, map[string]bool{"loop A+0": true}, []int{0, 1, 1, 1, 2, 3}, 0},
		{"a group inside a loop", []int{2, 3}, nil, []int{0, 1, 2, 2, 3, 4}, 1},
		{"a group that overlaps a loop", []int{3, 4}, nil, []int{0, 1, 1, 1, 1, 2}, 0},
		{"a group with a hole", []int{0, 4}, nil, []int{0, 1, 2, 3, 0, 4}, 2},
		{"an opened group", []int{0, 4}, map[string]bool{"idiom +0": false}, []int{0, 1, 2, 3, 4, 5}, 3},
	} {
		g.Groups = []flowchart.Group{{Name: "idiom", Blocks: c.group, Folded: true}}
		d := New(g, Options{Detail: Short, Folds: c.folds})
		if !slices.Equal(d.nodeOf, c.nodeOf) || len(d.frames) != c.frames {
			t.Errorf("%s: nodes %v in %d frames, want %v in %d", c.name, d.nodeOf, len(d.frames), c.nodeOf, c.frames)
		}
	}
}

func loopsAndBranches(blocks int) string {
	var body strings.Builder
	for i := range blocks / 4 {
		fmt.Fprintf(&body, "L%d: %s@%%p bra S%[1]d;\n%[2]sS%[1]d: @%%p bra END;\n%[2]s@%%p bra L%[1]d;\n", i, work)
	}
	return body.String() + "END: ret;"
}

func TestWindowHoldsOnlyWhatShows(t *testing.T) {
	for _, body := range []string{loopsAndBranches(400), strings.Repeat(work, 2000)} {
		d := New(kernel(t, body), Options{})
		markup := d.Markup(Window{Rect: layout.Rect{Y: d.placed.Height / 2, W: d.placed.Width, H: 600}})
		if rows := strings.Count(markup, `"cfg-code"`); rows == 0 || rows > 600/rowHeight+2 {
			t.Errorf("a window 600 high holds %d rows", rows)
		}
	}
}

func TestCorpusIsDrawn(t *testing.T) {
	for _, path := range corpus.Glob(t, "samples/optix*.txt", "kernels/*/kernel.ptx") {
		d := New(graphOf(t, corpus.Read(t, path)), Options{Detail: Short})
		if drawn := strings.Count(d.Document(false), "data-from"); drawn != len(d.edges) || !strings.Contains(wordsOf(t, d), "entry") {
			t.Errorf("%s: %d of %d edges are drawn, or the entry is not", path, drawn, len(d.edges))
		}
	}
}

func BenchmarkLayout5000Blocks(b *testing.B) {
	g := kernel(b, loopsAndBranches(5000))
	for b.Loop() {
		New(g, Options{Detail: Short})
	}
}
