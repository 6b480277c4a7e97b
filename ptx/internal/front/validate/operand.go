package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

func (c *checker) operand(in *syntax.Instruction, o *syntax.Operand, want *isa.Operand, written bool) *problem {
	switch want.Shape {
	case isa.Address:
		return c.address(in, o, want)
	case isa.Tuple:
		return c.tuple(in, o, want)
	case isa.Label:
		if o.Kind != syntax.LabelRef || o.Label.Directive != nil || o.Value != 0 {
			return c.mismatch(in, o, "a label")
		}
		return nil
	case isa.LabelList:
		if o.Kind != syntax.LabelRef || o.Label.Directive == nil || o.Label.Directive.Name != "branchtargets" {
			return c.mismatch(in, o, "the label of a .branchtargets list")
		}
		return nil
	}
	isPair := o.Kind == syntax.Pair
	switch {
	case isPair && o.Items[1].Kind != syntax.Sink && !want.Leeway.Has(isa.MayPair|isa.MustPair):
		return problemf(o.Items[1].Span, "%s has no second result", in.Text)
	case !isPair && want.Leeway.Has(isa.MustPair):
		return problemf(o.Span, "%s has two results, written as d|p", in.Text)
	case isPair && o.Items[1].Kind != syntax.Sink:
		if p := c.value(in, &o.Items[1], &guardOperand, true); p != nil {
			return p
		}
	}
	if isPair {
		o = &o.Items[0]
	}
	switch {
	case o.Kind == syntax.Sink && want.Leeway.Has(isa.MaySink):
		return nil
	case want.Name == "":
		return problemf(o.Span, "%s gives no result, so only _ can stand here", in.Text)
	case o.Kind == syntax.Vector || isVector(o):
		return c.vector(in, o, want, written)
	case want.Count > 0 && !want.Leeway.Has(isa.MayLackBraces|isa.MayBePadded) && (in.Op != "mov" || written):
		return c.mismatch(in, o, fmt.Sprintf("%s in braces", words.Count(want.Count, "register")))
	}
	return c.value(in, o, want, written)
}

func (c *checker) mismatch(in *syntax.Instruction, o *syntax.Operand, wanted string) *problem {
	return problemf(o.Span, "%s is %s, but %s needs %s here", c.quote(o.Span), describe(o), in.Text, wanted)
}

var kindNames = map[syntax.Kind]string{
	syntax.Undeclared: "not declared", syntax.Special: "a special register", syntax.Sink: "a result thrown away",
	syntax.Int: "an integer", syntax.Float32: "a 32-bit floating-point number", syntax.Float64: "a floating-point number",
	syntax.LabelRef: "a label", syntax.FuncRef: "a function", syntax.Address: "an address in brackets",
	syntax.Tuple: "a handle with coordinates", syntax.Vector: "a vector", syntax.List: "a list", syntax.Pair: "a pair of results",
}

func describe(o *syntax.Operand) string {
	switch {
	case o.Kind == syntax.Reg && isVector(o):
		return fmt.Sprintf("a .v%d .%s register", o.Var.Vector, o.Var.Type)
	case o.Kind == syntax.Reg:
		return fmt.Sprintf("a .%s register", o.Var.Type)
	case o.Kind == syntax.Symbol:
		return fmt.Sprintf("a .%s variable", o.Var.Space)
	}
	return kindNames[o.Kind]
}

func (c *checker) address(in *syntax.Instruction, o *syntax.Operand, want *isa.Operand) *problem {
	base := *o
	if o.Kind == syntax.Address {
		base.Kind = o.Base
	} else if o.Kind != syntax.Symbol || o.Items == nil { // array[index] needs no more brackets
		return problemf(o.Span, "%s needs an address in brackets here, such as [%s]", in.Text, syntax.Shorten(c.module.Source.Slice(o.Span)))
	}
	switch base.Kind {
	case syntax.Reg:
		if class := o.Var.Type.Class(); class == syntax.Float || class == syntax.Predicate || o.Var.Type == syntax.B128 || isVector(&base) {
			return problemf(o.Span, "'%s' is %s, but an address must be an integer", syntax.Shorten(o.Name), describe(&base))
		}
		if o.Selector != "" && o.Selector != "unified" && o.Var.Vector == 0 {
			return c.selector(in, &base, want)
		}
		if (want.Space == syntax.Global || want.Space == syntax.Generic && isPlainAccess(in)) && o.Var.Type.Bits() == 32 {
			return c.narrowAddress(o)
		}
	case syntax.Int:
		if want.Space != syntax.Local && c.version >= 30 {
			return problemf(o.Span, "only .local memory can be addressed by a plain number; put the address in a register")
		}
	case syntax.Symbol:
		return c.spaceOf(in, o, want.Space)
	case syntax.Special:
		if o.Selector != "" {
			return problemf(o.Span, "copy %s.%s into a register with mov first", o.Name, syntax.Shorten(o.Selector))
		}
	default:
		return problemf(o.Span, "an address is a register or a variable with an optional offset, and this is %s", describe(&base))
	}
	return nil
}

