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

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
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

// Instruction explains an instruction. For an opcode that it has no phrase for, it says so and returns false.
func Instruction(in *syntax.Instruction, renames Renames) (Words, bool) {
	template, known := phraseFor(in)
	if !known {
		return Words{Text: "`" + in.Op + "` is not an instruction that Warpglass knows"}, false
	}
	s := sentence{in, renames}
	text := s.fill(template)
	if in.Guard != nil {
		condition := " is true, "
		if in.Guard.Not {
			condition = " is false, "
		}
		text = "if " + renames.Name(in.Guard.Name) + condition + text
	}
	return Words{Text: text, Details: s.details()}, true
}

// phrase is a template for the instructions that match its key: an opcode, then modifiers that must all be
// present. In place of a modifier, "=N" asks for N operands, "float" for a floating-point first type, and
// "{N" for a vector as operand N. The first phrase that matches is used.
//
// In the text, <0> is an operand, <name> a slot, [[…]] is dropped if an operand in it is absent, and a final →
// stands for ", into <0>".
type phrase struct{ key, text string }

var phrasesByOp = sync.OnceValue(func() map[string][]phrase {
	byOp := map[string][]phrase{}
	for _, p := range slices.Concat(arithmeticPhrases, videoPhrases(), memoryPhrases, controlPhrases, matrixPhrases) {
		op, needs, _ := strings.Cut(p.key, ".")
		byOp[op] = append(byOp[op], phrase{needs, p.text})
	}
	return byOp
})

func phraseFor(in *syntax.Instruction) (string, bool) {
	for _, p := range phrasesByOp()[in.Op] {
		if Matches(in, p.key) {
			return p.text, true
		}
	}
	return "", false
}

// Matches reports whether an instruction has what a phrase's key asks for after its opcode.
func Matches(in *syntax.Instruction, needs string) bool {
	for need := range strings.SplitSeq(needs, ".") {
		var met bool
		switch {
		case need == "":
			met = true
		case need == "float":
			met = in.Type().Class() == syntax.Float
		case need[0] == '=':
			met = len(in.Operands) == int(need[1]-'0')
		case need[0] == '{':
			at := int(need[1] - '0')
			met = at < len(in.Operands) && in.Operands[at].Kind == syntax.Vector
		default:
			met = in.Has(need)
		}
		if !met {
			return false
		}
	}
	return true
}

// sentence fills a phrase for one instruction.
type sentence struct {
	*syntax.Instruction
	renames Renames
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
		add("."+modifier, Modifier(s.Op, modifier), "")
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
	if len(s.Types) > 1 && position > 0 && (s.Op == "cvt" || s.Op == "set") {
		return s.Types[1]
	}
	return s.Type()
}
