package tensorview

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

const (
	lineBytes     = sim.Banks * sim.BankBytes
	chunksPerLine = lineBytes / matrix.ChunkBytes
)

// chunk is 16 bytes of shared memory, with a cell whose Detail names what they hold.
type chunk struct {
	address uint64
	Cell
}

// runOf returns the chunk that holds count elements of a row, or of a column, from the first on.
func runOf(address uint64, isColumn bool, line, first, count, tint int) chunk {
	kind, across := "row", "columns"
	if isColumn {
		kind, across = "column", "rows"
	}
	span := fmt.Sprintf("%d–%d", first, first+count-1)
	return chunk{address, Cell{
		Label: fmt.Sprint(kind[:1], line), Value: span, Tint: tint % tints, Group: line,
		Detail: fmt.Sprintf("The run of %s %s in %s %d", across, span, kind, line),
	}}
}

// inChunks draws shared memory as its banks see it, in the lines of 128 bytes that hold some chunks.
func (t *trace) inChunks(name, about string, chunks []chunk) drawing {
	lines := map[uint64]*[chunksPerLine]Cell{}
	for _, c := range chunks {
		line := c.address / lineBytes
		if lines[line] == nil {
			lines[line] = new([chunksPerLine]Cell)
		}
		c.Detail += " is at " + t.place(c.address) + "."
		lines[line][c.address%lineBytes/matrix.ChunkBytes] = c.Cell
	}
	order := slices.Sorted(maps.Keys(lines))
	const banks = sim.Banks / chunksPerLine
	return drawing{
		name: name, corner: "banks", caption: "Each line is 128 bytes of shared memory, and each cell 16. " + about,
		rows: axis{len(order), func(row int) string {
			_, offset := arrayAt(t.arrays, order[row]*lineBytes)
			return fmt.Sprint("+", offset)
		}},
		columns: axis{chunksPerLine, func(column int) string { return fmt.Sprintf("%d–%d", banks*column, banks*column+banks-1) }},
		cell:    func(row, column int) Cell { return lines[order[row]][column] },
	}
}

func (t *trace) sharedElement(address uint64, value string) Cell {
	_, offset := arrayAt(t.arrays, address)
	return Cell{
		Label: strconv.FormatInt(offset, 10), Value: value, Tint: int(address % lineBytes / matrix.ChunkBytes), Group: int(address / matrix.ChunkBytes),
		Detail: "is at " + t.place(address) + ".",
	}
}

func swizzleText(span int) string {
	if span == 0 {
		return "not swizzled"
	}
	return fmt.Sprintf("swizzled within %d bytes", span)
}

// drawLaneCopies shows where the lanes of a cp.async write, which is how kernels swizzle by hand.
func drawLaneCopies(t *trace) (string, []drawing) {
	var chunks []chunk
	for _, c := range t.touches {
		if slices.ContainsFunc(chunks, func(other chunk) bool { return other.address/matrix.ChunkBytes == c.address/matrix.ChunkBytes }) {
			continue
		}
		chunks = append(chunks, chunk{c.address, Cell{
			Label: strconv.Itoa(c.lane), Tint: c.lane % tints, Group: c.lane / tints, Detail: fmt.Sprintf("Lane %d's copy of %d bytes", c.lane, len(c.data)),
		}})
	}
	if chunks == nil {
		return "", nil
	}
	return "Copies to shared memory", []drawing{t.inChunks("Shared memory", "A cell gives the first lane that copies to it.", chunks)}
}

func drawTensorCopy(t *trace) (string, []drawing) {
	if t.after == nil || len(t.touches) == 0 {
		return "", nil
	}
	title, given := "Copies a tile to shared memory", &t.in.Operands[1]
	if t.in.Operands[0].Kind == syntax.Tuple {
		title, given = "Copies a tile from shared memory", &t.in.Operands[0]
	}
	m, box := t.tensorMap, t.touches[0]
	var origin matrix.Place
	for dim, coordinate := range t.before.of(&given.Items[1], syntax.S32) {
		origin[dim] = int64(int32(coordinate.row[box.lane]))
	}
	size, rows := m.Type().Bytes(), len(box.data)/m.Pitch()
	landing := func(row, column int) uint64 {
		return m.Swizzled(box.address + uint64(row*m.Pitch()+column*size))
	}
	caption := fmt.Sprintf(" from (%s) of the tensor, innermost first, %s. Each cell gives its byte's offset in shared memory, tinted by its column of banks.",
		strings.ReplaceAll(strings.Trim(fmt.Sprint(origin[:m.Rank()]), "[]"), " ", ", "), swizzleText(m.Span()))
	tile := operand{name: "Tile", element: m.Type()}.draw(rows, int(m.Box[0]), caption, func(row, column int) Cell {
		address := landing(row, column)
		return t.sharedElement(address, text(m.Type(), sim.Get(box.data[address-box.address:], size)))
	})
	var chunks []chunk
	for row, per := 0, matrix.ChunkBytes/size; row < rows; row++ {
		for column := 0; column < int(m.Box[0]); column += per {
			chunks = append(chunks, runOf(landing(row, column), false, row, column, per, column/per))
		}
	}
	about := fmt.Sprintf("A cell gives the tile's row and columns that it holds, %s.", swizzleText(m.Span()))
	return title, []drawing{t.inChunks("Shared memory", about, chunks), tile}
}