func isPlainAccess(in *syntax.Instruction) bool {
	return in.Op == "ld" || in.Op == "st" || in.Op == "atom" || in.Op == "red"
}

// narrowAddress is for a 32-bit register that holds a global or generic address.
func (c *checker) narrowAddress(o *syntax.Operand) *problem {
	if c.module.AddressSize != 64 || c.version == 0 {
		return nil
	}
	return problemf(o.Span, "'%s' has 32 bits, but a global or generic address has 64 in this module", syntax.Shorten(o.Name))
}

func (c *checker) spaceOf(in *syntax.Instruction, o *syntax.Operand, space syntax.Space) *problem {
	switch actual := o.Var.Space; {
	case len(o.Items) > 0 && o.Items[0].Kind == syntax.Undeclared:
		return problemf(o.Span, "the index is not declared")
	case len(o.Items) > 0 && o.Var.Dims == nil && !o.Var.Inferred:
		return problemf(o.Span, "'%s' is not an array", syntax.Shorten(o.Name))
	case actual == space, o.Var.Type.Class() == syntax.Opaque, actual == syntax.Tex, actual == syntax.Param && space == syntax.Local && (!c.function.Entry || in.Op == "cvta"):
		return nil
	case space != syntax.Generic:
		return problemf(o.Span, "'%s' is a .%s variable, but %s works on .%s memory", syntax.Shorten(o.Name), actual, in.Text, space)
	case (actual == syntax.Param || actual == syntax.Const) && (in.Op == "atom" || in.Op == "red"):
		return problemf(o.Span, "'%s' is a .%s variable, and atomics work only on global and shared memory", syntax.Shorten(o.Name), actual)
	case (actual == syntax.Param || actual == syntax.Const) && isPlainAccess(in):
		return problemf(o.Span, "'%s' is a .%s variable, so the instruction must say %s.%[2]s", syntax.Shorten(o.Name), actual, in.Op)
	}
	return nil
}

var handleOperand = isa.Operand{Name: "handle", Leeway: isa.MayBeSymbol, Types: []syntax.Type{syntax.U64, syntax.U32}}

func (c *checker) tuple(in *syntax.Instruction, o *syntax.Operand, want *isa.Operand) *problem {
	if o.Kind != syntax.Tuple || len(o.Items) > 3 || len(o.Items) == 3 && !want.Leeway.Has(isa.MayHaveSampler) {
		return c.mismatch(in, o, fmt.Sprintf("[%s, {coordinates}]", want.Handle))
	}
	last := len(o.Items) - 1
	for i := range o.Items[:last] {
		if p := c.value(in, &o.Items[i], &handleOperand, false); p != nil {
			return p
		}
	}
	coordinates := *want
	coordinates.Shape = isa.Value
	return c.operand(in, &o.Items[last], &coordinates, false)
}

func isVector(o *syntax.Operand) bool {
	return o.Selector == "" && (o.Kind == syntax.Reg && o.Var.Vector > 0 || o.Kind == syntax.Special && specialOf(o).Vector)
}

func (c *checker) vector(in *syntax.Instruction, o *syntax.Operand, want *isa.Operand, written bool) *problem {
	length := len(o.Items)
	switch o.Kind {
	case syntax.Reg:
		length = o.Var.Vector
	case syntax.Special:
		length = 4
	}
	element := *want
	element.Count, element.Leeway = 0, want.Leeway|isa.MayBeSpecial
	if !written {
		element.Leeway |= isa.MayBeSymbol
	}
	switch packedBits := want.Types[0].Bits() / max(length, 1); {
	case length == want.Count && length > 0:
	case want.Leeway.Has(isa.MayBePadded) && length > want.Count && (length == 2 || length == 4):
	case want.Leeway.Has(isa.MayPack) && (length == 1 || length == 2 || length == 4) && packedBits >= 8:
		if o.Kind == syntax.Vector && !written && in.Operands[0].Kind == syntax.Vector {
			return problemf(o.Span, "mov packs or unpacks a vector, but not both at once")
		}
		element.Types = []syntax.Type{bitsType(packedBits)}
	case want.Leeway.Has(isa.MayLackBraces) && (length == 2 || length == 4 || length == 8):
		return problemf(o.Span, "%s moves one value; for these %d, add .v%[2]d before the type", in.Text, length)
	case want.Count == 0 && o.Kind == syntax.Special:
		return problemf(o.Span, "%s has three parts; choose %[1]s.x, %[1]s.y or %[1]s.z", o.Name)
	case want.Count == 0:
		return c.mismatch(in, o, "a single value")
	default:
		return problemf(o.Span, "%s needs %s here, not %d", in.Text, words.Count(want.Count, "element"), length)
	}
	if o.Kind != syntax.Vector {
		return c.value(in, o, &element, written)
	}
	return c.elements(in, o, &element, written)
}

