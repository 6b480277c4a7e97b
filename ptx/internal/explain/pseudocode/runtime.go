package pseudocode

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/explain/optix"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// RuntimeCall is a call into the OptiX runtime.
type RuntimeCall struct {
	Line      int        `json:"line"`
	Name      string     `json:"name"`
	Arguments []Argument `json:"arguments,omitempty"`
}

// Argument is one named argument of a runtime call.
type Argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// RuntimeCall describes instruction i if it calls the OptiX runtime, and writes it as the source would.
func (e *Expressions) RuntimeCall(i int32) (call RuntimeCall, text string) {
	target := e.Code[i].CallSite().Target
	if e.Code[i].Op != op.Call || target == nil {
		return call, ""
	}
	name, component, parameters := optix.Signature(target.Name)
	if name == "" {
		return call, ""
	}
	call = RuntimeCall{Line: e.Module.Source.Line(e.Code[i].Span.Start), Name: name, Arguments: e.nameArguments(parameters, e.arguments[e.Head[i]])}
	texts := make([]string, len(call.Arguments))
	for k, a := range call.Arguments {
		texts[k] = a.Name + ": " + a.Value
	}
	return call, name + "(" + strings.Join(texts, ", ") + ")" + component
}

// nameRuntimeResult calls the result of optixGetLaunchIndex().x launchIndex.x, and so for the other getters.
// The address of a buffer's element is called by that element, and a trace's results payload0 and so on.
func (e *Expressions) nameRuntimeResult(v int32, in *ir.Instruction) {
	site := in.CallSite()
	if in.Op != op.Call || e.Values[v].Reg == none || site.Target == nil {
		return
	}
	if strings.HasPrefix(site.Target.Name, "_optix_trace") {
		for k, result := range e.Results(e.Values[v].Instr) {
			// One that replaces an earlier value is, to the reader, that variable.
			if !slices.ContainsFunc(e.Users[result], func(user int32) bool { return e.Values[user].Kind == ir.PhiValue }) {
				e.giveName(result, fmt.Sprint("payload", k))
			}
		}
	}
	if len(site.Returns) != 1 {
		return
	}
	if property, getter := strings.CutPrefix(site.Target.Name, "_optix_get"); getter && len(site.Args) == 0 && len(property) > 1 && !strings.HasPrefix(property, "_payload") {
		name, component := optix.SourceName(property)
		e.giveName(v, name+component)
	}
	if call, _ := e.RuntimeCall(e.Values[v].Instr); call.Name == "rtBufferElement" && len(call.Arguments) == 4 {
		if name := call.Arguments[0].Value + "[" + strings.Trim(call.Arguments[3].Value, "{}") + "]"; len(name) <= 48 {
			e.giveName(v, name)
		}
	}
}

func (e *Expressions) nameArguments(parameters []string, args []*node) (named []Argument) {
	used := int64(len(args)) // of a vector whose length an earlier argument gave
	for k := 0; len(args) > 0; k++ {
		name, length := fmt.Sprintf("argument%d", k), ""
		if k < len(parameters) {
			name, length, _ = strings.Cut(parameters[k], "*")
		}
		count, _ := strconv.Atoi(length)
		taken := args[:min(max(count, 1), len(args))]
		args = args[len(taken):]
		if value, fixed := taken[0].integer(); fixed && value >= 0 && (name == "payloadCount" || name == "dimensions") {
			used = value
		}
		if count < 2 {
			named = append(named, Argument{name, e.list(taken)})
			continue
		}
		if count > 3 {
			taken = taken[:min(int64(len(taken)), used)]
		}
		named = append(named, Argument{name, "{" + e.list(taken) + "}"})
	}
	return named
}
