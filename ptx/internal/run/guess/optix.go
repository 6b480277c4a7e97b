package guess

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// rtBuffer is a buffer variable of OptiX 6 and earlier.
type rtBuffer struct {
	variable    *syntax.Variable
	dims        int
	elementSize int64
	pointer     *cell // what _rt_buffer_get returns
}

// sbtRecord is a program's data in the shader binding table.
type sbtRecord struct {
	program *syntax.Function
	pointer *cell
}

func (f *facts) sbtRecord() *cell {
	if last := len(f.records) - 1; last < 0 || f.records[last].program != f.program {
		f.records = append(f.records, sbtRecord{f.program, new(region).cell(0, int64(f.address.Size()))})
	}
	pointer := f.records[len(f.records)-1].pointer
	pointer.pointee()
	return pointer
}

func isOptiXProgram(m *ir.Module, kernel *syntax.Function) bool {
	for _, kind := range []string{"raygen", "miss", "closesthit", "anyhit", "intersection", "exception"} {
		if strings.HasPrefix(kernel.Name, "__"+kind+"__") {
			return true
		}
	}
	return slices.ContainsFunc(m.Variables, func(v *syntax.Variable) bool { return strings.Contains(v.Name, "rti_internal_") })
}

var tracedPrefixes = [2]string{"__miss__", "__closesthit__"}

// tracerOf returns the facts of a ray generation program that can run a miss or closest-hit program, or nil.
func tracerOf(m *ir.Module, program *syntax.Function) *facts {
	if !strings.HasPrefix(program.Name, tracedPrefixes[0]) && !strings.HasPrefix(program.Name, tracedPrefixes[1]) {
		return nil
	}
	for _, function := range m.Functions {
		if function.Entry && function.HasBody && !function.Damaged && strings.HasPrefix(function.Name, "__raygen__") {
			if f := gather(m, function, program); f.traces {
				return f
			}
		}
	}
	return nil
}

// tracePrograms returns the miss and closest-hit programs, by default the module's first; either may be nil.
func (f *facts) tracePrograms() (programs [2]*syntax.Function) {
	for _, function := range f.module.Functions {
		for i, prefix := range tracedPrefixes {
			if (programs[i] == nil || function == f.traced) && function.Entry && function.HasBody && strings.HasPrefix(function.Name, prefix) {
				programs[i] = function
			}
		}
	}
	return programs
}

// external follows a call of a function without a body.
func (f *frame) external(site syntax.CallSite, name string) {
	args := make([]value, max(len(site.Args), 3))
	for i := range site.Args {
		args[i] = f.argument(&site.Args[i])
	}
	v := unknown
	f.optix = f.optix || strings.HasPrefix(name, "_optix_") || strings.HasPrefix(name, "_rt_")
	switch {
	case strings.HasPrefix(name, "_optix_get_launch_index_"):
		axis := max(strings.Index("xyz", name[len(name)-1:]), 0)
		v.axes, f.launchDim = 1<<axis, max(f.launchDim, axis+1)
	case strings.HasPrefix(name, "_optix_get_sbt_data_ptr"):
		v = inputValue(f.sbtRecord())
	case strings.HasPrefix(name, "_optix_trace"):
		f.traces, v.fromHit = true, true
		for _, arg := range args[:2] {
			if arg.is != nil && arg.is.size == 8 {
				arg.is.roles |= sceneGraph
			}
		}
	case strings.HasPrefix(name, "_rt_buffer_get") && args[0].place != nil:
		b := f.rtBuffer(args[0].place.variable, args[1].constant, args[2].constant)
		if !strings.Contains(name, "size") {
			v = sum(inputValue(b.pointer), unknown)
		}
	case strings.HasPrefix(name, "cudaCG"):
		f.cooperative = true
	}
	for i := range site.Returns {
		f.result(&site.Returns[i], v)
	}
}

func (f *facts) rtBuffer(v *syntax.Variable, dims, elementSize int64) *rtBuffer {
	for _, b := range f.rtBuffers {
		if b.variable == v {
			return b
		}
	}
	b := &rtBuffer{v, int(min(max(dims, 1), 3)), min(max(elementSize, 1), 4096), new(region).cell(0, int64(f.address.Size()))}
	b.pointer.pointee()
	f.rtBuffers, f.launchDim = append(f.rtBuffers, b), max(f.launchDim, b.dims)
	return b
}

func (f *facts) optixSize() launch.Dim {
	return [...]launch.Dim{{64, 1, 1}, {64, 1, 1}, {8, 8, 1}, {4, 4, 4}}[f.launchDim]
}

func (b *builder) optixLaunch() *launch.OptiX {
	o := &launch.OptiX{Size: b.optixSize()}
	if b.traced != nil {
		b.note(fmt.Sprintf("%s runs only when a ray is traced, so %s is launched.", syntax.Shorten(b.traced.Name), syntax.Shorten(b.kernel.Name)))
	}
	if b.traces {
		o.Triangles = b.mesh()
		for i, name := range []*string{&o.Miss, &o.ClosestHit} {
			if program := b.tracePrograms()[i]; program != nil {
				*name = program.Name
			}
		}
	}
	for _, r := range b.records {
		if address := b.pointer(r.pointer, "_"+strings.Trim(r.program.Name, "_")); address.Buffer != nil {
			o.Records = append(o.Records, launch.OptiXRecord{Program: r.program.Name, Buffer: address.Buffer})
		}
	}
	for _, rt := range b.rtBuffers {
		if !slices.Contains(b.module.Variables, rt.variable) {
			continue
		}
		dims, size := []int64{}, rt.elementSize
		for _, n := range o.Size[:rt.dims] {
			dims = append(dims, int64(n))
		}
		if rt.dims == 1 {
			dims[0] = 256 // a list may be indexed by anything
		}
		for _, n := range dims {
			size *= n
		}
		buffer := b.fixedBuffer(rt.variable.Name, b.contents(rt.pointer.target), size)
		o.Buffers = append(o.Buffers, launch.OptiXBuffer{Variable: rt.variable.Name, Buffer: buffer, Dims: dims})
	}
	return o
}

// mesh returns a buffer with the twelve triangles of a cube that holds about half of the random
// points in the unit cube. Their corners go anticlockwise as seen from outside.
func (b *builder) mesh() *launch.Buffer {
	if b.triangles != nil {
		return b.triangles
	}
	c := launch.Contents{Type: launch.F32, Form: launch.Values}
	ends := [2]float64{0.125, 0.875}
	for face := range 6 {
		axis, side := face/2, face%2
		for _, corner := range [][2]int{{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}} {
			var point [3]float64
			point[axis], point[(axis+1)%3], point[(axis+2)%3] = ends[side], ends[corner[1-side]], ends[corner[side]]
			for _, x := range point {
				c.Data = c.Type.Append(c.Data, c.Type.FromFloat(x))
			}
		}
	}
	b.triangles = b.fixedBuffer("triangles", c, int64(len(c.Data)))
	b.note(fmt.Sprintf("Rays are traced against a cube from %v to %v.", ends[0], ends[1]))
	return b.triangles
}
