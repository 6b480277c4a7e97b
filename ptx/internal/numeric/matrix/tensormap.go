package matrix

import (
	"encoding/binary"
	"errors"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// TensorMapBytes is the size of a tensor map in memory.
const TensorMapBytes = 128

// MaxRank is the most dimensions that a tensor has.
const MaxRank = 5

// TensorMap describes a tensor in global memory and the box of it that one copy moves. Its bytes are
// opaque to kernels, so the layout is our own; the fields are those of tensormap.replace.
type TensorMap struct {
	Address    uint64
	Strides    [MaxRank - 1]uint64 // bytes, for every dimension but the first
	Dims       [MaxRank]uint32
	Box, Steps [MaxRank]uint16
	LastDim    uint8 // the rank less one
	Element    uint8 // index into ElementTypes
	Interleave uint8
	Swizzle    uint8 // 0, or n for 16<<n bytes
	Atomicity  uint8
	FillNaN    uint8

	// An im2col map's box is channels and pixels, and its corners bound the pixels of each image.
	Im2col       bool
	Lower, Upper [MaxRank - 2]int16
}

// ElementTypes lists a tensor's types by their numbers in tensormap.replace.
var ElementTypes = [...]syntax.Type{syntax.U8, syntax.U16, syntax.U32, syntax.S32, syntax.U64, syntax.S64,
	syntax.F16, syntax.F32, syntax.F32, syntax.F64, syntax.BF16, syntax.TF32, syntax.TF32}

// Read sets the map from TensorMapBytes bytes.
func (t *TensorMap) Read(data []byte) { _, _ = binary.Decode(data, binary.LittleEndian, t) }

// Write stores the map in TensorMapBytes bytes.
func (t *TensorMap) Write(data []byte) { _, _ = binary.Encode(data, binary.LittleEndian, t) }

// Rank returns the number of dimensions.
func (t *TensorMap) Rank() int { return int(t.LastDim) + 1 }

// Type returns the type of a checked map's elements.
func (t *TensorMap) Type() syntax.Type { return ElementTypes[t.Element] }

// Span returns the swizzle in bytes, or zero.
func (t *TensorMap) Span() int { return ChunkBytes << t.Swizzle &^ ChunkBytes }

// Swizzled returns where a shared address lands under the map's swizzle.
func (t *TensorMap) Swizzled(address uint64) uint64 {
	return swizzleAtoms(address, t.Span(), ChunkBytes*(int(t.Atomicity)+1))
}

// Check says why no copy can go by the map, or returns nil.
func (t *TensorMap) Check() error {
	switch {
	case t.Rank() > MaxRank || t.Box[0] == 0:
		return errors.New("these bytes are not a tensor map; give the kernel one as a tensorMap in the launch")
	case int(t.Element) >= len(ElementTypes) || t.Interleave != 0 || t.Swizzle > 3 || t.Atomicity == 2 || t.Atomicity > 3:
		return errors.New("interleaved tensors, types narrower than a byte, and the 96-byte and flipping swizzles are not simulated")
	case t.RowBytes()%ChunkBytes != 0 || t.Swizzle != 0 && t.RowBytes() > t.Span():
		return errors.New("a row of the tensor map's box must be a multiple of 16 bytes, and no longer than its swizzle")
	}
	if t.Im2col {
		return t.checkCorners()
	}
	for _, size := range t.Box[:t.Rank()] {
		if size == 0 || size > 256 {
			return errors.New("the sizes of a tensor map's box must be from 1 to 256")
		}
	}
	return nil
}

// RowBytes returns the size of the box's innermost dimension.
func (t *TensorMap) RowBytes() int { return int(t.Box[0]) * t.Type().Bytes() }

// Pitch returns the distance between rows in shared memory, where each takes a whole swizzle span.
func (t *TensorMap) Pitch() int { return max(t.RowBytes(), t.Span()) }

func (t *TensorMap) extent(dim int) (count, step int64) {
	step = max(int64(t.Steps[dim]), 1)
	return (int64(t.Box[dim]) + step - 1) / step, step
}

// Rows returns how many rows the box has, over all its outer dimensions.
func (t *TensorMap) Rows() int64 {
	if t.Im2col {
		return int64(t.Box[1])
	}
	rows := int64(1)
	for dim := 1; dim < t.Rank(); dim++ {
		count, _ := t.extent(dim)
		rows *= count
	}
	return rows
}

// Place is coordinates in a tensor, innermost first.
type Place [MaxRank]int64

// Step returns where a row of the box starts, if its first row starts at origin.
func (t *TensorMap) Step(origin Place, row int64) Place {
	if t.Im2col {
		return t.Pixel(origin, row, t.Rank()-2)
	}
	for dim := 1; dim < t.Rank(); dim++ {
		count, step := t.extent(dim)
		origin[dim], row = origin[dim]+row%count*step, row/count
	}
	return origin
}

// Row finds the row of a box that starts at a place. Its bytes from start to end lie within the
// tensor, the first of them at address; they are equal if none does.
func (t *TensorMap) Row(origin Place) (address uint64, start, end int) {
	size := int64(t.Type().Bytes())
	first, last := max(origin[0], 0), min(origin[0]+int64(t.Box[0]), int64(t.Dims[0]))
	address = t.Address + uint64(first*size)
	for dim := 1; dim < t.Rank(); dim++ {
		if origin[dim] < 0 || origin[dim] >= int64(t.Dims[dim]) {
			return 0, 0, 0
		}
		address += uint64(origin[dim]) * t.Strides[dim-1]
	}
	if first >= last {
		return 0, 0, 0
	}
	return address, int((first - origin[0]) * size), int((last - origin[0]) * size)
}
