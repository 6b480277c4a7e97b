package sim

import (
	"slices"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
)

const (
	tensorMapAlignment = 64
	boxAlignment       = 128
)

// tensorCopy is a lowered copy of a box between a tensor and shared memory.
type tensorCopy struct {
	shared, mapAddress *Address
	coordinates        []Value
	im2col             bool
	picked             []Value // the four rows of a gather or a scatter
	halo               *Value  // of the im2col modes that move along W only
	offsets            []Value // of an im2col load: which of the filter's taps it is for
	descriptor, global *Site
	toShared           *delivery // for a load
	fromShared         *Site     // for a store
	reductions         [len(matrix.ElementTypes)]intake
}

// box is the part of a tensor that one lane is copying.
type box struct {
	*tensorCopy
	tensor      matrix.TensorMap
	origin, tap matrix.Place
	rows        int64
	data        []byte // its rows a pitch apart, not swizzled
}

func lowerTensorCopy(l *Lowering) Op {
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
	l.lowerBlackwellMode(c)
	if c.im2col = l.Has(mod.Im2col, mod.Im2colNoOffs) || c.halo != nil; l.Has(mod.Im2col) {
		if c.offsets = l.Sources(l.Operand(3), syntax.U16); len(c.offsets) != len(c.coordinates)-2 {
			l.Refusef("it needs an offset for each coordinate but the first and the last")
		}
	}
	if to == syntax.Shared {
		c.global, c.toShared = newPort(Load, syntax.Global, 1), l.delivery(to, boxAlignment, 2)
	} else {
		c.global, c.fromShared = l.delivery(to, 1, 0).Site, newPort(Load, syntax.Shared, boxAlignment)
		for i, t := range matrix.ElementTypes {
			if apply, err := l.reductionOf(t); err == nil {
				c.reductions[i] = apply
			}
		}
	}
	return Op{Run: func(x *Exec, mask uint32) {
		b := &x.box
		*b = box{tensorCopy: c, data: b.data}
		for ; mask != 0; mask &= mask - 1 {
			if b.prepare(x, FirstLane(mask)); c.toShared != nil {
				b.load(x, FirstLane(mask))
			} else {
				b.store(x, FirstLane(mask))
			}
		}
	}}
}

func (l *Lowering) lowerBlackwellMode(c *tensorCopy) {
	switch {
	case l.Has(mod.TileGather4, mod.TileScatter4):
		if len(c.coordinates) != 5 {
			l.Refusef("it needs a column and four rows")
		}
		c.coordinates, c.picked = c.coordinates[:2], c.coordinates[1:]
	case l.Has(mod.Im2colW, mod.Im2colW128):
		given := l.Sources(l.Operand(3), syntax.U16)
		if len(given) != 2 {
			l.Refusef("it needs a halo and an offset")
		}
		c.halo, c.offsets = &given[0], given[1:]
	}
}

// countRows returns how many rows the copy has.
func (c *box) countRows(x *Exec, lane int) int64 {
	switch {
	case c.picked != nil && c.tensor.Box[1] != 1:
		x.Failf(Illegal, lane, "a gather or a scatter needs a tensor map whose box is one row, not %d", c.tensor.Box[1])
	case c.picked != nil:
		return int64(len(c.picked))
	case c.halo != nil && !x.Decoded().Has(mod.Im2colW128):
		return c.tensor.Rows() + int64(x.row(*c.halo).get(lane))
	case c.halo != nil && x.row(*c.halo).get(lane) != 0:
		x.Failf(Unsupported, lane, ".im2col::w::128 is not simulated with a halo")
	case c.halo != nil:
		return 128
	}
	return c.tensor.Rows()
}

// place returns where one of them starts in the tensor.
func (c *box) place(x *Exec, lane int, row int64) matrix.Place {
	switch {
	case c.picked != nil:
		return matrix.Place{c.origin[0], int64(int32(x.row(c.picked[row]).get(lane)))}
	case c.halo != nil:
		return c.tensor.Pixel(c.origin, row, 1)
	}
	return c.tensor.Step(c.origin, row)
}

func (c *box) prepare(x *Exec, lane int) {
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
	c.rows = c.countRows(x, lane)
	size := c.rows * int64(t.Pitch())
	if size > launch.MaxSharedBytes {
		x.Failf(OutOfBounds, lane, "the tensor map's box takes %d bytes, more than shared memory holds", size)
	}
	for dim, v := range c.coordinates {
		c.origin[dim] = int64(int32(x.row(v).get(lane)))
	}
	for i, v := range c.offsets {
		c.tap[i+1] = int64(x.row(v).get(lane))
	}
	if start := c.origin[0] * int64(t.Type().Bytes()); start%matrix.ChunkBytes != 0 {
		x.Failf(Illegal, lane, "the box starts %d bytes into a row of its tensor, and must start at a multiple of 16", start)
	}
	if c.toShared == nil && !c.im2col && slices.Min(c.origin[:t.Rank()]) < 0 {
		x.Failf(Illegal, lane, "the box starts at %v, and only a load may start at a negative coordinate", c.origin[:t.Rank()])
	}
	if !t.Encloses(c.origin, c.halo != nil) {
		x.Failf(OutOfBounds, lane, "the copy starts at %v, outside the corners of its im2col tensor map", c.origin[:t.Rank()])
	}
	c.data = zeroed(c.data, int(size))
}

