package cli

import (
	"strings"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
)

func printRunFindings(e *env, path string, document *reading.Document, findings []finding.Finding) {
	if len(findings) == 0 {
		return
	}
	lines := strings.Split(document.Source.Given, "\n")
	quote := func(m *finding.Moment) {
		if m != nil && m.Line >= 1 && m.Line <= len(lines) {
			e.printf("%7d | %.200s\n", m.Line, strings.Join(strings.Fields(lines[m.Line-1]), " "))
		}
	}
	for _, f := range findings {
		e.printf("%s:%d: %s: %s\n", displayName(path), f.Line, f.Kind, f.Message)
		if quote(&f.Moment); f.Other != nil && f.Other.Line != f.Line {
			quote(f.Other)
		}
		if f.Count > 1 {
			e.printf("    %d times, here", f.Count)
		} else {
			e.printf("   ")
		}
		e.printf(" in block (%d, %d, %d), thread (%d, %d, %d)", f.Block[0], f.Block[1], f.Block[2], f.Thread[0], f.Thread[1], f.Thread[2])
		if f.Source != "" {
			e.printf(", at %s", f.Source)
		}
		e.printf("\n\n")
	}
}

// printVerdict ends a checked run, so that finding nothing is not mistaken for not having looked.
func printVerdict(e *env, result *run.Result) {
	if n := len(result.Findings); n > 0 {
		e.printf("%s.\n", words.Count(n, "finding"))
	} else if len(result.Unchecked) > 0 {
		e.printf("The check is incomplete, so it fails.\n")
	} else if result.Finished && result.Kernels != nil {
		e.printf("The checkers found nothing in %d kernels, on these launches.\n", len(result.Kernels))
	} else if result.Finished {
		e.printf("The checkers found nothing on this launch.\n")
	}
}
