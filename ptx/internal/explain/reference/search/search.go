// Package search finds what people type or paste in the reference.
package search

import (
	"slices"
	"strings"
	"unicode"

	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/explain/annotate"
	"github.com/warpglass/warpglass/ptx/internal/explain/reference"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

// Results are what a search finds.
type Results struct {
	// Terms explain a copied line, special registers, directives and words of CUDA.
	Terms    []explain.Detail   `json:"terms,omitempty"`
	Families []reference.Family `json:"families,omitempty"`
}

var withoutNamespaces = strings.NewReplacer("nvcuda::", "", "wmma::", "", "cuda::", "", "cg::", "")

// longestQuery is more than any one statement.
const longestQuery = 2000

// For finds the instructions that match every word of a query: by name, by a modifier or by a word of the
// summary. Failing that it takes the query for a line of code. A word of CUDA finds what it is compiled to.
func For(query string) Results {
	query = strings.TrimSpace(query[:min(len(query), longestQuery)])
	code, _, _ := strings.Cut(strings.TrimLeft(query, "/"), "//")
	words := strings.FieldsFunc(withoutNamespaces.Replace(code), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("%._:$", r)
	})
	terms, compiled := lookUp(words)
	// A variable or a plain word may be spelt like an opcode, but has no modifiers.
	words = slices.DeleteFunc(words, func(word string) bool { return !isMnemonic(word) })
	dotted := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, ".") })
	if compiled != nil && dotted < 0 && !isMnemonic(query) {
		return Results{terms, reference.Select(compiled[0], func(e *isa.Entry) bool {
			return slices.ContainsFunc(compiled, func(m string) bool { return compilesTo(m, e) })
		})}
	}
	if families := reference.Select(strings.ToLower(query), func(e *isa.Entry) bool { return matches(e, query) }); families != nil {
		return Results{terms, families}
	}
	if len(words) == 0 {
		return Results{Terms: terms}
	}
	mnemonic := words[max(dotted, 0)]
	entry := isa.Lookup(syntax.NewMnemonic(mnemonic))
	return Results{append(inWords(code, mnemonic), terms...), reference.Select(mnemonic, func(e *isa.Entry) bool {
		return e == entry || entry == nil && opcode(e.Name) == opcode(mnemonic)
	})}
}

func compilesTo(mnemonic string, e *isa.Entry) bool {
	return (strings.HasPrefix(mnemonic+".", e.Name+".") || strings.HasPrefix(e.Name, mnemonic+".")) && matches(e, mnemonic)
}

func opcode(mnemonic string) string {
	op, _, _ := strings.Cut(mnemonic, ".")
	return op
}

func isMnemonic(word string) bool { return isa.Entries(opcode(word)) != nil }

// inWords explains a copied line, if it is a sound instruction.
func inWords(code, mnemonic string) []explain.Detail {
	document, err := reading.Open([]byte(strings.TrimRight(code, "; \t") + ";"))
	if err != nil || slices.ContainsFunc(document.Messages(), func(d reading.Diagnostic) bool { return d.Severity == "error" }) {
		return nil
	}
	for _, statement := range annotate.Statements(document, 1, 1, nil) {
		if statement.Title == mnemonic {
			return []explain.Detail{{Term: "This line", Text: statement.Text}}
		}
	}
	return nil
}

// lookUp returns the glossary's terms among some words, and the instructions that those mention.
func lookUp(words []string) (terms []explain.Detail, mnemonics []string) {
	glossary := explain.Glossary()
	for _, word := range words {
		word = word[:1] + opcode(word[1:]) // %tid.x is listed as %tid
		for _, term := range glossary {
			parts := strings.Split(term.Text, "`")
			term.Text = strings.Join(parts, "")
			if !isTerm(word, term.Term, len(words) == 1) || slices.ContainsFunc(terms, func(t explain.Detail) bool { return t.Text == term.Text }) {
				continue
			}
			term.Term = strings.TrimSuffix(term.Term, "*")
			if strings.HasPrefix(word, term.Term) {
				term.Term = word
			}
			terms = append(terms, term)
			for i := 1; i < len(parts); i += 2 {
				mnemonics = append(mnemonics, parts[i])
			}
		}
	}
	return terms, mnemonics
}

// isTerm is lenient with a word that is typed alone: it may be unfinished, or lack its case or its leading mark.
func isTerm(word, term string, alone bool) bool {
	const marks = "%._"
	term, open := strings.CutSuffix(term, "*")
	if alone && !isMnemonic(word) {
		word, term = strings.ToLower(word), strings.ToLower(term)
		if strings.ContainsAny(word[:1], marks) && len(word) > 2 && strings.HasPrefix(term, word) {
			return true
		}
		if !strings.ContainsAny(word[:1], marks) {
			term = strings.Trim(term, marks)
		}
	}
	return word == term || open && strings.HasPrefix(word, term)
}

func matches(e *isa.Entry, query string) bool {
	prose := " " + strings.ToLower(e.Summary+" "+e.Family.Title)
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		op, modifiers, dotted := strings.Cut(word, ".")
		switch {
		case strings.HasPrefix(e.Name, word), !dotted && (strings.Contains(e.Name, word) || strings.Contains(prose, " "+word) || takes(e, word)):
		case dotted && (op == "" || strings.HasPrefix(e.Name+".", op+".")) && takes(e, modifiers):
		default:
			return false
		}
	}
	return true
}

// takes reports whether one form has all these modifiers, of which the last may be unfinished.
func takes(e *isa.Entry, modifiers string) bool {
	parts := strings.Split(modifiers, ".")
	return slices.ContainsFunc(e.Forms(), func(form *isa.Form) bool {
		for i, part := range parts {
			if form.Unlisted || !has(form, part, i == len(parts)-1) {
				return false
			}
		}
		return true
	})
}

func has(form *isa.Form, modifier string, unfinished bool) bool {
	for _, slot := range form.Slots {
		for _, choice := range slot.Choices {
			if name := strings.ToLower(choice.Name); name == modifier || unfinished && strings.HasPrefix(name, modifier) {
				return true
			}
		}
	}
	return false
}
