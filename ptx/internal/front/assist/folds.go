package assist

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Fold is a run of lines of which all but the first can be hidden.
type Fold struct{ First, Last int }

// Folds returns the functions, nested scopes, stretches from label to label, long initialisers and debug sections.
func Folds(modules []*syntax.Module) []Fold {
	var folds []Fold
	for _, m := range modules {
		add := func(start, end int32) {
			if fold := (Fold{m.Source.Line(start), m.Source.Line(max(end-1, start))}); fold.Last > fold.First {
				folds = append(folds, fold)
			}
		}
		for _, node := range m.Declarations {
			f, isFunction := node.(*syntax.Function)
			if !isFunction || !f.Synthetic {
				add(node.Extent().Start, node.Extent().End)
			}
			if isFunction {
				foldBody(f, add)
			}
		}
	}
	return folds
}

func foldBody(f *syntax.Function, add func(start, end int32)) {
	// A label's stretch ends at the next label of its scope, or with the scope.
	type scope struct {
		brace int32
		label *syntax.Label
	}
	scopes := []scope{{}}
	endStretch := func(before int32) {
		if label := scopes[len(scopes)-1].label; label != nil && before > label.Index {
			add(label.Span.Start, f.Code[before-1].Span.End)
		}
	}
	for _, statement := range f.Statements {
		switch node := statement.Node.(type) {
		case *syntax.Label:
			if node.Directive == nil {
				endStretch(statement.Before)
				scopes[len(scopes)-1].label = node
			}
		case *syntax.Brace:
			if node.Open {
				scopes = append(scopes, scope{brace: node.Span.Start})
				continue
			}
			endStretch(statement.Before)
			add(scopes[len(scopes)-1].brace, node.Span.End)
			scopes = scopes[:len(scopes)-1]
		}
	}
	endStretch(int32(len(f.Code)))
}
