package explain

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/explain/reference"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

func parse(t *testing.T, text []byte) []*syntax.Module {
	t.Helper()
	document, err := reading.Open(text)
	if err != nil || len(document.Modules) == 0 {
		t.Fatalf("no module in %.80q (%v)", text, err)
	}
	return document.Modules
}

func TestSentences(t *testing.T) {
	for code, want := range map[string]string{
		"mul.wide.u32 %rd1, %r13, 4;":                      "multiply %r13 by 4 as unsigned 32-bit values, keeping all 64 bits",
		"mul.f32 %f1, %f2, 0f40C90FDB;":                    "2π",
		"add.f32 %f1, %f2, 0f3F800000;":                    "1.0",
		"lop3.b32 %r1, %r2, %r3, %r4, 0x96;":               "%r2 ^ %r3 ^ %r4",
		"setp.leu.f32 %p1, %f1, %f2;":                      "%f1 is at most %f2 as 32-bit floats, or either is NaN, into %p1",
		"cvt.sat.f32.f32 %f1, %f2;":                        "clamp it to 0…1",
		"cp.async.wait_group 0;":                           "wait until this thread's batches of asynchronous copies have landed",
		"cp.async.wait_group 2;":                           "have landed, except for the latest 2",
		"ldmatrix.sync.aligned.m8n8.x1.b16 {%r1}, [%rd1];": "load 1 8×8 tile from",
		"@!%p1 st.global.u32 [%rd1+4], %r20;":              "if %p1 is false, store count",
	} {
		module := parse(t, []byte(".version 8.0\n.target sm_80\n.entry k() { .reg .b32 %r<21>, %f<3>; .reg .b64 %rd1; .reg .pred %p1;\n"+code+"\n}"))[0]
		if words := Instruction(&ir.NewModule(module).Decode(module.Functions[0]).Code[0], Renames{"%r20": "count"}); !strings.Contains(words.Text, want) {
			t.Errorf("%s: got %q, want %q in it", code, words.Text, want)
		}
	}
}

func TestSentencesAgreeWithTheManual(t *testing.T) {
	for code, want := range map[string]string{
		"shfl.sync.idx.b32 a, b, 2, 0x181f, -1;":          "from lane 2 within its group of 8,",
		"shfl.sync.up.b32 a, b, 1, 0x1000, -1;":           "below this one within its group of 16,",
		"shfl.sync.down.b32 a, b, 1, 31, -1;":             "above this one, with all 32 lanes",
		"shfl.sync.down.b32 a, b, 1, 7, -1;":              "within the limits in 7",
		"setp.lt.f16x2 p|q, a, b;":                        "p for the low halves and q for the high ones",
		"setp.lt.and.s32 p|q, a, b, c;":                   "q gets the opposite test, AND c",
		"setp.ne.f32 p, a, b;":                            "neither is NaN",
		"set.lt.u32.f16x2 d, a, b;":                       "in each half",
		"atom.global.add.v2.f32 {a, b}, [p], {c, d};":     "for each element",
		"red.global.add.noftz.f16x2 [p], a;":              "for each element",
		"rcp.approx.ftz.f64 a, b;":                        "about 20 bits",
		"rsqrt.approx.ftz.f64 a, b;":                      "about 20 bits",
		"tanh.approx.f32 a, b;":                           "11 bits",
		"bar.red.popc.u32 a, 1, 64, !p;":                  "for 64 threads of the block, and count those for which not p",
		"barrier.red.or.pred p, 0, q;":                    "whether q is true in any",
		"barrier.sync.aligned 0;":                         "every thread of the block must",
		"barrier.cluster.wait.aligned;":                   "every lane of the warp must",
		"wgmma.fence.sync.aligned;":                       "all four warps",
		"setmaxnreg.inc.sync.aligned.u32 64;":             "all four warps",
		"cvt.rs.f16x2.f32 d, a, b, r;":                    "convert a and b from 32-bit floats to 2 packed half-precision floats, the first in the high part, rounding by the random bits in r",
		"cvt.rs.satfinite.e4m3x4.f32 d, {a, b, e, f}, r;": "convert {a, b, e, f} from",
		"cvt.rn.scaled::n2::ue8m0.bf16x2.s2f6x2 d, a, s;": "multiplying each by its scale in s",
		"add.f32.f16 d, a, b;":                            "widening a from a half-precision float",
		"mov.v2.b32 {a, b}, {c, d};":                      "set {a, b} to {c, d}",
		"bfind.s32 d, a;":                                 "non-sign bit",
		"fence.release.gpu;":                              "before its later writes",
		"pmevent.mask 5;":                                 "whose bits are set",
		"cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.ignore_oob [d], [s], 64, l, r, [m];":            "the mbarrier at m",
		"cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes.cta_group::2 [d], [t, {x}], [m];": "or in its partner",
		"mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 {a, b, c, d}, {e, f}, {g, h}, {a, b, c, d};":                  "four separate",
		"wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {a, b}, x, y, p, 1, 1, 0, 0;":                               "if p is true and otherwise replacing it",
		"wgmma.mma_async.sp.sync.aligned.m64n8k32.f16.f16.f16 {a, b}, x, y, m, 1, 0, 1, 1, 0, 0;":                      "), replacing {a, b}",
		"tcgen05.mma.sp.cta_group::1.kind::f16 [d], a, b, [m], i, {s, s, s, s}, p;":                                    "if p is true",
	} {
		module := parse(t, []byte(".version 9.2\n.target sm_100a\n.entry k() {\n"+code+"\n}"))[0]
		if got := fmt.Sprint(Instruction(&ir.NewModule(module).Decode(module.Functions[0]).Code[0], nil)); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", code, got, want)
		}
	}
}

