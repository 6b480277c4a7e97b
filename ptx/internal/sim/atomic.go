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
	for rest := bits.RotateLeft32(a.Mask, -first); rest != 0; rest &= rest - 1 {
		changed = u.apply(x, a, (FirstLane(rest)+first)%WarpSize) || changed
	}
	return changed
}

func (u *atomic) apply(x *Exec, a *Access, lane int) (changed bool) {
	var old [8]uint64
	data, combine, operands := a.Bytes(lane), u.inShared, u.operands
	if a.space == syntax.Global {
		combine = u.inGlobal
	}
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
		changed = changed || value != old[i]
	}
	for i, result := range u.results {
		x.row(result).set(lane, old[i])
	}
	return changed
}
