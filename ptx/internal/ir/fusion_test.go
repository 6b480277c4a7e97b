package ir

import (
	"flag"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/internal/testkit/standin"
	"github.com/warpglass/warpglass/internal/toolkit"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

// Each result is what ptxas 13 does. x=m says that the add into x takes the product in m, and x? that it is unsure.
func TestFusions(t *testing.T) {
	const m, mn = "mul m,a,b;", "mul m,a,b; mul n,c,a;"
	untyped, stores := regexp.MustCompile(`\b((?:mul|add|sub|neg|abs|mov|div|rcp)[.a-z]*) `), regexp.MustCompile(`keep (\w)`)
	for code, want := range map[string]string{
		m + "add x,m,c":                                                "x=m",
		m + "add x,m,c; keep m":                                        "",
		m + "add x,m,c; abs n,m":                                       "x=m",
		m + "add x,m,c; sub y,c,m":                                     "x=m y=m",
		m + "add x,m,c; add.rn y,m,c":                                  "",
		m + "add x,m,m; add y,m,c":                                     "",
		m + "add.ftz x,m,c":                                            "",
		m + "@p add.sat x,m,c":                                         "x=m",
		m + "neg n,m; mov m,n; add x,m,c":                              "x=-m",
		m + "mul.rn n,m,0fbf800000; add x,n,c":                         "x=-m",
		m + "neg.ftz n,m; add x,n,c":                                   "",
		m + "bar.sync 0; bra L; L: add x,m,c":                          "x=m",
		m + "membar.gl; add x,m,c":                                     "",
		m + "div.rn y,a,c; add x,m,c":                                  "",
		m + "@p ret; add x,m,c":                                        "",
		m + "L: add x,m,x; @p bra L":                                   "x?",
		"mul m,a,3.1; @p ret; add x,m,c":                               "x=m",
		"div.full m,a,3.1; L: add x,m,x; @p bra L":                     "x=m",
		".const .f32 k; ld.const.f32 b,[k];" + m + "@p ret; add x,m,c": "x=m",
		"ld.const.f32 b,[w];" + m + "@p ret; add x,m,c":                "",
		"@p mul m,a,b; add x,m,c":                                      "",
		"mul.sat m,a,b; add x,m,c":                                     "",
		"mov a,3.0; mul m,a,7.0; add x,m,c":                            "",
		"div.full m,a,b; add x,m,c":                                    "x=m",
		"rcp.approx m,a; add x,m,c":                                    "x=m",
		"rcp.approx.ftz m,a; add.ftz x,m,c":                            "",
		mn + "add x,n,m":                                               "x=n",
		mn + "add y,m,c; add x,m,n":                                    "x=n",
		mn + "sub x,n,m; add y,m,n":                                    "x=n y=n",
		mn + "add x,m,n; add y,m,c; add z,n,c":                         "x=m y=m",
		mn + "add y,n,c; add x,m,n; add z,m,c":                         "x=m y=n z=m",
		mn + "add x,m,n; add y,m,c; add y,m,y; add z,n,c":              "x=n z=n",
	} {
		text := stores.ReplaceAllString(untyped.ReplaceAllString(code, "$1.f32 ")+"; keep x; keep y; keep z;", "st.b32 [w], $1")
		f := decode(".reg .b32 m, n, x, y, z;" + text)
		result := func(i int32) string { return f.RegisterName(f.Code[i].Defs[0]) }
		var got []string
		for sum, fusion := range f.Fusions().Of {
			got = append(got, result(sum)+"="+map[bool]string{true: "-"}[fusion.Negated]+result(fusion.Product))
		}
		for sum := range f.Fusions().Unsure {
			got = append(got, result(sum)+"?")
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}

var assembled = flag.String("assemble", "kernels/*/kernel.ptx tensor/*/kernel.ptx", "patterns of the corpus's files to hold against ptxas")

// The machine code of an add's line has an fma if it is fused, and an add if it is not.
func TestFusionsAreThoseOfPtxas(t *testing.T) {
	standin.Tool(t, "ptxas")
	standin.Tool(t, "nvdisasm")
	counts := map[string]int{}
	for _, name := range corpus.Glob(t, strings.Fields(*assembled)...) {
		text := string(corpus.Read(t, name))
		modules := syntax.Parse(source.Plain(text), &diagnostic.List{})
		if len(modules) != 1 {
			continue
		}
		predicted := predictionsByLine(NewModule(modules[0]))
		if len(predicted) == 0 {
			continue
		}
		arch := "sm_90"
		if target := modules[0].Arch(); len(target) > len(arch) {
			arch = target
		}
		assembly, err := toolkit.Assemble(t.Context(), text, arch, 0)
		if err != nil {
			t.Fatal(err)
		}
		found := fusionsByLine(assembly)
		for _, line := range slices.Sorted(maps.Keys(predicted)) {
			switch want := found[line]; {
			case want == "":
			case predicted[line] == "unsure":
				counts["unsure, "+want]++
			case predicted[line] == want:
				counts[want]++
			default:
				counts["wrong"]++
				t.Errorf("%s:%d is %s, not %s", name, line, want, predicted[line])
			}
		}
	}
	if t.Log(counts); counts["fused"] == 0 {
		t.Error("no fused pair was compared")
	}
}

// predictionsByLine covers the adds of f32 and f64 that name no rounding.
func predictionsByLine(m *Module) map[int]string {
	predicted := map[int]string{}
	for _, source := range m.Functions {
		f := m.Decode(source)
		for i := range int32(len(f.Code)) {
			in := &f.Code[i]
			if !in.isFreeSum() || in.Type() != syntax.F32 && in.Type() != syntax.F64 {
				continue
			}
			line := m.Source.Line(in.Span.Start)
			switch _, fused := f.Fusions().Of[i]; {
			case f.Fusions().Unsure[i]:
				predicted[line] = "unsure"
			case fused:
				predicted[line] = "fused"
			default:
				predicted[line] = "apart"
			}
		}
	}
	return predicted
}

func fusionsByLine(assembly *toolkit.Assembly) map[int]string {
	found, pattern := map[int]string{}, regexp.MustCompile(`\b[FD](FMA|ADD)\b`)
	for _, listing := range assembly.SASS {
		for _, line := range listing.Lines {
			if match := pattern.FindStringSubmatch(line.Text); match != nil {
				kind := map[string]string{"FMA": "fused", "ADD": "apart"}[match[1]]
				if earlier := found[line.Line]; earlier != "" && earlier != kind {
					kind = "both"
				}
				found[line.Line] = kind
			}
		}
	}
	return found
}
