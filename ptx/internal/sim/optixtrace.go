package sim

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
	"github.com/warpglass/warpglass/ptx/internal/sim/raycast"
)

// A trace call enters the miss or closest-hit program as any call enters a function. The ray lives
// in further rows of that program's frame, so snapshots and nested traces need nothing of their own.

// The rows of a ray. The first ones are a trace call's arguments, in their order.
const (
	rayHandle    = 0
	rayOrigin    = 1
	rayDirection = 4
	rayNear      = 7
	rayFar       = 8 // after a hit, its distance
	rayTime      = 9
	rayMask      = 10
	rayFlags     = 11
	rayArguments = 15 // the last three choose among programs, of which the model has one of each kind

	hitKind     = 15
	hitTriangle = 16
	hitWeights  = 17
	rayPayload  = 19
	maxPayload  = 32
	rayRows     = rayPayload + maxPayload
)

// Values that OptiX defines.
const (
	skipsClosestHit = 1 << 3
	cullsBackFaces  = 1 << 4
	cullsFrontFaces = 1 << 5
	frontFaceHit    = 0xfe
	backFaceHit     = 0xff
	trianglesType   = 0x2531
)

func single(bits uint64) float64  { return float64(exact.Float32(bits)) }
func singleBits(v float64) uint64 { return exact.Bits32(float32(v)) }

// buildScene reads the triangles as they are when the step starts, as an acceleration structure does.
func (o *optixModel) buildScene(m *Device) {
	var data []byte
	if o.Triangles != nil {
		data = m.Buffer(o.Triangles).data
	}
	triangles := make([]raycast.Triangle, len(data)/36)
	for i := range 9 * len(triangles) {
		triangles[i/9][i/3%3][i%3] = single(Get(data[4*i:], 4))
	}
	o.scene = raycast.New(triangles)
}

// trace is a lowered trace call.
type trace struct {
	laneCall
	first, payload int // the arguments at which the ray and the payload start
	rays           [rayRows]Row
}

// lowerTrace lowers a trace call. A typed one has a payload type before the ray, and a count after it.
func (l *Lowering) lowerTrace(name string, site *callSite, typed bool) Op {
	t := &trace{laneCall: laneCall{site: site}, first: int(bit(typed)), payload: rayArguments + 2*int(bit(typed))}
	if site.results > maxPayload || len(site.actuals) != t.payload+2*site.results {
		l.Refusef("%s is not given a ray and one payload value for each of its results", name)
	}
	l.op.flow = flowControl
	return Op{Run: func(x *Exec, mask uint32) {
		var hit, missed uint32
		for t.Exec = x; mask != 0; mask &= mask - 1 {
			if t.lane = FirstLane(mask); !t.intersect() {
				missed |= 1 << t.lane
			} else if t.rays[rayFlags][t.lane]&skipsClosestHit == 0 {
				hit |= 1 << t.lane
			} else {
				site.deliverPayload(x, x.Frame, t.rays[:], 1<<t.lane)
			}
		}
		x.stepOverCall()
		t.run(x, x.Device.kernel.optix.closestHit, hit)
		t.run(x, x.Device.kernel.optix.miss, missed)
	}}
}

// intersect fills in one lane's ray, and reports whether it hits.
func (t *trace) intersect() bool {
	var values [rayRows]uint64
	for i := range rayArguments {
		values[i] = t.argument(t.first + i)
	}
	for i := range t.site.results {
		values[rayPayload+i] = t.argument(t.payload + i)
	}
	ray := raycast.Ray{
		Near: single(values[rayNear]), Far: single(values[rayFar]),
		CullFront: values[rayFlags]&cullsFrontFaces != 0, CullBack: values[rayFlags]&cullsBackFaces != 0,
	}
	for axis := range ray.Origin {
		ray.Origin[axis], ray.Direction[axis] = single(values[rayOrigin+axis]), single(values[rayDirection+axis])
	}
	hit, found := t.Device.kernel.optix.scene.Trace(ray)
	if found {
		values[rayFar], values[hitKind], values[hitTriangle] = singleBits(hit.Distance), frontFaceHit+uint64(bit(hit.Back)), uint64(hit.Triangle)
		values[hitWeights], values[hitWeights+1] = singleBits(hit.U), singleBits(hit.V)
	}
	for i, value := range values {
		t.rays[i][t.lane] = value
	}
	return found
}

// run sends lanes into a program. Without one their payload comes back as it is.
func (t *trace) run(x *Exec, program *syntax.Function, lanes uint32) {
	switch {
	case lanes == 0:
	case program == nil:
		t.site.deliverPayload(x, x.Frame, t.rays[:], lanes)
	default:
		frame := x.newCall(program, lanes)
		for i := range t.rays {
			copyLanes(&frame.ray()[i], &t.rays[i], lanes)
		}
		x.jumpInto(frame, lanes)
	}
}