func TestStrings(t *testing.T) {
	variables := parse(t, []byte(".version 8.0\n.target sm_80\n.global .b8 s[4] = {104, 105, 10, 0};\n.global .b8 t[4] = {1, 2, 3, 0};"))[0].Variables
	if text, table := InitialValue(variables[0]), InitialValue(variables[1]); text != `"hi\n"` || table != "" {
		t.Errorf("got %q and %q", text, table)
	}
}

// checkExplained holds every statement to a sentence that has no slot left open. An instruction's must name
// the register that it works on, so no one text can serve for them all.
func checkExplained(t *testing.T, name string, text []byte) (instructions int) {
	t.Helper()
	reported := map[string]bool{}
	check := func(what, words string, ok bool) {
		if (!ok || words == "" || strings.Contains(words, "?")) && !reported[what] {
			reported[what] = true
			t.Errorf("%s: %s is explained as %q", name, what, words)
		}
	}
	for _, module := range parse(t, text) {
		nodes, decoded := slices.Clone(module.Declarations), ir.NewModule(module)
		for _, fn := range module.Functions {
			for i := range fn.Code {
				in := &decoded.Decode(fn).Code[i]
				words := Instruction(in, nil)
				named := len(in.Operands) == 0 || in.Operands[0].Kind != syntax.Reg || strings.Contains(words.Text, in.Operands[0].Name)
				check(in.Text, words.Text, in.Entry != nil && named)
				for _, o := range in.Operands {
					if o.Kind == syntax.Special {
						check(o.Name, Special(o.Name, o.Selector), true)
					}
				}
			}
			instructions += len(fn.Code)
			for _, statement := range fn.Statements {
				nodes = append(nodes, statement.Node)
			}
			for _, directive := range fn.Directives {
				nodes = append(nodes, directive)
			}
		}
		for _, node := range nodes {
			if directive, isDirective := node.(*syntax.Directive); isDirective {
				check("."+directive.Name, Directive(directive), true)
			}
		}
	}
	return instructions
}

func TestPhraseKeysAreInstructions(t *testing.T) {
	for _, phrases := range phrasebook() {
		for _, p := range phrases {
			if p.Unknown != "" || !slices.ContainsFunc(isa.Entries(p.Root.String()), func(e *isa.Entry) bool { return e.DecodesAs == p.Op.String() }) {
				t.Errorf("no instruction matches the key %s", p.Text)
			}
		}
	}
}

func TestAnInstructionWithoutAPhraseGetsItsSummary(t *testing.T) {
	module := parse(t, []byte("add.s32 %r1, %r2, 7;"))[0]
	code := ir.NewModule(module).Decode(module.Functions[0]).Code
	in, form := code[len(code)-1], ir.Form{Op: 255, Entry: &isa.Entry{Summary: "Blends two integers."}}
	in.Form = &form
	if got, want := Instruction(&in, nil).Text, "blends two integers, given %r2, 7, into %r1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExamplesAreExplained(t *testing.T) {
	for _, family := range isa.Families() {
		checkExplained(t, family.ID, []byte(reference.Example(family.ID)))
	}
}

func TestWildIsExplained(t *testing.T) {
	total := 0
	for _, name := range corpus.Glob(t, "wild/*.ptx", "tensor/*/kernel.ptx") {
		total += checkExplained(t, name, corpus.Read(t, name))
	}
	t.Logf("%d instructions", total)
}

func TestConstructs(t *testing.T) {
	var got []Construct
	for _, c := range Constructs("/* __shared__\n*/ __device__ float f(float* __restrict__ p) { // __noinline__\n  puts(\"volatile\"); return tex2DLod(t) + tex2DLod(u); \"") {
		got = append(got, Construct{Word: c.Word, Line: c.Line, Count: c.Count})
	}
	if want := []Construct{{"__device__", "", 2, 1}, {"__restrict__", "", 2, 1}, {"tex2DLod", "", 3, 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
