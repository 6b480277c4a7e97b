package paste

import (
	"maps"
	"slices"
	"strings"
)

// A checkLine is a directive of LLVM's FileCheck, such as "; SM80-NEXT: ret;".
type checkLine struct {
	line
	prefix, suffix string
	// from is where the pattern starts in the line.
	from int
}

func (c checkLine) pattern() string { return trim(c.text[c.from:]) }

func readCheckLine(l line) (checkLine, bool) {
	at := strings.IndexAny(l.text, ";/#")
	if at < 0 || strings.HasPrefix(trimLeft(l.text), "CHECK") {
		at = 0
	}
	start := skip(l.text, at, func(c byte) bool { return strings.IndexByte(";/# \t", c) >= 0 })
	end := skip(l.text, start, func(c byte) bool { return isWord(c) || c == '-' || c == '{' || c == '}' })
	name := strings.TrimSuffix(l.text[start:end], "{LITERAL}")
	isComment := trim(l.text[at:start]) != "" && findCode(l.text[:at]+";") < 0
	if name == "" || !isLetter(name[0]) || !strings.HasPrefix(l.text[end:], ":") || !isComment && !strings.HasPrefix(name, "CHECK") {
		return checkLine{}, false
	}
	c := checkLine{line: l, prefix: name, from: end + 1}
	for _, suffix := range [...]string{"-NEXT", "-SAME", "-EMPTY", "-NOT", "-DAG", "-LABEL", "-COUNT-"} {
		if prefix, found := strings.CutSuffix(strings.TrimRight(name, "0123456789"), suffix); found {
			c.prefix, c.suffix = prefix, suffix
		}
	}
	return c, true
}

// readCheckLines reads the PTX that a compiler's test expects, where the text holds no other PTX.
func readCheckLines(text string) *rewrite {
	var checks []checkLine
	for l := range lines(text) {
		if strings.HasPrefix(trimLeft(l.text), `"`) {
			continue // a string literal is neither a directive nor PTX
		}
		if c, found := readCheckLine(l); !found {
			if at := findCode(l.text); at >= 0 && startsPTX(l.text[at:]).certain() && !strings.ContainsAny(l.text[:at], ";#") {
				return nil
			}
		} else if c.suffix != "-NOT" && l.text[0] != '-' { // a minus is the old side of a diff
			checks = append(checks, c)
		}
	}
	prefixes := chosenPrefixes(checks)
	if prefixes == nil || !strings.Contains(text, "FileCheck") && isCUDA(text) {
		return nil
	}
	r := &rewrite{in: text, note: "Read the PTX that a test expects in its " + strings.Join(prefixes, " and ") + " lines."}
	r.keepChecked(slices.DeleteFunc(checks, func(c checkLine) bool { return !slices.Contains(prefixes, c.prefix) }))
	return r
}

// chosenPrefixes returns the prefixes of the first run of FileCheck that expects PTX. Without RUN lines it
// returns all that expect PTX, less those that give a second version of a function.
func chosenPrefixes(checks []checkLine) []string {
	const most = 64
	counts, hasCode, labelled, repeats := map[string]int{}, map[string]bool{}, map[string]string{}, map[string]bool{}
	var commands strings.Builder
	for _, c := range checks {
		counts[c.prefix]++
		switch pattern := c.pattern(); {
		case c.prefix == "RUN":
			commands.WriteString(" " + pattern)
		case c.suffix == "-LABEL" && labelled[pattern] != "":
			repeats[c.prefix] = repeats[c.prefix] || labelled[pattern] != c.prefix
		case c.suffix == "-LABEL":
			labelled[pattern] = c.prefix
		case c.prefix != "COM" && len(hasCode) < most && classifyPTX(pattern).certain():
			hasCode[c.prefix] = true
		}
	}
	for _, run := range strings.Split(commands.String(), "FileCheck")[1:] {
		named := slices.DeleteFunc(prefixesOfRun(run), func(prefix string) bool { return counts[prefix] == 0 })
		if slices.ContainsFunc(named, func(prefix string) bool { return hasCode[prefix] }) {
			return named[:min(len(named), most)]
		}
	}
	// A name that stands once is a label in code that was commented out.
	maps.DeleteFunc(hasCode, func(prefix string, _ bool) bool { return repeats[prefix] || counts[prefix] < 2 && prefix != "CHECK" })
	if len(hasCode) > 0 && counts["CHECK"] > 0 && !repeats["CHECK"] {
		hasCode["CHECK"] = true
	}
	return slices.Sorted(maps.Keys(hasCode))
}

func prefixesOfRun(arguments string) (prefixes []string) {
	words := strings.Fields(strings.NewReplacer("=", " ", `"`, "", "'", "").Replace(arguments))
	for i := 1; i < len(words); i++ {
		if strings.Contains(words[i-1], "-check-prefix") {
			prefixes = append(prefixes, strings.Split(words[i], ",")...)
		}
	}
	if prefixes == nil {
		return []string{"CHECK"}
	}
	return prefixes
}

// keepChecked copies the patterns. A generated test gives only "name(" of a function's heading, and no
// closing brace, so the rest is written in place of the prefixes.
func (r *rewrite) keepChecked(checks []checkLine) {
	depth, last := 0, checkLine{}
	for i, c := range checks {
		pattern, next := c.pattern(), ""
		if i+1 < len(checks) {
			next = checks[i+1].pattern()
		}
		isBareName := c.suffix == "-LABEL" && !containsAny(pattern, ".entry", ".func")
		switch {
		case isBareName && next != "{":
			r.put("//", c.start)
		case isBareName && strings.Contains(r.in[last.next:c.start], "define ptx_kernel"):
			r.put(".entry", c.start)
		case isBareName:
			r.put(".func ", c.start)
		case pattern == "{" && strings.HasSuffix(last.pattern(), "("):
			r.put(")", c.start)
		}
		r.keepPattern(c)
		depth += braceDepth(pattern)
		if depth > 0 && (i+1 == len(checks) || checks[i+1].suffix == "-LABEL") {
			r.put("}", c.next-1)
			depth = 0
		}
		r.put("\n", c.next-1)
		last = c
	}
}

// keepPattern writes FileCheck's variable [[A:%r[0-9]+]] as the register %A, and {{[0-9]+}} as 0.
func (r *rewrite) keepPattern(c checkLine) {
	at, literal := c.from, strings.HasSuffix(c.text[:c.from], "}:")
	for end := at; end < len(c.text) && !literal; end++ {
		rest, closer := c.text[end:], "]]"
		if !hasAnyPrefix(rest, "[[", "{{") || hasAnyPrefix(rest, "[[[", "{{{") {
			continue
		}
		if rest[0] == '{' {
			closer = "}}"
		}
		inner, _, closed := strings.Cut(c.text[end+2:], closer)
		if !closed {
			break
		}
		r.keep(c.start+at, c.start+end)
		if closer == "}}" {
			r.put(exampleOf(inner), c.start+end)
		} else if name := inner[:skip(inner, 0, isWord)]; isWord(c.text[end-1]) || c.text[end-1] == '%' {
			r.put(name, c.start+end)
		} else {
			r.put("%"+name, c.start+end)
		}
		at = end + len(inner) + 4
		end = at - 1
	}
	r.keep(c.start+at, c.end())
}

// exampleOf returns a text that the simplest regular expressions match.
func exampleOf(expression string) string {
	first, _, _ := strings.Cut(expression, "|")
	return strings.NewReplacer("[0-9]+", "0", "[0-9]*", "0", ".*", "", `\`, "", "(", "", ")", "", "?", "", "^", "", "$", "").Replace(first)
}
