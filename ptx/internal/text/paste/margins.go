package paste

import (
	"fmt"
	"strconv"
	"strings"
)

// sampleSize is the number of lines of code from which a wrapping of every line is judged.
const sampleSize = 200

// A sample is the stretch of a text from its first line of certain code on, without blank lines.
type sample struct {
	lines  []string
	starts []int // where the code starts in each line, or -1
}

func takeSample(text string) sample {
	s := sample{make([]string, 0, sampleSize*5/4), make([]int, 0, sampleSize*5/4)}
	end, found := 0, 0
	for l := range lines(text) {
		start := findCode(l.text)
		if start >= 0 && isLogLine(l.text) {
			start = -1
		}
		if start < 0 && (found == 0 || trim(l.text) == "") {
			continue
		}
		s.lines, s.starts = append(s.lines, l.text), append(s.starts, start)
		if start >= 0 {
			end, found = len(s.lines), found+1
		}
		if found == sampleSize || len(s.lines) == 50*sampleSize {
			break
		}
	}
	return sample{s.lines[:end], s.starts[:end]}
}

func (s sample) count(test func(string) bool) int {
	n := 0
	for _, text := range s.lines {
		if test(text) {
			n++
		}
	}
	return n
}

// mostly reports whether a test holds for at least two lines, and for nearly all.
func (s sample) mostly(test func(string) bool) bool {
	n := s.count(test)
	return n >= 2 && 5*n >= 4*len(s.lines)
}

// commonest returns the first of the items whose key is the most frequent, or "".
func commonest(items []string, key func(string) string) string {
	counts, most := map[string]int{}, 0
	for _, item := range items {
		counts[key(item)]++
		most = max(most, counts[key(item)])
	}
	for _, item := range items {
		if counts[key(item)] == most {
			return item
		}
	}
	return ""
}

// shapeOf returns a prefix without its spaces and with "0" for each number, so that line numbers,
// times and job numbers are the same on every line. As grep mixes them, "-" counts as ":".
func shapeOf(prefix string) string {
	var shape []byte
	for at := skip(prefix, 0, isSpace); at < len(prefix); at = skip(prefix, at, isSpace) {
		if isDigit(prefix[at]) {
			shape, at = append(shape, '0'), skipNumber(prefix, at)
		} else {
			shape, at = append(shape, shapeMark(prefix[at])), at+1
		}
	}
	return string(shape)
}

func shapeMark(c byte) byte {
	if c == '-' {
		return ':'
	}
	return c
}

func skipNumber(text string, at int) int {
	if startsHex(text[at:]) {
		return skip(text, at+2, isHex)
	}
	return skip(text, at, isDigit)
}

// matchShape returns where a prefix of some shape ends in a line, or -1.
func matchShape(text, shape string) int {
	at := 0
	if shape[0] == '0' { // a debugger or a compiler points at one of its numbered lines
		at = skip(text, 0, func(c byte) bool { return isSpace(c) || c == '=' || c == '>' || c == '*' })
	}
	for i := range len(shape) {
		switch at = skip(text, at, isSpace); {
		case at == len(text):
			return at
		case shape[i] == '0' && isDigit(text[at]):
			at = skipNumber(text, at)
		case shape[i] == shapeMark(text[at]):
			at++
		default:
			return -1
		}
	}
	return at
}

// A margin returns where a line's prefix ends, or -1 if the line has none.
type margin func(text string) int

