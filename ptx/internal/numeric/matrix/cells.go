package matrix

import (
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
)

// A block's tensor memory is a grid of 32-bit cells. Each warp of a warpgroup reaches a quarter of its lanes.
const (
	TensorLanes   = 128
	TensorColumns = 512
	Quarters      = TensorLanes / lanes
)

// Cells finds a cell of tensor memory, counting from an operand's address.
type Cells func(lane, column int) *uint32

// TensorAddress takes an address in tensor memory apart. CUTLASS keeps a byte's number in its top two bits.
func TensorAddress(address uint64) (lane, column int) {
	return int(address >> 16 & 0x3fff), int(address & 0xffff)
}

// Transfer says which cells a tcgen05.ld or tcgen05.st pairs with a warp's registers.
type Transfer struct {
	Shape  mod.Modifier
	Packed bool // a register is the low halves of two neighbouring cells
	Split  int  // of .16x32bx2: the column at which the upper 16 threads start
}

// At returns the cell of a thread's register, or the first of the two.
func (t Transfer) At(thread, register int) (lane, column int) {
	split := 0
	switch t.Shape {
	case mod.Size16x64b:
		lane, column = thread/4+thread%2*8, thread/2%2+register*2
	case mod.Size16x128b:
		lane, column = thread/4+register%2*8, thread%4+register/2*4
	case mod.Size16x256b:
		lane, column = thread/4+register/2%2*8, thread%4*2+register%2+register/4*8
	case mod.Size16x32bx2:
		lane, column, split = thread%16, register, thread/16*t.Split
	default:
		lane, column = thread, register
	}
	if t.Packed {
		column *= 2
	}
	return lane, column + split
}

// Load returns what a thread's register gets.
func (t Transfer) Load(cells Cells, thread, register int) uint32 {
	lane, column := t.At(thread, register)
	if t.Packed {
		return *cells(lane, column)&0xffff | *cells(lane, column+1)<<16
	}
	return *cells(lane, column)
}

// Store puts a thread's register in its place.
func (t Transfer) Store(cells Cells, thread, register int, value uint32) {
	lane, column := t.At(thread, register)
	if t.Packed {
		*cells(lane, column+1), value = value>>16, value&0xffff
	}
	*cells(lane, column) = value
}

// PackedBits returns the size of the 16 elements that an instruction widens to a byte each, or 8.
func PackedBits(m *ir.Form) int {
	switch {
	case m.Has(mod.B4x16P64):
		return 4
	case m.Has(mod.B6x16P32):
		return 6
	}
	return 8
}

// TensorCopy is a tcgen05.cp.
type TensorCopy struct {
	Source Tile               // of bytes; it lacks its descriptor
	step   int                // between the lanes that it fills
	row    func(lane int) int // of the source
}

// NewTensorCopy decodes a tcgen05.cp.
func NewTensorCopy(m *ir.Form) TensorCopy {
	c := TensorCopy{Tile{Rows: TensorLanes, Columns: ChunkBytes, Bits: 8, Packed: PackedBits(m)}, 1, func(lane int) int { return lane }}
	switch {
	case m.Has(mod.Size4x256b):
		c.Source.Rows, c.step, c.row = Quarters, lanes, func(lane int) int { return lane / lanes }
	case m.Has(mod.Warpx4):
		c.Source.Rows, c.row = 32, func(lane int) int { return lane % 32 }
	case m.Has(mod.Warpx20213):
		c.Source.Rows, c.row = 64, func(lane int) int { return lane % 64 }
	case m.Has(mod.Warpx20123):
		c.Source.Rows, c.row = 64, func(lane int) int { return lane%32 + lane/64*32 }
	}
	if m.Has(mod.Size4x256b, mod.Size128x256b) {
		c.Source.Columns *= 2
	}
	return c
}

// Write puts the source's elements in tensor memory.
func (c TensorCopy) Write(cells Cells, elements []uint64) {
	for lane := 0; lane < TensorLanes; lane += c.step {
		for column := range c.Source.Columns / 4 {
			var cell uint32
			for i, element := range elements[c.row(lane)*c.Source.Columns+4*column:][:4] {
				cell |= uint32(element) << (8*i + padding(c.Source.Packed, 8))
			}
			*cells(lane, column) = cell
		}
	}
}

// ShiftDown gives each of 31 lanes the 32 bytes of the lane after it.
func ShiftDown(cells Cells, first int) {
	for lane := first; lane < first+lanes-1; lane++ {
		for column := range rowBits / 32 {
			*cells(lane, column) = *cells(lane+1, column)
		}
	}
}
