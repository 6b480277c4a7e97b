package sim

import (
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/scene"
	"github.com/warpglass/warpglass/ptx/internal/syntax"
)

// An OptiX program is an entry that calls functions which the OptiX compiler would replace. The
// model runs one thread for each launch index and answers those calls itself.

const optixBlockSize = 128

// optixModel is the state of the runtime for one step of a launch.
type optixModel struct {
	*launch.OptiX
	miss, closestHit *syntax.Function // may be nil
	scene            *scene.Scene
	indexes          [WarpSize * indexBytes]byte // what a launch index variable holds for the running warp
}

// Caveats returns what anyone who reads the run's results should know about them.
func (m *Machine) Caveats() []string {
	if !slices.ContainsFunc(m.kernels, func(k *Kernel) bool { return k.optix != nil }) {
		return nil
	}
	return []string{"the OptiX runtime is a model, not NVIDIA's: one thread runs for each launch index, " +
		"and every trace call meets the launch's triangles and runs its one miss or closest-hit program"}
}

func (k *Kernel) prepareOptiX(o *launch.OptiX) {
	module := k.machine.module
	k.optix = &optixModel{OptiX: o, miss: module.Function(o.Miss), closestHit: module.Function(o.ClosestHit)}
	k.totalThreads = volume(o.Size)
	threads := min(k.totalThreads, optixBlockSize)
	k.Block, k.Grid = [3]uint32{uint32(threads), 1, 1}, [3]uint32{uint32((k.totalThreads + threads - 1) / threads), 1, 1}
	k.Cluster = [3]uint32{1, 1, 1}
}

// LaunchIndex returns the OptiX launch index of a lane, if the running kernel is an OptiX program.
func (m *Machine) LaunchIndex(w *Warp, lane int) (index [3]uint32, isOptiX bool) {
	k := m.kernel
	if k.optix == nil {
		return index, false
	}
	return Unflatten(w.Block.Index*int64(k.Block[0])+int64(w.Index*WarpSize+lane), k.optix.Size), true
}

func isOptiXCall(name string) bool {
	return strings.HasPrefix(name, "_optix_") || strings.HasPrefix(name, "_rt_")
}

func (l *Lowering) lowerOptiXCall(name string, site *callSite) Op {
	if l.kernel.optix == nil {
		panic(refusal(name + ` belongs to the OptiX runtime, so the launch needs "optix" in place of "grid", "block" and "args"`))
	}
	family, number := cutSuffix(name)
	if family == "_optix_trace_typed" || family == "_optix_trace" {
		return l.lowerTrace(name, site, family == "_optix_trace_typed")
	}
	for _, lookUp := range []func(family string, number int) builtin{launchCall, rayCall, bufferCall} {
		if b := lookUp(family, number); b.run != nil {
			return l.callEachLane(name, b, site)
		}
	}
	panic(refusal("the model of the OptiX runtime lacks " + name))
}

// cutSuffix takes a number, or an axis as its number, off the end of a name. It gives -1 for neither.
func cutSuffix(name string) (family string, number int) {
	at := strings.LastIndexByte(name, '_')
	if axis := slices.Index([]string{"x", "y", "z"}, name[at+1:]); axis >= 0 {
		return name[:at], axis
	}
	if n, err := strconv.ParseUint(name[at+1:], 10, 8); err == nil {
		return name[:at], int(n)
	}
	return name, -1
}

// returning is a builtin with one result, which it computes from the call.
func returning(arguments int, result func(c *laneCall) uint64) builtin {
	return builtin{arguments, func(c *laneCall) { c.setResult(0, result(c)) }}
}

// launchCall returns a call that any program may make, or one without a run.
func launchCall(family string, number int) builtin {
	axis := max(number, 0)
	switch family {
	case "_optix_get_launch_index":
		return returning(0, func(c *laneCall) uint64 {
			index, _ := c.Machine.LaunchIndex(c.Warp, c.lane)
			return component(index, axis)
		})
	case "_optix_get_launch_dimension":
		return returning(0, func(c *laneCall) uint64 { return component(c.Machine.kernel.optix.Size, axis) })
	case "_optix_undef_value", "_rt_print_active", "_optix_set_payload_types", "_optix_hitobject_reorder":
		return returning(0, func(*laneCall) uint64 { return 0 })
	case "_optix_throw_exception", "_rt_throw":
		return builtin{1, func(c *laneCall) {
			c.Failf(Trap, c.lane, "the program throws the OptiX exception %d", int32(c.argument(0)))
		}}
	case "_rt_transform_tuple": // the model's one object lies in world space
		return builtin{5, func(c *laneCall) {
			for i := range 4 {
				c.setResult(i, c.argument(i+1))
			}
		}}
	}
	return builtin{}
}
