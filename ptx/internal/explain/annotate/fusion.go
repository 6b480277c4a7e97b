package annotate

import (
	"fmt"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/ir"
)

// fusionDetails says how ptxas changes what an instruction computes, if it does.
func fusionDetails(f *ir.Function, i int32) (details []explain.Detail) {
	if in := &f.Code[i]; !in.MayFuse() && !in.Flags.Has(isa.Approximate) {
		return nil
	}
	place := func(i int32) string {
		return fmt.Sprintf("the %s on line %d", f.Code[i].Root, f.Module.Source.Line(f.Code[i].Span.Start))
	}
	say := func(term, text string) { details = append(details, explain.Detail{Term: term, Text: text}) }
	fusions := f.Fusions()
	if fusion, fused := fusions.Of[i]; fused {
		say("fused", "ptxas makes one fma of this and "+place(fusion.Product)+", so the product is added unrounded; setting fmad to false keeps them apart")
	} else if fusions.Unsure[i] {
		say("not fused", "ptxas fuses this with a multiply only if it rearranges the code between them; the simulator keeps them apart")
	}
	if sums := fusions.Sums[i]; sums != nil {
		takers := place(sums[0])
		if len(sums) > 1 {
			takers += " and " + words.Count(len(sums)-1, "other")
		}
		say("fused", "ptxas fuses this into "+takers+"; a run shows the rounded result here, but the sum uses the unrounded one")
	}
	if fusions.Folded[i] {
		say("constant", "the last operand is a constant, so ptxas works out the function or reciprocal itself, correctly rounded")
	}
	return details
}
