package debug

import (
	"slices"
	"sort"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

const (
	courseReach  = 40     // stretches on each side of the moment
	courseMargin = 6      // the picture moves on when the moment is this near an edge
	courseEffort = 12_000 // steps replayed in each direction, at least
	// courseLimit is the longest way from a checkpoint for which a course is made, since that cannot be stopped.
	courseLimit = 500_000
)

// Stretch is some lanes' way through one basic block, up to a call or a barrier.
type Stretch struct {
	Step    int64  `json:"step"` // of its first instruction
	Last    int64  `json:"last"` // and of its last
	Count   int    `json:"count"`
	Line    int    `json:"line"`
	EndLine int    `json:"endLine"`
	Mask    uint32 `json:"mask"`
	Live    uint32 `json:"live"` // the lanes that had not exited
	Lanes   string `json:"lanes"`
	Depth   int    `json:"depth"`
	Barrier bool   `json:"barrier"` // it ends at one

	function    *ir.Function
	pc, endPC   int32
	startsBlock bool
}

// Edge is the way by which some lanes came to where they stand.
type Edge struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Mask uint32 `json:"mask"`
}

// Course is a warp's lanes over time, around the moment.
type Course struct {
	Stretches []Stretch `json:"stretches"`
	Earlier   bool      `json:"earlier"` // the warp may have run before these
	Later     bool      `json:"later"`
	Edges     []Edge    `json:"edges"`
}

// course is kept from move to move, so that the picture holds still while the moment wanders in it.
type course struct {
	Course
	warp     WarpID
	from, to int64 // the steps that it covers
	centre   int   // the stretch for which it was made
}

// Course returns the lanes over time of the warp that is looked at.
func (d *Debugger) Course() Course {
	if d.at.Step > courseLimit && d.spacing > courseLimit {
		return Course{Stretches: []Stretch{}, Edges: []Edge{}}
	}
	if c := d.course; c == nil || c.warp != d.at.WarpID || !c.serves(d.at.Step) {
		d.course = d.trace()
	}
	result := d.course.Course
	result.Edges = d.edges(result.Stretches[:d.course.begun(d.at.Step)])
	return result
}

// begun counts the stretches that began before a step.
func (c *course) begun(step int64) int {
	return sort.Search(len(c.Stretches), func(i int) bool { return c.Stretches[i].Step >= step })
}

func (c *course) serves(step int64) bool {
	i := c.begun(step)
	if c.Earlier && step < c.from || c.Later && step >= c.to {
		return false
	}
	nearEdge := c.Earlier && i < courseMargin || c.Later && len(c.Stretches)-i < courseMargin
	return !nearEdge || max(i-c.centre, c.centre-i) < courseMargin
}

// trace replays the warp's steps on both sides of the moment.
func (d *Debugger) trace() *course {
	id, now := d.at.WarpID, d.at.Step
	c := &course{Course: Course{Stretches: []Stretch{}}, warp: id, from: now, to: now}
	s := newSearch(true, &id)
	s.boundByStartOf(d.history, id)
	var found []Stretch
	var effort int64
	s.Before = func(x *sim.Exec, _ uint32) {
		effort++
		if id.runs(x) {
			found = extend(found, stretchAt(x))
		}
	}
	for c.from > 0 && !s.bounded && len(c.Stretches) < courseReach && effort < courseEffort {
		i := d.segment(c.from - 1)
		start := max(d.checkpoints[i].step, c.from-courseEffort)
		found = nil
		d.scan(s, i, start, c.from)
		c.from, c.Stretches = start, extend(found, c.Stretches...)
	}
	c.Earlier = c.from > 0 && !s.bounded
	before := len(c.Stretches)
	found, effort, s.backward = c.Stretches, 0, false
	s.bounded = before > 0 && d.split() == nil
	s.Exit = func(x *sim.Exec, lanes uint32) { s.bounded = s.bounded || id.runs(x) && lanes == x.Warp.Live }
	for c.to < d.clamp(theEnd) && !s.bounded && len(found) < before+courseReach && effort < courseEffort {
		i, end := d.segment(c.to), c.to+chunk
		if i+1 < len(d.checkpoints) {
			end = min(end, d.checkpoints[i+1].step)
		}
		d.scan(s, i, c.to, end)
		c.to = end
	}
	c.Later = c.to < d.clamp(theEnd) && !s.bounded
	c.keep(found, max(before-courseReach, 0), min(before+courseReach, len(found)))
	for i := range c.Stretches {
		t := &c.Stretches[i]
		t.Line, t.EndLine, t.Lanes = d.line(t.function, t.pc), d.line(t.function, t.endPC), laneList(t.Mask)
	}
	c.centre = c.begun(now)
	return c
}

func (c *course) keep(found []Stretch, first, end int) {
	if first > 0 {
		c.Earlier, c.from = true, found[first].Step
	}
	if end < len(found) {
		c.Later, c.to = true, found[end].Step
	}
	c.Stretches = append([]Stretch{}, found[first:end]...)
}

func stretchAt(x *sim.Exec) Stretch {
	g, step := x.Frame.Function.Graph, x.Device.Steps()
	return Stretch{
		Step: step, Last: step, Count: 1, Mask: x.Active, Live: x.Warp.Live, Depth: x.Frame.Depth,
		Barrier:  x.Decoded().Flags.Has(isa.Barrier),
		function: x.Frame.Function.Decoded, pc: x.PC, endPC: x.PC, startsBlock: g.Blocks[g.BlockOf[x.PC]].Start == x.PC,
	}
}

// extend appends stretches, and joins the two at the seam if they are one.
func extend(stretches []Stretch, more ...Stretch) []Stretch {
	if n := len(stretches); n > 0 && len(more) > 0 {
		a, b := &stretches[n-1], &more[0]
		if !a.Barrier && !b.startsBlock && a.Mask == b.Mask && a.Depth == b.Depth && a.endPC+1 == b.pc {
			a.Last, a.endPC, a.Count, a.Barrier = b.Last, b.endPC, a.Count+b.Count, b.Barrier
			more = more[1:]
		}
	}
	return append(stretches, more...)
}

// edges returns the last edge of the graph that each lane has taken.
func (d *Debugger) edges(past []Stretch) []Edge {
	edges := []Edge{}
	w := d.Warp()
	if w == nil {
		return edges
	}
	for _, s := range w.Splits {
		if s.Decoded() == nil {
			continue
		}
		g := s.Frame.Function.Graph
		start := g.Blocks[g.BlockOf[s.PC]].Start
		searching, inside := s.Mask, s.Mask // inside: the lanes whose entry into this block lies further back
		if s.PC == start && s.Wait != sim.AtBarrier {
			inside = 0
		}
		for _, t := range slices.Backward(past) {
			if t.Depth < s.Frame.Depth {
				searching &^= t.Mask
			}
			if lanes := t.Mask & searching &^ inside; t.Depth == s.Frame.Depth && lanes != 0 {
				edges = append(edges, Edge{t.EndLine, d.lineOf(s), lanes})
				searching &^= lanes
			}
			if t.Depth == s.Frame.Depth && t.startsBlock {
				inside &^= t.Mask
			}
		}
	}
	return edges
}
