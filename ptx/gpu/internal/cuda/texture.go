package cuda

import (
	"cmp"
	"errors"
	"fmt"
)

var arrayFormats = map[string]struct {
	code  int32
	bytes int
}{
	"u8": {0x01, 1}, "u16": {0x02, 2}, "u32": {0x03, 4},
	"s8": {0x08, 1}, "s16": {0x09, 2}, "s32": {0x0a, 4},
	"f16": {0x10, 2}, "f32": {0x20, 4},
}

var addressModes = map[string]int32{"wrap": 0, "clamp": 1, "mirror": 2, "border": 3}

// Texture describes a texture and how it is sampled.
type Texture struct {
	Texels      Address // densely packed, x varying fastest
	Type        string
	Channels    int
	Size        [3]int    // zero for the dimensions that it lacks
	AddressMode [3]string // wrap, clamp, mirror or border
	Linear      bool
	Normalized  bool // coordinates run from 0 to 1
	ReadAsFloat bool // integers are scaled into [0, 1] or [-1, 1]
}

// CreateTexture copies the texels as they are now and returns a texture object's handle.
func (d *Device) CreateTexture(t Texture) (uint64, error) {
	array, sampling, err := d.uploadTexture(t)
	if err != nil {
		return 0, err
	}
	var handle uint64
	code := d.api.TexObjectCreate(&handle, &resourceDescriptor{kind: resourceArray, array: array}, sampling, 0)
	return handle, d.own(code, "creating a texture", func() status { return d.api.TexObjectDestroy(handle) })
}

// BindTexture copies the texels as they are now and binds them to one of the module's .texref variables.
func (m *Module) BindTexture(name string, t Texture) error {
	d := m.device
	if d.api.ModuleGetTexRef == nil {
		return errors.New("this driver no longer has texture references")
	}
	array, sampling, err := d.uploadTexture(t)
	if err != nil {
		return err
	}
	var reference uintptr
	if err := d.check(d.api.ModuleGetTexRef(&reference, m.handle, name), "finding the texture "+name); err != nil {
		return err
	}
	code := cmp.Or(
		d.api.TexRefSetArray(reference, array, textureOverrideFormat),
		d.api.TexRefSetFilterMode(reference, sampling.filterMode),
		d.api.TexRefSetFlags(reference, sampling.flags),
	)
	for dimension, mode := range sampling.addressMode {
		code = cmp.Or(code, d.api.TexRefSetAddressMode(reference, int32(dimension), mode))
	}
	return d.check(code, "binding the texture "+name)
}

func (d *Device) uploadTexture(t Texture) (array uintptr, sampling *textureDescriptor, err error) {
	format, known := arrayFormats[t.Type]
	if !known {
		return 0, nil, fmt.Errorf("a GPU has no textures of %s", t.Type)
	}
	if sampling, err = describeSampling(t); err != nil {
		return 0, nil, err
	}
	width, height, depth := uintptr(t.Size[0]), uintptr(t.Size[1]), uintptr(t.Size[2])
	code := d.api.Array3DCreate(&array, &arrayDescriptor{width: width, height: height, depth: depth, format: format.code, channels: uint32(t.Channels)})
	if err := d.own(code, "allocating a texture", func() status { return d.api.ArrayDestroy(array) }); err != nil {
		return 0, nil, err
	}
	rowBytes := width * uintptr(t.Channels*format.bytes)
	code = d.api.Memcpy3D(&memcpy3D{
		from:     copySide{memoryType: memoryDevice, device: t.Texels, pitch: rowBytes, height: max(height, 1)},
		to:       copySide{memoryType: memoryArray, array: array},
		rowBytes: rowBytes, height: max(height, 1), depth: max(depth, 1),
	})
	return array, sampling, d.check(code, "filling a texture")
}

func describeSampling(t Texture) (*textureDescriptor, error) {
	sampling := &textureDescriptor{}
	for dimension, name := range t.AddressMode {
		mode, known := addressModes[cmp.Or(name, "clamp")]
		if !known {
			return nil, fmt.Errorf("a GPU has no address mode %q", name)
		}
		sampling.addressMode[dimension] = mode
	}
	if t.Linear {
		sampling.filterMode = filterLinear
	}
	if t.Normalized {
		sampling.flags |= textureNormalized
	}
	if !t.ReadAsFloat && t.Type[0] != 'f' {
		sampling.flags |= textureReadAsInteger
	}
	return sampling, nil
}
