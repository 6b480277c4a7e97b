package highlight

import (
	"strings"
	"testing"
)

func TestClasses(t *testing.T) {
	for _, c := range []struct {
		language Language
		text     string
		want     string
	}{
		{PTX, "L1: @%p1 ld.global.f32 %f1, [x+4]; // note", "L1:nl ld:k .global:kn .f32:kt x:nf 4:m // note:c"},
		{PTX, "mov.u32 %r1, %laneid;", "mov:k .u32:kt %laneid:nb"},
		{CUDA, "__global__ void f(int n) { /* a\nb */ return 1e-3f; }", "__global__:kn void:kt f:nf int:kt /* a\nb */:c return:k 1e-3f:m"},
		{"log", "mov.u32", ""},
	} {
		var coloured []string
		for class, piece := range Runs(c.language, c.text) {
			if class != "" {
				coloured = append(coloured, piece+":"+strings.TrimPrefix(class, "t-"))
			}
			if class != "" && !strings.Contains(CSS(), "."+class+"{") {
				t.Errorf("%s has no style", class)
			}
		}
		if got := strings.Join(coloured, " "); got != c.want {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}

func TestPiecesMakeUpTheTextAndStayText(t *testing.T) {
	const text = "a\r\n\"<b> é \xff /* <i>"
	for _, language := range []Language{PTX, CUDA, ""} {
		var whole strings.Builder
		for _, piece := range Runs(language, text) {
			whole.WriteString(piece)
		}
		if markup := HTML(language, text); whole.String() != text || strings.Contains(markup, "<b") || strings.Contains(markup, "<i") {
			t.Errorf("%q gave %q as %s", language, whole.String(), markup)
		}
	}
}
