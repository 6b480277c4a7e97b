//go:build !js

package ir

import (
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
