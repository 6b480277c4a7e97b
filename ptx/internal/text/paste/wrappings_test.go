package paste

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

const module = `//
// A "small" kernel; it's enough.
//

.version 8.0
.target sm_80
.address_size 64

.global .align 4 .b8 table[4] = {1, 2, 3, 4};

.visible .entry bump(
	.param .u64 bump_param_0,
	.param .u32 bump_param_1
)
{
	.reg .pred %p<2>;
	.reg .b32 %r<4>;
	.reg .b64 %rd<5>;

	ld.param.u64 %rd1, [bump_param_0];
	ld.param.u32 %r1, [bump_param_1];
	mov.u32 %r2, %tid.x;
	setp.ge.u32 %p1, %r2, %r1;
	@%p1 bra DONE;
	.pragma "nounroll";
	add.s32 %r3, %r2, -7; // seven
	st.global.u32 [%rd1], %r3;
DONE:
	ret;
}
.file 1 "bump.cu"
`

const fragment = `mov.u32 %r2, %tid.x;
setp.ge.u32 %p1, %r2, %r1;
@%p1 bra DONE;
add.s32 %r3, %r2, 7;
DONE:
ret;
`

const cudaSource = `// Adds one.
#include <cuda_runtime.h>

__global__ void bump(int *x, int n)
{
    int i = threadIdx.x;
    if (i < n) {
        x[i] += 1;
    }
}
`

// eachLine wraps every line, given its number.
func eachLine(wrap func(n int, line string) string) func(string) string {
	return func(text string) string {
		var out strings.Builder
		for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
			out.WriteString(wrap(i+1, line) + "\n")
		}
		return out.String()
	}
}

// format wraps every line by a format whose first argument is the line and whose second is its number.
func format(layout string) func(string) string {
	return eachLine(func(n int, line string) string { return fmt.Sprintf("%.0[2]s"+layout, line, number(n)) })
}

type number int

func (n number) Format(f fmt.State, verb rune) {
	if verb == 'd' {
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), int(n))
	}
}

func around(before, after string) func(string) string {
	return func(text string) string { return before + text + after }
}

