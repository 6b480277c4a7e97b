package svg

import (
	"cmp"

	"github.com/warpglass/warpglass/ptx/internal/view/layout"
)

// Scene is the geometry of a drawing, from which the page finds lines and blocks, draws its
// minimap and places overlays.
type Scene struct {
	Name      string       `json:"name"`
	Summary   string       `json:"summary"`
	Width     int          `json:"width"`
	Height    int          `json:"height"`
	RowTop    int          `json:"rowTop"` // from a node's top to its first row
	RowHeight int          `json:"rowHeight"`
	Nodes     []SceneNode  `json:"nodes"`
	Frames    []SceneFrame `json:"frames"`
	Edges     [][4]int     `json:"edges"`  // two nodes, and the x and y of a place for a tag
	Blocks    [][3]int     `json:"blocks"` // each block's first line, last line and node
}

// SceneNode is a block or a folded region.
type SceneNode struct {
	layout.Rect
	Key    string `json:"key"`
	Title  string `json:"title"`
	Block  int    `json:"block"`
	Rows   []int  `json:"rows"`             // the first line that each stands for, or 0
	Folded *bool  `json:"folded,omitempty"` // absent if it cannot fold
	Frame  string `json:"frame,omitempty"`  // the key of the region around it
}

// SceneFrame is an open loop or group.
type SceneFrame struct {
	layout.Rect
	Key string `json:"key"`
}

// Scene returns the drawing's geometry.
func (d *Drawing) Scene() *Scene {
	s := &Scene{Name: d.graph.Name, Summary: d.summary(), Width: d.placed.Width, Height: d.placed.Height,
		RowTop: headerHeight + bodyPadding, RowHeight: rowHeight, Nodes: make([]SceneNode, len(d.nodes)),
		Frames: make([]SceneFrame, len(d.frames)), Edges: make([][4]int, len(d.edges)), Blocks: make([][3]int, len(d.nodeOf))}
	for i := range d.nodes {
		s.Nodes[i] = d.nodes[i].describe(d.placed.Nodes[i])
	}
	for i, r := range d.frames {
		s.Frames[i] = SceneFrame{d.placed.Regions[i].Box, r.key}
	}
	for i, e := range d.edges {
		tag := tagPlace(d.placed.Edges[i])
		s.Edges[i] = [4]int{e.from, e.to, tag.X, tag.Y}
	}
	for i, b := range d.graph.Blocks {
		s.Blocks[i] = [3]int{b.FirstLine, b.LastLine, d.nodeOf[i]}
	}
	return s
}

func (n *node) describe(box layout.Rect) SceneNode {
	s := SceneNode{Rect: box, Key: n.key, Title: n.title, Block: n.block, Rows: make([]int, len(n.rows))}
	for i, r := range n.rows {
		if r.code != nil {
			s.Rows[i] = r.code.Line
		}
	}
	if n.foldable {
		s.Folded = &n.folded
	}
	if n.within != nil {
		s.Frame = n.within.key
	}
	return s
}

// tagPlace returns a point on a route that is past its label, yet before it can merge with another.
func tagPlace(route layout.Route) layout.Point {
	const clearance = 26
	p := route.Points
	y := p[0].Y + layout.LabelHeight/2
	if route.Label.W > 0 {
		y += layout.LabelHeight
	}
	if len(p) == 2 || p[1].Y > y || route.Label.W == 0 {
		return layout.Point{X: p[0].X, Y: y}
	}
	return layout.Point{X: p[1].X + cmp.Compare(p[2].X, p[1].X)*min(distance(p[1], p[2]), clearance), Y: p[1].Y}
}