// eachRow accesses the part of each of the box's rows that lies within the tensor.
func (c *box) eachRow(x *Exec, lane int, use func(memory, row []byte)) {
	for row := range c.rows {
		place := c.place(x, lane, row)
		for dim, offset := range c.tap {
			place[dim] += offset
		}
		address, start, end := c.tensor.Row(place)
		if c.toShared == nil {
			end = int(integer.RoundUp(uint64(end), matrix.ChunkBytes)) // a store finishes the chunk in which a row ends
		}
		c.global.use(x, lane, address, end-start, func(memory []byte) { use(memory, c.data[int(row)*c.tensor.Pitch():][start:end]) })
	}
}

// eachChunk pairs the box's chunks with their places in shared memory, which starts at an address.
func (c *box) eachChunk(memory []byte, address uint64, use func(memory, chunk []byte)) {
	for at := 0; at < len(c.data); at += matrix.ChunkBytes {
		if at%c.tensor.Pitch() < c.tensor.RowBytes() {
			use(memory[c.tensor.Swizzled(address+uint64(at))-address:][:matrix.ChunkBytes], c.data[at:])
		}
	}
}

func (c *box) load(x *Exec, lane int) {
	for at := 0; c.tensor.FillNaN != 0 && at < len(c.data); at += 2 {
		Put(c.data[at:], 2, alu.OutOfBoundsNaN)
	}
	c.eachRow(x, lane, func(memory, row []byte) { copy(row, memory) })
	address := c.shared.Of(x, lane)
	c.toShared.deliver(x, lane, address, len(c.data), int(c.rows)*c.tensor.RowBytes(), func(memory []byte) {
		c.eachChunk(memory, address, func(memory, chunk []byte) { copy(memory, chunk) })
	})
}

func (c *box) store(x *Exec, lane int) {
	apply, address := c.reductions[c.tensor.Element], c.shared.Of(x, lane)
	if apply == nil || c.tensor.Type() == syntax.TF32 && c.global.Kind == Atomic {
		x.Failf(Unsupported, lane, "%s is not simulated on a tensor of %s", x.Instruction().Text, c.tensor.Type())
	}
	c.fromShared.use(x, lane, address, len(c.data), func(memory []byte) {
		c.eachChunk(memory, address, func(memory, chunk []byte) { copy(chunk, memory) })
	})
	c.eachRow(x, lane, func(memory, row []byte) { apply(x, lane, memory, row) })
}

func lowerTensorMapReplace(l *Lowering) Op {
	address, values := l.Address(l.Operand(0), l.Space), l.Source(l.Operand(len(l.Operands)-1), l.Type())
	set, site := l.tensorMapField(), &Site{Kind: Store, Space: l.Space, size: matrix.TensorMapBytes, Align: tensorMapAlignment}
	return Op{Run: func(x *Exec, mask uint32) {
		tensor := &x.box.tensor
		for a := x.Access(site, address, mask); a.Next(); {
			for rest := a.Mask; rest != 0; rest &= rest - 1 {
				tensor.Read(a.Bytes(FirstLane(rest)))
				set(tensor, x.row(values).get(FirstLane(rest)))
				tensor.Write(a.Bytes(FirstLane(rest)))
			}
		}
	}}
}

func (l *Lowering) tensorMapField() func(t *matrix.TensorMap, value uint64) {
	index := l.Operand(1).Value
	setters := map[mod.Modifier]func(t *matrix.TensorMap, value uint64){
		mod.GlobalAddress:    func(t *matrix.TensorMap, v uint64) { t.Address = v },
		mod.GlobalStride:     func(t *matrix.TensorMap, v uint64) { t.Strides[index] = v },
		mod.GlobalDim:        func(t *matrix.TensorMap, v uint64) { t.Dims[index] = uint32(v) },
		mod.BoxDim:           func(t *matrix.TensorMap, v uint64) { t.Box[index] = uint16(v) },
		mod.ElementStride:    func(t *matrix.TensorMap, v uint64) { t.Steps[index] = uint16(v) },
		mod.Rank:             func(t *matrix.TensorMap, v uint64) { t.LastDim = uint8(v) },
		mod.Elemtype:         func(t *matrix.TensorMap, v uint64) { t.Element = uint8(v) },
		mod.InterleaveLayout: func(t *matrix.TensorMap, v uint64) { t.Interleave = uint8(v) },
		mod.SwizzleMode:      func(t *matrix.TensorMap, v uint64) { t.Swizzle = uint8(v) },
		mod.SwizzleAtomicity: func(t *matrix.TensorMap, v uint64) { t.Atomicity = uint8(v) },
		mod.FillMode:         func(t *matrix.TensorMap, v uint64) { t.FillNaN = uint8(v) },
	}
	if field := l.OneOf(mod.GlobalStride, mod.GlobalDim, mod.BoxDim, mod.ElementStride); field != mod.None &&
		index >= uint64(matrix.MaxRank-bit(field == mod.GlobalStride)) {
		l.Refusef("a tensor map has no %s %d", field, index)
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
	if l.Space != syntax.Generic {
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
