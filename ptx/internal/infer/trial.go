package infer

import (
	"maps"

	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/syntax"
)

// The budgets count warp-instructions, and keep inference to a fraction of a second.
const (
	trialBudget = 400_000
	totalBudget = 2_000_000
	maxRepairs  = 12
	maxMemory   = 32 << 20 // of all buffers together
)

type trials struct {
	*facts
	budget int64
}

// trial is a launch and how its run went.
type trial struct {
	*builder
	fault   *sim.Fault
	refused bool // the simulator cannot run the kernel, whatever the launch
	works   bool
	used    map[*region]reach
	shared  int64 // bytes of dynamic shared memory that were used
}

func (t *trial) score() int {
	switch {
	case t.fault == nil && t.works:
		return 3
	case t.fault == nil || t.refused:
		return 2
	case t.fault.Kind == sim.OverLimit && t.works:
		return 1
	}
	return 0
}

// fit runs a plan, enlarges what it overruns, and in the end cuts everything down to what was used.
func (ts *trials) fit(p plan) *trial {
	p.reach = map[*region]reach{}
	if ts.dynamicShared {
		p.shared = min(32<<10, ts.spareShared())
	}
	t := ts.run(p)
	for repairs := 0; t.fault != nil && repairs < maxRepairs && ts.budget > 0; repairs++ {
		repaired, ok := t.repair()
		if !ok {
			break
		}
		t = ts.run(repaired)
	}
	if t.fault != nil {
		return t
	}
	// The data moves with a margin, and a kernel may look at the size of shared memory.
	if tight := ts.run(t.tightPlan()); tight.score() >= t.score() {
		return tight
	}
	return t
}

func (f *facts) spareShared() int64 {
	return max(launch.MaxSharedBytes-launch.StaticShared(f.kernel), 0) &^ 1023
}

func (ts *trials) run(p plan) *trial {
	t := &trial{builder: ts.build(p), used: map[*region]reach{}}
	limits := sim.Limits{Instructions: trialBudget, Memory: 8 * maxMemory}
	machine, err := sim.New(ts.module, t.launch, sim.Options{Limits: limits})
	if err != nil {
		t.refused, t.fault = true, &sim.Fault{Kind: sim.Unsupported, Message: err.Error(), Function: ts.kernel, Span: ts.kernel.NameSpan}
		return t
	}
	machine.Observe(&sim.Observer{Access: t.observe})
	t.fault = machine.Finish()
	t.works = t.works || len(machine.Output()) > 0
	t.refused = t.fault != nil && t.fault.Kind == sim.Unsupported
	// Lowering code and filling buffers take time too.
	ts.budget -= machine.Steps() + 4*int64(len(ts.kernel.Code)+ts.visited) + t.launch.Size()/128
	return t
}

func isDynamicShared(a *sim.Allocation) bool {
	return a.Space == syntax.Shared && (a.Variable == nil || a.Variable.Size() == 0 || a.Variable.Linkage == "extern")
}

func (t *trial) observe(_ *sim.Exec, a *sim.Access) {
	t.works = t.works || a.Written != 0 && a.Allocation.Space == syntax.Global
	r := t.targets[a.Allocation.Buffer]
	if r == nil && !isDynamicShared(a.Allocation) {
		return
	}
	used, origin := t.used[r], t.plan.reach[r].before
	for mask := a.Mask; mask != 0; mask &= mask - 1 {
		offset := int64(a.Offsets[sim.FirstLane(mask)]) - origin
		used = reach{max(used.before, -offset), max(used.after, offset+int64(a.Size))}
	}
	if t.used[r] = used; r == nil {
		t.shared = used.after
	}
}

// repair returns a plan with room for the access that was out of bounds, if room is what it lacked.
func (t *trial) repair() (plan, bool) {
	p, bad := t.plan, t.fault.Access
	if t.fault.Kind != sim.OutOfBounds || bad == nil {
		return p, false
	}
	if bad.Space == syntax.Shared {
		p.shared = t.spareShared()
		return p, t.dynamicShared && t.plan.shared < p.shared
	}
	if bad.Nearest == nil || t.targets[bad.Nearest.Buffer] == nil {
		return p, false
	}
	r := t.targets[bad.Nearest.Buffer]
	room := reach{p.reach[r].before, int64(bad.Nearest.Size) - p.reach[r].before}
	if bad.Offset < 0 {
		room.before = roundUp(2*(room.before-bad.Offset), launch.BufferAlignment)
	} else {
		room.after = 4 * max(room.after, bad.Offset+int64(bad.Size))
	}
	p.reach = maps.Clone(p.reach)
	p.reach[r] = room
	return p, t.launch.Size()+room.before+room.after <= maxMemory
}

func (t *trial) tightPlan() plan {
	p := t.plan
	p.reach, p.shared = map[*region]reach{}, roundUp(t.shared, 16)
	for buffer, r := range t.targets {
		used := t.used[r]
		if used == (reach{}) {
			used.after = int64(32 * buffer.Type.Size())
		}
		p.reach[r] = reach{roundUp(used.before, launch.BufferAlignment), t.wholeRows(used.after, buffer.Type)}
	}
	return p
}

// wholeRows rounds the size of a picture up to whole rows, whose last may be used only in part.
func (t *trial) wholeRows(size int64, element launch.Type) int64 {
	if row := t.row * int64(element.Size()); t.dimensions() > 1 && size > row {
		return roundUp(size, row)
	}
	return size
}

func roundUp(n, multiple int64) int64 { return (n + multiple - 1) / multiple * multiple }
