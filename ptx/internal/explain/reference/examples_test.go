package reference_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/explain/reference/search"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/testkit/ptxastest"
)

func TestExamplesDoWhatTheySay(t *testing.T) {
	for _, family := range search.For("").Families {
		t.Run(family.ID, func(t *testing.T) {
			document, err := reading.Open([]byte(family.Example))
			if err != nil || len(document.Messages()) > 0 {
				t.Fatal(err, document.Messages())
			}
			job, err := run.Prepare(document, run.Options{})
			if err != nil {
				t.Fatal(err)
			}
			result, err := job.Run(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			promises := strings.Contains(family.Example, "// Lane 5 gets")
			if !promises && len(result.Diagnostics) == 1 && strings.Contains(result.Diagnostics[0].Message, "is not simulated") {
				t.Skip(result.Diagnostics[0].Message)
			} else if !result.Passed {
				t.Fatal(result.Findings, result.Diagnostics)
			}
			said := fmt.Sprintf("// Lane 5 gets %d.\n", binary.LittleEndian.Uint32(result.Buffers["out"].Data[5*4:]))
			if promises && !strings.Contains(family.Example, said) {
				t.Errorf("the example does not say %s", said)
			}
		})
	}
}

func TestPtxasAcceptsTheExamples(t *testing.T) {
	ptxas := ptxastest.New(t)
	for _, family := range search.For("").Families {
		if verdict := ptxas.Assemble(family.Example); !verdict.Accepted {
			t.Errorf("%s: %s", family.ID, verdict.Output)
		}
	}
}
