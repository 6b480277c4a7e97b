package sim

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// atomicOp is a lowered atom or red. Its slices have one item for each element of a vector, or for
// each half of a .b128.
type atomicOp struct {
	size               int // of one item
	results            []Value
	operands, swaps    []Value // swaps only for cas
	inGlobal, inShared combination
	blind              bool // nothing reads its results
}

// combination is what an atomic does in one space.
type combination struct {
	combine func(old, b, c uint64) uint64
	fold    fold // nil for a cas
}

// fold combines some lanes' values into memory, lowest lane first, at offsets that have been checked.
// It sets what each lane found, and reports whether memory changed.
type fold func(data []byte, offsets *Row, values, found packed, lanes uint32) (changed bool)

func lowerAtomic(l *Lowering) Op {
	site, t, at := l.memorySite(Atomic, Relaxed), l.Type(), 0
	u := &atomicOp{size: min(t.Bytes(), 8), blind: !slices.ContainsFunc(l.Defs, l.isRead)}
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
	u.inGlobal, u.inShared = l.combination(u.size, true), l.combination(u.size, false)
	l.reach = &windowed{site: site, address: address}
	site.defers = u.blind && u.inGlobal.fold != nil
	return Op{Run: func(x *Exec, mask uint32) {
		for a := x.Access(site, address, mask); a.Next(); {
			deferred := site.defers && a.space == syntax.Global && u.putOff(x, a)
			switch changed := !deferred && u.applyAll(x, a); {
			case u.blind: // what it finds must not steer the schedule, or it could not be put off
				x.Progress()
			case changed:
				x.Progress()
				x.countPoll()
			default:
				x.poll(a.digest())
			}
		}
	}}
}

// isRead reports whether any instruction, or the function's caller, reads a register.
func (b *builder) isRead(reg int32) bool {
	if b.read == nil {
		b.read = make([]bool, b.fn.Decoded.RegisterCount())
		for i := range b.fn.Decoded.Code {
			for _, used := range b.fn.Decoded.Code[i].Uses {
				b.read[used] = true
			}
		}
	}
	return b.read[reg] || slices.Contains(b.fn.Returns, b.fn.Registers[reg].Decl)
}

func (l *Lowering) combination(size int, global bool) combination {
	c := combination{combine: func(_, b, _ uint64) uint64 { return b }}
	if !l.Has(mod.Cas, mod.Exch) {
		c.combine = l.combiner(global)
	}
	switch t := l.Type(); {
	case l.Has(mod.Cas) || l.program.withoutFastPaths:
	case l.Has(mod.Add) && (t == syntax.U32 || t == syntax.S32):
		c.fold = addWords
	case l.Has(mod.Add) && t == syntax.F32:
		c.fold = addSingles(c.combine)
	default:
		c.fold = foldBy(c.combine, size)
	}
	return c
}

func foldBy(combine func(old, b, c uint64) uint64, size int) fold {
	return func(data []byte, offsets *Row, values, found packed, lanes uint32) (changed bool) {
		for ; lanes != 0; lanes &= lanes - 1 {
			lane := FirstLane(lanes)
			old := Get(data[offsets[lane]:], size)
			value := combine(old, values.get(lane), 0)
			Put(data[offsets[lane]:], size, value)
			found.set(lane, old)
			changed = changed || value != old
		}
		return changed
	}
}

func addWords(data []byte, offsets *Row, values, found packed, lanes uint32) bool {
	var added uint32
	start := unsafe.Pointer(unsafe.SliceData(data))
	if lanes == AllLanes && values.high|found.high == 0 {
		olds := (*[WarpSize]uint32)(found.first)
		for lane, value := range (*[WarpSize]uint32)(values.first) {
			at := (*uint32)(unsafe.Add(start, offsets[lane]))
			olds[lane], *at, added = *at, *at+value, added|value
		}
		return added != 0
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := FirstLane(lanes)
		at, value := (*uint32)(unsafe.Add(start, offsets[lane])), uint32(values.get(lane))
		old := *at
		*at = old + value
		found.set(lane, uint64(old))
		added |= value
	}
	return added != 0
}

