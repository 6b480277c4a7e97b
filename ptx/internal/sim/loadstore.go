package sim

import (
	"encoding/binary"
	"math/bits"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

func registerLoadsAndStores() {
	Register(lowerLoad, "ld", "ldu")
	Register(lowerStore, "st")
	Register(lowerBulkZero, "st.bulk")
}

// element is one register of a load or store, and its place within the bytes that a lane accesses.
type element struct {
	value  Value
	offset int
	size   int
	signed bool
	keep   uint64 // the bits of the register
}

// memorySite returns the site of an ld, st, atom or red.
func (l *Lowering) memorySite(kind AccessKind, order Order) *Site {
	size := l.Type().Bytes() * l.VectorLength()
	if size == 0 || size&(size-1) != 0 || l.Type() == syntax.Pred {
		l.Refusef("it names no type that memory can hold")
	}
	scope := DeviceScope
	if l.Has("volatile") {
		scope = SystemScope
	}
	return &Site{Kind: kind, Space: l.Space(), Size: size, Order: OrderOf(l.Mnemonic, order), Scope: ScopeOf(l.Mnemonic, scope)}
}

// memoryElements lowers the register side of an access. Sinks are left out.
func (l *Lowering) memoryElements(o *syntax.Operand, lower func(*syntax.Operand, syntax.Type) []Value) []element {
	t, operands := l.Type(), l.Elements(o)
	if len(operands) != l.VectorLength() {
		l.Refusef("it moves %d values, but is given %d", l.VectorLength(), len(operands))
	}
	var elements []element
	for i := range operands {
		if operands[i].Kind == syntax.Sink {
			continue
		}
		keep := widthMask(max(l.declaredType(&operands[i]).Bits(), t.Bits()))
		for half, value := range lower(&operands[i], t) {
			elements = append(elements, element{value, i*t.Bytes() + 8*half, min(t.Bytes(), 8), t.Class() == syntax.Signed, keep})
		}
	}
	return elements
}

// Get reads a little-endian value of 1, 2, 4 or 8 bytes.
func Get(data []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(data))
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	}
	return binary.LittleEndian.Uint64(data)
}

// Put writes a little-endian value of 1, 2, 4 or 8 bytes.
func Put(data []byte, size int, value uint64) {
	switch size {
	case 1:
		data[0] = byte(value)
	case 2:
		binary.LittleEndian.PutUint16(data, uint16(value))
	case 4:
		binary.LittleEndian.PutUint32(data, uint32(value))
	default:
		binary.LittleEndian.PutUint64(data, value)
	}
}

// extends reports whether a loaded value has to be sign-extended into its register.
func (e *element) extends() bool { return e.signed && e.keep != widthMask(8*e.size) }

func (e *element) extend(value uint64) uint64 {
	shift := 64 - 8*e.size
	return uint64(int64(value<<shift)>>shift) & e.keep
}

func lowerLoad(l *Lowering) Op {
	site := l.memorySite(Load, Weak)
	elements, address := l.memoryElements(l.Operand(0), l.Dests), l.Address(l.Operand(1), site.Space)
	run := func(x *Exec, mask uint32) {
		for a := x.Access(site, address, mask); a.Next(); {
			for i := range elements {
				a.load(&elements[i], x.Row(elements[i].value))
			}
			if site.Order != Weak {
				x.poll(a.digest())
			}
		}
	}
	if values := l.parameterValues(site, elements); values != nil {
		return Op{Run: func(x *Exec, mask uint32) {
			if x.Device.watchesAccesses {
				run(x, mask)
				return
			}
			for i, value := range values {
				fill(x.Row(elements[i].value), value, mask)
			}
		}}
	}
	return Op{Run: l.withDirect(site, address, elements, run)}
}

