// Package verify compares the simulator's results with a GPU's, and works out why they differ.
//
// A difference counts as open only on evidence: the store that wrote the element must depend on the
// cause, and besides, either the difference is as small as that cause makes them or an experiment
// (another schedule, or both with fusing forbidden) bears the cause out.
package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sanitize"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/sim/host"
)

const (
	shown     = 8       // elements per buffer, and lines of output
	examined  = 1 << 20 // differing elements per buffer whose cause is sought
	schedules = 3       // tried besides the first
)

// Observed is what a GPU gave.
type Observed struct {
	Buffers [][]byte // by launch.Buffer.Index
	Stdout  *string  // nil if it was not recorded

	// These run the launch on the GPU again, with fusing forbidden and with no optimisation at all.
	// They return nil if that fails, and are nil for a recording.
	Unfused, Unoptimised func() [][]byte
}

// inquiry holds the evidence about one run.
type inquiry struct {
	module  *ir.Module
	launch  *launch.Launch
	machine *sim.Device
	trace   *trace
	reached map[Cause]map[any]*ir.Instruction
	varies  map[*launch.Buffer]bool // with the schedule

	// The simulator's run and the GPU's buffers with fusing forbidden.
	unfusedMachine *sim.Device
	unfused        [][]byte
}

// Compare holds a finished simulation against what a GPU gave for the same launch.
func Compare(ctx context.Context, machine *sim.Device, l *launch.Launch, limits sim.Limits, gpu Observed) (Comparison, error) {
	q := &inquiry{module: machine.Launch().Program.Module, launch: l, machine: machine, trace: newTrace(), varies: map[*launch.Buffer]bool{}}
	result := Comparison{Differences: []Difference{}, Printed: comparePrinted(string(machine.Output()), gpu.Stdout)}
	for _, b := range l.Buffers {
		q.watch(b, gpu.Buffers[b.Index])
	}
	if len(q.trace.stores) == 0 && result.Printed == nil {
		return result, nil
	}
	if err := q.gather(ctx, limits, gpu); err != nil {
		return result, err
	}
	for _, b := range l.Buffers {
		if q.trace.stores[b] != nil {
			result.Differences = append(result.Differences, q.describe(b, gpu.Buffers[b.Index]))
		}
	}
	if result.Printed != nil {
		result.Printed.Cause = q.printedCause()
	}
	if gpu.Unoptimised != nil && slices.ContainsFunc(result.Differences, isMismatch) {
		q.blameOptimiser(result.Differences, gpu.Unoptimised())
	}
	return result, nil
}

func isMismatch(d Difference) bool { return d.Tolerance == nil }

// blameOptimiser marks the mismatches that go away when ptxas does not optimise.
func (q *inquiry) blameOptimiser(differences []Difference, unoptimised [][]byte) {
	for _, d := range differences {
		b := q.launch.Buffer(d.Buffer)
		if unoptimised == nil || !bytes.Equal(unoptimised[b.Index], q.unfusedMachine.Buffer(b).Bytes()) {
			continue
		}
		for i := range d.Reasons {
			if d.Reasons[i].Cause == Unexplained {
				d.Reasons[i].Explanation += optimiserToBlame
			}
		}
	}
}

// Open reports whether PTX leaves every one of the differences open.
func Open(c Comparison) bool {
	return (c.Printed == nil || c.Printed.Cause != Unexplained) &&
		!slices.ContainsFunc(c.Differences, isMismatch)
}

// differing yields the index and both values of each element that differs.
func (q *inquiry) differing(b *launch.Buffer, gpu []byte, visit func(index int, ours, theirs uint64)) {
	simulated := q.machine.Buffer(b).Bytes()
	if bytes.Equal(simulated, gpu) {
		return
	}
	for index := range int(b.Count) {
		if ours, theirs := b.Type.Get(simulated, index), b.Type.Get(gpu, index); ours != theirs {
			visit(index, ours, theirs)
		}
	}
}

func (q *inquiry) watch(b *launch.Buffer, gpu []byte) {
	watched := map[int]*store{}
	q.differing(b, gpu, func(index int, _, _ uint64) {
		if len(watched) < examined {
			watched[index] = &store{}
		}
	})
	if len(watched) > 0 {
		q.trace.stores[b] = watched
	}
}

