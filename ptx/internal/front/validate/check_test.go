package validate

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/testkit/ptxastest"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

func read(text string) ([]*syntax.Module, *source.Text, *diagnostic.List) {
	plain, list := source.Plain(text), &diagnostic.List{}
	modules := syntax.Parse(plain, list)
	for _, m := range modules {
		Module(m, list)
	}
	return modules, plain, list
}

func errorsByLine(text string) map[int]string {
	_, plain, list := read(text)
	lines := map[int]string{}
	for _, d := range list.Items {
		if d.Severity == diagnostic.Error {
			lines[plain.Line(d.Span.Start)] += d.Message
		}
	}
	return lines
}

const declarations = `
.target sm_80
.address_size 64
.const .f32 gains[4];
.func (.param .b32 out) twice(.param .b32 in) { ret; }
.entry k(.param .u32 n) {
.reg .pred %p<2>; .reg .b32 %r<4>, %lane; .reg .f32 %f<4>; .reg .b64 %rd<4>; .shared .b32 tile[32];
LOOP:
`

func inKernel(version, body string) string {
	return ".version " + version + declarations + body + "\n}\n"
}

func TestEachMistakeGetsOneMessageWithItsSpan(t *testing.T) {
	for _, c := range []struct{ body, marked, says string }{
		{"mov.u32 %r1, %lnae; mov.u32 %r2, %lnae;", "%lnae", "did you mean '%lane'?"},
		{"add.s32 %r4, %r1, 1;", "%r4", "ends at %r3; declare %r<5>"},
		{"add.s16 %rs1, %rs2, %rs3;", "%rs1", "is not declared"},
		{"mov.u32 %r1, threadIdx.x;", "threadIdx.x", "PTX calls it %tid"},
		{"{ .reg .b32 t; } mov.b32 t, 0;", "t", "braces that have closed"},
		{"bra loop;", "loop", "did you mean 'LOOP'?"},
		{"jmp LOOP;", "jmp", "did you mean 'bra'?"},
		{"setp.gte.u32 %p1, %r1, 1;", ".gte", "did you mean '.ge'?"},
		{"fma.f32 %f1, %f1, %f1, %f1;", "fma.f32", "needs a rounding modifier: .rn, .rz, .rm or .rp"},
		{"cvt.rz.s32.f32 %r1, %f1;", ".rz", ".rni, .rzi, .rmi or .rpi"},
		{"mul.ftz.f64 %rd1, %rd1, %rd1;", ".ftz", "mul.f64 does not take '.ftz'"},
		{"add.rn.rn.f32 %f1, %f1, %f1;", ".rn", "stands twice"},
		{"add.s32 %r1, %r1, %r1, %r2;", "%r2", "takes 3 operands, not 4"},
		{"add.s64 %rd1, %rd1, %r1;", "%r1", "is a .b32 register, but add.s64 needs a 64-bit integer"},
		{"add.f32 %f1, %f1, 2;", "2", "such as 2.0"},
		{"mov.f32 %f1, 0x3F800000;", "0x3F800000", "such as 0f3F800000"},
		{"mov.b64 {%r1, %p1}, %rd1;", "%p1", "ptxas lets it pass"},
		{"@%p1 { ret; }", "{", "an instruction after the guard"},
		{"} mov.u32 %r1, 0;", "mov.u32", "outside any function"},
		{"}\n.entry j()\n.reg .b32 a;", ")", "missing the '{'"},
		{"}\n.visible j(.param .b32 a) { .reg .b32 b;", "j", "missing .entry or .func"},
		{".shared .b32 s[n];", "n", "is not a constant"},
		{".const .b32 s[2] = {1, 2,};", "}", "expected a register, a name or a number"},
		{".extern .shared .b32 s[];", ".extern .shared .b32 s[];", "move this above 'k'"},
		{".reg .b32 LOOP;", "LOOP", "already declared on line 8"},
		{"tile: ret;", "tile", "already declared on line 7"},
		{".reg .b32;", ".reg .b32", "declares nothing"},
		{"add.s32 %r1, %tid.x, 1;", "%tid.x", "with mov first"},
		{"mov.u32 %r1, %tid;", "%tid", "choose %tid.x"},
		{"@%r1 ret;", "%r1", "a guard must be a .pred register"},
		{"ld.global.u32 %r1, [tile];", "[tile]", "'tile' is a .shared variable"},
		{"ld.global.u32 %r1, [%rd1-4];", "-", "write '+-'"},
		{"st.const.f32 [gains], %f1;", ".const", "read-only"},
		{"st.param.u32 [n], %r1;", "[n]", "cannot be written"},
		{"st.global.f32 [%rd1], {%f1, %f2};", "{%f1, %f2}", "add .v2"},
		{"ld.global.v4.b64 {%rd0, %rd1, %rd2, %rd3}, [%rd1];", "ld.global.v4.b64", "sm_100"},
		{"bar.sync 16;", "16", "from 0 to 15"},
		{"bar.sync 0, 48;", "48", "multiple of 32"},
		{"elect.sync _|%p1, -1; elect.sync _|%p0, -1;", "elect.sync", "needs .target sm_90 or later"},
		{"shfl.down.b32 %r1, %r1, 1, 31;", "shfl.down.b32", "write shfl.sync"},
		{"call (%r1), twice, (%rd1);", "%rd1", "has 8 bytes"},
		{"call k;", "k", "is a kernel"},
		{".shared .b32 s = 1;", "1", "only .global and .const"},
		{".const .b32 s[2] = {1, 2, 3};", "3", "room for 2 values"},
		{"mov.f32 %f1, -0f3F800000;", "0f3F800000", "takes no sign"},
		{"ld.global.u32 %r1, [%r2];", "[%r2]", "has 32 bits"},
		{"cvta.to.global.u32 %r1, %r2;", "cvta.to.global.u32", "write .u64"},
		{".reg .b32 q3; .reg .b32 q<6>;", "q", "'q3' is already declared"},
		{".reg .b32 q[6]; mov.b32 q1, 0;", ".reg .b32 q[6];", "write q<6>"},
		{".reg .b32 q<n>; mov.b32 q1, 0;", "n", "the number of registers"},
		{"reg .b32 q<6>; mov.b32 q1, 0;", "reg", "write '.reg'"},
		{".reg b32 q<6>; mov.b32 q1, 0;", "b32", "write '.b32'"},
		{"}\n__global__ void j(.param .b32 a) {", "__global__ void j", "missing .entry or .func"},
		{"}\n.entry j(.param .b64 *a) { .reg .b64 b; ld.param.b64 b, [a];", "*", "expected a name"},
		{"}\n.entry j(.param .b8 a[5000]) {", ".param .b8 a[5000]", "4352 bytes"},
		{"a.b: ret;", "a.b", "no dots"},
		{".reg .u32 u; mov.b64 %rd1, {%f1, u};", "u", "cannot mix integers and floats"},
		{"mov.b64 %rd1, {%r1, _};", "_", "throws a result away"},
		{"atom.add.f32 %f1, [gains], 1.0;", "[gains]", "only on global and shared"},
		{"cp.async.ca.shared.global [tile], [%rd1], 8, 16;", "16", "more than the 8 bytes"},
		{"call (%r1), %rd1, (%r1), LOOP;", "%rd1", ".callprototype"},
		{".param .b32 a; mov.u64 %rd1, a;", "a", "has no address"},
		{".const .b64 at = gains;", "gains", ".u64 or .u32"},
		{"add.pred.s32 %r1, %r1, 1;", "add.pred.s32", "ptxas lets it pass"},
		{"ld.global.u32 %r1, [%rd1.x];", "[%rd1.x]", "has no part '.x'"},
		{"}\n.extern .func p(.param .b32 a, .param .b32 a); .entry j(.param .b32 b, .param .b32 b) {", "b", "already declared"},
		{"ld.global.v2.f32 {%tid.x, %f1}, [%rd1];", "%tid.x", "drops what would go there"},
		{".reg .bf16 h;", ".reg .bf16 h;", "declare 'h' as .b16"},
		{".reg .float x; add.f32 x, x, x;", ".float", "did you mean '.f32'?"},
	} {
		_, plain, list := read(inKernel("8.0", c.body))
		if len(list.Items) != 1 || plain.Slice(list.Items[0].Span) != c.marked || !strings.Contains(list.Items[0].Message, c.says) {
			t.Errorf("%s: got %v, want one message at %q with %q", c.body, list.Items, c.marked, c.says)
		}
	}
}

