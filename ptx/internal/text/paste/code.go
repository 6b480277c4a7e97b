package paste

import "strings"

// A class says how much a line looks like code. Wrapping is found by what lies around the lines
// that can only be code, so these tests look at a line's shape and never at whether it is valid.
type class uint8

const (
	foreign   class = iota // prose, or another language
	neutral                // blank or a comment
	plausible              // code if it stands next to code
	directive              // the same, even outside a function
	statement              // certainly code
	opening                // certainly code, and the start of something at the top level
	version                // the start of a PTX module
)

func (c class) certain() bool { return c >= statement }

// classifyPTX classifies a line that has no leading space.
func classifyPTX(s string) class {
	if s == "" || strings.HasPrefix(s, "//") {
		return neutral
	}
	if c := startsPTX(s); c != foreign {
		return c
	}
	if name := labelLength(s); name > 0 {
		if rest := trimLeft(s[name:]); startsPTX(rest).certain() {
			return statement
		} else if rest == "" || hasAnyPrefix(rest, "//", ".") {
			return plausible
		}
	}
	return classifyLoose(s)
}

// startsPTX classifies text by the directive or instruction at its very start.
func startsPTX(s string) class {
	switch {
	case s == "":
		return foreign
	case s[0] == '.':
		return classifyDirective(s)
	case s[0] == '@':
		guard := skip(s, 1, func(c byte) bool { return isWord(c) || c == '%' || c == '!' })
		if isInstruction(trimLeft(s[guard:])) {
			return statement
		}
	case s[0] == '{':
		if rest := trimLeft(s[1:]); isInstruction(rest) || strings.HasPrefix(rest, ".reg") {
			return statement
		}
	case isInstruction(s):
		return statement
	}
	return foreign
}

func classifyDirective(s string) class {
	end := skip(s, 1, isWord)
	if s == "." {
		return directive
	}
	if end == 1 || !isLetter(s[1]) {
		return foreign
	}
	rest := trimLeft(s[end:])
	dotted := strings.HasPrefix(rest, ".")
	switch s[1:end] {
	case "version":
		number := skip(rest, 0, func(c byte) bool { return isDigit(c) || c == '.' })
		if after := trimLeft(rest[number:]); number > 0 && (after == "" || !isLetter(after[0]) && after[0] != ';') {
			return version
		}
	case "entry", "func":
		if rest == "" || isSpace(s[end]) && !isSentence(rest) || strings.HasPrefix(rest, "(.") {
			return opening
		}
	case "visible", "extern", "weak", "common", "global", "const":
		if dotted {
			return opening
		}
	case "reg", "param", "local", "shared":
		if dotted {
			return statement
		}
	case "address_size":
		return opening
	}
	if isSentence(rest) {
		return foreign
	}
	return directive
}

// isInstruction looks for a lower-case mnemonic with a type, a register operand, or a name that needs neither.
func isInstruction(s string) bool {
	name := skip(s, 0, func(c byte) bool { return c-'a' < 26 || isDigit(c) })
	if name < 2 || isDigit(s[0]) {
		return false
	}
	end, typed := name, false
	for end < len(s) && s[end] == '.' {
		from := end + 1
		end = skip(s, from, func(c byte) bool { return isWord(c) || c == ':' })
		typed = typed || isType(s[from:end])
	}
	operands := trimLeft(s[end:])
	if operands != "" && (operands[0] == '=' || operands[0] == '(' && s[:name] != "call") {
		return false
	}
	if typed {
		return strings.HasPrefix(operands, "%") || strings.ContainsAny(operands, ",;") && !isSentence(operands)
	}
	switch s[:name] {
	case "ret", "exit", "trap":
		return strings.HasPrefix(operands, ";")
	case "bra", "bar", "barrier", "membar", "fence", "call", "cp", "wgmma", "tcgen05":
		return (end > name || s[:name] == "bra") && strings.Contains(operands, ";") && !strings.Contains(operands, "=")
	}
	return end > name && hasAnyPrefix(operands, "%r", "%f", "%p", "[%") && strings.Contains(operands, ";")
}

func isType(s string) bool {
	if len(s) >= 2 && (s[0] == 'b' || s[0] == 's' || s[0] == 'u' || s[0] == 'f') {
		switch s[1:] {
		case "8", "16", "32", "64", "128", "16x2", "f16", "f16x2":
			return true
		}
	}
	return s == "pred"
}

