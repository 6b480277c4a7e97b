package isa

import "strings"

// OperandsText writes operands by their roles, as "d, [a]{, policy}".
func OperandsText(operands []Operand) string {
	var text strings.Builder
	for i, o := range operands {
		part := o.String()
		if i > 0 {
			part = ", " + part
		}
		if o.Types == nil && (o.Optional || o.With != nil) {
			part = "{" + part + "}"
		}
		text.WriteString(part)
	}
	return text.String()
}

func (o Operand) String() string {
	switch {
	case o.Name == "":
		return "_"
	case o.Shape == Address:
		return "[" + o.Name + "]"
	case o.Shape == Tuple && o.Leeway.Has(MayHaveSampler):
		return "[" + o.Handle + "{, sampler}, " + o.Name + "]"
	case o.Shape == Tuple:
		return "[" + o.Handle + ", " + o.Name + "]"
	case o.Shape == CallList:
		return "(" + o.Name + ")"
	case o.Leeway.Has(MustPair):
		return o.Name + "|p"
	case o.Leeway.Has(MayPair) && o.Name == "p":
		return "p{|q}"
	case o.Leeway.Has(MayPair):
		return o.Name + "{|p}"
	case o.Selector != nil:
		return o.Name + "{.part}"
	}
	return o.Name
}

// String writes the form as the manual would: "add{.sat}.u32|s32 d, a, b".
func (f *Form) String() string {
	text, _, _ := strings.Cut(f.Entry.Name, ".")
	for _, slot := range f.Slots {
		switch choices := "." + strings.Join(slot.Patterns, "|"); {
		case slot.Tied:
			text = strings.TrimSuffix(text, "}") + choices + "}"
		case slot.Optional:
			text += "{" + choices + "}"
		default:
			text += choices
		}
	}
	return strings.TrimSpace(text + " " + OperandsText(f.Operands))
}
