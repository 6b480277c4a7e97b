package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx"
)

// messagesShown bounds the messages of a report for people; JSON has them all.
const messagesShown = 50

// A logWriter sets the parts of a log's report in one format. All text that it is given is plain.
type logWriter interface {
	fmt.Stringer
	heading(text string)
	paragraph(text string)
	item(text string, details ...string)
	table(head []string, rows [][]string)
}

func writeLogReport(w logWriter, r *ptx.LogReport, allFunctions bool) {
	w.paragraph(r.Summary.Verdict)
	for _, finding := range r.Summary.Findings {
		w.item(finding)
	}
	writeLogMessages(w, slices.Concat(r.Messages, r.OtherMessages))
	if len(r.Kernels) > 0 {
		w.heading(fmt.Sprintf("Kernels (occupancy assumes blocks of %d threads)", r.Block))
		w.table(logKernelRows(r))
	}
	if allFunctions && r.Summary.Functions > 0 {
		w.heading("Device functions")
		w.table(logFunctionRows(r))
	} else if len(r.Summary.Heaviest) > 0 && r.Summary.Functions > 0 {
		w.heading("Most spills and stack, in bytes")
		w.table(logHeaviestRows(r.Summary))
	}
	if r.Comparison != nil {
		writeLogComparison(w, r.Comparison)
	}
	if len(r.Breaches) > 0 {
		w.heading("Breaches")
	}
	for _, breach := range r.Breaches {
		w.item(atLogLine(breach.Line, breach.Message))
	}
}

func atLogLine(line int, text string) string {
	if line == 0 {
		return text
	}
	return fmt.Sprintf("line %d: %s", line, text)
}

func writeLogMessages(w logWriter, messages []ptx.LogMessage) {
	if len(messages) == 0 {
		return
	}
	w.heading("Messages")
	rank := func(m ptx.LogMessage) int { return map[string]int{"warning": 1, "note": 2}[string(m.Severity)] }
	slices.SortStableFunc(messages, func(a, b ptx.LogMessage) int { return cmp.Or(rank(a)-rank(b), a.Line-b.Line) })
	explained := map[string]bool{"": true}
	for _, m := range messages[:min(len(messages), messagesShown)] {
		var details []string
		if !explained[m.Explanation] {
			details, explained[m.Explanation] = []string{m.Explanation}, true
			if m.Try != "" {
				details = append(details, "Try: "+m.Try)
			}
		}
		w.item(logMessageLine(m), details...)
	}
	if more := len(messages) - messagesShown; more > 0 {
		w.item(fmt.Sprintf("and %d more, which --json lists", more))
	}
}

func logMessageLine(m ptx.LogMessage) string {
	text := fmt.Sprintf("%s: %s", m.Severity, m.Message)
	if m.Source != "" {
		text += fmt.Sprintf(" (%s, line %d)", m.Source, m.SourceLine)
	}
	return atLogLine(m.Line, text)
}

func logFigure(figure *int) string {
	if figure == nil {
		return ""
	}
	return strconv.Itoa(*figure)
}

func logName(f ptx.LogFunction) string {
	if f.Uncertain {
		return f.Short + " ?"
	}
	return f.Short
}

func logKernelRows(r *ptx.LogReport) (head []string, rows [][]string) {
	for _, k := range r.Kernels {
		var share, limit, next string
		if o := k.Occupancy; o != nil {
			share, limit = fmt.Sprintf("%.0f%%", 100*o.Occupancy), o.Limit
			if o.Next != nil && o.Next.Registers < *k.Registers {
				next = fmt.Sprintf("%d registers ", o.Next.Registers)
			}
			if o.Next != nil && slices.Contains(o.LimitedBy, "shared") {
				next += fmt.Sprintf("%d bytes", o.Next.Shared)
			}
		}
		rows = append(rows, []string{
			logName(k.Function), k.Arch, logFigure(k.Registers), logFigure(k.Shared), logFigure(cmp.Or(k.StackFrame, k.TotalStack)),
			logFigure(k.SpillStores), logFigure(k.SpillLoads), share, limit, strings.TrimSpace(next), strconv.Itoa(k.Line),
		})
	}
	return []string{"kernel", "arch", "registers", "shared", "stack", "spill st", "spill ld", "occupancy", "limited by", "more fit at", "line"}, rows
}

var logFunctionHead = []string{"function", "in kernel", "arch", "stack", "spill st", "spill ld", "line"}

func logFunctionRows(r *ptx.LogReport) (head []string, rows [][]string) {
	add := func(kernel string, functions []ptx.LogFunction) {
		for _, f := range functions {
			rows = append(rows, []string{
				logName(f), kernel, f.Arch, logFigure(cmp.Or(f.StackFrame, f.TotalStack)), logFigure(f.SpillStores), logFigure(f.SpillLoads), strconv.Itoa(f.Line),
			})
		}
	}
	for _, k := range r.Kernels {
		add(k.Short, k.Functions)
	}
	add("", r.Functions)
	return logFunctionHead, rows
}

func logHeaviestRows(s ptx.LogSummary) (head []string, rows [][]string) {
	for _, h := range s.Heaviest {
		rows = append(rows, []string{
			h.Short, h.Kernel, h.Arch, strconv.Itoa(h.StackFrame), strconv.Itoa(h.SpillStores), strconv.Itoa(h.SpillLoads), strconv.Itoa(h.Line),
		})
	}
	return logFunctionHead, rows
}

func writeLogComparison(w logWriter, c *ptx.LogComparison) {
	w.heading(fmt.Sprintf("Since the baseline: %d changed, %d unchanged", len(c.Changes), c.Unchanged))
	var rows [][]string
	for _, change := range c.Changes {
		figures := make([]string, len(change.Figures))
		for i, d := range change.Figures {
			if figures[i] = fmt.Sprintf("%s %d → %d", d.Figure, d.Before, d.After); change.LineBefore == 0 || change.LineAfter == 0 {
				figures[i] = fmt.Sprintf("%s %d", d.Figure, d.Before+d.After)
			}
		}
		rows = append(rows, []string{change.Verdict, change.Short, change.Kernel, change.Arch, strings.Join(figures, ", ")})
	}
	if rows != nil {
		w.table([]string{"change", "function", "in kernel", "arch", "figures"}, rows)
	}
	for _, m := range c.NewMessages[:min(len(c.NewMessages), messagesShown)] {
		w.item("new at " + logMessageLine(m))
	}
	for _, m := range c.GoneMessages[:min(len(c.GoneMessages), messagesShown)] {
		w.item("gone from the baseline's " + logMessageLine(m))
	}
}
