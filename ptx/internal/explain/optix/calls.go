package optix

import (
	"cmp"
	"strings"
)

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

// SourceName turns _optix_get_launch_index_x into optixGetLaunchIndex().x, less the brackets.
func SourceName(symbol string) (name, component string) {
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

// Signature returns what the source calls a function of the runtime, the component that it takes of the result,
// and the names of the arguments. The name is "" for any other function.
func Signature(symbol string) (name, component string, parameters []string) {
	if !strings.HasPrefix(symbol, "_optix_") && !strings.HasPrefix(symbol, "_rt_") {
		return "", "", nil
	}
	name, component = SourceName(symbol)
	for _, row := range runtimeCalls {
		if strings.HasPrefix(symbol, row.prefix) {
			return cmp.Or(row.name, name), component, strings.Fields(row.arguments)
		}
	}
	return name, component, nil
}
