package ptx

import (
	"maps"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/explain/annotate"
)

type (
	// AnnotationOptions give the block's shape, the user's names and the layers to show.
	AnnotationOptions = annotate.Options
	// Layer names one kind of annotation.
	Layer = annotate.Layer
	// Remark is what stands in the margin of one line.
	Remark = annotate.Remark
	// Statement is an instruction, directive, declaration or label in plain words.
	Statement = annotate.Statement
	// InitialValue is a variable's initialiser, decoded.
	InitialValue = annotate.InitialValue
	// SourceFile is a file that some PTX was compiled from.
	SourceFile = annotate.SourceFile
	// SourceLinks tie a function's lines to those of a source file.
	SourceLinks = annotate.SourceLinks
)

// Annotations is what can be said about a function without running it. Its slices may be shared
// with other results, so treat them as read-only.
type Annotations struct {
	annotate.Annotations
	// Remarks are the chosen layers, line by line.
	Remarks []Remark `json:"remarks"`
}

// Annotate analyses a function. It takes time in proportion to that function alone.
func (d *Document) Annotate(ref Ref, options AnnotationOptions) (*Annotations, error) {
	f, err := annotate.Find(d.engine, ref, options)
	if err != nil {
		return nil, err
	}
	return &Annotations{*f.Annotations, f.Remarks(f.FirstLine, f.LastLine)}, nil
}

// AnnotatedGraph is Graph with the chosen layers drawn in.
func (d *Document) AnnotatedGraph(ref Ref, options AnnotationOptions) (*Graph, error) {
	return annotate.Graph(d.engine, ref, options)
}

// Functions lists, in source order, the functions with a body that ref leaves open: the one that it
// names, or with no name all those of its module, or of every module.
func (d *Document) Functions(ref Ref) ([]Ref, error) {
	var refs []Ref
	_, named, err := d.engine.Find(ref)
	if err != nil {
		return nil, err
	}
	for i, module := range d.engine.Modules {
		for _, f := range module.Functions {
			if f == named || f.HasBody && ref.Name == "" && (ref.Module == 0 || ref.Module == i+1) {
				refs = append(refs, Ref{Module: i + 1, Name: f.Name})
			}
		}
	}
	return refs, nil
}

// CheckRenames finds the first mistake in AnnotationOptions.Renames for the functions that ref leaves open:
// an old name that they lack, or a new one that is no identifier or is taken.
func (d *Document) CheckRenames(ref Ref, renames map[string]string) error {
	for _, old := range slices.Sorted(maps.Keys(renames)) {
		if err := annotate.CheckRename(d.engine, ref, renames, old); err != nil {
			return err
		}
	}
	return nil
}

// Explain puts the statements from one line to another into plain words. Only the options' Renames matter.
func (d *Document) Explain(firstLine, lastLine int, options AnnotationOptions) []Statement {
	return annotate.Statements(d.engine, firstLine, lastLine, options.Renames)
}

// InitialValues decodes the initialisers of variables that are hard to read as written: the bytes of a string,
// or the bits of a float.
func (d *Document) InitialValues() []InitialValue {
	return annotate.InitialValues(d.engine, 1, d.engine.Source.Line(int32(len(d.engine.Source.Clean))))
}

// Lines returns the lines of the input without their wrapping. Line n, as everything here counts them, is at n-1.
func (d *Document) Lines() []string {
	text := d.engine.Source
	lines := make([]string, text.Line(int32(len(text.Clean))))
	at := int32(0)
	for line := range strings.Lines(text.Clean) {
		// The last character decides, as the first may be the end of a margin that was set aside.
		content := strings.TrimRight(line, "\r\n")
		if n := text.Line(at+int32(max(len(content)-1, 0))) - 1; lines[n] == "" {
			lines[n] = content
		} else {
			lines[n] += " " + content
		}
		at += int32(len(line))
	}
	return lines
}

// LinkSource follows a function's .loc directives into the source that it was compiled from.
func (d *Document) LinkSource(ref Ref, source SourceFile) (*SourceLinks, error) {
	return annotate.LinkSource(d.engine, ref, source)
}
