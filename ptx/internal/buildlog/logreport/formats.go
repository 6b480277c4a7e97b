package logreport

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/warpglass/warpglass/ptx/internal/buildlog"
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

// plain sets a report for a terminal.
type plain struct{ strings.Builder }

const (
	plainWidth = 110
	// widestColumn keeps one huge name from padding every row.
	widestColumn = 80
)

func (w *plain) heading(text string) { w.WriteString("\n" + text + "\n") }

func (w *plain) paragraph(text string) { w.WriteString(text + "\n") }

func (w *plain) item(text string, details ...string) {
	w.paragraph("  " + text)
	for _, detail := range details {
		line := "     "
		for word := range strings.FieldsSeq(detail) {
			if len(line)+len(word) >= plainWidth {
				w.paragraph(line)
				line = "     "
			}
			line += " " + word
		}
		w.paragraph(line)
	}
}

func (w *plain) table(head []string, rows [][]string) {
	used, numeric := usedColumns(head, rows)
	rows = slices.Insert(rows, 0, head)
	widths := make([]int, len(head))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = min(max(widths[i], utf8.RuneCountInString(cell)), widestColumn)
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

// markdown sets a report for a pull request or a CI summary.
type markdown struct{ strings.Builder }

func escapeMarkdown(text string) string {
	var out strings.Builder
	for _, c := range text {
		if strings.ContainsRune("\\`*_[]<>|~&#$", c) {
			out.WriteByte('\\')
		}
		out.WriteRune(c)
	}
	return out.String()
}

func (w *markdown) heading(text string) {
	if !strings.HasSuffix(w.String(), "\n\n") {
		w.WriteString("\n")
	}
	w.WriteString("### " + escapeMarkdown(text) + "\n\n")
}

func (w *markdown) paragraph(text string) { w.WriteString(escapeMarkdown(text) + "\n\n") }

func (w *markdown) item(text string, details ...string) {
	w.WriteString("- " + escapeMarkdown(text) + "\n")
	for _, detail := range details {
		w.WriteString("  - " + escapeMarkdown(detail) + "\n")
	}
}

func (w *markdown) table(head []string, rows [][]string) {
	used, numeric := usedColumns(head, rows)
	rule := make([]string, len(head))
	for i := range rule {
		rule[i] = "---"
		if numeric[i] {
			rule[i] = "--:"
		}
	}
	for _, row := range slices.Insert(rows, 0, head, rule) {
		for _, i := range used {
			w.WriteString("| " + escapeMarkdown(row[i]) + " ")
		}
		w.WriteString("|\n")
	}
	w.WriteString("\n")
}

// formatCSV has a row for every kernel and device function.
func formatCSV(r *buildlog.Report) string {
	rows := [][]string{{
		"kind", "name", "demangled", "kernel", "arch", "output", "registers", "shared", "stackFrame", "totalStack",
		"spillStores", "spillLoads", "barriers", "block", "occupancy", "limitedBy", "line", "uncertain", "other",
	}}
	add := func(kind, kernel string, f buildlog.Function, occupancy [3]string) {
		fields := make([]string, len(f.Fields))
		for i, field := range f.Fields {
			fields[i] = field.Name + "=" + field.Value
		}
		rows = append(rows, []string{
			kind, csvText(f.Name), csvText(f.Demangled), csvText(kernel), csvText(f.Arch), csvText(f.Output),
			figure(f.Registers), figure(f.Shared), figure(f.StackFrame), figure(f.TotalStack),
			figure(f.SpillStores), figure(f.SpillLoads), figure(f.Barriers), occupancy[0], occupancy[1], occupancy[2],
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
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(rows) // a builder takes every write
	return out.String()
}

// csvText keeps a spreadsheet from running a name as a formula.
func csvText(text string) string {
	text = strings.TrimSpace(text)
	if text != "" && strings.Contains("=+-@", text[:1]) {
		return "'" + text
	}
	return text
}
