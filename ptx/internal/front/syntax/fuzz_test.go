package syntax

import "testing"

func FuzzParse(f *testing.F) {
	for _, text := range []string{
		header + ".entry k(.param .u64 .ptr.global.align 8 p) .maxntid 32, 1 { .reg .b32 %r<4>; L: @!%r1 ld.u32 %r2, [p+-4]; { bra L; } }",
		header + ".global .u64 t[2][] = {{generic(t)+8, 0xff00(t)}, {(1+2)*3 >> 1, 1.5e3 < 2. ? 0f3F800000 : ~0U}};",
		header + ".func (.reg .b32 r) f(.param .align 8 .b8 a[16]) .noreturn; .alias f, g; .file 1 \"a\", 1, 2 .section .debug { .b8 1 }",
		".loc 1 2 3, function_name f+1, inlined_at 1 2 3\nl: .branchtargets L<3>; p: .callprototype (.param .b32 _) _ (); call (a), f, (b), p;",
		"@@DWARF .byte 1\n# 1 \"a\"\n.global .samplerref s = { a = b }; /* c */ tex.1d {a, b}|p, [t, s, {x}]; mov a, b[1]; // d\x00",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		modules, _ := parseText(text)
		inside := func(span Span) {
			if span.Start < 0 || span.End < span.Start || int(span.End) > len(text) {
				t.Fatalf("the span %v is not inside the text", span)
			}
		}
		for _, m := range modules {
			for _, node := range m.Declarations {
				inside(node.Extent())
			}
			for _, function := range m.Functions {
				for _, in := range function.Code {
					inside(in.Span)
					for i := range in.Operands {
						in.Operands[i].Walk(func(o *Operand) {
							if inside(o.Span); o.UsesRegister() && function.Registers[o.Reg].Decl != o.Var {
								t.Fatalf("%s has the number of another register", o.Name)
							}
						})
					}
				}
			}
		}
	})
}