// parameterValues returns what a load from a fixed place in a kernel's parameter gives, or nil.
func (l *Lowering) parameterValues(site *Site, elements []element) []uint64 {
	o := l.Operand(1)
	param := l.kernel.variableOf[o.Var]
	if site.Space != syntax.Param || param == nil || param.Space != syntax.Param ||
		o.Value >= param.Size || o.Value+uint64(site.Size) > param.Size || (param.Address+o.Value)%uint64(site.Size) != 0 {
		return nil
	}
	values := make([]uint64, len(elements))
	for i, e := range elements {
		if values[i] = Get(param.data[int(o.Value)+e.offset:], e.size); e.extends() {
			values[i] = e.extend(values[i])
		}
	}
	return values
}

func (a *Access) load(e *element, row *Row) {
	data, stride, size := a.data[e.offset:], a.stride, e.size
	if a.Mask == AllLanes && stride == 0 {
		moverOf(Load, size)(row, &data[0], &a.Offsets, 0)
	} else {
		for rest := a.Mask; rest != 0; rest &= rest - 1 {
			lane := FirstLane(rest)
			row[lane] = Get(data[lane*stride+int(a.Offsets[lane]):], size)
		}
	}
	if e.signed && e.extends() {
		for rest := a.Mask; rest != 0; rest &= rest - 1 {
			row[FirstLane(rest)] = e.extend(row[FirstLane(rest)])
		}
	}
}

// digest sums up the addresses of an access and what they hold now.
func (a *Access) digest() uint64 {
	sum, size := a.Start, min(a.Size, 8)
	for rest := a.Mask; rest != 0; rest &= rest - 1 {
		lane := FirstLane(rest)
		sum = (sum+a.Offsets[lane])*0x9e3779b97f4a7c15 + Get(a.Bytes(lane), size)
	}
	return sum
}

func lowerStore(l *Lowering) Op {
	if l.Has("async") {
		panic(refusal(unknownInstruction(l.Mnemonic)))
	}
	site := l.memorySite(Store, Weak)
	address, elements := l.Address(l.Operand(0), site.Space), l.memoryElements(l.Operand(1), l.Sources)
	return Op{Run: l.withDirect(site, address, elements, func(x *Exec, mask uint32) {
		for a := x.Access(site, address, mask); a.Next(); {
			for i := range elements {
				a.store(&elements[i], x.Row(elements[i].value))
			}
		}
	})}
}

func (a *Access) store(e *element, row *Row) {
	data, stride, size := a.data[e.offset:], a.stride, e.size
	if a.Mask == AllLanes && stride == 0 {
		moverOf(Store, size)(row, &data[0], &a.Offsets, 0)
	} else {
		for rest := a.Mask; rest != 0; rest &= rest - 1 {
			lane := FirstLane(rest)
			Put(data[lane*stride+int(a.Offsets[lane]):], size, row[lane])
		}
	}
}

func lowerBulkZero(l *Lowering) Op {
	site := &Site{Kind: Store, Space: l.Space(), Align: 8}
	address, size := l.Address(l.Operand(0), site.Space), l.Source(l.Operand(1), syntax.U64)
	return Op{Run: func(x *Exec, mask uint32) {
		for ; mask != 0; mask &= mask - 1 {
			lane := FirstLane(mask)
			if site.Size = int(min(x.Row(size)[lane], 1<<rankShift)); site.Size == 0 {
				continue
			}
			for a := x.Access(site, address, 1<<lane); a.Next(); {
				clear(a.Bytes(lane))
			}
		}
	}}
}

// moverOf returns the function that loads or stores a whole row, at addresses that have been checked.
func moverOf(kind AccessKind, size int) func(row *Row, data *byte, base *Row, delta uint64) {
	return movers[kind][bits.TrailingZeros(uint(size))]
}

var movers = [...][4]func(row *Row, data *byte, base *Row, delta uint64){
	Load:  {gather8, gather16, gather32, gather64},
	Store: {scatter8, scatter16, scatter32, scatter64},
}
