package tensorview

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// operand is a matrix as an instruction names it.
type operand struct {
	name     string
	element  syntax.Type
	firstRow int    // of the part that this warp has
	flipped  bool   // kept as N rows of K, as B is
	note     string // a sentence for the caption
}

// draw turns cells, given by the rows in which the matrix is kept, into the matrix as it is written.
func (o operand) draw(rows, columns int, caption string, cell func(row, column int) Cell) drawing {
	if o.flipped {
		rows, columns = columns, rows
	}
	return drawing{
		name: o.name, caption: fmt.Sprintf("%d × %d of %s%s%s", rows, columns, o.element, caption, o.note),
		rows: countingFrom(o.firstRow, rows), columns: countingFrom(0, columns),
		cell: func(row, column int) (c Cell) {
			if o.flipped {
				c = cell(column, row)
			} else {
				c = cell(row, column)
			}
			c.Detail = fmt.Sprintf("%s[%d][%d] = %s %s", o.name, o.firstRow+row, column, c.Value, c.Detail)
			return c
		},
	}
}

// inRegisters draws a fragment, or nothing if its registers were not seen.
func (o operand) inRegisters(f *matrix.Fragment, from registers, given *syntax.Operand) []drawing {
	word := syntax.B32
	if f.Type == syntax.F64 {
		word = syntax.F64
	}
	held := from.of(given, word)
	if from == nil || len(held) != f.Registers() {
		return nil
	}
	type holder struct{ lane, element int }
	holders := make([]holder, f.Size())
	for i := range holders { // any further elements repeat these
		h := holder{i % sim.WarpSize, i / sim.WarpSize}
		row, column := f.At(h.lane, h.element)
		holders[row*f.Columns+column] = h
	}
	per, bits := f.PerRegister(), f.Bits
	d := o.draw(f.Rows, f.Columns, ". Each cell gives the lane that holds it, tinted by register.", func(row, column int) Cell {
		h := holders[row*f.Columns+column]
		register, low := held[h.element/per], h.element%per*bits
		where := register.name
		if per > 1 {
			where = fmt.Sprintf("bits %d–%d of %s", low, low+bits-1, where)
		}
		return Cell{
			Label: strconv.Itoa(h.lane), Value: text(o.element, f.Element(register.row[h.lane], low)), Tint: h.element / per % tints, Group: h.lane,
			Detail: fmt.Sprintf("is in lane %d, %s.", h.lane, where),
		}
	})
	for i, r := range held[:f.Size()/sim.WarpSize/per] {
		if i < tints {
			d.legend = append(d.legend, r.name)
		} else if i < 2*tints {
			d.legend[i-tints] += ", …"
		}
	}
	return []drawing{d}
}

// text writes the element that starts at bit 0 of a value.
func text(t syntax.Type, value uint64) string {
	const tf32Dropped = 13
	value = integer.Truncate(value, t.Bits())
	switch format := alu.FormatOf(t); {
	case t == syntax.TF32:
		return launch.F32.Text(value >> tf32Dropped << tf32Dropped)
	case format != nil && t.Bits() <= 8:
		return strconv.FormatFloat(format.Value(value), 'g', -1, 32)
	case format != nil:
		wide, _ := launch.TypeNamed(t.String())
		return wide.Text(value)
	case t.Class() == syntax.Signed:
		return strconv.FormatInt(integer.SignExtend(value, t.Bits()), 10)
	case t == syntax.B16:
		return fmt.Sprintf("0x%04x", value)
	}
	return strconv.FormatUint(value, 10)
}

// tileType guesses what the 16 bits that ldmatrix and its kin move are, from the function's products.
func (t *trace) tileType() syntax.Type {
	for i := range t.function.Code {
		if in := &t.function.Code[i]; in.Op.In(op.Mma, op.WgmmaMmaAsync) && len(in.Types) > 1 && in.Types[1].Bits() == 16 {
			return in.Types[1]
		}
	}
	return syntax.B16
}

func drawTileTransfer(t *trace) (string, []drawing) {
	count := len(t.touches) / 8
	if t.after == nil || count == 0 {
		return "", nil
	}
	title, given := "Loads", &t.in.Operands[0]
	if t.in.Op == op.Stmatrix {
		title, given = "Stores", &t.in.Operands[1]
	}
	tiles := operand{name: "Tiles", element: t.tileType(), note: " Lane r gives the address of row r."}
	layout, rows := matrix.Tiles(count, t.in.Has(mod.Trans)), min(t.in.Shape.M, t.in.Shape.N)
	if t.in.Type() != syntax.B16 {
		layout, tiles.element = matrix.ByteTiles(len(t.touches)/rows, t.in.Shape), syntax.B8
	}
	drawings := tiles.inRegisters(layout, t.after, given)
	var chunks []chunk
	for _, row := range t.touches {
		chunks = append(chunks, chunk{row.address, Cell{
			Label: fmt.Sprint("r", row.lane), Value: fmt.Sprint("tile ", row.lane/rows), Tint: row.lane / 8, Group: row.lane / 8,
			Detail: fmt.Sprintf("Row %d, whose address lane %d gives,", row.lane, row.lane),
		}})
	}
	drawings = append(drawings, t.inChunks("Shared memory", "A tile's eight rows move at once if no two are in one column.", chunks))
	return fmt.Sprintf("%s %d × %d tiles", title, rows, layout.Columns), drawings
}

func drawTranspose(t *trace) (string, []drawing) {
	a, d := operand{name: "A", element: t.tileType()}, operand{name: "D", element: t.tileType()}
	layout := matrix.Tiles(1, false)
	return "Transposes a tile", append(a.inRegisters(layout, t.before, &t.in.Operands[1]), d.inRegisters(layout, t.after, &t.in.Operands[0])...)
}

func drawFragmentTransfer(t *trace) (string, []drawing) {
	shape, err := matrix.ShapeOf(t.in.Form)
	if err != nil || t.after == nil {
		return "", nil
	}
	role, title, given := t.in.OneOf(mod.A, mod.B, mod.C, mod.D), "Loads a fragment", &t.in.Operands[0]
	if t.in.Op == op.WmmaStore {
		title, given = "Stores a fragment", &t.in.Operands[1]
	}
	o := operand{name: strings.ToUpper(role.String()), element: t.in.Type(), flipped: role == mod.B, note: fragmentsAreOpen}
	return title, o.inRegisters(matrix.WarpFragment(role, shape, t.in.Type()), t.after, given)
}

const fragmentsAreOpen = " PTX leaves wmma's layout open; this is an H100's."
