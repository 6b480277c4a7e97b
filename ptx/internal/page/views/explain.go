package views

import (
	"slices"

	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/explain/annotate"
	"github.com/warpglass/warpglass/ptx/internal/explain/diff"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/page"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

// explainRequest names the function on show, and the lines or the word that the page asks about.
type explainRequest struct {
	reading.Ref
	Annotations annotate.Options `json:"annotations"`
	// Largest is the most instructions in a function that is analysed.
	Largest     int `json:"largest"`
	First, Last int
	Word        string `json:"word"`
	// WholeBlock asks about the block that holds the line.
	WholeBlock bool `json:"wholeBlock"`
}

// overview is a function's annotations, with counts in place of the long lists.
type overview struct {
	annotate.Annotations
	Counts  map[string]int    `json:"counts"`  // branches and accesses, by verdict
	Profile []annotate.Remark `json:"profile"` // live registers, from the first line to the last
}

func addExplainCalls(table rpc.Table, session *page.Session) {
	rpc.Handle(table, "explain.analyse", func(r explainRequest) (struct{}, error) {
		module, fn, err := session.Document.Find(r.Ref)
		if err == nil {
			r.annotated(session.Document, module, fn) // which the document keeps
		}
		return struct{}{}, err
	})
	rpc.Handle(table, "explain.overview", func(r explainRequest) (overview, error) {
		f, err := annotate.Find(session.Document, r.Ref, r.Annotations)
		if err != nil {
			return overview{}, err
		}
		return overviewOf(*f.Annotations), nil
	})
	rpc.Handle(table, "explain.remarks", func(r explainRequest) ([]annotate.Remark, error) {
		return r.remarks(session.Document), nil
	})
	rpc.Handle(table, "explain.line", func(r explainRequest) (annotate.Line, error) {
		line := r.line(session.Document)
		if r.WholeBlock || line.IsLabel() {
			return r.block(session.Document, line), nil
		}
		return line, nil
	})
	rpc.Handle(table, "explain.checkRename", func(r explainRequest) (struct{}, error) {
		return struct{}{}, annotate.CheckRename(session.Document, r.Ref, r.Annotations.Renames, r.Word)
	})
	rpc.Handle(table, "explain.hover", func(r explainRequest) ([]annotate.Hover, error) {
		return r.line(session.Document).Hover(r.Word), nil
	})
	addSourceCalls(table, session)
	addCompileCalls(table)
	addCompareCalls(table, session)
}

// profilePoints is how finely the live registers are charted.
const profilePoints = 120

func overviewOf(a annotate.Annotations) overview {
	o := overview{Annotations: a, Counts: map[string]int{}}
	for _, branch := range a.Branches {
		o.Counts[map[bool]string{true: "divergent", false: "uniform"}[branch.Divergent]]++
	}
	for _, access := range a.Accesses {
		o.Counts[access.Kind]++
	}
	for k, note := range a.Notes {
		if point := k * min(profilePoints, len(a.Notes)) / len(a.Notes); point == len(o.Profile) {
			o.Profile = append(o.Profile, annotate.Remark{Line: note.Line, Live: note.Live})
		} else if note.Live > o.Profile[point].Live {
			o.Profile[point] = annotate.Remark{Line: note.Line, Live: note.Live}
		}
	}
	o.Notes, o.Branches, o.Accesses, o.Blocks = nil, nil, nil, nil
	return o
}

// annotated analyses a function unless it is too large. The block and the names are those of the function on show.
func (r explainRequest) annotated(d *reading.Document, module *syntax.Module, fn *syntax.Function) (annotate.Function, bool) {
	if !fn.HasBody || len(fn.Code) > r.Largest {
		return annotate.Function{}, false
	}
	options := annotate.Options{Layers: r.Annotations.Layers}
	if fn.Name == r.Name && slices.Index(d.Modules, module)+1 == r.Module {
		options = r.Annotations
	}
	return annotate.Of(d, module, fn, options), true
}

func (r explainRequest) remarks(d *reading.Document) (remarks []annotate.Remark) {
	if len(r.Annotations.Layers) == 0 {
		return nil
	}
	if slices.Contains(r.Annotations.Layers, annotate.Values) {
		for _, v := range annotate.InitialValues(d, r.First, r.Last) {
			remarks = append(remarks, annotate.Remark{Line: v.Line, Text: v.Value})
		}
	}
	// A module that came as one line has all its functions on screen at once.
	budget := r.Largest
	annotate.EachDeclaration(d, r.First, r.Last, func(module *syntax.Module, node syntax.Node) {
		if fn, isFunction := node.(*syntax.Function); isFunction && budget >= 0 {
			if f, analysed := r.annotated(d, module, fn); analysed {
				remarks, budget = append(remarks, f.Remarks(r.First, r.Last)...), budget-len(fn.Code)
			}
		}
	})
	return remarks
}

// line takes the function that holds the line, or else the one on show.
func (r explainRequest) line(d *reading.Document) annotate.Line {
	module, fn, _ := d.Find(r.Ref)
	annotate.EachDeclaration(d, r.First, r.First, func(m *syntax.Module, node syntax.Node) {
		if holder, isFunction := node.(*syntax.Function); isFunction {
			module, fn = m, holder
		}
	})
	if fn != nil {
		if f, analysed := r.annotated(d, module, fn); analysed {
			return f.Line(r.First)
		}
	}
	return annotate.PlainLine(d, r.First, r.Annotations.Renames)
}

// block widens a line to its block in the function on show, if it is in one.
func (r explainRequest) block(d *reading.Document, line annotate.Line) annotate.Line {
	options := r.Annotations
	options.Layers = nil
	if _, fn, _ := d.Find(r.Ref); fn != nil && len(fn.Code) > r.Largest {
		options.Layers = []annotate.Layer{}
	}
	g, err := annotate.Graph(d, r.Ref, options)
	if err != nil {
		return line
	}
	if block, found := annotate.WholeBlock(g, r.First); found {
		return block
	}
	return line
}

// addCompareCalls keeps a second document. Without data, the other version is in the open one.
func addCompareCalls(table rpc.Table, session *page.Session) {
	var other *reading.Document
	choose := func(data []byte) (*reading.Document, error) {
		if len(data) == 0 {
			return session.Document, nil
		}
		if other == nil || other.Source.Given != string(data) {
			opened, err := reading.Open(data)
			if err != nil {
				return nil, err
			}
			other = opened
		}
		return other, other.RequirePTX()
	}
	rpc.HandleData(table, "compare.decode", func(_ struct{}, data []byte) (rpc.Bytes, error) {
		pasted, err := session.Read(data)
		if err != nil {
			return nil, err
		}
		return rpc.Bytes(pasted.Text.Given), nil
	})
	rpc.HandleData(table, "compare.outline", func(_ struct{}, data []byte) (page.Summary, error) {
		d, err := choose(data)
		if err != nil {
			return page.Summary{}, err
		}
		return page.Summarise(d, false), nil
	})
	rpc.HandleData(table, "compare.twin", func(open reading.Ref, data []byte) (reading.Ref, error) {
		d, err := choose(data)
		if err != nil {
			return open, err
		}
		return diff.Twin(session.Document, open, d)
	})
	rpc.HandleData(table, "compare.functions", func(request struct {
		Open, Other reading.Ref
		OpenFirst   bool
	}, data []byte) (*comparisonView, error) {
		d, err := choose(data)
		if err != nil {
			return nil, err
		}
		if request.OpenFirst {
			return viewComparison(session.Document, request.Open, d, request.Other)
		}
		return viewComparison(d, request.Other, session.Document, request.Open)
	})
}

type comparisonView struct {
	*diff.Comparison
	Elsewhere []diff.Row `json:"elsewhere"`
}

func viewComparison(before *reading.Document, old reading.Ref, after *reading.Document, now reading.Ref) (*comparisonView, error) {
	c, err := diff.Compare(before, old, after, now)
	return &comparisonView{c, diff.Elsewhere(before, after)}, err
}
