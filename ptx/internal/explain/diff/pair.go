package diff

import (
	"cmp"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

// Report is the comparison of two documents.
type Report struct {
	Functions  []*Comparison `json:"functions"`
	OnlyBefore []string      `json:"onlyBefore"`
	OnlyAfter  []string      `json:"onlyAfter"`
	// Elsewhere are the differences in declarations that no function uses.
	Elsewhere []Row `json:"elsewhere"`
}

// A function has its module beside it.
type function struct {
	*syntax.Function
	module *module
}

func functionsOf(document *reading.Document) (all []function) {
	for _, m := range document.Modules {
		for _, fn := range m.Functions {
			if fn.HasBody {
				all = append(all, function{fn, moduleOf(document, m)})
			}
		}
	}
	return all
}

// pair matches functions by name, and then by name without parameters. If that leaves one of a
// kind on each side, it was renamed.
func pair(olds, nows []function) (partners, added []function) {
	partners = make([]function, len(olds))
	for _, key := range []func(function) string{
		func(f function) string { return f.Name + " " + f.module.Arch() },
		func(f function) string { return f.Name },
		func(f function) string { return names.Bare(f.Name) },
	} {
		waiting := map[string][]int{}
		for i, old := range olds {
			if partners[i].Function == nil {
				waiting[key(old)] = append(waiting[key(old)], i)
			}
		}
		nows = slices.DeleteFunc(nows, func(now function) bool {
			twins := waiting[key(now)]
			if len(twins) > 0 {
				partners[twins[0]], waiting[key(now)] = now, twins[1:]
			}
			return len(twins) > 0
		})
	}
	if i := slices.Index(partners, function{}); i >= 0 && len(nows) == 1 && nows[0].Entry == olds[i].Entry && !slices.Contains(partners[i+1:], function{}) {
		partners[i], nows = nows[0], nil
	}
	return partners, nows
}

// Twin returns the version of a function in another document, or else that document's first kernel.
func Twin(document *reading.Document, ref reading.Ref, other *reading.Document) (reading.Ref, error) {
	_, fn, refErr := document.Find(ref)
	module, twin, err := other.Find(reading.Ref{})
	if refErr != nil || err != nil {
		return reading.Ref{}, cmp.Or(refErr, err)
	}
	olds := functionsOf(document)
	partners, _ := pair(olds, functionsOf(other))
	if partner := partners[slices.IndexFunc(olds, func(f function) bool { return f.Function == fn })]; partner.Function != nil {
		module, twin = partner.module.Module.Module, partner.Function
	}
	return reading.Ref{Module: slices.Index(other.Modules, module) + 1, Name: twin.Name}, nil
}

// CompareAll compares every function with its version in a later document.
func CompareAll(before, after *reading.Document) *Report {
	r := &Report{Functions: []*Comparison{}, OnlyBefore: []string{}, OnlyAfter: []string{}, Elsewhere: Elsewhere(before, after)}
	olds := functionsOf(before)
	partners, added := pair(olds, functionsOf(after))
	for i, old := range olds {
		if partners[i].Function == nil {
			r.OnlyBefore = append(r.OnlyBefore, old.Name)
		} else {
			r.Functions = append(r.Functions, compare(old, partners[i]))
		}
	}
	for _, now := range added {
		r.OnlyAfter = append(r.OnlyAfter, now.Name)
	}
	return r
}

// Elsewhere returns the differences in declarations that no function uses.
func Elsewhere(before, after *reading.Document) []Row {
	documents, named := []*reading.Document{before, after}, map[string]bool{}
	for _, document := range documents {
		for _, m := range document.Modules {
			moduleOf(document, m).noteNames(named)
		}
	}
	var sides [2][]statement
	for i, document := range documents {
		for _, m := range document.Modules {
			sides[i] = append(sides[i], moduleOf(document, m).unused(named)...)
		}
	}
	return slices.DeleteFunc(rowsOf(sides[0], sides[1]), func(row Row) bool { return row.Kind == Same })
}
