package launch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/text/spelling"
)

// Error is a mistake in a launch.
type Error struct {
	Line    int    `json:"line"`  // in the launch file; zero if the launch was not parsed from one
	Field   string `json:"field"` // a path such as "args[2].buffer"; empty for the file as a whole
	Message string `json:"message"`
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

func quoted(text string) string { return shorten(fmt.Sprintf("%q", text)) }

// hint ends a message about an unknown name with the likely one, or else with the choices.
func hint(name string, choices []string) string {
	const listed = 20
	if len(choices) == 0 {
		return "there are none"
	}
	best := spelling.Closest(name, slices.Values(choices))
	for _, choice := range choices {
		if best == "" && len(name) > 3 && strings.Contains(choice, name) {
			best = choice // as a C++ name is in its mangled form
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	} else if len(choices) > listed {
		return fmt.Sprintf("expected one of %s and %d more", strings.Join(choices[:listed], ", "), len(choices)-listed)
	}
	return "expected one of " + strings.Join(choices, ", ")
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
