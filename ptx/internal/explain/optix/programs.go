// Package optix words the conventions that OptiX puts on top of PTX.
//
// From version 7 an entry's prefix gives its kind; before that, the variables and calls that it uses do.
// The runtime is reached through undeclared functions, whose arguments are named here by position.
package optix

import (
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/analysis"
	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Variable is a variable of OptiX 6 or earlier, as its declaration in the source had it.
type Variable struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	Semantic   string `json:"semantic,omitempty"`
	Annotation string `json:"annotation,omitempty"`
	Bytes      int64  `json:"bytes"`
	Line       int    `json:"line"`
}

// Variables lists the variables of a module for OptiX 6 or earlier, in source order.
func Variables(m *analysis.Module) (variables []Variable) {
	for _, v := range m.Variables {
		if found, virtual := m.OptiX()[v]; virtual {
			variable := Variable{found.Name, spelled(found, "typename"), spelled(found, "semantic"), spelled(found, "annotation"), v.Size(), m.Source.Line(v.NameSpan.Start)}
			if found.Described == nil {
				variable.Type = "rtBuffer"
			}
			variables = append(variables, variable)
		}
	}
	return variables
}

func spelled(v analysis.OptiXVariable, property string) (text string) {
	if holder := v.Described[property]; holder != nil {
		text, _ = explain.Text(holder)
	}
	return text
}

// IsProgram reports whether a function's name marks it as a program of OptiX 7 or later.
func IsProgram(fn *syntax.Function) bool { return programKinds[programPrefix(fn)] != "" }

var programKinds = map[string]string{
	"raygen":                "ray generation program: runs once for each launch index",
	"miss":                  "miss program: runs when a ray hits nothing",
	"closesthit":            "closest-hit program: runs for the nearest hit of a ray",
	"anyhit":                "any-hit program: runs for each candidate hit, and may reject it",
	"intersection":          "intersection program: tests a ray against a custom shape",
	"exception":             "exception program: runs when another program throws",
	"direct_callable":       "direct callable: a function that other programs reach through the shader binding table",
	"continuation_callable": "continuation callable: a function, reached through the shader binding table, that may trace rays",
}

// kindClues are the calls and semantics that give away a program's kind before OptiX 7, strongest first.
var kindClues = []struct{ clue, kind string }{
	{"_rt_potential_intersection", "intersection"}, {"_rt_ignore_intersection", "anyhit"}, {"_rt_terminate_ray", "anyhit"},
	{"_rt_get_exception_code", "exception"}, {"attribute ", "closesthit"}, {"rtIntersectionDistance", "closesthit"},
	{"rtPayload", ""}, {"rtCurrentRay", ""}, {"rtLaunchIndex", "raygen"},
}

// programPrefix returns the raygen of __raygen__name, or "".
func programPrefix(fn *syntax.Function) string {
	if rest, prefixed := strings.CutPrefix(fn.Name, "__"); prefixed {
		kind, _, _ := strings.Cut(rest, "__")
		return kind
	}
	return ""
}

// ProgramKind describes what kind of OptiX program a function is, or returns "".
func ProgramKind(m *analysis.Module, fn *syntax.Function) string {
	if kind := programKinds[programPrefix(fn)]; kind != "" {
		return "OptiX " + kind
	}
	if !fn.Entry || len(m.OptiX()) == 0 {
		return ""
	}
	used := map[string]bool{}
	for i := range fn.Code {
		for _, o := range fn.Code[i].Operands {
			semantic, _, _ := strings.Cut(spelled(m.OptiX()[o.Var], "semantic"), " ")
			used[o.Name], used[semantic] = true, true
		}
	}
	for _, c := range kindClues {
		if used[strings.TrimSpace(c.clue)] && c.kind == "" {
			return "OptiX miss or hit program, to judge by the variables that it uses"
		} else if used[strings.TrimSpace(c.clue)] {
			return "Probably an OptiX " + programKinds[c.kind]
		}
	}
	return "OptiX program; the host decides its kind"
}
