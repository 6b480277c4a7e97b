package launch

import (
	"math"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/numeric/texture"
)

var (
	surfaceFields = []string{"buffer", "dims", "layers", "channels"}
	textureFields = slices.Concat(surfaceFields, []string{"filter", "address", "normalizedCoords", "normalizedRead", "storage"})
)

const maxLayers = 2048

// texture reads a texture or a surface.
func (p *parser) texture(f field) *Texture {
	isSurface := f.key == "surface"
	if isSurface {
		f.object(surfaceFields)
	} else {
		f.object(textureFields)
	}
	t := &Texture{
		Buffer:           p.bufferNamed(f.get("buffer")),
		Dims:             f.get("dims").sizes(1, 3, math.MaxInt32),
		Layers:           f.get("layers").integerOr(1, maxLayers, 0),
		Surface:          isSurface,
		Channels:         f.get("channels").among(1, 2, 4),
		LinearFilter:     f.get("filter").choice("point", "linear") == 1,
		Address:          f.get("address").addressModes(),
		NormalizedCoords: f.get("normalizedCoords").flag(),
		NormalizedRead:   f.get("normalizedRead").flag(),
		LinearMemory:     f.get("storage").choice("array", "linear") == 1,
	}
	element, needed := t.Buffer.Type, t.Count()
	switch {
	case element.Size() == 8 || element == BF16:
		f.get("buffer").failf("a %s cannot hold %s; expected f16, f32 or integers of up to 32 bits", f.key, element)
	case needed > t.Buffer.Count:
		f.get("dims").failf("the %s needs %d elements, but %q has %d", f.key, needed, t.Buffer.Name, t.Buffer.Count)
	case t.Layers > 0 && (len(t.Dims) > 2 || t.LinearMemory):
		f.get("layers").failf("only an array of one or two dimensions has layers")
	case t.NormalizedRead && (element.IsFloat() || element.Size() > 2):
		f.get("normalizedRead").failf("needs a buffer of 8- or 16-bit integers, not %s", element)
	case t.LinearFilter && !element.IsFloat() && !t.NormalizedRead:
		f.get("filter").failf(`linear filtering needs floating-point texels or "normalizedRead"`)
	case !t.NormalizedCoords && (slices.Contains(t.Address[:], texture.Wrap) || slices.Contains(t.Address[:], texture.Mirror)):
		f.get("address").failf(`wrap and mirror need "normalizedCoords"`)
	case t.LinearMemory && (len(t.Dims) > 1 || t.LinearFilter || t.NormalizedCoords):
		f.get("storage").failf("linear storage has one dimension, no filtering and no normalised coordinates")
	}
	return t
}

// addressModes reads one mode for all dimensions, or a list with one for each.
func (f field) addressModes() (modes [3]texture.AddressMode) {
	if !f.present() || f.kind != listNode {
		mode := texture.AddressMode(f.choice(addressModeNames...))
		return [3]texture.AddressMode{mode, mode, mode}
	}
	if len(f.items) > len(modes) {
		f.unexpected("at most 3 address modes")
	}
	for i, item := range f.list("a list of address modes") {
		modes[i] = texture.AddressMode(item.choice(addressModeNames...))
	}
	return modes
}