func replace(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func chain(wraps ...func(string) string) func(string) string {
	return func(text string) string {
		for _, wrap := range wraps {
			text = wrap(text)
		}
		return text
	}
}

func asJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func asBytes(layout string) func(string) string {
	return func(text string) string {
		var out strings.Builder
		for i, c := range []byte(text + "\x00") {
			fmt.Fprintf(&out, layout, c)
			if i%12 == 11 {
				out.WriteString("\n  ")
			}
		}
		return out.String()
	}
}

func asWords(text string) string {
	var out strings.Builder
	for word := range slices.Chunk([]byte(text), 8) {
		slices.Reverse(word)
		fmt.Fprintf(&out, "0x%016xULL,\n", word)
	}
	return out.String()
}

func asUTF16(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

var quotedLines = eachLine(func(_ int, line string) string { return "    " + strconv.Quote(line+"\n") })

// anyCode are the wrappings that are taken off modules, fragments and CUDA source alike.
var anyCode = map[string]func(string) string{
	"CRLF":               replace("\n", "\r\n"),
	"CR":                 replace("\n", "\r"),
	"byte-order mark":    around("\ufeff", ""),
	"UTF-16":             asUTF16,
	"NUL":                around("", "\x00\x00"),
	"no-break spaces":    replace(" ", "\u00a0", "\t", "\u2003"),
	"zero-width spaces":  replace(",", ",\u200b"),
	"curly quotes":       replace(`"nounroll"`, "“nounroll”"),
	"colours":            format("\x1b[1;32m%[1]s\x1b[0m"),
	"cat -n":             format("%6[2]d\t%[1]s"),
	"cat -E":             format("%[1]s$"),
	"grep -n":            format("%[2]d:%[1]s"),
	"grep -rn":           format("out/k1.ptx:%[2]d:%[1]s"),
	"numbered list":      format("  %[2]d. %[1]s"),
	"numbers, unspaced":  format("%[2]d%[1]s"),
	"bat":                format("%4[2]d   │ %[1]s"),
	"grep -C":            eachLine(func(n int, line string) string { return fmt.Sprintf("%d%c%s", n, "--:"[n%3], line) }),
	"debugger":           chain(format("   %[2]d\t%[1]s"), replace("   4\t", "=> 4\t")),
	"addresses":          eachLine(func(n int, line string) string { return fmt.Sprintf("%#06x  %s", n*12, line) }),
	"profiler columns":   format("%[1]s\t%[2]d\t0.%[2]d%%"),
	"fence in a line":    chain(strings.TrimSpace, around("look ```", "``` why?")),
	"bracketed numbers":  format("[%03[2]d] %[1]s"),
	"numbers above":      format("%[2]d\n%[1]s"),
	"double spacing":     format("%[1]s\n"),
	"quote":              chain(format("> %[1]s"), around("On Monday, someone wrote:\n", "\nI see the same.\n")),
	"nested quote":       format("> > %[1]s"),
	"table":              chain(format("| %[2]d | %[1]s |"), around("| line | code |\n| --- | --- |\n", "")),
	"table cells":        format("%[1]s\n|\n|"),
	"box":                format("│ %-60[1]s │"),
	"CI times":           format("2025-03-11T09:14:%02[2]d.1371293Z %[1]s"),
	"logger":             format("I0311 09:14:07.%06[2]d 4242 compiler.cc:88] %[1]s"),
	"MSBuild":            format("12>  %[1]s"),
	"BuildKit":           format("#14 8.1%[2]d %[1]s"),
	"rank":               format("[rank0]: %[1]s"),
	"shell comment":      format("# %[1]s"),
	"git blame":          eachLine(blame),
	"added file":         chain(format("+%[1]s"), around("diff --git a/k b/k\n--- /dev/null\n+++ b/k\n@@ -0,0 +1,9 @@\n", "")),
	"deleted file":       format("-%[1]s"),
	"fence":              around("Why is this slow?\n\n```\n", "```\n\nThanks, and sorry for the `ld.param.u64` question;\n"),
	"title":              around("My kernel\n\n", ""),
	"shell session":      around("$ cat k\n", "user@host:~$ \n"),
	"gutter":             around("1\n2\n3\n4\n5\n6\n", ""),
	"HTML":               chain(html.EscapeString, format(`<span class="line">%[1]s</span>`), around("<p>See this:</p><pre><code>", "</code></pre>")),
	"entities":           chain(html.EscapeString, replace("\t", "&nbsp;")),
	"quoted and counted": chain(format("%3[2]d  %[1]s"), around("```\n", "```\n"), format("> %[1]s"), replace("\n", "\r\n")),
}

func blame(n int, line string) string {
	commit := []string{"3fa9c01e (Ada King ", "^b77d2e0 (Li Wu    ", "c0ffee12 (O. Brook "}[n%3]
	return fmt.Sprintf("%s 2024-05-%02d 10:00:00 +0100 %4d) %s", commit, n%3+1, n, line)
}

// wholeCode are the wrappings that are taken off modules and CUDA kernels, but not off fragments.
var wholeCode = map[string]func(string) string{
	"C strings":       chain(quotedLines, around("// It's embedded.\nconst char *code =\n", ";\nint main() { puts(\"hi\"); }\n")),
	"C macro":         chain(quotedLines, replace("\n", " \\\n"), around("#define CODE \\\n", "\n")),
	"Java strings":    chain(quotedLines, replace("\n", " +\n"), around("String code =\n", `"";`)),
	"continued":       chain(replace(`"`, `\"`, "\n", "\\n\\\n"), around(`char code[] = "`, `";`)),
	"list of lines":   chain(eachLine(func(_ int, line string) string { return strconv.Quote(line) + "," }), around("lines = [\n", "]\n")),
	"notebook":        chain(quotedLines, replace("\n", ",\n"), around(`"text": [`+"\n", "]\n")),
	"raw string":      chain(strings.TrimSpace, around(`auto code = R"ptx(`, `)ptx";`)),
	"Rust string":     around(`const CODE: &str = r#"`, `"#;`),
	"Go string":       around("const code = `", "`\n"),
	"triple quotes":   around("import cupy\ncode = r'''\n", "'''\nprint(code)\n"),
	"JSON":            chain(asJSON, around(`{"name": "bump", "code": `, `, "warps": 4}`)),
	"JSON in JSON":    chain(asJSON, around(`{"code": `, "}"), asJSON),
	"repr":            chain(replace("\n", `\n`, "\t", `\t`, "'", `\'`), around("Here's what I get:\n>>> k.ptx\nb'", `\x00'`)),
	"repr, no quotes": replace("\n", `\n`, "\t", `\t`),
	"numbered C":      chain(quotedLines, around("const char *code =\n", ";\n"), format("%3[2]d | %[1]s")),
}

var modulesOnly = map[string]func(string) string{
	"xxd -i":               chain(asBytes("0x%02x, "), around("unsigned char k_ptx[] = {\n  ", "\n};\nunsigned int k_ptx_len = 512;\n")),
	"decimal bytes":        chain(asBytes("%d, "), around("[", "]")),
	"assembler bytes":      chain(asBytes("0x%02x, "), format(".byte %[1]s /* %[2]d */")),
	"escaped bytes":        chain(asBytes(`\x%02x`), format(`"%[1]s"`)),
	"hexadecimal":          func(text string) string { return hex.EncodeToString([]byte(text)) },
	"base64":               func(text string) string { return `{"ptx": "` + base64.StdEncoding.EncodeToString([]byte(text)) + `"}` },
	"continued, with tabs": chain(replace("\n\n", "\n", "\n\t", "\n\t", "\n", "\n\t"), replace(`"`, `\"`, "\t", `\t`, "\n", "\\n\\\n"), around(`char *code = "`, `";`)),
	"one line added":       chain(format(" %[1]s"), replace(" \tsetp", "+\tsetp")),
	"form feeds":           replace("\n.file", "\n\f\n.file"),
	"misread spaces":       replace("\t", "Â\u00a0"),
	"words":                asWords,
	"hexdump -C":           func(text string) string { return strings.ToUpper(hex.Dump([]byte(text))) },
	"cat -A":               replace("\t", "^I", "\n", "^M$\n"),
	"shown spaces":         replace("\t", "→ ", " ", "·", "\n", "↵\n"),
	"Markdown escapes":     replace("_", `\_`, "[", `\[`, "<", `\<`),
	"format string":        replace("%", "%%"),
	"commented out":        format("// %[1]s"),
	"FileCheck":            format("// CHECK-NEXT: %[1]s"),
	"doc comment":          chain(format(" * %[1]s"), around("/**\n", " */\n")),
	"appended":             eachLine(func(_ int, line string) string { return "code += " + strconv.Quote(line+"\n") + ";" }),
	"streamed":             eachLine(func(_ int, line string) string { return "out << " + strconv.Quote(line) + " << std::endl;" }),
	"plain quotes":         chain(replace(`"`, `\"`), around("static PTX: &str = \"\n", "\";\nfn main() {}\n")),
	"doubled quotes":       chain(replace(`"`, `""`), around("name,ptx\nbump,\"", "\"\n")),
	"quoted lines":         around("This fails:\n\n  add.s32 %r3, %r2, -7;\n\nHere is all of it:\n", "\nWhy does\n\n  mov.u32 %r2, %tid.x;\n\nstall?\n"),
	"quoted in fences":     around("```\nadd.s32 %r3, %r2, -7;\n```\nis in\n```\n", "```\nand so is\n```\nmov.u32 %r2, %tid.x;\n```\n"),
	"MLIR":                 chain(replace("\n", `\0A`, "\t", `\09`, `"`, `\22`), around(`gpu.binary @k [#gpu.object<#nvvm.target, "`, `">]`)),
	"with its log":         around("ptxas k.ptx, line 9; error   : Unsupported .version 8.5; current version is '8.4'\n", "ptxas fatal   : Ptx assembly aborted due to errors\n"),
	"with its CUDA":        around("```cuda\n"+cudaSource+"```\ncompiles to\n```\n", "```\n"),
	"after CUDA":           around(cudaSource, ""),
	"before CUDA":          around("", "\nIt comes from:\n"+cudaSource),
}
