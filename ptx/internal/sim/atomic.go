package sim

import (
	"math/bits"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// atomic is a lowered atom or red. Its slices have one item for each element of a vector, or for
// each half of a .b128.
type atomic struct {
	size               int // of one item
	results            []Value
	operands, swaps    []Value // swaps only for cas
	inGlobal, inShared func(old, b, c uint64) uint64
}

func lowerAtomic(l *Lowering) Op {
	site, t, at := l.memorySite(Atomic, Relaxed), l.Type(), 0
	u := &atomic{size: min(t.Bytes(), 8)}
	if l.Root == op.Atom {
		u.results, at = l.Dests(l.Operand(0), t), 1
	}
	address := l.Address(l.Operand(at), site.Space)
	u.operands = l.Sources(l.Operand(at+1), t)
	if l.Has(mod.Cas) {
		u.swaps = l.Sources(l.Operand(at+2), t)
	}
	if n := site.size / u.size; len(u.operands) != n || len(u.results) > n || u.swaps != nil && len(u.swaps) != n {
		l.Refusef("its vectors differ in length")
	}
	if l.Has(mod.Cas, mod.Exch) {
		u.inGlobal = func(_, b, _ uint64) uint64 { return b }
		u.inShared = u.inGlobal
	} else {
		u.inGlobal, u.inShared = l.combiner(true), l.combiner(false)
	}
	return Op{Run: func(x *Exec, mask uint32) {
		for a := x.Access(site, address, mask); a.Next(); {
			if u.applyAll(x, a) {
				x.Progress()
				x.Warp.spin.polls++
			} else if u.results != nil {
				x.poll(a.digest())
			}
		}
	}}
}

// applyAll serves the lanes one after another, and reports whether memory changed.
func (u *atomic) applyAll(x *Exec, a *Access) (changed bool) {
	first := 0
	if x.seeded {
		first = x.random(WarpSize)
	}
	combine, lanes := u.inShared, bits.RotateLeft32(a.Mask, -first)
	if a.space == syntax.Global {
		combine = u.inGlobal
	}
	if len(u.operands) > 1 || u.swaps != nil || x.onCombine != nil {
		for ; lanes != 0; lanes &= lanes - 1 {
			changed = u.applyToLane(x, a, (FirstLane(lanes)+first)%WarpSize, combine) || changed
		}
		return changed
	}
	for operand := x.row(u.operands[0]); lanes != 0; lanes &= lanes - 1 {
		lane := (FirstLane(lanes) + first) % WarpSize
		data := a.Bytes(lane)
		old := Get(data, u.size)
		value := combine(old, operand.get(lane), 0)
		Put(data, u.size, value)
		changed = changed || value != old
		if u.results != nil {
			x.row(u.results[0]).set(lane, old)
		}
	}
	return changed
}

// applyToLane executes a vector form, a cas, or an atomic that an observer watches.
func (u *atomic) applyToLane(x *Exec, a *Access, lane int, combine func(old, b, c uint64) uint64) (changed bool) {
	var old [8]uint64
	data, operands := a.Bytes(lane), u.operands
	matches := true
	for i, operand := range operands {
		old[i] = Get(data[i*u.size:], u.size)
		matches = matches && (u.swaps == nil || old[i] == x.row(operand).get(lane)&widthMask(8*u.size))
	}
	if !matches {
		operands = nil
		a.Written &^= 1 << lane
	} else if u.swaps != nil {
		operands = u.swaps
	}
	for i, operand := range operands {
		value := combine(old[i], x.row(operand).get(lane), 0)
		Put(data[i*u.size:], u.size, value)
		x.notifyCombine(lane, x.Decoded().Type(), old[i], x.row(operand).get(lane), value)
		changed = changed || value != old[i]
	}
	for i, result := range u.results {
		x.row(result).set(lane, old[i])
	}
	return changed
}
