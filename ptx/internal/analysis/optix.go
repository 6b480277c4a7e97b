package analysis

// OptiX programs are PTX with conventions on top: from version 7 the entry's prefix gives its kind, and before
// that each rtDeclareVariable leaves a set of rti_internal_* variables whose bytes spell its type and meaning.
// The runtime is reached through undeclared functions, whose arguments are named here by position.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// OptiXVariable is a variable of OptiX 6 or earlier, as its declaration in the source had it.
type OptiXVariable struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	Semantic   string `json:"semantic,omitempty"`
	Annotation string `json:"annotation,omitempty"`
	Bytes      int64  `json:"bytes"`
	Line       int    `json:"line"`
}

// mangledParts splits _ZN3foo3barE into foo and bar.
func mangledParts(symbol string) (parts []string) {
	rest, nested := strings.CutPrefix(symbol, "_ZN")
	for nested {
		digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		length, err := strconv.Atoi(rest[:digits])
		if err != nil || length > len(rest)-digits {
			break
		}
		parts, rest = append(parts, rest[digits:digits+length]), rest[digits+length:]
	}
	return parts
}

func (m *Module) findOptiXVariables() map[*syntax.Variable]OptiXVariable {
	described := map[string]map[string]string{}
	for _, v := range m.Variables {
		parts := mangledParts(v.Name)
		if at := slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(part, "rti_internal_") }); at >= 0 {
			name := strings.Join(slices.Concat(parts[:at], parts[at+1:]), "::")
			if described[name] == nil {
				described[name] = map[string]string{}
			}
			described[name][strings.TrimPrefix(parts[at], "rti_internal_")], _ = explain.Text(v)
		}
	}
	found := map[*syntax.Variable]OptiXVariable{}
	for _, v := range m.Variables {
		name := v.Name
		if parts := mangledParts(name); len(parts) > 0 {
			name = strings.Join(parts, "::")
		}
		variable := OptiXVariable{Name: name, Bytes: v.Size(), Line: m.Source.Line(v.NameSpan.Start)}
		if facts := described[name]; facts != nil {
			variable.Type, variable.Semantic, variable.Annotation = facts["typename"], facts["semantic"], facts["annotation"]
			found[v] = variable
		} else if len(described) > 0 && v.Space == syntax.Global && v.Size() == 1 && len(v.Dims) == 1 && !strings.Contains(v.Name, "rti_internal_") {
			variable.Type = "rtBuffer" // an empty struct, which the runtime knows by its address
			found[v] = variable
		}
	}
	return found
}

// OptiXVariables lists the variables of a module for OptiX 6 or earlier, in source order.
func (m *Module) OptiXVariables() (variables []OptiXVariable) {
	for _, v := range m.Variables {
		if variable, found := m.optix()[v]; found {
			variables = append(variables, variable)
		}
	}
	return variables
}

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

// isOptiX reports whether the function's name marks it as a program of OptiX 7 or later.
func (f *Function) isOptiX() bool { return programKinds[programPrefix(f.fn)] != "" }

// programPrefix returns the raygen of __raygen__name, or "".
func programPrefix(fn *syntax.Function) string {
	if rest, prefixed := strings.CutPrefix(fn.Name, "__"); prefixed {
		kind, _, _ := strings.Cut(rest, "__")
		return kind
	}
	return ""
}

