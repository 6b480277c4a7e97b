package analysis

import (
	"fmt"
	"math/bits"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// witness watches one function run and holds the analyses to what it sees.
type witness struct {
	*Function
	t        *testing.T
	total    *tally
	grid     [3]uint32
	blind    *Function // analysed without the launch
	frames   map[*sim.Frame][]*sim.Row
	runs     []int
	diverged map[int32]bool // by branch that ran with several lanes
	recorded map[int32]bool // the same, after the recorded launch alone
	uneven   map[int32]bool // by access that did: its lanes were not evenly spaced
	accessAt map[int32][]access
	rounds   map[loopEntry]*[warpSize]int64
	reported map[int32]bool
}

type loopEntry struct {
	frame *sim.Frame
	loop  int32
}

func (w *witness) failf(i int32, format string, args ...any) {
	if !w.reported[i] {
		w.reported[i] = true
		w.t.Errorf("line %d, %s: %s", w.line(i), w.module.Source.Slice(w.code[i].Span), fmt.Sprintf(format, args...))
	}
}

func eachLane(mask uint32, visit func(lane int)) {
	for ; mask != 0; mask &= mask - 1 {
		visit(bits.TrailingZeros32(mask))
	}
}

func (w *witness) history(x *sim.Exec) []*sim.Row {
	if w.frames[x.Frame] == nil {
		w.frames[x.Frame] = make([]*sim.Row, len(w.values))
	}
	return w.frames[x.Frame]
}

func (w *witness) record(x *sim.Exec, v int32, mask uint32) {
	history, reg := w.history(x), w.values[v].reg
	if reg == none || reg == w.carry() {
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
	i, head := x.PC, w.head[x.PC]
	if block := w.graph.BlockOf[i]; w.graph.Blocks[block].Start == i {
		for v := w.spans[block].first; w.values[v].kind == phiValue; v++ {
			w.record(x, v, x.Active)
		}
		for reg := range w.carry() {
			if i == 0 && len(w.graph.Blocks[0].Preds) == 0 && len(w.users[reg]) > 0 {
				w.record(x, reg, x.Active)
			}
		}
	}
	w.runs[i]++
	if w.isBranch(head) {
		w.checkBranch(x, mask)
	}
	for _, a := range w.accessAt[i] {
		if mask != 0 {
			w.checkAccess(x, a, mask)
		}
	}
}

func (w *witness) checkBranch(x *sim.Exec, mask uint32) {
	i, head := x.PC, w.head[x.PC]
	split := mask != 0 && mask != x.Active
	if index := &w.code[i].Operands; w.code[i].Op == "brx" && (*index)[0].Kind == syntax.Reg {
		eachLane(mask, func(lane int) {
			split = split || x.Frame.Register((*index)[0].Reg, 0, lane) != x.Frame.Register((*index)[0].Reg, 0, bits.TrailingZeros32(mask))
		})
	} else if w.sampled(i) {
		eachLane(x.Active, func(lane int) {
			condition := w.expressions().full[head]
			taken, ok := w.evaluate(x, condition, lane)
			otherwise, _ := w.evaluate(x, negate(condition), lane)
			if ok && (taken&1 != uint64(mask>>lane&1) || otherwise&1 == taken&1) {
				w.failf(i, "the condition %s is wrong in lane %d", w.expressions().text(condition), lane)
			}
		})
		w.total.values++
	}
	if bits.OnesCount32(x.Active) > 1 {
		w.diverged[i] = w.diverged[i] || split
	}
	if split && (w.certain().of[head].uniform() || w.blind.certain().of[head].uniform()) {
		w.failf(i, "called uniform, but lanes %#x of %#x took it", mask, x.Active)
	}
	w.countRound(x, mask)
}

// countRound counts the passes through a loop's exit test, and compares them with the trip count on leaving.
func (w *witness) countRound(x *sim.Exec, taken uint32) {
	block := w.graph.BlockOf[x.PC]
	loop := w.graph.Blocks[block].Loop
	if loop == none || len(w.graph.LoopExits(loop)) != 1 || w.graph.LoopExits(loop)[0].From != block {
		return
	}
	test, found := w.findExitTest(loop)
	if !found || w.expressions().trips(test) == nil {
		return
	}
	key, trips := loopEntry{x.Frame, loop}, w.expressions().trips(test)
	if w.rounds[key] == nil {
		w.rounds[key] = new([warpSize]int64)
	}
	eachLane(x.Active, func(lane int) {
		leaves := taken>>lane&1 != 0 != w.graph.InLoop(w.graph.Blocks[block].Succs[0].To, loop)
		if !leaves || w.testsAtEnd(test) {
			w.rounds[key][lane]++
		}
		if leaves {
			if want, ok := w.evaluate(x, trips, lane); ok && w.rounds[key][lane] > 0 && max(int64(want), 1) != w.rounds[key][lane] {
				w.failf(x.PC, "%d trips, but %s is %d", w.rounds[key][lane], w.expressions().text(trips), int64(want))
			}
			w.rounds[key][lane] = 0
			w.total.trips++
		}
	})
}

func (w *witness) checkAccess(x *sim.Exec, a access, mask uint32) {
	i, operand := x.PC, a.operand
	address := func(lane int) int64 {
		if operand.Base != syntax.Reg {
			return 0
		}
		return int64(x.Frame.Register(operand.Reg, 0, lane) + operand.Value)
	}
	first, thread := bits.TrailingZeros32(mask), x.Warp.Index*warpSize
	if second := bits.TrailingZeros32(mask & (mask - 1)); second < warpSize {
		even := true
		eachLane(mask, func(lane int) {
			even = even && int32(address(lane)-address(first))*int32(second-first) == int32(address(second)-address(first))*int32(lane-first)
		})
		w.uneven[i] = w.uneven[i] || !even
	}
	rowStart := map[int64]int32{}
	eachLane(mask, func(lane int) {
		row, start := a.address.rows.get(thread+lane), int32(address(lane)-a.address.offsets.get(thread+lane))
		if want, seen := rowStart[row]; seen && want != start && a.Kind != Unknown {
			w.failf(i, "called %s, but lane %d is %d bytes from where that puts it", a.Label, lane, start-want)
		}
		rowStart[row] = start
		if a.Stride != nil && int32(address(lane)-address(first)) != int32(*a.Stride*int64(lane-first)) {
			w.failf(i, "lane %d breaks the stride of %d", lane, *a.Stride)
		}
	})
	if place := w.expressions().places[w.head[i]]; place != nil && operand.Base == syntax.Reg && w.sampled(i) {
		w.total.addresses++
		eachLane(mask, func(lane int) {
			array, ok := w.evaluate(x, place.args[0], lane)
			index, known := w.evaluate(x, place.args[1], lane)
			// The low bits are those that a generic address shares with its place in a state space.
			if got := array + index*place.bits; ok && known && (got^uint64(address(lane)))&0xffffff != 0 {
				w.failf(i, "%s is at %#x, not %#x", w.expressions().text(place), got, address(lane))
			}
		})
	}
}

func (w *witness) after(x *sim.Exec, mask uint32) {
	i, head := x.PC, w.head[x.PC]
	// A barrier's result comes later; with nothing recorded, the evaluator reads the register.
	for v := head; !w.info(i).Flags.Has(isa.Barrier) && int(v) < len(w.values) && w.values[v].instr == i; v++ {
		if w.values[v].kind == mergeValue {
			w.record(x, v, x.Active)
		} else {
			w.record(x, v, mask)
		}
	}
	n, reg := w.expressions().full[head], w.values[head].reg
	if reg == none || reg == w.carry() || n.op == opRegister && n.value == head || !w.sampled(i) {
		return
	}
	width := w.fn.Registers[reg].Decl.Type.Bits()
	if w.code[i].Op == "cvt" {
		width = min(width, w.code[i].Type().Bits())
	}
	w.total.values++
	eachLane(mask, func(lane int) {
		want := x.Frame.Register(reg, 0, lane)
		if got, ok := w.evaluate(x, n, lane); ok && truncate(got^want, min(width, 64)) != 0 {
			w.failf(i, "%s gives %#x in lane %d, but the register holds %#x", w.expressions().text(n), got, lane, want)
		}
	})
}

// returned records the results of the call that a frame is finishing.
func (w *witness) returned(x *sim.Exec, lanes uint32) {
	caller := &sim.Exec{Frame: x.Frame.Caller}
	for v := w.head[x.Frame.CallPC]; int(v) < len(w.values) && w.values[v].instr == x.Frame.CallPC; v++ {
		w.record(caller, v, lanes)
	}
}
