package sim

import (
	"math/bits"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
)

func registerTensorCopies() {
	Register(lowerTensorCopy, "cp.async.bulk.tensor", "cp.reduce.async.bulk.tensor")
	Register(lowerTensorMapReplace, "tensormap.replace")
	Register(lowerTensorMapCopy, "tensormap.cp_fenceproxy")
}

const (
	tensorMapAlignment = 64
	boxAlignment       = 128
)

func (m *Device) encodeTensorMap(t *launch.TensorMap) []byte {
	described := matrix.TensorMap{
		Address: m.Buffer(t.Buffer).Address + uint64(t.Offset),
		LastDim: uint8(len(t.Dims) - 1),
		FillNaN: uint8(bit(t.FillNaN)),
		Swizzle: uint8(bits.Len(uint(t.Swizzle / 32))),
		Element: uint8(t.Type.Size() / 2), // s8 and s16 travel as u8 and u16
	}
	if i := slices.Index(matrix.ElementTypes[:], syntax.TypeNamed(t.Type.String())); i >= 0 {
		described.Element = uint8(i)
	}
	for dim := range t.Dims {
		described.Dims[dim], described.Steps[dim] = uint32(t.Dims[dim]), uint16(t.Step(dim))
	}
	for dim, size := range t.Box {
		described.Box[dim] = uint16(size)
	}
	if described.Im2col = t.Im2col != nil; described.Im2col {
		for i := range t.Im2col.Lower {
			described.Lower[i], described.Upper[i] = int16(t.Im2col.Lower[i]), int16(t.Im2col.Upper[i])
		}
	}
	for dim, stride := range t.Strides {
		described.Strides[dim] = uint64(stride)
	}
	encoded := make([]byte, matrix.TensorMapBytes)
	described.Write(encoded)
	return encoded
}

// tensorCopy is a lowered copy of a box between a tensor and shared memory.
type tensorCopy struct {
	shared, mapAddress *Address
	coordinates        []Value
	im2col             bool
	offsets            []Value // of an im2col load: which of the filter's taps it is for
	descriptor, global *port
	toShared           *delivery // for a load
	fromShared         *port     // for a store
	reductions         [len(matrix.ElementTypes)]func(memory, data []byte)

	tensor      matrix.TensorMap
	origin, tap matrix.Place
	box         []byte // its rows a pitch apart, not swizzled
}

func lowerTensorCopy(l *Lowering) Op {
	if mode := l.OneOf("im2col::w", "im2col::w::128", "tile::gather4", "tile::scatter4", "cta_group::2"); mode != "" {
		l.Refusef(".%s needs a Blackwell GPU, and the simulator has not been checked against one", mode)
	}
	to, _ := l.copySpaces()
	sharedAt := int(bit(to == syntax.Global))
	tensor := l.Operand(1 - sharedAt)
	if tensor.Kind != syntax.Tuple || len(tensor.Items) != 2 {
		l.refuseOperand(tensor, "a tensor map with coordinates")
	}
	c := &tensorCopy{
		shared: l.Address(l.Operand(sharedAt), syntax.Shared), mapAddress: l.Address(&tensor.Items[0], syntax.Generic),
		coordinates: l.Sources(&tensor.Items[1], syntax.S32), descriptor: newPort(Load, syntax.Generic, tensorMapAlignment),
	}
	if c.im2col = l.OneOf("im2col", "im2col_no_offs") != ""; l.Has("im2col") {
		if c.offsets = l.Sources(l.Operand(3), syntax.U16); len(c.offsets) != len(c.coordinates)-2 {
			l.Refusef("it needs an offset for each coordinate but the first and the last")
		}
	}
	if to == syntax.Shared {
		c.global, c.toShared = newPort(Load, syntax.Global, 1), l.delivery(to, boxAlignment, 2)
	} else {
		c.global, c.fromShared = l.delivery(to, 1, 0).port, newPort(Load, syntax.Shared, boxAlignment)
		for i, t := range matrix.ElementTypes {
			if apply, err := reduction(l.Mnemonic, t); err == nil {
				c.reductions[i] = apply
			}
		}
	}
	return Op{Run: func(x *Exec, mask uint32) {
		for ; mask != 0; mask &= mask - 1 {
			if c.prepare(x, FirstLane(mask)); c.toShared != nil {
				c.load(x, FirstLane(mask))
			} else {
				c.store(x, FirstLane(mask))
			}
		}
	}}
}

