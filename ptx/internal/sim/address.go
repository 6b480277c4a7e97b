package sim

import (
	"slices"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
)

// Address lowers a memory operand such as [%rd1+8] of an instruction that names a space.
func (l *Lowering) Address(o *syntax.Operand, space syntax.Space) *Address {
	if o.Kind != syntax.Address && o.Kind != syntax.Reg && o.Kind != syntax.Symbol {
		l.refuseOperand(o, "an address")
	}
	address := &Address{Offset: o.Value, Wrap: wrapOf(space), reg: ir.None}
	switch {
	case o.UsesRegister():
		address.Base, address.reg = l.registerIn(o), o.Reg
		address.Wrap &= widthMask(max(l.declaredType(o).Bits(), 32))
	case o.Kind == syntax.Symbol || o.Base == syntax.Symbol:
		symbol := *o
		symbol.Kind, symbol.Value = syntax.Symbol, 0
		address.Base = l.Source(&symbol, syntax.U64)
		if space == syntax.Generic {
			address.Offset += l.program.addresses.window(l.spaceOf(o.Var))
		}
	case o.Base == syntax.Int:
		address.Base = l.Constant(0)
	default:
		l.refuseOperand(o, "an address")
	}
	return address
}

// spaceOf returns where a variable lies. The parameters of calls are local.
func (b *builder) spaceOf(v *syntax.Variable) syntax.Space {
	switch {
	case v.Space == syntax.Tex:
		return syntax.Global
	case v.Space == syntax.Param && (!b.fn.Entry || !slices.Contains(b.fn.Params, v)):
		return syntax.Local
	}
	return v.Space
}

// inFrame reports whether a variable has an address in each call, rather than one for the whole launch.
func (b *builder) inFrame(v *syntax.Variable) bool {
	return b.spaceOf(v) == syntax.Local && !b.program.moduleLocals[v]
}

// frameAddress is a local address that depends on the frame.
type frameAddress struct {
	formal int // the index of the parameter that it lies in, or -1
	offset uint64
}

func (a frameAddress) in(f *Frame) uint64 {
	if a.formal >= 0 {
		return f.params[a.formal] + a.offset
	}
	return f.Base + a.offset
}

func (l *Lowering) frameAddress(o *syntax.Operand) frameAddress {
	for i, formal := range l.fn.formals {
		if formal.variable == o.Var {
			return frameAddress{i, o.Value}
		}
	}
	a := l.fn.variableOf[o.Var]
	if a == nil {
		l.refuseOperand(o, "a variable with an address")
	}
	return frameAddress{-1, a.Address + o.Value}
}

// conversionDelta returns what a cvta adds.
func (l *Lowering) conversionDelta() uint64 {
	space := l.Space
	if source := l.Operand(1); source.Kind == syntax.Symbol {
		space = l.spaceOf(source.Var)
	}
	if l.Has(mod.To) {
		return -l.program.addresses.window(space)
	}
	return l.program.addresses.window(space)
}

func lowerConvertAddress(l *Lowering) Op {
	delta, keep := l.conversionDelta(), widthMask(l.Type().Bits())
	d, a := l.Dest(l.Operand(0), l.Type()), l.Source(l.Operand(1), l.Type())
	if delta == 0 {
		return Op{Run: moveRun(d, a)}
	}
	return Op{Run: laneByLane(func(address, _, _ uint64) uint64 { return (address + delta) & keep }, d, a, a, a)}
}

// eachLane returns the Op of an instruction that is rare enough to go lane by lane.
// Inlined, each use would have a copy of the closure.
//
//go:noinline
func eachLane(d, a, b Value, compute func(x *Exec, a, b uint64) uint64) Op {
	return Op{Run: func(x *Exec, mask uint32) {
		to, first, second := x.row(d), x.row(a), x.row(b)
		for ; mask != 0; mask &= mask - 1 {
			lane := FirstLane(mask)
			to.set(lane, compute(x, first.get(lane), second.get(lane)))
		}
	}}
}

