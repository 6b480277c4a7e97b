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

// AddressMode is a CUaddress_mode.
type AddressMode int32

// The address modes.
const (
	Wrap AddressMode = iota
	Clamp
	Mirror
	Border
)

// Texture describes a texture and how it is sampled.
type Texture struct {
	Texels      Address // densely packed, x varying fastest
	Type        string
	Channels    int
	Size        [3]int // zero for the dimensions that it lacks
	Layers      int    // zero unless it is layered
	AddressMode [3]AddressMode
	InPlace     bool // reads the texels where they are, by index, rather than a copy
	Linear      bool
	Normalized  bool // coordinates run from 0 to 1
	ReadAsFloat bool // integers are scaled into [0, 1] or [-1, 1]
}

// CreateTexture returns a texture object's handle. Unless in place, it sees the texels as they are now.
func (d *Device) CreateTexture(t Texture) (uint64, error) {
	resource, err := d.placeTexels(t)
	if err != nil {
		return 0, err
	}
	var handle uint64
	code := d.api.TexObjectCreate(&handle, resource, describeSampling(t), 0)
	return handle, d.own(code, "creating a texture", func() status { return d.api.TexObjectDestroy(handle) })
}

// BindTexture is CreateTexture for one of the module's .texref variables.
func (m *Module) BindTexture(name string, t Texture) error {
	d := m.device
	if d.api.ModuleGetTexRef == nil {
		return errors.New("this driver no longer has texture references")
	}
	resource, err := d.placeTexels(t)
	if err != nil {
		return err
	}
	var reference, offset uintptr
	if err := d.check(d.api.ModuleGetTexRef(&reference, m.handle, name), "finding the texture "+name); err != nil {
		return err
	}
	code := d.api.TexRefSetFormat(reference, arrayFormats[t.Type].code, int32(t.Channels))
	if t.InPlace {
		code = cmp.Or(code, d.api.TexRefSetAddress(&offset, reference, t.Texels, resource.bytes))
	} else {
		code = cmp.Or(code, d.api.TexRefSetArray(reference, resource.texels, textureOverrideFormat))
	}
	sampling := describeSampling(t)
	code = cmp.Or(code, d.api.TexRefSetFilterMode(reference, sampling.filterMode), d.api.TexRefSetFlags(reference, sampling.flags))
	for dimension, mode := range sampling.addressMode {
		code = cmp.Or(code, d.api.TexRefSetAddressMode(reference, int32(dimension), mode))
	}
	return d.check(code, "binding the texture "+name)
}

func (t Texture) rowBytes() int { return t.Size[0] * t.Channels * arrayFormats[t.Type].bytes }

// slices returns the depth or the layers, or zero.
func (t Texture) slices() int { return t.Size[2] + t.Layers }

func (d *Device) placeTexels(t Texture) (*resourceDescriptor, error) {
	if t.InPlace {
		return &resourceDescriptor{
			kind: resourceLinear, texels: uintptr(t.Texels), format: arrayFormats[t.Type].code, channels: uint32(t.Channels), bytes: uintptr(t.rowBytes()),
		}, nil
	}
	array, err := d.newArray(t, 0)
	if err != nil {
		return nil, err
	}
	return &resourceDescriptor{kind: resourceArray, texels: array}, d.copyTexels(t, t.packedAt(t.Texels), inArray(array))
}

func (d *Device) newArray(t Texture, flags uint32) (array uintptr, err error) {
	format, known := arrayFormats[t.Type]
	if !known {
		return 0, fmt.Errorf("a GPU has no textures of %s", t.Type)
	}
	if t.Layers > 0 {
		flags |= arrayLayered
	}
	code := d.api.Array3DCreate(&array, &arrayDescriptor{
		width: uintptr(t.Size[0]), height: uintptr(t.Size[1]), depth: uintptr(t.slices()), format: format.code, channels: uint32(t.Channels), flags: flags,
	})
	return array, d.own(code, "allocating a texture", func() status { return d.api.ArrayDestroy(array) })
}

func (t Texture) packedAt(address Address) copySide {
	return copySide{memoryType: memoryDevice, device: address, pitch: uintptr(t.rowBytes()), height: uintptr(max(t.Size[1], 1))}
}

func inArray(array uintptr) copySide { return copySide{memoryType: memoryArray, array: array} }

func (d *Device) copyTexels(t Texture, from, to copySide) error {
	transfer := memcpy3D{from: from, to: to, rowBytes: uintptr(t.rowBytes()), height: uintptr(max(t.Size[1], 1)), depth: uintptr(max(t.slices(), 1))}
	return d.check(d.api.Memcpy3D(&transfer), "copying a texture")
}

func describeSampling(t Texture) *textureDescriptor {
	sampling := &textureDescriptor{addressMode: t.AddressMode}
	if t.Linear {
		sampling.filterMode = filterLinear
	}
	if t.Normalized {
		sampling.flags |= textureNormalized
	}
	if !t.ReadAsFloat && t.Type[0] != 'f' {
		sampling.flags |= textureReadAsInteger
	}
	return sampling
}
