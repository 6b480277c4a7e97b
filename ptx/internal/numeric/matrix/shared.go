package matrix

import "cmp"

// ChunkBytes is the size of the pieces that a swizzle moves about.
const ChunkBytes = 16

// Swizzle returns where a shared address lands under a swizzle of 32, 64 or 128 bytes, or of none:
// its chunk number is xor-ed with the number of its 128-byte line. A swizzle undoes itself.
func Swizzle(address uint64, span int) uint64 {
	return swizzleAtoms(address, span, ChunkBytes)
}

// swizzleAtoms is Swizzle for pieces of 16, 32 or 64 bytes.
func swizzleAtoms(address uint64, span, atom int) uint64 {
	return address ^ address>>7*uint64(atom)&uint64(max(span, atom)-atom)
}

// Descriptor says where an operand of wgmma or tcgen05 lies in shared memory.
type Descriptor struct {
	Start           uint64
	Leading, Stride uint64 // bytes between groups of eight chunks
	BaseLine        uint64 // the 128-byte line, of eight, at which the swizzle's pattern starts
	Swizzle         int    // 0, 32, 64 or 128
	WideAtoms       bool   // the swizzle moves pairs of chunks, and repeats after four lines
}

// DecodeDescriptor takes a descriptor's register apart.
func DecodeDescriptor(bits uint64) Descriptor {
	field := func(at int) uint64 { return bits >> at & 0x3fff * ChunkBytes }
	return Descriptor{Start: field(0), Leading: field(16), Stride: field(32), BaseLine: bits >> 49 & 7, Swizzle: [...]int{0, 128, 64, 32}[bits>>62]}
}

// Tile is a matrix in shared memory, in chunks. Its rows run along M or N, and its columns along K.
type Tile struct {
	Descriptor
	FirstRow, Rows, Columns int
	Bits                    int  // of an element
	Packed                  int  // if not zero, elements have only this many bits, and the padding ends each chunk
	Transposed              bool // a chunk runs down a column, not along a row
}

// Chunks returns the number of chunks in the tile.
func (t *Tile) Chunks() int { return t.Rows * t.Columns / t.PerChunk() }

// PerChunk returns the number of elements in a chunk.
func (t *Tile) PerChunk() int { return 8 * ChunkBytes / t.Bits }

// Chunk returns the place of a chunk's first element, and its address.
func (t *Tile) Chunk(index int) (row, column int, address uint64) {
	per := t.PerChunk()
	if t.Transposed {
		row, column = index/t.Columns*per, index%t.Columns
		return row, column, t.swizzled(t.transposedOffset(uint64((t.FirstRow+row)/per), uint64(column)))
	}
	row, column = index%t.Rows, index/t.Rows*per
	return row, column, t.swizzled(t.offset(uint64(t.FirstRow+row), uint64(column/per)))
}

func (t *Tile) offset(row, chunk uint64) uint64 {
	if t.Swizzle == 0 {
		return row%8*ChunkBytes + row/8*t.Stride + chunk*t.Leading
	}
	span := uint64(t.Swizzle)
	return row%8*span + row/8*t.Stride + chunk*ChunkBytes%span + chunk*ChunkBytes/span*t.Leading
}

func (t *Tile) transposedOffset(chunk, column uint64) uint64 {
	if t.Swizzle == 0 {
		return column%8*ChunkBytes + column/8*t.Leading + chunk*t.Stride
	}
	span, lines := uint64(t.Swizzle), uint64(128/t.atom())
	return column%lines*span + column/lines*t.Stride + chunk*ChunkBytes%span + chunk*ChunkBytes/span*t.Leading
}

func (t *Tile) atom() int {
	if t.WideAtoms {
		return 2 * ChunkBytes
	}
	return ChunkBytes
}

func (t *Tile) swizzled(offset uint64) uint64 {
	const reach = 1<<18 - 1
	base := t.BaseLine * 128
	return (swizzleAtoms(t.Start+offset-base, t.Swizzle, t.atom()) + base) & reach
}

// Unpack copies the elements of a chunk into the matrix.
func (t *Tile) Unpack(matrix []uint64, row, column int, chunk []byte) {
	step, bits := 1, cmp.Or(t.Packed, t.Bits)
	if t.Transposed {
		step = t.Columns
	}
	for i := range t.PerChunk() {
		matrix[row*t.Columns+column+i*step] = Element(chunk, i*bits, bits)
	}
}

// Element reads the little-endian value of that many bits that starts at a bit of data.
func Element(data []byte, at, bits int) (value uint64) {
	if bits < 8 {
		return (uint64(data[at/8]) | uint64(data[(at+bits-1)/8])<<8) >> (at % 8) & (1<<bits - 1)
	}
	for i, b := range data[at/8:][:bits/8] {
		value |= uint64(b) << (8 * uint(i) & 63)
	}
	return value
}
