package annotate

import (
	"fmt"
	"strings"
	"testing"
)

func TestInlineAsmIsExplainedWithItsOperandsNames(t *testing.T) {
	for text, want := range map[string]string{
		`asm("add.s32 %0, %1, %2;" : "=r"(sum) : "r"(v.x), "n"(4));`:                         "add %v_x and 4 as signed 32-bit values, into %sum",
		`asm volatile("mov.u32 %0, %%smid;" : "=r"(smid));`:                                  "set %_smid to %smid",
		`__asm__ __volatile__ ("bar.sync 1, 64;" ::: "memory")`:                              "wait at barrier 1 until 64 threads",
		`asm("ld.global.f32 %0, [%1];" : "=f"(out[i]) : "l"(reinterpret_cast<void*>(ptr)));`: "from global memory at %ptr, into %out_i",
		`asm("and.b32 %0, %1, %2;" : "=r"(x) : "r"((unsigned)x), "n"(0xffu));`:               "both %x_1 and 255",
		"asm(R\"(\n  popc.b32 %0, %1;\n)\" : \"=r\"(n) : \"r\"(mask));":                      "among the 32 of %mask, into %n",
		"\ufeff// a predicated load\r\nasm volatile(\r\n  \"{\\n\"\r\n  \"  .reg .pred p;\\n\"\r\n  \"  setp.ne.b32 p, %2, 0;\\n\"\r\n  \"  @p ld.global.u32 %0, [%1];\\n\" // guarded\r\n  \"}\\n\"\r\n  : \"+r\"(data)\r\n  : \"l\"(address), \"r\"((int)guard));\r\n": "6: if p is true, load an unsigned 32-bit value from global memory at %address, into %data",
		"asm(\"neg.s32 %0, %1;\" : \"=r\"(b) : \"r\"(a));\nasm(\"abs.s32 %0, %1;\" : \"=r\"(c) : \"r\"(b));": "2: take the absolute value of %b",
	} {
		document := open(t, text)
		var got []string
		for _, s := range Statements(document, 1, 20, nil) {
			got = append(got, fmt.Sprint(s.Line, ": ", s.Text))
		}
		if !strings.Contains(strings.Join(got, "\n"), want) || document.Diagnostics.HasErrors() {
			t.Errorf("%s\nwant %q in %q; %v", text, want, got, document.Messages())
		}
	}
}
