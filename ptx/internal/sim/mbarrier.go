package sim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

// Mbarrier is the state of an mbarrier object. Its bytes in shared memory are opaque, and unused here.
type Mbarrier struct {
	Address  uint64
	Phase    int64 // how many have completed
	Expected int64 // arrivals in each phase
	Pending  int64 // arrivals that the present phase still needs
	Bytes    int64 // that it still expects; negative if a copy has landed before being announced
}

// maxMbarrierCount bounds an mbarrier's arrivals, and its bytes either way.
const maxMbarrierCount = 1<<20 - 1

type mbarriers struct{ list []Mbarrier }

func (m *mbarriers) Clone() (State, int) { return &mbarriers{slices.Clone(m.list)}, 40 * len(m.list) }

var mbarriersKey = NewKey()

// Mbarriers returns, by address, the block's initialised mbarriers.
func (b *Block) Mbarriers() []Mbarrier {
	if m, ok := b.Attached(mbarriersKey).(*mbarriers); ok {
		return m.list
	}
	return nil
}

func findMbarrier(list []Mbarrier, address uint64) (int, bool) {
	return slices.BinarySearchFunc(list, address, func(b Mbarrier, address uint64) int { return cmp.Compare(b.Address, address) })
}

// mbarrierOperand is the address of an mbarrier, with how the instruction uses it.
type mbarrierOperand struct {
	*Address
	site  *Site
	order Order
}

func (l *Lowering) mbarrierOperand(i int, kind AccessKind, order Order) *mbarrierOperand {
	space := syntax.Generic
	if l.Space != syntax.Generic {
		space = syntax.Shared // a copy's first state space may be that of its other end
	}
	site := &Site{Kind: kind, Space: space, size: 8, Order: Relaxed, Scope: ClusterScope}
	return &mbarrierOperand{l.Address(l.Operand(i), space), site, order}
}

func (o *mbarrierOperand) access(x *Exec, mask uint32) *Access {
	return x.Access(o.site, o.Address, mask)
}

// eachMbarrier calls use with the block and the shared address that each lane names.
func (x *Exec) eachMbarrier(a *Access, use func(lane int, owner *Block, address uint64)) {
	for a.Next() {
		if a.Owner == nil {
			x.Failf(OutOfBounds, FirstLane(a.Mask), "an mbarrier must lie in shared memory, and this one is in %s", a.Allocation.Name)
		}
		for rest := a.Mask; rest != 0; rest &= rest - 1 {
			use(FirstLane(rest), a.Owner, a.Address(FirstLane(rest)))
		}
	}
}

func (x *Exec) mbarrier(lane int, owner *Block, address uint64) *Mbarrier {
	list := owner.Mbarriers()
	i, found := findMbarrier(list, address)
	if !found {
		x.Failf(BarrierMisuse, lane, "the mbarrier at shared address %#x is used, but mbarrier.init has not set it up", address)
	}
	return &list[i]
}

// update changes each lane's mbarrier, as a release, and completes the phases that then are done.
func (o *mbarrierOperand) update(x *Exec, a *Access, change func(lane int, b *Mbarrier)) {
	x.eachMbarrier(a, func(lane int, owner *Block, address uint64) {
		b := x.mbarrier(lane, owner, address)
		change(lane, b)
		switch {
		case b.Pending < 0:
			x.Failf(BarrierMisuse, lane, "the mbarrier has more arrivals in one phase than the %d that it expects", b.Expected)
		case max(b.Bytes, -b.Bytes) > maxMbarrierCount:
			x.Failf(BarrierMisuse, lane, "the mbarrier would be expecting %d bytes, and can count only to %d", b.Bytes, maxMbarrierCount)
		}
		event := Sync{Kind: Arrive, Object: MemoryBarrier, ID: int(address), Block: owner, Warp: x.Warp, Lanes: 1 << lane, Order: o.order, Scope: ClusterScope}
		x.Notify(event)
		if b.Pending == 0 && b.Bytes == 0 {
			b.Phase, b.Pending = b.Phase+1, b.Expected
			x.Notify(Sync{Kind: Complete, Object: MemoryBarrier, ID: event.ID, Block: owner})
		}
	})
	x.Progress()
}

func lowerMbarrierInit(l *Lowering) Op {
	o, counts := l.mbarrierOperand(0, Store, Weak), l.Source(l.Operand(1), syntax.U32)
	o.site.Order = Weak
	return Op{Run: func(x *Exec, mask uint32) {
		x.eachMbarrier(o.access(x, mask), func(lane int, owner *Block, address uint64) {
			count := int64(x.row(counts).get(lane))
			if count < 1 || count > maxMbarrierCount {
				x.Failf(BarrierMisuse, lane, "an mbarrier expects from 1 to %d arrivals, not %d", maxMbarrierCount, count)
			}
			list := owner.Mbarriers()
			i, found := findMbarrier(list, address)
			if !found {
				list = slices.Insert(list, i, Mbarrier{})
				owner.Attach(mbarriersKey, &mbarriers{list})
			}
			list[i] = Mbarrier{Address: address, Expected: count, Pending: count}
		})
	}}
}