// gather traces the run and makes the experiments that its instructions call for.
func (q *inquiry) gather(ctx context.Context, limits sim.Limits, gpu Observed) error {
	l := q.launch
	traced, err := host.Load(q.machine.Launch().Program, l, sim.Options{Limits: limits})
	if err != nil {
		return err
	}
	checked := sanitize.New(traced)
	traced.Observe(append(checked.Observers(), q.trace.observer())...)
	if err := finish(ctx, traced); err != nil {
		return err
	}
	graph, found := followInfluences(q.module, q.trace)
	found.addFindings(checked.Entries(), q.trace)
	if l.Unfused {
		delete(found, Fusion)
	}
	q.reached = map[Cause]map[any]*ir.Instruction{}
	for cause, origins := range found {
		q.reached[cause] = graph.reach(origins)
	}
	for seed := range uint64(schedules) {
		other, err := Simulate(ctx, q.machine.Launch().Program, l, sim.Options{Seed: seed + 1, Limits: limits})
		if err != nil {
			return err
		}
		for b := range q.trace.stores {
			q.varies[b] = q.varies[b] || other.Fault() == nil && !bytes.Equal(other.Buffer(b).Bytes(), q.machine.Buffer(b).Bytes())
		}
	}
	if len(found[Fusion]) > 0 && gpu.Unfused != nil {
		q.unfused = gpu.Unfused()
	}
	if gpu.Unfused != nil || gpu.Unoptimised != nil {
		q.unfusedMachine, err = Simulate(ctx, q.machine.Launch().Program.Unfused(), l, sim.Options{Limits: limits})
	}
	return err
}

func (q *inquiry) describe(b *launch.Buffer, gpu []byte) Difference {
	d := Difference{Buffer: b.Name, Type: b.Type.String(), Count: b.Count}
	small, farthest := smallness(b.Type, q.machine.Buffer(b).Bytes()), 0.0
	var open []Element
	q.differing(b, gpu, func(index int, ours, theirs uint64) {
		d.Differing++
		d.MaxULP = max(d.MaxULP, b.Type.ULP(ours, theirs))
		if distance := math.Abs(b.Type.Float(ours) - b.Type.Float(theirs)); distance > farthest && !math.IsInf(distance, 0) {
			farthest = distance
		}
		last := q.trace.stores[b][index]
		if last == nil {
			return
		}
		cause, origin := q.cause(b, index, last.instruction, theirs, small)
		q.count(&d, cause, origin)
		list := &open
		if cause == Unexplained {
			list = &d.First
		}
		if len(*list) < shown {
			*list = append(*list, q.element(b.Type, index, ours, theirs, cause, last))
		}
	})
	if len(d.First) == 0 {
		d.Tolerance = cover(d, farthest)
	}
	d.First = append(d.First, open...)[:min(len(d.First)+len(open), shown)]
	return d
}

// smallness returns the differences that rounding can be blamed for. It has an absolute part, from
// the buffer's mean magnitude, because a result near zero is often the difference of larger numbers.
func smallness(t launch.Type, content []byte) *launch.Tolerance {
	if !t.IsFloat() {
		return &launch.Tolerance{ULP: 1}
	}
	relative := map[int]float64{2: 0x1p-6, 4: 0x1p-10, 8: 0x1p-18}[t.Size()]
	mean, count := 0.0, len(content)/t.Size()
	for i := range count {
		if magnitude := math.Abs(t.Float(t.Get(content, i))); magnitude <= math.MaxFloat64 {
			mean += magnitude / float64(count)
		}
	}
	return &launch.Tolerance{ULP: 4, Rel: relative, Abs: relative * mean / 16}
}

// cause returns why an element differs, and the instruction where that arises if there is one.
func (q *inquiry) cause(b *launch.Buffer, index int, writer *ir.Instruction, theirs uint64, small *launch.Tolerance) (Cause, *ir.Instruction) {
	t := b.Type
	ours := t.Get(q.machine.Buffer(b).Bytes(), index)
	origin := func(cause Cause) *ir.Instruction {
		if writer == nil { // which elements get written at all can be open too
			return q.reached[cause][b]
		}
		return q.reached[cause][writer]
	}
	if writer != nil && writer.Root == op.Tensormap {
		return Opaque, writer
	}
	if q.unfused != nil && origin(Fusion) != nil {
		ours, theirs = t.Get(q.unfusedMachine.Buffer(b).Bytes(), index), t.Get(q.unfused[b.Index], index)
		if theirs == ours && !q.varies[b] {
			return Fusion, origin(Fusion)
		}
	}
	isSmall := t.Within(theirs, ours, small)
	for _, candidate := range []struct {
		cause  Cause
		proven bool
	}{
		{Race, true}, {Uninitialized, true}, {Barrier, true}, {FloatSum, isSmall}, {AtomicOrder, q.varies[b]}, {FloatSum, q.varies[b]},
		{Approximate, isSmall}, {Fusion, isSmall && q.unfused == nil}, {MachineState, true},
	} {
		if at := origin(candidate.cause); at != nil && candidate.proven {
			return candidate.cause, at
		}
	}
	switch {
	case q.varies[b]:
		return Race, nil
	case math.IsNaN(t.Float(ours)) && math.IsNaN(t.Float(theirs)):
		return NaNPayload, nil
	case q.holdsAddress(b, index):
		return Pointer, nil
	case writer == nil && q.inHead(b, index):
		return Opaque, nil
	}
	return Unexplained, nil
}

