package sim

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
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
func (k *Launch) bindSemantics(variables []*syntax.Variable) {
	roles := semanticsOf(k.machine.module)
	for _, v := range variables {
		switch a := k.machine.variableOf[v]; {
		case a == nil || a.Size > indexBytes:
		case roles[v.Name] == "rtLaunchIndex":
			a.holdsLaunchIndex = true
		case roles[v.Name] == "rtLaunchDim":
			size, _ := binary.Append(nil, binary.LittleEndian, k.optix.Size)
			k.writes = append(k.writes, globalWrite{a, size})
		}
	}
}

// locateLaunchIndex leads each lane to an index of its own, as if the variable were local.
func (x *Exec) locateLaunchIndex(p *place) {
	o := x.Device.kernel.optix
	if o == nil {
		return
	}
	for lane := range WarpSize {
		index, _ := x.Device.LaunchIndex(x.Warp, lane)
		for axis, at := range index {
			Put(o.indexes[lane*indexBytes+4*axis:], 4, uint64(at))
		}
	}
	p.data, p.stride = o.indexes[:], indexBytes
}

// bufferCall returns a call that concerns an rtBuffer, or a builtin without a run.
func bufferCall(family string, _ int) builtin {
	switch family {
	case "_rt_buffer_get":
		return returning(7, (*laneCall).bufferElement)
	case "_rt_buffer_get_size":
		return builtin{1, func(c *laneCall) {
			dims := c.rtBuffer().Dims
			for axis := range 4 {
				c.setResult(axis, extentOf(dims, axis))
			}
		}}
	}
	return builtin{}
}

func extentOf(dims []int64, axis int) uint64 {
	if axis >= len(dims) {
		return 1
	}
	return uint64(dims[axis])
}

// rtBuffer returns the buffer whose variable the call's first argument points at.
func (c *laneCall) rtBuffer() *launch.OptiXBuffer {
	m, hint := c.Device, 0
	variable, bound := find(m.globals, c.argument(0), &hint), m.kernel.optix.Buffers
	if variable == nil {
		c.Failf(OutOfBounds, c.lane, "%#x is not the address of an rtBuffer", c.argument(0))
	}
	i := slices.IndexFunc(bound, func(b launch.OptiXBuffer) bool { return b.Variable == variable.Name })
	if i < 0 {
		c.Failf(OutOfBounds, c.lane, "the rtBuffer %s has no memory: the launch must name it in optix.buffers", variable.Name)
	}
	return &bound[i]
}

// bufferElement takes the variable, its number of dimensions, an element's size and then the indexes.
func (c *laneCall) bufferElement() uint64 {
	b := c.rtBuffer()
	offset, stride := uint64(0), c.argument(2)
	for axis := range int(min(c.argument(1), 3)) {
		index, extent := c.argument(3+axis), extentOf(b.Dims, axis)
		if index >= extent {
			c.Failf(OutOfBounds, c.lane, "index %d in %c is outside the rtBuffer %s, whose size there is %d",
				int64(index), "xyz"[axis], b.Variable, extent)
		}
		offset, stride = offset+index*stride, stride*extent
	}
	return c.Device.Buffer(b.Buffer).Address + offset
}
