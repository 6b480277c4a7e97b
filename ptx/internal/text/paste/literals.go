package paste

import (
	"strconv"
	"strings"
)

// A literal is the inside of a string in some programming language.
type literal struct {
	from, to, next int
	raw            bool
}

// decodeLiterals takes modules, or else CUDA kernels, out of string literals.
func decodeLiterals(text string) *rewrite {
	s := takeSample(text)
	if len(s.lines) > 0 && startsPTX(trim(s.lines[0])).certain() && !strings.Contains(s.lines[0], `\`) && !opensRawString(text, s.lines[0]) {
		return nil
	}
	wanted := wantedIn(text)
	if wanted == nil {
		return nil
	}
	r := &rewrite{in: text, note: "Took the code out of a string literal."}
	r.decodeWanted(wanted, joins)
	if r.out.Len() == 0 && mentionsModule(text) {
		r.decodeWanted(holdsModule, follows)
	}
	if r.out.Len() == 0 && len(s.lines) <= 1 && hasEscapedCode(text) {
		r.note = `Decoded escapes such as \n.`
		r.unescape(0, len(text))
	}
	if r.out.Len() == 0 {
		return nil
	}
	return r
}

// A joiner reports whether the byte at an offset can stand between a literal and its continuation.
type joiner func(text string, at int, last literal) bool

func (r *rewrite) decodeWanted(wanted func(string) bool, joined joiner) {
	for at := 0; at < len(r.in); {
		var group []literal
		group, at = nextLiterals(r.in, at, joined)
		trial := &rewrite{in: r.in}
		trial.decode(group)
		if wanted(trial.out.String()) {
			r.decode(group)
			if last := group[len(group)-1]; last.to < last.next && !strings.HasSuffix(r.out.String(), "\n") {
				r.put("\n", last.to)
			}
		}
	}
}

// wantedIn returns the test for a literal that is worth more than the text around it, if there can be one.
func wantedIn(text string) func(value string) bool {
	if mentionsModule(text) {
		return func(value string) bool { return holdsModule(value) || hasEscapedCode(value) }
	}
	kernels := strings.Count(text, "__global__")
	if kernels == 0 {
		return nil
	}
	return func(value string) bool {
		return strings.Count(value, "__global__") == kernels && strings.Contains(value, "{")
	}
}

func hasEscapedCode(text string) bool {
	return containsAny(text, `\n.version`, `\n.target`, `\n.visible .entry`, `\n__global__`)
}

// opensRawString reports whether a string that spans lines may start before the first line of code.
func opensRawString(text, first string) bool {
	for l := range lines(text[:strings.Index(text, first)]) {
		if !strings.HasPrefix(trimLeft(l.text), "//") && strings.ContainsAny(l.text, "\"'`") {
			return true
		}
	}
	return false
}

// holdsModule reports whether a line of text opens a module or kernel, and more code follows.
func holdsModule(text string) bool {
	if !mentionsModule(text) || !strings.Contains(text, "{") && !strings.Contains(text, ".target") {
		return false
	}
	for l := range lines(text) {
		s := trimLeft(l.text)
		if c := startsPTX(s); c == version || c == opening && strings.Contains(s, ".entry") {
			return true
		}
	}
	return false
}

// nextLiterals returns the next run of literals that are joined into one string, and its end.
func nextLiterals(text string, at int, joined joiner) (group []literal, end int) {
	for at < len(text) {
		if lit, ok := literalAt(text, at); ok {
			group, at = append(group, lit), lit.next
			continue
		}
		switch {
		case strings.HasPrefix(text[at:], "```"):
			at = skip(text, at, func(c byte) bool { return c == '`' })
		case strings.HasPrefix(text[at:], "//") && (at == 0 || text[at-1] != ':'):
			at = lineAt(text, at).next
		case len(group) > 0 && !joined(text, at, group[len(group)-1]):
			return group, at
		default:
			at++
		}
	}
	return group, at
}

// joins is the joiner of literals that a language makes into one string or list.
func joins(text string, at int, last literal) bool {
	if strings.IndexByte(" \t\r\n+\\b", text[at]) >= 0 || hasAnyPrefix(text[at:], ",\n", ",\r") {
		return true
	}
	// After a whole line there may also be a line number or a quote mark.
	return strings.HasSuffix(text[last.from:last.to], `\n`) && strings.IndexByte(",|:.>0123456789", text[at]) >= 0
}

// follows is the joiner of a program that writes its text line by line, by whatever calls.
func follows(_ string, at int, last literal) bool { return at-last.next < maxPrefix }

