package explain

import (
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
