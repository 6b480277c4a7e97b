package sim

import (
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim/raycast"
)

// An OptiX program is an entry that calls functions which the OptiX compiler would replace. The
// model runs one thread for each launch index and answers those calls itself.

const (
	optixBlockSize = 128
	modelCaveat    = "the OptiX runtime is a model, not NVIDIA's: one thread runs for each launch index, " +
		"and every trace call meets the launch's triangles and runs its one miss or closest-hit program"
)

// optixModel is the state of the runtime for one step of a launch.
type optixModel struct {
	*launch.OptiX
	miss, closestHit *syntax.Function // may be nil
	scene            *raycast.Scene
	lacked           []string                    // the calls in its programs that it cannot answer
	indexes          [WarpSize * indexBytes]byte // what a launch index variable holds for the running warp
}

// Caveats returns what anyone who reads the run's results should know about them.
func (m *Device) Caveats() []string {
	var caveats, lacked []string
	for _, k := range m.kernels {
		if k.optix != nil {
			caveats, lacked = []string{modelCaveat}, append(lacked, k.optix.lacked...)
		}
	}
	if slices.Sort(lacked); len(lacked) > 0 {
		caveats = append(caveats, "the model lacks "+strings.Join(slices.Compact(lacked), ", ")+"; a thread that makes such a call stops the run")
	}
	if m.heap.refusal != "" {
		caveats = append(caveats, m.heap.refusal)
	}
	return caveats
}

// lackedCalls returns the runtime's functions that the model lacks, of those that some programs name.
func lackedCalls(programs ...*syntax.Function) (names []string) {
	seen := map[*syntax.Function]bool{nil: true}
	for i := 0; i < len(programs); i++ {
		fn := programs[i]
		if seen[fn] {
			continue
		}
		seen[fn] = true
		for pc := range fn.Code {
			if fn.Code[pc].Op != "call" {
				continue
			}
			switch target := fn.Code[pc].CallSite().Target; {
			case target == nil:
			case target.Kind == syntax.FuncRef && definitionOf(target.Func).HasBody:
				programs = append(programs, definitionOf(target.Func))
			case isOptiXCall(target.Name) && !isTrace(target.Name) && optixBuiltin(target.Name).run == nil:
				names = append(names, target.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (k *Launch) prepareOptiX(o *launch.OptiX) {
	module := k.machine.module
	k.optix = &optixModel{OptiX: o, miss: module.Function(o.Miss), closestHit: module.Function(o.ClosestHit)}
	k.optix.lacked = lackedCalls(k.Entry, k.optix.miss, k.optix.closestHit)
	k.totalThreads = volume(o.Size)
	threads := min(k.totalThreads, optixBlockSize)
	k.Block, k.Grid = [3]uint32{uint32(threads), 1, 1}, [3]uint32{uint32((k.totalThreads + threads - 1) / threads), 1, 1}
	k.Cluster = [3]uint32{1, 1, 1}
}

// LaunchIndex returns the OptiX launch index of a lane, if the running kernel is an OptiX program.
func (m *Device) LaunchIndex(w *Warp, lane int) (index [3]uint32, isOptiX bool) {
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
	if isTrace(name) {
		return l.lowerTrace(name, site, strings.Contains(name, "typed"))
	}
	b := optixBuiltin(name)
	if b.run == nil {
		panic(refusal("the model of the OptiX runtime lacks " + name))
	}
	return l.callEachLane(name, b, site)
}

func isTrace(name string) bool {
	family, _ := cutSuffix(name)
	return family == "_optix_trace_typed" || family == "_optix_trace"
}

// optixBuiltin returns any other call that the model has, or a builtin without a run.
func optixBuiltin(name string) (b builtin) {
	for _, lookUp := range []func(family string, number int) builtin{launchCall, rayCall, bufferCall} {
		if b = lookUp(cutSuffix(name)); b.run != nil {
			break
		}
	}
	return b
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
			index, _ := c.Device.LaunchIndex(c.Warp, c.lane)
			return component(index, axis)
		})
	case "_optix_get_launch_dimension":
		return returning(0, func(c *laneCall) uint64 { return component(c.Device.kernel.optix.Size, axis) })
	case "_optix_get_sbt_data_ptr":
		return returning(0, (*laneCall).recordAddress)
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

// programFrame returns the frame of the innermost OptiX program that the lane is in.
func (c *laneCall) programFrame() *Frame {
	f := c.Frame
	for !f.Function.Entry {
		f = f.Caller
	}
	return f
}

func (c *laneCall) recordAddress() uint64 {
	program, records := c.programFrame().Function.Name, c.Device.kernel.optix.Records
	i := slices.IndexFunc(records, func(r launch.OptiXRecord) bool { return r.Program == program })
	if i < 0 {
		c.Failf(OutOfBounds, c.lane, "%s asks for its data in the shader binding table: the launch must name a buffer for it in optix.sbtData", program)
	}
	return c.Device.Buffer(records[i].Buffer).Address
}
