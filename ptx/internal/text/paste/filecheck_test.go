package paste

import (
	"strings"
	"testing"
)

func TestCheckLines(t *testing.T) {
	const generated = `define ptx_kernel void @k(i32 %a) {
; SM70-LABEL: k(
; SM70:       {
; SM70-EMPTY:
; SM70-NEXT:    mov.u32 %r1, 70;
; SM70-NOT:     trap;
; sm-80-LABEL: k(
; sm-80:       {
; sm-80-NEXT:    mov.u32 %r1, 80;
  ret void
}
define void @f() {
; CHECK-LABEL: f(
; CHECK:       {
; CHECK-NEXT:    ret;
  ret void
}
`
	const first = ".entry k( ) { mov.u32 %r1, 70;} .func f( ) { ret;}"
	for text, want := range map[string]string{
		generated:                                   first,
		format("%[2]d  %[1]s")(generated):           first,
		strings.ReplaceAll(generated, "; ", "// "):  first,
		strings.ReplaceAll(generated, "\n", "\r\n"): first,
		"; RUN: llc < %s | FileCheck %s \\\n; RUN: --check-prefixes=CHECK,sm-80\n" + generated:                          strings.Replace(first, "70", "80", 1),
		"# PTX-DAG: ld.u32 [[A:%r[0-9]+]], [[[P]]];\n# PTX-COUNT-2: add.{{s|u}}32 %r{{[0-9]+}},\n# PTX-SAME: [[A]], 1;": "ld.u32 %A, [%P]; add.s32 %r0, %A, 1;",
		"CHECK{LITERAL}: mov.b64 %rd1, {%r1, %r2};\nCHECK-NEXT: ret;\n":                                                 "mov.b64 %rd1, {%r1, %r2}; ret;",
		"// CHECK: ret;\n// CHECK: exit;\n" + module:                                                                    squeezed("// CHECK: ret;\n// CHECK: exit;\n" + module),
	} {
		r := read(t, text)
		if got := squeezed(r.Text.Clean); r.Kind != PTX || got != want {
			t.Errorf("%s\ngot %s %q, want %q", text, r.Kind, got, want)
		}
		checkResult(t, r)
	}
}
