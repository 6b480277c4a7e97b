package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
	"github.com/warpglass/warpglass/ptx/internal/numeric/texture"
)

func registerTextures() {
	Register(lowerSample, "tex", "tld4")
	Register(lowerTextureQuery, "txq", "suq")
	Register(lowerSurfaceAccess, "suld", "sust", "sured")
}

// addTexture returns the handle of a texture that exists from the start of this kernel on.
func (k *Launch) addTexture(described *launch.Texture) (uint64, error) {
	m, t := k.machine, &texture.Texture{Texture: described}
	if t.Texels = m.Buffer(t.Buffer).data[:t.Bytes()]; !t.LinearMemory && !t.Surface {
		if m.used += t.Bytes(); m.used > m.limits.Memory {
			return 0, fmt.Errorf("the buffers and the textures' copies of them take more than the memory limit of %s", launch.FormatSize(m.limits.Memory))
		}
		t.Texels, k.arrays = slices.Clone(t.Texels), append(k.arrays, t)
	}
	m.textures = append(m.textures, t)
	return uint64(len(m.textures)), nil
}

// textureOperand lowers the name or handle of a texture or surface, and returns how to find a lane's.
func (l *Lowering) textureOperand(o *syntax.Operand) func(x *Exec, lane int) *texture.Texture {
	handle, hint := l.Address(o, syntax.Global), 0
	wanted := launch.Texture{Surface: strings.HasPrefix(l.Op, "su")}
	return func(x *Exec, lane int) *texture.Texture {
		m, value := x.Device, handle.Of(x, lane)
		if a := find(m.globals, value, &hint); a != nil && a.Variable != nil && launch.IsTexture(a.Variable) {
			if value = Get(a.data, 8); value == 0 {
				x.Failf(OutOfBounds, lane, `nothing is bound to the %s %s: the launch must give it a {%[1]q: …} in its globals`, wanted.Noun(), a.Name)
			}
		}
		if value-1 >= uint64(len(m.textures)) || m.textures[value-1].Surface != wanted.Surface {
			x.Failf(OutOfBounds, lane, `%#x is not the handle of a %s; the launch gives one as {%[2]q: …}`, value, wanted.Noun())
		}
		return m.textures[value-1]
	}
}

// textureOffsets returns the operand that shifts a lookup by whole texels, if there is one. The
// level or the gradients before it do not matter, since a launch's textures have one level.
func (l *Lowering) textureOffsets() []Value {
	at := 2 + int(bit(l.Has("level"))+2*bit(l.Has("grad")))
	switch {
	case at >= len(l.Operands):
		return nil
	case at+1 < len(l.Operands) || l.Operands[at].Kind != syntax.Vector && l.Types[len(l.Types)-1] == syntax.F32:
		l.Refusef("a launch cannot describe a depth texture")
	}
	return l.Sources(&l.Operands[at], syntax.S32)
}

// texel is an operand that names a place in a texture or a surface.
type texel struct {
	textureOf   func(x *Exec, lane int) *texture.Texture
	layer       Value
	layered     bool
	coordinates []Value // one for each axis
}

func (l *Lowering) texel(o *syntax.Operand, t syntax.Type) texel {
	geometry := l.OneOf("1d", "2d", "3d", "a1d", "a2d")
	switch {
	case geometry == "":
		l.Refusef("a launch cannot describe a cube or multi-sample texture")
	case o.Kind != syntax.Tuple:
		l.refuseOperand(o, "a texture with coordinates")
	case len(o.Items) != 2:
		l.Refusef("a launch cannot describe a sampler apart from its texture")
	}
	place := texel{textureOf: l.textureOperand(&o.Items[0]), layer: l.Constant(0), layered: geometry[0] == 'a'}
	items, first := l.Elements(&o.Items[1]), int(bit(place.layered))
	end := first + int(geometry[first]-'0')
	if len(items) < end {
		l.Refusef("its operands do not go with its modifiers")
	}
	if place.layered {
		place.layer = l.Source(&items[0], syntax.U32)
	}
	for i := first; i < end; i++ {
		place.coordinates = append(place.coordinates, l.Source(&items[i], t))
	}
	return place
}

func lowerSample(l *Lowering) Op {
	if len(l.Types) != 2 {
		l.Refusef("it needs the types of its result and of its coordinates")
	}
	source, offsets := l.texel(l.Operand(1), l.Types[1]), l.textureOffsets()
	axes := len(source.coordinates)
	offsets = offsets[:min(axes, len(offsets))]
	d, p := l.resultPair()
	results, resident := l.Dests(d, l.Types[0]), l.register(p)
	if len(results) != l.VectorLength() || len(results) > 4 {
		l.Refusef("its operands do not go with its modifiers")
	}
	integers, resultType := l.Types[1] != syntax.F32, l.Types[0]
	gathered := slices.Index([]string{"r", "g", "b", "a"}, l.OneOf("r", "g", "b", "a"))
	return Op{Run: func(x *Exec, mask uint32) {
		for rest := mask; rest != 0; rest &= rest - 1 {
			var color texture.Color
			lane, place := FirstLane(rest), texture.Place{Axes: axes, Layered: source.layered}
			for axis, v := range source.coordinates {
				place.At[axis] = uint32(x.Row(v)[lane])
			}
			for axis, v := range offsets {
				place.Offset[axis] = int32(x.Row(v)[lane]) << 28 >> 28
			}
			switch t, exists := source.textureOf(x, lane).Layer(uint32(x.Row(source.layer)[lane])); {
			case gathered >= 0:
				color = t.Gather(&place, gathered)
			case integers && exists:
				color = t.Fetch(&place)
			case !integers:
				color = t.Sample(&place)
			}
			for i, v := range results {
				x.Row(v)[lane] = channelAs(resultType, &color, i)
			}
		}
		setPredicate(x.Row(resident), AllLanes, mask)
	}}
}

// channelAs returns what a lookup puts in one of its result registers.
func channelAs(t syntax.Type, color *texture.Color, i int) uint64 {
	half := func(channel int) uint64 { return exact.F16.Round(single(uint64(color[channel%4])), exact.Nearest) }
	switch t {
	case syntax.F16:
		return half(i)
	case syntax.F16x2:
		return half(2*i) | half(2*i+1)<<16
	}
	return uint64(color[i])
}

func lowerTextureQuery(l *Lowering) Op {
	properties := []string{"width", "height", "depth"}
	axis := slices.Index(properties, l.OneOf(properties...))
	if axis < 0 || l.Has("level") {
		l.Refusef("only the width, height and depth of the first level can be asked for")
	}
	d, textureOf := l.Dest(l.Operand(0), syntax.B32), l.textureOperand(l.Operand(1))
	return Op{Run: func(x *Exec, mask uint32) {
		for ; mask != 0; mask &= mask - 1 {
			x.Row(d)[FirstLane(mask)] = uint64(textureOf(x, FirstLane(mask)).Extent(axis))
		}
	}}
}
