package launch

import (
	"fmt"
	"strings"
)

// Error is a mistake in a launch.
type Error struct {
	Line    int    // in the launch file; zero if the launch was not parsed from one
	Field   string // a path such as "args[2].buffer"; empty for the file as a whole
	Message string
}

func (e *Error) Error() string {
	where := "launch"
	if e.Line > 0 {
		where = fmt.Sprintf("launch file, line %d", e.Line)
	}
	if e.Field != "" {
		where += ": " + e.Field
	}
	return where + ": " + e.Message
}

// errorf reports a mistake in a field, at its line or else at that of the nearest field around it.
func (l *Launch) errorf(field, format string, args ...any) error {
	path := field
	for path != "" && l.lines[path] == 0 {
		path = path[:max(strings.LastIndexAny(path, ".["), 0)]
	}
	return &Error{l.lines[path], field, fmt.Sprintf(format, args...)}
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func indexed(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// shorten keeps a quoted piece of the input from swamping its message.
func shorten(text string) string {
	const limit = 80
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	} else if text == "" {
		return "nothing"
	}
	return text
}

// hint ends a message about an unknown name with the likely one, or else with the choices.
func hint(name string, choices []string) string {
	const listed = 20
	if len(choices) == 0 {
		return "there are none"
	}
	best, bestDistance := "", 1+min(len(name)/3+1, 3)
	for _, choice := range choices {
		if d := editDistance(strings.ToLower(name), strings.ToLower(choice)); d < bestDistance {
			best, bestDistance = choice, d
		} else if best == "" && len(name) > 3 && strings.Contains(choice, name) {
			best = choice
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	} else if len(choices) > listed {
		return fmt.Sprintf("expected one of %s and %d more", strings.Join(choices[:listed], ", "), len(choices)-listed)
	}
	return "expected one of " + strings.Join(choices, ", ")
}

func editDistance(a, b string) int {
	if longest := max(len(a), len(b)); longest > 256 {
		return longest
	}
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// FormatSize writes a number of bytes for people, as in "1.5 GiB".
func FormatSize(size int64) string {
	amount, unit := float64(size), "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if amount >= 1024 {
			amount, unit = amount/1024, larger
		}
	}
	return fmt.Sprintf("%.4g %s", amount, unit)
}
