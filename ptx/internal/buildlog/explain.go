package buildlog

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

// A meaning explains the messages that match a pattern. $1, $2 and so on stand for the pattern's
// groups, with hexadecimal sizes turned into decimal ones.
type meaning struct{ pattern, explanation, try string }

var patterns = sync.OnceValue(func() []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(meanings))
	for i, m := range meanings {
		compiled[i] = regexp.MustCompile(m.pattern)
	}
	return compiled
})

// An explainer remembers the meaning of each wording, since a large build repeats a few many times.
type explainer struct{ known map[string]int }

func (e *explainer) explain(m *Message) {
	m.Function = functionIn(m.Message)
	if _, after, found := cutLast(m.Message, " line "); found && m.SourceLine == 0 {
		m.SourceLine, _ = strconv.Atoi(after[:len(after)-len(trimDigits(after))])
	}
	// A long name costs the patterns time and tells them nothing.
	text := m.Message
	if len(m.Function) > 1 {
		text = strings.Replace(text, m.Function, "f", 1)
	}
	text = text[:min(len(text), 600)]
	i := e.meaningOf(text)
	if i < 0 {
		m.Explanation, m.Try = generalMeaning(m)
		return
	}
	m.Explanation, m.Try = meanings[i].explanation, meanings[i].try
	if strings.Contains(m.Explanation, "$") || strings.Contains(m.Try, "$") {
		fill := groupReplacer(patterns()[i].FindStringSubmatch(text))
		m.Explanation, m.Try = fill.Replace(m.Explanation), fill.Replace(m.Try)
	}
}

func (e *explainer) meaningOf(text string) int {
	wording := withoutDigits(text)
	i, seen := e.known[wording]
	if !seen {
		for i = 0; i < len(meanings) && !matches(i, text); {
			i++
		}
		if i == len(meanings) {
			i = -1
		}
		if e.known == nil {
			e.known = map[string]int{}
		}
		e.known[wording] = i
	}
	return i
}

func withoutDigits(text string) string {
	return strings.Map(func(c rune) rune {
		if '0' <= c && c <= '9' {
			return -1
		}
		return c
	}, text)
}

func matches(i int, text string) bool {
	prefix, _ := patterns()[i].LiteralPrefix()
	return strings.Contains(text, prefix) && patterns()[i].MatchString(text)
}

func groupReplacer(groups []string) *strings.Replacer {
	var pairs []string
	for i, group := range groups {
		if n, err := strconv.ParseInt(group, 0, 64); err == nil && strings.HasPrefix(group, "0x") {
			group = strconv.FormatInt(n, 10)
		}
		pairs = append(pairs, "$"+strconv.Itoa(i), group)
	}
	return strings.NewReplacer(pairs...)
}

// functionIn returns the function that a message names, if any.
func functionIn(text string) string {
	for _, words := range [...]string{"unction '", "limit 256 for '", "entry '"} {
		if _, rest, found := strings.Cut(text, words); found {
			name, _, _ := strings.Cut(rest, "'")
			return name
		}
	}
	for _, words := range [...]string{"for entry ", "For entry ", "in function "} {
		if _, rest, found := strings.Cut(text, words); found {
			name, _, _ := strings.Cut(rest, " ")
			return strings.TrimRight(name, ".,")
		}
	}
	return ""
}

func generalMeaning(m *Message) (explanation, try string) {
	switch {
	case m.Severity == diagnostic.Note:
		return "", ""
	case m.SourceLine > 0:
		return "The assembler objects to this line of the PTX.",
			"Keep the PTX with nvcc --keep and open it beside this log to see the line. In compiler output the cause is usually inline asm."
	case m.Severity == diagnostic.Warning:
		return "Warpglass does not know this warning. The build went on.", ""
	}
	return "Warpglass does not know this error. It stopped the build of this file.", "Run the failing command with nvcc -v to see which step reports it."
}
