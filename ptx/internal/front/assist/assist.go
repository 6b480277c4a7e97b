// Package assist answers an editor's questions: what can be typed here, where a name is declared and
// used, and what can be folded away.
package assist

import (
	"sort"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// enclosing returns the module at an offset and, if there is one, the function. Between modules it is the one before.
func enclosing(modules []*syntax.Module, offset int32) (*syntax.Module, *syntax.Function) {
	if len(modules) == 0 {
		return &syntax.Module{}, nil
	}
	m := modules[max(sort.Search(len(modules), func(i int) bool { return modules[i].Span.Start > offset })-1, 0)]
	var found *syntax.Function
	for _, f := range m.Functions {
		// Loose instructions, and a body that lacks its brace, go on as far as one types.
		open := (f.Synthetic || f.Damaged) && f.Span.Start <= offset
		if f.HasBody && (f.Span.Contains(offset) || open) {
			found = f
		}
	}
	return m, found
}
