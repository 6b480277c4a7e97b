package sim

import (
	"math/bits"
	"strconv"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
)

// barrierForm is a lowered bar.sync, bar.arrive or bar.red.
type barrierForm struct {
	arriveOnly bool
	reduction  mod.Modifier // Popc, And, Or or None
	result     Value
}

func barrierName(id int) string { return "barrier " + strconv.Itoa(id) }

func lowerBarrier(l *Lowering) Op {
	form := &barrierForm{arriveOnly: l.Has(mod.Arrive), reduction: l.OneOf(mod.Popc, mod.And, mod.Or)}
	first, last, vote := 0, len(l.Operands)-1, l.Constant(0)
	if form.reduction != mod.None {
		// The result is written when the barrier completes, so a predicate must be written in place.
		form.result, vote = l.register(l.Operand(0)), l.Source(l.Operand(last), syntax.Pred)
		first, last = first+1, last-1
	}
	id, count := l.Source(l.Operand(first), syntax.U32), l.Constant(0)
	if last > first {
		count = l.Source(l.Operand(last), syntax.U32)
	}
	l.out.flow, l.out.waiting = flowControl, &waiting{barrier: form}
	general := func(x *Exec, mask uint32) {
		if mask == 0 {
			x.split.PC++
			return
		}
		lane := FirstLane(mask)
		barrier := x.joinBarrier(x.row(id).get(lane), x.row(count).get(lane), mask)
		if form.reduction != mod.None {
			barrier.votes += bits.OnesCount32(x.row(vote).odd() & mask)
			barrier.voters += bits.OnesCount32(mask)
		}
		x.countWarp()
	}
	number := l.Operand(first)
	if l.program.withoutFastPaths || *form != (barrierForm{}) || last > first || number.Kind != syntax.Int || number.Value >= uint64(len(Block{}.Barriers)) {
		return Op{Run: general}
	}
	if l.Guard == nil {
		l.out.flow, l.out.target = flowSync, int32(number.Value)
	}
	return Op{Run: func(x *Exec, mask uint32) {
		if mask == x.Warp.Live {
			x.syncWarp(int(number.Value))
		} else {
			general(x, mask)
		}
	}}
}

// syncWarp is joinBarrier and countWarp for the usual case: all of a warp waits for the whole block.
func (x *Exec) syncWarp(id int) {
	s, b := x.split, x.Block
	barrier := &b.Barriers[id]
	s.Wait, s.Barrier, barrier.Expected = AtBarrier, id, 0
	if x.watchesSyncs {
		x.Notify(Sync{Kind: Arrive, Object: NamedBarrier, ID: id, Block: b, Warp: x.Warp, Lanes: s.Mask})
	}
	s.announced = true
	b.countArrival(id, x.Warp)
	if b.liveWarps&^barrier.Arrived == 0 {
		x.tryBarrier(id)
	}
}

func (b *Block) countArrival(id int, w *Warp) {
	b.Barriers[id].Arrived |= 1 << (w.Index % WarpSize)
	b.Barriers[id].arrivals++
	b.begunBarriers |= 1 << (id % WarpSize)
}

// joinBarrier makes lanes of the running split wait at a barrier.
func (x *Exec) joinBarrier(id, count uint64, mask uint32) *Barrier {
	if id >= uint64(len(x.Block.Barriers)) {
		x.Failf(BarrierMisuse, FirstLane(mask), "there is no barrier %d: a block has barriers 0 to 15", id)
	}
	if count%WarpSize != 0 {
		x.Failf(BarrierMisuse, FirstLane(mask), "a barrier's thread count must be a multiple of 32, and is %d", count)
	}
	x.narrow(x.Warp, x.split, mask)
	x.split.Wait, x.split.Barrier = AtBarrier, int(id)
	barrier := &x.Block.Barriers[id]
	barrier.Expected = int(count)
	x.Notify(Sync{Kind: Arrive, Object: NamedBarrier, ID: int(id), Block: x.Block, Warp: x.Warp, Lanes: mask})
	return barrier
}

// countWarp counts the running warp as arrived once all its live lanes wait at one barrier.
func (x *Exec) countWarp() {
	w := x.Warp
	for _, s := range w.Splits {
		if s.Wait != AtBarrier || s.announced || s.Barrier != w.Splits[0].Barrier {
			return
		}
	}
	if w.Live == 0 {
		return
	}
	id := w.Splits[0].Barrier
	x.Block.countArrival(id, w)
	for _, s := range w.Splits {
		s.announced = true
		if s.lowered().barrier.arriveOnly {
			s.leaveBarrier()
		}
	}
	x.tryBarrier(id)
}

func (s *Split) leaveBarrier() {
	s.Wait, s.announced = NotWaiting, false
	s.PC++
}

