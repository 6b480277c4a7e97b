package sim

import (
	"encoding/binary"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
)

// wholeWarp returns the Op of an instruction in which each of the 32 lanes has a part.
func wholeWarp(run func(x *Exec)) Op {
	return Op{Aligned: true, Run: func(x *Exec, mask uint32) {
		if mask != AllLanes {
			x.Failf(BarrierMisuse, FirstLane(mask), "%s needs all 32 lanes of the warp, and lane %d has exited or does not exist",
				x.Decoded().Root, FirstLane(^mask))
		}
		run(x)
	}}
}

// fragment is an operand that holds a matrix.
type fragment struct {
	*matrix.Fragment
	registers []Value
}

func (l *Lowering) fragment(layout *matrix.Fragment, o *syntax.Operand, lower func(*syntax.Operand, syntax.Type) []Value) fragment {
	t := syntax.B32
	if layout.Type == syntax.F64 {
		t = syntax.F64
	}
	registers := lower(o, t)
	if len(registers) != layout.Registers() {
		l.Refusef("one of its matrices takes %d registers, and is given %d", layout.Registers(), len(registers))
	}
	return fragment{layout, registers}
}

func (f fragment) read(x *Exec, elements []uint64) {
	var room Row
	for i, v := range f.registers {
		f.Gather(elements, i, x.row(v).widened(&room))
	}
}

func (f fragment) write(x *Exec, elements []uint64) {
	var row Row
	for i, v := range f.registers {
		f.Scatter(elements, i, &row)
		x.row(v).narrow(&row)
	}
}

// tiles returns the layout of some 8×8 tiles of 16 bits.
func (l *Lowering) tiles(count int, transposed bool) *matrix.Fragment {
	if l.Shape != (ir.Shape{M: 8, N: 8}) || l.Type() != syntax.B16 {
		l.Refusef("its shape does not go with its type")
	}
	key := [2]int{count, int(bit(transposed))}
	if l.program.tiles[key] == nil {
		l.program.tiles[key] = matrix.Tiles(count, transposed)
	}
	return l.program.tiles[key]
}

// transferOperands returns which way a matrix moves, its registers and its address.
func (l *Lowering) transferOperands(layout *matrix.Fragment, loads bool) (AccessKind, fragment, *Address) {
	if loads {
		return Load, l.fragment(layout, l.Operand(0), l.Dests), l.Address(l.Operand(1), l.Space)
	}
	return Store, l.fragment(layout, l.Operand(1), l.Sources), l.Address(l.Operand(0), l.Space)
}

// lowerTileTransfer lowers ldmatrix and stmatrix, in which each lane gives the address of one row.
func lowerTileTransfer(l *Lowering) Op {
	count := 1 << named(l, 0, mod.X1, mod.X2, mod.X4)
	if l.Shape.M+l.Shape.N > 16 {
		return lowerByteTileTransfer(l, count)
	}
	kind, tiles, address := l.transferOperands(l.tiles(count, l.Has(mod.Trans)), l.Root == op.Ldmatrix)
	site, rows := &Site{Kind: kind, Space: l.Space, size: matrix.ChunkBytes, requests: true}, uint32(widthMask(8*count))
	return wholeWarp(func(x *Exec) {
		var elements [WarpSize * 8]uint64
		if kind == Store {
			tiles.read(x, elements[:])
		}
		for a := x.Access(site, address, rows); a.Next(); {
			for rest := a.Mask; rest != 0; rest &= rest - 1 {
				transferRow(kind, elements[FirstLane(rest)*8:][:8], a.Bytes(FirstLane(rest)))
			}
		}
		if kind == Load {
			tiles.write(x, elements[:])
		}
	})
}

func transferRow(kind AccessKind, elements []uint64, data []byte) {
	for i := range elements {
		if kind == Load {
			elements[i] = uint64(binary.LittleEndian.Uint16(data[2*i:]))
		} else {
			binary.LittleEndian.PutUint16(data[2*i:], uint16(elements[i]))
		}
	}
}

