package explain

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// Phrasebook chooses a text for an instruction. It is made from rows of a key and a text, and the first row that
// matches is used. A key is a mnemonic, whose modifiers, shape and first type the instruction must have. As its last
// word, "=N" asks for N operands and "{N" for a vector as operand N; "float" and "packed" ask for such a first type.
type Phrasebook map[op.Code][]phrase

type phrase struct {
	*ir.Form
	float, packed    bool
	operands, vector int // or -1
	text             string
}

// NewPhrasebook decodes the keys of some rows.
func NewPhrasebook(rows [][2]string) Phrasebook {
	book := Phrasebook{}
	number := func(key, mark string) (string, int) {
		if before, after, found := strings.Cut(key, mark); found {
			return before, int(after[0] - '0')
		}
		return key, -1
	}
	for _, row := range rows {
		key := strings.Replace(strings.Replace(row[0], ".float", "", 1), ".packed", "", 1)
		p := phrase{float: strings.Contains(row[0], ".float"), packed: strings.Contains(row[0], ".packed"), text: row[1]}
		key, p.operands = number(key, ".=")
		key, p.vector = number(key, ".{")
		p.Form = ir.NewForm(syntax.NewMnemonic(key))
		book[p.Op] = append(book[p.Op], p)
	}
	return book
}

// Find returns the text for an instruction, or "".
func (book Phrasebook) Find(in *ir.Instruction) string {
	for _, p := range book[in.Op] {
		switch {
		case p.Type() != syntax.NoType && p.Type() != in.Type(), p.Shape.N > 0 && p.Shape != in.Shape:
		case p.float && in.Type().Class() != syntax.Float, p.packed && !isPacked(in.Type()):
		case p.operands >= 0 && p.operands != len(in.Operands):
		case p.vector >= len(in.Operands) || p.vector >= 0 && in.Operands[p.vector].Kind != syntax.Vector:
		case !slices.ContainsFunc(p.Modifiers, func(m mod.Modifier) bool { return !in.Has(m) }):
			return p.text
		}
	}
	return ""
}