// labelLength returns the length of a leading "name:", or 0.
func labelLength(s string) int {
	if end := skip(s, 0, isWord); end > 0 && !isDigit(s[0]) && end < len(s) && s[end] == ':' {
		return end + 1
	}
	return 0
}

// classifyLoose finds the lines that continue a statement or are a statement with a mistake in it.
func classifyLoose(s string) class {
	s, _, _ = strings.Cut(s, "//")
	s = trim(s)
	first, rest, _ := strings.Cut(strings.ReplaceAll(s, "\t", " "), " ")
	switch first {
	case "{", "}", "};", "@@DWARF":
		return directive
	case "version", "target", "address_size", "visible", "entry", "func", "extern", "global":
		rest = trim(rest)
		if hasAnyPrefix(rest, ".", "sm_") || rest != "" && isDigit(rest[0]) && len(rest) <= 4 {
			return directive
		}
	case "ret", "exit", "bra", "call":
		if !isSentence(s) {
			return plausible
		}
	}
	switch {
	case s == "" || isSentence(s):
		return foreign
	case strings.IndexByte(";,(){}", s[len(s)-1]) >= 0, strings.HasSuffix(s, "):"), containsAny(s, " %", "\t%", "@%", "[%"):
		return plausible
	}
	return foreign
}

// isSentence reports whether text has three plain words in a row before any comment or string,
// which no PTX statement has.
func isSentence(s string) bool {
	words := 0
	for at := skip(s, 0, isSpace); at < len(s) && s[at] != '/' && s[at] != '"'; at = skip(s, at, isSpace) {
		end := skip(s, at, func(c byte) bool { return isLetter(c) || c == '\'' })
		if end > at && (end == len(s) || isSpace(s[end]) || end+1 == len(s) && strings.IndexByte(".?!:", s[end]) >= 0) {
			words++
			if words == 3 {
				return true
			}
		} else {
			words = 0
		}
		at = skip(s, end, func(c byte) bool { return !isSpace(c) && c != '/' && c != '"' })
	}
	return false
}

// startsCUDA reports whether text starts as a line of C++ does and prose does not.
func startsCUDA(s string) bool {
	if strings.HasPrefix(s, "#") {
		s = trimLeft(s[1:])
		switch s[:skip(s, 0, isWord)] {
		case "include", "define", "undef", "if", "ifdef", "ifndef", "else", "elif", "endif", "pragma":
			return true
		}
		return false
	}
	end := skip(s, 0, isWord)
	switch s[:end] {
	case "__global__", "__device__", "__host__", "__shared__", "__constant__", "__forceinline__", "__inline__",
		"extern", "static", "inline", "template", "typedef", "namespace", "using", "struct", "class", "enum",
		"const", "constexpr", "void", "int", "unsigned", "float", "double", "bool", "char", "auto", "size_t", "asm":
		return strings.ContainsAny(s[end:], ";(<{") && !strings.ContainsAny(s[len(s)-1:], ".?!")
	case "if", "for", "while":
		return strings.HasPrefix(trimLeft(s[end:]), "(")
	}
	return false
}

// classifyCUDA classifies a line that has no leading space.
func classifyCUDA(s string) class {
	if s == "" || strings.HasPrefix(s, "//") {
		return neutral
	}
	s, _, _ = strings.Cut(s, "//")
	s = trim(s)
	switch last := s[len(s)-1]; {
	case startsCUDA(s), last == ';' && !isSentence(s), last == '{', s == "}":
		return statement
	case hasAnyPrefix(s, "__", "}") || strings.HasSuffix(s, "*/") || last == '\\':
		return directive
	case strings.IndexByte(",()>}", last) >= 0 && !isSentence(s):
		return plausible
	}
	return foreign
}

// maxPrefix is the length of the longest line prefix that is looked past.
const maxPrefix = 160

// findCode returns the offset at which certain code starts in a line, or -1.
func findCode(s string) int {
	for at := skip(s, 0, isSpace); at < min(len(s), maxPrefix); at = skip(s, at, isSpace) {
		rest := s[at:min(len(s), at+4*maxPrefix)]
		switch {
		case startsPTX(rest).certain() || startsCUDA(rest):
			return at
		case rest[0] == '"' || rest[0] == '\'' || rest[0] == '`' || hasAnyPrefix(rest, "//", "/*"):
			return -1
		case isDigit(rest[0]):
			at = skip(s, at, isDigit)
		case isWord(rest[0]) || rest[0] == '.':
			at = skip(s, at+1, isWord)
		default:
			at++
		}
	}
	return -1
}
