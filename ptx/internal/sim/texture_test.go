package sim

import (
	"strings"
	"testing"
)

// The cases in testdata/texture were recorded on an H200: every texel type, filter and address mode
// in one to three dimensions, with infinities, NaNs, subnormals and coordinates next to a rounding.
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
