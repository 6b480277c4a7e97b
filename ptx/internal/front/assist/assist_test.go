package assist

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/front/validate"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

const module = `.version 8.0
.target sm_80
.func helper();
.global .u64 table[] = {
	helper};
.entry k(.param .u32 n) {
	.reg .b32 %r<4>; .reg .pred %p;
	ld.param.u32 %r1, [n];
LOOP:
	add.s32 %r1, %r1, -1;
	{ .reg .b32 %r<2>;
	  mov.b32 %r1, table; }
	@!%p bra LOOP;
DONE:
	call helper;
}
.func helper() { .reg .b32 %r<2>; mov.b32 %r1, table; }
`

func open(text string) []*syntax.Module {
	var list diagnostic.List
	modules := syntax.Parse(source.Plain(text), &list)
	for _, m := range modules {
		validate.Module(m, &list)
	}
	return modules
}

func TestUsesFollowScopes(t *testing.T) {
	modules := open(module)
	for at, want := range map[string]string{
		"%r1, [n]":  "%r1: 7 declared, 8 written, 10 written, 10 read; defined on 8",
		"%r1, tab":  "%r1: 11 declared, 12 written; defined on 12",
		"%r<4>":     "%r: 7 declared, 8 written, 10 written, 10 read; defined on 8",
		"LOOP;":     "LOOP: 9 declared, 13 read; defined on 9",
		"n];":       "n: 6 declared, 8 read; defined on 6",
		"table[]":   "table: 4 declared, 12 read, 17 read; defined on 4",
		"helper;\n": "helper: 3 declared, 5 read, 15 read, 17 declared; defined on 17",
	} {
		symbol, text := SymbolAt(modules, int32(strings.Index(module, at))), modules[0].Source
		var uses []string
		for _, use := range symbol.Uses {
			uses = append(uses, fmt.Sprint(text.Line(use.Span.Start), " ", use.Role))
		}
		definition, _ := symbol.Definition()
		if got := fmt.Sprintf("%s: %s; defined on %d", symbol.Name, strings.Join(uses, ", "), text.Line(definition.Start)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if symbol := SymbolAt(modules, int32(strings.Index(module, "add"))); symbol != nil {
		t.Errorf("an opcode is no symbol: %v", symbol)
	}
}

func TestFolds(t *testing.T) {
	if got, want := Folds(open(module)), []Fold{{4, 5}, {6, 16}, {11, 12}, {9, 13}, {14, 15}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestCompletion(t *testing.T) {
	modules := open(module)
	for before, want := range map[string]string{
		"\tpop":                   "popc",
		"L: @!%p sq":              "sqrt",
		"mul.wide.":               ".u16 .s16 .u32 .s32",
		"fma.rn.f64.":             "",
		"cvt.rzi.s32.f":           ".f32 .f16 .f64 .ftz",
		"ld.shared::c":            ".shared::cta .shared::cluster",
		"ret; .re":                ".reg .reqntid .reqnctapercluster",
		".reg.f":                  ".f32 .f64 .f16 .f16x2 .func",
		".reg .f1":                ".f16 .f16x2",
		"@":                       "%p",
		"@%p bra ":                "LOOP DONE",
		"add.s32 %r":              "%r1 %r0",
		"mov.u32 %r1, %tid.":      "%tid.x %tid.y %tid.z",
		"st.v2.b32 [t":            "table",
		"call h":                  "helper",
		"add.s32 %r1, 1; // add.": "",
	} {
		var labels []string
		for _, item := range Complete(modules, int32(strings.Index(module, "LOOP")), before, "").Items {
			labels = append(labels, item.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%q: got %q, want %q", before, got, want)
		}
	}
}

func TestCompletionReplacesTheRestOfAWord(t *testing.T) {
	for _, c := range []struct{ before, after, chosen, want string }{
		{"ad", "d.u32 %r1", "addc", "addc.u32 %r1"},
		{"add.s", "32 %r1", ".s64", "add.s64 %r1"},
		{"ld.gl", ".u32", ".global", "ld.global.u32"},
		{"ld.sh", "ared::cta.u32", ".shared", "ld.shared.u32"},
		{"sh", "fl.sync.up", "shfl.sync", "shfl.sync.up"},
		{"sh", "fl.up", "shfl.sync", "shfl.sync.up"},
		{"mov.u32 %r1, %t", "id.x;", "%tid.y", "mov.u32 %r1, %tid.y;"},
		{"bra ", "LOOP;", "DONE", "bra DONE;"},
	} {
		found, got := Complete(open(module), int32(strings.Index(module, "LOOP")), c.before, c.after), ""
		for _, item := range found.Items {
			if item.Label == c.chosen {
				got = strings.TrimSuffix(c.before, found.Typed) + item.Label + c.after[item.Replaces:]
			}
		}
		if got != c.want {
			t.Errorf("%s|%s gives %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestEveryPlaceOfEveryCutOffTextCanBeAskedAbout(t *testing.T) {
	for _, text := range []string{module, module[strings.Index(module, "ld.param"):]} {
		for end := range len(text) {
			modules := open(text[:end])
			Complete(modules, int32(end), text[strings.LastIndexByte(text[:end], '\n')+1:end], "")
			for _, fold := range Folds(modules) {
				if fold.Last > strings.Count(text[:end], "\n")+1 {
					t.Fatalf("%v is past the end of %q", fold, text[:end])
				}
			}
			if symbol := SymbolAt(modules, int32(end)); symbol != nil && len(symbol.Uses) == 0 {
				t.Fatalf("%s has no uses in %q", symbol.Name, text[:end])
			}
		}
	}
}
