package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/standin"
)

// The stand-in multiplies whatever the PTX says, so for add.ptx it is a GPU that is wrong.
func writeDeviceInputs(t *testing.T) {
	workAmong(t, map[string]string{
		"scale.ptx":    standin.Scale,
		"add.ptx":      strings.Replace(standin.Scale, "mul.rn", "add.rn", 1),
		"bogus.ptx":    strings.Replace(standin.Scale, "mul.rn", "bogus", 1),
		"clock.ptx":    strings.Replace(standin.Scale, "st.global", "mov.b32 %f2, %clock; st.global", 1),
		"launch.json":  standin.ScaleLaunch,
		"expects.json": strings.Replace(standin.ScaleLaunch, "[1, 2, 3, 4]", `[1, 2, 3, 4], "expect": {"values": [2, 4, 7, 8]}`, 1),
	})
}

func TestGPUAndVerifyCommands(t *testing.T) {
	standin.Install(t)
	writeDeviceInputs(t)
	call("", "gpu scale.ptx -l launch.json").want(t, statusOK, "Stand-in GPU (sm_90)", "0.250 ms", "12 B / 16 B", "2 4 6 8")
	call("", "gpu scale.ptx -l launch.json --json").want(t, statusOK, `"base64": "AAAAQAAAgEAAAMBAAAAAQQ=="`, `"stdout": ""`)
	call("", "gpu bogus.ptx -l launch.json").want(t, statusFailed, "bogus.ptx:16: error:")
	call("", "gpu scale.ptx -l expects.json").want(t, statusFailed, "x[2] is 6, not 7")
	call("", "verify scale.ptx").want(t, statusOK, "match:", "The launch was inferred")
	call("", "verify scale.ptx -k other").want(t, statusMisuse, `no function "other"`)
	call("", "verify add.ptx -l launch.json --allow-open").want(t, statusFailed,
		"mismatch:", "3 of 4 elements differ", "2097152", "block [0, 0, 0], thread [2, 0, 0], at line 17")
	call("", "verify clock.ptx -l launch.json").want(t, statusFailed, "open:", "machine-state")
	call("", "verify clock.ptx -l launch.json --allow-open --json").want(t, statusOK, `"match": false`, `"verdict": "open"`)
}

func TestSavedCasesAreVerifiedWithoutAGPU(t *testing.T) {
	standin.Install(t)
	writeDeviceInputs(t)
	call("", "verify scale.ptx -l launch.json --save case").want(t, statusOK, "match:")
	call("", "gpu scale.ptx -l launch.json --save .").want(t, statusOK, "changed")
	if kept, err := os.ReadFile("launch.json"); err != nil || string(kept) != standin.ScaleLaunch {
		t.Errorf("saving changed the launch file that it was given: %s, %v", kept, err)
	}

	t.Setenv("WARPGLASS_CUDA_DRIVER", filepath.Join(t.TempDir(), "absent.so"))
	call("", "gpu scale.ptx -l launch.json").want(t, statusMisuse, "no NVIDIA driver was found")
	call("", "verify case/kernel.ptx -l case/launch.json --recorded case/expected.json").want(t, statusOK, "match:", "Stand-in GPU")
	call("", "verify add.ptx -l launch.json --recorded case/expected.json").want(t, statusFailed, "mismatch:")
	call("", "verify scale.ptx -l launch.json --recorded launch.json").want(t, statusFailed, "is a launch file")
}

func TestWrongCallsOfTheGPUCommands(t *testing.T) {
	writeDeviceInputs(t)
	call("", "gpu - -l -").want(t, statusMisuse, "standard input")
	call("", "gpu scale.ptx --timeout 0s").want(t, statusMisuse, "--timeout")
	call("", "gpu scale.ptx -l absent.json").want(t, statusMisuse, "absent.json")
	call("", "verify scale.ptx --recorded launch.json --save case").want(t, statusMisuse, "--recorded")
}
