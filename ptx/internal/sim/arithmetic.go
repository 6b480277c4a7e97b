package sim

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

// lowerArithmetic lowers an instruction that goes from registers to registers.
func lowerArithmetic(l *Lowering) Op {
	if l.Op == "mov" && l.VectorLength() > 1 {
		return lowerVectorMove(l)
	}
	if run := l.fastArithmetic(); run != nil {
		return Op{Run: run}
	}
	return l.generalArithmetic()
}

func (l *Lowering) generalArithmetic() Op {
	decoded, err := alu.Decode(ir.Loose(l.withVectorsSpelledOut()))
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
	return Op{Run: func(x *Exec, mask uint32) {
		var to, from [alu.MaxSlots]*Row
		for i, v := range dests {
			to[i] = x.Row(v)
		}
		for i, v := range sources {
			from[i] = x.Row(v)
		}
		decoded.Apply(to[:len(dests)], from[:len(sources)], mask)
	}}
}

// withVectorsSpelledOut rewrites "mov.b64 d, %v" as "mov.b64 d, {%v.x, %v.y}".
func (l *Lowering) withVectorsSpelledOut() *syntax.Instruction {
	if l.Op != "mov" {
		return l.Instruction
	}
	in := *l.Instruction
	in.Operands = nil
	for _, o := range l.Operands {
		if elements := l.Elements(&o); o.Kind == syntax.Reg && len(elements) > 1 {
			o = syntax.Operand{Kind: syntax.Vector, Span: o.Span, Detail: &syntax.Detail{Items: elements}}
		}
		in.Operands = append(in.Operands, o)
	}
	return &in
}

func (l *Lowering) slot(slot alu.Slot, lower func(*syntax.Operand, syntax.Type) Value) Value {
	switch {
	case slot.Operand == nil:
		if l.fn.carry == noRow {
			l.fn.carry = int32(l.fn.rowCount)
			l.fn.rowCount++
		}
		return Value{row: l.fn.carry}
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
	staged := make([]Row, len(sources))
	return Op{Run: func(x *Exec, mask uint32) {
		for i, v := range sources {
			staged[i] = *x.Row(v)
		}
		for i, v := range dests {
			copyLanes(x.Row(v), &staged[i], mask)
		}
	}}
}
