package cuda

import "errors"

// Surface is an array that kernels can write. It stands in for packed texels in device memory, so
// Load comes before each kernel and Store after it.
type Surface struct {
	device *Device
	shape  Texture
	array  uintptr
	spare  Address // room for the array's bytes
	loaded []byte
}

// NewSurface returns a surface for a texture's texels. How the texture is sampled does not matter.
func (d *Device) NewSurface(t Texture) (s *Surface, err error) {
	s = &Surface{device: d, shape: t, loaded: make([]byte, t.rowBytes()*max(t.Size[1], 1)*max(t.slices(), 1))}
	if s.array, err = d.newArray(t, arraySurface); err == nil {
		s.spare, err = d.Allocate(s.loaded, 0)
	}
	return s, err
}

// Handle returns a surface object.
func (s *Surface) Handle() (handle uint64, err error) {
	d := s.device
	code := d.api.SurfObjectCreate(&handle, &resourceDescriptor{kind: resourceArray, texels: s.array})
	return handle, d.own(code, "creating a surface", func() status { return d.api.SurfObjectDestroy(handle) })
}

// BindSurface gives a surface to one of the module's .surfref variables.
func (m *Module) BindSurface(name string, s *Surface) error {
	d := m.device
	if d.api.ModuleGetSurfRef == nil {
		return errors.New("this driver no longer has surface references")
	}
	var reference uintptr
	if err := d.check(d.api.ModuleGetSurfRef(&reference, m.handle, name), "finding the surface "+name); err != nil {
		return err
	}
	return d.check(d.api.SurfRefSetArray(reference, s.array, 0), "binding the surface "+name)
}

// Load copies the texels into the array.
func (s *Surface) Load() (err error) {
	if s.loaded, err = s.device.Read(s.shape.Texels, len(s.loaded)); err != nil {
		return err
	}
	return s.device.copyTexels(s.shape, s.shape.packedAt(s.shape.Texels), inArray(s.array))
}

// Store copies back only the bytes that changed in the array, since the kernel may have written
// others through a pointer or another surface.
func (s *Surface) Store() error {
	d := s.device
	if err := d.copyTexels(s.shape, inArray(s.array), s.shape.packedAt(s.spare)); err != nil {
		return err
	}
	written, err := d.Read(s.spare, len(s.loaded))
	if err != nil {
		return err
	}
	texels, err := d.Read(s.shape.Texels, len(s.loaded))
	if err != nil {
		return err
	}
	for i, b := range written {
		if b != s.loaded[i] {
			texels[i] = b
		}
	}
	return d.Write(s.shape.Texels, texels)
}
