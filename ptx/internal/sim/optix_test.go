package sim

import (
	"strings"
	"testing"
)

// Launch index i sends a ray straight down from (i - 0.75, 0.5, 2). Only that of index 1 meets the
// two triangles, and the second of them first.
const rayGeneration = `.const .u64 result;
.entry rays() {` + registers + `
	call (%t), _optix_get_launch_index_x, ();
	cvt.rn.f32.u32 %f0, %t; sub.f32 %f0, %f0, 0.75; mov.u32 %r0, 7; mov.u32 %r1, 9;
	call (%r0, %r1), _optix_trace_2, (0, %f0, 0f3F000000, 0f40000000, 0f00000000, 0f00000000, 0fBF800000,
		0f00000000, 0f42000000, 0f00000000, 255, FLAGS, 0, 1, 0, %r0, %r1);
	ld.const.u64 %out, [result]; mad.wide.u32 %own, %t, 8, %out; st.global.v2.u32 [%own], {%r0, %r1};
}
.entry miss() { call _optix_set_payload_0, (100); exit; }
`

func startRays(t *testing.T, flags, closestHit string) *Device {
	t.Helper()
	text := header + strings.Replace(rayGeneration, "FLAGS", flags, 1) + ".entry hit() {" + registers + closestHit + "}"
	return newDevice(t, parseModule(t, text), `{"version": 1, "kernel": "rays", "globals": {"result": {"buffer": "out"}},
		"optix": {"size": [2, 1, 1], "triangles": "mesh", "miss": "miss", "closestHit": "hit"},
		"buffers": {"out": {"type": "u32", "count": 4}, "mesh": {"type": "f32", "values": [0,0,0, 1,0,0, 0,1,0, 0,0,1, 1,0,1, 0,1,1]}}}`, Options{})
}

func TestTraceRunsMissAndClosestHit(t *testing.T) {
	const keep = " call _optix_set_payload, (0, %r0); call _optix_set_payload, (1, %r1);"
	for _, c := range []struct {
		flags, hit    string
		first, second uint32
	}{
		{"0", "call (%r0), _optix_read_primitive_idx, (); call (%r1), _optix_get_ray_tmax, ();", 1, 0x3f800000},
		{"0", "call (%r0, %r1), _optix_get_triangle_barycentrics, ();", 0x3e800000, 0x3f000000},
		{"0", "call (%r0), _optix_get_payload, (1); call (%r1), _optix_get_payload_0, ();", 9, 7},
		{"0", "call (%r0), _optix_get_hit_kind, (); call (%r1), _optix_get_world_ray_direction_z, ();", 0xfe, 0xbf800000},
		{"0", "call (%r0), _optix_get_launch_index_x, (); call (%r1), _optix_get_launch_dimension_x, ();", 1, 2},
		{"0", "call (%r2, %r2, %r0, %r2, %r1, %r2, %r2, %r2, %r2), _optix_get_triangle_vertex_data_current_hit, ();", 0x3f800000, 0},
		{"0", "call (%r0), _optix_trace_1, (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 5); call (%r1), _optix_get_payload_0, ();", 100, 7},
		{"8", "trap;", 7, 9},
		{"32", "trap;", 100, 9},
	} {
		t.Run(c.hit, func(t *testing.T) { wantOutput(t, startRays(t, c.flags, c.hit+keep), 100, 9, c.first, c.second) })
	}
}

func TestTracedProgramsAreCallFrames(t *testing.T) {
	m := startRays(t, "0", "call (%r0), _optix_read_primitive_idx, (); call _optix_set_payload, (1, %r0);")
	for m.Run(1) == Running {
		if _, s := m.Next(); s.Frame.Function.Name == "hit" {
			if s.Mask != 2 || s.Frame.Caller.Function.Name != "rays" || len(m.Caveats()) != 1 {
				t.Errorf("lanes %#x came from %s, with caveats %q", s.Mask, s.Frame.Caller.Function.Name, m.Caveats())
			}
			inside := m.Snapshot()
			m.Finish()
			m.Restore(inside)
			wantOutput(t, m, 100, 9, 7, 1)
			return
		}
	}
	t.Fatal("no step was in the closest-hit program")
}

func TestCaveatsNameLackedCallsBeforeAnyIsMade(t *testing.T) {
	m := startRays(t, "8", "call _optix_terminate_ray, (); call _optix_ignore_intersection, (); call _optix_terminate_ray, ();")
	if got := m.Caveats(); len(got) != 2 || !strings.Contains(got[1], "lacks _optix_ignore_intersection, _optix_terminate_ray;") {
		t.Errorf("got %q", got)
	}
	wantOutput(t, m, 100, 9, 7, 9)
}

func TestOptiXFaults(t *testing.T) {
	wantFault(t, startRays(t, "0", "call (%d), _optix_get_sbt_data_ptr_64, ();"), OutOfBounds, "hit asks for its data")
	wantFault(t, startRays(t, "0", "call _optix_terminate_ray, ();"), Unsupported, "lacks _optix_terminate_ray")
	wantFault(t, startRays(t, "0", "call _optix_throw_exception_0, (42);"), Trap, "exception 42")
	wantFault(t, startRays(t, "0", "call _optix_set_payload, (32, 0);"), OutOfBounds, "no payload value 32")
	wantFault(t, program{body: "call (%r0), _optix_get_launch_index_x, ();"}.start(t), Unsupported, `needs "optix"`)
	alone := newDevice(t, parseModule(t, header+rayGeneration[strings.Index(rayGeneration, ".entry miss"):]),
		`{"version": 1, "kernel": "miss", "optix": {"size": [1, 1, 1]}}`, Options{})
	wantFault(t, alone, Unsupported, "no trace call has run it")
}

func TestRTBuffersAndLaunchVariables(t *testing.T) {
	module := parseModule(t, header+".global .align 8 .b8 index[8], _ZN1n4sizeE[8], image[1];\n"+
		cString("_ZN21rti_internal_semantic5indexE", "rtLaunchIndex")+cString("_ZN1n21rti_internal_semantic4sizeE", "rtLaunchDim")+`
	.entry k() {`+registers+`.reg .b64 %x, %y;
		ld.global.v2.u32 {%r0, %r1}, [index]; ld.global.u32 %r2, [_ZN1n4sizeE+4];
		cvt.u64.u32 %x, %r0; cvt.u64.u32 %y, %r1; cvta.global.u64 %d, image;
		call (%own), _rt_buffer_get_64, (%d, 2, 4, %x, %y, 0, 0);
		call (%x, %y, %out, %out), _rt_buffer_get_size_64, (%d, 2, 4);
		cvt.u32.u64 %r3, %x; mad.lo.u32 %r0, %r1, %r3, %r0; mad.lo.u32 %r0, %r2, 1000, %r0; st.u32 [%own], %r0;
	}`)
	start := func(size, buffers string) *Device {
		return newDevice(t, module, `{"version": 1, "kernel": "k", "optix": {"size": `+size+`, "buffers": {`+buffers+`}},
			"buffers": {"out": {"type": "u32", "count": 150}}}`, Options{})
	}
	const image = `"image": {"buffer": "out", "dims": [50, 3]}`
	want := make([]uint32, 150)
	for i := range want {
		want[i] = uint32(3000 + i)
	}
	wantOutput(t, start("[50, 3, 1]", image), want...)
	wantFault(t, start("[51, 3, 1]", image), OutOfBounds, "index 50 in x is outside the rtBuffer image")
	wantFault(t, start("[50, 3, 1]", ""), OutOfBounds, "the rtBuffer image has no memory")
}
