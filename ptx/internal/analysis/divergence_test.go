package analysis

import (
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

func TestALargeRealFunctionStaysWithinTheDivergenceBudget(t *testing.T) {
	document, err := reading.Open(corpus.Read(t, "wild/optix2-megakernel.ptx"))
	if err != nil {
		t.Fatal(err)
	}
	module := NewModule(document.Decoded(document.Modules[0]))
	for _, fn := range document.Modules[0].Functions {
		if fn.HasBody && module.Analyse(fn, Options{}).Certain().split.budget < 0 {
			t.Errorf("the analysis gave up on %s", fn.Name)
		}
	}
}
