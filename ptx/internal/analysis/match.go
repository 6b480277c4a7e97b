package analysis

// Patterns are matched on values rather than on neighbouring lines, because compilers interleave unrelated
// work and pass constants through registers. A term looks through copies, so a pattern need not mention them.

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// Term is an operand followed to where it was made. The zero term matches nothing.
type Term struct {
	f       *Function
	Value   int32           // none for an operand that is not a register
	operand *syntax.Operand // the constant, special register or symbol that it stands for, if any
}

// Term follows a value through copies.
func (f *Function) Term(v int32) Term {
	if v == none {
		return Term{}
	}
	t := Term{f: f, Value: f.Origin[v]}
	if in := t.Instruction(); in != nil && in.Op == op.Mov && len(in.Operands) == 2 && ir.IsPlainRegister(&in.Operands[0]) {
		if source := &in.Operands[1]; source.Kind != syntax.Reg && source.Kind != syntax.Vector {
			t.operand = source
		}
	}
	return t
}

// Instruction returns the instruction whose first result the term is, or nil.
func (t Term) Instruction() *ir.Instruction {
	if t.f == nil || t.Value == none || t.f.Values[t.Value].Kind != ir.HeadValue {
		return nil
	}
	return &t.f.Code[t.f.Values[t.Value].Instr]
}

func (t Term) index() int32 { return t.f.Values[t.Value].Instr }

// Is reports whether the term is made by an opcode with all these modifiers.
func (t Term) Is(code op.Code, modifiers ...mod.Modifier) bool {
	in := t.Instruction()
	return in != nil && in.Op == code && !slices.ContainsFunc(modifiers, func(m mod.Modifier) bool { return !in.Has(m) })
}

// Type returns the first type of the instruction that makes the term.
func (t Term) Type() syntax.Type {
	if in := t.Instruction(); in != nil {
		return in.Type()
	}
	return syntax.NoType
}

// Arg returns operand k of the instruction that makes the term.
func (t Term) Arg(k int) Term {
	in := t.Instruction()
	if in == nil || k >= len(in.Operands) {
		return Term{}
	}
	switch o := &in.Operands[k]; {
	case ir.IsPlainRegister(o):
		return t.f.Term(t.f.Read(t.Value, o))
	case o.Kind == syntax.Reg:
		return Term{}
	default:
		return Term{f: t.f, Value: none, operand: o}
	}
}

// Either returns the two operands of a commutative instruction in both orders.
func (t Term) Either() [2][2]Term {
	a, b := t.Arg(1), t.Arg(2)
	return [2][2]Term{{a, b}, {b, a}}
}

// Constant returns the bits of a term that is a literal.
func (t Term) Constant() (uint64, bool) {
	if o := t.operand; o != nil && (o.Kind == syntax.Int || o.Kind == syntax.Float32 || o.Kind == syntax.Float64) {
		return o.Value, true
	}
	if t.Special() == "WARP_SZ" {
		return WarpSize, true
	}
	return 0, false
}

// Equals reports whether the term is the literal n.
func (t Term) Equals(n uint64) bool {
	value, constant := t.Constant()
	return constant && value == n
}

// Special returns the name of the special register that the term is, such as "%tid.x", or "".
func (t Term) Special() string {
	o := t.Uncast().operand
	if o == nil && t.Is(op.Cvt) && len(t.Instruction().Operands) == 2 {
		o = &t.Instruction().Operands[1]
	}
	if o == nil || o.Kind != syntax.Special {
		return ""
	}
	if o.Selector == "" {
		return o.Name
	}
	return o.Name + "." + o.Selector
}

// Uncast looks through conversions between integer types.
func (t Term) Uncast() Term {
	for range 4 {
		if in := t.Instruction(); in == nil || !IsIntegerCast(in) {
			break
		}
		t = t.Arg(1)
	}
	return t
}

// Same reports whether two terms are one value.
func (t Term) Same(other Term) bool {
	return t.f != nil && other.f != nil && t.Value != none && t.Value == other.Value
}

// IsIntegerCast reports whether an instruction only widens or narrows an integer.
func IsIntegerCast(in *ir.Instruction) bool {
	return in.Op == op.Cvt && len(in.Modifiers) == 0 && len(in.Types) == 2 && len(in.Operands) == 2 && in.Types[0].IsInteger() && in.Types[1].IsInteger()
}