// addSingles adds as the host does, and leaves to combine what is near the subnormals or not finite.
// The sum stays in a register while the lanes' address is the same.
func addSingles(combine func(old, b, c uint64) uint64) fold {
	const least = 0x1p-100 // with a sum this large, a subnormal is less than half a unit in the last place
	return func(data []byte, offsets *Row, values, found packed, lanes uint32) bool {
		var sum float32
		var difference uint32
		start, last := unsafe.Pointer(unsafe.SliceData(data)), ^uint64(0)
		for ; lanes != 0; lanes &= lanes - 1 {
			lane := FirstLane(lanes)
			at := (*float32)(unsafe.Add(start, offsets[lane]))
			if offsets[lane] != last {
				sum, last = *at, offsets[lane]
			}
			old := math.Float32bits(sum)
			sum += math.Float32frombits(uint32(values.get(lane)))
			if math.Float32bits(sum)<<1-math.Float32bits(least)<<1 > (math.Float32bits(math.MaxFloat32)-math.Float32bits(least))<<1 {
				sum = math.Float32frombits(uint32(combine(uint64(old), values.get(lane), 0)))
			}
			*at = sum
			found.set(lane, uint64(old))
			difference |= math.Float32bits(sum) ^ old
		}
		return difference != 0
	}
}

// deferredAtomic is a warp's blind atomic, which waits for its task's commit.
type deferredAtomic struct {
	sums          *sums // if it stands for those instead
	fold          fold
	data          []byte
	lanes         uint32
	values        packed // in room
	offsets, room Row
}

func (d *deferredAtomic) apply() {
	if d.sums != nil {
		d.sums.apply()
	} else {
		d.fold(d.data, &d.offsets, d.values, d.values, d.lanes)
	}
}

// putOff defers an atomic in global memory, or else claims what it accesses.
func (u *atomicOp) putOff(x *Exec, a *Access) bool {
	t := x.task
	if t == nil || a.stride != 0 || x.watchesAccesses || x.onCombine != nil || t.share(a.Allocation, reduced) != reduced {
		claimLanes(x, a.Allocation, &a.Offsets, a.Mask, a.Size, true)
		return false
	}
	x.endSums(a.Allocation)
	for i, operand := range u.operands {
		d := t.deferred.add(t.wave)
		d.sums, d.fold, d.data, d.lanes, d.offsets = nil, u.inGlobal.fold, a.data[i*u.size:], a.Mask, a.Offsets
		d.values = packed{unsafe.Pointer(&d.room), uintptr(operand.high)}
		d.values.copy(x.row(operand), AllLanes)
	}
	return true
}

// applyAll serves the lanes one after another, and reports whether memory changed.
func (u *atomicOp) applyAll(x *Exec, a *Access) (changed bool) {
	first, c := 0, &u.inShared
	if x.seeded {
		first = x.random(WarpSize)
	}
	if a.space == syntax.Global {
		c = &u.inGlobal
	}
	if c.fold == nil || len(u.operands) > 1 || a.stride != 0 || x.onCombine != nil {
		for lanes := bits.RotateLeft32(a.Mask, -first); lanes != 0; lanes &= lanes - 1 {
			changed = u.applyToLane(x, a, (FirstLane(lanes)+first)%WarpSize, c.combine) || changed
		}
		return changed
	}
	values, found, late := x.row(u.operands[0]), packedOf(&x.unwanted), a.Mask&(1<<first-1)
	if u.results != nil {
		found = x.row(u.results[0])
	}
	changed = c.fold(a.data, &a.Offsets, values, found, a.Mask&^late)
	return late != 0 && c.fold(a.data, &a.Offsets, values, found, late) || changed
}

// applyToLane is the plain definition.
func (u *atomicOp) applyToLane(x *Exec, a *Access, lane int, combine func(old, b, c uint64) uint64) (changed bool) {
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
