// Package optix is a model of the OptiX runtime, which plugs into the simulator as a sim.Runtime.
//
// An OptiX program is an entry that calls functions which the OptiX compiler would replace. The
// model runs one thread for each launch index and answers those calls itself.
package optix

import (
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/sim/optix/raycast"
)

const (
	blockSize   = 128
	modelCaveat = "the OptiX runtime is a model, not NVIDIA's: one thread runs for each launch index, " +
		"and every trace call meets the launch's triangles and runs its one miss or closest-hit program"
)

// model is the runtime of one launch.
type model struct {
	*launch.OptiX    // nil for an ordinary kernel, whose calls of the runtime only say what is missing
	device           *sim.Device
	miss, closestHit *syntax.Function // may be nil
	scene            *raycast.Scene
}

// Configure gives a launch the runtime and, if described is not nil, the grid of an OptiX program.
func Configure(config *sim.Config, described *launch.OptiX, device *sim.Device) {
	o := &model{OptiX: described, device: device}
	config.Runtime = o
	if described == nil {
		return
	}
	module := config.Program.Module
	o.miss, o.closestHit = module.Function(o.Miss), module.Function(o.ClosestHit)
	config.Threads = int64(o.Size.Count())
	threads := min(config.Threads, blockSize)
	config.Block, config.Grid = [3]uint32{uint32(threads), 1, 1}, [3]uint32{uint32(integer.DivUp(config.Threads, threads)), 1, 1}
	config.Cluster, config.Start, config.Caveats = [3]uint32{1, 1, 1}, o.start, []string{modelCaveat}

	var lacked []string
	for _, program := range append(o.Entries(), config.Entry) {
		for _, name := range config.Program.Externals(program) {
			if isRuntimeCall(name) && o.modelled(name) == nil {
				lacked = append(lacked, name)
			}
		}
	}
	slices.Sort(lacked)
	if len(lacked) > 0 {
		config.Caveats = append(config.Caveats, "the model lacks "+strings.Join(slices.Compact(lacked), ", ")+"; a thread that makes such a call stops the run")
	}
}

func (o *model) start(k *sim.Launch) {
	o.buildScene()
	o.bindSemantics(k)
}

// Entries implements sim.Runtime.
func (o *model) Entries() []*syntax.Function {
	return slices.DeleteFunc([]*syntax.Function{o.miss, o.closestHit}, func(fn *syntax.Function) bool { return fn == nil })
}

// Builtin implements sim.Runtime.
func (o *model) Builtin(name string) sim.Builtin {
	switch {
	case !isRuntimeCall(name):
		return nil
	case o.OptiX == nil:
		return refusing(name + ` belongs to the OptiX runtime, so the launch needs "optix" in place of "grid", "block" and "args"`)
	}
	if builtin := o.modelled(name); builtin != nil {
		return builtin
	}
	return refusing("the model of the OptiX runtime lacks " + name)
}

func isRuntimeCall(name string) bool {
	return strings.HasPrefix(name, "_optix_") || strings.HasPrefix(name, "_rt_")
}

func refusing(reason string) sim.Builtin {
	return sim.EachLane(0, func(c *sim.Call) { c.Failf(sim.Unsupported, c.Lane, "%s", reason) })
}

// modelled returns a function that the model has, or nil.
func (o *model) modelled(name string) sim.Builtin {
	family, number := cutSuffix(name)
	if family == "_optix_trace" || family == "_optix_trace_typed" {
		return o.trace(name, family == "_optix_trace_typed")
	}
	for _, lookUp := range []func(family string, number int) sim.Builtin{o.launchCall, o.rayCall, o.bufferCall} {
		if builtin := lookUp(family, number); builtin != nil {
			return builtin
		}
	}
	return nil
}

func (o *model) launchIndex(x *sim.Exec, lane int) [3]uint32 {
	return sim.Unflatten(x.Block.Index*int64(x.Launch.Block[0])+int64(x.Warp.Index*sim.WarpSize+lane), o.Size)
}

func component(v [3]uint32, axis int) uint64 {
	if axis >= len(v) {
		return 0
	}
	return uint64(v[axis])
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
func returning(arguments int, result func(c *sim.Call) uint64) sim.Builtin {
	return sim.EachLane(arguments, func(c *sim.Call) { c.SetResult(0, result(c)) })
}

// launchCall returns a call that any program may make, or nil.
func (o *model) launchCall(family string, number int) sim.Builtin {
	axis := max(number, 0)
	switch family {
	case "_optix_get_launch_index":
		return returning(0, func(c *sim.Call) uint64 { return component(o.launchIndex(c.Exec, c.Lane), axis) })
	case "_optix_get_launch_dimension":
		return returning(0, func(*sim.Call) uint64 { return component(o.Size, axis) })
	case "_optix_get_sbt_data_ptr":
		return returning(0, o.recordAddress)
	case "_optix_undef_value", "_rt_print_active", "_optix_set_payload_types", "_optix_hitobject_reorder":
		return returning(0, func(*sim.Call) uint64 { return 0 })
	case "_optix_throw_exception", "_rt_throw":
		return sim.EachLane(1, func(c *sim.Call) {
			c.Failf(sim.Trap, c.Lane, "the program throws the OptiX exception %d", int32(c.Argument(0)))
		})
	case "_rt_transform_tuple": // the model's one object lies in world space
		return sim.EachLane(5, func(c *sim.Call) {
			for i := range 4 {
				c.SetResult(i, c.Argument(i+1))
			}
		})
	}
	return nil
}

// programFrame returns the frame of the innermost OptiX program that the lane is in.
func programFrame(c *sim.Call) *sim.Frame {
	f := c.Frame
	for !f.Function.Entry {
		f = f.Caller
	}
	return f
}

func (o *model) recordAddress(c *sim.Call) uint64 {
	program, records := programFrame(c).Function.Name, o.Records
	i := slices.IndexFunc(records, func(r launch.OptiXRecord) bool { return r.Program == program })
	if i < 0 {
		c.Failf(sim.OutOfBounds, c.Lane, "%s asks for its data in the shader binding table: the launch must name a buffer for it in optix.sbtData", program)
	}
	return o.device.Buffer(records[i].Buffer).Address
}
