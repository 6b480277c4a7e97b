package launch

import (
	"math"
	"slices"
)

var (
	valueKinds      = slices.Concat(typeNames, []string{"buffer", "base64", "struct", "tensorMap", "texture"})
	valueFields     = slices.Concat(valueKinds, []string{"offset"})
	tensorMapFields = []string{"buffer", "offset", "type", "dims", "strides", "box", "swizzle"}
	textureFields   = []string{"buffer", "dims", "channels", "filter", "address", "normalizedCoords", "normalizedRead", "storage"}
)

const valueExample = `a value such as {"u32": 7} or {"buffer": "x"}`

func (p *parser) values(f field) (values []Value) {
	for _, item := range f.list("a list of values") {
		values = append(values, p.value(item))
	}
	return values
}

func (p *parser) value(f field) Value {
	if !f.is(objectNode, valueExample) || !f.object(valueFields) {
		return Value{}
	}
	kind := f.oneOf(valueKinds)
	if !kind.present() {
		f.failf("expected %s", valueExample)
		return Value{}
	} else if kind.key == "buffer" {
		b := p.bufferNamed(kind)
		return Value{Kind: AddressValue, Buffer: b, Offset: f.get("offset").integerOr(-maxCount, maxCount, 0)}
	}
	f.forbid(`goes only with "buffer"`, "offset")
	switch kind.key {
	case "base64":
		return Value{Kind: BytesValue, Bytes: kind.base64()}
	case "struct":
		return Value{Kind: StructValue, Fields: p.values(kind)}
	case "tensorMap":
		return Value{Kind: TensorMapValue, TensorMap: p.tensorMap(kind)}
	case "texture":
		return Value{Kind: TextureValue, Texture: p.texture(kind)}
	}
	t, _ := TypeNamed(kind.key)
	return Value{Type: t, Bits: kind.number(t)}
}

// bufferNamed never returns nil.
func (p *parser) bufferNamed(f field) *Buffer {
	name := f.string("a buffer's name")
	if b := p.buffers[name]; b != nil {
		return b
	}
	if p.err == nil {
		var names []string
		for _, b := range p.launch.Buffers {
			names = append(names, b.Name)
		}
		f.failf("no buffer is named %s; %s", quoted(name), hint(name, names))
	}
	return &Buffer{}
}

// tensorMap holds a map to the rules of the driver's cuTensorMapEncodeTiled.
func (p *parser) tensorMap(f field) *TensorMap {
	f.object(tensorMapFields)
	m := &TensorMap{Buffer: p.bufferNamed(f.get("buffer")), Dims: f.get("dims").sizes(1, 5, 1<<32)}
	if m.Type = m.Buffer.Type; f.get("type").present() {
		m.Type = Type(f.get("type").choice(typeNames...))
	}
	rank := len(m.Dims)
	if strides := f.get("strides"); rank > 1 || strides.present() {
		m.Strides = strides.sizes(rank-1, rank-1, 1<<40-1)
	}
	m.Box = f.get("box").sizes(rank, rank, 256)
	m.Swizzle = f.get("swizzle").among(0, 32, 64, 128)
	if m.Offset = f.get("offset").integerOr(0, m.Buffer.Size(), 0); m.Offset%16 != 0 {
		f.get("offset").unexpected("a multiple of 16 bytes")
	}
	if p.err != nil {
		return m
	}
	end := float64(m.Offset + m.Dims[0]*int64(m.Type.Size()))
	for i, stride := range m.Strides {
		if end += float64(stride) * float64(m.Dims[i+1]-1); stride%16 != 0 {
			f.get("strides").failf("expected multiples of 16 bytes, found %d", stride)
		}
	}
	switch row := int(m.Box[0]) * m.Type.Size(); {
	case row%16 != 0:
		f.get("box").failf("a row of the box takes %d bytes; expected a multiple of 16", row)
	case m.Swizzle > 0 && row > m.Swizzle:
		f.get("box").failf("a row of the box takes %d bytes; expected at most the swizzle, %d", row, m.Swizzle)
	case end > float64(m.Buffer.Size()):
		f.get("dims").failf("the tensor reaches %.0f bytes into %q, which has %d", end, m.Buffer.Name, m.Buffer.Size())
	}
	return m
}

func (p *parser) texture(f field) *Texture {
	f.object(textureFields)
	t := &Texture{
		Buffer:           p.bufferNamed(f.get("buffer")),
		Dims:             f.get("dims").sizes(1, 3, math.MaxInt32),
		Channels:         f.get("channels").among(1, 2, 4),
		LinearFilter:     f.get("filter").choice("point", "linear") == 1,
		Address:          f.get("address").addressModes(),
		NormalizedCoords: f.get("normalizedCoords").flag(),
		NormalizedRead:   f.get("normalizedRead").flag(),
		LinearMemory:     f.get("storage").choice("array", "linear") == 1,
	}
	element, needed := t.Buffer.Type, product(t.Dims)*int64(t.Channels)
	switch {
	case element.Size() == 8 || element == BF16:
		f.get("buffer").failf("a texture cannot hold %s; expected f16, f32 or integers of up to 32 bits", element)
	case needed > t.Buffer.Count:
		f.get("dims").failf("the texture needs %d elements, but %q has %d", needed, t.Buffer.Name, t.Buffer.Count)
	case t.NormalizedRead && (element.IsFloat() || element.Size() > 2):
		f.get("normalizedRead").failf("needs a buffer of 8- or 16-bit integers, not %s", element)
	case t.LinearFilter && !element.IsFloat() && !t.NormalizedRead:
		f.get("filter").failf(`linear filtering needs floating-point texels or "normalizedRead"`)
	case !t.NormalizedCoords && (slices.Contains(t.Address[:], Wrap) || slices.Contains(t.Address[:], Mirror)):
		f.get("address").failf(`wrap and mirror need "normalizedCoords"`)
	case t.LinearMemory && (len(t.Dims) > 1 || t.LinearFilter || t.NormalizedCoords):
		f.get("storage").failf("linear storage has one dimension, no filtering and no normalised coordinates")
	}
	return t
}

// addressModes reads one mode for all dimensions, or a list with one for each.
func (f field) addressModes() (modes [3]AddressMode) {
	if !f.present() || f.kind != listNode {
		mode := AddressMode(f.choice(addressModeNames...))
		return [3]AddressMode{mode, mode, mode}
	}
	if len(f.items) > len(modes) {
		f.unexpected("at most 3 address modes")
	}
	for i, item := range f.list("a list of address modes") {
		modes[i] = AddressMode(item.choice(addressModeNames...))
	}
	return modes
}
