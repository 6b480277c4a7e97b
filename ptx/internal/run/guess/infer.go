// Package guess makes up a launch on which a kernel does visible work without a fault.
//
// A walk over the code tells what the kernel does with each input: which are pointers and to what,
// which limit an index, which are strides. That gives a first plan. Trial runs in the simulator
// then size each buffer to what is accessed, and search for a better plan if the run faults or
// changes nothing.
package guess

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Result is an inferred launch.
type Result struct {
	Launch *launch.Launch
	Notes  []string   // what was assumed that the user should know
	Fault  *sim.Fault // that ended the launch's trial run, if no launch was found that runs through
	// Avoided is the fault of the likeliest launch, if this is another. It may be a bug in the kernel.
	Avoided *sim.Fault
	Works   bool // the trial run wrote to global memory or printed
}

// Launch infers a launch for one of the module's kernels. The same text always gives the same launch.
//
// It calls proceed, if there is one, after every few milliseconds of work. Once that returns false
// it soon returns, with a poorer launch.
func Launch(m *ir.Module, kernel *syntax.Function, proceed func() bool) Result {
	f := gather(m, kernel, nil)
	if tracer := tracerOf(m, kernel); tracer != nil {
		f = tracer
	}
	s := search{facts: f, lowered: sim.NewProgram(m), budget: totalBudget, proceed: proceed}
	best := s.find()
	result := Result{Launch: best.launch, Notes: best.notes, Fault: best.fault, Works: best.wrote}
	if fault := s.first.fault; best.fault == nil && fault != nil && fault.Kind != sim.OverLimit {
		result.Avoided = fault
	}
	return result
}
