package ir

import (
	"fmt"
	"strings"
)

// Print writes the form for tests and people to read. A value is its register's name and its number,
// and an instruction shows the values of its Defs and Uses in place of its operands.
func (s *SSA) Print() string {
	var text strings.Builder
	for _, block := range s.function.Graph.Order {
		fmt.Fprintf(&text, "block %d:\n", block)
		for v := s.Spans[block].First; v < s.Spans[block].End; v++ {
			switch value := &s.Values[v]; value.Kind {
			case HeadValue:
				text.WriteString(s.line(s.Results(value.Instr), s.function.Code[value.Instr].print(), value.Args))
			case MergeValue:
				text.WriteString(s.line([]int32{v}, "merge", value.Args))
			case PhiValue:
				text.WriteString(s.line([]int32{v}, "phi", value.Args))
			}
		}
	}
	return text.String()
}

func (s *SSA) line(results []int32, what string, args []int32) string {
	names := func(values []int32) (list string) {
		for _, v := range values {
			list += fmt.Sprintf(" %s#%d", s.function.RegisterName(s.Values[v].Reg), v)
		}
		return list
	}
	if results != nil {
		what = "= " + what
	}
	return " " + names(results) + " " + what + names(args) + "\n"
}

func (f *Form) print() string {
	text := f.Op.String()
	if f.Modifiers != nil {
		text += fmt.Sprint(f.Modifiers)
	}
	for _, t := range f.Types {
		text += "." + t.String()
	}
	return text
}
