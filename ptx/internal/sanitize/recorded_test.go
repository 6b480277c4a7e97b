package sanitize_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
)

func TestRecordedHazardsAndTheirCorrectTwins(t *testing.T) {
	for _, dir := range must(filepath.Glob(filepath.Join(corpus.Compact(t), "hazards", "*"))) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			read := func(name string) []byte { return must(os.ReadFile(filepath.Join(dir, name))) }
			var want struct {
				Findings []struct {
					Kind  string
					Lines []int
				}
			}
			if err := json.Unmarshal(read("expected.json"), &want); err != nil {
				t.Fatal(err)
			}
			for seed := range uint64(3) {
				options := run.Options{Launch: read("launch.json"), Seed: seed, Check: true}
				got := must(prepare(t, string(read("kernel.ptx")), options).Run(t.Context()))
				right := got.Passed == (len(want.Findings) == 0)
				for _, w := range want.Findings {
					right = right && slices.ContainsFunc(got.Findings, func(f finding.Finding) bool { return f.Kind == w.Kind && slices.Contains(w.Lines, f.Line) })
				}
				if !right {
					t.Fatalf("seed %d: got %+v, want %+v", seed, got.Findings, want.Findings)
				}
			}
		})
	}
}
