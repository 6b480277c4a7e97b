package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/special"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

func bitsType(bits int) syntax.Type {
	for _, t := range [...]syntax.Type{syntax.B32, syntax.B64, syntax.B16, syntax.B8, syntax.B128, syntax.Pred} {
		if t.Bits() == bits {
			return t
		}
	}
	return syntax.NoType
}

func isInteger(t syntax.Type) bool { return t.Class() == syntax.Signed || t.Class() == syntax.Unsigned }

// isPlainInteger leaves out the packed types.
func isPlainInteger(t syntax.Type) bool { return isInteger(t) && t <= syntax.S64 }

// holds is PTX's loose typing: widths must agree, bits go with anything, and signedness does not count.
func holds(register, wanted syntax.Type) bool {
	return register == wanted || register == syntax.NoType || register.Bits() == wanted.Bits() && goesWith(register, wanted)
}

func goesWith(register, wanted syntax.Type) bool {
	return register.Class() == syntax.Bits || wanted.Class() == syntax.Bits && register != syntax.Pred ||
		isInteger(register) && isPlainInteger(wanted) || register == syntax.F16x2 && isInteger(wanted)
}

func fits(register syntax.Type, want *isa.Operand) bool {
	return slices.ContainsFunc(want.Types, func(wanted syntax.Type) bool {
		return holds(register, wanted) || want.Leeway.Has(isa.MayBeWider) && register.Bits() > wanted.Bits() && goesWith(register, wanted)
	})
}

func wantedText(want *isa.Operand) string {
	t, wider := want.Types[0], ""
	if want.Leeway.Has(isa.MayBeWider) && t.Bits() < 64 {
		wider = " or a wider one"
	}
	switch {
	case t == syntax.Pred:
		return "a .pred register"
	case t.Class() == syntax.Bits:
		return fmt.Sprintf("a %d-bit value%s", t.Bits(), wider)
	case isPlainInteger(t):
		return fmt.Sprintf("a %d-bit integer%s", t.Bits(), wider)
	case slices.Contains(declarable, t):
		return fmt.Sprintf("an .%s or .b%d value", t, t.Bits())
	}
	return fmt.Sprintf("a .b%d register", t.Bits())
}

// value checks a scalar operand, or one element of a vector.
func (c *checker) value(in *syntax.Instruction, o *syntax.Operand, want *isa.Operand, written bool) *problem {
	isPredicate := slices.Contains(want.Types, syntax.Pred)
	switch {
	case written && o.Kind == syntax.Special:
		return problemf(o.Span, "%s is read-only, so it cannot take the result", c.quote(o.Span))
	case written && (o.Kind != syntax.Reg || o.Value != 0):
		return problemf(o.Span, "the result of %s goes in a register, which comes first, and %s is %s", in.Text, c.quote(o.Span), describe(o))
	case o.Not && (written || !isPredicate):
		return problemf(o.Span, "only a predicate that is read can be inverted with '!'")
	case o.Minus && !want.Leeway.Has(isa.MayNegate):
		return problemf(o.Span, "%s cannot negate an operand; use neg first", in.Text)
	case want.Leeway.Has(isa.OnlyConstant) && o.Kind != syntax.Int:
		return c.mismatch(in, o, "an integer constant")
	}
	if o.Kind == syntax.Reg || o.Kind == syntax.Special {
		if p := c.selector(in, o, want); p != nil {
			return p
		}
	}
	switch o.Kind {
	case syntax.Reg:
		// ptxas takes "register+offset" for an address, whatever the register's width.
		if fits(o.Var.Type, want) || o.Value != 0 && !isPredicate {
			return nil
		}
	case syntax.Special:
		return c.specialRegister(in, o, want)
	case syntax.Int, syntax.Float32, syntax.Float64:
		return c.constant(in, o, want)
	case syntax.Symbol:
		return c.symbol(in, o, want)
	case syntax.FuncRef:
		return c.tooEarly(o)
	case syntax.Address:
		return problemf(o.Span, "%s cannot read memory; load %s into a register with ld first", in.Text, c.quote(o.Span))
	}
	return c.mismatch(in, o, wantedText(want))
}

