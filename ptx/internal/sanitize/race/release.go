package race

import (
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// A strong write that follows a fence, or says .release, leaves the writer's knowledge at its
// address. A strong read picks it up. Atomics add to what is there, and a store replaces it.

// location is an address that threads synchronise through.
type location struct {
	owner   int64 // the block, for shared memory; otherwise -1
	address uint64
}

// locationBytes is roughly what a location and its clock take.
const locationBytes = 512

// released is what a location hands to those who read it.
type released struct {
	everywhere *clock
	byBlock    map[int64]*clock // what only threads of the writer's block get
}

func reachOf(scope sim.Scope) reach {
	if scope == sim.BlockScope {
		return withinBlock
	}
	return everywhere
}

func (b *block) fence(w *warp, lanes uint32, far reach, time uint32) {
	floors := b.past(w, 0, 0)
	w.update(lanes, func(v *view) {
		v.known, v.observed = v.known.join(v.observed), nil
		fenced := v.known.join(floors)
		for r := range far + 1 {
			v.fenced[r], v.fencedAt[r] = v.fenced[r].join(fenced), time
		}
	})
}

func (c *checker) synchronise(x *sim.Exec, a *sim.Access, b *block, w *warp, s *site) {
	releases := a.Order == sim.Release || a.Order >= sim.AcquireRelease
	if len(c.locations) == 0 && w.informed == 0 && !releases {
		return
	}
	at := func(lanes uint32) location {
		if a.Owner == nil {
			return location{-1, a.Address(sim.FirstLane(lanes))}
		}
		return location{a.Owner.Index, a.Address(sim.FirstLane(lanes))}
	}
	far := reachOf(a.Scope)
	for rest := a.Written; rest != 0; {
		lanes := w.alike(a, rest)
		gift := [reaches]*clock{w.fencedBy(lanes, withinBlock), w.fencedBy(lanes, everywhere)}
		if releases {
			gift[far] = gift[far].join(w.views[sim.FirstLane(lanes)].known).join(b.past(w, lanes, now(x.Device)+1))
		}
		if far == withinBlock {
			gift[everywhere] = nil
		}
		c.release(at(lanes), x.Block.Index, gift, a.Kind == sim.Store)
		rest &^= lanes
	}
	if a.Kind == sim.Store || s.instruction.Op == op.Red {
		return
	}
	for rest := a.Mask; rest != 0; {
		lanes := w.alike(a, rest)
		if from := c.locations[at(lanes)]; from != nil {
			w.acquire(lanes, from.byBlock[x.Block.Index].join(from.everywhere), s.acquires)
		}
		rest &^= lanes
	}
}

func (c *checker) release(at location, block int64, gift [reaches]*clock, replaces bool) {
	to := c.locations[at]
	if to == nil && gift == [reaches]*clock{} {
		return
	} else if to == nil {
		to = new(released)
		c.locations[at], c.room = to, c.room-locationBytes
	} else if replaces {
		*to = released{}
	}
	c.published = c.published || gift[everywhere] != nil
	to.everywhere = to.everywhere.join(gift[everywhere])
	if gift[withinBlock] != nil {
		if to.byBlock == nil {
			to.byBlock = map[int64]*clock{}
		}
		to.byBlock[block] = to.byBlock[block].join(gift[withinBlock])
	}
}

func (w *warp) acquire(lanes uint32, gift *clock, atOnce bool) {
	w.update(lanes, func(v *view) {
		if atOnce {
			v.known = v.known.join(gift)
		} else {
			v.observed = v.observed.join(gift)
		}
	})
}
