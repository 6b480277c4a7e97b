package barrier

import (
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// A thread that leaves early heads for the exit. One that branches round a barrier to a place with
// barriers still before it, as in the next round of a reduction, meant to take part, though it may
// never write again.

// maxPairs of a barrier and a block bound the search for such branches in one function.
const maxPairs = 1 << 24

// skip is some lanes of a warp taking a branch that passes over barriers.
type skip struct {
	deed
	over *detour
}

// detour is an edge of the control-flow graph, and the barriers that it passes over.
type detour struct {
	target   int32 // a PC
	barriers []*syntax.Instruction
}

// detoursOf returns a function's detours by the PC of their branch, or nil.
func (c *checker) detoursOf(fn *sim.Function) [][]*detour {
	var barriers []point
	for pc := range fn.Code {
		if fn.Decoded.Code[pc].Op.In(op.BarSync, op.BarArrive, op.BarRed) {
			barriers = append(barriers, point{fn, int32(pc)})
		}
	}
	if most := maxPairs / max(len(fn.Graph.Blocks), 1); len(barriers) > most {
		barriers = barriers[:most]
		c.log.Note(syntax.Shorten(fn.Name) + " has so many barriers and branches that not all were checked.")
	}
	var detours [][]*detour
	for _, block := range fn.Graph.Blocks {
		for _, edge := range block.Succs {
			if len(block.Succs) < 2 || edge.Back {
				continue
			}
			if d := c.detourOf(edge, barriers); d != nil {
				if detours == nil {
					detours = make([][]*detour, len(fn.Code))
				}
				d.target = fn.Graph.Blocks[edge.To].Start
				detours[block.End-1] = append(detours[block.End-1], d)
			}
		}
	}
	return detours
}

func (p paths) detourOf(edge cfg.Edge, barriers []point) *detour {
	var passed []*syntax.Instruction
	meetsAnother := false
	for _, b := range barriers {
		bearings := p.bearings(b)
		meetsAnother = meetsAnother || bearings[edge.To] != behind || edge.To == b.block()
		if bearings[edge.From] == ahead && bearings[edge.To] != ahead && edge.To != b.block() {
			passed = append(passed, b.instruction())
		}
	}
	if !meetsAnother || passed == nil {
		return nil
	}
	return &detour{barriers: passed}
}

func (c *checker) branch(x *sim.Exec, target int32, lanes uint32) {
	if fn := x.Frame.Function; fn != c.branching {
		if _, known := c.detours[fn]; !known {
			c.detours[fn] = c.detoursOf(fn)
		}
		c.branching, c.itsDetours = fn, c.detours[fn]
	}
	if c.itsDetours == nil {
		return
	}
	for _, d := range c.itsDetours[x.PC] {
		if d.target != target {
			continue
		}
		w := &c.block(x.Block).warps[x.Warp.Index]
		fresh := lanes
		for i := range w.skips {
			if w.skips[i].over == d {
				fresh &^= w.skips[i].lanes
			}
		}
		if fresh != 0 {
			w.skips = append(w.skips, skip{now(x, fresh), d})
		}
	}
}

// takeSkips forgets the detours of lanes that have come to a barrier, and reports whether they had gone round it before.
func (w *warp) takeSkips(lanes uint32, barrier *syntax.Instruction) (skipped bool) {
	kept := w.skips[:0]
	for _, s := range w.skips {
		skipped = skipped || s.lanes&lanes != 0 && slices.Contains(s.over.barriers, barrier)
		if s.lanes &^= lanes; s.lanes != 0 {
			kept = append(kept, s)
		}
	}
	w.skips = kept
	return skipped
}

// checkSkipped reports exited lanes that branched round a barrier which the others have come straight to.
func (c *checker) checkSkipped(at *deed, w *warp, exited uint32) {
	for _, s := range w.skips {
		if s.lanes&exited == 0 || !slices.Contains(s.over.barriers, at.Instruction) {
			continue
		}
		other := s.Event
		other.Lane = sim.FirstLane(s.lanes & exited)
		c.log.Report(finding.Barrier, "", at.Event, other, func() string {
			return fmt.Sprintf("%s waits at the barrier at %s, but %s branches round it at %s and carries on",
				c.log.Who(at.Event), c.log.Where(at.Event), c.log.Thread(other), c.log.Where(other))
		})
	}
}