func (c *checker) constant(in *syntax.Instruction, o *syntax.Operand, want *isa.Operand) *problem {
	if o.Kind == syntax.Int && !allowed(o.Value, want.Values) {
		return problemf(o.Span, "the %s of %s must be %s", want.Name, in.Op, intervalsText(want.Values))
	}
	for _, t := range want.Types {
		switch {
		case o.Kind == syntax.Int && (t.Class() == syntax.Bits || isPlainInteger(t) || t == syntax.Pred),
			o.Kind != syntax.Int && (t == syntax.F32 || t == syntax.F64),
			o.Kind == syntax.Float32 && t == syntax.B32, o.Kind == syntax.Float64 && t == syntax.B64:
			return nil
		case o.Kind == syntax.Int && (t == syntax.F32 || t == syntax.F64):
			return c.mismatch(in, o, "a floating-point number, such as "+c.asFloat(o, t)+",")
		}
	}
	if t := want.Types[0]; t.Class() != syntax.Bits && !isPlainInteger(t) && t != syntax.Pred {
		return problemf(o.Span, "PTX has no .%s constants; put the bits in a register with mov.b%d first", t, t.Bits())
	}
	return c.mismatch(in, o, wantedText(want))
}

// asFloat rewrites an integer constant; one in hexadecimal was most likely meant as the bits.
func (c *checker) asFloat(o *syntax.Operand, t syntax.Type) string {
	switch {
	case !strings.HasPrefix(c.module.Source.Slice(o.Span), "0x"):
		return fmt.Sprintf("%d.0", int64(o.Value))
	case t == syntax.F32:
		return fmt.Sprintf("0f%08X", uint32(o.Value))
	}
	return fmt.Sprintf("0d%016X", o.Value)
}

func (c *checker) symbol(in *syntax.Instruction, o *syntax.Operand, want *isa.Operand) *problem {
	t := want.Types[0]
	switch {
	case t.Class() == syntax.Float && !want.Leeway.Has(isa.MayBeSymbol), t == syntax.Pred, !want.Leeway.Has(isa.MayBeSymbol) && o.Value == 0:
		return problemf(o.Span, "%s is %s; load its value with ld.%s, or take its address with mov", c.quote(o.Span), describe(o), o.Var.Space)
	case in.Op == "mov" && o.Var.Space == syntax.Param && c.version >= 20 && !o.Var.Inferred &&
		!isAmong(o.Var, c.function.Params) && !isAmong(o.Var, c.function.Returns):
		return problemf(o.Span, "%s is an argument or a result of a call, which has no address", c.quote(o.Span))
	case in.Op == "mov" && o.Var.Space == syntax.Global && t.Bits() == 32 && in.Operands[0].Kind == syntax.Reg && o == &in.Operands[1] && o.Var.Type.Class() != syntax.Opaque:
		return c.narrowAddress(&in.Operands[0])
	case in.Op == "cvta" && !in.Has("to"):
		return c.spaceOf(in, o, in.Space())
	}
	return c.spaceOf(in, o, o.Var.Space)
}

func specialOf(o *syntax.Operand) special.Register {
	r, _ := special.Lookup(o.Name)
	return r
}

func (c *checker) specialRegister(in *syntax.Instruction, o *syntax.Operand, want *isa.Operand) *problem {
	if !want.Leeway.Has(isa.MayBeSpecial) {
		return problemf(o.Span, "%s cannot read a special register; copy %s into a register with mov first", in.Text, c.quote(o.Span))
	}
	r := specialOf(o)
	c.require(o.Span, o.Name, syntax.Version(r.Version), r.SM)
	bits, t := want.Types[0].Bits(), want.Types[0]
	// The oldest special registers were narrower once, and can still be read so.
	wasNarrower := r.Version == 10 && (r.Vector || o.Name == "%gridid")
	if t.Class() != syntax.Float && (bits == r.Bits || bits > 1 && bits < r.Bits && (wasNarrower || want.Leeway.Has(isa.MayBeWider))) {
		return nil
	}
	if r.Bits == 1 {
		return problemf(o.Span, "%s is a predicate; read it with mov.pred", c.quote(o.Span))
	}
	return problemf(o.Span, "%s is a %d-bit integer; read it with mov.u%[2]d and convert it from there", c.quote(o.Span), r.Bits)
}
