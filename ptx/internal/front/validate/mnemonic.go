package validate

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// rule is what the table says of one mnemonic in this module.
type rule struct {
	isa.Info
	options []option // those that the header allows come first
	wrong   *problem // why there are none, with a span that counts from the mnemonic's start
}

type option struct {
	*isa.Signature
	lack string // the whole message, if the header does not allow it
}

func (c *checker) ruleFor(m *syntax.Mnemonic) rule {
	r := rule{Info: isa.Describe(m)}
	var unavailable []option
	signatures := isa.Match(m)
	for i := range signatures {
		s := &signatures[i]
		switch o := (option{s, c.lackOf(m, s)}); {
		case c.isGone(s.Form) && r.Flags.Has(isa.Deprecated):
			o.lack = fmt.Sprintf("from PTX %s on, %s no longer exists for %s; write %[2]s.sync and add a mask of the lanes, such as 0xffffffff",
				s.Form.Removed.Version, m.Op, s.Form.Removed.Targets())
			unavailable = append(unavailable, o)
		case c.isGone(s.Form):
		case o.lack != "":
			unavailable = append(unavailable, o)
		default:
			r.options = append(r.options, o)
		}
	}
	r.options = append(r.options, unavailable...)
	return r
}

// isGone takes a fragment for today's PTX, except that it may use an instruction of older GPUs.
func (c *checker) isGone(f *isa.Form) bool {
	if c.version == 0 {
		return f.Removed.Version != 0 && !f.Entry.Has(isa.Deprecated)
	}
	return f.GoneIn(c.version, c.arch)
}

func (c *checker) lackOf(m *syntax.Mnemonic, s *isa.Signature) string {
	for _, feature := range s.Features {
		switch lack := c.lacks(feature.Need); {
		case lack == "":
		case feature.Modifier != "":
			return fmt.Sprintf(".%s on %s %s", feature.Modifier, s.Form.Entry.Name, lack)
		case feature.Operand != "":
			return fmt.Sprintf("the %s operand of %s %s", feature.Operand, s.Form.Entry.Name, lack)
		default:
			return m.Text + " " + lack
		}
	}
	if m.Op != "ld" && m.Op != "st" {
		return ""
	}
	if bits := m.VectorLength() * m.Type().Bits(); bits > 128 {
		if lack := c.lacks(isa.Need{Version: 88, Archs: []isa.Arch{{SM: 100}}}); lack != "" {
			return fmt.Sprintf("moving %d bits at once %s", bits, lack)
		}
	}
	return ""
}

// foreignWords maps what other assemblers and languages say to PTX's word for it.
var foreignWords = map[string]string{
	"jmp": "bra", "jump": "bra", "br": "bra", "goto": "bra", "return": "ret", "load": "ld", "store": "st", "move": "mov",
	"cmp": "setp", "sel": "selp", "select": "selp", "mod": "rem", "exp": "ex2", "exp2": "ex2", "log": "lg2", "log2": "lg2",
	"fmad": "fma", "ffma": "fma", "imad": "mad", "fadd": "add", "iadd": "add", "fmul": "mul", "atomic": "atom", "sync": "bar.sync",
	"gte": "ge", "lte": "le", "i8": "s8", "i16": "s16", "i32": "s32", "i64": "s64", "int": "s32", "float": "f32", "double": "f64",
}

var opcodes = sync.OnceValue(isa.Opcodes)

func (c *checker) guess(word string, candidates []string) string {
	if meant := foreignWords[strings.ToLower(word)]; meant != "" && (meant == "bar.sync" || slices.Contains(candidates, meant)) {
		return meant
	}
	return c.closest(word, slices.Values(candidates))
}

func didYouMean(prefix, meant string) string {
	if meant == "" {
		return ""
	}
	return "; did you mean '" + prefix + meant + "'?"
}

// modifierSpan counts from the start of the mnemonic.
func modifierSpan(m *syntax.Mnemonic, index int) syntax.Span {
	start := len(m.Op)
	for _, modifier := range m.Modifiers[:index] {
		start += 1 + len(modifier)
	}
	return syntax.Span{Start: int32(start), End: int32(start + 1 + len(m.Modifiers[index]))}
}

