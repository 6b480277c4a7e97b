package ptx

import (
	"github.com/warpglass/warpglass/ptx/internal/convert"
	"github.com/warpglass/warpglass/ptx/internal/explain/annotate"
	"github.com/warpglass/warpglass/ptx/internal/explain/flowchart"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/view/svg"
)

// Graph is a function's control-flow graph.
type Graph struct {
	Name   string       `json:"name"`
	Blocks []GraphBlock `json:"blocks"` // in source order; the first is the entry
	Edges  []GraphEdge  `json:"edges"`

	chart *flowchart.Graph
}

// GraphBlock is a run of instructions that is entered at its top and left at its bottom.
type GraphBlock struct {
	Label     string `json:"label"`
	FirstLine int    `json:"firstLine"`
	LastLine  int    `json:"lastLine"`
}

// GraphEdge leads from one of a graph's Blocks to another.
type GraphEdge struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Kind string `json:"kind"` // "taken", "fall", "jump", "next" or "case"
	Back bool   `json:"back"`
}

// Graph returns the control-flow graph of a function.
func (d *Document) Graph(ref Ref) (*Graph, error) {
	chart, err := annotate.Graph(d.engine, reading.Ref(ref), annotate.Options{Layers: []annotate.Layer{}})
	if err != nil {
		return nil, err
	}
	graph := convert.To[*Graph](chart)
	graph.chart = chart
	return graph, nil
}

// SVG draws the graph, as Document.Graph returned it, in a file that needs nothing else. The detail
// is "full", "short" or "outline".
func (g *Graph) SVG(detail string) string {
	return svg.New(g.chart, svg.Options{Detail: svg.Detail(detail)}).Document(false)
}