func (c *tensorCopy) prepare(x *Exec, lane int) {
	t := &c.tensor
	c.descriptor.use(x, lane, c.mapAddress.Of(x, lane), matrix.TensorMapBytes, t.Read)
	if err := t.Check(); err != nil {
		x.Failf(Unsupported, lane, "%v", err)
	}
	if len(c.coordinates) != t.Rank() {
		x.Failf(OutOfBounds, lane, "the copy gives %d coordinates, and its tensor map has %d dimensions", len(c.coordinates), t.Rank())
	}
	if c.im2col != t.Im2col {
		x.Failf(OutOfBounds, lane, `an im2col copy needs a tensor map with "im2col", and a tiled copy one without`)
	}
	size := t.Rows() * int64(t.Pitch())
	if size > launch.MaxSharedBytes {
		x.Failf(OutOfBounds, lane, "the tensor map's box takes %d bytes, more than shared memory holds", size)
	}
	for dim, v := range c.coordinates {
		c.origin[dim] = int64(int32(x.Row(v)[lane]))
	}
	for i, v := range c.offsets {
		c.tap[i+1] = int64(x.Row(v)[lane])
	}
	if !t.Encloses(c.origin) {
		x.Failf(OutOfBounds, lane, "the copy starts at %v, outside the corners of its im2col tensor map", c.origin[:t.Rank()])
	}
	c.box = zeroed(c.box, int(size))
}

// eachRow accesses the part of each of the box's rows that lies within the tensor.
func (c *tensorCopy) eachRow(x *Exec, lane int, use func(memory, row []byte)) {
	for row := range c.tensor.Rows() {
		place := c.tensor.Step(c.origin, row)
		for dim, offset := range c.tap {
			place[dim] += offset
		}
		address, start, end := c.tensor.Row(place)
		if c.toShared == nil {
			end = int(alignUp(uint64(end), matrix.ChunkBytes)) // a store finishes the chunk in which a row ends
		}
		c.global.use(x, lane, address, end-start, func(memory []byte) { use(memory, c.box[int(row)*c.tensor.Pitch():][start:end]) })
	}
}

// eachChunk pairs the box's chunks with their places in shared memory, which starts at an address.
func (c *tensorCopy) eachChunk(memory []byte, address uint64, use func(memory, chunk []byte)) {
	for at := 0; at < len(c.box); at += matrix.ChunkBytes {
		if at%c.tensor.Pitch() < c.tensor.RowBytes() {
			use(memory[matrix.Swizzle(address+uint64(at), c.tensor.Span())-address:][:matrix.ChunkBytes], c.box[at:])
		}
	}
}

func (c *tensorCopy) load(x *Exec, lane int) {
	for at := 0; c.tensor.FillNaN != 0 && at < len(c.box); at += 2 {
		Put(c.box[at:], 2, alu.OutOfBoundsNaN)
	}
	c.eachRow(x, lane, func(memory, row []byte) { copy(row, memory) })
	address := c.shared.Of(x, lane)
	c.toShared.deliver(x, lane, address, len(c.box), int(c.tensor.Rows())*c.tensor.RowBytes(), func(memory []byte) {
		c.eachChunk(memory, address, func(memory, chunk []byte) { copy(memory, chunk) })
	})
}

func (c *tensorCopy) store(x *Exec, lane int) {
	apply, address := c.reductions[c.tensor.Element], c.shared.Of(x, lane)
	if apply == nil || c.tensor.Type() == syntax.TF32 && c.global.Kind == Atomic {
		x.Failf(Unsupported, lane, "%s is not simulated on a tensor of %s", x.Instruction().Text, c.tensor.Type())
	}
	c.fromShared.use(x, lane, address, len(c.box), func(memory []byte) {
		c.eachChunk(memory, address, func(memory, chunk []byte) { copy(chunk, memory) })
	})
	c.eachRow(x, lane, apply)
}

