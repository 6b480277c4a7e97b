package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"
)

// tensorMapBytes is the size of a CUtensorMap, and the strictest alignment that any driver asks of it.
const tensorMapBytes = 128

// A copy does not look at signs, so the signed types that the driver lacks go as unsigned.
var tensorTypes = map[string]int32{
	"u8": 0, "s8": 0, "u16": 1, "s16": 1, "u32": 2, "s32": 3, "u64": 4, "s64": 5, "f16": 6, "f32": 7, "f64": 8, "bf16": 9,
}

var swizzles = map[int]int32{0: 0, 32: 1, 64: 2, 128: 3}

// TensorMap describes a view of device memory, innermost dimension first.
type TensorMap struct {
	Base    Address
	Type    string
	Dims    []uint64
	Strides []uint64 // in bytes, for every dimension but the first
	Box     []uint32 // with corners, channels and pixels
	Steps   []uint32
	Swizzle int // in bytes
	FillNaN bool

	Lower, Upper []int32 // the corners of an im2col map; otherwise empty
}

// EncodeTensorMap returns the opaque bytes that a kernel takes for the map.
func (d *Device) EncodeTensorMap(m TensorMap) ([]byte, error) {
	if d.api.TensorMapEncodeTiled == nil || d.api.TensorMapEncodeIm2col == nil {
		return nil, errors.New("tensor maps need a driver for CUDA 12 or later")
	}
	const maxRank = 5
	dataType, knownType := tensorTypes[m.Type]
	swizzle, knownSwizzle := swizzles[m.Swizzle]
	rank := len(m.Dims)
	if !knownType || !knownSwizzle || rank < 1 || rank > maxRank || len(m.Box)+len(m.Lower) != rank || len(m.Steps) != rank || len(m.Strides) != rank-1 {
		return nil, fmt.Errorf("the driver has no tensor map of %s with dims %v, box %v and swizzle %d", m.Type, m.Dims, m.Box, m.Swizzle)
	}
	// The driver refuses a null array of strides even where one dimension needs none.
	var strides [maxRank]uint64
	copy(strides[:], m.Strides)

	room := make([]byte, 2*tensorMapBytes)
	var pinner runtime.Pinner
	pinner.Pin(&room[0])
	defer pinner.Unpin()
	encoded := room[-uintptr(unsafe.Pointer(&room[0]))%tensorMapBytes:][:tensorMapBytes]
	const noInterleave, noPromotion = 0, 0
	var fill int32
	if m.FillNaN {
		fill = tensorFillNaN
	}
	var code status
	if len(m.Lower) > 0 {
		code = d.api.TensorMapEncodeIm2col(&encoded[0], dataType, uint32(rank), m.Base, &m.Dims[0], &strides[0], &m.Lower[0], &m.Upper[0],
			m.Box[0], m.Box[1], &m.Steps[0], noInterleave, swizzle, noPromotion, fill)
	} else {
		code = d.api.TensorMapEncodeTiled(&encoded[0], dataType, uint32(rank), m.Base, &m.Dims[0], &strides[0], &m.Box[0], &m.Steps[0],
			noInterleave, swizzle, noPromotion, fill)
	}
	return encoded, d.check(code, "encoding a tensor map")
}
