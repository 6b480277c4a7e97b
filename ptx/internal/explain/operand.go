package explain

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// listedInFull is the most operands that a list shows before it is cut to its ends.
const listedInFull = 4

// Operand writes an operand for a sentence: literals decoded as type t, addresses without their brackets.
func Operand(o *syntax.Operand, t syntax.Type, renames Renames) string {
	switch o.Kind {
	case syntax.Int:
		if t.Class() == syntax.Bits && int64(o.Value) > 255 {
			return fmt.Sprintf("%#x", o.Value)
		}
		return strconv.FormatInt(int64(o.Value), 10)
	case syntax.Float32, syntax.Float64:
		return Float(o.Value, floatWidth(o))
	case syntax.String:
		return strconv.Quote(o.Name)
	case syntax.Sink:
		return "nowhere"
	case syntax.Vector, syntax.List, syntax.Tuple, syntax.Pair:
		return "{" + operandList(o.Items, t, renames) + "}"
	case syntax.Symbol:
		if o.Var != nil && o.Var.Type.Class() != syntax.Opaque {
			return "the address of " + renames.Name(o.Name) + offset(o)
		}
	case syntax.Address:
		if o.Base == syntax.Int {
			return fmt.Sprintf("address %d", o.Value)
		}
		return renames.Name(o.Name) + offset(o)
	}
	text := renames.Name(o.Name)
	if o.Selector != "" {
		text += "." + o.Selector
	}
	switch {
	case o.Not:
		return "not " + text
	case o.Minus:
		return "-" + text
	}
	return text + offset(o)
}

func offset(o *syntax.Operand) string {
	if o.Value == 0 {
		return ""
	}
	return fmt.Sprintf("%+d", int64(o.Value))
}

func operandList(items []syntax.Operand, t syntax.Type, renames Renames) string {
	text := func(i int) string { return strings.TrimPrefix(Operand(&items[i], t, renames), "the address of ") }
	if len(items) > listedInFull && text(0) == text(len(items)-1) {
		return fmt.Sprintf("%d values", len(items))
	} else if len(items) > listedInFull {
		return text(0) + " … " + text(len(items)-1)
	}
	texts := make([]string, len(items))
	for i := range items {
		texts[i] = text(i)
	}
	return strings.Join(texts, ", ")
}