// explain says why no form takes a mnemonic, by way of the forms that come nearest.
func (c *checker) explain(m *syntax.Mnemonic) *problem {
	if isa.Entries(m.Op) == nil {
		return problemf(syntax.Span{End: int32(len(m.Op))}, "'%s' is not a PTX instruction%s",
			syntax.Shorten(m.Op), didYouMean("", c.guess(m.Op, opcodes())))
	}
	whole, text := syntax.Span{End: int32(len(m.Text))}, syntax.Shorten(m.Text)
	nearest := c.nearestFits(m)
	if len(nearest) == 0 {
		return problemf(whole, "no form of %s is written as '%s'", m.Op, text)
	}
	fit, wanted := nearest[0], wantedModifiers(nearest)
	switch {
	case fit.Exact():
		return problemf(whole, "%s is one word to ptxas, so the other modifiers must follow it", fit.Lead())
	case fit.Extra == nil:
		return problemf(whole, "%s needs %s%s", text, kindOf(wanted), oneOf(".", wanted))
	}
	index := fit.Extra[0]
	span, modifier, known := modifierSpan(m, index), m.Modifiers[index], isa.Modifiers(m.Op)
	if !slices.Contains(known, modifier) && syntax.TypeNamed(modifier) == syntax.NoType && syntax.SpaceNamed(modifier) == syntax.Generic {
		if meant := c.guess(modifier, slices.Concat(wanted, known)); meant != "" || wanted == nil {
			return problemf(span, "%s has no modifier '.%s'%s", m.Op, syntax.Shorten(modifier), didYouMean(".", meant))
		}
	}
	if slices.Index(m.Modifiers, modifier) < index && orderless(modifier) {
		return problemf(span, "'.%s' stands twice", syntax.Shorten(modifier))
	}
	rest := syntax.Shorten(m.Text[:span.Start] + m.Text[span.End:])
	if wanted == nil {
		return problemf(span, "%s does not take '.%s'%s", rest, syntax.Shorten(modifier), reason(m, modifier))
	}
	return problemf(span, "%s does not take '.%s'; it needs %s%s", rest, syntax.Shorten(modifier), kindOf(wanted), oneOf(".", wanted))
}

func orderless(modifier string) bool { return syntax.TypeNamed(modifier) == syntax.NoType }

func reason(m *syntax.Mnemonic, modifier string) string {
	switch {
	case modifier == "const":
		return ": constant memory is read-only"
	case modifier == "local" && (m.Op == "atom" || m.Op == "red"):
		return ": atomics work on global and shared memory only"
	}
	return ""
}

// nearestFits returns the forms that the fewest changes would make fit. People are surer of their
// types than of other modifiers, so changing a type counts for more.
func (c *checker) nearestFits(m *syntax.Mnemonic) []isa.Fit {
	const longestMnemonic = 32
	if len(m.Modifiers) > longestMnemonic || !c.list.WantsHints() {
		return nil
	}
	var nearest []isa.Fit
	lowest := 0
	for _, e := range isa.Entries(m.Op) {
		for _, form := range e.Forms() {
			if c.isGone(form) || form.Unlisted {
				continue
			}
			fit := form.Fit(m)
			cost := 2 * len(fit.Missing)
			for _, index := range fit.Extra {
				cost += 3
				if !orderless(m.Modifiers[index]) {
					cost += 3
				}
			}
			if nearest == nil || cost < lowest {
				nearest, lowest = nil, cost
			}
			if cost == lowest {
				nearest = append(nearest, fit)
			}
		}
	}
	return nearest
}

// wantedModifiers lists what could fill the first gap, over all the forms that are equally near.
func wantedModifiers(fits []isa.Fit) []string {
	var names []string
	for _, fit := range fits {
		if fit.Missing == nil || !slices.Equal(fit.Extra, fits[0].Extra) {
			continue
		}
		for _, name := range fit.Missing[0].Patterns {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func kindOf(modifiers []string) string {
	switch {
	case syntax.TypeNamed(modifiers[0]) != syntax.NoType:
		return "a type: "
	case slices.Contains(modifiers, "rn") || slices.Contains(modifiers, "rni"):
		return "a rounding modifier: "
	}
	return ""
}
