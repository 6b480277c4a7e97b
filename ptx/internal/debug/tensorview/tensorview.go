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

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/debug"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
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
	Stops     []Stop     `json:"stops"` // where the launch's code has figures
}

// Stop is all the lines of one kind of instruction, since a run may take any copy of an unrolled loop.
type Stop struct {
	Kind  string `json:"kind"`
	Lines []int  `json:"lines"`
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
	pages := integer.DivUp(d.rows.size, perPage)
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

// painterOf returns the function that draws an instruction, or nil, and what to call its kind.
func painterOf(in *ir.Instruction) (paint func(t *trace) (title string, drawings []drawing), kind string) {
	if in == nil || len(in.Operands) < 2 {
		return nil, ""
	}
	kind = in.Op.String()
	switch in.Op {
	case op.Mma, op.WmmaMma:
		return drawProduct, kind
	case op.WmmaLoad, op.WmmaStore:
		return drawFragmentTransfer, kind
	case op.WgmmaMmaAsync:
		return drawGroupProduct, "wgmma"
	case op.Tcgen05Mma:
		return drawTensorProduct, kind
	case op.Tcgen05Ld, op.Tcgen05LdRed, op.Tcgen05St:
		return drawCellTransfer, kind
	case op.Tcgen05Cp:
		return drawCellCopy, kind
	case op.Ldmatrix, op.Stmatrix:
		return drawTileTransfer, kind
	case op.Movmatrix:
		return drawTranspose, kind
	case op.CpAsyncBulkTensor, op.CpReduceAsyncBulkTensor:
		return drawTensorCopy, "tensor copy"
	case op.CpAsync:
		return drawLaneCopies, kind
	}
	return nil, ""
}

// Draw returns the pictures of the debugger's moment.
func Draw(d *debug.Debugger, q Query) *View {
	v, here := &View{Figures: []string{}, Mbarriers: []Mbarrier{}, Stops: stopsOf(d.Device())}, d.Lanes()
	if here == nil {
		return v
	}
	t := newTrace(d, here)
	paint, _ := painterOf(t.in)
	v.Mbarriers = listMbarriers(d.Device(), d.Warp().Block)
	if paint != nil || t.in != nil && len(v.Mbarriers) > 0 && (t.in.Root.In(op.Mbarrier, op.Cp) || t.in.Op.In(op.StAsync, op.RedAsync, op.Tcgen05Commit)) {
		d.Preview(t.observer())
	}
	for i := range v.Mbarriers {
		v.Mbarriers[i].Use = t.useOf(&v.Mbarriers[i])
	}
	var drawings []drawing
	if paint != nil && t.lanes != 0 {
		v.Title, drawings = paint(t)
	}
	for _, drawing := range drawings {
		v.Figures = append(v.Figures, drawing.name)
	}
	if len(drawings) > 0 {
		v.Figure = drawings[max(slices.Index(v.Figures, q.Figure), 0)].page(q.Page)
	}
	return v
}

// stopsOf lists the instructions with figures in the launch's kernels and the functions that they name.
func stopsOf(device *sim.Device) []Stop {
	stops, module := []Stop{}, device.Launch().Program.Module
	seen := map[*syntax.Function]bool{nil: true}
	var visit func(fn *syntax.Function)
	visit = func(fn *syntax.Function) {
		if seen[fn] {
			return
		}
		seen[fn] = true
		for _, in := range module.Decode(fn).Code {
			if paint, kind := painterOf(&in); paint != nil {
				at := slices.IndexFunc(stops, func(s Stop) bool { return s.Kind == kind })
				if at < 0 {
					at, stops = len(stops), append(stops, Stop{Kind: kind})
				}
				stops[at].Lines = append(stops[at].Lines, module.Source.Line(in.Span.Start))
			} else if in.Op == op.Call && in.CallSite().Target != nil && in.CallSite().Target.Kind == syntax.FuncRef {
				visit(in.CallSite().Target.Func)
			}
		}
	}
	for _, step := range device.Launches() {
		visit(step.Entry)
	}
	return stops
}
