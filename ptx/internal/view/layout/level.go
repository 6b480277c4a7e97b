package layout

// level is the inside of one region, or of the whole graph, in coordinates of its own.
type level struct {
	region, depth int
	parent        *level
	box           *box // what stands for it in its parent
	boxes         []*box
	links         []*link

	rows   int
	chains []*column
	lanes  []*lane
	gaps   []gap

	bounds, caption Rect
	origin          Point
}

type boxKind uint8

const (
	nodeBox   boxKind = iota
	regionBox         // an inner level
	entrance          // where edges come in through the top of the frame
	outlet            // where they leave through its bottom
)

type box struct {
	kind    boxKind
	level   *level
	inner   *level
	in, out []*link

	x, y, width, height int // x is the left side
	row                 int
	chain               *column
	above, below        *link // its straight edges
	fallsThrough        bool
}

func (b *box) rect() Rect { return Rect{b.x, b.y, b.width, b.height} }

// end is one end of a link: a box and, if that is a region, the entrance or outlet inside it.
type end struct {
	*box
	gate *box
}

// axis returns where a straight edge meets the box.
func (e end) axis() int {
	if e.gate != nil {
		return e.x + e.gate.x - e.inner.bounds.X
	}
	return e.x + e.width/2
}

// link is the part of an edge that lies in one level. Edges to one node share links once they have left a frame.
type link struct {
	from, to     end
	straight, up bool
	labelWidth   int
	fan          int // of a switch's links, the place left or right of the middle one

	lane             *lane
	fromX, toX       int
	labelLeft        bool
	leaving, arrival *net
}

// nest is the graph cut into levels.
type nest struct {
	levels []*level // each after its parent
	boxes  []box
	paths  [][]*link

	gates  map[gateKey]*box
	shared map[[2]end]*link
}

type gateKey struct {
	level  *level
	target int
}

func newNest(g Graph) *nest {
	n := &nest{levels: []*level{{}}, boxes: make([]box, len(g.Nodes)), paths: make([][]*link, len(g.Edges)),
		gates: map[gateKey]*box{}, shared: map[[2]end]*link{}}
	levelOf := append(make([]*level, 0, len(g.Regions)+1), n.levels[0])
	for i, region := range g.Regions {
		l := levelOf[region.Parent+1]
		if l.depth < MaxDepth {
			l = &level{region: i, depth: l.depth + 1, parent: l, caption: Rect{W: region.CaptionWidth, H: CaptionHeight}}
			n.levels = append(n.levels, l)
		}
		levelOf = append(levelOf, l)
	}
	for i, node := range g.Nodes {
		n.boxes[i] = box{width: node.Width, height: node.Height}
		l := levelOf[node.Region+1]
		l.add(&n.boxes[i])
		// A region takes the place of its first node, so that every level stays in source order.
		for ; l.parent != nil && l.box == nil; l = l.parent {
			l.box = l.parent.add(&box{kind: regionBox, inner: l})
		}
	}
	for i, e := range g.Edges {
		n.paths[i] = n.cut(e)
	}
	return n
}

func (l *level) add(b *box) *box {
	b.level, l.boxes = l, append(l.boxes, b)
	return b
}

// cut splits an edge where it crosses frames: outwards from its source, then inwards to its target.
func (n *nest) cut(e Edge) []*link {
	from, to := end{box: &n.boxes[e.From]}, end{box: &n.boxes[e.To]}
	var outwards, inwards []*link
	for from.level != to.level {
		if from.level.depth >= to.level.depth {
			gate := n.gate(from.level, outlet, e.To)
			outwards = append(outwards, n.join(from, end{box: gate}, e.Straight))
			from = end{from.level.box, gate}
		} else {
			gate := n.gate(to.level, entrance, e.To)
			inwards = append(inwards, n.join(end{box: gate}, to, e.Straight))
			to = end{to.level.box, gate}
		}
	}
	across := n.join(from, to, e.Straight)
	across.up = across.up || e.Back
	path := append(outwards, across)
	for i := range inwards {
		path = append(path, inwards[len(inwards)-1-i])
	}
	path[0].labelWidth = e.LabelWidth
	return path
}

func (n *nest) gate(l *level, kind boxKind, target int) *box {
	key := gateKey{l, target}
	if n.gates[key] == nil {
		n.gates[key] = l.add(&box{kind: kind})
	}
	return n.gates[key]
}

func (n *nest) join(from, to end, straight bool) *link {
	var k *link
	if from.kind != nodeBox {
		k = n.shared[[2]end{from, to}]
	}
	if k == nil {
		k = &link{from: from, to: to}
		from.out, to.in, from.level.links = append(from.out, k), append(to.in, k), append(from.level.links, k)
		if from.kind != nodeBox {
			n.shared[[2]end{from, to}] = k
		}
	}
	k.straight = k.straight || straight
	return k
}

// enclose draws the frame around a finished level, and finds its caption a place that no edge crosses.
func (l *level) enclose() {
	var all, entrances extent
	for _, b := range l.boxes {
		all.include(b.x, b.x+b.width)
		if b.kind == entrance {
			entrances.include(b.x, b.x)
		}
	}
	for _, lane := range l.lanes {
		all.include(lane.x, lane.x)
	}
	l.caption.X = all.low - labelGap
	if entrances.any && l.caption.X+l.caption.W+labelGap > entrances.low {
		l.caption.X = entrances.high + 2*labelGap
	}
	l.bounds.X = all.low - margin
	l.bounds.W = max(all.high+margin, l.caption.X+l.caption.W+labelGap) - l.bounds.X
	if l.box != nil {
		l.box.width, l.box.height = l.bounds.W, l.bounds.H
	}
}

// extent is the smallest interval around what it was given.
type extent struct {
	low, high int
	any       bool
}

func (e *extent) include(low, high int) {
	if e.any {
		low, high = min(low, e.low), max(high, e.high)
	}
	*e = extent{low, high, true}
}
