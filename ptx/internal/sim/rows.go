package sim

import (
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// A register is a packed row: 32 lanes of 32 bits, or of 64 if its type needs them, each value
// zero-extended. A predicate is one mask of lanes. The host must be little-endian.

// Value is a lowered operand: where its row lies in a frame, or in the instance of its function.
type Value struct {
	offset uint32 // in bytes
	static uint8  // 1 for a constant or scratch row, which lies in the instance
	high   uint8  // where the upper half of a lane lies: 4, or 0 if it has none
	isMask bool
}

func valueOf(t syntax.Type) Value {
	return Value{high: 4 * uint8(bit(t.Bits() > 32 || t == syntax.NoType)), isMask: t == syntax.Pred}
}

func (v Value) wide() bool { return v.high != 0 }

func (v Value) bytes() int {
	if v.isMask {
		return 4
	}
	return WarpSize * int(4+v.high)
}

// part returns a later row of a vector or .b128 register.
func (v Value) part(i int) Value {
	v.offset += uint32(i * v.bytes())
	return v
}

func (v Value) in(memory unsafe.Pointer) packed {
	return packed{unsafe.Add(memory, v.offset), uintptr(v.high)}
}

func (x *Exec) at(v Value) unsafe.Pointer { return unsafe.Add(x.memory[v.static&1], v.offset) }

// row returns an operand's values. Two operands may give the same row.
func (x *Exec) row(v Value) packed { return packed{x.at(v), uintptr(v.high)} }

// Views of a row whose width is known.
func (x *Exec) pred(v Value) *uint32           { return (*uint32)(x.at(v)) }
func (x *Exec) u32(v Value) *[WarpSize]uint32  { return (*[WarpSize]uint32)(x.at(v)) }
func (x *Exec) s32(v Value) *[WarpSize]int32   { return (*[WarpSize]int32)(x.at(v)) }
func (x *Exec) f32(v Value) *[WarpSize]float32 { return (*[WarpSize]float32)(x.at(v)) }
func (x *Exec) u64(v Value) *[WarpSize]uint64  { return (*[WarpSize]uint64)(x.at(v)) }
func (x *Exec) s64(v Value) *[WarpSize]int64   { return (*[WarpSize]int64)(x.at(v)) }

func (f *Frame) memory() [2]unsafe.Pointer {
	return [2]unsafe.Pointer{unsafe.Pointer(unsafe.SliceData(f.registers)), unsafe.Pointer(unsafe.SliceData(f.instance.static))}
}

func (f *Frame) row(v Value) packed { return v.in(f.memory()[v.static&1]) }

// word is the type of a lane.
type word interface{ uint32 | uint64 }

// pairs is a row of 32-bit lanes, two at a time.
type pairs = [WarpSize / 2]uint64

// packed is a row of either width. Reading and writing a lane takes no branch.
type packed struct {
	first unsafe.Pointer
	high  uintptr // as in Value
}

func packedOf[T word](row *[WarpSize]T) packed {
	return packed{unsafe.Pointer(row), unsafe.Sizeof(row[0]) - 4}
}

func (r packed) pred() *uint32 { return (*uint32)(r.first) }

func (r packed) get(lane int) uint64 {
	at := unsafe.Add(r.first, uintptr(lane&(WarpSize-1))*(4+r.high))
	return uint64(*(*uint32)(at)) | uint64(*(*uint32)(unsafe.Add(at, r.high)))<<(r.high*8&63)
}

func (r packed) set(lane int, value uint64) {
	at := unsafe.Add(r.first, uintptr(lane&(WarpSize-1))*(4+r.high))
	*(*uint32)(unsafe.Add(at, r.high)) = uint32(value >> 32)
	*(*uint32)(at) = uint32(value)
}

// second returns the second half of a wide row.
func (r packed) second() *pairs { return (*pairs)(unsafe.Add(r.first, 4*WarpSize)) }

func (r packed) fill(value uint64, mask uint32) {
	switch {
	case mask != AllLanes:
		for ; mask != 0; mask &= mask - 1 {
			r.set(FirstLane(mask), value)
		}
	case r.high == 0:
		fillPairs((*pairs)(r.first), value<<32|value&AllLanes)
	default:
		fillPairs((*pairs)(r.first), value)
		fillPairs(r.second(), value)
	}
}

func (r packed) copy(from packed, mask uint32) {
	if mask != AllLanes || r.high != from.high {
		for ; mask != 0; mask &= mask - 1 {
			r.set(FirstLane(mask), from.get(FirstLane(mask)))
		}
		return
	}
	copyPairs((*pairs)(r.first), (*pairs)(from.first))
	if r.high != 0 {
		copyPairs(r.second(), from.second())
	}
}

// widened returns the row with 64-bit lanes, in room if it does not have them.
func (r packed) widened(room *Row) *Row {
	if r.high != 0 {
		return (*Row)(r.first)
	}
	convertLanes(room, (*[WarpSize]uint32)(r.first))
	return room
}

// narrow sets every lane, cut to the row's width.
func (r packed) narrow(from *Row) {
	if r.high != 0 {
		*(*Row)(r.first) = *from
	} else {
		convertLanes((*[WarpSize]uint32)(r.first), from)
	}
}

func (r packed) uniform() bool {
	first := r.get(0)
	if r.high == 0 {
		return allPairsAre((*pairs)(r.first), first<<32|first)
	}
	return allPairsAre((*pairs)(r.first), first) && allPairsAre(r.second(), first)
}

// equal returns the lanes that hold a value.
func (r packed) equal(value uint64) (mask uint32) {
	if r.get(0) == value && r.uniform() {
		return AllLanes
	}
	for lane := range WarpSize {
		mask |= bit(r.get(lane) == value) << lane
	}
	return mask
}

// odd turns a row of 0 and 1 into a mask.
func (r packed) odd() (mask uint32) {
	for lane := range uintptr(WarpSize) {
		mask |= *(*uint32)(unsafe.Add(r.first, lane*(4+r.high))) & 1 << lane
	}
	return mask
}

func setPredicate(p *uint32, value, mask uint32) { *p = *p&^mask | value&mask }

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// widthMask returns the bits that a value of this many bits can have.
func widthMask(width int) uint64 { return ^uint64(0) >> (64 - min(width, 64)) }
