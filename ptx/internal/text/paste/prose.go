package paste

import (
	"iter"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/internal/words"
)

// A stretch is a run of lines from one of certain code to another. Nothing inside it is ever set
// aside, so a mistake in the code is reported and not taken for prose.
type stretch struct {
	from, to int
	first    class
}

// dropProse removes what surrounds the code: a page's menus, a question, a tool's headings.
func dropProse(text string) *rewrite {
	classify := classifyPTX
	switch recognise(text) {
	case PTX:
	case CUDA:
		classify = classifyCUDA
	default:
		return nil
	}
	stretches := withoutQuotations(text, findStretches(text, classify))
	floor := 0
	for i := range stretches {
		s, ceiling := &stretches[i], len(text)
		if i+1 < len(stretches) {
			ceiling = stretches[i+1].from
		}
		s.growUp(text, floor, classify)
		s.growDown(text[:ceiling], classify)
		floor = s.to
	}
	return keepStretches(text, stretches)
}

// withoutQuotations leaves out the lines that a question quotes before or after its whole module.
func withoutQuotations(text string, stretches []stretch) []stretch {
	if !slices.ContainsFunc(stretches, func(s stretch) bool { return s.first == version }) {
		return stretches
	}
	var kept []stretch
	depth := 0
	for i, s := range stretches {
		body := text[s.from:s.to]
		isLoose := s.first == statement && depth <= 0 && !containsAny(body, ".entry", ".func")
		if isLoose && (len(kept) > 0 || countProse(text[s.to:stretches[i+1].from]) > 0) {
			continue
		}
		if s.first == version {
			depth, s.to = 0, s.from+moduleLength(body)
		}
		kept = append(kept, s)
		if len(stretches) > 1 {
			depth += braceDepth(text[s.from:min(len(text), s.to+closingBraces(text[s.to:]))])
		}
	}
	return kept
}

func braceDepth(text string) int { return strings.Count(text, "{") - strings.Count(text, "}") }

// closingBraces returns the length of the braces and space that text starts with.
func closingBraces(text string) int { return len(text) - len(strings.TrimLeft(text, "} \t\r\n")) }

// lastFunction returns the offset of the last function that starts its line, outside all braces, or 0.
func lastFunction(code string) int {
	for end := len(code); end > 0; {
		end = strings.LastIndexByte(code[:end], '\n')
		if hasAnyPrefix(code[end+1:], ".visible .entry", ".visible .func", ".weak .func", ".entry", ".func") {
			return end + 1
		}
	}
	return 0
}

// moduleLength cuts a module off where a sentence follows its last function, and only instructions follow that.
func moduleLength(body string) int {
	last := lastFunction(body)
	closer := strings.Index(body[last:], "\n}")
	if last == 0 || closer < 0 || braceDepth(body[last:last+closer]) != 1 {
		return len(body)
	}
	end, cut := lineAt(body, last+closer+1).next, false
	for _, c := range classified(body, end, classifyPTX) {
		if c >= opening || c == statement && !cut {
			return len(body)
		}
		cut = cut || c == foreign
	}
	if !cut {
		return len(body)
	}
	return end
}

// classified yields lines with their classes. The lines of a block comment are neutral.
func classified(text string, from int, classify func(string) class) iter.Seq2[line, class] {
	return func(yield func(line, class) bool) {
		comments := commentFinder{text: text}
		for from < len(text) {
			l := lineAt(text, from)
			code := trimLeft(l.text[min(len(l.text), max(0, comments.end-from)):])
			for strings.HasPrefix(code, "/*") && comments.open(l.end()-len(code)) {
				code = trimLeft(text[min(comments.end, l.end()):l.end()])
			}
			c := classify(code)
			if slash := strings.IndexByte(code, '/'); slash >= 0 && strings.HasPrefix(code[slash:], "/*") {
				if slash == 0 {
					c = directive // a comment that is never closed is a mistake to report
				} else if c > plausible && !strings.Contains(code[:slash], `"`) {
					comments.open(l.end() - len(code) + slash)
				}
			}
			if !yield(l, c) {
				return
			}
			from = l.next
		}
	}
}

type commentFinder struct {
	text     string
	end      int
	unclosed bool
}

// open finds the end of the block comment that starts at an offset, and reports whether it has one.
func (f *commentFinder) open(at int) bool {
	if !f.unclosed {
		n := strings.Index(f.text[at+2:], "*/")
		f.unclosed = n < 0
		if !f.unclosed {
			f.end = at + n + 4
		}
	}
	return !f.unclosed
}

