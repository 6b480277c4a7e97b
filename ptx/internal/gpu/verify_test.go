package gpu_test

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/gpu"
)

func replay(t *testing.T, text, launch, expected []byte) *gpu.Verification {
	t.Helper()
	v, err := gpu.VerifyRecording(t.Context(), text, launch, expected, gpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func causes(v *gpu.Verification) string {
	var found []string
	for _, d := range v.Differences {
		for _, reason := range d.Reasons {
			found = append(found, string(reason.Cause))
		}
	}
	slices.Sort(found)
	return strings.Join(slices.Compact(found), " ")
}

func readCase(t *testing.T, folder string) (files [][]byte) {
	for _, name := range []string{"kernel.ptx", "launch.json", "expected.json"} {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, content)
	}
	return files
}

func TestASureFusingMatchesAndIsNoExcuse(t *testing.T) {
	files := readCase(t, "testdata/fused")
	for unfused, want := range map[bool]gpu.Verdict{false: gpu.Match, true: gpu.Mismatch} {
		if v, err := gpu.VerifyRecording(t.Context(), files[0], files[1], files[2], gpu.Options{Unfused: unfused}); err != nil || v.Verdict != want {
			t.Errorf("unfused %t: got %+v (%v), want %s", unfused, v, err, want)
		}
	}
}

// Each folder of testdata/recorded holds what an H100 gave, and is named after the cause.
func TestCausesOfRecordedDifferences(t *testing.T) {
	folders, err := filepath.Glob("testdata/recorded/*")
	if err != nil || len(folders) == 0 {
		t.Fatal("no recordings", err)
	}
	for _, folder := range folders {
		files := readCase(t, folder)
		if v := replay(t, files[0], files[1], files[2]); v.Verdict != gpu.Open || causes(v) != filepath.Base(folder) {
			t.Errorf("%s: got %s for %q: %+v", folder, v.Verdict, causes(v), v.Diagnostics)
		}
	}
}

// twoResults stores a result that may be fused, through shared memory and a call, and an approximate one.
const twoResults = header + `
.func (.param .f32 result) root(.param .f32 x)
{
	.reg .f32 %f, %half; .reg .pred %p;
	ld.param.f32 %f, [x]; div.rn.f32 %half, 2.0, %f; mul.f32 %half, %f, %half;
	again: sub.f32 %f, %f, %half; setp.gt.f32 %p, %f, 3.0; @%p bra again;
	st.param.f32 [result], %f;
	ret;
}
.entry both(.param .u64 out)
{
	.shared .f32 kept;
	.reg .f32 %f<3>;
	.reg .b64 %rd;
	.param .f32 argument, returned;
	ld.param.u64 %rd, [out];
	st.param.f32 [argument], 0f40800000;
	call (returned), root, (argument);
	ld.param.f32 %f0, [returned];
	st.shared.f32 [kept], %f0;
	ld.shared.f32 %f1, [kept];
	st.global.f32 [%rd], %f1;
	add.rn.f32 %f2, 2.0, 2.0; sqrt.approx.f32 %f2, %f2;
	st.global.f32 [%rd+4], %f2;
	st.global.b32 [%rd+8], 0x7fffffff;
	ret;
}`

func TestOnlyDependentAndSmallDifferencesAreOpen(t *testing.T) {
	const launch = `{"version": 1, "kernel": "both", "grid": [1, 1, 1], "block": [1, 1, 1],
		"buffers": {"out": {"type": "f32", "count": 4}}, "args": [{"buffer": "out"}]}`
	const two, nan = 0x40000000, 0x7fffffff
	for _, test := range []struct {
		gpu     [4]uint32
		verdict gpu.Verdict
		causes  string
	}{
		{[4]uint32{two, two, nan, 0}, gpu.Match, ""},
		{[4]uint32{two + 1, two, nan, 0}, gpu.Open, "fused"},
		{[4]uint32{two + 1<<20, two, nan, 0}, gpu.Mismatch, "mismatch"},
		{[4]uint32{nan, two, nan, 0}, gpu.Mismatch, "mismatch"},
		{[4]uint32{two + 1, two + 1, nan, 0}, gpu.Mismatch, "fused mismatch"},
		{[4]uint32{two, two, nan - 1, 0}, gpu.Open, "nan"},
		{[4]uint32{two, two, nan, two}, gpu.Mismatch, "mismatch"},
	} {
		content, _ := binary.Append(nil, binary.LittleEndian, test.gpu)
		expected := fmt.Appendf(nil, `{"buffers": {"out": {"base64": %q}}}`, base64.StdEncoding.EncodeToString(content))
		v := replay(t, []byte(twoResults), []byte(launch), expected)
		if v.Verdict != test.verdict || causes(v) != test.causes || v.Match != (test.verdict == gpu.Match) {
			t.Errorf("%#x: got %s for %q, want %s for %q: %+v", test.gpu, v.Verdict, causes(v), test.verdict, test.causes, v.Diagnostics)
		} else if test.verdict == gpu.Mismatch && v.Differences[0].First[0].Cause != "mismatch" {
			t.Errorf("%#x: the true mismatch is not listed first", test.gpu)
		} else if test.causes == "fused" && v.Differences[0].Reasons[0].Line != 9 {
			t.Errorf("the cause is placed at line %d, want 9", v.Differences[0].Reasons[0].Line)
		}
	}
	for expected, want := range map[string]gpu.Verdict{
		`{"buffers": {"out": {"base64": "AAAAQAAAAED///9/AAAAAA=="}}, "stdout": "surplus\n"}`: gpu.Mismatch,
		`{"buffers": {"out": {"base64": "AAAA"}}}`:                                            gpu.Incomplete,
		`{"buffers": {"other": {"base64": ""}}}`:                                              gpu.Incomplete,
		`[`:                                                                                   gpu.Incomplete,
	} {
		if v := replay(t, []byte(twoResults), []byte(launch), []byte(expected)); v.Verdict != want {
			t.Errorf("%s: got %s, want %s", expected, v.Verdict, want)
		}
	}
}

// Neither mistake shows under another schedule, so only the checkers can account for a difference.
const twoMistakes = header + `.entry reading(.param .u64 out)
{
	.shared .b32 unset;
	.reg .b32 %r;
	.reg .b64 %rd;
	ld.param.u64 %rd, [out];
	ld.shared.b32 %r, [unset];
	st.global.b32 [%rd], %r;
	ret;
}
.entry racing(.param .u64 out)
{
	.reg .b32 %r<2>;
	.reg .b64 %rd;
	ld.param.u64 %rd, [out];
	mov.u32 %r0, %tid.x;
	ld.global.b32 %r1, [%rd];
	add.u32 %r1, %r1, 1;
	st.global.b32 [%rd], %r1;
	ret;
}`

func TestFindingsAccountForWhatDependsOnThem(t *testing.T) {
	for _, test := range []struct {
		kernel  string
		threads int
		cause   string
		lines   []int
	}{
		{"reading", 1, "uninitialized", []int{10}},
		{"racing", 32, "race", []int{20, 22}},
		{"racing", 1, "mismatch", []int{0}},
	} {
		launch := fmt.Appendf(nil, `{"version": 1, "kernel": %q, "grid": [1, 1, 1], "block": [%d, 1, 1],
			"buffers": {"out": {"type": "u32", "count": 1}}, "args": [{"buffer": "out"}]}`, test.kernel, test.threads)
		v := replay(t, []byte(twoMistakes), launch, []byte(`{"buffers": {"out": {"base64": "YwAAAA=="}}}`))
		if causes(v) != test.cause || !slices.Contains(test.lines, v.Differences[0].Reasons[0].Line) {
			t.Errorf("%s with %d threads: got %+v %+v, want %s", test.kernel, test.threads, v.Differences, v.Diagnostics, test.cause)
		}
	}
}

func TestCorpusRecordingsMatch(t *testing.T) {
	for _, name := range corpus.Glob(t, "kernels/*/expected.json") {
		expected, folder := corpus.Read(t, name), path.Dir(name)
		v := replay(t, corpus.Read(t, folder+"/kernel.ptx"), corpus.Read(t, folder+"/launch.json"), expected)
		if !v.Match {
			t.Errorf("%s: %s for %q: %+v", folder, v.Verdict, causes(v), v.Diagnostics)
		}
	}
}

func TestTensorMapsAndHandlesInBuffersAreOpaque(t *testing.T) {
	const text = `.version 8.4
	.target sm_90a
	.address_size 64
	.entry k(.param .u64 map) {
		.reg .b64 %rd;
		ld.param.u64 %rd, [map];
		tensormap.replace.tile.rank.global.b1024.b32 [%rd], 1;
	}`
	const launch = `{"version": 1, "kernel": "k", "grid": [1], "block": [1], "args": [{"buffer": "built"}], "buffers": {
		"built": {"type": "u8", "count": 128}, "given": {"type": "u8", "count": 128, "head": {"texture": {"buffer": "built", "dims": [4]}}}}}`
	for differsAt, want := range map[int]string{7: "opaque", 8: "mismatch opaque"} {
		built, given := make([]byte, 128), make([]byte, 128)
		built[100], given[differsAt] = 9, 9
		expected := fmt.Appendf(nil, `{"buffers": {"built": {"base64": %q}, "given": {"base64": %q}}}`,
			base64.StdEncoding.EncodeToString(built), base64.StdEncoding.EncodeToString(given))
		if v := replay(t, []byte(text), []byte(launch), expected); causes(v) != want {
			t.Errorf("byte %d: got %q, want %q: %+v", differsAt, causes(v), want, v.Diagnostics)
		}
	}
}
