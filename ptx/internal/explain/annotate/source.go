package annotate

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

// SourceFile is a file that some PTX was compiled from. The name may be empty.
type SourceFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// SourceLinks tie a function's lines to those of a source file.
type SourceLinks struct {
	File    string      `json:"file"` // as the PTX's .file directive has it
	Runs    []SourceRun `json:"runs"`
	Problem string      `json:"problem,omitempty"` // why there are no runs, or why they may be wrong
}

// SourceRun is consecutive instructions that come from one source line.
type SourceRun struct {
	FirstLine  int `json:"firstLine"`
	LastLine   int `json:"lastLine"`
	SourceLine int `json:"sourceLine"`
}

// LinkSource follows a function's .loc directives into a source file. Code inlined from other files
// belongs to the line that called it.
func LinkSource(document *reading.Document, ref reading.Ref, source SourceFile) (*SourceLinks, error) {
	module, fn, err := document.Find(ref)
	if err != nil {
		return nil, err
	}
	file, found := chooseFile(module, fn, source.Name)
	links := &SourceLinks{File: module.Files[file], Runs: []SourceRun{}}
	if !found {
		links.Problem = "This function has no .loc lines. Compile it with -lineinfo to link it with its source."
		return links, nil
	}
	previous, highest := 0, 0
	for i := range fn.Code {
		line, at := lineIn(fn.Code[i].Loc, file), document.Source.Range(fn.Code[i].Span)
		if line > 0 && line == previous {
			links.Runs[len(links.Runs)-1].LastLine = at.To.Line
		} else if line > 0 {
			links.Runs = append(links.Runs, SourceRun{at.From.Line, at.To.Line, line})
		}
		previous, highest = line, max(highest, line)
	}
	switch lines := strings.Count(source.Text, "\n") + 1; {
	case len(links.Runs) == 0:
		links.Problem = fmt.Sprintf("No line of this function comes from %s.", baseName(links.File))
	case highest > lines && source.Text != "":
		links.Problem = fmt.Sprintf("The PTX refers to line %d of %s, but this source has only %d. It may be another version, or only a part.", highest, baseName(links.File), lines)
	}
	return links, nil
}

func baseName(name string) string { return path.Base(strings.ReplaceAll(name, `\`, "/")) }

// chooseFile takes the file of that name, or else the one that most of the function was written in.
func chooseFile(module *syntax.Module, fn *syntax.Function, name string) (file int, found bool) {
	counts := map[int]int{}
	for i := range fn.Code {
		for loc := fn.Code[i].Loc; loc != nil; loc = loc.InlinedAt {
			if loc.InlinedAt == nil {
				counts[loc.File]++
			}
		}
	}
	if len(counts) == 0 {
		return 0, false
	}
	for _, file := range slices.Sorted(maps.Keys(module.Files)) {
		if name != "" && baseName(module.Files[file]) == baseName(name) {
			return file, true
		}
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b int) int { return cmp.Compare(counts[a], counts[b]) }), true
}

// lineIn returns the innermost line of a location that lies in a file, or zero.
func lineIn(loc *syntax.Location, file int) int {
	for ; loc != nil; loc = loc.InlinedAt {
		if loc.File == file && loc.Line > 0 {
			return loc.Line
		}
	}
	return 0
}
