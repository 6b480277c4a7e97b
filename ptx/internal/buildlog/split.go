package buildlog

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/warpglass/warpglass/ptx/internal/text/paste"
)

// plainLines yields a log's lines with their numbers, as the tools wrote them: without colours,
// and cut apart again where their breaks were lost or escaped. Blank lines are left out.
func plainLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number, marked := 0, hasMarks(text)
		for line := range strings.Lines(text) {
			number++
			line = plainLine(line, marked)
			if !strings.Contains(line, "\n") {
				if line != "" && !yield(number, line) {
					return
				}
				continue
			}
			for part := range strings.SplitSeq(line, "\n") {
				if !yield(number, part) {
					return
				}
			}
		}
	}
}

var (
	straightQuotes = strings.NewReplacer("‘", "'", "’", "'", "&#39;", "'", "&#x27;", "'", "&apos;", "'", `\u0027`, "'", "<br>", "\n")
	escapedBreaks  = strings.NewReplacer(`\r\n`, "\n", `\n`, "\n", `\'`, "'")
	lostBreaks     = strings.NewReplacer(
		"ptxas info", "\nptxas info", "ptxas warning", "\nptxas warning", "ptxas error", "\nptxas error", "ptxas fatal", "\nptxas fatal",
		"nvlink info", "\nnvlink info", "nvlink warning", "\nnvlink warning", "nvlink error", "\nnvlink error")
)

func hasMarks(text string) bool {
	return slices.ContainsFunc([]string{"’", "&#", "&apos;", `\u0027`, "<br>"}, func(mark string) bool { return strings.Contains(text, mark) })
}

// plainLine cleans a line. Asking the whole log for marks first saves most logs the search in each line.
func plainLine(line string, marked bool) string {
	line = paste.PlainCharacters(strings.TrimRightFunc(line, unicode.IsSpace))
	if marked && hasMarks(line) {
		line = straightQuotes.Replace(line)
	}
	if hasEscapedBreak(line) {
		return escapedBreaks.Replace(line)
	}
	if (strings.Count(line, "ptxas ") > 1 || strings.Count(line, "nvlink ") > 1) && !strings.Contains(line, "\n") {
		return lostBreaks.Replace(line)
	}
	return line
}

// hasEscapedBreak tells \n in a quoted log from \n in a Windows path.
func hasEscapedBreak(line string) bool {
	if !strings.Contains(line, `\n`) {
		return false
	}
	for _, after := range [...]string{"ptxas ", "nvlink ", "info ", "  ", `"`, "'"} {
		if strings.Contains(line, `\n`+after) {
			return true
		}
	}
	return false
}