func lowerMbarrierInvalidate(l *Lowering) Op {
	o := l.mbarrierOperand(0, Atomic, Relaxed)
	return Op{Run: func(x *Exec, mask uint32) {
		x.eachMbarrier(o.access(x, mask), func(_ int, owner *Block, address uint64) {
			if i, found := findMbarrier(owner.Mbarriers(), address); found {
				owner.Attach(mbarriersKey, &mbarriers{slices.Delete(owner.Mbarriers(), i, i+1)})
			}
		})
	}}
}

// TokenParity is the bit of an arrival's token that has its phase's parity. The arrivals then pending lie below.
const TokenParity = 63

func lowerMbarrierArrive(l *Lowering) Op {
	o, tokens := l.mbarrierOperand(1, Atomic, l.order(Release)), l.Dest(l.Operand(0), syntax.B64)
	counts, bytes, drops := l.Constant(1), l.Constant(0), int64(bit(l.Has(mod.ArriveDrop)))
	if l.Has(mod.ExpectTx) {
		bytes = l.Source(l.Operand(2), syntax.U32)
	} else if len(l.Operands) > 2 {
		counts = l.Source(l.Operand(2), syntax.U32)
	}
	return Op{Run: func(x *Exec, mask uint32) {
		o.update(x, o.access(x, mask), func(lane int, b *Mbarrier) {
			count, token := int64(x.row(counts).get(lane)), uint64(b.Phase)<<TokenParity|uint64(b.Pending)
			b.Bytes += int64(x.row(bytes).get(lane))
			b.Pending -= count
			b.Expected -= count * drops
			x.row(tokens).set(lane, token)
		})
	}}
}

func lowerMbarrierBytes(l *Lowering) Op {
	o, bytes, sign := l.mbarrierOperand(0, Atomic, Relaxed), l.Source(l.Operand(1), syntax.U32), int64(1)
	if l.Has(mod.CompleteTx) {
		sign = -1
	}
	return Op{Run: func(x *Exec, mask uint32) {
		o.update(x, o.access(x, mask), func(lane int, b *Mbarrier) { b.Bytes += sign * int64(x.row(bytes).get(lane)) })
	}}
}

// lowerCopyArrive arrives at once, since the thread's copies have all landed.
func lowerCopyArrive(l *Lowering) Op {
	o, count := l.mbarrierOperand(0, Atomic, Release), int64(bit(l.Has(mod.Noinc)))
	return Op{Run: func(x *Exec, mask uint32) {
		o.update(x, o.access(x, mask), func(_ int, b *Mbarrier) { b.Pending -= count })
	}}
}

func lowerMbarrierWait(l *Lowering) Op {
	o, done := l.mbarrierOperand(1, Load, l.order(Acquire)), l.Dest(l.Operand(0), syntax.Pred)
	phases, shift := l.Source(l.Operand(2), syntax.B64), TokenParity*bit(!l.Has(mod.Parity))
	return Op{Run: func(x *Exec, mask uint32) {
		passed, event := uint32(0), Sync{Kind: Leave, Object: MemoryBarrier, Warp: x.Warp, Order: o.order, Scope: ClusterScope}
		x.eachMbarrier(o.access(x, mask), func(lane int, owner *Block, address uint64) {
			over := (uint64(x.mbarrier(lane, owner, address).Phase) ^ x.row(phases).get(lane)>>shift) & 1
			x.row(done).set(lane, over)
			if over == 0 {
				return
			}
			// Lanes that pass the same mbarrier make one event.
			if event.Lanes != 0 && (event.Block != owner || event.ID != int(address)) {
				x.Notify(event)
				event.Lanes = 0
			}
			event.Block, event.ID, event.Lanes, passed = owner, int(address), event.Lanes|1<<lane, passed|1<<lane
		})
		if passed != 0 {
			x.Notify(event)
		}
		if passed != mask {
			x.Spin()
		}
	}}
}

func lowerPendingCount(l *Lowering) Op {
	token := l.Source(l.Operand(1), syntax.B64)
	return eachLane(l.Dest(l.Operand(0), syntax.U32), token, token, func(_ *Exec, token, _ uint64) uint64 { return token & maxMbarrierCount })
}

// describeMbarriers says, for the report of a deadlock, which of a block's phases have begun and not ended.
func (wk *worker) describeMbarriers(block *Block) (text string) {
	named, hint := 0, 0
	for _, b := range block.Mbarriers() {
		a := find(wk.launch.shared, b.Address, &hint)
		if (b.Pending != b.Expected || b.Bytes != 0) && named < maxWaitersNamed {
			named++
			text += fmt.Sprintf("; the mbarrier at %s still needs %d of %d arrivals and %d bytes",
				fmt.Sprint(names.Variable(a.Name), "+", b.Address-a.Address), b.Pending, b.Expected, b.Bytes)
		}
	}
	return text
}

// onlyPollsMbarriers reports whether all lanes that can run have just asked an mbarrier about its phase.
func (wk *worker) onlyPollsMbarriers() bool {
	for _, c := range wk.resident {
		for _, w := range c.warps {
			for _, s := range w.Splits {
				if s.Wait == NotWaiting && (s.PC == 0 || !s.Frame.Function.Decoded.Code[s.PC-1].Op.In(op.MbarrierTryWait, op.MbarrierTestWait)) {
					return false
				}
			}
		}
	}
	return true
}
