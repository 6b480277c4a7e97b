package validate

import (
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/testkit/ptxastest"
)

// checkEveryForm gives judge one kernel for each header, and fails on the lines that it returns.
func checkEveryForm(t *testing.T, judge func(text string) map[int]string) {
	batches, samples := map[ptxastest.Header][]string{}, ptxastest.Samples(t)
	for _, s := range samples {
		batches[s.Header] = append(batches[s.Header], s.Text)
	}
	for h, instructions := range batches {
		text, _ := h.Kernel(instructions)
		lines := strings.Split("\n"+text, "\n")
		for line, message := range judge(text) {
			t.Errorf("%s %s: %.120s: %s", h.Version, h.Arch, lines[line], message)
		}
	}
	t.Logf("%d instructions under %d headers", len(samples), len(batches))
}

func TestEveryFormPassesTheChecker(t *testing.T) { checkEveryForm(t, errorsByLine) }

func TestPtxasAcceptsEveryForm(t *testing.T) {
	ptxas := ptxastest.New(t)
	checkEveryForm(t, func(text string) map[int]string {
		verdict := ptxas.Check(text)
		if !verdict.Accepted && len(verdict.Errors) == 0 {
			verdict.Errors[1] = verdict.Output
		}
		return verdict.Errors
	})
}
