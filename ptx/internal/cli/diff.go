package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/explain/diff"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

func init() {
	command[diffCommand]("diff", "Compare two versions of a kernel, ignoring register and label numbers.")
}

type diffCommand struct {
	Before  string `arg:"" help:"PTX in any wrapping, or - for standard input."`
	After   string `arg:"" optional:"" help:"The other version. Leave it out to compare two kernels of one file."`
	Kernel  string `short:"k" placeholder:"NAME" help:"Compare only this kernel or function. The default is all that both files have."`
	Against string `placeholder:"NAME" help:"Its name in the other version, if that differs."`
	Context uint16 `default:"3" placeholder:"N" help:"Unchanged lines to show around each difference (default: 3)."`
	JSON    bool   `help:"Print one JSON document."`
}

func (*diffCommand) Help() string {
	return "The exit status is 1 if anything differs.\n\nExamples:\n\n\twarpglass diff old.ptx new.ptx\n\twarpglass diff app.ptx --kernel transpose_naive --against transpose_tiled"
}

func (c *diffCommand) Run(e *env) error {
	if c.After == "" && c.Against == "" {
		return errors.New("give a second file, or name a second kernel with --against")
	}
	before, err := e.open(c.Before)
	after := before
	if err == nil && c.After != "" && c.After != c.Before {
		after, err = e.open(c.After)
	}
	if err != nil {
		return err
	}
	a, err := chooseFunctions(c.Before, before, reading.Ref{Name: c.Kernel})
	if err != nil {
		return err
	}
	b, err := chooseFunctions(cmp.Or(c.After, c.Before), after, reading.Ref{Name: cmp.Or(c.Against, c.Kernel)})
	if err != nil {
		return err
	}
	if c.Against != "" && len(a) > 1 {
		return errors.New("--against needs --kernel, to say which function it is compared with")
	}
	broken := e.warnIfBroken(c.Before, before)
	broken = after != before && e.warnIfBroken(c.After, after) || broken
	report, err := c.compare(before, a[0], after, b[0])
	if err == nil && c.JSON {
		err = e.printJSON(report)
	} else if err == nil {
		c.print(e, report)
	}
	differs := func(d *diff.Comparison) bool { return d.Differences > 0 }
	if err == nil && (broken || len(report.OnlyBefore)+len(report.OnlyAfter)+len(report.Elsewhere) > 0 || slices.ContainsFunc(report.Functions, differs)) {
		return errFailed
	}
	return err
}

func (c *diffCommand) compare(before *reading.Document, a reading.Ref, after *reading.Document, b reading.Ref) (*diff.Report, error) {
	if c.Kernel == "" && c.Against == "" {
		return diff.CompareAll(before, after), nil
	}
	d, err := diff.Compare(before, a, after, b)
	return &diff.Report{Functions: []*diff.Comparison{d}, OnlyBefore: []string{}, OnlyAfter: []string{}, Elsewhere: []diff.Row{}}, err
}

func (c *diffCommand) print(e *env, result *diff.Report) {
	for _, d := range result.Functions {
		title := d.Before.Title
		if d.After.Title != title {
			title += " → " + d.After.Title
		}
		if d.Differences == 0 {
			e.printf("%s: the same\n", title)
			continue
		}
		e.printf("%s: %s\n", title, words.Count(d.Differences, "difference"))
		rows := []string{change("instructions", d.Before.Instructions, d.After.Instructions)}
		for _, share := range d.Mix {
			if share.Before != share.After {
				rows = append(rows, change("  "+share.Category, share.Before, share.After))
			}
		}
		e.printTable(append(rows, change("live registers (estimate)", d.Before.Registers, d.After.Registers), ""))
		e.printTable(append(sideBySide(d.Rows, int(c.Context)), ""))
	}
	if len(result.Elsewhere) > 0 {
		e.printf("Declarations that no function uses: %s\n", words.Count(len(result.Elsewhere), "difference"))
		e.printTable(append(sideBySide(result.Elsewhere, 0), ""))
	}
	for _, name := range result.OnlyBefore {
		e.printf("%s: only in %s\n", name, displayName(c.Before))
	}
	for _, name := range result.OnlyAfter {
		e.printf("%s: only in %s\n", name, displayName(c.After))
	}
}

func change(what string, before, after int) string {
	return fmt.Sprintf("  %s\t%d → %d\t%+d", what, before, after, after-before)
}

// sideBySide marks rows as diff -y does.
func sideBySide(all []diff.Row, context int) (rows []string) {
	marks := map[string]string{"changed": "|", "removed": "<", "added": ">"}
	cell := func(line int, text string) string {
		if line == 0 {
			return "\t"
		}
		if !strings.Contains(text, "= {") { // an initialiser is already cut down to where it differs
			text = shorten(text, 60)
		}
		return fmt.Sprintf("%d\t%s", line, text)
	}
	shown := 0
	for k, row := range all {
		if row.Kind == "same" {
			continue
		}
		if shown < k-context && shown > 0 {
			rows = append(rows, "  ⋮\t\t\t\t")
		}
		for shown = max(shown, k-context); shown < min(k+context+1, len(all)); shown++ {
			r := all[shown]
			if r.Note != "" {
				r.Note = "  (" + r.Note + ")"
			}
			rows = append(rows, "  "+cell(r.BeforeLine, r.Before)+"\t"+marks[string(r.Kind)]+"\t"+cell(r.AfterLine, r.After)+r.Note)
		}
	}
	return rows
}
