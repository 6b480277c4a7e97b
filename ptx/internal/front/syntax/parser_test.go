package syntax

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

const header = ".version 8.0\n.target sm_80\n.address_size 64\n"

func parseText(text string) ([]*Module, []string) {
	var list diagnostic.List
	plain := source.Plain(text)
	modules := Parse(plain, &list)
	var messages []string
	for _, d := range list.Items {
		messages = append(messages, fmt.Sprintf("%d: %s", plain.Line(d.Span.Start), d.Message))
	}
	return modules, messages
}

func parseKernel(t *testing.T, body string) *Function {
	t.Helper()
	modules, messages := parseText(header + ".entry k() {\n" + body + "\n}")
	if len(messages) > 0 {
		t.Fatalf("%s: %q", body, messages)
	}
	return modules[0].Function("k")
}

func TestConstantExpressionsFold(t *testing.T) {
	for text, want := range map[string]uint64{
		"1+2*3": 7, "(1+2)*3": 9, "-1": math.MaxUint64, "0x10U": 16, "010": 8, "0b101": 5, "WARP_SZ-1": 31,
		"-8>>1": math.MaxUint64 - 3, "(.u64)-8>>61": 7, "-1<0": 1, "-1<0U": 0, "1?2:3": 2, "!0": 1, "7 % 4": 3,
		"0f3F800000": 0x3f800000, "1.5e+1": math.Float64bits(15), "1.0/4.0": math.Float64bits(0.25),
	} {
		if got := parseKernel(t, ".reg .b64 a; mov.b64 a, "+text+";").Code[0].Operands[1].Value; got != want {
			t.Errorf("%s = %#x, want %#x", text, got, want)
		}
	}
}

func TestInnerScopesShadowRegistersAndLabels(t *testing.T) {
	f := parseKernel(t, ".reg .b32 %r<2000000000>; L: mov.b32 %r1, %r1999999999; { .reg .b32 %r<2>; bra L; L: mov.b32 %r1, 0; } bra L;")
	if len(f.Registers) != 3 || f.Code[0].Operands[0].Reg == f.Code[2].Operands[0].Reg {
		t.Errorf("registers: %v", f.Registers)
	}
	if inner, outer := f.Code[1].Operands[0].Label.Index, f.Code[3].Operands[0].Label.Index; inner != 2 || outer != 0 {
		t.Errorf("branches go to %d and %d", inner, outer)
	}
}

func TestOperandShapes(t *testing.T) {
	for text, want := range map[string]Kind{
		"[a+-4]": Address, "[a, {a, a}]": Tuple, "{a, _}": Vector, "a|a": Pair, "!a": Reg, "%tid.x": Special, "s[1]": Symbol, "k": FuncRef, "b": Undeclared,
	} {
		if got := parseKernel(t, ".reg .b32 a; .shared .b32 s[4]; op "+text+";").Code[0].Operands[0].Kind; got != want {
			t.Errorf("%s has kind %d, want %d", text, got, want)
		}
	}
}

func TestEachMistakeIsReportedOnce(t *testing.T) {
	for body, want := range map[string]string{
		"mov.b32 a, 1\nret;\n}":                 "5: missing ';'",
		"add.s32 a, a 1;\nret;\n}":              "5: expected ',' or ';', but found '1'",
		"st.b32 [a, 1;\nret;\n}":                "5: expected ']'",
		"st.v2.b32 [a], {a, a;\nret;\n}":        "5: expected ',' or the closing '}'",
		"LOOP\nmov.b32 a, 1;\n}":                "5: missing ':'",
		"L:\nL:\n}":                             "6: the label 'L' is already defined on line 5",
		".reg .float f;\n}":                     "5: '.float' does not belong here",
		"mov.b32 a, 1;":                         "5: 'k' is cut off",
		"mov.b32 a,":                            "5: the text ends",
		"ret;\n.entry next() { ret; }":          "5: 'k' is cut off",
		strings.Repeat("{", 1000):               "5: nested more than 256 deep",
		"mov.b32 a," + strings.Repeat("(", 999): "5: nested more than 256 deep",
	} {
		_, messages := parseText(header + ".entry k() { .reg .b32 a;\n" + body)
		if len(messages) != 1 || !strings.HasPrefix(messages[0], want) {
			t.Errorf("%.40q: got %q, want %q", body, messages, want)
		}
	}
}

func TestLooseInstructionsBecomeAKernel(t *testing.T) {
	modules, messages := parseText("mov.u32 %r1, %tid.x;\nret;\n}\n")
	if f := modules[0].Function(FragmentName); len(messages) > 0 || f == nil || len(f.Code) != 2 {
		t.Errorf("got %+v, %q", f, messages)
	}
}

func TestCallsReachTheDefinitionPastAPrototype(t *testing.T) {
	modules, _ := parseText(header + ".func f();\n.entry k() { call f, (); }\n.func f() { ret; }\n" + header)
	if len(modules) != 2 || !modules[0].Function("k").Code[0].CallSite().Target.Func.HasBody {
		t.Error("the call does not refer to the definition in the first of two modules")
	}
}
