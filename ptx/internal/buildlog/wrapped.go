package buildlog

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

// phrases are the fixed words of ptxas and cuobjdump. One that spans two lines shows that a line was broken.
var phrases = [...]string{
	entryWords + " '", "' for 'sm_", propertiesWords + " ", "Used ", " registers", " barriers", " bytes stack frame", " bytes spill stores",
	" bytes spill loads", " bytes cumulative stack size", " bytes smem", " bytes lmem", " bytes cmem[", " bytes gmem", " CONSTANT[", " SHARED:",
}

// A wrapping is how a terminal, Spack or the like broke every line at one width.
type wrapping struct {
	width int
	// margin is what stands before the rest of a broken line.
	margin string
}

// wrapSample is the number of lines, from the first record on, in which a wrapping is looked for.
const wrapSample = 2000

// unwrapped yields a log's plain lines, with those that were broken at a fixed width joined again.
func unwrapped(text string) iter.Seq2[int, string] {
	lines := odditiesOf(text).plainLines(text)
	w := findWrapping(lines)
	if w.width == 0 {
		return lines
	}
	return func(yield func(int, string) bool) {
		var whole strings.Builder
		first, last := 0, ""
		for number, line := range lines {
			if rest, found := w.continuation(whole.String(), last, line); found {
				whole.WriteString(rest)
			} else if first > 0 && !yield(first, whole.String()) {
				return
			} else {
				first = number
				whole.Reset()
				whole.WriteString(line)
			}
			last = line
		}
		yield(first, whole.String())
	}
}

// findWrapping takes the width at which most lines are plainly broken. A wider record speaks against
// one or two such lines, but not against more: a log may hold both a wrapped excerpt and plain output.
func findWrapping(lines iter.Seq2[int, string]) (w wrapping) {
	last, column, widest, seen, broken := "", 0, 0, 0, map[int]int{}
	for _, line := range lines {
		r, isRecord := findRecord(line)
		if isRecord {
			column, widest = len(r.prefix), max(widest, utf8.RuneCountInString(line))
		} else if margin := sharedMargin(last[:min(column, len(last))], line); len(margin) < len(line) && isBroken(last, margin, line) && !isFailure(line) {
			width := utf8.RuneCountInString(last)
			broken[width]++
			if cmp.Or(broken[width]-broken[w.width], width-w.width, len(w.margin)-len(margin)) > 0 {
				w = wrapping{width, margin}
			}
		}
		last, seen = line, seen+min(widest, 1)
		if seen > wrapSample {
			break
		}
	}
	switch {
	case w.width > 0 && (widest == w.width+1 || broken[w.width+1] > 0): // a line that was broken at a space has lost it
		w.width++
	case widest > w.width && broken[w.width] < 3:
		return wrapping{}
	}
	return w
}

// sharedMargin returns the start of a line as far as it is blank or repeats a prefix, whatever the digits.
func sharedMargin(prefix, line string) string {
	n := 0
	for n < min(len(prefix), len(line)) && (line[n] == ' ' || alike(line[n], prefix[n])) {
		n++
	}
	return line[:strings.LastIndexAny(line[:n], " \t>")+1]
}

func alike(a, b byte) bool { return a == b || isDigit(a) && isDigit(b) }

// isBroken reports whether a line plainly goes on in the next: in a phrase, in a name, or under its prefix.
func isBroken(line, margin, next string) bool {
	word, rest := lastWord(line), next[len(margin):]
	inName := strings.HasPrefix(word, "'") && strings.Count(word, "'") == 1 || strings.HasPrefix(word, "_Z") && !strings.Contains(rest, " ") && !strings.HasSuffix(word, ":")
	hangs := len(margin) >= len("    ") && strings.TrimSpace(margin) == "" && strings.TrimSpace(line[:len(margin)]) != ""
	return inName || hangs || splitsPhrase(line, rest) || splitsPhrase(line, " "+rest) || isFigures(line) && isDigit(line[len(line)-1]) && isDigit(rest[0])
}

// splitsPhrase reports whether a phrase starts in one text and ends in another.
func splitsPhrase(before, after string) bool {
	for _, phrase := range phrases {
		for n := 1; n < len(phrase); n++ {
			if strings.HasSuffix(before, phrase[:n]) && strings.HasPrefix(after, phrase[n:]) {
				return true
			}
		}
	}
	return false
}

// continuation returns what a line adds to the one that is being joined, whose last part was last.
func (w wrapping) continuation(whole, last, line string) (string, bool) {
	short := w.width - utf8.RuneCountInString(last)
	if short < 0 || short > 1 || len(line) <= len(w.margin) || !slices.EqualFunc([]byte(w.margin), []byte(line[:len(w.margin)]), alike) {
		return "", false
	}
	rest, tail := line[len(w.margin):], whole[max(0, len(whole)-maxHeading):]
	if _, isRecord := findRecord(line); isRecord || isFailure(line) || isFigures(tail) && endsFigure(tail) && rest[0] != ',' {
		return "", false
	}
	if short == 1 || splitsPhrase(tail, " "+rest) {
		rest = " " + strings.TrimLeft(rest, " ")
	}
	return rest, true
}

func isFigures(line string) bool {
	return strings.Contains(line, " registers,") || strings.Contains(line, " bytes stack frame")
}

func endsFigure(line string) bool {
	return hasAnySuffix(line, "]", "mem", " loads", " barriers", " stack size")
}

// isCutShort reports whether a record plainly goes on in the next line, as after a mailer's wrapping.
func isCutShort(text string) bool {
	if strings.HasPrefix(text, entryWords) {
		return strings.Count(text, "'") < 4 && (!strings.HasSuffix(text, "'") || !strings.Contains(text, " for ")) && !strings.Contains(text, "sm_")
	}
	if text == propertiesWords {
		return true
	}
	endsEarly := text != "" && isDigit(text[len(text)-1]) || hasAnySuffix(text, ",", " bytes", " spill", " used", " cumulative", " cumulative stack")
	return endsEarly && (isUsage(text) || strings.Contains(text, "bytes stack frame"))
}

// endsMidRecord reports whether a log's last line stops inside the words that ptxas always writes.
func endsMidRecord(line string) bool {
	r, found := findRecord(line)
	if !found {
		_, rest, byAssembler := cutLast(" "+line, " ptxas ")
		return byAssembler && strings.HasPrefix("info", strings.TrimSpace(rest))
	}
	_, field, _ := cutLast(r.text, ", ")
	field = trimDigits(strings.TrimPrefix(field, "used "))
	return r.severity == diagnostic.Note && slices.ContainsFunc(phrases[:], func(phrase string) bool {
		return strings.HasPrefix(phrase, r.text) || isUsage(r.text) && field != "" && field != phrase && strings.HasPrefix(phrase, field)
	})
}
