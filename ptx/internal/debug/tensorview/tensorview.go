// Package tensorview draws the debugger's moment for tensor cores and asynchronous copies: which lane
// and register hold each element of a matrix, where a tile lands in shared memory, and how far each
// mbarrier has got.
//
// It watches a preview of the current instruction, so results are shown beside operands, and every
// address is the one that the simulator uses.
package tensorview

import (
	"slices"
	"strconv"

	"github.com/warpglass/warpglass/ptx/internal/debug"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Query chooses one of an instruction's figures, and a page of its rows.
type Query struct {
	Figure string `json:"figure"` // any other than the View's Figures means the first
	Page   int    `json:"page"`
}

// View is the pictures of one moment.
type View struct {
	Title     string     `json:"title"`
	Figures   []string   `json:"figures"` // the names of those that the current instruction has
	Figure    *Figure    `json:"figure,omitempty"`
	Mbarriers []Mbarrier `json:"mbarriers"`
	Next      *Stop      `json:"next,omitempty"` // where there is a figure, if there is none here
}

// Stop is an instruction of the current function.
type Stop struct {
	Line   int    `json:"line"`
	Opcode string `json:"opcode"`
	// Others are the function's further lines of this kind. A run may take any copy of an unrolled loop.
	Others []int `json:"others"`
}

// Figure is a page of a table in which each cell is an element, or 16 bytes of shared memory.
type Figure struct {
	Name    string   `json:"name"`
	Caption string   `json:"caption"`
	Corner  string   `json:"corner"`
	Columns []string `json:"columns"`
	Rows    []Row    `json:"rows"`
	Legend  []string `json:"legend"` // what each tint stands for, where a word says it
	Page    int      `json:"page"`
	Pages   int      `json:"pages"`
}

// Row is a row of a Figure.
type Row struct {
	Head  string `json:"head"`
	Cells []Cell `json:"cells"`
}

// Cell is empty if it has no Detail.
type Cell struct {
	Label  string `json:"label"`
	Value  string `json:"value"`
	Tint   int    `json:"tint"`
	Group  int    `json:"group"` // cells of one group light up together
	Detail string `json:"detail"`
}

const (
	tints     = 8
	pageCells = 4096
)

// drawing is a figure whose cells are made only for the page that is asked for.
type drawing struct {
	name, caption, corner string
	legend                []string
	rows, columns         axis
	cell                  func(row, column int) Cell
}

type axis struct {
	size int
	head func(i int) string
}

func countingFrom(first, size int) axis {
	return axis{size, func(i int) string { return strconv.Itoa(first + i) }}
}

func (d *drawing) page(page int) *Figure {
	perPage := max(pageCells/d.columns.size, 1)
	pages := (d.rows.size + perPage - 1) / perPage
	f := &Figure{Name: d.name, Caption: d.caption, Corner: d.corner, Legend: append([]string{}, d.legend...), Page: min(max(page, 0), pages-1), Pages: pages}
	for column := range d.columns.size {
		f.Columns = append(f.Columns, d.columns.head(column))
	}
	for row := f.Page * perPage; row < min((f.Page+1)*perPage, d.rows.size); row++ {
		cells := make([]Cell, d.columns.size)
		for column := range cells {
			cells[column] = d.cell(row, column)
		}
		f.Rows = append(f.Rows, Row{d.rows.head(row), cells})
	}
	return f
}

// painterOf returns the function that draws an instruction, or nil.
func painterOf(in *syntax.Instruction) func(t *trace) (title string, drawings []drawing) {
	switch {
	case in == nil || len(in.Operands) < 2:
		return nil
	case in.Op == "mma" || in.Op == "wmma" && in.Has("mma"):
		return drawProduct
	case in.Op == "wmma":
		return drawFragmentTransfer
	case in.Op == "wgmma":
		return drawGroupProduct
	case in.Op == "ldmatrix" || in.Op == "stmatrix":
		return drawTileTransfer
	case in.Op == "movmatrix":
		return drawTranspose
	case in.Op == "cp" && in.Has("tensor") && !in.Has("prefetch"):
		return drawTensorCopy
	case in.Op == "cp" && in.OneOf("ca", "cg") != "":
		return drawLaneCopies
	}
	return nil
}

// Draw returns the pictures of the debugger's moment.
func Draw(d *debug.Debugger, q Query) *View {
	v, here := &View{Figures: []string{}, Mbarriers: []Mbarrier{}}, d.Lanes()
	if here == nil {
		return v
	}
	t, paint := newTrace(d, here), painterOf(here.Instruction())
	next := nextStop(d.Device(), here)
	v.Mbarriers = listMbarriers(d.Device(), d.Warp().Block)
	if paint != nil || t.in != nil && len(v.Mbarriers) > 0 && (t.in.Op == "mbarrier" || t.in.Op == "cp" || t.in.Has("async")) {
		d.Preview(t.observer())
	}
	for i := range v.Mbarriers {
		v.Mbarriers[i].Use = t.useOf(&v.Mbarriers[i])
	}
	var drawings []drawing
	if paint != nil && t.lanes != 0 {
		v.Title, drawings = paint(t)
	}
	if len(drawings) == 0 {
		v.Next = next
		return v
	}
	for _, drawing := range drawings {
		v.Figures = append(v.Figures, drawing.name)
	}
	v.Figure = drawings[max(slices.Index(v.Figures, q.Figure), 0)].page(q.Page)
	return v
}

// nextStop returns the function's next instruction that has figures, going on from its start after its end.
func nextStop(m *sim.Device, here *sim.Split) (next *Stop) {
	code := here.Frame.Function.Code
	for i := range code {
		in := &code[(int(here.PC)+1+i)%len(code)]
		if painterOf(in) == nil || in == here.Instruction() {
			continue
		}
		opcode, line := in.Op, m.Module().Source.Line(in.Span.Start)
		if in.Has("tensor") {
			opcode = "tensor copy"
		} else if in.Op == "cp" {
			opcode = "cp.async"
		}
		if next == nil {
			next = &Stop{Line: line, Opcode: opcode}
		} else if opcode == next.Opcode {
			next.Others = append(next.Others, line)
		}
	}
	return next
}
