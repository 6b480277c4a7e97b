package cli

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/warpglass/warpglass/ptx"
)

// usedColumns returns the columns that hold something, and which of all hold only numbers.
func usedColumns(head []string, rows [][]string) (used []int, numeric []bool) {
	for i := range head {
		if slices.ContainsFunc(rows, func(row []string) bool { return row[i] != "" }) {
			used = append(used, i)
		}
		numeric = append(numeric, !slices.ContainsFunc(rows, func(row []string) bool { return strings.Trim(row[i], "0123456789%") != "" }))
	}
	return used, numeric
}

// plainLog sets a report for a terminal.
type plainLog struct{ strings.Builder }

const (
	plainLogWidth = 110
	// widestLogColumn keeps one huge name from padding every row.
	widestLogColumn = 80
)

func (w *plainLog) heading(text string) { w.WriteString("\n" + text + "\n") }

func (w *plainLog) paragraph(text string) { w.WriteString(printable(text) + "\n") }

func (w *plainLog) item(text string, details ...string) {
	w.paragraph("  " + text)
	for _, detail := range details {
		line := "     "
		for word := range strings.FieldsSeq(detail) {
			if len(line)+len(word) >= plainLogWidth {
				w.paragraph(line)
				line = "     "
			}
			line += " " + word
		}
		w.paragraph(line)
	}
}

func (w *plainLog) table(head []string, rows [][]string) {
	used, numeric := usedColumns(head, rows)
	rows = slices.Insert(rows, 0, head)
	widths := make([]int, len(head))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = min(max(widths[i], utf8.RuneCountInString(cell)), widestLogColumn)
		}
	}
	var line []byte
	for _, row := range rows {
		line = line[:0]
		for _, i := range used {
			if numeric[i] {
				line = fmt.Appendf(line, "  %*s", widths[i], row[i])
			} else {
				line = fmt.Appendf(line, "  %-*s", widths[i], row[i])
			}
		}
		w.paragraph(strings.TrimRight(string(line), " "))
	}
}

// markdownLog sets a report for a pull request or a CI summary.
type markdownLog struct{ strings.Builder }

func escapeLogMarkdown(text string) string {
	var out strings.Builder
	for _, c := range printable(text) {
		if strings.ContainsRune("\\`*_[]<>|~&#$", c) {
			out.WriteByte('\\')
		}
		out.WriteRune(c)
	}
	return out.String()
}

func (w *markdownLog) heading(text string) {
	if !strings.HasSuffix(w.String(), "\n\n") {
		w.WriteString("\n")
	}
	w.WriteString("### " + escapeLogMarkdown(text) + "\n\n")
}

func (w *markdownLog) paragraph(text string) { w.WriteString(escapeLogMarkdown(text) + "\n\n") }

func (w *markdownLog) item(text string, details ...string) {
	w.WriteString("- " + escapeLogMarkdown(text) + "\n")
	for _, detail := range details {
		w.WriteString("  - " + escapeLogMarkdown(detail) + "\n")
	}
}

func (w *markdownLog) table(head []string, rows [][]string) {
	used, numeric := usedColumns(head, rows)
	rule := make([]string, len(head))
	for i := range rule {
		if rule[i] = "---"; numeric[i] {
			rule[i] = "--:"
		}
	}
	for _, row := range slices.Insert(rows, 0, head, rule) {
		for _, i := range used {
			w.WriteString("| " + escapeLogMarkdown(row[i]) + " ")
		}
		w.WriteString("|\n")
	}
	w.WriteString("\n")
}

// writeLogCSV writes a row for every kernel and device function.
func writeLogCSV(out io.Writer, r *ptx.LogReport) error {
	rows := [][]string{{
		"kind", "name", "demangled", "kernel", "arch", "output", "registers", "shared", "stackFrame", "totalStack",
		"spillStores", "spillLoads", "barriers", "block", "occupancy", "limitedBy", "line", "uncertain", "other",
	}}
	add := func(kind, kernel string, f ptx.LogFunction, occupancy [3]string) {
		fields := make([]string, len(f.Fields))
		for i, field := range f.Fields {
			fields[i] = field.Name + "=" + field.Value
		}
		rows = append(rows, []string{
			kind, csvText(f.Name), csvText(f.Demangled), csvText(kernel), csvText(f.Arch), csvText(f.Output),
			logFigure(f.Registers), logFigure(f.Shared), logFigure(f.StackFrame), logFigure(f.TotalStack),
			logFigure(f.SpillStores), logFigure(f.SpillLoads), logFigure(f.Barriers), occupancy[0], occupancy[1], occupancy[2],
			strconv.Itoa(f.Line), strconv.FormatBool(f.Uncertain), csvText(strings.Join(fields, "; ")),
		})
	}
	for _, k := range r.Kernels {
		var occupancy [3]string
		if o := k.Occupancy; o != nil {
			occupancy = [3]string{strconv.Itoa(r.Block), strconv.FormatFloat(o.Occupancy, 'g', 4, 64), strings.Join(o.LimitedBy, " ")}
		}
		add("kernel", "", k.Function, occupancy)
		for _, f := range k.Functions {
			add("function", k.Name, f, [3]string{})
		}
	}
	for _, f := range r.Functions {
		add("function", "", f, [3]string{})
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// csvText keeps a spreadsheet from running a name as a formula.
func csvText(text string) string {
	text = strings.TrimSpace(printable(text))
	if text != "" && strings.Contains("=+-@", text[:1]) {
		return "'" + text
	}
	return text
}
