package cli

import (
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/explain/annotate"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

// explainLine prints what the page's Explain panel shows for one line.
func explainLine(e *env, document *reading.Document, line int, options annotate.Options) error {
	statements := annotate.Statements(document, line, line, options.Renames)
	if line < 1 || line > len(document.Lines()) || len(statements) == 0 {
		return fmt.Errorf("line %d holds no instruction, directive or declaration", line)
	}
	var rows []string
	for _, s := range statements {
		rows = append(rows, s.Title+"\t"+s.Text)
		for _, detail := range s.Details {
			rows = append(rows, "  "+detail.Term+"\t"+detail.Text)
		}
		if s.Manual != "" {
			rows = append(rows, "manual\t"+s.Manual)
		}
	}
	if ref, inside := functionAt(document.Outline(), line); inside {
		a, err := annotate.WholeFunction(document, ref, options)
		if err != nil {
			return err
		}
		rows = append(rows, findingRows(a, statements[0].Line)...)
	}
	e.printTable(rows)
	return nil
}

// functionAt returns the last function that starts on or before a line.
func functionAt(outline reading.Outline, line int) (ref reading.Ref, found bool) {
	for k, module := range outline.Modules {
		for _, f := range module.Functions {
			if f.Line <= line {
				ref, found = reading.Ref{Module: k + 1, Name: f.Name}, true
			}
		}
	}
	return ref, found
}

func findingRows(a *annotate.Whole, line int) (rows []string) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			rows = append(rows, fmt.Sprintf(format, args...))
		}
	}
	for _, note := range a.Notes {
		add(note.Line == line && note.Text != "", "in CUDA\t%s", note.Text)
		add(note.Line == line, "live registers\t%d; an estimate before allocation", note.Live)
	}
	for _, loop := range a.Loops {
		add(loop.Line == line && loop.Caption != "", "loop\t%s", loop.Caption)
	}
	for _, branch := range a.Branches {
		add(branch.Line == line, "branch\t%s", branch.Verdict)
		for _, step := range branch.Why {
			add(branch.Line == line, "  line %d\t%s", step.Line, step.Text)
		}
		add(branch.Line == line && branch.RejoinLine > 0, "rejoins\tat line %d", branch.RejoinLine)
	}
	for _, access := range a.Accesses {
		add(access.Line == line, "%s memory\t%s: %s (block of %s, %s)", access.Space, access.Label, access.Verdict, a.Shape, a.ShapeSource)
	}
	for _, idiom := range a.Idioms {
		add(slices.ContainsFunc(idiom.Ranges, func(r [2]int) bool { return r[0] <= line && line <= r[1] }), "part of\t%s: %s", idiom.Name, idiom.About)
	}
	for _, advice := range a.Advice {
		add(slices.Contains(advice.Lines, line), "advice\t%s", advice.Remedy)
	}
	return rows
}
