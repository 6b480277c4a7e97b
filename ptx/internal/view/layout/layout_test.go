package layout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// program generates what compilers do: sequences, ifs, loops, switches and early exits.
type program struct {
	Graph
	r     *rand.Rand
	exits []int
}

func (p *program) node(region int) int {
	p.Nodes = append(p.Nodes, Node{120 + 20*p.r.IntN(12), 30 + 16*p.r.IntN(10), region})
	return len(p.Nodes) - 1
}

func (p *program) after(from, region int, fall bool) int {
	to := p.node(region)
	p.Edges = append(p.Edges, Edge{From: from, To: to, Straight: fall, LabelWidth: 40})
	return to
}

func (p *program) statements(at, region, budget int) int {
	for end := len(p.Nodes) + budget; len(p.Nodes) < end; {
		inner := p.r.IntN(min(budget, 60)/2 + 1)
		var tails []int
		switch p.r.IntN(5) {
		case 0:
			tails = []int{at, p.statements(p.after(at, region, true), region, inner)}
		case 1:
			tails = []int{p.statements(p.after(at, region, true), region, inner), p.statements(p.after(at, region, false), region, inner)}
		case 2:
			p.Regions = append(p.Regions, Region{region, 90})
			loop := len(p.Regions) - 1
			header := p.after(at, loop, false)
			latch := p.statements(header, loop, inner)
			p.Edges = append(p.Edges, Edge{From: latch, To: header, Back: true, LabelWidth: 40})
			at = p.after(latch, region, true)
			continue
		case 3:
			p.exits, at = append(p.exits, at), p.after(at, region, true)
			continue
		default:
			for range 4 {
				tails = append(tails, p.after(at, region, false))
			}
		}
		at = p.node(region)
		for _, tail := range tails {
			p.Edges = append(p.Edges, Edge{From: tail, To: at})
		}
	}
	return at
}

func structured(seed uint64, size int) Graph {
	p := &program{r: rand.New(rand.NewPCG(seed, 1))}
	last := p.after(p.statements(p.node(NoRegion), NoRegion, size), NoRegion, false)
	for _, from := range p.exits {
		p.Edges = append(p.Edges, Edge{From: from, To: last, LabelWidth: 60})
	}
	return p.Graph
}

// arbitrary reads any bytes as a graph, with no regard for what a program could be.
func arbitrary(data []byte) Graph {
	next := func(n int) int {
		if len(data) == 0 {
			return 0
		}
		b := data[0]
		data = data[1:]
		return int(b) % n
	}
	var g Graph
	for range 1 + next(40) {
		region := next(len(g.Regions)+1) - 1
		if next(4) == 1 {
			g.Regions = append(g.Regions, Region{region, next(256)})
			region = len(g.Regions) - 1
		}
		g.Nodes = append(g.Nodes, Node{10 + next(256), 10 + next(100), region})
	}
	for len(data) > 0 && len(g.Edges) < 100 {
		flags := next(256)
		g.Edges = append(g.Edges, Edge{next(len(g.Nodes)), next(len(g.Nodes)), flags&1 == 1, false, flags / 2 * (flags >> 1 & 1)})
	}
	return g
}

func (r Rect) holds(o Rect) bool {
	return r.X <= o.X && r.Y <= o.Y && o.X+o.W <= r.X+r.W && o.Y+o.H <= r.Y+r.H
}

func inRegion(g Graph, inner, outer int) bool {
	for inner != NoRegion && inner != outer {
		inner = g.Regions[inner].Parent
	}
	return inner == outer
}

func checkBoxes(t *testing.T, g Graph, r Result) {
	for i, node := range r.Nodes {
		if !(Rect{0, 0, r.Width, r.Height}).holds(node) || node.W < g.Nodes[i].Width || node.H != g.Nodes[i].Height {
			t.Errorf("node %d is at %v", i, node)
		}
		if slices.ContainsFunc(r.Nodes[:i], node.Overlaps) {
			t.Errorf("node %d overlaps another", i)
		}
		for region, frame := range r.Regions {
			inside := inRegion(g, g.Nodes[i].Region, region)
			if frame.Box.W > 0 && (inside && !frame.Box.holds(node) || !inside && frame.Box.Overlaps(node)) {
				t.Errorf("node %d is on the wrong side of frame %d", i, region)
			}
		}
	}
}

