package sim

import (
	"math/bits"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

func registerAtomics() { Register(lowerAtomic, "atom", "red") }

// atomic is a lowered atom or red. Its slices have one item for each element of a vector, or for
// each half of a .b128.
type atomic struct {
	size               int // of one item
	results            []Value
	operands, swaps    []Value // swaps only for cas
	inGlobal, inShared func(old, b, c uint64) uint64
}

func lowerAtomic(l *Lowering) Op {
	if l.Has("async") {
		panic(refusal(unknownInstruction(l.Mnemonic)))
	}
	site, t, at := l.memorySite(Atomic, Relaxed), l.Type(), 0
	op := &atomic{size: min(t.Bytes(), 8)}
	if l.Op == "atom" {
		op.results, at = l.Dests(l.Operand(0), t), 1
	}
	address := l.Address(l.Operand(at), site.Space)
	op.operands = l.Sources(l.Operand(at+1), t)
	if l.Has("cas") {
		op.swaps = l.Sources(l.Operand(at+2), t)
	}
	if n := site.Size / op.size; len(op.operands) != n || len(op.results) > n || op.swaps != nil && len(op.swaps) != n {
		l.Refusef("its vectors differ in length")
	}
	if l.Has("cas") || l.Has("exch") {
		op.inGlobal = func(_, b, _ uint64) uint64 { return b }
		op.inShared = op.inGlobal
	} else {
		op.inGlobal, op.inShared = l.combiner(true), l.combiner(false)
	}
	return Op{Run: func(x *Exec, mask uint32) {
		for a := x.Access(site, address, mask); a.Next(); {
			if op.applyAll(x, a) {
				x.Progress()
				x.Warp.spin.polls++
			} else if op.results != nil {
				x.poll(a.digest())
			}
		}
	}}
}

// applyAll serves the lanes one after another, and reports whether memory changed.
func (op *atomic) applyAll(x *Exec, a *Access) (changed bool) {
	first := 0
	if x.Device.seeded {
		first = x.Device.random(WarpSize)
	}
	for rest := bits.RotateLeft32(a.Mask, -first); rest != 0; rest &= rest - 1 {
		changed = op.apply(x, a, (FirstLane(rest)+first)%WarpSize) || changed
	}
	return changed
}

func (op *atomic) apply(x *Exec, a *Access, lane int) (changed bool) {
	var old [8]uint64
	data, combine, operands := a.Bytes(lane), op.inShared, op.operands
	if a.space == syntax.Global {
		combine = op.inGlobal
	}
	matches := true
	for i, operand := range operands {
		old[i] = Get(data[i*op.size:], op.size)
		matches = matches && (op.swaps == nil || old[i] == x.Row(operand)[lane]&widthMask(8*op.size))
	}
	if !matches {
		operands = nil
		a.Written &^= 1 << lane
	} else if op.swaps != nil {
		operands = op.swaps
	}
	for i, operand := range operands {
		value := combine(old[i], x.Row(operand)[lane], 0)
		Put(data[i*op.size:], op.size, value)
		changed = changed || value != old[i]
	}
	for i, result := range op.results {
		x.Row(result)[lane] = old[i]
	}
	return changed
}
