package explain

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Glossary explains, out of any context, the words of PTX and CUDA that are not instructions. A term that ends
// in * stands for all that start so, and the instructions that a text mentions stand in backquotes.
func Glossary() []Detail {
	terms := []Detail{
		{".entry", Function(&syntax.Function{Entry: true}).Text, DirectiveManual("entry")},
		{".func", Function(&syntax.Function{HasBody: true}).Text, DirectiveManual("func")},
		{".reg", "declares virtual registers; ptxas maps those in use to real ones", spaceManual(syntax.RegSpace)},
		{".align", "a variable's address is a multiple of this many bytes", DirectiveManual("align")},
		{"warpSize", specials["WARP_SZ"].text, specialManual("WARP_SZ")},
	}
	for name := range specials {
		term := name
		if name == "%pm" || name == "%envreg" {
			term += "*"
		}
		terms = append(terms, Detail{term, Special(name, ""), specialManual(name)})
	}
	placeholders := strings.NewReplacer("<0>", "X", "<1>", "Y", "<all>", "X, Y, …", "<shape>", "X×Y×Z")
	for name, text := range directives {
		terms = append(terms, Detail{"." + name, placeholders.Replace(text), DirectiveManual(name)})
	}
	for name, text := range linkages {
		terms = append(terms, Detail{"." + name, "of a function or variable: " + text, DirectiveManual(name)})
	}
	for space, text := range lifetimes {
		if text != "" {
			space := syntax.Space(space)
			terms = append(terms, Detail{"." + space.String(), "a state space: " + text, spaceManual(space)})
		}
	}
	for _, c := range constructs {
		for word := range strings.FieldsSeq(c.words) {
			terms = append(terms, Detail{Term: word, Text: "in CUDA: " + c.text})
		}
	}
	slices.SortFunc(terms, func(a, b Detail) int { return strings.Compare(a.Term, b.Term) })
	return terms
}
