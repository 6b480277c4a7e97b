package sim

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

// Value is a lowered operand: a row of the frame, or a constant or scratch row.
type Value struct {
	fixed *Row
	row   int32
}

// Row returns an operand's values. Two operands may give the same row.
func (x *Exec) Row(v Value) *Row {
	if v.fixed != nil {
		return v.fixed
	}
	return &x.rows[v.row]
}

func (v Value) in(rows []Row) *Row {
	if v.fixed != nil {
		return v.fixed
	}
	return &rows[v.row]
}

// Constant returns a row that holds one value in every lane.
func (l *Lowering) Constant(value uint64) Value {
	m := l.kernel.machine
	row := m.constants[value]
	if row == nil {
		row = new(Row)
		fillAll(row, value)
		m.constants[value] = row
	}
	return Value{fixed: row}
}

// scratch returns a row that lasts for one execution of the instruction.
func (l *Lowering) scratch() Value {
	m := l.kernel.machine
	if l.scratchUsed == len(m.scratch) {
		m.scratch = append(m.scratch, new(Row))
	}
	l.scratchUsed++
	return Value{fixed: m.scratch[l.scratchUsed-1]}
}

// computed returns a row that is filled just before the instruction runs.
func (l *Lowering) computed(compute func(x *Exec, row *Row)) Value {
	v := l.scratch()
	l.prologue = append(l.prologue, func(x *Exec, _ uint32) { compute(x, v.fixed) })
	return v
}

func (l *Lowering) declaredType(o *syntax.Operand) syntax.Type {
	if o == nil || !o.UsesRegister() {
		return syntax.NoType
	}
	return l.fn.Registers[o.Reg].Decl.Type
}

// register returns the row that holds a register, in which a predicate is a mask. For a sink, or
// nil, it returns a scratch row.
func (l *Lowering) register(o *syntax.Operand) Value {
	if o == nil || o.Kind == syntax.Sink {
		return l.scratch()
	}
	if !o.UsesRegister() {
		l.refuseOperand(o, "a register")
	}
	decl, element := l.fn.Registers[o.Reg].Decl, 0
	if decl.Vector > 1 && len(o.Selector) == 1 {
		element = max(strings.Index("xyzw", o.Selector), strings.Index("rgba", o.Selector))
	}
	if element < 0 || element >= max(decl.Vector, 1) {
		l.refuseOperand(o, "an element of its vector")
	}
	return Value{row: l.fn.rowOf[o.Reg] + int32(element*rowsOf(decl.Type))}
}

func (l *Lowering) refuseOperand(o *syntax.Operand, wanted string) {
	if o.Kind == syntax.Undeclared || o.Kind == syntax.Address && o.Base == syntax.Undeclared {
		l.Refusef("%s is not declared", o.Name)
	}
	l.Refusef("%.40s is not %s", l.kernel.machine.module.Source.Slice(o.Span), wanted)
}

// Source lowers an operand that is read as a type. A predicate gives 0 and 1, with any ! applied.
func (l *Lowering) Source(o *syntax.Operand, t syntax.Type) Value { return l.source(o, t, o.Not) }

func (l *Lowering) source(o *syntax.Operand, t syntax.Type, negate bool) Value {
	if value, known := l.constantOf(o, t); known {
		return l.Constant(value ^ uint64(bit(negate)))
	}
	switch o.Kind {
	case syntax.Special:
		return l.special(o)
	case syntax.Symbol:
		address := l.frameAddress(o)
		return l.computed(func(x *Exec, row *Row) { fillAll(row, address.in(x.Frame)) })
	case syntax.Reg:
	default:
		l.refuseOperand(o, "a value")
	}
	v := l.register(o)
	switch {
	case l.declaredType(o) == syntax.Pred:
		return l.computed(func(x *Exec, row *Row) {
			mask := x.Row(v)[0] ^ -uint64(bit(negate))
			for lane := range row {
				row[lane] = mask >> lane & 1
			}
		})
	case o.Value != 0:
		offset, keep := o.Value, widthMask(l.declaredType(o).Bits())
		return l.computed(func(x *Exec, row *Row) {
			for lane, value := range x.Row(v) {
				row[lane] = (value + offset) & keep
			}
		})
	}
	return v
}

