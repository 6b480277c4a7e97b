package names

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Closest returns the symbols that a name fits best, each once.
func Closest(name string, symbols []string) []string {
	var byFit [3][]string
	typed := tokens(strings.ReplaceAll(name, "<…>", ""))
	for len(typed) > 1 && (typed[0] == "__global__" || typed[0] == "void" || typed[0] == "::") {
		typed = typed[1:]
	}
	for _, symbol := range symbols {
		full := Full(symbol)
		bare, _ := withoutSignature(full)
		_, parameters, _ := strings.Cut(strings.ReplaceAll(full, anonymous, ""), bare+"(")
		switch {
		case full == name:
			byFit[0] = append(byFit[0], symbol)
		case slices.Equal(typed, tokens(bare)) && !strings.Contains(name, "…"):
			byFit[1] = append(byFit[1], symbol)
		case len(typed) > 0 && abbreviates(typed, tokens(bare+"("+parameters)):
			byFit[2] = append(byFit[2], symbol)
		}
	}
	for _, fitting := range byFit {
		if fitting != nil {
			slices.Sort(fitting)
			return slices.Compact(fitting)
		}
	}
	return nil
}

// tokens splits a C++ name, and drops what people and demanglers write in different ways: 256u, (int)256
// and 256 are one, as are true and (bool)1, and const T* and T const*.
func tokens(name string) (all []string) {
	inWord := func(c rune) bool { return c == '_' || c == '$' || unicode.IsLetter(c) || unicode.IsDigit(c) }
	opened := -1
	for rest := strings.ReplaceAll(name, anonymous, ""); rest != ""; {
		size := max(len(rest)-len(strings.TrimLeftFunc(rest, inWord)), 1)
		if strings.HasPrefix(rest, "::") {
			size = 2
		}
		token := rest[:size]
		rest = rest[size:]
		switch {
		case token == " " || token == "const" || token == "int" && len(all) > 0 && all[len(all)-1] == "unsigned":
			continue
		case token == ")" && opened >= 0 && rest != "" && strings.Contains("-0123456789", rest[:1]):
			all, opened = all[:opened], -1
			continue
		case token == "(":
			opened = len(all)
		case token == "true":
			token = "1"
		case token == "false":
			token = "0"
		case unicode.IsDigit(rune(token[0])):
			token = strings.TrimRight(token, "uUlL")
		}
		all = append(all, token)
	}
	return all
}

// abbreviates reports whether typed is whole, less any of its qualifiers, lists of template arguments
// and ABI tags, and perhaps less its parameters.
func abbreviates(typed, whole []string) bool {
	for len(whole) > 0 {
		switch rest := afterBrackets(whole[1:]); {
		case len(typed) > 0 && typed[0] == whole[0] && startsWith(afterBrackets(typed[1:]), "::") == startsWith(rest, "::"):
			typed, whole = typed[1:], whole[1:]
			if !startsWith(typed, "<") && !startsWith(typed, "[") {
				whole = rest
			}
		case startsWith(rest, "::"):
			whole = rest[1:]
		default:
			return len(typed) == 0 && whole[0] == "("
		}
	}
	return len(typed) == 0
}

func startsWith(tokens []string, token string) bool { return len(tokens) > 0 && tokens[0] == token }

// afterBrackets passes over the <…> and […] that tokens start with.
func afterBrackets(tokens []string) []string {
	depth := 0
	for i, token := range tokens {
		switch {
		case token == "<" || token == "[":
			depth++
		case depth == 0:
			return tokens[i:]
		case token == ">" || token == "]":
			depth--
		}
	}
	return nil
}

// ToldApart lists symbols in the shortest form in which they all differ.
func ToldApart(symbols []string) (listed []string) {
	const most = 20
	for _, form := range []func(string) string{Bare, Full, strings.Clone} {
		listed = nil
		for _, symbol := range symbols {
			listed = append(listed, form(symbol))
		}
		slices.Sort(listed)
		if listed = slices.Compact(listed); len(listed) == len(symbols) {
			break
		}
	}
	if len(listed) > most {
		return append(listed[:most], fmt.Sprintf("and %d more", len(listed)-most))
	}
	return listed
}
