package launch

var (
	tensorMapFields = []string{"buffer", "offset", "type", "dims", "strides", "box", "swizzle", "elementStrides", "outside", "im2col"}
	im2colFields    = []string{"lower", "upper"}
)

// tensorMap holds a map to the rules of the driver's cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col.
func (p *parser) tensorMap(f field) *TensorMap {
	f.object(tensorMapFields)
	m := &TensorMap{Buffer: p.bufferNamed(f.get("buffer")), Dims: f.get("dims").sizes(1, 5, 1<<32)}
	m.Type = m.Buffer.Type
	if f.get("type").present() {
		m.Type = Type(f.get("type").choice(typeNames...))
	}
	rank := len(m.Dims)
	if strides := f.get("strides"); rank > 1 || strides.present() {
		m.Strides = strides.sizes(rank-1, rank-1, 1<<40-1)
	}
	if im2col := f.get("im2col"); im2col.present() {
		m.Im2col, m.Box = im2col.corners(m.Dims), f.get("box").sizes(2, 2, 1024)
	} else {
		m.Box = f.get("box").sizes(rank, rank, 256)
	}
	if steps := f.get("elementStrides"); steps.present() {
		m.Steps = steps.sizes(rank, rank, 8)
	}
	m.FillNaN = f.get("outside").choice("zero", "nan") == 1
	m.Swizzle = f.get("swizzle").among(0, 32, 64, 128)
	m.Offset = f.get("offset").integerOr(0, m.Buffer.Size(), 0)
	if m.Offset%16 != 0 {
		f.get("offset").unexpected("a multiple of 16 bytes")
	}
	if p.err != nil {
		return m
	}
	end := float64(m.Offset + m.Dims[0]*int64(m.Type.Size()))
	for i, stride := range m.Strides {
		end += float64(stride) * float64(m.Dims[i+1]-1)
		if stride%16 != 0 {
			f.get("strides").failf("expected multiples of 16 bytes, found %d", stride)
		}
	}
	switch row := int(m.Box[0]) * m.Type.Size(); {
	case m.FillNaN && !m.Type.IsFloat():
		f.get("outside").failf("a tensor of %s has no NaN", m.Type)
	case m.Step(0) != 1:
		f.get("elementStrides").failf("expected 1 for the first dimension, along which a copy skips nothing")
	case m.Box[0] > 256:
		f.get("box").failf("expected at most 256 channels, found %d", m.Box[0])
	case row%16 != 0:
		f.get("box").failf("a row of the box takes %d bytes; expected a multiple of 16", row)
	case m.Swizzle > 0 && row > m.Swizzle:
		f.get("box").failf("a row of the box takes %d bytes; expected at most the swizzle, %d", row, m.Swizzle)
	case end > float64(m.Buffer.Size()):
		f.get("dims").failf("the tensor reaches %.0f bytes into %q, which has %d", end, m.Buffer.Name, m.Buffer.Size())
	}
	return m
}

// corners reads the bounds of an im2col map, which share 16 bits among the spatial dimensions.
func (f field) corners(dims []int64) *Corners {
	f.object(im2colFields)
	if len(dims) < 3 {
		f.failf("needs a tensor of 3 to 5 dimensions: channels, one to three in space, and images")
		return &Corners{}
	}
	space := dims[1 : len(dims)-1]
	limit := int64(1) << (16/len(space) - 1)
	read := func(corner field) []int64 {
		offsets := make([]int64, len(space))
		if !corner.present() {
			return offsets
		}
		items := corner.list("a list of numbers")
		if len(items) != len(space) {
			corner.unexpected("a number for each dimension but the first and the last")
		}
		for i := range min(len(items), len(space)) {
			offsets[i] = items[i].integer(-limit, limit-1)
		}
		return offsets
	}
	c := &Corners{read(f.get("lower")), read(f.get("upper"))}
	for i, size := range space {
		if size+c.Upper[i] <= c.Lower[i] {
			f.failf("the corners leave no pixel in dimension %d", i+1)
		}
	}
	return c
}
