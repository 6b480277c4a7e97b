package runner

import (
	"github.com/warpglass/warpglass/ptx/internal/gpu/cuda"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/numeric/texture"
)

func (r *run) tensorMap(m *launch.TensorMap) ([]byte, error) {
	described := cuda.TensorMap{
		Base: r.addresses[m.Buffer.Index] + cuda.Address(m.Offset), Type: m.Type.String(), Swizzle: m.Swizzle, FillNaN: m.FillNaN,
		Dims: convert[uint64](m.Dims), Strides: convert[uint64](m.Strides), Box: convert[uint32](m.Box),
	}
	for dim := range m.Dims {
		described.Steps = append(described.Steps, uint32(m.Step(dim)))
	}
	if m.Im2col != nil {
		described.Lower, described.Upper = convert[int32](m.Im2col.Lower), convert[int32](m.Im2col.Upper)
	}
	return r.device.EncodeTensorMap(described)
}

var addressModes = [...]cuda.AddressMode{
	texture.Clamp: cuda.Clamp, texture.Wrap: cuda.Wrap, texture.Mirror: cuda.Mirror, texture.Border: cuda.Border,
}

func (r *run) texture(t *launch.Texture) cuda.Texture {
	texture := cuda.Texture{
		Texels: r.addresses[t.Buffer.Index], Type: t.Buffer.Type.String(), Channels: t.Channels, Layers: int(t.Layers), InPlace: t.LinearMemory,
		Linear: t.LinearFilter, Normalized: t.NormalizedCoords, ReadAsFloat: t.NormalizedRead,
	}
	copy(texture.Size[:], convert[int](t.Dims))
	for dimension, mode := range t.Address {
		texture.AddressMode[dimension] = addressModes[mode]
	}
	return texture
}

func convert[T int | int32 | uint32 | uint64](sizes []int64) []T {
	converted := make([]T, len(sizes))
	for i, size := range sizes {
		converted[i] = T(size)
	}
	return converted
}

// textureObject returns the handle of a new texture or surface.
func (r *run) textureObject(t *launch.Texture) (uint64, error) {
	if !t.Surface {
		return r.device.CreateTexture(r.texture(t))
	}
	s, err := r.surface(t)
	if err != nil {
		return 0, err
	}
	return s.Handle()
}

// bindReference gives a .texref or a .surfref its texels.
func (r *run) bindReference(name string, t *launch.Texture) error {
	if !t.Surface {
		return r.compiled.BindTexture(name, r.texture(t))
	}
	s, err := r.surface(t)
	if err != nil {
		return err
	}
	return r.compiled.BindSurface(name, s)
}

func (r *run) surface(t *launch.Texture) (*cuda.Surface, error) {
	s, err := r.device.NewSurface(r.texture(t))
	r.surfaces = append(r.surfaces, s)
	return s, err
}

func (r *run) eachSurface(do func(*cuda.Surface) error) error {
	for _, s := range r.surfaces {
		if err := do(s); err != nil {
			return err
		}
	}
	return nil
}
