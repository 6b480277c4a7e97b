// Package svg folds, measures and draws a control-flow graph.
//
// A Drawing is laid out once. The export is all of it with a style sheet; the page asks for the
// markup of one window at a time, so that a huge function costs no more to show than a small one.
package svg

import (
	"fmt"
	"strings"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/explain/flowchart"
	"github.com/warpglass/warpglass/ptx/internal/view/layout"
)

// Detail is how much of each block's code is shown.
type Detail string

// The levels of detail.
const (
	Full    Detail = "full"    // everything
	Short   Detail = "short"   // long blocks and idioms start folded
	Outline Detail = "outline" // only each block's last instruction
)

// Options say what is folded.
type Options struct {
	Detail Detail          `json:"detail"` // Full if empty
	Folds  map[string]bool `json:"folds"`  // by the key in a data-fold attribute: folded, or open, whatever Detail says
}

func (o Options) abridged() bool { return o.Detail == Short || o.Detail == Outline }

func (o Options) folded(key string, otherwise bool) bool {
	if folded, chosen := o.Folds[key]; chosen {
		return folded
	}
	return otherwise
}

// Drawing is a graph with a place for everything.
type Drawing struct {
	graph  *flowchart.Graph
	nodes  []node
	nodeOf []int // by block
	edges  []edge
	frames []*region
	placed layout.Result
}

type edge struct {
	*flowchart.Edge
	from, to int
	label    string
	bounds   layout.Rect
}

// New lays a graph out.
func New(g *flowchart.Graph, options Options) *Drawing {
	d := &Drawing{graph: g, nodes: make([]node, 0, len(g.Blocks)), nodeOf: make([]int, len(g.Blocks))}
	keys := blockKeys(g)
	inner := nestRegions(g, keys)
	for _, r := range settle(g, inner, func(r *region) bool { return options.folded(r.key, r.startsFolded && options.abridged()) }) {
		if r.foldedInto == nil {
			r.frame, d.frames = len(d.frames), append(d.frames, r)
		}
	}
	for i, r := range inner {
		if r == nil || r.foldedInto == nil {
			d.nodeOf[i], d.nodes = len(d.nodes), append(d.nodes, blockNode(g, i, keys[i], r, options))
			continue
		}
		if r = r.foldedInto; r.node < 0 {
			r.node, d.nodes = len(d.nodes), append(d.nodes, foldedNode(r))
		}
		d.nodeOf[i] = r.node
	}
	d.addEdges()
	d.placed = layout.Compute(d.measure())
	for i, route := range d.placed.Edges {
		d.edges[i].bounds = around(route)
	}
	return d
}

func (d *Drawing) addEdges() {
	joined := map[[2]int]bool{}
	d.edges = make([]edge, 0, len(d.graph.Edges))
	for i := range d.graph.Edges {
		e := edge{Edge: &d.graph.Edges[i]}
		e.from, e.to = d.nodeOf[e.From], d.nodeOf[e.To]
		if d.nodes[e.from].region != nil {
			if pair := [2]int{e.from, e.to}; e.from != e.to && !joined[pair] {
				joined[pair] = true
				e.Edge = &flowchart.Edge{From: e.From, To: e.To, Kind: "jump", Back: e.Back}
				if d.graph.Edges[i].Kind == "fall" {
					e.Kind = "next"
				}
				d.edges = append(d.edges, e)
			}
			continue
		}
		e.label = edgeLabel(e.Edge)
		d.edges = append(d.edges, e)
	}
}

func edgeLabel(e *flowchart.Edge) string {
	switch {
	case e.Kind == "case":
		return "case " + caseRanges(e.Cases)
	case e.Kind == "taken" && e.Condition != "":
		return "taken: " + e.Condition
	case e.Kind == "taken":
		return "taken: " + e.Guard
	case e.Kind == "fall" && e.Condition != "":
		return "else: " + e.Condition
	case e.Kind == "fall":
		return "fall-through"
	}
	return ""
}

// caseRanges writes ascending numbers as "0–2, 7".
func caseRanges(cases []int32) string {
	var ranges []string
	for len(cases) > 0 {
		n := 1
		for n < len(cases) && cases[n] == cases[n-1]+1 {
			n++
		}
		ranges, cases = append(ranges, span(int(cases[0]), int(cases[n-1]))), cases[n:]
	}
	return strings.Join(ranges, ", ")
}

func (d *Drawing) measure() layout.Graph {
	frame := func(r *region) int {
		if r == nil {
			return layout.NoRegion
		}
		return r.frame
	}
	g := layout.Graph{Nodes: make([]layout.Node, len(d.nodes)), Edges: make([]layout.Edge, len(d.edges))}
	for _, r := range d.frames {
		g.Regions = append(g.Regions, layout.Region{Parent: frame(r.parent), CaptionWidth: captionWidth(r)})
	}
	for i := range d.nodes {
		width, height := d.nodes[i].size()
		g.Nodes[i] = layout.Node{Width: width, Height: height, Region: frame(d.nodes[i].within)}
	}
	for i, e := range d.edges {
		g.Edges[i] = layout.Edge{From: e.from, To: e.to, Straight: e.Kind == "fall", Back: e.Back, LabelWidth: smallWidth(e.label, labelLimit)}
	}
	return g
}

func captionWidth(r *region) int {
	return chevronWidth + smallWidth(r.title, captionLimit) + padding + smallWidth(r.subtitle(), captionLimit)
}

// around returns a box that holds a route, its label and its arrowhead.
func around(route layout.Route) layout.Rect {
	low, high := layout.Point{X: route.Label.X, Y: route.Label.Y}, layout.Point{X: route.Label.X + route.Label.W, Y: route.Label.Y + route.Label.H}
	for _, p := range route.Points {
		low, high = layout.Point{X: min(low.X, p.X), Y: min(low.Y, p.Y)}, layout.Point{X: max(high.X, p.X), Y: max(high.Y, p.Y)}
	}
	return layout.Rect{X: low.X - arrowLength, Y: low.Y, W: high.X - low.X + 2*arrowLength, H: high.Y - low.Y}
}

func (d *Drawing) summary() string {
	return fmt.Sprintf("%s, %s", words.Count(len(d.graph.Blocks), "block"), words.Count(len(d.graph.Loops), "loop"))
}
