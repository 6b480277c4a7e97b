package sim

import (
	"math/bits"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// Exec is the instruction being executed, as instructions and observers see it.
type Exec struct {
	Device *Device
	Launch *Launch
	Block  *Block
	Warp   *Warp
	Frame  *Frame
	PC     int32  // index into Frame.Function.Code
	Active uint32 // the lanes at this instruction, whatever their guard

	*worker
	split  *Split
	memory [2]unsafe.Pointer // the frame's registers, and its instance's rows
	spans  []span            // of the instance
	shared unsafe.Pointer    // the start of Block.Shared
	epoch  uint64            // changes whenever another split may have run
}

// RunFunc executes an instruction for the lanes in mask, which is never empty.
type RunFunc func(x *Exec, mask uint32)

const noGuard = -1

// lowered is an instruction that is ready to run.
type lowered struct {
	run    RunFunc
	guard  int32  // the offset of its predicate, or noGuard
	invert uint32 // all ones for @!p
	flow   flow
	gate   gate
	target int32 // of a bra, or the barrier of a flowSync
	plain  int32 // how many instructions from this one on have no guard, gate or jump

	vector   *vector.Op // nil if the vector unit cannot do it
	window   *windowed
	call     *callSite
	*waiting // for gates and barriers
}

// flow tells how an instruction moves its split on.
type flow uint8

const (
	flowNext    flow = iota // to the next instruction
	flowBranch              // to target
	flowControl             // as run decides, which is called even if no lane's guard holds
	flowSync                // likewise, at an unguarded barrier for the whole block
)

// Instruction returns the instruction being executed.
func (x *Exec) Instruction() *syntax.Instruction { return &x.Frame.Function.Code[x.PC] }

// Decoded returns it decoded.
func (x *Exec) Decoded() *ir.Instruction { return &x.Frame.Function.Decoded.Code[x.PC] }

// Read returns what a lane now finds in a scalar operand of a type. A variable's address counts as zero.
func (x *Exec) Read(o *syntax.Operand, t syntax.Type, lane int) uint64 {
	switch {
	case o.UsesRegister():
		return x.Frame.Register(o.Reg, x.partOf(o), lane)
	case o.Kind != syntax.Special:
		return alu.Immediate(o, t)
	case o.Name == "%tid":
		return uint64(x.Warp.threads.Rows[axisOf(o.Selector)][lane])
	}
	if read := warpSpecial(o.Name, axisOf(o.Selector)); read != nil {
		return read(x)
	}
	value, _ := laneValue(o.Name, uint32(lane))
	return uint64(value)
}

// ReadRow copies what all lanes hold in a register operand that is no predicate.
func (x *Exec) ReadRow(o *syntax.Operand, to *Row) {
	x.Frame.spread(o.Reg)
	if row := x.row(x.Frame.Function.registers[o.Reg].part(x.partOf(o))).widened(to); row != to {
		*to = *row
	}
}

func (x *Exec) partOf(o *syntax.Operand) int {
	if length := x.Frame.Function.Registers[o.Reg].Decl.Vector; length > 1 {
		return min(axisOf(o.Selector), length-1)
	}
	return 0
}

func (x *Exec) bind(w *Warp, s *Split) {
	x.Block, x.Warp, x.split = w.Block, w, s
	x.Frame, x.PC, x.Active = s.Frame, s.PC, s.Mask
	x.memory, x.spans, x.shared = s.Frame.memory(), s.Frame.instance.spans, unsafe.Pointer(unsafe.SliceData(w.Block.Shared))
	x.epoch++
}

// guarded returns the lanes of a split that execute an instruction.
func (o *lowered) guarded(registers []uint32, active uint32) uint32 {
	if o.guard == noGuard {
		return active
	}
	return active & (registers[o.guard>>2] ^ o.invert)
}

// interpret runs a split and those that plainly come after it, until wk.until or until the scheduler has more
// to decide. It executes at least one instruction.
func (wk *worker) interpret(w *Warp, s *Split) {
	x := &wk.exec
	x.bind(w, s)
	x.bindMachine()
	for s != nil {
		for _, hook := range wk.onResume {
			hook(x)
		}
		wk.runSplit(x.Warp, s)
		s = wk.bindNext()
	}
}

// bindNext does what run would, where that leads to a split of the same block and function with no gate before it.
// Otherwise it returns nil, and run goes on from where this has come.
func (wk *worker) bindNext() *Split {
	x := &wk.exec
	w := x.Warp
	if wk.steps >= wk.until {
		return nil
	}
	if len(w.Splits) == 1 && w.Splits[0].Wait == AtBarrier || w.Live == 0 && x.Block.liveWarps != 0 {
		if s := wk.passTurn(); s != nil {
			return s
		}
		wk.midStep = false
		wk.endTurn()
		wk.letCollectorRun()
		w, wk.midStep = wk.currentWarp(), true
		if w.Block != x.Block || wk.paused {
			return nil
		}
	}
	s := w.firstRunnable()
	if s == nil {
		return nil
	}
	f := s.Frame
	if f != x.Frame && (f.Caller != nil || x.Frame.Caller != nil) || f.Function.code[s.PC].gate != gateNone {
		return nil
	}
	x.bindSibling(w, s)
	return s
}

// bindSibling is bind and bindMachine for a split of the block and the function that are bound already.
func (x *Exec) bindSibling(w *Warp, s *Split) {
	wk, f := x.worker, s.Frame
	x.split, x.PC, x.Active, wk.until = s, s.PC, s.Mask, min(wk.end, wk.turnEnd)
	x.epoch++
	wk.machine.Active = s.Mask
	if f != x.Frame {
		x.Warp, x.Frame, x.memory[0] = w, f, unsafe.Pointer(unsafe.SliceData(f.registers))
		x.bindMachineToWarp()
	}
}

// runSplit runs the split that is bound, until wk.until or until it cannot simply go on.
func (wk *worker) runSplit(w *Warp, s *Split) {
	x := &wk.exec
	code, registers, active := s.Frame.Function.code, s.Frame.registers, s.Mask
	lanes, stop, alone := int64(bits.OnesCount32(active)), s.stopPC(), len(w.Splits) == 1
	for pc := s.PC; ; {
		o := &code[pc]
		if emitted := x.emittedAt(pc); emitted != nil {
			if emitted.Has(pc) && !s.cleared && x.runEmitted(emitted, stop) {
				return
			}
			pc, o = s.PC, &code[s.PC]
		} else if o.plain > 0 && !wk.traced {
			end := pc + o.plain
			if stop > pc {
				end = min(end, stop)
			}
			wk.runPlain(code[:end], lanes)
			pc = s.PC
			if pc == stop {
				wk.rejoin(w)
				return
			} else if wk.steps >= wk.until {
				return
			}
			continue
		}
		if vector.Available && o.vector != nil && !wk.traced && !s.cleared {
			if x.runVectors(o.vector, stop) {
				return
			}
			pc, o = s.PC, &code[s.PC]
		}
		if o.flow == flowSync && alone && !wk.traced && !wk.watchesSyncs {
			wk.runInStep()
			return
		}
		mask := o.guarded(registers, active)
		if o.gate != gateNone {
			// A whole warp passes any gate that only waits for other lanes.
			if !s.cleared && (!alone || mask != active || o.gate > gateLanes) {
				return
			}
			s.cleared = false
		}
		x.PC = pc
		if wk.traced {
			x.notifyBefore(mask)
		}
		switch {
		case o.flow == flowNext:
			if mask != 0 && (!vector.Available || o.vector == nil || !x.tryVectors(o, mask)) {
				o.run(x, mask)
			}
			pc++
		case o.flow == flowBranch && (mask == 0 || mask == active):
			pc++
			if mask != 0 {
				pc = o.target
			}
			if wk.watchesBranches {
				x.notifyBranch(pc, active)
			}
		default:
			o.run(x, mask)
			wk.retire(mask, lanes)
			wk.rejoin(w)
			return
		}
		s.PC = pc
		wk.retire(mask, lanes)
		if pc == stop {
			wk.rejoin(w)
			return
		}
		if wk.steps >= wk.until {
			return
		}
	}
}

// runPlain is the interpreter's loop with nothing left to decide.
func (wk *worker) runPlain(code []lowered, lanes int64) {
	x := &wk.exec
	s := x.split
	for {
		x.PC = s.PC
		code[s.PC].run(x, x.Active)
		s.PC++
		wk.steps++
		wk.threadInstructions += lanes
		if int(s.PC) == len(code) || wk.steps >= wk.until {
			return
		}
	}
}

// countPlain fills in lowered.plain.
func countPlain(code []lowered) {
	for pc := len(code) - 2; pc >= 0; pc-- {
		if o := &code[pc]; o.guard == noGuard && o.gate == gateNone && o.flow == flowNext {
			o.plain = 1 + code[pc+1].plain
		}
	}
}

func (wk *worker) retire(mask uint32, lanes int64) {
	if wk.traced {
		wk.exec.notifyAfter(mask)
	}
	wk.steps++
	wk.threadInstructions += lanes
}
