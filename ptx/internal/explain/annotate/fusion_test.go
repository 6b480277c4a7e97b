package annotate

import (
	"strings"
	"testing"
)

func TestBothLinesOfAFusedPairSaySo(t *testing.T) {
	document := open(t, `.entry k() { .reg .f32 a, b; .reg .b64 w; ld.f32 a, [w];
		mul.f32 b, a, a;
		sub.f32 a, b, a;
		add.f32 a, a, a;
		st.f32 [w], a; }`)
	for line, want := range map[int]string{2: "the sub on line 3", 3: "the mul on line 2", 4: ""} {
		got := ""
		for _, detail := range PlainLine(document, line, nil).Statements[0].Details {
			if detail.Term == "fused" {
				got = detail.Text
			}
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("line %d: got %q, want %q", line, got, want)
		}
	}
}
