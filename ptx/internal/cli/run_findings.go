package cli

import (
	"fmt"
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
		quote(&f.Moment)
		if f.Other != nil && f.Other.Line != f.Line {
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
	launches, doubts := "on this launch", ""
	if result.Kernels != nil {
		launches = fmt.Sprintf("in %d kernels, on guessed launches", len(result.Kernels))
	} else if result.Inferred != nil {
		launches = "on a guessed launch"
	}
	if n := len(result.Doubts); n > 0 {
		doubts = " and " + words.Count(n, "doubt")
	}
	switch n := len(result.Findings); {
	case n > 0 && result.Inferred == nil:
		e.printf("%s.\n", words.Count(n, "finding"))
	case n > 0 || doubts != "":
		e.printf("%s%s %s.\n", words.Count(n, "finding"), doubts, launches)
	case len(result.Unchecked) == 0 && result.Finished:
		e.printf("The checkers found nothing %s.\n", launches)
	}
	if len(result.Unchecked) > 0 {
		e.printf("The check is incomplete, so it fails.\n")
	}
	if result.Inferred != nil {
		e.printf("Not checked: %s.\n", result.Inferred.Unseen)
	}
}