// elements follows ptxas: a vector whose elements differ in type is untyped, so only their width counts.
// Outside loads and stores, any vector is taken so.
func (c *checker) elements(in *syntax.Instruction, vector *syntax.Operand, want *isa.Operand, written bool) *problem {
	if p := c.integerBesideFloat(vector); p != nil {
		return p
	}
	var first *syntax.Operand
	mixed, sinks := in.Op != "ld" && in.Op != "ldu" && in.Op != "st", 0
	for i := range vector.Items {
		switch item := &vector.Items[i]; {
		case item.Kind == syntax.Sink && !written && in.Op == "mov" && in.VectorLength() == 1:
			return problemf(item.Span, "_ only throws a result away; pack a register or a constant here")
		case item.Kind == syntax.Sink:
			sinks++
		case isStrayPredicate(item, vector):
			c.list.Addf(diagnostic.Warning, item.Span, "%s is a predicate; ptxas lets it pass among 32-bit registers, but it holds one bit", c.quote(item.Span))
		case item.Kind != syntax.Reg || item.Var.Type == syntax.NoType:
		case first == nil:
			first = item
		case item.Var.Type.Bits() != first.Var.Type.Bits():
			return problemf(item.Span, "the elements of a vector have one width, but %s is %s and %s is %s",
				c.quote(first.Span), describe(first), c.quote(item.Span), describe(item))
		case item.Var.Type != first.Var.Type:
			mixed = true
		}
	}
	if sinks == len(vector.Items) {
		return problemf(vector.Span, "at least one element must be a register")
	}
	if mixed {
		want.Types = []syntax.Type{bitsType(want.Types[0].Bits()), want.Types[0]}
	}
	for i := range vector.Items {
		item := &vector.Items[i]
		isConstant := item.Kind == syntax.Int || item.Kind == syntax.Float32 || item.Kind == syntax.Float64
		if isStrayPredicate(item, vector) || item.Kind == syntax.Sink && (written || in.Op != "st" || in.Has("v8") || in.Has("v4")) ||
			isConstant && !written && first != nil && (mixed || first.Var.Type.Class() == syntax.Bits) {
			continue
		}
		if item.Kind == syntax.Special && written && first != nil {
			c.list.Addf(diagnostic.Warning, item.Span, "%s is read-only; ptxas lets it pass among results, and drops what would go there", c.quote(item.Span))
		} else if p := c.value(in, item, want, written && item.Kind != syntax.Special); p != nil {
			return p
		}
	}
	return nil
}

// integerBesideFloat compares only neighbours, as ptxas does.
func (c *checker) integerBesideFloat(vector *syntax.Operand) *problem {
	for i := 1; i < len(vector.Items); i++ {
		a, b := &vector.Items[i-1], &vector.Items[i]
		if isIntegerValue(a) && isFloatRegister(b) || isFloatRegister(a) && isIntegerValue(b) {
			return problemf(b.Span, "a vector cannot mix integers and floats, but %s is %s and %s is %s", c.quote(a.Span), describe(a), c.quote(b.Span), describe(b))
		}
	}
	return nil
}

func isIntegerValue(o *syntax.Operand) bool {
	return o.Kind == syntax.Int || o.Kind == syntax.Reg && isInteger(o.Var.Type)
}

func isFloatRegister(o *syntax.Operand) bool {
	return o.Kind == syntax.Reg && !o.Var.Inferred && (o.Var.Type == syntax.F32 || o.Var.Type == syntax.F64)
}

func isStrayPredicate(item, vector *syntax.Operand) bool {
	return item.Kind == syntax.Reg && item.Var.Type == syntax.Pred && slices.ContainsFunc(vector.Items, func(other syntax.Operand) bool {
		return other.Kind == syntax.Reg && other.Var.Type.Bits() == 32
	})
}

func (c *checker) selector(in *syntax.Instruction, o *syntax.Operand, want *isa.Operand) *problem {
	isElement := len(o.Selector) == 1 && strings.Contains("xyzwrgba", o.Selector)
	switch {
	case o.Selector == "":
	case want.Selector != nil && want.Selector.Find(o.Selector) != nil:
	case o.Kind == syntax.Special && isElement && specialOf(o).Vector:
	case o.Kind == syntax.Reg && isElement && o.Var.Vector > 0:
	case want.Selector != nil:
		return problemf(o.Span, "the parts that %s can select here are %s", in.Text, oneOf(".", want.Selector.Patterns))
	default:
		return problemf(o.Span, "'%s' has no part '.%s'", syntax.Shorten(o.Name), syntax.Shorten(o.Selector))
	}
	return nil
}

func allowed(value uint64, intervals []isa.Interval) bool {
	return intervals == nil || slices.ContainsFunc(intervals, func(i isa.Interval) bool { return i.Low <= int64(value) && int64(value) <= i.High })
}

func intervalsText(intervals []isa.Interval) string {
	var parts []string
	for _, i := range intervals {
		if i.Low == i.High {
			parts = append(parts, fmt.Sprint(i.Low))
		} else {
			parts = append(parts, fmt.Sprintf("from %d to %d", i.Low, i.High))
		}
	}
	return oneOf("", parts)
}
