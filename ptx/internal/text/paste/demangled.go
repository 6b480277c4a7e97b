package paste

import (
	"strconv"
	"strings"
)

// Compiler Explorer and c++filt write C++ names where the symbols were, as in
// "[scale(float*, int)_param_0]". Each becomes a short name that PTX allows: "[scale_param_0]".

// renamer gives each function a name of its own.
type renamer struct {
	*rewrite
	kept        int
	bySignature map[string]string
	overloads   map[string]int
}

func shortenDemangledNames(text string) *rewrite {
	if !looksDemangled(head(text)) || recognise(text) != PTX {
		return nil
	}
	r := &renamer{
		rewrite:     &rewrite{in: text, note: "Shortened demangled C++ names to ones that PTX allows."},
		bySignature: map[string]string{}, overloads: map[string]int{},
	}
	for l, c := range classified(text, 0, classifyPTX) {
		if c != neutral {
			r.renameIn(l)
		}
	}
	r.keep(r.kept, len(text))
	return r.rewrite
}

// looksDemangled asks for more than a parenthesis, which may be a mistake to report.
func looksDemangled(text string) bool {
	for l := range lines(text) {
		if !containsAny(l.text, ")", "::") {
			continue
		}
		code := codeOf(l.text)
		if containsAny(code, ")_param_", ") const_param_") || startsFunction(code) && strings.Contains(code, ")(") {
			return true
		}
		if before, _, found := strings.Cut(code, "::"); found && !strings.Contains(before[strings.LastIndexAny(before, " \t")+1:], ".") {
			return true
		}
	}
	return false
}

func codeOf(text string) string {
	for _, mark := range []string{"//", "/*", `"`} {
		text, _, _ = strings.Cut(text, mark)
	}
	return text
}

func startsFunction(code string) bool { return containsAny(code, ".entry", ".func") }

func (r *renamer) renameIn(l line) {
	code := codeOf(l.text)
	isHeading := startsFunction(code)
	for at := 0; at < len(code); {
		wordEnd := skip(code, at, isWord)
		switch word := code[at:wordEnd]; {
		case code[at] == '.' || code[at] == '%' || code[at] == '@' || isDigit(code[at]) || word != "" && strings.HasPrefix(code[wordEnd:], "."):
			at = skip(code, at+1, func(c byte) bool { return isWord(c) || c == '.' || c == ':' })
		case word == "generic" || word == "call":
			at = wordEnd
		case word == "" && !strings.HasPrefix(code[at:], "(anonymous"):
			at++
		default:
			name, last := cppName(code[at:])
			// A heading may end in the empty list of PTX parameters.
			if bare, cut := strings.CutSuffix(name, "()"); isHeading && cut && (strings.HasSuffix(bare, ")") ||
				strings.HasSuffix(bare, " const") || bare == word && r.bySignature[name] == "" && !strings.HasPrefix(code[wordEnd:], "()(")) {
				name = bare
			}
			if containsAny(name, "(", "::", " for ") {
				r.keep(r.kept, l.start+at)
				short := r.shorten(name)
				r.put(short[:min(len(short), len(name))], l.start+at)
				r.kept = l.start + at + len(name)
			}
			at += max(len(name), 1)
			if last {
				return
			}
		}
	}
}

// cppName returns the name that text starts with, which may have spaces and anything in brackets.
// It is the last if it, or a bracket that stays open after it, reaches the end.
func cppName(text string) (name string, last bool) {
	end, depth := 0, 0
	for at := 0; at < len(text); at++ {
		c := text[at]
		switch {
		case strings.HasSuffix(text[:at], "operator") && strings.IndexByte("[<>=+-&|*/%^!", c) >= 0:
			at = skip(text, at+1, func(c byte) bool { return strings.IndexByte("]<>=+-&|", c) >= 0 }) - 1
		case depth == 0 && strings.HasPrefix(text[at:], "(."):
			return text[:end], false
		case strings.HasPrefix(text[at:], "::"), strings.HasPrefix(text[at:], "->"):
			at++
		case c == '(' || c == '<' || c == '{' || strings.HasPrefix(text[at:], "[abi:") || c == '[' && depth > 0:
			depth++
		case depth > 0 && (c == ')' || c == '>' || c == '}' || c == ']'):
			depth--
		case depth == 0 && !isWord(c) && strings.IndexByte(" *&~", c) < 0:
			return text[:end], false
		}
		if depth == 0 && c != ' ' {
			end = at + 1
		}
	}
	return text[:end], true
}

// shorten turns "void ns::f<4>(int)::tile" into "f$tile", and another f into "f$2".
func (r *renamer) shorten(name string) string {
	end := strings.LastIndexByte(name, ')') + 1
	if end == 0 || strings.HasSuffix(name[:end], "namespace)") {
		return strings.Join(strings.FieldsFunc(name, isNoWord), "$")
	}
	if strings.HasPrefix(name[end:], " const") {
		end += len(" const")
	}
	short, known := r.bySignature[name[:end]]
	if !known {
		short = functionName(name[:end])
		r.overloads[short]++
		if r.overloads[short] > 1 {
			short += "$" + strconv.Itoa(r.overloads[short])
		}
		r.bySignature[name[:end]] = short
	}
	if strings.HasPrefix(name[end:], "::") {
		short += "$"
	}
	return short + strings.Join(strings.FieldsFunc(name[end:], isNoWord), "$")
}

func isNoWord(c rune) bool { return c > 'z' || !isWord(byte(c)) }

// functionName returns the last word of a signature that stands before its parameters and outside template arguments.
func functionName(signature string) string {
	signature = strings.ReplaceAll(signature, "(anonymous namespace)", "")
	name, depth := "function", 0
	for at := 0; at < len(signature) && (depth > 0 || signature[at] != '('); at++ {
		switch c := signature[at]; {
		case c == '<':
			depth++
		case c == '>':
			depth--
		case depth == 0 && isWord(c) && !isDigit(c):
			name = signature[at:skip(signature, at, isWord)]
			at += len(name) - 1
		}
	}
	return name
}
