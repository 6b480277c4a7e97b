// Package infer makes up a launch on which a kernel does visible work without a fault.
//
// A walk over the code tells what the kernel does with each input: which are pointers and to what,
// which limit an index, which are strides. That gives a first plan. Trial runs in the simulator
// then size each buffer to what is accessed, and try other plans if the run faults or writes nothing.
package infer

import (
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/syntax"
)

// Result is an inferred launch.
type Result struct {
	Launch *launch.Launch
	Notes  []string   // what was assumed that the user should know
	Fault  *sim.Fault // that ended the launch's trial run, if no launch was found that runs through
	Works  bool       // the trial run wrote to global memory or printed
}

// plans are tried in order until one works.
var plans = []plan{
	{},
	{pointers: true},
	{zeros: true},
	{size: 128},
	{threads: 32, oneBlock: true},
	{threads: 256},
	{size: 4, zeros: true, pointers: true},
	{threads: 1024, size: 1024, oneBlock: true},
	{threads: 1, size: 1, oneBlock: true, zeros: true, pointers: true},
}

// Launch infers a launch for one of the module's kernels. The same text always gives the same launch.
func Launch(m *syntax.Module, kernel *syntax.Function) Result {
	t := trials{facts: gather(m, kernel), budget: totalBudget}
	var best *trial
	for _, p := range plans {
		if attempt := t.fit(p); best == nil || attempt.score() > best.score() {
			best = attempt
		}
		if best.fault == nil && best.works || best.refused || t.budget <= 0 {
			break
		}
	}
	return Result{Launch: best.launch, Notes: best.notes, Fault: best.fault, Works: best.works}
}
