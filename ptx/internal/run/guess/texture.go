package guess

import (
	"cmp"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// sample follows an instruction on a texture or a surface.
func (f *frame) sample(in *ir.Instruction) {
	source, writes := &in.Operands[0], in.Op == op.Sust || in.Op == op.Sured
	if !writes {
		f.write(&in.Operands[0], unknown)
		source = &in.Operands[1]
	}
	if source.Kind == syntax.Tuple && len(source.Items) > 0 {
		source = &source.Items[0]
	}
	handle := f.read(source)
	c := handle.is
	if handle.place != nil {
		c = handle.place.cell(0, 8)
	}
	if c == nil || in.Op == op.Istypep {
		return
	}
	c.roles |= texture
	s := &c.sampling
	s.surface = in.Op.In(op.Suld, op.Sust, op.Sured, op.Suq)
	switch in.OneOf(mod.Dim1d, mod.Dim2d, mod.Dim3d, mod.A1d, mod.A2d) {
	case mod.Dim1d, mod.A1d:
		s.dims = 1
	case mod.Dim2d, mod.A2d:
		s.dims = 2
	case mod.Dim3d:
		s.dims = 3
	default:
		return
	}
	s.layered, s.written = in.Has(mod.A1d, mod.A2d), s.written || writes
	if s.surface {
		size := min(max(in.Type().Bytes(), 1), 4)
		s.typ, s.channels = unsigned(int64(size)), min(max(in.Type().Bytes()*in.Vector/size, 1), 4)
		return
	}
	s.typ, s.channels, s.fetched = launch.F32, 4, len(in.Types) > 1 && in.Types[1] != syntax.F32
	if t, ok := launch.TypeNamed(strings.TrimSuffix(in.Type().String(), "x2")); ok && t.Size() <= 4 {
		s.typ = t
	}
}

func (b *builder) texture(s sampling, label string) launch.Value {
	t := &launch.Texture{Channels: cmp.Or(s.channels, 1), Surface: s.surface, LinearMemory: s.fetched && s.dims == 1 && !s.layered}
	t.Dims = [...][]int64{{32, 32}, {256}, {32, 32}, {8, 8, 8}}[s.dims]
	contents := random(s.typ, 0, 1)
	if s.surface {
		// An access outside a surface may trap, so it has a texel for each thread and to spare.
		for axis := range t.Dims {
			t.Dims[axis] = max(t.Dims[axis], b.extent[axis])
		}
		contents = random(s.typ, 0, 100)
	}
	if s.layered {
		t.Layers = max(4, b.extent[2])
	}
	t.Buffer = b.fixedBuffer(bufferName(&region{read: !s.written, written: s.written}, label), contents, t.Count()*int64(s.typ.Size()))
	return launch.Value{Kind: launch.TextureValue, Texture: t}
}
