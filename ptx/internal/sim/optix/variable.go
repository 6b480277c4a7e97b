package optix

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Before OptiX 7 a program meets the runtime through module variables. An rtBuffer is a one-byte
// variable whose address names it, and a variable's role stands as text in a second one.

const indexBytes = 12 // of a launch index or size

// semanticsOf returns the roles, such as "rtLaunchIndex", by the name of the variable that has them.
func semanticsOf(module *syntax.Module) map[string]string {
	roles := map[string]string{}
	for _, v := range module.Variables {
		scope, mangled, found := strings.Cut(v.Name, "21rti_internal_semantic")
		if !found || v.Init == nil {
			continue
		}
		name := scope + mangled
		if scope == "_ZN" { // outside any namespace, a variable's own name is not mangled
			name = strings.TrimSuffix(strings.TrimLeft(mangled, "0123456789"), "E")
		}
		var text []byte
		for i := range v.Init.Items {
			text = append(text, byte(v.Init.Items[i].Value))
		}
		roles[name], _, _ = strings.Cut(string(text), "\x00")
	}
	return roles
}

// bindSemantics gives the variables that a program reaches their launch index or size.
func (o *model) bindSemantics(k *sim.Launch) {
	roles := semanticsOf(k.Program.Module.Module)
	for _, v := range k.Program.Module.Variables {
		switch a := k.Variable(v); {
		case a == nil || a.Size > indexBytes || a.Space != syntax.Global && a.Space != syntax.Const:
		case roles[v.Name] == "rtLaunchIndex":
			a.PerThread = writeLaunchIndex
		case roles[v.Name] == "rtLaunchDim":
			size := encode(o.Size)
			a.Write(size[:])
		}
	}
}

func encode(index [3]uint32) (data [indexBytes]byte) {
	for axis, at := range index {
		binary.LittleEndian.PutUint32(data[4*axis:], at)
	}
	return data
}

func writeLaunchIndex(x *sim.Exec, lane int, data []byte) {
	if o, _ := x.Launch.Runtime.(*model); o != nil && o.OptiX != nil {
		index := encode(o.launchIndex(x, lane))
		copy(data, index[:])
	}
}

// bufferCall returns a call that concerns an rtBuffer, or nil.
func (o *model) bufferCall(family string, _ int) sim.Builtin {
	switch family {
	case "_rt_buffer_get":
		return returning(7, o.bufferElement)
	case "_rt_buffer_get_size":
		return sim.EachLane(1, func(c *sim.Call) {
			dims := o.rtBuffer(c).Dims
			for axis := range 4 {
				c.SetResult(axis, extentOf(dims, axis))
			}
		})
	}
	return nil
}

func extentOf(dims []int64, axis int) uint64 {
	if axis >= len(dims) {
		return 1
	}
	return uint64(dims[axis])
}

// rtBuffer returns the buffer whose variable the call's first argument points at.
func (o *model) rtBuffer(c *sim.Call) *launch.OptiXBuffer {
	variable, bound := o.device.Find(c.Argument(0)), o.Buffers
	if variable == nil {
		c.Failf(sim.OutOfBounds, c.Lane, "%#x is not the address of an rtBuffer", c.Argument(0))
	}
	i := slices.IndexFunc(bound, func(b launch.OptiXBuffer) bool { return b.Variable == variable.Name })
	if i < 0 {
		c.Failf(sim.OutOfBounds, c.Lane, "the rtBuffer %s has no memory: the launch must name it in optix.buffers", variable.Name)
	}
	return &bound[i]
}

// bufferElement takes the variable, its number of dimensions, an element's size and then the indexes.
func (o *model) bufferElement(c *sim.Call) uint64 {
	b := o.rtBuffer(c)
	offset, stride := uint64(0), c.Argument(2)
	for axis := range int(min(c.Argument(1), 3)) {
		index, extent := c.Argument(3+axis), extentOf(b.Dims, axis)
		if index >= extent {
			c.Failf(sim.OutOfBounds, c.Lane, "index %d in %c is outside the rtBuffer %s, whose size there is %d",
				int64(index), "xyz"[axis], b.Variable, extent)
		}
		offset, stride = offset+index*stride, stride*extent
	}
	return o.device.Buffer(b.Buffer).Address + offset
}