// lowerByteTileTransfer lowers the forms whose rows are 16 elements of a byte or less.
func lowerByteTileTransfer(l *Lowering, count int) Op {
	shapes := []ir.Shape{{M: 16, N: 16}, {M: 8, N: 16}, {M: 16, N: 8}}
	if !slices.Contains(shapes, l.Shape) || min(l.Shape.M, l.Shape.N)*count > WarpSize {
		l.Refusef("it has no such shape")
	}
	kind, tiles, address := l.transferOperands(matrix.ByteTiles(count, l.Shape), l.Root == op.Ldmatrix)
	site, bits := &Site{Kind: kind, Space: l.Space, size: matrix.ChunkBytes, requests: true}, matrix.PackedBits(l.Form)
	return wholeWarp(func(x *Exec) {
		var elements [WarpSize * matrix.ChunkBytes]uint64
		if kind == Store {
			tiles.read(x, elements[:])
		}
		for a := x.Access(site, address, uint32(widthMask(tiles.Rows))); a.Next(); {
			for rest := a.Mask; rest != 0; rest &= rest - 1 {
				row, data := elements[FirstLane(rest)*matrix.ChunkBytes:], a.Bytes(FirstLane(rest))
				for i := range data {
					if kind == Load {
						row[i] = matrix.Element(data, i*bits, bits)
					} else {
						data[i] = byte(row[i])
					}
				}
			}
		}
		if kind == Load {
			tiles.write(x, elements[:])
		}
	})
}

func lowerTileTranspose(l *Lowering) Op {
	d, a := l.fragment(l.tiles(1, true), l.Operand(0), l.Dests), l.fragment(l.tiles(1, false), l.Operand(1), l.Sources)
	return wholeWarp(func(x *Exec) {
		var elements [8 * 8]uint64
		a.read(x, elements[:])
		d.write(x, elements[:])
	})
}

// fragmentTransfer is a lowered wmma.load or wmma.store. Memory holds the matrix in lines, which
// are its rows or its columns, a stride apart.
type fragmentTransfer struct {
	fragment
	site      *Site
	address   *Address
	stride    Value
	byColumns bool
	run       int // how many of a lane's elements lie together in memory
}

func lowerFragmentTransfer(l *Lowering) Op {
	shape, err := matrix.ShapeOf(l.Form)
	if err != nil {
		l.Refusef("%v", err)
	}
	role := l.Choose(mod.A, mod.B, mod.C, mod.D)
	layout := matrix.WarpFragment(role, shape, l.Type())
	if layout == nil || !slices.Contains([]int{1, 4, 8, 16, 32, 64}, l.Type().Bits()) || l.Type().Bits() < 8 && role != mod.A && role != mod.B {
		l.Refusef("its shape does not go with its type")
	}
	t := &fragmentTransfer{byColumns: (l.Choose(mod.Row, mod.Col) == mod.Col) != (role == mod.B), run: 1}
	var kind AccessKind
	kind, t.fragment, t.address = l.transferOperands(layout, l.Has(mod.Load))
	t.stride = l.Constant(uint32(layout.Columns))
	if row, _ := layout.At(0, min(1, layout.Count-1)); t.byColumns {
		t.stride = l.Constant(uint32(layout.Rows))
	} else if row == 0 {
		t.run = layout.PerRegister()
	}
	if len(l.Operands) > 2 {
		t.stride = l.Source(l.Operand(2), syntax.U32)
	}
	t.site = &Site{Kind: kind, Space: l.Space, size: t.run * l.Type().Bits() / 8, requests: true}
	if t.site.size == 0 {
		l.Refusef("elements smaller than a byte must lie along K")
	}
	return wholeWarp(t.execute)
}

func (t *fragmentTransfer) execute(x *Exec) {
	var bases, strides Row
	for lane := range bases {
		bases[lane], strides[lane] = t.address.Of(x, lane), x.row(t.stride).get(lane)
	}
	bits, length := t.Type.Bits(), t.Columns
	if t.byColumns {
		length = t.Rows
	}
	alignment := uint64(min(length*bits/8, matrix.ChunkBytes))
	if stride := strides[0] * uint64(bits) / 8; (stride|bases[0])%alignment != 0 {
		x.Failf(Misaligned, 0, "the matrix's lines start at %#x and are %d bytes apart, and both must be multiples of %d", bases[0], stride, alignment)
	}
	for element := 0; element < t.Count; element += t.run {
		for lane := range WarpSize {
			line, along := t.At(lane, element)
			if t.byColumns {
				line, along = along, line
			}
			x.addresses[lane] = bases[lane] + (uint64(line)*strides[lane]+uint64(along))*uint64(bits)/8
		}
		row, shift := x.row(t.registers[element/t.PerRegister()]), element%t.PerRegister()*bits
		for a := x.accessAt(t.site, AllLanes); a.Next(); {
			for rest := a.Mask; rest != 0; rest &= rest - 1 {
				if lane := FirstLane(rest); a.Kind == Load {
					row.set(lane, row.get(lane)&(1<<shift-1)|Get(a.Bytes(lane), a.Size)<<shift)
				} else {
					Put(a.Bytes(lane), a.Size, row.get(lane)>>shift)
				}
			}
		}
	}
}
