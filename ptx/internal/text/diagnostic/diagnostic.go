// Package diagnostic holds the messages that every stage reports about a text.
package diagnostic

import (
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

// Severity says how much a message matters.
type Severity string

// The severities, mildest first. Only build logs have Fatal.
const (
	Note    Severity = "note"
	Warning Severity = "warning"
	Error   Severity = "error"
	Fatal   Severity = "fatal"
)

// Limit bounds the messages kept per severity, so that junk input costs little.
const Limit = 1000

// Diagnostic is one message about a span of the clean text.
type Diagnostic struct {
	Severity Severity
	Span     source.Span
	Message  string
}

// List collects diagnostics. Its zero value is ready to use.
type List struct {
	Items   []Diagnostic
	Dropped int
	errors  int
	others  int
}

// Addf records a message, or only counts it once Limit is reached.
func (l *List) Addf(severity Severity, span source.Span, format string, args ...any) {
	count := &l.others
	if severity == Error {
		count = &l.errors
	}
	if *count >= Limit {
		l.Dropped++
		return
	}
	*count++
	l.Items = append(l.Items, Diagnostic{severity, span, fmt.Sprintf(format, args...)})
}

// Errorf records an error.
func (l *List) Errorf(span source.Span, format string, args ...any) {
	l.Addf(Error, span, format, args...)
}

// HasErrors reports whether any error was recorded.
func (l *List) HasErrors() bool { return l.errors > 0 }

// WantsHints reports whether there are still so few messages that each is worth the search for what was meant.
func (l *List) WantsHints() bool { return len(l.Items) < 50 }

// Full reports whether further errors would be dropped.
func (l *List) Full() bool { return l.errors >= Limit }
