package gpu_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/standin"
	"github.com/warpglass/warpglass/internal/toolkit"
	"github.com/warpglass/warpglass/ptx/internal/gpu"
)

func assemble(t *testing.T, text string) *gpu.Assembly {
	t.Helper()
	standin.Tool(t, "ptxas")
	assembly, err := gpu.Assemble(t.Context(), []byte(text), gpu.AssembleOptions{Arch: "sm_90"})
	if err != nil {
		t.Fatal(err)
	}
	return assembly
}

func TestAssembleSpeaksOfTheLinesAsGiven(t *testing.T) {
	standin.Tool(t, "nvdisasm")
	wrap := func(text string) string {
		wrapped := "\ufeffA kernel of mine\r\n\r\n"
		for i, line := range strings.Split(strings.Replace(text, "ret;", "ret; // fertig – größer", 1), "\n") {
			wrapped += fmt.Sprintf("%3d  %s\r\n", i+1, line)
		}
		return wrapped
	}
	assembly := assemble(t, wrap(standin.Scale))
	if !slices.ContainsFunc(assembly.SASS[0].Lines, func(l toolkit.SASSLine) bool { return strings.HasPrefix(l.Text, "STG") && l.Line == 19 }) {
		t.Errorf("want the store at line 19: %+v", assembly)
	}
	if k := assembly.Kernels[0]; k.Name != "scale" || k.Registers == 0 || k.SpillStores != 0 {
		t.Errorf("got the figures %+v", k)
	}
	assembly = assemble(t, wrap(strings.Replace(standin.Scale, "mul.rn", "mull.rn", 1)))
	if assembly.OK || assembly.Diagnostics[0].Line != 18 || !strings.Contains(assembly.Log, "line 18;") {
		t.Errorf("want an error at line 18: %+v", assembly)
	}
}

func TestAssembleCompletesFragments(t *testing.T) {
	kernel := standin.Scale[strings.Index(standin.Scale, ".visible"):]
	var undeclared string
	for line := range strings.Lines(kernel) {
		if !strings.Contains(line, ".reg") {
			undeclared += line
		}
	}
	for _, fragment := range []string{kernel, undeclared, "ld.global.f32 %f1, [%rd1];\nadd.f32 %f2, %f1, %f1;\nst.global.f32 [%rd1], %f2; // done"} {
		if assembly := assemble(t, fragment); !assembly.OK {
			t.Errorf("%s\n%s", fragment, assembly.Log)
		}
	}
}