// holdsAddress reports whether an element is, or is part of, an address of the simulator's memory.
func (q *inquiry) holdsAddress(b *launch.Buffer, index int) bool {
	content, word := q.machine.Buffer(b).Bytes(), index*b.Type.Size()/8
	if b.Type.IsFloat() || 8*word+8 > len(content) {
		return false
	}
	value := launch.U64.Get(content, word)
	return slices.ContainsFunc(q.machine.Allocations(syntax.Global), func(a *sim.Allocation) bool { return value-a.Address <= a.Size })
}

// inHead reports whether an element lies among tensor maps or handles that the launch puts over its buffer's start.
func (q *inquiry) inHead(b *launch.Buffer, index int) bool {
	if b.Head == nil {
		return false
	}
	size, _ := b.Head.Layout(launch.U64)
	return int64(index*b.Type.Size()) < size && b.Head.HoldsObject()
}

// printedCause looks for anything open that reaches a printf or the stack that holds its arguments.
func (q *inquiry) printedCause() Cause {
	if q.module.Function("vprintf") == nil {
		return Unexplained
	}
	for _, cause := range []Cause{Race, Uninitialized, Barrier, MachineState, AtomicOrder, FloatSum, Approximate, Fusion} {
		for node := range q.reached[cause] {
			if in, ok := node.(*ir.Instruction); ok && (in.Op == op.Call || in.Op == op.St && in.Space == syntax.Local) {
				return cause
			}
		}
	}
	return Unexplained
}

func (q *inquiry) count(d *Difference, cause Cause, origin *ir.Instruction) {
	i := slices.IndexFunc(d.Reasons, func(r Reason) bool { return r.Cause == cause })
	if i < 0 {
		reason := Reason{Cause: cause, Explanation: explanations[cause]}
		if cause == Fusion && q.unfused != nil {
			reason.Explanation += fusionConfirmed
		}
		if origin != nil {
			reason.Line, reason.Instruction = q.place(origin)
		}
		i, d.Reasons = len(d.Reasons), append(d.Reasons, reason)
	}
	d.Reasons[i].Count++
}

func (q *inquiry) place(in *ir.Instruction) (line int, text string) {
	return q.module.Source.Line(in.Span.Start), strings.Join(strings.Fields(q.module.Source.Slice(in.Span)), " ")
}

func (q *inquiry) element(t launch.Type, index int, ours, theirs uint64, cause Cause, last *store) Element {
	hex := func(bits uint64) string { return fmt.Sprintf("0x%0*x", 2*t.Size(), bits) }
	e := Element{Index: index, Simulator: t.Text(ours), GPU: t.Text(theirs), SimulatorBits: hex(ours), GPUBits: hex(theirs), Cause: cause}
	if !math.IsNaN(t.Float(ours)) && !math.IsNaN(t.Float(theirs)) {
		e.ULP = new(t.ULP(ours, theirs))
	}
	if last.instruction != nil {
		e.Writer = &Writer{Kernel: q.launch.Steps[last.step].Kernel, Block: last.block, Thread: last.thread}
		e.Writer.Line, e.Writer.Instruction = q.place(last.instruction)
	}
	return e
}

// cover returns a tolerance under which a recording of the GPU's values passes in the simulator.
func cover(d Difference, farthest float64) *launch.Tolerance {
	const fewULP = 64
	commonest := slices.MaxFunc(d.Reasons, func(a, b Reason) int { return cmp.Compare(a.Count, b.Count) })
	if d.MaxULP <= fewULP {
		return &launch.Tolerance{ULP: max(d.MaxULP, 1), Why: commonest.Explanation}
	}
	return &launch.Tolerance{Abs: farthest, Why: commonest.Explanation}
}

// comparePrinted ignores the order of lines, which a GPU does not fix.
func comparePrinted(ours string, theirs *string) *Printed {
	if theirs == nil {
		return nil
	}
	surplus := map[string]int{}
	texts := [2]string{ours, strings.ReplaceAll(*theirs, "\r\n", "\n")}
	for side, text := range texts {
		for line := range strings.Lines(text) {
			surplus[line] += 1 - 2*side
		}
	}
	only := [2][]string{{}, {}}
	for side, text := range texts {
		for line := range strings.Lines(text) {
			if sign := 1 - 2*side; surplus[line]*sign > 0 && len(only[side]) < shown {
				surplus[line] -= sign
				only[side] = append(only[side], strings.TrimSuffix(line, "\n"))
			}
		}
	}
	if len(only[0])+len(only[1]) == 0 {
		return nil
	}
	return &Printed{OnlySimulator: only[0], OnlyGPU: only[1]}
}
