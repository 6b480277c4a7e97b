package svg

import "github.com/warpglass/warpglass/web/internal/layout"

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
	Edges     [][2]int     `json:"edges"`  // pairs of nodes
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
		Frames: make([]SceneFrame, len(d.frames)), Edges: make([][2]int, len(d.edges)), Blocks: make([][3]int, len(d.nodeOf))}
	for i := range d.nodes {
		s.Nodes[i] = d.nodes[i].describe(d.placed.Nodes[i])
	}
	for i, r := range d.frames {
		s.Frames[i] = SceneFrame{d.placed.Regions[i].Box, r.key}
	}
	for i, e := range d.edges {
		s.Edges[i] = [2]int{e.from, e.to}
	}
	for i, b := range d.graph.Blocks {
		s.Blocks[i] = [3]int{b.FirstLine, b.LastLine, d.nodeOf[i]}
	}
	return s
}

func (n *node) describe(box layout.Rect) SceneNode {
	s := SceneNode{Rect: box, Key: n.key, Title: n.title, Block: n.block, Rows: make([]int, len(n.rows))}
	for i, r := range n.rows {
		if r.GraphLine != nil {
			s.Rows[i] = r.Line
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
