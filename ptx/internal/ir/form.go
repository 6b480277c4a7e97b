package ir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// Form is a decoded mnemonic. The instructions of a module that are spelt alike share one.
type Form struct {
	Text string  // as written, for messages
	Op   op.Code // op.CpAsyncBulk; Root if the table has no such instruction
	Root op.Code // its first word: op.Cp

	Modifiers []mod.Modifier // in their order, those of Op's name too; types and the shape stand apart
	Unknown   string         // the first modifier that no instruction of the table has
	Types     []syntax.Type
	Space     syntax.Space // the first one named, or Generic
	Vector    int          // the N of .vN, or 1
	Shape     Shape

	Entry    *isa.Entry // nil if the table lacks the instruction
	Flags    isa.Flags
	Category isa.Category
}

// Shape is the sizes in a matrix instruction's m16n8k16. Those that it does not name are zero.
type Shape struct{ M, N, K int }

// Comparisons are the modifiers that say how set, setp and vset compare.
var Comparisons = []mod.Modifier{mod.Eq, mod.Ne, mod.Lt, mod.Le, mod.Gt, mod.Ge, mod.Lo, mod.Ls, mod.Hi, mod.Hs,
	mod.Equ, mod.Neu, mod.Ltu, mod.Leu, mod.Gtu, mod.Geu, mod.Num, mod.Nan}

// NewForm decodes a mnemonic.
func NewForm(m *syntax.Mnemonic) *Form {
	info := isa.Describe(m)
	f := &Form{Text: m.Text, Root: op.Named(m.Op), Types: m.Types, Space: m.Space(), Vector: m.VectorLength(),
		Entry: info.Entry, Flags: info.Flags, Category: info.Category}
	f.Op = f.Root
	if f.Entry != nil {
		f.Op = op.Named(f.Entry.DecodesAs)
	}
	for _, word := range m.Modifiers {
		if modifier := mod.Named(word); modifier != mod.None {
			f.Modifiers = append(f.Modifiers, modifier)
		} else if shape := shapeNamed(word); shape.N > 0 {
			f.Shape = shape
		} else if f.Unknown == "" && syntax.TypeNamed(word) == syntax.NoType {
			f.Unknown = word
		}
	}
	return f
}

func shapeNamed(word string) (s Shape) {
	if rest, isShape := strings.CutPrefix(word, "m"); isShape {
		m, rest, _ := strings.Cut(rest, "n")
		n, k, _ := strings.Cut(rest, "k")
		s.M, _ = strconv.Atoi(m)
		s.N, _ = strconv.Atoi(n)
		s.K, _ = strconv.Atoi(k)
	}
	return s
}

// Has reports whether the form carries any of the modifiers.
func (f *Form) Has(wanted ...mod.Modifier) bool { return f.OneOf(wanted...) != mod.None }

// OneOf returns the first of the form's modifiers that is among choices, or mod.None.
func (f *Form) OneOf(choices ...mod.Modifier) mod.Modifier {
	for _, modifier := range f.Modifiers {
		if slices.Contains(choices, modifier) {
			return modifier
		}
	}
	return mod.None
}

// Type returns the form's first type, or NoType.
func (f *Form) Type() syntax.Type {
	if len(f.Types) == 0 {
		return syntax.NoType
	}
	return f.Types[0]
}

// MayFuse reports whether ptxas is free to contract the instruction into a fused multiply-add.
func (f *Form) MayFuse() bool {
	return f.Op.In(op.Mul, op.Add, op.Sub) && f.Type().Class() == syntax.Float && !f.Has(mod.Rn, mod.Rz, mod.Rm, mod.Rp)
}
