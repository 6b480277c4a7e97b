package analysis

// The mix and the call graph count instructions as they stand in the text. They say what the code is made of,
// not where the time goes: a loop's body counts once. Neither needs data flow, so both work on any function.

import (
	"cmp"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

// Share is how many instructions belong to one category.
type Share struct {
	Category string `json:"category"`
	Count    int    `json:"count"`
}

// mix counts instructions by category, largest first.
func (m *Module) mix(code []syntax.Instruction) []Share {
	var shares []Share
	for i := range code {
		category := string(m.info(&code[i]).Category)
		at := slices.IndexFunc(shares, func(s Share) bool { return s.Category == category })
		if at < 0 {
			at, shares = len(shares), append(shares, Share{Category: category})
		}
		shares[at].Count++
	}
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(b.Count, a.Count) })
	return shares
}

// Call is an edge of the call graph.
type Call struct {
	Caller    string `json:"caller"`
	Callee    string `json:"callee"` // empty for a call through a pointer that may reach anything
	Title     string `json:"title"`  // the callee, demangled
	Line      int    `json:"line"`   // of the first such call
	Sites     int    `json:"sites"`
	Depth     int    `json:"depth"` // zero for the calls of the function asked about
	Indirect  bool   `json:"indirect,omitempty"`
	External  bool   `json:"external,omitempty"` // the callee has no body in the module
	Recursive bool   `json:"recursive,omitempty"`
}

// callees returns the calls that a function makes, one for each callee, and the callees' bodies.
func (m *Module) callees(fn *syntax.Function) (calls []Call, bodies []*syntax.Function) {
	at := map[string]int{}
	for i := range fn.Code {
		if fn.Code[i].Op != "call" {
			continue
		}
		site := fn.Code[i].CallSite()
		for _, target := range callTargets(site) {
			if _, seen := at[target.Name]; !seen {
				body := target.Func
				if body != nil && body.Definition != nil {
					body = body.Definition
				}
				at[target.Name], bodies = len(calls), append(bodies, body)
				calls = append(calls, Call{
					Caller: fn.Name, Callee: target.Name, Title: cmp.Or(names.Short(target.Name), "a function pointer"), Line: m.Source.Line(fn.Code[i].Span.Start),
					Indirect: site.Target.Kind == syntax.Reg, External: target.Name != "" && (body == nil || !body.HasBody),
				})
			}
			calls[at[target.Name]].Sites++
		}
	}
	return calls, bodies
}

func callTargets(site syntax.CallSite) []syntax.Operand {
	switch list := site.Signature; {
	case site.Target == nil:
		return nil
	case site.Target.Kind != syntax.Reg:
		return []syntax.Operand{*site.Target}
	case list != nil && list.Label != nil && list.Label.Directive != nil && list.Label.Directive.Name == "calltargets":
		return list.Label.Directive.Args
	case list != nil && list.Var != nil && list.Var.Init != nil:
		return list.Var.Init.Items
	}
	return []syntax.Operand{{Detail: &syntax.Detail{}}}
}

// CallGraph lists the calls that a function can lead to, depth first. Each function is opened once.
func (m *Module) CallGraph(root *syntax.Function) (graph []Call) {
	type frame struct {
		fn     *syntax.Function
		calls  []Call
		bodies []*syntax.Function
	}
	open := func(fn *syntax.Function) frame {
		calls, bodies := m.callees(fn)
		return frame{fn, calls, bodies}
	}
	active := map[*syntax.Function]bool{root: true} // false once finished
	for stack := []frame{open(root)}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if len(top.calls) == 0 {
			active[top.fn], stack = false, stack[:len(stack)-1]
			continue
		}
		call, body := top.calls[0], top.bodies[0]
		top.calls, top.bodies = top.calls[1:], top.bodies[1:]
		running, seen := active[body]
		call.Depth, call.Recursive = len(stack)-1, running
		if graph = append(graph, call); body != nil && !seen {
			active[body], stack = true, append(stack, open(body))
		}
	}
	return graph
}
