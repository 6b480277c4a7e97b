package analysis

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// The call graph is read from the instructions alone, so a function of any size has one.

// Call is an edge of the call graph.
type Call struct {
	Caller    *ir.Function
	Callee    string           // empty for a call through a pointer that may reach anything
	Body      *syntax.Function // nil if the module has none
	Instr     int32            // the first such call
	Sites     int
	Depth     int // zero for the calls of the function asked about
	Indirect  bool
	Recursive bool
	More      bool // the callee's own calls are left out
}

// A function's call graph has at most spareCalls more edges than the function has instructions, which keeps the
// graphs of all functions together linear in the module's size.
const spareCalls, maxCallDepth = 64, 12

// callsOf returns the calls that a function makes, one for each callee.
func (m *Module) callsOf(source *syntax.Function) []Call {
	calls, known := m.calls[source]
	if known {
		return calls
	}
	fn, at := m.Decode(source), map[string]int{}
	for i := range fn.Code {
		if fn.Code[i].Op != op.Call {
			continue
		}
		site := fn.Code[i].CallSite()
		for _, target := range callTargets(site) {
			if _, seen := at[target.Name]; !seen {
				at[target.Name] = len(calls)
				calls = append(calls, Call{Caller: fn, Callee: target.Name, Body: bodyOf(target.Func), Instr: int32(i), Indirect: site.Target.Kind == syntax.Reg})
			}
			calls[at[target.Name]].Sites++
		}
	}
	m.calls[source] = calls
	return calls
}

func bodyOf(fn *syntax.Function) *syntax.Function {
	if fn == nil || fn.HasBody {
		return fn
	}
	return fn.Definition
}

// callTargets returns what a call can reach. A pointer with no list of targets, or a long one, is one nameless target.
func callTargets(site syntax.CallSite) (targets []syntax.Operand) {
	switch list := site.Signature; {
	case site.Target == nil:
		return nil
	case site.Target.Kind != syntax.Reg:
		return []syntax.Operand{*site.Target}
	case list != nil && list.Label != nil && list.Label.Directive != nil && list.Label.Directive.Name == "calltargets":
		targets = list.Label.Directive.Args
	case list != nil && list.Var != nil && list.Var.Init != nil:
		targets = list.Var.Init.Items
	}
	if len(targets) == 0 || len(targets) > spareCalls {
		return []syntax.Operand{{Detail: &syntax.Detail{}}}
	}
	return targets
}

// CallGraph lists a function's calls and, as far as its size allows, those that they lead to, depth first.
// Each function is opened once.
func (m *Module) CallGraph(root *syntax.Function) (graph []Call) {
	room := spareCalls + len(root.Code) - len(m.callsOf(root))
	running := map[*syntax.Function]bool{} // false once finished
	var open func(fn *syntax.Function, depth int)
	open = func(fn *syntax.Function, depth int) {
		running[fn] = true
		for _, call := range m.callsOf(fn) {
			recursive, seen := running[call.Body]
			unopened := call.Body != nil && !seen
			call.Depth, call.Recursive = depth, recursive
			call.More = unopened && len(m.callsOf(call.Body)) > 0 && (len(m.callsOf(call.Body)) > room || depth == maxCallDepth)
			graph = append(graph, call)
			if unopened && !call.More {
				room -= len(m.callsOf(call.Body))
				open(call.Body, depth+1)
			}
		}
		running[fn] = false
	}
	open(root, 0)
	return graph
}
