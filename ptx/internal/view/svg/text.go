package svg

import (
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// All text is monospaced, at 12 or 10.5 pixels, so it can be measured without a font.
func codeWidth(text string, limit int) int {
	return (min(utf8.RuneCountInString(text), limit)*723 + 99) / 100
}

func smallWidth(text string, limit int) int {
	return (min(utf8.RuneCountInString(text), limit)*633 + 99) / 100
}

// clip cuts text to limit characters, the last of them an ellipsis.
func clip(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}

// escape also replaces the characters that XML cannot hold at all.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xfffe || r == 0xffff {
			return utf8.RuneError
		}
		return r
	}, text))
}

func span(first, last int) string {
	if first == last {
		return strconv.Itoa(first)
	}
	return strconv.Itoa(first) + "–" + strconv.Itoa(last)
}

func lineRange(first, last int) string {
	if first == last {
		return "line " + span(first, last)
	}
	return "lines " + span(first, last)
}
