package sanitize_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/run"
)

const idiomLaunch = `{"version": 1, "kernel": %q, "grid": [3, 1, 1], "block": [64, 1, 1], "args": [{"buffer": "x"}, {"buffer": "out"}],
	"buffers": {"x": {"type": "s32", "count": 1024, "sequence": {"start": 0, "step": 1}}, "out": {"type": "s32", "count": 1024}}}`

// Each kernel's name says what must be found in it, whichever order its warps run in.
func TestIdioms(t *testing.T) {
	for _, file := range []string{"idioms", "idioms_debug"} {
		compressed := must(os.ReadFile("testdata/" + file + ".ptx.gz"))
		document := must(reading.Open(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(compressed)))))))
		for _, kernel := range document.Modules[0].Functions {
			want, _, _ := strings.Cut(kernel.Name, "_")
			if !kernel.Entry || want == "" {
				continue
			} else if !strings.HasSuffix(kernel.Name, "_wrong") {
				want = ""
			} else if want == "bounds" {
				want = "out-of-bounds"
			}
			t.Run(file+"/"+kernel.Name, func(t *testing.T) {
				for seed := range uint64(4) {
					options := run.Options{Launch: fmt.Appendf(nil, idiomLaunch, kernel.Name), Seed: seed, Check: true}
					result := must(must(run.Prepare(document, options)).Run(t.Context()))
					found := false
					for _, f := range result.Findings {
						found = found || f.Kind == want && strings.HasPrefix(f.Source, "idioms.cu:")
					}
					if want == "" && !result.Passed || want != "" && !found {
						t.Fatalf("seed %d: want %q, got %+v %v", seed, want, result.Findings, result.Diagnostics)
					}
				}
			})
		}
	}
}