// ProgramKind describes what kind of OptiX program a function is, or returns "".
func (m *Module) ProgramKind(fn *syntax.Function) string {
	if kind := programKinds[programPrefix(fn)]; kind != "" {
		return "OptiX " + kind
	}
	if !fn.Entry || len(m.optix()) == 0 {
		return ""
	}
	used := map[string]bool{}
	for i := range fn.Code {
		for _, o := range fn.Code[i].Operands {
			semantic, _, _ := strings.Cut(m.optix()[o.Var].Semantic, " ")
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

const rayArguments = "origin*3 direction*3 tmin tmax rayTime visibilityMask rayFlags sbtOffset sbtStride missIndex"

// runtimeCalls gives the source name and arguments of the calls that start with a prefix; name*N is a vector.
var runtimeCalls = []struct{ prefix, name, arguments string }{
	{"_optix_trace_typed_", "optixTrace", "payloadType handle " + rayArguments + " payloadCount payload*32"},
	{"_optix_trace_", "optixTrace", "handle " + rayArguments + " payload*32"},
	{"_optix_hitobject_traverse", "optixTraverse", "payloadType handle " + rayArguments + " payloadCount payload*32"},
	{"_optix_set_payload_", "", "value"},
	{"_optix_set_payload", "", "slot value"},
	{"_optix_get_payload", "", "slot"},
	{"_optix_read_primitive_idx", "optixGetPrimitiveIndex", ""},
	{"_optix_read_sbt_gas_idx", "optixGetSbtGASIndex", ""},
	{"_optix_read_instance_idx", "optixGetInstanceIndex", ""},
	{"_optix_read_instance_id", "optixGetInstanceId", ""},
	{"_optix_get_sbt_data_ptr", "optixGetSbtDataPointer", ""},
	{"_optix_report_intersection_", "optixReportIntersection", "hitT hitKind attributes*8"},
	{"_optix_throw_exception_", "optixThrowException", "code details*8"},
	{"_optix_get_triangle_vertex_data", "", "gas primitiveIndex sbtGASIndex time"},
	{"_optix_get_transform_list_handle", "", "index"},
	{"_optix_call_", "", "sbtIndex"},
	{"_optix_get_", "", "handle"},
	{"_rt_buffer_get_id_size", "rtBufferSize", "bufferId dimensions elementBytes"},
	{"_rt_buffer_get_id", "rtBufferElement", "bufferId dimensions elementBytes index*4"},
	{"_rt_buffer_get_size", "rtBufferSize", "buffer dimensions elementBytes"},
	{"_rt_buffer_get", "rtBufferElement", "buffer dimensions elementBytes index*4"},
	{"_rt_trace_mask_flags", "rtTrace", "topObject origin*3 direction*3 rayType tmin tmax visibilityMask rayFlags payload payloadBytes"},
	{"_rt_trace_time_mask_flags", "rtTrace", "topObject origin*3 direction*3 rayType tmin tmax time visibilityMask rayFlags payload payloadBytes"},
	{"_rt_trace_with_time", "rtTrace", "topObject origin*3 direction*3 rayType tmin tmax time payload payloadBytes"},
	{"_rt_trace", "rtTrace", "topObject origin*3 direction*3 rayType tmin tmax payload payloadBytes"},
	{"_rt_transform_tuple", "rtTransform", "kind tuple*4"},
	{"_rt_potential_intersection", "", "t"},
	{"_rt_report_intersection", "", "material"},
	{"_rt_callable_program_from_id", "rtCallableProgramFromId", "programId callSite"},
	{"_rt_texture_get_", "rtTex", "textureId dimensions coordinates*4"},
	{"_rt_throw", "", "code"},
}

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

// sourceName turns _optix_get_launch_index_x into optixGetLaunchIndex().x, less the brackets.
func sourceName(symbol string) (name, component string) {
	words := strings.Split(strings.TrimSuffix(symbol[1:], "_64"), "_")
	if last := words[len(words)-1]; len(words) > 1 && (last == "x" || last == "y" || last == "z") {
		words, component = words[:len(words)-1], "."+last
	}
	for k, word := range words {
		if k > 0 && word != "" {
			words[k] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, ""), component
}

// runtimeCall describes instruction i if it calls the OptiX runtime, and writes it as the source would.
func (e *expressions) runtimeCall(i int32) (call RuntimeCall, text string) {
	target := e.code[i].CallSite().Target
	if e.code[i].Op != "call" || target == nil || !strings.HasPrefix(target.Name, "_optix_") && !strings.HasPrefix(target.Name, "_rt_") {
		return call, ""
	}
	name, component := sourceName(target.Name)
	var parameters []string
	for _, row := range runtimeCalls {
		if strings.HasPrefix(target.Name, row.prefix) {
			if parameters = strings.Fields(row.arguments); row.name != "" {
				name = row.name
			}
			break
		}
	}
	call = RuntimeCall{Line: e.line(i), Name: name, Arguments: e.nameArguments(parameters, e.arguments[e.head[i]])}
	texts := make([]string, len(call.Arguments))
	for k, a := range call.Arguments {
		texts[k] = a.Name + ": " + a.Value
	}
	return call, name + "(" + strings.Join(texts, ", ") + ")" + component
}

// nameRuntimeResult calls the result of optixGetLaunchIndex().x launchIndex.x, and so for the other getters.
// The address of a buffer's element is called by that element, and a trace's results payload0 and so on.
func (e *expressions) nameRuntimeResult(v int32, in *syntax.Instruction) {
	site := in.CallSite()
	if in.Op != "call" || e.values[v].reg == none || site.Target == nil {
		return
	}
	if strings.HasPrefix(site.Target.Name, "_optix_trace") {
		for k, result := range e.results(e.values[v].instr) {
			// One that replaces an earlier value is, to the reader, that variable.
			if !slices.ContainsFunc(e.users[result], func(user int32) bool { return e.values[user].kind == phiValue }) {
				e.christen(result, fmt.Sprint("payload", k))
			}
		}
	}
	if len(site.Returns) != 1 {
		return
	}
	if property, getter := strings.CutPrefix(site.Target.Name, "_optix_get"); getter && len(site.Args) == 0 && len(property) > 1 && !strings.HasPrefix(property, "_payload") {
		name, component := sourceName(property)
		e.christen(v, name+component)
	}
	if call, _ := e.runtimeCall(e.values[v].instr); call.Name == "rtBufferElement" && len(call.Arguments) == 4 {
		if name := call.Arguments[0].Value + "[" + strings.Trim(call.Arguments[3].Value, "{}") + "]"; len(name) <= 48 {
			e.christen(v, name)
		}
	}
}

func (e *expressions) nameArguments(parameters []string, args []*node) (named []Argument) {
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