// findStretches cuts the code where prose may stand: before a module and at a Markdown fence.
func findStretches(text string, classify func(string) class) []stretch {
	var stretches []stretch
	var finder markFinder
	open := false
	for from := 0; from < len(text); {
		rest := classified(text, from, classify)
		from = len(text)
		for l, c := range rest {
			switch {
			case c == foreign && isFence(l.text):
				open = false
			case c == version || c.certain() && !open:
				stretches, open = append(stretches, stretch{l.start, l.next, c}), true
			case c.certain():
				stretches[len(stretches)-1].to = l.next
				// Up to the next mark only the last line of code matters, which saves reading nearly all.
				if last := lastCertain(text[:finder.next(text, l.start)], l.next, classify); last > l.next {
					from = last
				}
			}
			if from < len(text) {
				break
			}
		}
	}
	return stretches
}

// marks are what can end a stretch or hide code in a comment.
var marks = [...]string{".version", "```", "~~~", "[code]", "[/code]", "/*"}

// A markFinder remembers where each mark comes next, so that the text is searched once for each.
type markFinder [len(marks)]int

// next returns the offset of the first mark from an offset on, which must be above zero and never go back.
func (f *markFinder) next(text string, from int) int {
	for i, mark := range marks {
		if f[i] < from {
			f[i] = from + strings.Index(text[from:], mark)
			if f[i] < from {
				f[i] = len(text)
			}
		}
	}
	return slices.Min(f[:])
}

// lastCertain returns the start of the last whole line of certain code that starts after floor, or floor.
func lastCertain(text string, floor int, classify func(string) class) int {
	if len(text) <= floor {
		return floor
	}
	for end := strings.LastIndexByte(text, '\n'); end > floor; {
		start := strings.LastIndexByte(text[:end], '\n') + 1
		if classify(trimLeft(lineAt(text, start).text)).certain() {
			return start
		}
		end = start - 1
	}
	return floor
}

func isFence(text string) bool {
	return hasAnyPrefix(trimLeft(text), "```", "~~~", "[code]", "[/code]")
}

// growUp takes in the comments and the doubtful lines just above.
func (s *stretch) growUp(text string, floor int, classify func(string) class) {
	from := floor
	for l, c := range classified(text[:s.from], floor, classify) {
		// A label or a parameter cannot come before a declaration at the top level.
		if c == foreign || s.first >= opening && (c == plausible || strings.HasPrefix(l.text, "}")) && !isHeading(l.text, s.first) {
			from = l.next
		}
	}
	for from > floor && from < s.from && trim(lineAt(text, from).text) == "" {
		from = lineAt(text, from).next
	}
	s.from = from
}

// isHeading spots a declaration with a mistake in its first word.
func isHeading(text string, next class) bool {
	return next != version && containsAny(text, " .entry ", " .func ", " .b8 ")
}

// growDown takes in the lines that finish the code.
func (s *stretch) growDown(text string, classify func(string) class) {
	body := text[s.from:s.to]
	depth := braceDepth(body[lastFunction(body):])
	closed := depth <= 0 && strings.HasSuffix(strings.TrimRight(body, " \t\r\n"), "}")
	// The last line is read again, since it may open a comment.
	last := s.from + strings.LastIndexByte(body[:len(body)-1], '\n') + 1
	for l, c := range classified(text, last, classify) {
		if l.start == last {
			continue
		}
		if c == foreign && (depth <= 0 || !isCutShort(trim(l.text))) || c == plausible && closed {
			return
		}
		s.to = l.next
		if c != neutral {
			depth += braceDepth(l.text)
			closed = depth <= 0 && (closed || strings.Contains(l.text, "}"))
		}
	}
}

// isCutShort reports whether a line may be the beginning of a statement.
func isCutShort(text string) bool {
	first := text[:skip(text, 0, func(c byte) bool { return !isSpace(c) })]
	return !isFence(text) && (first == text || strings.Contains(strings.TrimSuffix(first, "."), ".") && !isSentence(text))
}

func keepStretches(text string, stretches []stretch) *rewrite {
	if len(stretches) == 0 {
		return nil
	}
	var before, between, after int
	kept := 0
	for i, s := range stretches {
		if n := countProse(text[kept:s.from]); i == 0 {
			before = n
		} else {
			between += n
		}
		kept = s.to
	}
	after = countProse(text[kept:])
	var parts []string
	for i, n := range []int{before, between, after} {
		if n > 0 {
			parts = append(parts, words.Count(n, "line")+[]string{" before", " between the parts of", " after"}[i])
		}
	}
	if parts == nil {
		return nil
	}
	r := &rewrite{in: text, note: "Set aside other text: " + strings.Join(parts, " and ") + " the code."}
	for _, s := range stretches {
		r.keep(s.from, s.to)
	}
	return r
}

func countProse(text string) int {
	n := 0
	for l := range lines(text) {
		if trim(l.text) != "" {
			n++
		}
	}
	return n
}
