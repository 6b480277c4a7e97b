// Package standin gives tests a CUDA driver that needs no GPU, and finds the real CUDA tools for them.
package standin

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/dynlib"
	"github.com/warpglass/warpglass/internal/toolkit"
)

//go:embed c/driver.c
var driverSource string

// Scale is a module whose kernel the stand-in driver knows: x[i] *= factor, one thread for each i.
//
//go:embed c/scale.ptx
var Scale string

// ScaleLaunch runs Scale over four numbers.
const ScaleLaunch = `{"version": 1, "kernel": "scale", "grid": [1, 1, 1], "block": [4, 1, 1],
	"buffers": {"x": {"type": "f32", "values": [1, 2, 3, 4]}}, "args": [{"buffer": "x"}, {"f32": 2}]}`

// Install builds the stand-in driver and makes it the one that the test's GPU runs load.
func Install(t *testing.T) {
	t.Helper()
	if !dynlib.Supported || runtime.GOOS != "linux" {
		t.Skip("the stand-in driver needs a Linux build that can load libraries")
	}
	library := filepath.Join(t.TempDir(), "libcuda-standin.so")
	build := exec.Command(Tool(t, "cc"), "-shared", "-fPIC", "-x", "c", "-o", library, "-")
	build.Stdin = strings.NewReader(driverSource)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the stand-in driver: %v\n%s", err, output)
	}
	t.Setenv("WARPGLASS_CUDA_DRIVER", library)
}

// Tool returns the path of a program, such as ptxas or c++. Without it the test is skipped, or fails
// if WARPGLASS_REQUIRE_CUDA_TOOLS is set.
func Tool(t *testing.T, name string) string {
	t.Helper()
	path, err := toolkit.Find(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Missing ends a test that lacks a part of the CUDA toolkit, as Tool does.
func Missing(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("WARPGLASS_REQUIRE_CUDA_TOOLS") != "" {
		t.Fatalf("%s was not found, and WARPGLASS_REQUIRE_CUDA_TOOLS is set", what)
	}
	t.Skipf("%s was not found; put the CUDA toolkit on PATH to run this test", what)
}