// prefixes returns what stands before the code in the lines that have something there other than a label.
func (s sample) prefixes() []string {
	var prefixes []string
	for i, text := range s.lines {
		if s.starts[i] < 0 {
			continue
		}
		prefix := strings.TrimRight(text[:s.starts[i]], " \t")
		if bare := trimLeft(prefix); bare != "" && (labelLength(bare) != len(bare) || text[s.starts[i]] == '.') {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

// commonMargin finds the prefix that nearly all lines have: one of the same shape, or else one of
// the same width and last mark, as git blame writes. It also returns an example.
func (s sample) commonMargin() (margin, string) {
	prefixes := s.prefixes()
	if prefixes == nil {
		return nil, ""
	}
	example := commonest(prefixes, shapeOf)
	shape := shapeOf(example)
	if byShape := func(text string) int { return matchShape(text, shape) }; s.has(byShape) {
		return byShape, example
	}
	example = commonest(prefixes, func(prefix string) string { return strconv.Itoa(len(prefix)) + prefix[len(prefix)-1:] })
	width, mark := len(example), example[len(example)-1]
	byWidth := func(text string) int {
		if len(text) < width || text[width-1] != mark {
			return -1
		}
		return width
	}
	if strings.IndexByte(")]|:>", mark) >= 0 && labelLength(trimLeft(example)) == 0 && s.has(byWidth) {
		return byWidth, example
	}
	return nil, ""
}

func (s sample) has(m margin) bool { return s.mostly(func(text string) bool { return m(text) >= 0 }) }

// stripPrefixes removes line numbers, quote marks, times, table bars and the like.
func stripPrefixes(text string) *rewrite {
	s := takeSample(text)
	prefixEnd, example := s.commonMargin()
	if prefixEnd == nil || strings.HasPrefix(trim(example), `\`) { // an escape, such as \t, is part of a string
		return nil
	}
	r := &rewrite{in: text, note: fmt.Sprintf("Removed a prefix such as “%s” from each line.", trim(example))}
	if strings.Trim(shapeOf(example), ".:|") == "0" {
		r.note = "Removed line numbers."
	} else if isBars(example) {
		r.note = barsNote
	}
	gap, column := s.padding(prefixEnd)
	for l := range lines(text) {
		from := prefixEnd(l.text)
		if trim(l.text) == "*/" {
			from = 0
		} else if from >= 0 {
			from = min(skip(l.text, from, isSpace), max(from+gap, column))
		}
		r.keepLine(l, l.start+max(from, 0), l.end())
	}
	return r
}

// padding tells the space that belongs to a prefix from the code's indentation. It returns the
// least gap after a prefix, and the column up to which prefixes are padded.
func (s sample) padding(prefixEnd margin) (gap, column int) {
	gap, column = maxPrefix, maxPrefix
	for _, text := range s.lines {
		if end := prefixEnd(text); end >= 0 {
			if code := skip(text, end, isSpace); code < len(text) {
				gap, column = min(gap, code-end), min(column, code)
			}
		}
	}
	return gap, column
}

// stripSuffixes removes what follows the code on every line: a table's bar or figures, a backslash, a visible line end.
func stripSuffixes(text string) *rewrite {
	s := takeSample(text)
	var suffixes []string
	for _, text := range s.lines {
		if end := strings.LastIndexByte(text, ';'); end >= 0 && !containsAny(text, "//", "/*") {
			suffixes = append(suffixes, text[end+1:])
		}
	}
	suffix := trim(commonest(suffixes, shapeOf))
	shape := shapeOf(suffix)
	if suffix == "" || len(shape) > 24 || strings.ContainsAny(suffix, "{})") || labelLength(suffix) == len(suffix) ||
		!s.mostly(func(text string) bool { return suffixStart(text, shape) >= 0 }) ||
		suffix == `\` && strings.Contains(text, "#define") {
		return nil
	}
	r := &rewrite{in: text, note: fmt.Sprintf("Removed a suffix such as “%s” from the end of each line.", suffix)}
	if isBars(suffix) {
		r.note = barsNote
	}
	for l := range lines(text) {
		if end := suffixStart(l.text, shape); end >= 0 {
			r.keepLine(l, l.start, l.start+len(strings.TrimRight(l.text[:end], " \t")))
		} else {
			r.keep(l.start, l.next)
		}
	}
	return r
}

// suffixStart returns where a suffix of some shape starts in a line, or -1.
func suffixStart(text, shape string) int {
	for i := len(shape) - 1; i >= 0; i-- {
		switch text = strings.TrimRight(text, " \t"); {
		case text == "":
			return -1
		case shape[i] == '0' && isDigit(text[len(text)-1]):
			text = strings.TrimRight(text, "0123456789")
		case shape[i] == shapeMark(text[len(text)-1]):
			text = text[:len(text)-1]
		default:
			return -1
		}
	}
	return len(text)
}

const barsNote = "Removed the bars of a copied table."

// dropFillerLines removes the cells that a copied table leaves on lines of their own.
func dropFillerLines(text string) *rewrite {
	s := takeSample(text)
	isFiller, note := isBars, barsNote
	if s.count(isBars) < 2 {
		if !s.alternatesWithNumbers() {
			return nil
		}
		isFiller, note = isNumber, "Removed line numbers."
	}
	r := &rewrite{in: text, note: note}
	usual, run := s.shortestRun(isFiller), 0
	for l := range lines(text) {
		if !isFiller(l.text) {
			r.keep(l.start, l.next)
			run = 0
			continue
		}
		run++
		if run > usual && (run-usual)%2 == 1 && !strings.Contains(l.text, "-") {
			r.keep(l.end(), l.next) // the row of a blank line
		}
	}
	return r
}

func isBars(text string) bool {
	text = trim(text)
	return strings.HasPrefix(text, "|") && strings.Trim(text, "|-: \t") == ""
}

func isNumber(text string) bool {
	text = trim(text)
	return text != "" && skip(text, 0, isDigit) == len(text)
}

func (s sample) alternatesWithNumbers() bool {
	last, counting := 0, 0
	for _, text := range s.lines {
		if isNumber(text) {
			n, _ := strconv.Atoi(trim(text))
			if n == last+1 {
				counting++
			}
			last = n
		}
	}
	return counting >= 2 && 3*counting >= len(s.lines)
}

// shortestRun returns the least number of filler lines between two others.
func (s sample) shortestRun(isFiller func(string) bool) int {
	shortest, run := len(s.lines), 0
	for _, text := range s.lines[1:] {
		if isFiller(text) {
			run++
		} else {
			shortest, run = min(shortest, run), 0
		}
	}
	return shortest
}

// applyDiff keeps the new side of a unified diff, or the old side of one that only deletes.
func applyDiff(text string) *rewrite {
	s := takeSample(text)
	added, removed, changed := 0, 0, 0
	for i, text := range s.lines {
		switch text[0] {
		case '+':
			added++
		case '-':
			removed++
		default:
			continue
		}
		if s.starts[i] >= 0 && trim(text[1:s.starts[i]]) == "" {
			changed++
		}
	}
	// One changed line is enough where even the line that opens a module has a diff's margin.
	indented := changed == 1 && strings.HasPrefix(s.lines[0], " .version")
	if changed < 2 && !indented && !hasHunk(text) || !s.mostly(func(text string) bool { return isDiffHeader(text) || isDiffLine(text) }) {
		return nil
	}
	r := &rewrite{in: text, note: "Read the new side of a diff."}
	dropped := byte('-')
	if removed == len(s.lines) && added == 0 {
		dropped, r.note = '+', "Read the old side of a diff."
	}
	for l := range lines(text) {
		switch {
		case l.text == "" || !isDiffLine(l.text) && !isDiffHeader(l.text):
			r.keep(l.start, l.next)
		case !isDiffHeader(l.text) && l.text[0] != dropped:
			r.keep(l.start+1, l.next)
		}
	}
	return r
}

func hasHunk(text string) bool {
	at := strings.Index(text, "@@ -")
	return at == 0 || at > 0 && text[at-1] == '\n'
}

func isDiffLine(text string) bool { return strings.IndexByte("+- \t", text[0]) >= 0 }

func isDiffHeader(text string) bool {
	return hasAnyPrefix(text, "@@ -", "--- ", "+++ ", "diff --git ", "index ", `\ No newline`)
}
