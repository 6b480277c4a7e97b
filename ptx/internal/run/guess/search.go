package guess

import (
	"cmp"
	"iter"
	"maps"

	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// The budgets count warp-instructions rather than time, so that the result is the same everywhere.
const (
	firstBudget = 400_000   // of a trial of the first guess
	laterBudget = 50_000    // of a trial of any other plan, many of which never end
	longBudget  = 6_000_000 // of the last resort for a kernel whose loops are long, whatever its inputs
	totalBudget = 3_000_000
	maxRepairs  = 12
	maxRounds   = 3
)

type search struct {
	*facts
	lowered *sim.Program // shared by all trials
	proceed func() bool
	budget  int64
	best    *trial
	first   *trial // of the likeliest plan
}

// plans are tried in order until one works.
var plans = []plan{
	{budget: firstBudget},
	{pointers: true},
	{size: 128},
	{zeros: true},
	{size: 8},
	{threads: 32, oneBlock: true, flat: true},
	{threads: 128, flat: true},
	{threads: 256},
	{threads: 96},
	{threads: 384},
	{size: 4, zeros: true, pointers: true},
	{threads: 1024, size: 1024, oneBlock: true},
}

// lonePlan is kept for last: one thread has nobody to wait for, but shows little.
var lonePlan = plan{threads: 1, size: 1, oneBlock: true, zeros: true, pointers: true}

func (s *search) find() *trial {
	for i := 0; i < len(plans) && !s.done(); i++ {
		s.try(plans[i])
		s.first = cmp.Or(s.first, s.best)
	}
	for round, improved := 0, true; round < maxRounds && improved && !s.done(); round++ {
		improved = false
		for vary := range s.best.variations() {
			if improved = s.try(vary(s.best.plan)) || improved; s.done() {
				break
			}
		}
	}
	if fault := s.best.fault; fault != nil && !s.best.refused {
		if s.budget = longBudget; fault.Kind == sim.OverLimit {
			s.try(plan{budget: longBudget, oneBlock: true})
		}
		if s.best.fault != nil {
			s.try(lonePlan)
		}
	}
	if s.best.fault != nil {
		return s.best
	}
	s.fillSharedMemory()
	// The data moves with a margin, and a kernel may look at the size of shared memory.
	if tight := s.run(s.best.tightPlan()); tight.score() >= s.best.score() {
		s.best = tight
	}
	if s.best.wrote && !s.best.changed {
		dirty := s.best.plan
		dirty.dirty = true
		s.try(dirty)
	}
	return s.best
}

// fillSharedMemory looks for the block that a kernel was written for, if with this one it reads
// shared memory that no thread writes. Failing that the launch stays: the read may be a bug.
func (s *search) fillSharedMemory() {
	guess := s.best
	for _, threads := range []uint32{guess.plan.threads, 128, 256, 512, 1024} {
		if !guess.stale || s.budget <= 0 {
			return
		}
		p := guess.plan
		p.threads, p.full = threads, true
		if s.try(p); !s.best.stale {
			return
		}
		s.best = guess
	}
}

func (s *search) done() bool {
	return s.best != nil && (s.best.fault == nil && s.best.wrote || s.best.refused || s.budget <= 0)
}

// try runs a plan, enlarges what it overruns, and reports whether it is the best so far.
func (s *search) try(p plan) bool {
	if s.dynamicShared && p.shared == 0 {
		p.shared = min(32<<10, s.spareShared())
	}
	t := s.run(p)
	for repairs := 0; t.fault != nil && repairs < maxRepairs && s.budget > 0; repairs++ {
		repaired, ok := t.repair(maxMemory)
		if !ok {
			break
		}
		t = s.run(repaired)
	}
	// Among equals, the run that went more ways has come closer to the kernel's work.
	better := s.best == nil || cmp.Or(t.score()-s.best.score(), t.branches-s.best.branches, int(p.budget-s.best.plan.budget)) > 0
	if better {
		s.best = t
	}
	return better
}

// variations yields changes to one input each: a number that the kernel takes, or a table of them.
func (t *trial) variations() iter.Seq[func(plan) plan] {
	return func(yield func(func(plan) plan) bool) {
		for _, r := range t.tables {
			for _, kind := range []tableKind{testedTable, ascendingTable, zeroTable} {
				if !yield(func(p plan) plan { p.tables = with(p.tables, r, kind); return p }) {
					return
				}
			}
		}
		for _, n := range []int64{0, 1, 8, 1024} {
			for _, c := range t.integers {
				if !yield(func(p plan) plan { p.integers = with(p.integers, c, n); return p }) {
					return
				}
			}
		}
	}
}

// with returns a copy of a map with one more entry, since plans share their maps.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	changed := map[K]V{}
	maps.Copy(changed, m)
	changed[key] = value
	return changed
}
