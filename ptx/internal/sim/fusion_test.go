package sim

import (
	"math"
	"testing"
)

// 4,097² is 16,785,409, which an f32 rounds down by one.
func TestAFusedAddTakesTheUnroundedProduct(t *testing.T) {
	const setUp = "add.u32 %r1, %t, 4097; cvt.rn.f32.u32 %f1, %r1; mov.f32 %f2, 16785408.0;"
	for _, c := range []struct {
		code         string
		fused, apart float32
	}{
		{"mul.f32 %f3, %f1, %f1; sub.f32 %f0, %f3, %f2;", 1, 0},
		{"mul.f32 %f3, %f1, %f1; sub.f32 %f0, %f2, %f3;", -1, 0},
		{"mul.f32 %f1, %f1, %f1; neg.f32 %f1, %f1; add.f32 %f0, %f2, %f1;", -1, 0},
		{"mul.f32 %f3, %f1, %f1; mov.f32 %f1, %f2; sub.f32 %f0, %f3, %f1;", 1, 0},
		{"mul.ftz.f32 %f3, %f1, %f1; bra later; sum: sub.ftz.f32 %f0, %f3, %f1; bra end; later: mov.f32 %f1, %f2; bra sum; end:", 1, 0},
		{"mul.f32 %f3, %f1, %f1; sub.f32 %f0, %f3, %f2; st.f32 [%out+200], %f3;", 0, 0},
		{"mul.f32 %f3, %f1, 4097.0; mov.f32 %f1, %f2; setp.gt.u32 %p, %t, 9; @%p ret; sub.f32 %f0, %f3, %f1;", 1, 0},
		{"div.full.f32 %f3, %f1, 4097.0; sub.f32 %f0, %f3, 1.0;", 0x1p-36, 0},
		{"cvt.rn.f64.u32 %d, %r1; add.rn.f64 %d, %d, 134213632.0; mul.f64 %d, %d, %d; sub.f64 %d, %d, 18014398777917440.0; cvt.rn.f32.f64 %f0, %d;", 1, 0},
	} {
		for _, p := range []program{{}, {threads: 32}, {withoutFastPaths: true}, {fields: `"fmad": false,`}} {
			want := c.fused
			if p.fields != "" {
				want = c.apart
			}
			p.body = setUp + c.code + "st.f32 [%own], %f0;"
			t.Run(c.code, func(t *testing.T) { wantOutput(t, p.start(t), math.Float32bits(want)) })
		}
	}
}

// The results are in ptxas's machine code. The special function unit gives others.
func TestApproximationsOfConstantsAreRoundedCorrectly(t *testing.T) {
	wantOutput(t, program{body: `
		mov.f32 %f1, 0f47c12345; sin.approx.f32 %f0, %f1; st.f32 [%out], %f0;
		lg2.approx.f32 %f0, 0f3fc12345; st.f32 [%out+4], %f0;
		div.full.f32 %f0, 3.0, 7.0; st.f32 [%out+8], %f0;`}.start(t),
		math.Float32bits(0.98048126697540283), math.Float32bits(0.59348654747009277), 0x3edb6db8)
}
