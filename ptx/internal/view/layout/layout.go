// Package layout places a control-flow graph on the plane.
//
// General layered layouts spend their time on crossing reduction and still scatter a loop's body.
// Control flow has a natural order, so one pass of each step is enough:
//
//   - Each region is laid out alone, innermost first, and is then one box to its parent. That keeps
//     a body together and puts whatever follows it below (level.go).
//   - Boxes get rows by longest path, and are strung into straight chains (rank.go).
//   - Chains, and one lane for all the long edges to a target, are stacked outwards from the main
//     chain against a skyline (place.go).
//   - Edges turn only in the gaps between rows, each on a track of its own (route.go).
//
// Nothing recurses, and a long edge costs the same as a short one.
package layout

// NoRegion is the region of a node that lies in none.
const NoRegion = -1

// Graph is what to lay out. Node 0 is the entry.
type Graph struct {
	Nodes   []Node
	Edges   []Edge
	Regions []Region // each after its parent, and none empty
}

// Node is a box of at least this size.
type Node struct{ Width, Height, Region int }

// Edge joins two nodes.
type Edge struct {
	From, To   int
	Straight   bool // a fall-through, which should run straight down
	Back       bool // closes a loop; other cycles are broken anywhere
	LabelWidth int
}

// Region is a frame around nodes and other regions.
type Region struct{ Parent, CaptionWidth int }

// Point is a place on the plane, with y growing downwards.
type Point struct{ X, Y int }

// Rect is a box by its top left corner.
type Rect struct {
	X int `json:"x"`
	Y int `json:"y"`
	W int `json:"w"`
	H int `json:"h"`
}

// Overlaps reports whether two boxes share more than a border.
func (r Rect) Overlaps(o Rect) bool {
	return r.X < o.X+o.W && o.X < r.X+r.W && r.Y < o.Y+o.H && o.Y < r.Y+r.H
}

func (r Rect) moved(by Point) Rect { return Rect{r.X + by.X, r.Y + by.Y, r.W, r.H} }

// Route is an edge's way from the bottom of one node to the top of another, in right angles.
type Route struct {
	Points []Point
	Label  Rect
}

// Frame is a region's box, and the place in it that is kept free for its caption.
type Frame struct{ Box, Caption Rect }

// Result is indexed like the Graph.
type Result struct {
	Width, Height int
	Nodes         []Rect
	Edges         []Route
	Regions       []Frame // a region nested deeper than MaxDepth has an empty one
}

// MaxDepth bounds how many frames an edge can cross, and with that the cost of routing it.
const MaxDepth = 24

// Distances, in pixels.
const (
	LabelHeight   = 20
	CaptionHeight = 26
	margin        = 14 // inside a frame, and around the whole
	boxGap        = 28
	laneGap       = 14
	trackGap      = 9
	gapAbove      = 9  // between a row and its first track
	gapBelow      = 17 // leaves room for an arrowhead
	inOffset      = 14 // from a box's axis to an edge arriving from the side
	outOffset     = 26 // and to one leaving; they differ so that the two never share a line
	labelGap      = 5
)

// Compute lays a graph out.
func Compute(g Graph) Result {
	n := newNest(g)
	for i := len(n.levels) - 1; i >= 0; i-- {
		l := n.levels[i]
		l.rank()
		l.stringChains()
		l.place()
		l.route()
		l.enclose()
	}
	return n.result(g)
}

func (n *nest) result(g Graph) Result {
	root := n.levels[0]
	r := Result{Width: root.bounds.W, Height: root.bounds.H,
		Nodes: make([]Rect, len(g.Nodes)), Edges: make([]Route, len(g.Edges)), Regions: make([]Frame, len(g.Regions))}
	root.origin.X = -root.bounds.X
	for _, l := range n.levels[1:] {
		at := l.box.rect().moved(l.parent.origin)
		l.origin = Point{at.X - l.bounds.X, at.Y}
		r.Regions[l.region] = Frame{Box: at, Caption: l.caption.moved(l.origin)}
	}
	for i := range g.Nodes {
		r.Nodes[i] = n.boxes[i].rect().moved(n.boxes[i].level.origin)
	}
	for i, links := range n.paths {
		points := make([]Point, 0, 6)
		for _, k := range links {
			points = k.appendPoints(points)
		}
		r.Edges[i] = Route{Points: points, Label: links[0].label().moved(links[0].from.level.origin)}
	}
	return r
}
