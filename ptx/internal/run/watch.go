package run

import (
	"github.com/warpglass/warpglass/ptx/internal/profile"
	"github.com/warpglass/warpglass/ptx/internal/sanitize"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Watched is a machine with the counters, and with the checkers and the profiler if they are
// wanted. It must only run forward.
type Watched struct {
	*sim.Device
	Counters profile.Counters
	Checkers *sanitize.Checkers
	Profiler *profile.Profiler // nil if not wanted

	isGuessed bool // in all its data, so that other guesses are as fair
}

// Watch returns a new simulator for the job, which has not started.
func (j *Job) Watch(check, profiled bool, others ...*sim.Observer) (*Watched, error) {
	machine, err := j.Device()
	if err != nil {
		return nil, err
	}
	w := &Watched{Device: machine, Checkers: sanitize.New(machine), isGuessed: j.Inferred != nil && len(j.Inputs) == 0}
	observers := append([]*sim.Observer{w.Counters.Observer()}, others...)
	if check {
		observers = append(observers, w.Checkers.Observers()...)
	}
	if profiled {
		w.Profiler = profile.New(machine)
		observers = append(observers, w.Profiler.Observer())
	}
	machine.Observe(observers...)
	return w, nil
}

// AddTo completes a result with what was watched.
func (w *Watched) AddTo(r *Result) *Result {
	r.Findings, r.Unchecked, r.Counters = w.Checkers.Findings(), w.Checkers.Notes(), w.Counters.ByName()
	if w.isGuessed {
		r.weigh(w.Fault())
	}
	r.Passed = r.Passed && len(r.Findings) == 0 && len(r.Unchecked) == 0
	if w.Profiler != nil {
		r.Profile = w.Profiler.Profile()
	}
	return r
}
