package guess

import (
	"fmt"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Size is a buffer's count, the blocks along an axis or the bytes of dynamic shared memory, that was guessed and not given.
type Size struct {
	Least int64 `json:"least"` // the first guess
	Now   int64 `json:"now"`   // if the launch has another value, the user has set it
}

// Sizes holds guessed sizes by their fields in the launch file.
type Sizes map[string]Size

const (
	fitBudget = 30_000_000 // warp-instructions of a trial
	fitMemory = 512 << 20

	sharedField = "sharedBytes"
)

func countField(b *launch.Buffer) string { return "buffers." + b.Name + ".count" }

func gridField(axis int) string { return fmt.Sprintf("grid[%d]", axis) }

// SizesOf returns the sizes of a launch that is wholly guessed.
func SizesOf(l *launch.Launch) Sizes {
	sizes := Sizes{}
	for _, b := range l.Buffers {
		sizes[countField(b)] = Size{b.Count, b.Count}
	}
	if shared := l.Steps[0].SharedBytes; shared > 0 {
		sizes[sharedField] = Size{shared, shared}
	}
	for axis, blocks := range l.Steps[0].Grid {
		// A guess has a single block only where the kernel needs that.
		if blocks > 1 && len(sizes) > 0 {
			sizes[gridField(axis)] = Size{int64(blocks), int64(blocks)}
		}
	}
	return sizes
}

// Fit changes the sizes that are still guessed, in a launch that the user has edited, to what the
// kernel now touches. It returns those sizes, and false if the run is too large to find them.
// Proceed is as for Launch.
func Fit(m *ir.Module, l *launch.Launch, guessed Sizes, proceed func() bool) (Sizes, bool) {
	step, sizes := l.Steps[0], Sizes{}
	s := search{facts: gather(m, m.Function(step.Kernel), nil), lowered: sim.ProgramOf(m), proceed: proceed}
	b := &builder{facts: s.facts, launch: l, step: step, row: 1, targets: map[*launch.Buffer]*region{},
		plan: plan{budget: fitBudget, shared: step.SharedBytes, reach: map[*region]reach{}}}
	for _, buffer := range l.Buffers {
		if size := guessed[countField(buffer)]; size.Now > 0 && size.Now == buffer.Count && len(buffer.Shape) == 0 && buffer.Expect == nil {
			r := &region{}
			sizes[countField(buffer)], b.targets[buffer], b.plan.reach[r] = size, r, reach{after: buffer.Size()}
		}
	}
	s.dynamicShared = step.SharedBytes > 0 && guessed[sharedField].Now == step.SharedBytes
	if s.dynamicShared {
		sizes[sharedField] = guessed[sharedField]
	}
	if len(sizes) > 0 {
		b.fitGrid(guessed, sizes)
	}
	for len(sizes) > 0 {
		t := s.simulate(b)
		if t.fault == nil {
			b.resize(t.tightPlan(), sizes)
			break
		}
		roomier, ok := t.repair(fitMemory)
		if !ok {
			return sizes, t.fault.Kind != sim.OverLimit && t.overrun() == nil
		}
		b.resize(roomier, sizes)
	}
	return sizes, true
}

// fitGrid makes the axes that are still guessed cover the launch's arguments, and records them.
func (b *builder) fitGrid(guessed, sizes Sizes) {
	for i, arg := range b.step.Args {
		b.give(i, arg)
	}
	for axis, needed := range b.blocksForGivenLimits() {
		if size := guessed[gridField(axis)]; size.Now > 0 && size.Now == int64(b.step.Grid[axis]) {
			size.Now = max(size.Least, int64(needed))
			sizes[gridField(axis)], b.step.Grid[axis] = size, uint32(size.Now)
		}
	}
}

// resize gives the launch the sizes of another plan, and records them.
func (b *builder) resize(p plan, sizes Sizes) {
	set := func(field string, n int64) int64 {
		least := sizes[field].Least
		sizes[field] = Size{least, max(least, n)}
		return sizes[field].Now
	}
	for buffer, r := range b.targets {
		buffer.Count = set(countField(buffer), integer.DivUp(p.reach[r].before+p.reach[r].after, int64(buffer.Type.Size())))
	}
	if b.dynamicShared {
		b.step.SharedBytes = set(sharedField, p.shared)
	}
	// A new margin at the start of a buffer moves every address in it.
	var move func(v *launch.Value)
	move = func(v *launch.Value) {
		r := b.targets[v.Buffer]
		v.Offset += p.reach[r].before - b.plan.reach[r].before
		for i := range v.Fields {
			move(&v.Fields[i])
		}
	}
	move(&launch.Value{Fields: b.step.Args})
	for i := range b.launch.Globals {
		move(&b.launch.Globals[i].Value)
	}
	for _, buffer := range b.launch.Buffers {
		if buffer.Head != nil {
			move(buffer.Head)
		}
	}
	b.plan = p
}
