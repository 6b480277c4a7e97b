package pseudocode

import (
	"fmt"
	"math/bits"
	"testing"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/analysis"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// witness watches one function run and holds the analyses to what it sees.
type witness struct {
	*Expressions
	t        *testing.T
	total    *tally
	blind    *analysis.Function // analysed without the launch
	frames   map[*sim.Frame][]*sim.Row
	runs     []int
	diverged map[int32]bool // by branch that ran with several lanes
	recorded map[int32]bool // the same, after the recorded launch alone
	uneven   map[int32]bool // by access that did: its lanes were not evenly spaced
	accessAt map[int32][]analysis.Access
	rounds   map[loopEntry]*[analysis.WarpSize]int64
	reported map[int32]bool
	decoded  map[*ir.Instruction]*alu.Op
}

type loopEntry struct {
	frame *sim.Frame
	loop  int32
}

func (w *witness) failf(i int32, format string, args ...any) {
	if !w.reported[i] {
		w.reported[i] = true
		w.t.Errorf("line %d, %s: %s", w.Module.Source.Line(w.Code[i].Span.Start), w.Module.Source.Slice(w.Code[i].Span), fmt.Sprintf(format, args...))
	}
}

func eachLane(mask uint32, visit func(lane int)) {
	for ; mask != 0; mask &= mask - 1 {
		visit(bits.TrailingZeros32(mask))
	}
}

func (w *witness) history(x *sim.Exec) []*sim.Row {
	if w.frames[x.Frame] == nil {
		w.frames[x.Frame] = make([]*sim.Row, len(w.Values))
	}
	return w.frames[x.Frame]
}

func (w *witness) record(x *sim.Exec, v int32, mask uint32) {
	history, reg := w.history(x), w.Values[v].Reg
	if reg == none || reg == w.Carry() {
		return
	}
	if history[v] == nil {
		history[v] = new(sim.Row)
	}
	eachLane(mask, func(lane int) { history[v][lane] = x.Frame.Register(reg, 0, lane) })
}

// sampled spreads the costly checks over a run: the first executions, and then ever fewer.
func (w *witness) sampled(i int32) bool {
	return *whole && w.runs[i] < 5000 || w.runs[i] < 4 || bits.OnesCount(uint(w.runs[i])) == 1
}

func (w *witness) evaluate(x *sim.Exec, n *node, lane int) (uint64, bool) {
	ev := evaluator{witness: w, x: x, history: w.history(x), lane: lane}
	value := ev.eval(n)
	return value, !ev.failed
}

func (w *witness) before(x *sim.Exec, mask uint32) {
	i, head := x.PC, w.Head[x.PC]
	if block := w.Graph.BlockOf[i]; w.Graph.Blocks[block].Start == i {
		for v := w.Spans[block].First; w.Values[v].Kind == ir.PhiValue; v++ {
			w.record(x, v, x.Active)
		}
		for reg := range w.Carry() {
			if i == 0 && len(w.Graph.Blocks[0].Preds) == 0 && len(w.Users[reg]) > 0 {
				w.record(x, reg, x.Active)
			}
		}
	}
	w.runs[i]++
	if w.IsBranch(head) {
		w.checkBranch(x, mask)
	}
	for _, a := range w.accessAt[i] {
		if mask != 0 {
			w.checkAccess(x, a, mask)
		}
	}
}

func (w *witness) checkBranch(x *sim.Exec, mask uint32) {
	i, head := x.PC, w.Head[x.PC]
	split := mask != 0 && mask != x.Active
	if index := &w.Code[i].Operands; w.Code[i].Op == op.Brx && (*index)[0].Kind == syntax.Reg {
		eachLane(mask, func(lane int) {
			split = split || x.Frame.Register((*index)[0].Reg, 0, lane) != x.Frame.Register((*index)[0].Reg, 0, bits.TrailingZeros32(mask))
		})
	} else if w.sampled(i) {
		eachLane(x.Active, func(lane int) {
			condition := w.full[head]
			taken, ok := w.evaluate(x, condition, lane)
			otherwise, _ := w.evaluate(x, negate(condition), lane)
			if ok && (taken&1 != uint64(mask>>lane&1) || otherwise&1 == taken&1) {
				w.failf(i, "the condition %s is wrong in lane %d", w.text(condition), lane)
			}
		})
		w.total.values++
	}
	if bits.OnesCount32(x.Active) > 1 {
		w.diverged[i] = w.diverged[i] || split
	}
	if split && (w.Certain().Uniform(head) || w.blind.Certain().Uniform(head)) {
		w.failf(i, "called uniform, but lanes %#x of %#x took it", mask, x.Active)
	}
	w.countRound(x, mask)
}

// countRound counts the passes through a loop's exit test, and compares them with the trip count on leaving.
func (w *witness) countRound(x *sim.Exec, taken uint32) {
	block := w.Graph.BlockOf[x.PC]
	loop := w.Graph.Blocks[block].Loop
	if loop == none || len(w.Graph.LoopExits(loop)) != 1 || w.Graph.LoopExits(loop)[0].From != block {
		return
	}
	test, found := w.ExitTest(loop)
	if !found || w.trips(test) == nil {
		return
	}
	key, trips := loopEntry{x.Frame, loop}, w.trips(test)
	if w.rounds[key] == nil {
		w.rounds[key] = new([analysis.WarpSize]int64)
	}
	eachLane(x.Active, func(lane int) {
		leaves := taken>>lane&1 != 0 != w.Graph.InLoop(w.Graph.Blocks[block].Succs[0].To, loop)
		if !leaves || w.TestsAtEnd(test) {
			w.rounds[key][lane]++
		}
		if leaves {
			if want, ok := w.evaluate(x, trips, lane); ok && w.rounds[key][lane] > 0 && max(int64(want), 1) != w.rounds[key][lane] {
				w.failf(x.PC, "%d trips, but %s is %d", w.rounds[key][lane], w.text(trips), int64(want))
			}
			w.rounds[key][lane] = 0
			w.total.trips++
		}
	})
}

func (w *witness) checkAccess(x *sim.Exec, a analysis.Access, mask uint32) {
	i, operand := x.PC, a.Operand
	address := func(lane int) int64 {
		if operand.Base != syntax.Reg {
			return 0
		}
		return int64(x.Frame.Register(operand.Reg, 0, lane) + operand.Value)
	}
	first, thread := bits.TrailingZeros32(mask), x.Warp.Index*analysis.WarpSize
	if second := bits.TrailingZeros32(mask & (mask - 1)); second < analysis.WarpSize {
		even := true
		eachLane(mask, func(lane int) {
			even = even && int32(address(lane)-address(first))*int32(second-first) == int32(address(second)-address(first))*int32(lane-first)
		})
		w.uneven[i] = w.uneven[i] || !even
	}
	holds := !a.Assumed || !w.total.wild
	rowStart := map[int64]int32{}
	eachLane(mask, func(lane int) {
		row, offset := a.Place(thread + lane)
		start := int32(address(lane) - offset)
		if want, seen := rowStart[row]; seen && want != start && a.Kind != analysis.Unknown && holds {
			w.failf(i, "called %s, but lane %d is %d bytes from where that puts it", a.Kind, lane, start-want)
		}
		rowStart[row] = start
		if holds && a.Stride != nil && int32(address(lane)-address(first)) != int32(*a.Stride*int64(lane-first)) {
			w.failf(i, "lane %d breaks the stride of %d", lane, *a.Stride)
		}
	})
	if place := w.places[w.Head[i]]; place != nil && operand.Base == syntax.Reg && w.sampled(i) {
		w.total.addresses++
		eachLane(mask, func(lane int) {
			array, ok := w.evaluate(x, place.args[0], lane)
			index, known := w.evaluate(x, place.args[1], lane)
			// The low bits are those that a generic address shares with its place in a state space.
			if got := array + index*place.bits; ok && known && (got^uint64(address(lane)))&0xffffff != 0 {
				w.failf(i, "%s is at %#x, not %#x", w.text(place), got, address(lane))
			}
		})
	}
}

func (w *witness) after(x *sim.Exec, mask uint32) {
	i, head := x.PC, w.Head[x.PC]
	// A barrier's result comes later; with nothing recorded, the evaluator reads the register.
	for v := head; !w.Code[i].Flags.Has(isa.Barrier) && int(v) < len(w.Values) && w.Values[v].Instr == i; v++ {
		if w.Values[v].Kind == ir.MergeValue {
			w.record(x, v, x.Active)
		} else {
			w.record(x, v, mask)
		}
	}
	n, reg := w.full[head], w.Values[head].Reg
	if reg == none || reg == w.Carry() || n.op == opRegister && n.value == head || !w.sampled(i) {
		return
	}
	width := w.Registers[reg].Decl.Type.Bits()
	if w.Code[i].Op == op.Cvt {
		width = min(width, w.Code[i].Type().Bits())
	}
	w.total.values++
	eachLane(mask, func(lane int) {
		want := x.Frame.Register(reg, 0, lane)
		if got, ok := w.evaluate(x, n, lane); ok && integer.Truncate(got^want, min(width, 64)) != 0 {
			w.failf(i, "%s gives %#x in lane %d, but the register holds %#x", w.text(n), got, lane, want)
		}
	})
}

// returned records the results of the call that a frame is finishing.
func (w *witness) returned(x *sim.Exec, lanes uint32) {
	caller := &sim.Exec{Frame: x.Frame.Caller}
	for v := w.Head[x.Frame.CallPC]; int(v) < len(w.Values) && w.Values[v].Instr == x.Frame.CallPC; v++ {
		w.record(caller, v, lanes)
	}
}
