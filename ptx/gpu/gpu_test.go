package gpu_test

import (
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/standin"
	"github.com/warpglass/warpglass/ptx/gpu"
)

func TestVerify(t *testing.T) {
	standin.Install(t) // which multiplies, whatever the PTX says
	v, err := gpu.Verify(t.Context(), []byte(strings.Replace(standin.Scale, "mul.rn", "add.rn", 1)), []byte(standin.ScaleLaunch), gpu.Options{})
	if err != nil || v.Verdict != "mismatch" || len(v.Differences) != 1 || v.Differences[0] != (gpu.Difference{Buffer: "x", Differing: 3}) {
		t.Errorf("got %+v, %v", v, err)
	}
}
