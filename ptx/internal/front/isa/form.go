package isa

import (
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Form is one way to write an instruction: which modifiers it takes, and then which operands.
type Form struct {
	Entry    *Entry
	Slots    []Slot
	Operands []Operand
	Need     Need
	Removed  Need // the form is gone where both the version and the target reach this; zero if never
	Unlisted bool // ptxas takes it, though the manual does not have it
}

// Slot is the place of one modifier.
type Slot struct {
	Choices  []Choice
	Optional bool
	Tied     bool     // optional together with the slot before: both are filled or neither
	Patterns []string // the choices as a reader wants them, with ranges such as m64n[8-256/8]k16 left folded
}

// Choice is a modifier that can fill a slot.
type Choice struct {
	Name string
	Need Need
}

// Find returns the choice of that name, or nil.
func (s *Slot) Find(name string) *Choice {
	for i := range s.Choices {
		if s.Choices[i].Name == name {
			return &s.Choices[i]
		}
	}
	return nil
}

// Forms returns the ways to write the instruction.
func (e *Entry) Forms() []*Form {
	e.read.Do(func() {
		e.takes = map[string]bool{}
		for _, line := range e.lines {
			form := readForm(e, line)
			e.forms = append(e.forms, form)
			for _, slot := range form.Slots {
				for _, choice := range slot.Choices {
					e.takes[choice.Name] = true
				}
			}
		}
	})
	return e.forms
}

func readForm(e *Entry, line string) *Form {
	f := &Form{Entry: e}
	line, f.Unlisted = strings.CutPrefix(line, "~ ")
	line, removed, _ := strings.Cut(line, " !")
	line, need, _ := strings.Cut(line, " @")
	f.Need, f.Removed = readNeed(need), readNeed(removed)
	mnemonic, operands, _ := strings.Cut(line, " ")
	_, f.Slots = readSlots(mnemonic)
	f.Operands = knownOperands.of(operands, readOperands)
	return f
}

func readOperands(list string) []Operand {
	if list == "" {
		return nil
	}
	operands := make([]Operand, 0, strings.Count(list, ", ")+1)
	for text := range strings.SplitSeq(list, ", ") {
		operands = append(operands, readOperand(text))
	}
	return operands
}

// known keeps what parts of forms have been read as. Forms repeat one another, and every command reads some as it starts.
type known[T any] struct{ byText sync.Map }

var (
	knownOperands known[[]Operand]
	knownSlots    known[Slot]
)

func (k *known[T]) of(text string, read func(string) T) T {
	value, has := k.byText.Load(text)
	if !has {
		value, _ = k.byText.LoadOrStore(text, read(text))
	}
	return value.(T)
}

func readSlot(alternatives string) (s Slot) {
	s.add(alternatives, "")
	return s
}

// readSlots cuts "add{.sat}.$int" into its first word and its slots.
func readSlots(text string) (string, []Slot) {
	word := text[:slotLength(text)]
	slots := slices.Grow([]Slot(nil), strings.Count(text, "."))
	inBraces := false
	for text = text[len(word):]; text != ""; {
		optional := text[0] == '{' || inBraces
		text = strings.TrimLeft(text, "{.")
		length := slotLength(text)
		slot := knownSlots.of(text[:length], readSlot)
		slot.Optional, slot.Tied = optional, inBraces
		slots = append(slots, slot)
		rest, closed := strings.CutPrefix(text[length:], "}")
		text, inBraces = rest, slot.Optional && !closed
	}
	return word, slots
}

func slotLength(text string) int {
	for i := range len(text) {
		inVersion := i >= 2 && text[i-2] == '@'
		if text[i] == '{' || text[i] == '}' || text[i] == '.' && !inVersion {
			return i
		}
	}
	return len(text)
}

// add takes alternatives such as "f32|$half@4.2". One without a need of its own inherits its set's.
func (s *Slot) add(alternatives, inherited string) {
	for alternative := range strings.SplitSeq(alternatives, "|") {
		name, need, found := strings.Cut(alternative, "@")
		if !found {
			need = inherited
		}
		if set, isSet := strings.CutPrefix(name, "$"); isSet {
			s.add(table().set(set), need)
			continue
		}
		s.Patterns = append(s.Patterns, name)
		for _, unfolded := range unfold(name) {
			s.Choices = append(s.Choices, Choice{unfolded, readNeed(need)})
		}
	}
}

// unfold spells out each [first-last] or [first-last/step] of a pattern.
func unfold(pattern string) []string {
	before, rest, found := strings.Cut(pattern, "[")
	if !found {
		return []string{pattern}
	}
	inside, after, _ := strings.Cut(rest, "]")
	numbers := []int{0, 0, 1}
	for i, text := range strings.FieldsFunc(inside, func(r rune) bool { return r == '-' || r == '/' }) {
		numbers[i] = must(strconv.Atoi(text))
	}
	var names []string
	for n := numbers[0]; n <= numbers[1]; n += numbers[2] {
		for _, tail := range unfold(after) {
			names = append(names, before+strconv.Itoa(n)+tail)
		}
	}
	return names
}

// Modifiers returns every modifier that some form of the opcode takes, in the table's order.
func Modifiers(op string) []string {
	var names []string
	for _, e := range Entries(op) {
		for _, form := range e.Forms() {
			for _, slot := range form.Slots {
				for _, choice := range slot.Choices {
					if !slices.Contains(names, choice.Name) {
						names = append(names, choice.Name)
					}
				}
			}
		}
	}
	return names
}