func lowerTensorMapReplace(l *Lowering) Op {
	address, values := l.Address(l.Operand(0), l.Space()), l.Source(l.Operand(len(l.Operands)-1), l.Type())
	set, site := l.tensorMapField(), &Site{Kind: Store, Space: l.Space(), Size: matrix.TensorMapBytes, Align: tensorMapAlignment}
	var tensor matrix.TensorMap
	return Op{Run: func(x *Exec, mask uint32) {
		for a := x.Access(site, address, mask); a.Next(); {
			for rest := a.Mask; rest != 0; rest &= rest - 1 {
				tensor.Read(a.Bytes(FirstLane(rest)))
				set(&tensor, x.Row(values)[FirstLane(rest)])
				tensor.Write(a.Bytes(FirstLane(rest)))
			}
		}
	}}
}

func (l *Lowering) tensorMapField() func(t *matrix.TensorMap, value uint64) {
	setters := map[string]func(t *matrix.TensorMap, value uint64){
		"global_address":    func(t *matrix.TensorMap, v uint64) { t.Address = v },
		"global_stride":     func(t *matrix.TensorMap, v uint64) { t.Strides[l.Operands[1].Value] = v },
		"global_dim":        func(t *matrix.TensorMap, v uint64) { t.Dims[l.Operands[1].Value] = uint32(v) },
		"box_dim":           func(t *matrix.TensorMap, v uint64) { t.Box[l.Operands[1].Value] = uint16(v) },
		"element_stride":    func(t *matrix.TensorMap, v uint64) { t.Steps[l.Operands[1].Value] = uint16(v) },
		"rank":              func(t *matrix.TensorMap, v uint64) { t.LastDim = uint8(v) },
		"elemtype":          func(t *matrix.TensorMap, v uint64) { t.Element = uint8(v) },
		"interleave_layout": func(t *matrix.TensorMap, v uint64) { t.Interleave = uint8(v) },
		"swizzle_mode":      func(t *matrix.TensorMap, v uint64) { t.Swizzle = uint8(v) },
		"swizzle_atomicity": func(t *matrix.TensorMap, v uint64) { t.Atomicity = uint8(v) },
		"fill_mode":         func(t *matrix.TensorMap, v uint64) { t.FillNaN = uint8(v) },
	}
	if field := l.OneOf("global_stride", "global_dim", "box_dim", "element_stride"); field != "" &&
		l.Operand(1).Value >= uint64(matrix.MaxRank-bit(field == "global_stride")) {
		l.Refusef("a tensor map has no %s %d", field, l.Operand(1).Value)
	}
	for _, modifier := range l.Modifiers {
		if set := setters[modifier]; set != nil {
			return set
		}
	}
	l.Refusef("it names no field of a tensor map")
	return nil
}

// lowerTensorMapCopy publishes a tensor map that the warp has built in shared memory.
func lowerTensorMapCopy(l *Lowering) Op {
	toSpace, fromSpace := syntax.Generic, syntax.Generic
	if l.Space() != syntax.Generic {
		toSpace, fromSpace = l.copySpaces()
	}
	to, from := l.Address(l.Operand(0), toSpace), l.Address(l.Operand(1), fromSpace)
	dest, source := newPort(Store, toSpace, tensorMapAlignment), newPort(Load, fromSpace, tensorMapAlignment)
	dest.Async, source.Async = false, false
	return Op{Aligned: true, Run: func(x *Exec, mask uint32) {
		var data []byte
		lane := FirstLane(mask)
		source.use(x, lane, from.Of(x, lane), matrix.TensorMapBytes, func(memory []byte) { data = memory })
		dest.use(x, lane, to.Of(x, lane), matrix.TensorMapBytes, func(memory []byte) { copy(memory, data) })
	}}
}
