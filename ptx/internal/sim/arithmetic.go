package sim

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

// lowerArithmetic lowers an instruction that goes from registers to registers.
func lowerArithmetic(l *Lowering) Op {
	if l.Op == op.Mov && l.Vector > 1 {
		return lowerVectorMove(l)
	}
	if l.flushesUnasked() {
		form, in := *l.Form, *l.Instruction
		form.Modifiers, in.Form = append(slices.Clip(form.Modifiers), mod.Ftz), &form
		l.Instruction = &in
	}
	if run := l.fuse(); run != nil {
		return Op{Run: run}
	}
	if run := l.fastArithmetic(); run != nil {
		return Op{Run: run}
	}
	return l.generalArithmetic()
}

// flushesUnasked reports whether the instruction has .ftz by its target alone, as single precision has on sm_1x.
func (l *Lowering) flushesUnasked() bool {
	module := l.program.Module
	if module.SM()/10 != 1 || !slices.Contains(l.Types, syntax.F32) {
		return false
	} else if l.Op == op.Cvt {
		return module.Version > 14 || !slices.ContainsFunc(l.Types, func(t syntax.Type) bool { return t.Bits() == 64 })
	}
	return l.Types[len(l.Types)-1] == syntax.F32 && !l.Op.In(op.Mov, op.Selp, op.Copysign, op.Testp)
}

func (l *Lowering) generalArithmetic() Op {
	decoded, err := alu.DecodeFolded(l.withVectorsSpelledOut(), l.fn.Decoded.Fusions().Folded[l.pc])
	if err != nil {
		panic(refusal(err.Error()))
	}
	sources := make([]Value, len(decoded.Sources))
	for i, slot := range decoded.Sources {
		sources[i] = l.slot(slot, func(o *syntax.Operand, t syntax.Type) Value { return l.source(o, t, false) })
	}
	dests := make([]Value, len(decoded.Dests))
	for i, slot := range decoded.Dests {
		dests[i] = l.slot(slot, l.Dest)
	}
	if f, last := decoded.Single(), len(sources)-1; f != nil {
		d, a, b := dests[0], sources[0], sources[last]
		each := laneByLane(f, d, a, sources[min(1, last)], b)
		if decoded.Row == nil || l.program.withoutFastPaths || !l.plainOperands(slices.Repeat([]syntax.Type{syntax.F32}, 1+len(sources))) {
			return Op{Run: each}
		}
		return Op{Run: func(x *Exec, mask uint32) {
			if mask == AllLanes {
				decoded.Row(x.u32(d), x.u32(a), x.u32(b))
			} else {
				each(x, mask)
			}
		}}
	}
	return Op{Run: func(x *Exec, mask uint32) {
		var room [alu.MaxSlots]Row
		var from [alu.MaxSlots]*Row
		for i, v := range sources {
			from[i] = x.row(v).widened(&room[i])
		}
		for ; mask != 0; mask &= mask - 1 {
			var values alu.Values
			lane := FirstLane(mask)
			for i, row := range from[:len(sources)] {
				values[i] = row[lane]
			}
			values = decoded.Eval(values)
			for i, v := range dests {
				x.row(v).set(lane, values[i])
			}
		}
	}}
}

// laneByLane applies a function, with a loop of its own for the usual widths.
func laneByLane(f func(a, b, c uint64) uint64, d, a, b, c Value) RunFunc {
	if a.wide() == b.wide() && a.wide() == c.wide() {
		return [2][2]func(func(a, b, c uint64) uint64, fastOperands) RunFunc{
			{applyTo[uint32, uint32], applyTo[uint32, uint64]}, {applyTo[uint64, uint32], applyTo[uint64, uint64]},
		}[bit(d.wide())][bit(a.wide())](f, fastOperands{d: d, a: a, b: b, c: c})
	}
	return func(x *Exec, mask uint32) {
		for d, a, b, c := x.row(d), x.row(a), x.row(b), x.row(c); mask != 0; mask &= mask - 1 {
			lane := FirstLane(mask)
			d.set(lane, f(a.get(lane), b.get(lane), c.get(lane)))
		}
	}
}

// applyTo stays out of line, or the calls within its closure would not be inlined.
//
//go:noinline
func applyTo[D, S word](f func(a, b, c uint64) uint64, o fastOperands) RunFunc {
	return func(x *Exec, mask uint32) {
		d, a, b, c := (*[WarpSize]D)(x.at(o.d)), (*[WarpSize]S)(x.at(o.a)), (*[WarpSize]S)(x.at(o.b)), (*[WarpSize]S)(x.at(o.c))
		for ; mask != 0; mask &= mask - 1 {
			lane := FirstLane(mask)
			d[lane] = D(f(uint64(a[lane]), uint64(b[lane]), uint64(c[lane])))
		}
	}
}

// withVectorsSpelledOut rewrites "mov.b64 d, %v" as "mov.b64 d, {%v.x, %v.y}".
func (l *Lowering) withVectorsSpelledOut() *ir.Instruction {
	if l.Op != op.Mov {
		return l.Instruction
	}
	in := *l.Instruction.Instruction
	in.Operands = nil
	for _, o := range l.Operands {
		if elements := l.Elements(&o); o.Kind == syntax.Reg && len(elements) > 1 {
			o = syntax.Operand{Kind: syntax.Vector, Span: o.Span, Detail: &syntax.Detail{Items: elements}}
		}
		in.Operands = append(in.Operands, o)
	}
	return &ir.Instruction{Form: l.Form, Instruction: &in, Defs: l.Defs, Uses: l.Uses}
}

func (l *Lowering) slot(slot alu.Slot, lower func(*syntax.Operand, syntax.Type) Value) Value {
	switch {
	case slot.Operand == nil:
		return l.fn.registers[l.fn.Decoded.Carry()]
	case slot.High:
		return l.upperHalf(slot.Operand)
	}
	return lower(slot.Operand, slot.Type)
}

func lowerVectorMove(l *Lowering) Op {
	dests, sources := l.Dests(l.Operand(0), l.Type()), l.Sources(l.Operand(1), l.Type())
	if len(dests) != len(sources) {
		l.Refusef("its vectors differ in length")
	}
	staged := make([]Value, len(sources))
	for i := range staged {
		staged[i] = l.scratch(l.Type())
	}
	return Op{Run: func(x *Exec, mask uint32) {
		for i, v := range sources {
			x.row(staged[i]).copy(x.row(v), mask)
		}
		for i, v := range dests {
			x.row(v).copy(x.row(staged[i]), mask)
		}
	}}
}
