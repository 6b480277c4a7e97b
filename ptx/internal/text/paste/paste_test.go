package paste

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func read(t testing.TB, text string) Result {
	t.Helper()
	r, err := Read([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

var lineEnds = strings.NewReplacer("\r", "\n")

// checkResult tests what must hold for any input.
func checkResult(t *testing.T, r Result) {
	t.Helper()
	if (r.Kind == Unknown) != (r.Advice != "") {
		t.Errorf("kind %s with advice %q", r.Kind, r.Advice)
	}
	last := int32(0)
	for at := range int32(len(r.Text.Clean)) {
		given := r.Text.GivenOffset(at)
		if given < last || int(given) >= len(r.Text.Given) {
			t.Fatalf("offset %d maps to %d, after %d, in %d bytes", at, given, last, len(r.Text.Given))
		}
		last = given
	}
	if (r.Kind == PTX || r.Kind == CUDA) && utf8.ValidString(r.Text.Clean) {
		if again := read(t, r.Text.Clean); again.Kind != r.Kind || lineEnds.Replace(again.Text.Clean) != lineEnds.Replace(r.Text.Clean) {
			t.Errorf("read again, %s %q became %s %q", r.Kind, r.Text.Clean, again.Kind, again.Text.Clean)
		}
	}
}

func TestWrappingsComeOff(t *testing.T) {
	for _, code := range []struct {
		name, text, word string
		kind             Kind
		wrappings        []map[string]func(string) string
	}{
		{"module", module, "setp", PTX, []map[string]func(string) string{anyCode, wholeCode, modulesOnly}},
		{"fragment", fragment, "setp", PTX, []map[string]func(string) string{anyCode}},
		{"CUDA", cudaSource, "threadIdx", CUDA, []map[string]func(string) string{anyCode, wholeCode}},
	} {
		for _, wrappings := range code.wrappings {
			for name, wrap := range wrappings {
				t.Run(code.name+"/"+name, func(t *testing.T) {
					r := read(t, wrap(code.text))
					if r.Kind != code.kind || squeezed(r.Text.Clean) != squeezed(code.text) {
						t.Fatalf("got %s %q\n%s", r.Kind, r.Notes, r.Text.Clean)
					}
					if r.Text.Clean != r.Text.Given && len(r.Notes) == 0 {
						t.Error("no note says what was removed")
					}
					want := strings.Index(r.Text.Given, code.word)
					if got := r.Text.GivenOffset(int32(strings.Index(r.Text.Clean, code.word))); want >= 0 && int(got) != want {
						t.Errorf("%s maps to offset %d, want %d", code.word, got, want)
					}
					checkResult(t, r)
				})
			}
		}
	}
}

func TestIndentationSurvivesLineNumbers(t *testing.T) {
	for _, layout := range []string{"%6[2]d\t%[1]s", "%-4[2]d%[1]s", "%[2]d. %[1]s", "> %[1]s"} {
		if got := read(t, format(layout)(module)).Text.Clean; got != module {
			t.Errorf("%q gave\n%s", layout, got)
		}
	}
}

func TestCodeAndItsMistakesStay(t *testing.T) {
	for name, text := range map[string]string{
		"module":                 module,
		"two modules":            module + "\n" + module,
		"fragment":               fragment,
		"one instruction":        "add.s32 %r1, %r2, 1;",
		"no semicolon":           "add.s32 %r1, %r2, 1",
		"named registers":        "add.s32 sum, sum, x;\nmul.lo.s32 y, x, x;\n",
		"misspelt directive":     replace(".version", ".verison")(module),
		"directive without dot":  replace(".version", "version")(module),
		"version without number": replace(".version 8.0", ".version")(module),
		"target first":           ".target sm_80\n" + module,
		"entry without dot":      "visible .entry k()\n{\nret;\n}\n",
		"misspelt first opcode":  "mvo %r1, 1;\n" + fragment,
		"misspelt last opcode":   fragment + "jump DONE;\n",
		"last semicolon missing": strings.TrimSuffix(fragment, ";\n"),
		"words in a kernel":      replace("DONE:", "this is where it ends\nDONE:")(module),
		"words between kernels":  module + "and now another one\n.entry k()\n{\nret;\n}\n",
		"labels at line ends":    ".entry k()\n{ bra l0; l0:\n" + strings.Repeat("add.s32 %r1, %r1, 1; l1:\n", 20) + "ret; }\n",
		"stray minus":            replace("\tmov", "-\tmov")(module),
		"stray bar":              replace("DONE:", "|\nDONE:")(module),
		"extra brace":            module + "}\n",
		"open comment":           module + "/* to do\n",
		"block comments":         "/* A licence\n   in plain words. */\n" + module + "/*\nThe end of it.\n*/\n",
		"trailing comment":       module + ".global .u32 x; /* one more\n   for the road */\n",
		"numbered labels":        "L1: mov.u32 %r1, 1;\nL2: mov.u32 %r2, 1;\nL3: bra L1;\n",
		"guards":                 "@p mov.u32 %r1, 1;\n@p mov.u32 %r2, 1;\n",
		"same comment":           "mov.u32 %r1, 1; // x\nmov.u32 %r2, 1; // x\n",
		"debug section":          module + ".section .debug_str\n{\n$L__info_string0:\n.b8 95,90\n.b8 0\n}\n",
		"markup in a comment":    "// see <pre> and &lt;\n" + module,
		"log in a comment":       "// ptxas info    : Used 4 registers, 0 bytes smem\n" + fragment,
		"filtered output":        "square:\n  ld.param.u64 %rd1, [square_param_0];\n  ret;\n",
		"one line":               ".version 8.0 .target sm_80 .entry k() { ret; }",
		"inline asm":             "__device__ int lane() {\n  int x;\n  asm(\"mov.u32 %0, %%laneid;\\n\"\n      \"add.s32 %0, %0, 1;\" : \"=r\"(x));\n  return x;\n}\n",
		"raw inline asm":         "__device__ void f() {\n  asm(R\"(\n  .reg .b32 t;\n  mov.u32 t, 1;\n  )\");\n}\n",
		"CUDA macro":             "#define K(n) \\\n__global__ void n() { \\\n  int a; \\\n  int b; \\\n  int c; \\\n}\n",
	} {
		if r := read(t, text); r.Text.Clean != text || r.Kind == Unknown || r.Kind == Log || len(r.Notes) > 0 {
			t.Errorf("%s: got %s %q\n%s", name, r.Kind, r.Notes, r.Text.Clean)
		}
	}
}

func TestEveryHalfOfAModuleStays(t *testing.T) {
	for cut := strings.Index(module, ".target"); cut < len(module); cut++ {
		if r := read(t, module[:cut]); r.Kind != PTX || r.Text.Clean != module[:cut] {
			t.Errorf("cut after %q: got %s %q", module[cut-20:cut], r.Kind, r.Notes)
		}
	}
}

func TestPartsAreJoined(t *testing.T) {
	heading := "\nFatbin ptx code:\n================\narch = sm_80\ncode version = [8,0]\ncompressed\n\n"
	sass := "\n\tcode for sm_80\n\t.target sm_80\n\t\tFunction : bump\n\t.headerflags @\"EF_CUDA_SM80\"\n /*0000*/ MOV R1, c[0x0][0x28] ;\n\t\t..........\n"
	for name, c := range map[string]struct{ text, want string }{
		"cuobjdump": {heading + module + sass + heading + module, module + module},
		"fences":    {"First:\n```\n" + fragment + "```\nand then this:\n```\n" + fragment + "```\n", fragment + fragment},
		"literals":  {"a = " + asJSON(module) + "\nb = " + asJSON(module) + "\n", module + module},
		"diff": {
			"@@ -1,3 +1,3 @@\n mov.u32 %r1, 1;\n-add.s32 %r1, %r1, 1;\n+add.s32 %r1, %r1, 2;\n@@ -9 +9 @@ k(\n ret;\n",
			"mov.u32 %r1, 1;\nadd.s32 %r1, %r1, 2;\nret;\n",
		},
	} {
		if got := read(t, c.text).Text.Clean; squeezed(got) != squeezed(c.want) {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestLogsKeepTheirWrapping(t *testing.T) {
	for _, text := range []string{
		"1>ptxas info    : Used 12 registers, 364 bytes cmem[0]\n",
		"ptxas k.ptx, line 5; fatal   : Unsupported .version 8.5; current version is '8.4'\n",
		"\x1b[1mptxas\x1b[0m \x1b[35mwarning\x1b[0m : Stack size cannot be determined\n",
		"nvcc fatal   : Unsupported gpu architecture 'compute_30'\n",
		" Function k:\n  REG:8 STACK:0 SHARED:0\n",
		"k.cu(3): error: identifier \"x\" is undefined\n  __global__ void k() { x = 1; }\n",
		"k.cu(3): warning #177-D: unused\n  __global__ void k() { int x; }\nptxas info    : 0 bytes gmem\n",
	} {
		if r := read(t, text); r.Kind != Log || r.Text.Clean != text {
			t.Errorf("%q: got %s %q", text, r.Kind, r.Text.Clean)
		}
	}
}

func TestAdviceNamesWhatItIs(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                      "no text",
		"\x7fELF\x02\x01":          "ELF",
		"\x50\xed\x55\xba\x01\x00": "fatbin",
		"\x89PNG\x01\x02\x03\x04":  "binary",
		"~/build/kernel.ptx\n":     "name or address",
		"\t.target sm_80\n\t.global k\n /*0000*/ MOV R1, c[0x0][0x28] ;\n":   "SASS",
		"define void @k(ptr %p) {\n  %x = load i32, ptr %p\n  ret void\n}\n": "LLVM IR",
		"@cuda.jit\ndef k(x):\n    x[cuda.threadIdx.x] = 1;\n":               "Python",
		"\t.text\n\t.file \"a.c\"\nmain:\n\tpushq %rbp\n\tret\n":             "CPU",
		"#include <stdio.h>\nint main() { return 0; }\n":                     "without a CUDA kernel",
		`{"version": 1, "kernel": "k"}`:                                      "launch file",
		squeezed(module):                                                     "line breaks",
		"What does the .entry directive do, and is ld.param.u64 slow?":       "no PTX",
	} {
		if r := read(t, text); r.Kind != Unknown || !strings.Contains(r.Advice, want) {
			t.Errorf("%q: got %s %q, want advice with %q", text, r.Kind, r.Advice, want)
		}
	}
}

func TestLimit(t *testing.T) {
	if _, err := Read(make([]byte, Limit+1)); err == nil || !strings.Contains(err.Error(), "64 MB") {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(demangledListing)
	f.Add(`asm volatile("add.s32 %0, %1, %%laneid;\n" "L%=:" : "=r"(total) : "r"((int)a[i]) : "memory");`)
	for _, wrappings := range []map[string]func(string) string{anyCode, wholeCode, modulesOnly} {
		for _, name := range slices.Sorted(maps.Keys(wrappings)) {
			f.Add(wrappings[name](".version 8.0\n.entry k()\n{\n\tmov.u32 %r1, 1;\n\tret;\n}\n"))
			f.Add(wrappings[name](cudaSource))
		}
	}
	f.Fuzz(func(t *testing.T, text string) { checkResult(t, read(t, text)) })
}

func BenchmarkRead(b *testing.B) {
	body := strings.Repeat(module[strings.Index(module, ".visible"):], 10_000)
	for name, text := range map[string]string{
		"clean":    module + body,
		"fragment": body,
		"numbered": anyCode["cat -n"](module + body),
		"literal":  quotedLines(module + body),
	} {
		data := []byte(text)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := Read(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
