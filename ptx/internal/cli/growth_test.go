package cli

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// growingModules are the shapes of module that make work done for each function quadratic.
// Each piece is repeated, with # as its number and ^ as that of the next; other text stands once.
var growingModules = map[string][]string{
	"call chain": {".func f0() { ret; }\n", ".func f^() { call f#; ret; }\n"},
	"wide calls": {".func f#() { ret; }\n", ".func hub() {\n", "call f#;\n", "}\n", ".entry k#() { call hub; }\n"},
	"call table": {".func f#() { ret; }\n", ".global .u64 table[] = {f0", ", f#", "};\n", ".entry k#() { .reg .b64 %a; ld.global.u64 %a, [table]; call %a, table; }\n"},
	"variables":  {".global .u32 v#;\n", ".entry k#() { st.global.u32 [v#], 1; }\n"},
	"OptiX":      {".global .u32 v1000#;\n.global .b8 _ZN21rti_internal_typename6v1000#E[4] = {105, 110, 116, 0};\n.global .b8 buffer#[1];\n", ".entry k#() { ret; }\n"},
	"modules":    {".entry k#() { ret; }\n.version 8.0\n.target sm_80\n.address_size 64\n"},
	"one line":   {".entry k#() { .reg .b32 %r; mov.u32 %r, 1; ret; } "},
}

var growingCommands = []string{"inspect - --annotate", "inspect - --annotate --json", "report -"}

func growingModule(name string, n int) string {
	var text strings.Builder
	text.WriteString(".version 8.0\n.target sm_80\n.address_size 64\n")
	for _, piece := range growingModules[name] {
		for k := 0; k == 0 || k < n && strings.Contains(piece, "#"); k++ {
			text.WriteString(strings.NewReplacer("#", fmt.Sprint(k), "^", fmt.Sprint(k+1)).Replace(piece))
		}
	}
	return text.String()
}

func TestAnnotatingAllocatesLinearly(t *testing.T) {
	allocated := func(name, command string, n int) uint64 {
		var before, after runtime.MemStats
		text := growingModule(name, n)
		runtime.ReadMemStats(&before)
		call(text, command).want(t, 0)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for name := range growingModules {
		for _, command := range growingCommands {
			if small, large := allocated(name, command, 70), allocated(name, command, 280); large > 6*small {
				t.Errorf("%s, %s: four times the module takes %d bytes, against %d", name, command, large, small)
			}
		}
	}
}

func TestDeepCallsAreCutShortVisibly(t *testing.T) {
	call(growingModule("call chain", 40), "inspect - --kernel f40").want(t, 0, "calls f39 f38", "f28 f27 …")
}

func BenchmarkModuleGrowth(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(growingModules)) {
		for _, command := range growingCommands[1:] {
			for _, n := range []int{300, 3000} {
				b.Run(fmt.Sprint(name, "/", strings.Fields(command)[0], "/", n), func(b *testing.B) {
					text := growingModule(name, n)
					for b.Loop() {
						call(text, command)
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/function")
				})
			}
		}
	}
}
