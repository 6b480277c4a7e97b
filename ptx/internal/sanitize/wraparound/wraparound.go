// Package wraparound tells whether an address that was out of bounds came of 32-bit arithmetic that
// overflowed. It replays the run and follows the one thread that faulted, so other runs pay nothing.
package wraparound

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Replay is a run once more, up to its fault.
type Replay struct {
	*sim.Device

	first     *sim.Device // has faulted
	fault     *sim.Fault
	started   bool // the thread's block has
	registers map[register]value
	memory    map[cell]value // what the thread has stored after an overflow
	decoded   map[*ir.Instruction]*alu.Op
	sources   []value // of the running instruction
	cause     *overflow
}

type register struct {
	depth  int // of its frame
	number int32
}

type cell struct {
	space   syntax.Space
	address uint64
}

// NewReplay prepares to repeat, on a device that has not started, a run that has ended out of bounds.
func NewReplay(faulted, fresh *sim.Device) *Replay {
	r := &Replay{
		Device: fresh, first: faulted, fault: faulted.Fault(),
		registers: map[register]value{}, memory: map[cell]value{}, decoded: map[*ir.Instruction]*alu.Op{},
	}
	fresh.Observe(&sim.Observer{BlockStart: func(b *sim.Block) {
		if b.Index == r.fault.BlockIndex && fresh.Launch().Index == faulted.Launch().Index {
			r.started = true
			fresh.Pause()
		}
	}})
	return r
}

// Run executes at most this many steps. Those before the thread's block starts go unwatched, at full speed.
func (r *Replay) Run(steps int64) {
	r.Device.Run(steps)
	if r.started {
		r.Observe(&sim.Observer{Before: r.before, After: r.after, Access: r.access})
	}
}

// Explain adds the overflow, if there was one, to the fault's finding.
func (r *Replay) Explain(f *finding.Finding) {
	if r.cause != nil {
		log := finding.NewLog(r.first)
		f.Message += "; its address comes from a 32-bit overflow at " + log.Where(r.cause.at) + ", where " + r.cause.String()
		f.Other = new(log.Moment(r.cause.at))
	}
}

func (r *Replay) follows(x *sim.Exec, mask uint32) bool {
	return x.Warp.Index == r.fault.Warp && x.Block.Index == r.fault.BlockIndex && mask>>r.fault.Lane&1 != 0
}

// read returns an operand's value, with its history if that is still the history of these bits.
func (r *Replay) read(x *sim.Exec, o *syntax.Operand, t syntax.Type) value {
	if o == nil { // the carry flag
		return value{}
	}
	bits := x.Read(o, t, r.fault.Lane)
	if !o.UsesRegister() {
		return constant(bits)
	} else if v, known := r.registers[register{x.Frame.Depth, o.Reg}]; known && v.bits == bits {
		return v
	}
	return given(bits)
}

func (r *Replay) before(x *sim.Exec, mask uint32) {
	if !r.follows(x, mask) {
		return
	}
	in := x.Decoded()
	if r.Steps() == r.first.Steps() {
		r.blame(x, in)
	}
	if _, known := r.decoded[in]; !known {
		r.decoded[in], _ = alu.Decode(in) // nil if it is no arithmetic
	}
	r.sources = r.sources[:0]
	if decoded := r.decoded[in]; decoded != nil {
		for _, slot := range decoded.Sources {
			r.sources = append(r.sources, r.read(x, slot.Operand, slot.Type))
		}
	} else if in.Op == op.Cvta && len(in.Operands) == 2 {
		r.sources = append(r.sources, r.read(x, &in.Operands[1], in.Type()))
	}
	for _, reg := range in.Defs {
		delete(r.registers, register{x.Frame.Depth, reg})
	}
}

// blame looks at the address that faults. A copy has two, which their low bits tell apart.
func (r *Replay) blame(x *sim.Exec, in *ir.Instruction) {
	const lowBits = 1<<24 - 1
	for i := range in.Operands {
		o := &in.Operands[i]
		if o.Kind != syntax.Address || !o.UsesRegister() {
			continue
		}
		base := r.read(x, o, syntax.U64)
		if (base.bits+o.Value-r.fault.Access.Address)&lowBits != 0 {
			continue
		}
		r.cause = base.settled
		if r.cause == nil && x.Frame.Function.Registers[o.Reg].Decl.Type.Bits() == 32 && base.exact[signed] != int64(base.bits) {
			r.cause = base.wrongAs(signed)
		}
	}
}

func (r *Replay) after(x *sim.Exec, mask uint32) {
	if !r.follows(x, mask) || len(r.sources) == 0 {
		return
	}
	in := x.Decoded()
	if decoded := r.decoded[in]; decoded == nil {
		r.write(x, &in.Operands[0], r.sources[0].moved)
	} else {
		for _, dest := range decoded.Dests {
			r.write(x, dest.Operand, func(bits uint64) value { return compute(in, decoded, r.sources, bits, finding.Now(x, r.fault.Lane)) })
		}
	}
}

func (r *Replay) write(x *sim.Exec, o *syntax.Operand, of func(bits uint64) value) {
	if o != nil && o.Kind == syntax.Reg {
		r.registers[register{x.Frame.Depth, o.Reg}] = of(x.Read(o, syntax.B64, r.fault.Lane))
	}
}

// access follows values through memory, as a call's arguments and a debug build's variables go.
func (r *Replay) access(x *sim.Exec, a *sim.Access) {
	in := x.Decoded()
	if !r.follows(x, a.Mask) || !in.Op.In(op.Ld, op.St) {
		return
	}
	items := in.Operands[:1]
	if in.Op == op.St {
		items = in.Operands[1:2]
	}
	if items[0].Kind == syntax.Vector {
		items = items[0].Items
	}
	for i := range items {
		at := cell{a.Allocation.Space, a.Address(r.fault.Lane) + uint64(i*in.Type().Bytes())}
		if in.Op == op.Ld {
			r.load(x, &items[i], at)
		} else if v := r.read(x, &items[i], in.Type()); v.settled != nil || v.overflows != [2]*overflow{} {
			r.memory[at] = v
		} else {
			delete(r.memory, at)
		}
	}
}

func (r *Replay) load(x *sim.Exec, o *syntax.Operand, at cell) {
	stored, known := r.memory[at]
	if !known {
		return
	}
	r.write(x, o, func(bits uint64) value {
		switch t := x.Decoded().Type(); {
		case uint32(bits) != uint32(stored.bits):
			return given(bits)
		case t.Bits() == 32 && x.Frame.Function.Registers[o.Reg].Decl.Type.Bits() == 64:
			return settledBy(bits, stored.readAs(t, true))
		}
		return stored
	})
}
