package buildlog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

func TestJoin(t *testing.T) {
	text := source.Plain(".version 8.0\n.target sm_90\n.entry _Z1kv()\n{\nadd.s32 %r1, %r2;\nret;\n}\n")
	modules := syntax.Parse(text, &diagnostic.List{})
	for name, c := range map[string]struct {
		log  string
		want []string
	}{
		"the module's architecture": {
			kernelLines("_Z1kv", "sm_80", 20, 0) + kernelLines("_Z1kv", "sm_90", 64, 8),
			[]string{"3 sm_90: 64 registers · 64 B shared · 8 B stack · spills 8 B out, 8 B in · 50% occupancy at 256 threads"},
		},
		"a demangled log": {entryLine("k()", "sm_10") + usageLine(9), []string{"3 sm_10: 9 registers · 64 B shared"}},
		"errors of two files": {
			"ptxas a.ptx, line 6; error : Unknown symbol 'x9'\nptxas b.ptx, line 5; error : Arguments mismatch for instruction 'add'\n",
			[]string{"5 ptxas: Arguments mismatch for instruction 'add'"},
		},
		"a warning by name": {
			"ptxas warning : Local memory used for function '_Z1kv'\n", []string{"3 ptxas: Local memory used for function 'k()'"},
		},
		"another build": {kernelLines("other", "sm_90", 8, 0) + "ptxas a.ptx, line 60; error : Unknown symbol 'x9'\n", nil},
	} {
		var got []string
		joined := Join(Read(c.log, 0), text, modules)
		for _, mark := range slices.Concat(joined.Figures, joined.Messages) {
			first, _, _ := strings.Cut(mark.Text, ". ")
			got = append(got, fmt.Sprint(mark.Line, " ", first))
		}
		if !slices.Equal(got, c.want) || joined.Related != (c.want != nil) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestALineInRangeIsMarkedButProvesNothing(t *testing.T) {
	text := source.Plain(".version 8.0\n.target sm_90\n.entry k()\n{\nret;\n}\n")
	joined := Join(Read("ptxas a.ptx, line 5; error : Unknown symbol 'x9'\n", 0), text, syntax.Parse(text, &diagnostic.List{}))
	if joined.Related || len(joined.Messages) != 1 || joined.Messages[0].Line != 5 {
		t.Errorf("got %+v", joined)
	}
}
