package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/standin"
)

// The stand-in multiplies whatever the PTX says, so for add.ptx it is a GPU that is wrong.
func writeDeviceInputs(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"scale.ptx":    standin.Scale,
		"add.ptx":      strings.Replace(standin.Scale, "mul.rn", "add.rn", 1),
		"bogus.ptx":    strings.Replace(standin.Scale, "mul.rn", "bogus", 1),
		"clock.ptx":    strings.Replace(standin.Scale, "st.global", "mov.b32 %f2, %clock; st.global", 1),
		"launch.json":  standin.ScaleLaunch,
		"expects.json": strings.Replace(standin.ScaleLaunch, "[1, 2, 3, 4]", `[1, 2, 3, 4], "expect": {"values": [2, 4, 7, 8]}`, 1),
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func wantFromDevice(t *testing.T, call string, status int, parts ...string) {
	t.Helper()
	var output strings.Builder
	got := Main(strings.Fields(call), strings.NewReader(""), &output, &output)
	for _, part := range parts {
		if got != status || !strings.Contains(output.String(), part) {
			t.Errorf("%s: want status %d and %q, got %d and\n%s", call, status, part, got, output.String())
		}
	}
}

func TestGPUAndVerifyCommands(t *testing.T) {
	standin.Install(t)
	writeDeviceInputs(t)
	wantFromDevice(t, "gpu scale.ptx -l launch.json", statusOK, "Stand-in GPU (sm_90)", "0.250 ms", "12 B / 16 B", "2 4 6 8")
	wantFromDevice(t, "gpu scale.ptx -l launch.json --json", statusOK, `"base64": "AAAAQAAAgEAAAMBAAAAAQQ=="`, `"stdout": ""`)
	wantFromDevice(t, "gpu bogus.ptx -l launch.json", statusFailed, "bogus.ptx:16: error:")
	wantFromDevice(t, "gpu scale.ptx -l expects.json", statusFailed, "x[2] is 6, not 7")
	wantFromDevice(t, "verify scale.ptx", statusOK, "match:", "The launch was inferred")
	wantFromDevice(t, "verify scale.ptx -k other", statusFailed, "incomplete:", `"other"`)
	wantFromDevice(t, "verify add.ptx -l launch.json --allow-open", statusFailed,
		"mismatch:", "3 of 4 elements differ", "2097152", "block [0, 0, 0], thread [2, 0, 0], at line 17")
	wantFromDevice(t, "verify clock.ptx -l launch.json", statusFailed, "open:", "machine-state")
	wantFromDevice(t, "verify clock.ptx -l launch.json --allow-open --json", statusOK, `"match": false`, `"verdict": "open"`)
}

func TestSavedCasesAreVerifiedWithoutAGPU(t *testing.T) {
	standin.Install(t)
	writeDeviceInputs(t)
	wantFromDevice(t, "verify scale.ptx -l launch.json --save case", statusOK, "match:")
	wantFromDevice(t, "gpu scale.ptx -l launch.json --save .", statusOK, "changed")
	if kept, err := os.ReadFile("launch.json"); err != nil || string(kept) != standin.ScaleLaunch {
		t.Errorf("saving changed the launch file that it was given: %s, %v", kept, err)
	}

	t.Setenv("WARPGLASS_CUDA_DRIVER", filepath.Join(t.TempDir(), "absent.so"))
	wantFromDevice(t, "gpu scale.ptx -l launch.json", statusMisuse, "no NVIDIA driver was found")
	wantFromDevice(t, "verify case/kernel.ptx -l case/launch.json --recorded case/expected.json", statusOK, "match:", "Stand-in GPU")
	wantFromDevice(t, "verify add.ptx -l launch.json --recorded case/expected.json", statusFailed, "mismatch:")
}

func TestWrongCallsOfTheGPUCommands(t *testing.T) {
	writeDeviceInputs(t)
	wantFromDevice(t, "gpu - -l -", statusMisuse, "standard input")
	wantFromDevice(t, "gpu scale.ptx --timeout 0s", statusMisuse, "--timeout")
	wantFromDevice(t, "gpu scale.ptx -l absent.json", statusMisuse, "absent.json")
	wantFromDevice(t, "verify scale.ptx --recorded launch.json --save case", statusMisuse, "--recorded")
}