// literalAt reads the literal whose opening quote is at an offset. One that is cut short runs to
// the end of its line or, if it may span lines, of the text.
func literalAt(text string, at int) (literal, bool) {
	quote := text[at]
	if quote != '"' && quote != '\'' && quote != '`' {
		return literal{}, false
	}
	before, rest := text[max(0, at-2):at], text[at:]
	switch {
	case strings.HasPrefix(rest, "```"):
		return literal{}, false
	case hasAnyPrefix(rest, `"""`, "'''"):
		return longLiteral(text, at+3, rest[:3], strings.HasSuffix(before, "r")), true
	case quote == '`':
		return longLiteral(text, at+1, "`", true), true
	case quote == '"' && before == "r#":
		return longLiteral(text, at+1, `"#`, true), true
	case quote == '"' && strings.HasSuffix(before, "R"):
		if open := skip(text, at+1, isWord); strings.HasPrefix(text[open:], "(") {
			return longLiteral(text, open+1, ")"+text[at+1:open]+`"`, true), true
		}
	case quote == '\'' && before != "" && isWord(before[len(before)-1]) && (!strings.HasSuffix(before, "b") || len(before) == 2 && isWord(before[0])):
		return literal{}, false // an apostrophe
	}
	end := at + 1
	for ; end < len(text) && text[end] != quote && text[end] != '\n'; end++ {
		if strings.HasPrefix(text[end:], "\\\r\n") {
			end += 2
		} else if text[end] == '\\' {
			end++
		}
	}
	if quote == '"' && end < len(text) && text[end] == '\n' {
		if lit, ok := spanningLiteral(text, at+1); ok {
			return lit, true
		}
	}
	return literal{from: at + 1, to: min(end, len(text)), next: min(end+1, len(text))}, true
}

// spanningLiteral reads a string in plain quotes that holds line breaks, as in Rust, C# and CSV.
// Only its ends tell it from a stray quote: it starts with PTX, and a delimiter follows it.
func spanningLiteral(text string, from int) (literal, bool) {
	if !hasAnyPrefix(strings.TrimLeft(text[from:min(from+maxPrefix, len(text))], " \t\r\n"), "//", ".version") {
		return literal{}, false
	}
	for end := from; end < len(text); end++ {
		if text[end] == '\\' || strings.HasPrefix(text[end:], `""`) {
			end++
		} else if text[end] == '"' {
			return literal{from: from, to: end, next: end + 1}, end+1 == len(text) || strings.IndexByte(";,)\r\n", text[end+1]) >= 0
		}
	}
	return literal{}, false
}

func longLiteral(text string, from int, closer string, raw bool) literal {
	n := strings.Index(text[from:], closer)
	if n < 0 {
		return literal{from, len(text), len(text), raw}
	}
	return literal{from, from + n, from + n + len(closer), raw}
}

// decode writes the values of literals. Those in a list of lines get the line breaks they lack.
func (r *rewrite) decode(group []literal) {
	listed := len(group) > 2
	for _, lit := range group {
		listed = listed && !containsAny(r.in[lit.from:lit.to], `\n`, "\n") && lit.to < lit.next
	}
	for _, lit := range group {
		if lit.raw {
			r.keep(lit.from, lit.to)
		} else {
			r.unescape(lit.from, lit.to)
		}
		if listed && strings.Trim(r.in[group[0].next:group[1].from], " \t\r+\\") != "" {
			r.put("\n", lit.to)
		}
	}
}

func (r *rewrite) unescape(from, to int) {
	for {
		n := strings.IndexAny(r.in[from:to], `\"`)
		if n < 0 {
			r.keep(from, to)
			return
		}
		r.keep(from, from+n)
		value, size := escapeValue(r.in[from+n : to])
		r.put(value, from+n)
		from += n + size
	}
}

// escapeValue decodes the backslash escape, or the doubled quote, at the start of text.
func escapeValue(text string) (value string, size int) {
	if strings.HasPrefix(text, `""`) {
		return `"`, 2
	}
	if c, _, tail, err := strconv.UnquoteChar(text, 0); err == nil {
		return string(c), len(text) - len(tail)
	}
	switch {
	case len(text) == 1:
		return "", 1
	case strings.HasPrefix(text, "\\\r\n"):
		return "", 3
	case text[1] == '\n':
		return "", 2
	case text[1] == '"' || text[1] == '\'' || text[1] == '/':
		return text[1:2], 2
	}
	// LLVM IR and MLIR write a byte as two hexadecimal digits.
	if c, err := strconv.ParseUint(text[1:min(3, len(text))], 16, 7); err == nil {
		return string(rune(c)), min(3, len(text))
	}
	return `\`, 1
}
