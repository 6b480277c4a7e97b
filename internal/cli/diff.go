package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx"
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

type diffResult struct {
	Functions  []*ptx.Diff `json:"functions"`
	OnlyBefore []string    `json:"onlyBefore"`
	OnlyAfter  []string    `json:"onlyAfter"`
}

// diffSide is a file, and those of its functions that are to be compared.
type diffSide struct {
	*ptx.Document
	refs   []ptx.Ref
	broken bool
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
	a, err := chooseSide(e, c.Before, before, c.Kernel)
	if err != nil {
		return err
	}
	b, err := chooseSide(e, cmp.Or(c.After, c.Before), after, cmp.Or(c.Against, c.Kernel))
	if err != nil {
		return err
	}
	if c.Against != "" && len(a.refs) > 1 {
		return errors.New("--against needs --kernel, to say which function it is compared with")
	}
	result, err := diffFunctions(a, b)
	if err == nil && c.JSON {
		err = e.printJSON(result)
	} else if err == nil {
		c.print(e, result)
	}
	differs := func(d *ptx.Diff) bool { return d.Differences > 0 }
	if err == nil && (a.broken || b.broken || len(result.OnlyBefore)+len(result.OnlyAfter) > 0 || slices.ContainsFunc(result.Functions, differs)) {
		return errFailed
	}
	return err
}

func chooseSide(e *env, path string, document *ptx.Document, name string) (diffSide, error) {
	refs, err := chooseFunctions(path, document, ptx.Ref{Name: name})
	return diffSide{document, refs, e.warnIfBroken(path, document)}, err
}

// diffFunctions pairs functions by name. If that leaves just one on each side, it was renamed.
func diffFunctions(before, after diffSide) (diffResult, error) {
	result := diffResult{[]*ptx.Diff{}, []string{}, []string{}}
	waiting := map[string][]ptx.Ref{}
	for _, ref := range after.refs {
		waiting[ref.Name] = append(waiting[ref.Name], ref)
	}
	var pairs [][2]ptx.Ref
	var gone, added []ptx.Ref
	for _, ref := range before.refs {
		if twins := waiting[ref.Name]; len(twins) > 0 {
			pairs, waiting[ref.Name] = append(pairs, [2]ptx.Ref{ref, twins[0]}), twins[1:]
		} else {
			gone, result.OnlyBefore = append(gone, ref), append(result.OnlyBefore, ref.Name)
		}
	}
	for _, ref := range after.refs {
		if slices.Contains(waiting[ref.Name], ref) {
			added, result.OnlyAfter = append(added, ref), append(result.OnlyAfter, ref.Name)
		}
	}
	if len(gone) == 1 && len(added) == 1 {
		pairs, result.OnlyBefore, result.OnlyAfter = append(pairs, [2]ptx.Ref{gone[0], added[0]}), []string{}, []string{}
	}
	for _, pair := range pairs {
		d, err := before.Diff(pair[0], after.Document, pair[1])
		if err != nil {
			return result, err
		}
		result.Functions = append(result.Functions, d)
	}
	return result, nil
}

func (c *diffCommand) print(e *env, result diffResult) {
	for _, d := range result.Functions {
		title := d.Before.Title
		if d.After.Title != title {
			title += " → " + d.After.Title
		}
		if d.Differences == 0 {
			e.printf("%s: the same\n", title)
			continue
		}
		e.printf("%s: %s\n", title, plural(d.Differences, "difference"))
		rows := []string{change("instructions", d.Before.Instructions, d.After.Instructions)}
		for _, share := range d.Mix {
			if share.Before != share.After {
				rows = append(rows, change("  "+share.Category, share.Before, share.After))
			}
		}
		e.printTable(append(rows, change("live registers (estimate)", d.Before.Registers, d.After.Registers), ""))
		e.printTable(append(sideBySide(d, int(c.Context)), ""))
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
func sideBySide(d *ptx.Diff, context int) (rows []string) {
	marks := map[string]string{"changed": "|", "removed": "<", "added": ">"}
	cell := func(line int, text string) string {
		if line == 0 {
			return "\t"
		}
		return fmt.Sprintf("%d\t%s", line, shorten(text, 60))
	}
	shown := 0
	for k, row := range d.Rows {
		if row.Kind == "same" {
			continue
		}
		if shown < k-context && shown > 0 {
			rows = append(rows, "  ⋮\t\t\t\t")
		}
		for shown = max(shown, k-context); shown < min(k+context+1, len(d.Rows)); shown++ {
			r := d.Rows[shown]
			rows = append(rows, "  "+cell(r.BeforeLine, r.Before)+"\t"+marks[r.Kind]+"\t"+cell(r.AfterLine, r.After))
		}
	}
	return rows
}
