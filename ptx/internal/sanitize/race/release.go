package race

import (
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// A strong write that follows a releasing fence, or says .release, leaves the writer's knowledge at its
// address. Atomics add to what is there, and a store replaces it. A strong read observes it, and knows
// it once the read says .acquire or an acquiring fence follows. Each of the four must reach the other thread.

// reach is how far a fence or a strong access carries.
type reach int

const (
	withinBlock reach = iota
	withinCluster
	everywhere
	reaches
)

func (b *block) reachOf(scope sim.Scope) reach {
	if scope == sim.ClusterScope && !b.inCluster {
		return withinBlock
	}
	return reach(min(scope, sim.DeviceScope))
}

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
	near       map[int64]*clock // by group: what the writer's block or cluster gets
	releasers  *clock           // the threads that said .release here, whose later stores keep what is there
}

// group numbers a block, or its cluster, among all blocks and clusters.
func (b *block) group(r reach) int64 {
	if r == withinBlock {
		return b.of.Index
	}
	return ^b.of.Cluster.Index
}

func acquires(o sim.Order) bool { return o == sim.Acquire || o >= sim.AcquireRelease }

func releases(o sim.Order) bool { return o >= sim.Release }

func (b *block) fence(w *warp, lanes uint32, in *ir.Instruction, time uint32) {
	far, restricted := everywhere, in.Has(mod.SyncRestrictSharedCta, mod.SyncRestrictSharedCluster)
	if in.Has(mod.Cta) {
		far = withinBlock
	} else if in.Has(mod.Cluster) {
		far = b.reachOf(sim.ClusterScope)
	}
	floors := b.past(w, 0, 0)
	w.update(lanes, func(v *view) {
		for r := withinBlock; r <= far && !in.Has(mod.Release); r++ {
			if restricted {
				v.known = v.known.join(v.observed[r].only(sharedOnly))
			} else {
				v.known, v.observed[r] = v.known.join(v.observed[r]), nil
			}
		}
		if in.Has(mod.Acquire) {
			return
		}
		fenced, ownUntil := v.known.join(floors), time
		if restricted {
			fenced, ownUntil = fenced.join(lanesClock(w.first, lanes, time)).only(sharedOnly), 0
		} else if in.Has(mod.MbarrierInit) {
			fenced, ownUntil = lanesClock(initsOnly.of(w.first), lanes, time), 0
		}
		for r := range far + 1 {
			v.fenced[r], v.fencedAt[r] = v.fenced[r].join(fenced), max(v.fencedAt[r], ownUntil)
		}
	})
}

func (c *checker) synchronise(x *sim.Exec, a *sim.Access, b *block, w *warp, s *site) {
	if len(c.locations) == 0 && w.informed == 0 && !releases(a.Order) {
		return
	}
	at := func(lanes uint32) location {
		if a.Owner == nil {
			return location{-1, a.Address(sim.FirstLane(lanes))}
		}
		return location{a.Owner.Index, a.Address(sim.FirstLane(lanes))}
	}
	far := b.reachOf(a.Scope)
	for rest := a.Written; rest != 0; {
		lanes := w.alike(a, rest)
		c.release(x, a, at(lanes), w, lanes)
		rest &^= lanes
	}
	if a.Kind == sim.Store || s.instruction.Op == op.Red {
		return
	}
	for rest := a.Mask; rest != 0; {
		lanes := w.alike(a, rest)
		if from := c.locations[at(lanes)]; from != nil {
			seen := view{observed: [reaches]*clock{from.near[b.group(withinBlock)], from.near[b.group(withinCluster)], from.everywhere}}
			clear(seen.observed[far+1:])
			if s.acquires {
				seen = view{known: seen.observed[withinBlock].join(seen.observed[withinCluster]).join(seen.observed[everywhere])}
			}
			w.learn(lanes, &seen)
		}
		rest &^= lanes
	}
}

func (c *checker) release(x *sim.Exec, a *sim.Access, at location, w *warp, lanes uint32) {
	b, to := c.block(x.Block), c.locations[at]
	var own *clock
	if releases(a.Order) {
		own = w.views[sim.FirstLane(lanes)].known.join(b.past(w, lanes, now(x.Device)+1))
	}
	if to != nil && a.Kind == sim.Store && !to.releasers.knows(w.first+thread(sim.FirstLane(lanes)), 0) {
		*to = released{}
	}
	for r := range b.reachOf(a.Scope) + 1 {
		if r == withinCluster && !b.inCluster {
			continue
		}
		gift := w.fencedBy(lanes, r).join(own)
		if gift == nil {
			return
		}
		if to == nil {
			to = new(released)
			c.locations[at], c.room = to, c.room-locationBytes
		}
		c.published = c.published || r == everywhere
		switch {
		case r == everywhere:
			to.everywhere = to.everywhere.join(gift)
		case to.near == nil:
			to.near = map[int64]*clock{b.group(r): gift}
		default:
			to.near[b.group(r)] = to.near[b.group(r)].join(gift)
		}
	}
	if own != nil {
		to.releasers = to.releasers.join(lanesClock(w.first, lanes, 1))
	}
}