func lowerIsSpace(l *Lowering) Op {
	wanted, anyBlock := l.Space, l.Has(mod.SharedCluster)
	a := l.Source(l.Operand(1), syntax.U64)
	return eachLane(l.Dest(l.Operand(0), syntax.Pred), a, a, func(x *Exec, generic, _ uint64) uint64 {
		space, address := x.Device.Resolve(generic)
		inGlobal := wanted == syntax.Global && space == syntax.Param
		return uint64(bit(inGlobal || space == wanted && (space != syntax.Shared || anyBlock || x.Block.rankOf(address) == uint64(x.Block.Rank))))
	})
}

// sharedWindow returns what mapa or getctarank must take off its address to have a shared one.
func (l *Lowering) sharedWindow() uint64 {
	if l.Space == syntax.Shared {
		return 0
	}
	return l.program.addresses.window(syntax.Shared)
}

// InBlock returns the address by which a thread of this block reaches a shared address of the
// block of that rank in its cluster.
func (b *Block) InBlock(address uint64, rank int) uint64 {
	address &= 1<<rankShift - 1
	if rank == b.Rank {
		return address
	}
	return withRank(address, rank)
}

func withRank(address uint64, rank int) uint64 {
	return address&(1<<rankShift-1) | uint64(rank+firstRank)<<rankShift
}

// rankOf returns the block into which a shared address leads a thread of this one.
func (b *Block) rankOf(address uint64) uint64 {
	if address>>rankShift == 0 {
		return uint64(b.Rank)
	}
	return address>>rankShift - firstRank
}

func lowerMapAddress(l *Lowering) Op {
	const highestRank = 29 // no cluster is so large, and its addresses still fit the window
	window, keep := l.sharedWindow(), widthMask(l.Type().Bits())
	d, a, rank := l.Dest(l.Operand(0), l.Type()), l.Source(l.Operand(1), l.Type()), l.Source(l.Operand(2), syntax.U32)
	return eachLane(d, a, rank, func(x *Exec, address, rank uint64) uint64 {
		if x.Launch.Program.paired {
			return (window + withRank(address-window, int(min(rank, highestRank)))) & keep
		}
		return (window + x.Block.InBlock(address-window, int(min(rank, highestRank)))) & keep
	})
}

func lowerGetRank(l *Lowering) Op {
	window, a := l.sharedWindow(), l.Source(l.Operand(1), l.Type())
	return eachLane(l.Dest(l.Operand(0), syntax.U32), a, a, func(x *Exec, address, _ uint64) uint64 {
		return uint64(uint32(x.Block.rankOf(uint64(uint32(address - window)))))
	})
}

// lowerAlloca gives every lane the room that the greediest one asks for.
func lowerAlloca(l *Lowering) Op {
	d, size, alignment := l.Dest(l.Operand(0), l.Type()), l.Source(l.Operand(1), l.Type()), uint64(8)
	if len(l.Operands) > 2 {
		alignment = min(max(l.Operands[2].Value, alignment), maxLocal)
	}
	return Op{Run: func(x *Exec, mask uint32) {
		var most uint64
		for rest := mask; rest != 0; rest &= rest - 1 {
			most = max(most, x.row(size).get(FirstLane(rest)))
		}
		start := integer.RoundUp(x.Frame.top, alignment)
		x.growLocal(x.Warp, start+min(most, maxLocal))
		x.Frame.top = start + most
		x.bindMachine()
		x.row(d).fill(start, mask)
	}}
}

func lowerStackSave(l *Lowering) Op {
	d := l.Dest(l.Operand(0), l.Type())
	return Op{Run: func(x *Exec, mask uint32) { x.row(d).fill(x.Frame.top, mask) }}
}

// lowerStackRestore gives room back only when no other lane of the frame can still be using it.
func lowerStackRestore(l *Lowering) Op {
	saved := l.Source(l.Operand(0), l.Type())
	return Op{Run: func(x *Exec, mask uint32) {
		f, top := x.Frame, x.Frame.Base+x.Frame.Function.localSize
		for rest := mask; rest != 0; rest &= rest - 1 {
			top = max(top, x.row(saved).get(FirstLane(rest)))
		}
		if mask == f.Lanes {
			f.top = min(f.top, top)
		}
	}}
}
