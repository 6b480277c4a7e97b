package sim

import (
	"strings"
	"testing"
)

// The cases in testdata/texture were recorded on an H200: every texel type, filter and address mode
// in one to three dimensions, with infinities, NaNs, subnormals and coordinates next to a rounding.
// Those of layers and surfaces are from an H100.
func TestTextureRecordings(t *testing.T) {
	for _, c := range recordedCases(t, "testdata/texture") {
		t.Run(c.Name, func(t *testing.T) { c.check(t, c.start(t, Options{})) })
	}
}

const (
	sampleImage = "tex.1d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [HANDLE, {1.25}]; cvt.rzi.u32.f32 %r0, %f0; st.global.u32 [%out], %r0;"
	imageTexels = `"texels": {"type": "f32", "values": [100, 200]},`
	boundImage  = `"globals": {"image": {"texture": {"buffer": "texels", "dims": [2], "channels": 1, "filter": "linear"}}},`
)

func TestTextureReferenceByNameAndByAddress(t *testing.T) {
	for _, handle := range []string{"image", "%d"} {
		body := "mov.u64 %d, image;" + strings.Replace(sampleImage, "HANDLE", handle, 1)
		wantOutput(t, program{top: ".global .texref image;", body: body, buffers: imageTexels, fields: boundImage}.start(t), 175)
	}
}

func TestMissingTextureFaults(t *testing.T) {
	for handle, want := range map[string]string{"image": "nothing is bound to the texture image", "%out": "not the handle of a texture"} {
		p := program{top: ".global .texref image;", body: strings.Replace(sampleImage, "HANDLE", handle, 1)}
		wantFault(t, p.start(t), OutOfBounds, want)
	}
}

func TestMisusedSurfaceFaults(t *testing.T) {
	const bound = `"globals": {"image": {"surface": {"buffer": "out", "dims": [4, 2]}}},`
	for _, c := range []struct {
		body, want string
		kind       FaultKind
	}{
		{"sust.b.2d.b32.trap [image, {16, 1}], {%r0};", "byte 16 of row 1 in slice 0 is outside the surface on out", OutOfBounds},
		{"suld.b.2d.b32.zero {%r0}, [image, {2, 0}];", "x counts bytes", Misaligned},
		{strings.Replace(sampleImage, "HANDLE", "image", 1), "not the handle of a texture", OutOfBounds},
	} {
		wantFault(t, program{top: ".global .surfref image;", body: c.body, fields: bound}.start(t), c.kind, c.want)
	}
}