func TestLooseTypingAndAnyOrderAreAccepted(t *testing.T) {
	text := inKernel("8.0", `add.f32.ftz.rn %r1, %f1, 1.5; and.b32 %f1, %f1, 0x7fffffff; ld.u8.global %rd1, [%rd2+-1];
		mov.b64 {%r1, _}, %rd1; cvt.u32.u16 %r1, %r2; ld.shared.b32 %r1, tile[3]; setp.lt.and.s32 %p0|%p1, %r1, WARP_SZ, !%p0;
		cvta.u64.shared %rd1, %rd1; call (%r1), _optix_get_payload_0, (); call _rt_report, (%r1);`)
	if _, _, list := read(text); len(list.Items) > 0 {
		t.Error(list.Items)
	}
	for _, module := range ptxastest.Modules(t) {
		if _, _, list := read(module.Text); len(list.Items) > 0 {
			t.Error(module.Name, list.Items)
		}
	}
}

func TestArraysWithoutASize(t *testing.T) {
	for declaration, errors := range map[string]int{
		".extern .shared .b8 x[];": 0, ".global .b32 x[][2] = {{1, 2}};": 0, ".shared .b8 x[];": 1, ".global .b8 x[] = {};": 1,
		".global .b8 x[] = {1,": 1, ".global .b8 x = {1,": 1, ".global .b8 x[": 1,
	} {
		if got := errorsByLine(".version 8.0\n.target sm_80\n" + declaration); len(got) != errors {
			t.Errorf("%s: got %v, want %d errors", declaration, got, errors)
		}
	}
}

