package tensorview

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// keepCells copies what a tcgen05 instruction has used of the block's own tensor memory.
func (t *trace) keepCells(x *sim.Exec) {
	for _, use := range x.TensorUses() {
		if use.Owner == x.Block && slices.Contains(use.Lanes[:], true) {
			t.uses = append(t.uses, use)
		}
	}
	cells, _ := x.Block.TensorMemory().Clone()
	t.cells = cells.(*sim.TensorMemory)
}

func listed(used []bool) (indexes []int, a axis) {
	for i, is := range used {
		if is {
			indexes = append(indexes, i)
		}
	}
	return indexes, axis{len(indexes), func(i int) string { return strconv.Itoa(indexes[i]) }}
}

// inCells draws the cells of one operand. Place, if given, labels a cell by its distance from the first one.
func (t *trace) inCells(name, about string, use *sim.TensorUse, element syntax.Type, place func(lane, column int) Cell) drawing {
	lanes, rows := listed(use.Lanes[:])
	columns, across := listed(use.Columns[:])
	return drawing{
		name: name, corner: "lane", caption: "Lanes and columns of tensor memory, after the instruction. " + about, rows: rows, columns: across,
		cell: func(row, i int) Cell {
			lane, column := lanes[row], columns[i]
			c, word := Cell{Tint: lane / sim.WarpSize, Group: lane}, t.cells.Columns[column][lane]
			if place != nil {
				c = place(lane-lanes[0], column-columns[0])
			}
			if c.Value = fmt.Sprintf("0x%08x", word); element != syntax.NoType {
				c.Value = text(element, uint64(word))
			}
			c.Detail = fmt.Sprintf("Lane %d, column %d holds %s%s.", lane, column, c.Value, c.Detail)
			return c
		},
	}
}

const byQuarter = "Each tint is the 32 lanes that one warp of a warpgroup can reach."

func drawCellTransfer(t *trace) (string, []drawing) {
	if len(t.uses) == 0 {
		return "", nil
	}
	layout, _, given := sim.TensorTransfer(t.in)
	held, holders := t.after.of(&t.in.Operands[given], syntax.B32), map[[2]int]Cell{}
	for i, register := range held {
		for thread := range sim.WarpSize {
			lane, column := layout.At(thread, i)
			c := Cell{Label: strconv.Itoa(thread), Tint: i % tints, Group: thread, Detail: fmt.Sprintf(", and goes with %s of thread %d", register.name, thread)}
			if holders[[2]int{lane, column}] = c; layout.Packed {
				holders[[2]int{lane, column + 1}] = c
			}
		}
	}
	title, element := "Loads from tensor memory", syntax.F32
	if t.in.Op == op.Tcgen05St {
		title = "Stores to tensor memory"
	}
	if layout.Packed {
		element = syntax.B16
	} else if slices.ContainsFunc(t.function.Code, func(in ir.Instruction) bool { return in.Has(mod.KindI8) }) {
		element = syntax.S32
	}
	about := fmt.Sprintf("Each cell gives the warp's thread that holds it, tinted by register, and is read as %s.", element)
	return title, []drawing{t.inCells("Tensor memory", about, t.uses[0], element, func(lane, column int) Cell { return holders[[2]int{lane, column}] })}
}

func drawCellCopy(t *trace) (string, []drawing) {
	if len(t.uses) == 0 {
		return "", nil
	}
	return "Copies to tensor memory", []drawing{t.inCells("Tensor memory", byQuarter, t.uses[0], syntax.NoType, nil)}
}

func drawTensorProduct(t *trace) (string, []drawing) {
	if len(t.uses) == 0 {
		return "", nil
	}
	descriptor := &t.in.Operands[3]
	if t.in.Has(mod.Sp) {
		descriptor = &t.in.Operands[4]
	}
	p, err := matrix.NewTensorProduct(t.in.Form, uint32(t.scalar(descriptor)))
	if err != nil {
		return "", nil
	}
	var matrices, layouts []drawing
	for i, o := range []operand{{name: "A", element: p.A.Type}, {name: "B", element: p.B.Type, flipped: true}} {
		given := &t.in.Operands[1+i]
		if tile, err := p.Tile(i, t.scalar(given), 0); given.Kind != syntax.Address && err == nil {
			elements, chunks := t.inTile(o, tile)
			matrices, layouts = append(matrices, elements...), append(layouts, chunks...)
		}
	}
	title := "D = A × B"
	for _, use := range t.uses {
		switch use.Operand {
		case "C":
			title += " + D"
		case "D":
			matrices = slices.Insert(matrices, 0, t.inCells("D", byQuarter, use, p.D.Type, nil))
		default:
			matrices = append(matrices, t.inCells(use.Operand, byQuarter, use, syntax.NoType, nil))
		}
	}
	return fmt.Sprintf("%s, %d × %d × %d", title, p.Whole.M, p.Whole.N, p.Whole.K), append(matrices, layouts...)
}
