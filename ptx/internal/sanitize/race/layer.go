package race

import (
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// layer is a way of knowing an access. Some fences and barriers order only certain accesses, and an
// asynchronous unit needs a proxy fence on top of the usual order. A layer is the top bits of a thread's
// number, so one clock holds them all, and whatever passes knowledge on passes them on too.
type layer uint8

const (
	ordered      layer = iota // it happens before
	sharedOnly                // the same, if it is in shared memory
	initsOnly                 // the same, if it is an mbarrier.init
	executed                  // it has been issued, but the barrier was relaxed or its scope too narrow
	asyncShared               // fence.proxy.async has followed it, for shared memory
	asyncGlobal               // and for global memory
	tensorMaps                // fence.proxy.tensormap has
	prerequisite              // thread 0 stands for the kernel before, which griddepcontrol.wait waits for
)

const layerLevel = 40

func (l layer) of(t thread) thread { return thread(l)<<layerLevel | t&(1<<layerLevel-1) }

// only returns a clock in which what was ordered is known only in some layer. Other layers stay.
func (c *clock) only(l layer) *clock {
	switch {
	case c == nil:
		return nil
	case c.level > layerLevel:
		return c.low.only(l).join(c.high.only(l))
	case layer(c.first>>layerLevel) > sharedOnly:
		return c
	}
	return &clock{l.of(c.first), c.level, c.time, c.latest, c.low.only(l), c.high.only(l)}
}

// unknown returns those of some lanes of a record that a layer of the clock does not know.
func (c *clock) unknown(l layer, r *record, lanes uint32) uint32 {
	if c.after(r.time) == nil {
		return lanes
	}
	all := lanes
	for rest := lanes; rest != 0; rest &= rest - 1 {
		if c.knows(l.of(thread(r.warp)<<warpLevel+thread(sim.FirstLane(rest))), r.time) {
			lanes &^= rest & -rest
		}
	}
	// Knowing one lane is enough for an access that the warp made as one, or that its lanes made in turn.
	if lanes != all && r.class&(collective|observes) != 0 {
		return 0
	}
	return lanes
}

// unobserved is unknown for what a view has seen with relaxed reads, and has yet to acquire.
func (v *view) unobserved(r *record, lanes uint32) uint32 {
	for _, seen := range v.observed {
		lanes = seen.unknown(ordered, r, lanes)
	}
	return lanes
}

// unexcused returns the unordered lanes of a record that no weaker kind of order covers either.
func (v *visitor) unexcused(old *record, lanes uint32) uint32 {
	known := v.view.known
	if v.a.Owner != nil {
		lanes = known.unknown(sharedOnly, old, lanes)
	}
	switch {
	case v.list[old.site].instruction.Op == op.MbarrierInit:
		lanes = known.unknown(initsOnly, old, lanes)
	case old.class&unseen != 0:
		lanes = known.unknown(executed, old, lanes)
	case old.class&v.new.class&volatile != 0:
		lanes = v.view.unobserved(old, lanes)
	}
	left, remark := lanes, ""
	switch {
	case v.fencesInits && v.list[old.site].instruction.Op == op.MbarrierInit:
		left = known.unknown(executed, old, lanes)
		remark = "This mbarrier was set up after the last fence.mbarrier_init. The manual asks for the fence to follow, but CUTLASS does the same."
	case old.warp == v.new.warp:
	case v.site.proxy == asyncShared && v.new.class&writes != 0:
		left = known.unknown(executed, old, lanes)
		remark = "This copy overwrites a buffer that was handed back by a relaxed arrival, or by one of scope .cta from another block. " +
			"The manual asks for a release that reaches the copying thread, but CUTLASS's pipelines do the same."
	case v.site.instruction.Op == op.Ld && v.site.instruction.Has(mod.Cg, mod.Cv):
		left = v.view.unobserved(old, lanes)
		remark = "This load follows a flag that was read with no acquire. The manual asks for one, but a load that passes by the L1 cache works without."
	}
	if left != lanes {
		v.log.Remark(v.x.Instruction(), remark)
	}
	return left
}
