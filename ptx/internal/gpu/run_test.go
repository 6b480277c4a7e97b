package gpu_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warpglass/warpglass/internal/testkit/standin"
	"github.com/warpglass/warpglass/ptx/internal/gpu"
)

const header = ".version 8.0\n.target sm_90\n.address_size 64\n"

// echo has the stand-in store the first bytes of a parameter of that size.
func echo(size int) string {
	return fmt.Sprintf("%s.global .u32 setting;\n.global .texref image;\n.entry echo(.param .u64 out, .param .align 8 .b8 value[%d]) { ret; }\n", header, size)
}

func launchOf(kernel, rest string) string {
	return fmt.Sprintf(`{"version": 1, "kernel": %q, "grid": [4, 2, 1], "block": [32, 3, 1], %s}`, kernel, rest)
}

func run(t *testing.T, text, launch string, options gpu.Options) *gpu.Result {
	t.Helper()
	result, err := gpu.Run(t.Context(), []byte(text), []byte(launch), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantFailure(t *testing.T, result *gpu.Result, line int, part string) {
	t.Helper()
	if result.OK || !slices.ContainsFunc(result.Diagnostics, func(d gpu.Diagnostic) bool {
		return d.Severity == "error" && d.Line == line && strings.Contains(d.Message, part)
	}) {
		t.Errorf("want an error with %q at line %d, got %+v", part, line, result.Diagnostics)
	}
}

func TestStandInDriver(t *testing.T) {
	standin.Install(t)
	for name, test := range map[string]func(*testing.T){
		"figures": testFigures, "steps": testSteps, "launches": testLaunches, "compiler errors": testCompilerErrors,
		"fault": testFault, "time limit": testTimeLimit, "crash": testCrash, "printf": testPrintf, "devices": testDevices,
		"record and verify": testRecordAndVerify, "mismatch": testMismatch, "older driver": testOlderDriver,
	} {
		t.Run(name, test)
	}
}

func testFigures(t *testing.T) {
	result := run(t, standin.Scale, standin.ScaleLaunch, gpu.Options{})
	if x := result.Buffers["x"]; !result.OK || !x.Changed || strings.Join(x.First, " ") != "2 4 6 8" {
		t.Fatalf("got %+v", result)
	}
	k := result.Kernels[0]
	got := fmt.Sprint(k.Milliseconds, k.Registers, k.LocalBytes, *k.SpillStores, *k.SpillLoads, k.Shared, k.BlocksPerSM, k.WarpsPerSM, k.Occupancy)
	if want := "0.25 40 24 12 16 64 24 24 0.375"; got != want {
		t.Errorf("got figures %s, want %s", got, want)
	}
	if want := (gpu.Device{Name: "Stand-in GPU", Arch: "sm_90", Driver: "12.4", Multiprocessors: 4, WarpsPerSM: 64}); *result.Device != want {
		t.Errorf("got %+v, want %+v", *result.Device, want)
	}
}

func testSteps(t *testing.T) {
	step := `{"kernel": "scale", "grid": [1, 1, 1], "block": [%d, 1, 1], "args": [{"buffer": "x", "offset": 4}, {"f32": %d}]}`
	launch := fmt.Sprintf(`{"version": 1, "buffers": {"x": {"type": "f32", "values": [1, 1, 1]}}, "steps": [`+step+","+step+"]}", 2, 3, 1, 5)
	result := run(t, standin.Scale, launch, gpu.Options{})
	if got := strings.Join(result.Buffers["x"].First, " "); got != "1 15 3" || len(result.Kernels) != 2 {
		t.Errorf("got %s after %d kernels: %+v", got, len(result.Kernels), result.Diagnostics)
	}
}

func testLaunches(t *testing.T) {
	t.Setenv("STANDIN_TRACE", "1")
	const buffers = `"buffers": {"out": {"type": "u64", "count": 1}, "a": {"type": "f32", "values": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]},
		"b": {"type": "u8", "values": [9, 8, 7, 6, 5, 4, 3, 2]}}, `
	args := func(value string) string { return buffers + `"args": [{"buffer": "out"}, ` + value + "]" }
	plain := args(`{"u64": 5}`)
	for _, test := range []struct {
		size          int
		fields, trace string
		echoed        uint64
	}{
		{8, plain + `, "globals": {"setting": {"u32": 3}}`, "launch echo grid 4 2 1 block 32 3 1 shared 0 variable 3\n", 5},
		{8, plain + `, "cooperative": true`, "cooperative\nlaunch echo grid 4 2 1 block 32 3 1", 5},
		{8, plain + `, "sharedBytes": 100000`, "echo attribute 8 = 100000\nlaunch echo grid 4 2 1 block 32 3 1 shared 100000", 5},
		{8, plain + `, "cluster": [2, 2, 1], "sharedBytes": 16`, "launch attribute 4 = 2 2 1\nlaunch echo grid 4 2 1 block 32 3 1 shared 16", 5},
		{8, plain + `, "cluster": [2, 1, 1], "cooperative": true`, "launch attribute 4 = 2 1 1\nlaunch attribute 2 = 1 0 0\n", 5},
		{128, args(`{"tensorMap": {"buffer": "a", "type": "f32", "dims": [4, 3], "strides": [16], "box": [4, 2], "swizzle": 64}}`),
			"tensor map type 7 swizzle 2 first 1 [4 0 4 1] [3 16 2 1]\n", 1234},
		{8, args(`{"texture": {"buffer": "b", "dims": [2, 2], "channels": 2, "filter": "linear", "address": ["wrap", "border"], "normalizedCoords": true, "normalizedRead": true}}`),
			"array 2 2 0 format 0x1 channels 2\ncopy 4 2 1 pitch 4 height 2 first 9\ntexture kind 0 bytes 0 address 0 3 filter 1 flags 2\n", 77},
		{128, args(`{"tensorMap": {"buffer": "a", "dims": [4, 3, 1], "strides": [16, 48], "box": [4, 9], "swizzle": 32,
			"elementStrides": [1, 2, 1], "outside": "nan", "im2col": {"lower": [-1], "upper": [-2]}}}`),
			"im2col rank 3 from -1 to -2 box 4 9 step 2 swizzle 1 fill 1\n", 4321},
		{8, args(`{"surface": {"buffer": "b", "dims": [2], "layers": 4}}`),
			"array 2 0 4 format 0x1 channels 1\narray flags 3\n", 88},
		{8, args(`{"texture": {"buffer": "b", "dims": [8], "channels": 1, "storage": "linear"}}`), "texture kind 2 bytes 8 address 1 1 filter 0 flags 1\n", 77},
		{8, plain + `, "globals": {"image": {"texture": {"buffer": "a", "dims": [3], "channels": 4}}}`,
			"image format 0x20 channels 4\nimage array\nimage filter 0\nimage flags 0\nimage address 1\n", 5},
	} {
		result := run(t, echo(test.size), launchOf("echo", test.fields), gpu.Options{})
		if !result.OK || !strings.Contains(result.Stdout, test.trace) {
			t.Errorf("want the driver to see\n%s\nbut it saw\n%s%+v", test.trace, result.Stdout, result.Diagnostics)
		} else if got := binary.LittleEndian.Uint64(result.Buffers["out"].Bytes); got != test.echoed {
			t.Errorf("%s: the kernel was given %d, want %d", test.trace, got, test.echoed)
		}
	}
	stored := run(t, echo(8), launchOf("echo", args(`{"surface": {"buffer": "b", "dims": [2]}}`)), gpu.Options{})
	if got := stored.Buffers["b"].Bytes; got[0] != 42 {
		t.Errorf("what was stored in the surface did not reach its buffer: %v", got)
	}
	if result := run(t, echo(8), launchOf("echo", plain), gpu.Options{StackBytes: 4096}); !strings.HasPrefix(result.Stdout, "stack 4096\n") {
		t.Errorf("the stack was not set: %s", result.Stdout)
	}
	wantFailure(t, run(t, echo(8), strings.Replace(launchOf("echo", plain), "32, 3", "32, 32", 1), gpu.Options{}), 0, "echo allows 512")
}

func testCompilerErrors(t *testing.T) {
	broken := strings.Replace(standin.Scale, "mul.rn", "bogus", 1)
	wantFailure(t, run(t, broken, standin.ScaleLaunch, gpu.Options{}), 16, "bogus")
	wrapped := "Why does this fail?\r\n\r\n```\r\n" + strings.ReplaceAll(broken, "\n", "\r\n") + "```\r\n"
	wantFailure(t, run(t, wrapped, standin.ScaleLaunch, gpu.Options{}), 19, "bogus")
	wantFailure(t, run(t, standin.Scale+broken, standin.ScaleLaunch, gpu.Options{Module: 2}), 35, "bogus")
	if result := run(t, standin.Scale+broken, standin.ScaleLaunch, gpu.Options{}); !result.OK {
		t.Errorf("a mistake in another module stopped the run: %+v", result.Diagnostics)
	}
}

func testOlderDriver(t *testing.T) {
	newer := "// made by a newer toolkit\n" + strings.Replace(standin.Scale, ".version 8.0", ".version 9.0", 1)
	result := run(t, newer, standin.ScaleLaunch, gpu.Options{})
	if !result.OK || len(result.Diagnostics) != 1 || !strings.Contains(result.Diagnostics[0].Message, "up to 8.4") {
		t.Errorf("got %+v", result.Diagnostics)
	}
}

func runNamed(t *testing.T, kernel, body string, options gpu.Options) *gpu.Result {
	return run(t, fmt.Sprintf("%s.entry %s()\n{\n%s\n}\n", header, kernel, body), launchOf(kernel, `"args": []`), options)
}

func testFault(t *testing.T) {
	result := runNamed(t, "fault", ".reg .b64 %rd;\nmov.u64 %rd, 64;\nst.global.u32 [%rd], 1;\nret;", gpu.Options{})
	wantFailure(t, result, 0, "running fault: bad address (CUDA_ERROR_ILLEGAL_ADDRESS)")
	wantFailure(t, result, 8, "the simulator stops here")
	if got := fmt.Sprint(runNamed(t, "fault", "ret;", gpu.Options{}).Diagnostics); !strings.Contains(got, "finds no fault") || strings.Contains(got, "stack") {
		t.Errorf("a kernel without calls gives %s", got)
	}
}

func testTimeLimit(t *testing.T) {
	wantFailure(t, runNamed(t, "hang", "ret;", gpu.Options{Timeout: 200 * time.Millisecond}), 0, "time limit of 200ms")
}

func testCrash(t *testing.T) {
	_, err := gpu.Run(t.Context(), []byte(header+".entry crash() { ret; }"), []byte(launchOf("crash", `"args": []`)), gpu.Options{})
	if err == nil || !strings.Contains(err.Error(), "the GPU process crashed") {
		t.Errorf("got %v", err)
	}
}

func testPrintf(t *testing.T) {
	if got := runNamed(t, "greet", "ret;", gpu.Options{}).Stdout; got != "hello from the stand-in\n" {
		t.Errorf("got %q", got)
	}
}

func testDevices(t *testing.T) {
	wantError := func(device int, part string) {
		t.Helper()
		if _, err := gpu.Describe(t.Context(), device); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
	wantError(1, "there is no GPU 1")
	t.Setenv("STANDIN_NO_DEVICE", "1")
	wantError(0, "finds no GPU")
	t.Setenv("WARPGLASS_CUDA_DRIVER", t.TempDir()+"/absent.so")
	wantError(0, "no NVIDIA driver was found")
}

func testRecordAndVerify(t *testing.T) {
	v, err := gpu.Verify(t.Context(), []byte(standin.Scale), []byte(standin.ScaleLaunch), gpu.Options{Record: true})
	if err != nil || !v.Match || v.Verdict != gpu.Match || v.Case == nil {
		t.Fatalf("got %+v, %v", v, err)
	}
	again, err := gpu.VerifyRecording(t.Context(), []byte(v.Case.PTX), []byte(v.Case.Launch), []byte(v.Case.Expected), gpu.Options{})
	if err != nil || !again.Match || again.Device != "Stand-in GPU, CUDA driver 12.4" {
		t.Errorf("the recorded case gives %+v, %v", again, err)
	}
}

// The stand-in multiplies whatever the PTX says, so adding there makes it a GPU that is wrong.
func testMismatch(t *testing.T) {
	v, err := gpu.Verify(t.Context(), []byte(strings.Replace(standin.Scale, "mul.rn", "add.rn", 1)), []byte(standin.ScaleLaunch), gpu.Options{})
	if err != nil || v.Match || v.Verdict != gpu.Mismatch || v.Differences[0].Differing != 3 {
		t.Fatalf("got %+v, %v", v, err)
	}
	e := v.Differences[0].First[1]
	got := fmt.Sprint(e.Index, " ", e.Simulator, " ", e.GPU, " ", *e.ULP, *e.Writer)
	if want := "2 5 6 2097152 {scale 17 st.global.f32 [%rd1], %f2; [0 0 0] [2 0 0]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadInputNeedsNoGPU(t *testing.T) {
	t.Setenv("WARPGLASS_CUDA_DRIVER", t.TempDir()+"/absent.so")
	for _, test := range [][3]string{
		{standin.Scale, strings.Replace(standin.ScaleLaunch, `, {"f32": 2}`, "", 1), "expected 2 values"},
		{standin.Scale, strings.Replace(standin.ScaleLaunch, `"values": [1, 2, 3, 4]`, `"file": "x.bin"`, 1), "file"},
		{standin.Scale, `{"version": 1, "kernel": "scale", "optix": {"size": [1, 1, 1]}}`, "OptiX"},
		{strings.Replace(standin.Scale, "address_size 64", "address_size 32", 1), standin.ScaleLaunch, "32-bit"},
		{"#include <cstdio>\n__global__ void scale(float *x) { x[threadIdx.x] = 0; }\n", standin.ScaleLaunch, "CUDA source"},
	} {
		wantFailure(t, run(t, test[0], test[1], gpu.Options{}), 0, test[2])
	}
}

func TestTheDriverIsAskedForWhatTheKernelDeclares(t *testing.T) {
	standin.Install(t)
	t.Setenv("STANDIN_TRACE", "1")
	result := run(t, header+".entry echo(.param .u64 out, .param .u64 .ptr.align 65536 value) .reqnctapercluster 16 { ret; }",
		`{"version": 1, "kernel": "echo", "grid": [16], "block": [32], "args": [{"buffer": "out"}, {"buffer": "x"}],
		"buffers": {"out": {"type": "u64", "count": 1}, "x": {"type": "u8", "count": 1}}}`, gpu.Options{})
	if !result.OK || !strings.Contains(result.Stdout, "echo attribute 14 = 1\n") {
		t.Fatalf("a cluster of 16 was not allowed: %s%+v", result.Stdout, result.Diagnostics)
	}
	if address := binary.LittleEndian.Uint64(result.Buffers["out"].Bytes); address == 0 || address%65536 != 0 {
		t.Errorf("the buffer lies at %#x", address)
	}
}
