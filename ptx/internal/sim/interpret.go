package sim

import (
	"math/bits"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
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

	split  *Split
	rows   []Row
	first  *Row   // of rows
	shared *byte  // the start of Block.Shared
	epoch  uint64 // changes whenever another split may have run
	access Access

	plainEnd int32 // the PC at which runPlain will stop; zero outside it
	request  Request
}

// RunFunc executes an instruction for the lanes in mask, which is never empty.
type RunFunc func(x *Exec, mask uint32)

const noRow = -1

// op is a lowered instruction.
type op struct {
	run    RunFunc
	guard  int32  // the row of its predicate, or noRow
	invert uint32 // all ones for @!p
	flow   flow
	gate   gate
	target int32 // of a bra
	plain  int32 // how many instructions from this one on have no guard, gate or jump

	load     *direct       // of a word from shared memory
	fused    *fastOperands // of an fma.rn.f32
	call     *callSite
	*waiting // for gates and barriers
}

// flow tells how an instruction moves its split on.
type flow uint8

const (
	flowNext    flow = iota // to the next instruction
	flowBranch              // to target
	flowControl             // as run decides, which is called even if no lane's guard holds
)

// Instruction returns the instruction being executed.
func (x *Exec) Instruction() *syntax.Instruction { return &x.Frame.Function.Code[x.PC] }

// Decoded returns it decoded.
func (x *Exec) Decoded() *ir.Instruction { return &x.Frame.Function.Decoded.Code[x.PC] }

func (x *Exec) bind(w *Warp, s *Split) {
	x.Block, x.Warp, x.split = w.Block, w, s
	x.Frame, x.rows, x.PC, x.Active = s.Frame, s.Frame.rows, s.PC, s.Mask
	x.first, x.shared = unsafe.SliceData(x.rows), unsafe.SliceData(w.Block.Shared)
	x.plainEnd = 0
	x.epoch++
}

// guarded returns the lanes of a split that execute an instruction.
func (o *op) guarded(rows []Row, active uint32) uint32 {
	if o.guard == noRow {
		return active
	}
	return active & (uint32(rows[o.guard][0]) ^ o.invert)
}

// interpret runs a split until m.until, or until the scheduler has something to decide. It
// executes at least one instruction.
func (m *Device) interpret(w *Warp, s *Split) {
	x := &m.exec
	x.bind(w, s)
	for _, o := range m.observers {
		if o.Resume != nil {
			o.Resume(x)
		}
	}
	code, rows, active := s.Frame.Function.code, x.rows, s.Mask
	lanes, stop, alone := int64(bits.OnesCount32(active)), s.stopPC(), len(w.Splits) == 1
	for pc := s.PC; ; {
		o := &code[pc]
		if o.plain > 0 && !m.traced {
			end := pc + o.plain
			if stop > pc {
				end = min(end, stop)
			}
			m.runPlain(code[:end], lanes)
			if pc = s.PC; pc == stop {
				m.rejoin(w)
				return
			} else if m.steps >= m.until {
				return
			}
			continue
		}
		mask := o.guarded(rows, active)
		if o.gate != gateNone {
			// A whole warp passes any gate that only waits for other lanes.
			if !s.cleared && (!alone || mask != active || o.gate > gateLanes) {
				return
			}
			s.cleared = false
		}
		x.PC = pc
		if m.traced {
			x.notifyBefore(mask)
		}
		switch {
		case o.flow == flowNext:
			if mask != 0 {
				o.run(x, mask)
			}
			pc++
		case o.flow == flowBranch && (mask == 0 || mask == active):
			if pc++; mask != 0 {
				pc = o.target
			}
			if m.watchesBranches {
				x.notifyBranch(pc, active)
			}
		default:
			o.run(x, mask)
			m.retire(mask, lanes)
			m.rejoin(w)
			return
		}
		s.PC = pc
		m.retire(mask, lanes)
		if pc == stop {
			m.rejoin(w)
			return
		}
		if m.steps >= m.until {
			return
		}
	}
}

// runPlain is the interpreter's loop with nothing left to decide. That matters most in WebAssembly,
// where every branch that is taken goes through a jump table.
func (m *Device) runPlain(code []op, lanes int64) {
	x := &m.exec
	s := x.split
	for x.plainEnd = int32(len(code)); ; {
		x.PC = s.PC
		code[s.PC].run(x, x.Active)
		s.PC++
		m.steps++
		m.threadInstructions += lanes
		if s.PC == x.plainEnd || m.steps >= m.until {
			x.plainEnd = 0
			return
		}
	}
}

// countPlain fills in op.plain.
func countPlain(code []op) {
	for pc := len(code) - 2; pc >= 0; pc-- {
		if o := &code[pc]; o.guard == noRow && o.gate == gateNone && o.flow == flowNext {
			o.plain = 1 + code[pc+1].plain
		}
	}
}

func (m *Device) retire(mask uint32, lanes int64) {
	if m.traced {
		m.exec.notifyAfter(mask)
	}
	m.steps++
	m.threadInstructions += lanes
}
