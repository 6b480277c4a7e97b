// Package logreport sets what a build log says as text, Markdown or CSV, for the command and the page's export.
package logreport

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/buildlog"
)

// messagesShown bounds the messages of a report for people; JSON has them all.
const messagesShown = 50

// A writer sets the parts of a log's report in one format. All text that it is given is plain.
type writer interface {
	fmt.Stringer
	heading(text string)
	paragraph(text string)
	item(text string, details ...string)
	table(head []string, rows [][]string)
}

// Format sets a report as "csv", as "markdown", or else as plain text. CSV has every device
// function; the others have only the heaviest unless allFunctions is set.
func Format(r *buildlog.Report, format string, allFunctions bool) string {
	var w writer = &plain{}
	switch format {
	case "csv":
		return formatCSV(r)
	case "markdown":
		w = &markdown{}
	}
	write(w, r, allFunctions)
	return w.String()
}

func write(w writer, r *buildlog.Report, allFunctions bool) {
	w.paragraph(r.Summary.Verdict)
	for _, finding := range r.Summary.Findings {
		w.item(finding)
	}
	writeMessages(w, slices.Concat(r.Messages, r.OtherMessages))
	if len(r.Kernels) > 0 {
		w.heading(fmt.Sprintf("Kernels (occupancy assumes blocks of %d threads)", r.Block))
		w.table(kernelRows(r))
	}
	if allFunctions && r.Summary.Functions > 0 {
		w.heading("Device functions")
		w.table(functionRows(r.Kernels, r.Functions))
	} else if r.Summary.Functions > 0 {
		writeNotableFunctions(w, r)
	}
	if r.Comparison != nil {
		writeComparison(w, r.Comparison)
	}
	if len(r.Breaches) > 0 {
		w.heading("Breaches")
	}
	for _, breach := range r.Breaches {
		w.item(AtLine(breach.Line, breach.Message))
	}
}

func writeNotableFunctions(w writer, r *buildlog.Report) {
	withUsage := slices.DeleteFunc(slices.Clone(r.Functions), func(f buildlog.Function) bool { return f.UsageLine == 0 })
	if len(withUsage) > 0 {
		w.heading("Figures without a kernel")
		w.table(functionRows(nil, withUsage))
	}
	if len(r.Summary.Heaviest) > 0 {
		w.heading("Most spills and stack, in bytes")
		w.table(heaviestRows(r.Summary))
	}
}

// AtLine puts a line of the log, unless it is 0, before a text.
func AtLine(line int, text string) string {
	if line == 0 {
		return text
	}
	return fmt.Sprintf("line %d: %s", line, text)
}

func writeMessages(w writer, messages []buildlog.Message) {
	if len(messages) == 0 {
		return
	}
	w.heading("Messages")
	rank := func(m buildlog.Message) int { return map[string]int{"warning": 1, "note": 2}[string(m.Severity)] }
	slices.SortStableFunc(messages, func(a, b buildlog.Message) int { return cmp.Or(rank(a)-rank(b), a.Line-b.Line) })
	explained := map[string]bool{"": true}
	for _, m := range messages[:min(len(messages), messagesShown)] {
		var details []string
		if !explained[m.Explanation] {
			details, explained[m.Explanation] = []string{m.Explanation}, true
			if m.Try != "" {
				details = append(details, "Try: "+m.Try)
			}
		}
		w.item(messageLine(m), details...)
	}
	if more := len(messages) - messagesShown; more > 0 {
		w.item(fmt.Sprintf("and %d more, which the JSON form lists", more))
	}
}

func messageLine(m buildlog.Message) string {
	text := fmt.Sprintf("%s: %s", m.Severity, cmp.Or(m.Demangled, m.Message))
	if m.Source != "" {
		text += fmt.Sprintf(" (%s, line %d)", m.Source, m.SourceLine)
	}
	return AtLine(m.Line, text)
}

func figure(n *int) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(*n)
}

func markedName(f buildlog.Function) string {
	if f.Uncertain {
		return f.Short + " ?"
	}
	return f.Short
}

func kernelRows(r *buildlog.Report) (head []string, rows [][]string) {
	for _, k := range r.Kernels {
		var share, limit, next string
		if o := k.Occupancy; o != nil {
			share, limit = fmt.Sprintf("%.0f%%", math.Round(100*o.Occupancy)), o.Limit
			if o.Next != nil && o.Next.Registers < *k.Registers {
				next = fmt.Sprintf("%d registers ", o.Next.Registers)
			}
			if o.Next != nil && slices.Contains(o.LimitedBy, "shared") {
				next += fmt.Sprintf("%d bytes", o.Next.Shared)
			}
		}
		rows = append(rows, []string{
			markedName(k.Function), k.Arch, figure(k.Registers), figure(k.Shared), figure(cmp.Or(k.StackFrame, k.TotalStack)),
			figure(k.SpillStores), figure(k.SpillLoads), share, limit, strings.TrimSpace(next), strconv.Itoa(k.Line),
		})
	}
	return []string{"kernel", "arch", "registers", "shared", "stack", "spill st", "spill ld", "occupancy", "limited by", "more fit at", "line"}, rows
}

func functionRows(kernels []buildlog.Kernel, others []buildlog.Function) (head []string, rows [][]string) {
	add := func(kernel string, functions []buildlog.Function) {
		for _, f := range functions {
			rows = append(rows, []string{
				markedName(f), kernel, f.Arch, figure(f.Registers), figure(f.Shared), figure(cmp.Or(f.StackFrame, f.TotalStack)),
				figure(f.SpillStores), figure(f.SpillLoads), strconv.Itoa(f.Line),
			})
		}
	}
	for _, k := range kernels {
		add(k.Short, k.Functions)
	}
	add("", others)
	return []string{"function", "in kernel", "arch", "registers", "shared", "stack", "spill st", "spill ld", "line"}, rows
}

func heaviestRows(s buildlog.Summary) (head []string, rows [][]string) {
	for _, h := range s.Heaviest {
		rows = append(rows, []string{
			h.Short, h.Kernel, h.Arch, strconv.Itoa(h.StackFrame), strconv.Itoa(h.SpillStores), strconv.Itoa(h.SpillLoads), strconv.Itoa(h.Line),
		})
	}
	return []string{"function", "in kernel", "arch", "stack", "spill st", "spill ld", "line"}, rows
}

func writeComparison(w writer, c *buildlog.Comparison) {
	w.heading(fmt.Sprintf("Since the baseline: %d changed, %d unchanged", len(c.Changes), c.Unchanged))
	var rows [][]string
	for _, change := range c.Changes {
		figures := make([]string, len(change.Figures))
		for i, d := range change.Figures {
			figures[i] = fmt.Sprintf("%s %d → %d", d.Figure, d.Before, d.After)
			if change.LineBefore == 0 || change.LineAfter == 0 {
				figures[i] = fmt.Sprintf("%s %d", d.Figure, d.Before+d.After)
			}
		}
		rows = append(rows, []string{string(change.Verdict), change.Short, change.Kernel, change.Arch, strings.Join(figures, ", ")})
	}
	if rows != nil {
		w.table([]string{"change", "function", "in kernel", "arch", "figures"}, rows)
	}
	for _, m := range c.NewMessages[:min(len(c.NewMessages), messagesShown)] {
		w.item("new at " + messageLine(m))
	}
	for _, m := range c.GoneMessages[:min(len(c.GoneMessages), messagesShown)] {
		w.item("gone from the baseline's " + messageLine(m))
	}
}