// tryBarrier completes a barrier if all that it expects have arrived. Exited warps count only if it names no number.
func (x *Exec) tryBarrier(id int) {
	b := x.Block
	barrier := &b.Barriers[id]
	if barrier.Expected > 0 && barrier.arrivals*WarpSize >= barrier.Expected || barrier.Expected == 0 && b.liveWarps&^barrier.Arrived == 0 {
		usual := barrier.voters == 0 && !x.watchesSyncs && !x.plainTurns
		if x.watchesSyncs {
			x.Notify(Sync{Kind: Complete, Object: NamedBarrier, ID: id, Block: b})
		}
		for warps := barrier.Arrived; warps != 0; warps &= warps - 1 {
			w := b.Warps[FirstLane(warps)]
			if !usual || len(w.Splits) != 1 || len(w.Splits[0].Joins) > 0 {
				x.releaseWarp(w, id)
			} else if s := w.Splits[0]; s.announced && s.Barrier == id {
				s.leaveBarrier()
			}
		}
		*barrier = Barrier{}
		b.begunBarriers &^= 1 << id
	}
}

func (x *Exec) releaseWarp(w *Warp, id int) {
	for _, s := range w.Splits {
		if s.announced && s.Barrier == id {
			if barrier := &w.Block.Barriers[id]; barrier.voters > 0 {
				s.lowered().barrier.deliver(barrier, s)
			}
			if x.watchesSyncs {
				x.Notify(Sync{Kind: Leave, Object: NamedBarrier, ID: id, Block: w.Block, Warp: w, Lanes: s.Mask})
			}
			s.leaveBarrier()
		}
	}
	for i := 1; i < len(w.Splits); i++ { // gathering shortens the list
		if s := w.Splits[i-1]; s.Wait == NotWaiting {
			x.gather(w, s)
		}
	}
	x.rejoin(w)
}

// deliver writes the result of a bar.red.
func (form *barrierForm) deliver(barrier *Barrier, s *Split) {
	if form.reduction == mod.None {
		return
	}
	row := s.Frame.row(form.result)
	switch {
	case form.reduction == mod.Popc:
		row.fill(uint64(barrier.votes), s.Mask)
	case form.reduction == mod.And && barrier.votes == barrier.voters, form.reduction == mod.Or && barrier.votes > 0:
		setPredicate(row.pred(), AllLanes, s.Mask)
	default:
		setPredicate(row.pred(), 0, s.Mask)
	}
}

// recountBarriers completes the barriers that only waited for lanes that have now exited.
func (x *Exec) recountBarriers() {
	if x.Warp.Live != 0 {
		x.countWarp()
	} else {
		for begun := x.Block.begunBarriers; begun != 0; begun &= begun - 1 {
			x.tryBarrier(bits.TrailingZeros32(begun))
		}
	}
	if x.Block.Cluster.atBarrier {
		x.tryClusterBarrier()
	}
}

func lowerClusterBarrier(l *Lowering) Op {
	event := Sync{Kind: Arrive, Object: ClusterBarrier, Order: l.order(Release), Scope: ClusterScope}
	if l.Has(mod.Wait) {
		event.Kind, event.Order = Leave, Acquire
	}
	notify := func(x *Exec, mask uint32) {
		event := event
		event.Block, event.Warp, event.Lanes = x.Block, x.Warp, mask
		x.Notify(event)
	}
	if event.Kind == Leave {
		ready := func(x *Exec, mask uint32) bool { return x.Warp.atCluster&mask == 0 }
		return Op{Run: notify, Ready: ready, WaitsFor: "the cluster barrier"}
	}
	return Op{Run: func(x *Exec, mask uint32) {
		if again := x.Warp.atCluster & mask; again != 0 {
			x.Failf(BarrierMisuse, FirstLane(again), "the thread arrives at the cluster barrier twice with no wait between")
		}
		notify(x, mask)
		x.Warp.atCluster |= mask
		x.Block.Cluster.atBarrier = true
		x.tryClusterBarrier()
	}}
}

func (x *Exec) tryClusterBarrier() {
	warps := x.Block.Cluster.warps
	for _, w := range warps {
		if w.Live&^w.atCluster != 0 {
			return
		}
	}
	x.Block.Cluster.atBarrier = false
	for _, w := range warps {
		w.atCluster = 0
	}
	x.Progress()
	x.Notify(Sync{Kind: Complete, Object: ClusterBarrier, Block: x.Block})
}

// lowerFence only tells observers: every access is seen by all threads at once.
func lowerFence(l *Lowering) Op {
	if l.Has(mod.Proxy) {
		return Op{Run: doNothing}
	}
	order, scope := l.order(AcquireRelease), l.scope(DeviceScope)
	return Op{Run: func(x *Exec, mask uint32) {
		x.Notify(Sync{Kind: Fence, Block: x.Block, Warp: x.Warp, Lanes: mask, Order: order, Scope: scope})
	}}
}