// constantOf returns an operand's value if that is the same for every thread of the kernel.
func (l *Lowering) constantOf(o *syntax.Operand, t syntax.Type) (value uint64, known bool) {
	switch o.Kind {
	case syntax.Int, syntax.Float32, syntax.Float64:
		value, known = alu.Immediate(o, t), true
	case syntax.FuncRef:
		value, known = l.kernel.machine.functionAddress(o.Func), true
	case syntax.Special:
		value, known = l.kernel.constantSpecial(o.Name, o.Selector)
	case syntax.Symbol:
		if a := l.staticVariable(o); a != nil {
			value, known = a.Address+o.Value, true
		}
	}
	if t != syntax.NoType {
		value &= widthMask(t.Bits())
	}
	return value, known
}

// Dest lowers an operand that is written. Write each value zero-extended from the register's
// width, and a predicate as 0 or 1.
func (l *Lowering) Dest(o *syntax.Operand, _ syntax.Type) Value {
	v := l.register(o)
	if l.declaredType(o) != syntax.Pred {
		return v
	}
	staged := l.scratch()
	l.epilogue = append(l.epilogue, func(x *Exec, mask uint32) { setPredicate(x.Row(v), laneBits(staged.fixed), mask) })
	return staged
}

// Elements returns the operands of a vector such as {a, b}, or the elements of a vector register,
// or else the operand alone.
func (l *Lowering) Elements(o *syntax.Operand) []syntax.Operand {
	if o.Kind == syntax.Vector {
		return o.Items
	}
	n := 1
	if o.Kind == syntax.Reg && o.Selector == "" {
		n = l.fn.Registers[o.Reg].Decl.Vector
	} else if o.Kind == syntax.Special && o.Selector == "" && l.VectorLength() == 4 {
		n = 4
	}
	if n <= 1 || n > 4 {
		return []syntax.Operand{*o}
	}
	elements := make([]syntax.Operand, n)
	for i := range elements {
		detail := *o.Detail
		detail.Selector = "xyzw"[i : i+1]
		elements[i] = *o
		elements[i].Detail = &detail
	}
	return elements
}

// Sources lowers each element of a vector operand that is read. A .b128 gives two, the low half first.
func (l *Lowering) Sources(o *syntax.Operand, t syntax.Type) []Value { return l.each(o, t, l.Source) }

// Dests lowers each element of a vector operand that is written, as Sources does.
func (l *Lowering) Dests(o *syntax.Operand, t syntax.Type) []Value { return l.each(o, t, l.Dest) }

func (l *Lowering) each(o *syntax.Operand, t syntax.Type, lower func(*syntax.Operand, syntax.Type) Value) []Value {
	var values []Value
	elements := l.Elements(o)
	for i := range elements {
		values = append(values, lower(&elements[i], t))
		if t == syntax.B128 {
			values = append(values, l.upperHalf(&elements[i]))
		}
	}
	return values
}

func (l *Lowering) upperHalf(o *syntax.Operand) Value {
	if o.Kind == syntax.Sink {
		return l.scratch()
	}
	if l.declaredType(o) != syntax.B128 {
		l.refuseOperand(o, "a .b128 register")
	}
	return Value{row: l.register(o).row + 1}
}

// isConstant reports whether an operand is a number, or a register that can only hold one number here.
func (l *Lowering) isConstant(o *syntax.Operand) bool {
	if o.Kind != syntax.Reg {
		return o.Kind == syntax.Int
	}
	pc, g := l.fn.onlyDefinition(o.Reg), l.fn.Graph
	if pc < 0 {
		return false
	}
	in, from, here := &l.fn.Code[pc], g.BlockOf[pc], g.BlockOf[l.pc]
	return in.Op == "mov" && in.Guard == nil && len(in.Operands) == 2 && in.Operands[1].Kind == syntax.Int &&
		in.Operands[0].Kind == syntax.Reg && in.Operands[0].Selector == "" && g.Dom.Dominates(from, here) && (from != here || pc < l.pc)
}

// onlyDefinition returns the one instruction that writes a register, or a negative number.
func (fn *Function) onlyDefinition(reg int32) int32 {
	const none, several = -1, -2
	if fn.definitions == nil {
		fn.definitions = slices.Repeat([]int32{none}, len(fn.Registers))
		for pc := range fn.Code {
			if len(fn.Code[pc].Operands) == 0 {
				continue
			}
			// Results come first. Taking a first operand that is only read for one errs on the safe side.
			fn.Code[pc].Operands[0].Walk(func(o *syntax.Operand) {
				if o.Kind == syntax.Reg && fn.definitions[o.Reg] == none {
					fn.definitions[o.Reg] = int32(pc)
				} else if o.Kind == syntax.Reg {
					fn.definitions[o.Reg] = several
				}
			})
		}
	}
	return fn.definitions[reg]
}