// deliverPayload gives the caller the results of a trace call.
func (site *callSite) deliverPayload(x *Exec, caller *Frame, ray []Row, lanes uint32) {
	for ; lanes != 0; lanes &= lanes - 1 {
		for i := range site.results {
			site.actuals[i].set(x, caller, FirstLane(lanes), ray[rayPayload+i][FirstLane(lanes)])
		}
	}
}

// ray returns the rows of the ray for which an OptiX program's frame runs.
func (f *Frame) ray() []Row { return f.rows[len(f.rows)-rayRows:] }

// ray returns the lane's value in a row of the innermost ray.
func (c *laneCall) ray(row int) *uint64 {
	f := c.programFrame()
	if f.Caller == nil {
		c.Failf(Unsupported, c.lane, "%s asks about a ray, but no trace call has run it; the model launches a ray generation program, "+
			"and for its rays runs only the launch's miss and closestHit", f.Function.Name)
	}
	return &f.ray()[row][c.lane]
}

func (c *laneCall) payload(index uint64) *uint64 {
	if index >= maxPayload {
		c.Failf(OutOfBounds, c.lane, "there is no payload value %d: a ray has at most %d", index, maxPayload)
	}
	return c.ray(rayPayload + int(index))
}

// rayRowOf returns the first of the rows that a call returns and their count, which may be zero.
// The model has no instances, so object space is world space.
func rayRowOf(family string, number int) (row, count int) {
	switch within := func(n int) int { return int(bit(number >= 0 && number < n)) }; family {
	case "_optix_get_world_ray_origin", "_optix_get_object_ray_origin":
		return rayOrigin + number, within(3)
	case "_optix_get_world_ray_direction", "_optix_get_object_ray_direction":
		return rayDirection + number, within(3)
	case "_optix_get_attribute":
		return hitWeights + number, within(2)
	case "_optix_get_payload":
		return rayPayload + number, within(maxPayload)
	case "_optix_get_triangle_barycentrics":
		return hitWeights, 2
	}
	row, known := map[string]int{
		"_optix_get_gas_traversable_handle": rayHandle, "_optix_get_ray_tmin": rayNear, "_optix_get_ray_tmax": rayFar,
		"_optix_get_ray_time": rayTime, "_optix_get_ray_visibility_mask": rayMask, "_optix_get_ray_flags": rayFlags,
		"_optix_get_hit_kind": hitKind, "_optix_read_primitive_idx": hitTriangle,
	}[family]
	return row, int(bit(known))
}

// rayCall returns a call that a miss or closest-hit program makes, or a builtin without a run.
func rayCall(family string, number int) builtin {
	if row, count := rayRowOf(family, number); count > 0 {
		return builtin{0, func(c *laneCall) {
			for i := range count {
				c.setResult(i, *c.ray(row + i))
			}
		}}
	}
	switch family {
	case "_optix_get_payload":
		return returning(1, func(c *laneCall) uint64 { return *c.payload(c.argument(0)) })
	case "_optix_set_payload":
		if number >= 0 {
			return builtin{1, func(c *laneCall) { *c.payload(uint64(number)) = uint64(uint32(c.argument(0))) }}
		}
		return builtin{2, func(c *laneCall) { *c.payload(c.argument(0)) = uint64(uint32(c.argument(1))) }}
	case "_optix_get_transform_list_size", "_optix_read_instance_id", "_optix_read_instance_idx", "_optix_read_sbt_gas_idx":
		return returning(0, func(*laneCall) uint64 { return 0 })
	case "_optix_get_primitive_type_from_hit_kind":
		return returning(1, func(*laneCall) uint64 { return trianglesType })
	case "_optix_get_backface_from_hit_kind":
		return returning(1, func(c *laneCall) uint64 { return uint64(bit(c.argument(0) == backFaceHit)) })
	case "_optix_get_triangle_vertex_data", "_optix_get_triangle_vertex_data_from_handle":
		return builtin{2, func(c *laneCall) { c.returnCorners(c.argument(1)) }}
	case "_optix_get_triangle_vertex_data_current_hit":
		return builtin{0, func(c *laneCall) { c.returnCorners(*c.ray(hitTriangle)) }}
	}
	return builtin{}
}

func (c *laneCall) returnCorners(index uint64) {
	triangles := c.Device.kernel.optix.scene.Triangles
	if index >= uint64(len(triangles)) {
		c.Failf(OutOfBounds, c.lane, "there is no triangle %d: the launch has %d", index, len(triangles))
	}
	for i := range 9 {
		c.setResult(i, singleBits(triangles[index][i/3][i%3]))
	}
}
