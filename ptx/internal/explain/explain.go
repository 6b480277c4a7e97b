// Package explain puts PTX into plain words.
//
// A sentence is composed rather than stored: a phrase is chosen by the opcode and the few modifiers that
// change what it does, and its slots are filled from the types, modifiers and operands. The modifiers that
// only qualify the action (rounding, caching, ordering) become separate details, so the sentence stays short.
package explain

import (
	"slices"
	"strings"
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// Words explains one instruction, directive, declaration or operand.
type Words struct {
	Text    string   `json:"text"`
	Details []Detail `json:"details,omitempty"`
	Manual  string   `json:"manual,omitempty"` // the address of its section in NVIDIA's manual
}

// Detail explains one part of a statement: a modifier, a literal or a special register.
type Detail struct {
	Term   string `json:"term"`
	Text   string `json:"text"`
	Manual string `json:"manual,omitempty"`
}

// Renames maps a register's or variable's name to the one that the user prefers.
type Renames map[string]string

// Name returns what to call a register or variable.
func (r Renames) Name(name string) string {
	if renamed := r[name]; renamed != "" {
		return renamed
	}
	return name
}

// Instruction explains an instruction. One that has no phrase gets its summary from the instruction table.
func Instruction(in *ir.Instruction, renames Renames) Words {
	s := sentence{in, renames}
	text := s.fill(phrasebook().Find(in))
	switch {
	case text == "" && in.Entry == nil:
		name, _, _ := strings.Cut(in.Text, ".")
		if in.Root != op.Unknown {
			name = in.Text
		}
		return Words{Text: "`" + name + "` is not an instruction that Warpglass knows"}
	case text == "":
		text = s.summary()
	}
	if in.Guard != nil {
		condition := " is true, "
		if in.Guard.Not {
			condition = " is false, "
		}
		text = "if " + renames.Name(in.Guard.Name) + condition + text
	}
	return Words{Text: text, Details: s.details()}
}

// In a phrase, <0> is an operand, <name> a slot, [[…]] is dropped if an operand in it is absent, and a final →
// stands for ", into <0>".
var phrasebook = sync.OnceValue(func() Phrasebook {
	return NewPhrasebook(slices.Concat(arithmeticPhrases, videoPhrases(), memoryPhrases, controlPhrases, matrixPhrases))
})

// sentence fills a phrase for one instruction.
type sentence struct {
	*ir.Instruction
	renames Renames
}

func (s sentence) summary() string {
	text, sources := strings.ToLower(s.Entry.Summary[:1])+strings.TrimSuffix(s.Entry.Summary[1:], "."), s.Operands
	var into string
	if len(sources) > 0 && s.Access(0)&isa.Write != 0 {
		sources, into = sources[1:], s.fill("→")
	}
	if len(sources) > 0 {
		text += ", given " + operandList(sources, s.Type(), s.renames)
	}
	return text + into
}

func (s sentence) fill(template string) string {
	template = strings.Replace(template, "→", ", into <0>", 1)
	var out strings.Builder
	for template != "" {
		required, rest, _ := strings.Cut(template, "[[")
		optional, rest, _ := strings.Cut(rest, "]]")
		text, _ := s.fillSlots(required)
		out.WriteString(text)
		if text, complete := s.fillSlots(optional); complete {
			out.WriteString(text)
		}
		template = rest
	}
	return out.String()
}

func (s sentence) fillSlots(template string) (text string, complete bool) {
	var out strings.Builder
	complete = true
	for template != "" {
		before, rest, found := strings.Cut(template, "<")
		out.WriteString(before)
		if !found {
			break
		}
		var name string
		name, template, _ = strings.Cut(rest, ">")
		value := s.slot(name)
		if value == "" {
			value, complete = "?", false
		}
		out.WriteString(value)
	}
	return out.String(), complete
}

func (s sentence) details() []Detail {
	var details []Detail
	add := func(term, text, manual string) {
		if text != "" && !slices.ContainsFunc(details, func(d Detail) bool { return d.Term == term }) {
			details = append(details, Detail{term, text, manual})
		}
	}
	for _, modifier := range s.Modifiers {
		add("."+modifier.String(), describeModifier(s.Form, modifier), "")
	}
	for i := range s.Operands {
		s.Operands[i].Walk(func(o *syntax.Operand) {
			switch o.Kind {
			case syntax.Special:
				add(Operand(o, syntax.NoType, nil), Special(o.Name, o.Selector), specialManual(o.Name))
			case syntax.Int, syntax.Float32, syntax.Float64:
				add(literalTerm(o), Literal(o, s.operandType(i)), "")
			}
		})
	}
	return details
}

// operandType returns the type in which to read a literal at a position.
func (s sentence) operandType(position int) syntax.Type {
	if len(s.Types) > 1 && position > 0 && s.Root.In(op.Cvt, op.Set) {
		return s.Types[1]
	}
	return s.Type()
}
