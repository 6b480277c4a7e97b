package tensorview

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// operandsOf names a product's four matrices. A warp's rows of A, C and D start at firstRow.
func operandsOf(in *ir.Instruction, p *matrix.Product, firstRow int) (a, b, c, d operand) {
	var note string
	if p.Batches > 1 {
		note = " Four products are made at once, each by eight lanes."
	} else if in.Op == op.WmmaMma {
		note = fragmentsAreOpen
	}
	a = operand{name: "A", element: p.A.Type, firstRow: firstRow, note: note}
	if p.Sparse {
		a.note += " These are the stored half of the sparse matrix."
	}
	return a, operand{name: "B", element: p.B.Type, flipped: true, note: note},
		operand{name: "C", element: p.C.Type, firstRow: firstRow, note: note},
		operand{name: "D", element: p.D.Type, firstRow: firstRow, note: note + " The values are the instruction's results."}
}

func drawProduct(t *trace) (string, []drawing) {
	p, err := matrix.NewProduct(t.in.Form)
	if err != nil || len(t.in.Operands) < 4 {
		return "", nil
	}
	a, b, c, d := operandsOf(t.in, p, 0)
	given := t.in.Operands
	return "D = A × B + C", slices.Concat(
		a.inRegisters(p.A, t.before, &given[1]), b.inRegisters(p.B, t.before, &given[2]),
		c.inRegisters(p.C, t.before, &given[3]), d.inRegisters(p.D, t.after, &given[0]))
}

func drawGroupProduct(t *trace) (string, []drawing) {
	p, err := matrix.NewProduct(t.in.Form)
	if err != nil || t.after == nil {
		return "", nil
	}
	given, err := p.GroupOperands(t.in.Instruction)
	if err != nil {
		return "", nil
	}
	firstRow := t.warp % sim.WarpsPerGroup * p.M
	a, b, c, d := operandsOf(t.in, p, firstRow)
	matrices, layouts := t.groupOperand(a, p.A, given.A)
	moreMatrices, moreLayouts := t.groupOperand(b, p.B, given.B)
	title, matrices := "D = A × B", append(matrices, moreMatrices...)
	if (t.scalar(given.Accumulate) != 0) != given.Accumulate.Not {
		title, matrices = title+" + C", append(matrices, c.inRegisters(p.D, t.before, &t.in.Operands[0])...)
	}
	return fmt.Sprintf("%s, rows %d–%d of 64", title, firstRow, firstRow+p.M-1),
		slices.Concat(matrices, d.inRegisters(p.D, t.after, &t.in.Operands[0]), layouts, moreLayouts)
}

// groupOperand draws wgmma's A or B and, if a descriptor gives it, how it lies in shared memory.
func (t *trace) groupOperand(o operand, layout *matrix.Fragment, given matrix.GroupOperand) (elements, chunks []drawing) {
	if given.InRegisters() {
		return o.inRegisters(layout, t.before, given.Operand), nil
	}
	return t.inTile(o, given.Tile(t.scalar(given.Operand), t.warp%sim.WarpsPerGroup))
}

// inTile draws a matrix in shared memory, and how it lies there.
func (t *trace) inTile(o operand, tile matrix.Tile) (elements, chunks []drawing) {
	per, bits := tile.PerChunk(), cmp.Or(tile.Packed, tile.Bits)
	starts := make([]uint64, tile.Rows*tile.Columns) // each element's first bit
	var placed []chunk
	for i := range tile.Chunks() {
		row, column, address := tile.Chunk(i)
		if address+matrix.ChunkBytes > uint64(len(t.shared)) {
			return nil, nil
		}
		step, line, along := 1, tile.FirstRow+row, column
		if tile.Transposed {
			step, line, along = tile.Columns, column, tile.FirstRow+row
		}
		for k := range per {
			starts[row*tile.Columns+column+k*step] = 8*address + uint64(k*bits)
		}
		placed = append(placed, runOf(address, o.flipped != tile.Transposed, line, along, per, along/per))
	}
	caption := fmt.Sprintf(" in shared memory, %s. Each cell gives its byte's offset, tinted by its column of banks.", swizzleText(tile.Swizzle))
	matrixOf := o.draw(tile.Rows, tile.Columns, caption, func(row, column int) Cell {
		start := starts[row*tile.Columns+column]
		return t.sharedElement(start/8, text(o.element, matrix.Element(t.shared, int(start), bits)))
	})
	about := fmt.Sprintf("The descriptor starts at %s, with a leading offset of %d and a stride of %d bytes, %s.",
		t.place(tile.Start), tile.Leading, tile.Stride, swizzleText(tile.Swizzle))
	return []drawing{matrixOf}, []drawing{t.inChunks(o.name+" in memory", about, placed)}
}