func checkRoutes(t *testing.T, g Graph, r Result) {
	keepClear := slices.Clone(r.Nodes)
	for _, frame := range r.Regions {
		keepClear = append(keepClear, frame.Caption)
	}
	for i, route := range r.Edges {
		if route.Label.W > 0 {
			if slices.ContainsFunc(keepClear, route.Label.Overlaps) {
				t.Errorf("the label of edge %d covers something", i)
			}
			keepClear = append(keepClear, route.Label)
		}
	}
	keepClear = slices.DeleteFunc(keepClear, func(r Rect) bool { return r.W == 0 })
	for i, route := range r.Edges {
		from, to := r.Nodes[g.Edges[i].From], r.Nodes[g.Edges[i].To]
		first, last := route.Points[0], route.Points[len(route.Points)-1]
		if !(Rect{from.X, from.Y + from.H, from.W, 0}).holds(Rect{first.X, first.Y, 0, 0}) ||
			!(Rect{to.X, to.Y, to.W, 0}).holds(Rect{last.X, last.Y, 0, 0}) {
			t.Errorf("edge %d does not join its nodes: %v", i, route.Points)
		}
		for j, q := range route.Points[1:] {
			p := route.Points[j]
			segment := Rect{min(p.X, q.X), min(p.Y, q.Y), max(p.X-q.X, q.X-p.X), max(p.Y-q.Y, q.Y-p.Y)}
			if (segment.W > 0) == (segment.H > 0) || !(Rect{0, 0, r.Width, r.Height}).holds(segment) {
				t.Errorf("edge %d has the segment %v", i, segment)
			}
			if at := slices.IndexFunc(keepClear, segment.Overlaps); at >= 0 {
				t.Errorf("edge %d runs through %v", i, keepClear[at])
			}
		}
	}
}

func check(t *testing.T, g Graph) Result {
	r := Compute(g)
	checkBoxes(t, g, r)
	checkRoutes(t, g, r)
	if t.Failed() {
		t.Fatalf("in %v", g)
	}
	return r
}

func TestProgramsReadDownwards(t *testing.T) {
	for seed := range uint64(150) {
		g := structured(seed, 30)
		r := check(t, g)
		for i, e := range g.Edges {
			above := r.Nodes[e.From]
			for region := g.Nodes[e.From].Region; !inRegion(g, g.Nodes[e.To].Region, region); region = g.Regions[region].Parent {
				above = r.Regions[region].Box
			}
			if !e.Back && r.Nodes[e.To].Y <= above.Y+above.H {
				t.Errorf("seed %d: node %d is not below node %d and the loops that it leaves", seed, e.To, e.From)
			}
			if e.Straight && len(r.Edges[i].Points) != 2 {
				t.Errorf("seed %d: a fall-through bends: %v", seed, r.Edges[i].Points)
			}
		}
	}
}

func TestRepeatedShapesDoNotDrift(t *testing.T) {
	for name, unit := range map[string][]Edge{
		"if and else":  {{From: 0, To: 1, Straight: true}, {From: 0, To: 2}, {From: 1, To: 3}, {From: 2, To: 3}},
		"early return": {{From: 0, To: 1, Straight: true}, {From: 0, To: 2}, {From: 2, To: 3}},
	} {
		g := Graph{Nodes: slices.Repeat([]Node{{200, 50, NoRegion}}, 151)}
		for at := 0; at < 150; at += 3 {
			for _, e := range unit {
				g.Edges = append(g.Edges, Edge{From: at + e.From, To: at + e.To, Straight: e.Straight})
			}
		}
		if r := check(t, g); r.Width > 720 {
			t.Errorf("%s: fifty in a row are %d wide, want three columns at most", name, r.Width)
		}
	}
}

func randomBytes(seed uint64) []byte {
	r := rand.New(rand.NewPCG(seed, 2))
	data := make([]byte, r.IntN(300))
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	return data
}

func TestArbitraryGraphs(t *testing.T) {
	for seed := range uint64(1500) {
		check(t, arbitrary(randomBytes(seed)))
	}
}

func TestFramesStopAtMaxDepth(t *testing.T) {
	var g Graph
	for i := range MaxDepth + 5 {
		g.Regions, g.Nodes = append(g.Regions, Region{Parent: i - 1}), append(g.Nodes, Node{100, 40, i})
		g.Edges = append(g.Edges, Edge{From: max(i-1, 0), To: i}, Edge{From: MaxDepth + 4, To: i, Back: true})
	}
	if r := check(t, g); r.Regions[MaxDepth-1].Box.W == 0 || r.Regions[MaxDepth].Box.W != 0 {
		t.Errorf("want exactly %d frames", MaxDepth)
	}
}

func TestSkylineAgreesWithAnArray(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for size := 1; size < 40; size++ {
		s, plain := newSkyline(size), slices.Repeat([]int{nothing}, size)
		for step := range 100 {
			first := r.IntN(size)
			last, height := first+r.IntN(size-first), step+r.IntN(50)
			if got, want := s.max(first, last), slices.Max(plain[first:last+1]); got != want {
				t.Fatalf("size %d: the maximum of %d to %d is %d, want %d", size, first, last, got, want)
			}
			s.raise(first, last, height)
			for i := first; i <= last; i++ {
				plain[i] = max(plain[i], height)
			}
		}
	}
}

func FuzzCompute(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(randomBytes(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { check(t, arbitrary(data)) })
}

func BenchmarkCompute(b *testing.B) {
	for _, size := range []int{5000, 50000} {
		g := structured(1, size)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				Compute(g)
			}
		})
	}
}