func TestANewerVersionOnlyWarns(t *testing.T) {
	text := inKernel("10.0", ".novel 3;\n.reg .b256 wide; tcgen09.warp %r1; add.sparkle.s32 %r1, %r1, 1; mov.u32 %r1, %novel; mul.lo.s32 %r1, %r1, %r1, %r1;")
	text = strings.NewReplacer("sm_80", "sm_200a", "(.param .u32 n)", "(.param .u32 n) .fancy 2\n").Replace(text)
	modules, _, list := read(text)
	if list.HasErrors() || len(list.Items) != 9 || len(modules[0].Function("k").Code) != 4 {
		t.Error(list.Items)
	}
	if len(errorsByLine(inKernel("10.0", "mov.u32 %r9, 0;"))) != 1 {
		t.Error("an undeclared register is an error in any version")
	}
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestDeclaredNumbersCostNoMemory(t *testing.T) {
	text := inKernel("8.0", `.reg .b32 %many<2000000000>; .global .b8 huge[1000000][1000000000] = {{1}};
		mov.b32 %many1999999999, huge; list: .branchtargets L<2000000000>; // `+strings.Repeat("long ", 2<<20))
	if bytes := allocatedBy(func() { read(text) }); bytes > 1<<20 {
		t.Errorf("allocated %d bytes", bytes)
	}
}

// shapes of input whose cost could grow faster than their size.
var shapes = map[string]func(n int) string{
	"instructions": func(n int) string { return inKernel("8.0", strings.Repeat("add.s32 %r1, %r2, 1;\n", n)) },
	"kernels": func(n int) string {
		return inKernel("8.0", "") + numbered(".entry k# { .reg .b32 r; mov.b32 r, #; }\n", n)
	},
	"labels":     func(n int) string { return inKernel("8.0", numbered("bra L#; L#:\n", n)) },
	"scopes":     func(n int) string { return inKernel("8.0", numbered("{ .reg .b32 t#; mov.b32 t#, 0; }\n", n)) },
	"undeclared": func(n int) string { return inKernel("8.0", numbered(".reg .b32 a#a; mov.b32 b#b, 0;\n", n)) },
	"mnemonics":  func(n int) string { return inKernel("8.0", numbered("cvt.x#.f32 %r1, %r1;\n", n)) },
	"opcodes":    func(n int) string { return inKernel("9.9", numbered("f#.s32 %r1, %r1;\n", n)) },
	"one line":   func(n int) string { return inKernel("8.0", ".const .b8 a[] = {"+strings.Repeat("1, 2, 3, ", n)+"4};") },
	"fragment":   func(n int) string { return numbered("add.s32 %r#, %s#, 1;\n", n) },
}

func numbered(line string, n int) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(line, "#", fmt.Sprint(i)))
	}
	return text.String()
}

func TestMemoryGrowsWithTheInput(t *testing.T) {
	for name, shape := range shapes {
		small, large := shape(2000), shape(20000)
		read(small)
		if a, b := allocatedBy(func() { read(small) }), allocatedBy(func() { read(large) }); b > 12*a {
			t.Errorf("%s: ten times the input took %.1f times the memory", name, float64(b)/float64(a))
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, module := range ptxastest.Modules(f) {
		if len(module.Text) < 2500 {
			f.Add(module.Text)
		}
	}
	for _, text := range fragments {
		f.Add(text)
	}
	f.Add(inKernel("8.0", "tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}|%p1, [%rd1, {%f0, %f1}]; vmad.s32.s32.s32 %r1, -%r1.h0, %r2, %r3;"))
	f.Add(inKernel("9.9", "l: .branchtargets LOOP; brx.idx %r1, l; p: .callprototype _ (.param .b32 _); call %rd1, (1), p;"))
	f.Fuzz(func(t *testing.T, text string) {
		_, _, list := read(text)
		for _, d := range list.Items {
			if d.Span.Start < 0 || d.Span.End < d.Span.Start || int(d.Span.End) > len(text) || strings.Contains(d.Message, "%!") && !strings.Contains(text, "%") {
				t.Fatalf("bad diagnostic %v", d)
			}
		}
	})
}

func TestMistakesCostLittleMoreThanCode(t *testing.T) {
	cost := func(version, line string) uint64 {
		text := inKernel(version, numbered(line+"\n", 2000))
		read(text)
		return allocatedBy(func() { read(text) })
	}
	good := cost("8.0", "add.s32 %r1, %r2, #;")
	for _, line := range []string{"f#.s32 %r1, %r2, 1;", "cvt.x#.f32.s32 %r1, %r2;", "add.s32 %r1, %x#y, 1;"} {
		for _, version := range []string{"8.0", "9.9"} {
			if bad := cost(version, line); bad > 12*good {
				t.Errorf("%s in PTX %s takes %d times the memory of good code", line, version, bad/good)
			}
		}
	}
}
