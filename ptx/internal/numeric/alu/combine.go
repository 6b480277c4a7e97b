package alu

import (
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// Combiner returns how an atom, red, redux or cp.reduce instruction joins the old value with its
// operand b (and c, for cas). Global tells whether the old value lies in global memory.
// A vector form is combined element by element; .b128 is the caller's business.
func Combiner(m *syntax.Mnemonic, global bool) (func(old, b, c uint64) uint64, error) {
	name, t := m.OneOf("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"), m.Type()
	var f function
	switch format := FormatOf(t); {
	case name == "exch":
		f = func(_, b, _ uint64) uint64 { return b }
	case format != nil:
		f = floatCombiner(m, name, format, global)
	case t.Bits() > 0 && t.Class() != syntax.Float:
		f = integerCombiner(name, elementBits(t), isSigned(t))
	}
	if f == nil {
		return nil, fmt.Errorf("%s is not simulated: this form is not known", m.Text)
	}
	return elementwise(f, t), nil
}

func integerCombiner(name string, n int, signed bool) function {
	switch name {
	case "add":
		return addition(false, false, n, signed)
	case "min", "max":
		return extremum(name == "max", false, n, signed)
	case "and", "or", "xor":
		return bitwise(name)
	case "inc":
		return func(old, b, _ uint64) uint64 { return (old + 1) * truth(old < b) }
	case "dec":
		return func(old, b, _ uint64) uint64 { return min(old-1, b) }
	case "cas":
		return func(old, b, c uint64) uint64 { return blend(-truth(old == b), c, old) }
	}
	return nil
}

func floatCombiner(m *syntax.Mnemonic, name string, format *exact.Format, global bool) function {
	add := func(old, b, _ uint64) uint64 { return format.Add(old, b, exact.Nearest) }
	switch {
	case name == "min" || name == "max":
		pick := extremumOf(format, name == "max", m.Has("NaN"))
		if m.Has("abs") {
			return func(old, b, _ uint64) uint64 { return pick(format.Abs(old), format.Abs(b), 0) }
		}
		return pick
	case name != "add":
		return nil
	case global && format == exact.F32:
		return flushing(add, format)
	case global && format == exact.F64:
		return addWithoutQuieting
	case format == exact.F64:
		return func(old, b, _ uint64) uint64 { return exact.Add64(b, old) }
	}
	return add
}

func addWithoutQuieting(old, b, _ uint64) uint64 {
	switch {
	case exact.F64.IsNaN(b):
		return b
	case exact.F64.IsNaN(old):
		return old
	}
	return exact.Add64(old, b)
}
