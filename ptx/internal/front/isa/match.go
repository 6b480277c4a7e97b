package isa

import (
	"slices"
	"strings"
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Signature is one list of operands that a mnemonic takes.
type Signature struct {
	Form     *Form
	Operands []Operand
	Features []Feature
	Ignored  string // as in Fit
}

// Feature is a part of an instruction that not every version and target has.
type Feature struct {
	Modifier, Operand string // both empty for the form itself
	Need
}

// Fit says how a mnemonic's modifiers fall into a form's slots.
type Fit struct {
	Form    *Form
	Chosen  []*Choice // by slot; nil for an empty one
	Extra   []int     // indices of the modifiers that found no slot
	Missing []*Slot   // required and empty
	Ignored string    // a modifier that found no slot, but that ptxas lets pass
}

// orderedKind groups the modifiers whose order among themselves carries meaning. Zero is any other.
func orderedKind(modifier string) int {
	switch {
	case syntax.TypeNamed(modifier) != syntax.NoType:
		return 1
	case modifier == "row" || modifier == "col":
		return 2
	case syntax.SpaceNamed(modifier) != syntax.Generic:
		return 3
	}
	return 0
}

// repeatable are the modifiers that ptxas lets stand twice.
var repeatable = []string{"sat", "sync", "approx", "cc", "relu", "satfinite", "uni"}

func (e *Entry) ignores(m *syntax.Mnemonic, index int) bool {
	modifier := m.Modifiers[index]
	return slices.Contains(e.ignored, modifier) || slices.Contains(e.ignored, stem(modifier)) ||
		slices.Contains(repeatable, modifier) && slices.Contains(m.Modifiers[:index], modifier) ||
		modifier == "pred" && !slices.Contains(m.Types, syntax.Pred)
}

// Fit puts each modifier into the first free slot that takes it.
func (f *Form) Fit(m *syntax.Mnemonic) Fit {
	fit := Fit{Form: f, Chosen: make([]*Choice, len(f.Slots))}
	var next [4]int
	for i, modifier := range m.Modifiers {
		kind := orderedKind(modifier)
		switch slot := fit.place(modifier, next[kind]); {
		case slot >= 0 && kind != 0:
			next[kind] = slot + 1
		case slot >= 0:
		case f.Entry.ignores(m, i):
			fit.Ignored = modifier
		default:
			fit.Extra = append(fit.Extra, i)
		}
	}
	for i := range f.Slots {
		partnered := f.Slots[i].Tied && fit.Chosen[i-1] != nil || i+1 < len(f.Slots) && f.Slots[i+1].Tied && fit.Chosen[i+1] != nil
		if fit.Chosen[i] == nil && (!f.Slots[i].Optional || partnered) {
			fit.Missing = append(fit.Missing, &f.Slots[i])
		}
	}
	return fit
}

func (fit *Fit) place(modifier string, from int) int {
	for i := from; i < len(fit.Chosen); i++ {
		if fit.Chosen[i] == nil {
			fit.Chosen[i] = fit.Form.Slots[i].Find(modifier)
			if fit.Chosen[i] != nil {
				return i
			}
		}
	}
	return -1
}

// Exact reports whether every modifier has its slot and every required slot its modifier.
func (fit Fit) Exact() bool { return fit.Extra == nil && fit.Missing == nil }

// Lead returns how the mnemonic must start, since ptxas reads a name such as "mul.lo" as one word.
// The fit must be exact.
func (fit Fit) Lead() string {
	switch e := fit.Form.Entry; {
	case e.flags.Has(anyOrder):
		return ""
	case e.flags.Has(leading) && syntax.SpaceNamed(fit.Chosen[len(e.parts)].Name) == syntax.Generic:
		return e.Name + "." + fit.Chosen[len(e.parts)].Name
	default:
		return e.Name
	}
}

// Match returns every operand list that the mnemonic takes, in any version and on any target.
// The result is shared, and must not be changed.
func Match(m *syntax.Mnemonic) []Signature { return resolve(m).signatures }

type resolution struct {
	entry      *Entry
	signatures []Signature
}

// resolved keeps valid mnemonics from one module, and one keystroke, to the next.
var resolved = struct {
	sync.Mutex
	byText map[string]resolution
}{byText: map[string]resolution{}}

func resolve(m *syntax.Mnemonic) resolution {
	const mostKept = 4096
	resolved.Lock()
	defer resolved.Unlock()
	r, known := resolved.byText[m.Text]
	if known {
		return r
	}
	r.signatures = search(m)
	if r.signatures == nil {
		return resolution{entry: longestNamedBy(m)}
	}
	r.entry = r.signatures[0].Form.Entry
	if len(resolved.byText) == mostKept {
		clear(resolved.byText)
	}
	resolved.byText[strings.Clone(m.Text)] = r // a copy lets the document be freed
	return r
}

func search(m *syntax.Mnemonic) []Signature {
	var signatures []Signature
	for _, e := range Entries(m.Op) {
		if !e.namedBy(m) || !e.mayTake(m) {
			continue
		}
		for _, form := range e.Forms() {
			if fit := form.Fit(m); fit.Exact() && strings.HasPrefix(m.Text, fit.Lead()) {
				signatures = append(signatures, fit.signatures(m)...)
			}
		}
	}
	// A form that heeds every modifier goes before one that lets some pass.
	slices.SortStableFunc(signatures, func(a, b Signature) int { return min(len(a.Ignored), 1) - min(len(b.Ignored), 1) })
	return signatures
}

// mayTake spares a misspelt mnemonic the search through every form.
func (e *Entry) mayTake(m *syntax.Mnemonic) bool {
	e.Forms()
	for i, modifier := range m.Modifiers {
		if !e.takes[modifier] && !e.ignores(m, i) {
			return false
		}
	}
	return true
}

// signatures returns one signature for each choice of the optional operands, the shortest first.
func (fit Fit) signatures(m *syntax.Mnemonic) []Signature {
	base := Signature{Form: fit.Form, Ignored: fit.Ignored, Features: []Feature{{Need: fit.Form.Need}}}
	for _, choice := range fit.Chosen {
		if choice != nil && choice.Need.Version != 0 {
			base.Features = append(base.Features, Feature{Modifier: choice.Name, Need: choice.Need})
		}
	}
	all := []Signature{base}
	for _, operand := range fit.Form.Operands {
		if !operand.presentIn(m) {
			continue
		}
		operand = operand.resolved(m)
		for i, s := range all {
			s.Operands = append(slices.Clip(s.Operands), operand)
			if operand.Need.Version != 0 {
				s.Features = append(slices.Clip(s.Features), Feature{Operand: operand.Name, Need: operand.Need})
			}
			if operand.Optional {
				all = append(all, s)
			} else {
				all[i] = s
			}
		}
	}
	return all
}

// GoneIn reports whether the form was removed by that version for that target.
func (f *Form) GoneIn(version syntax.Version, arch Arch) bool {
	return f.Removed.Version != 0 && version >= f.Removed.Version && f.Removed.RunsOn(arch)
}
