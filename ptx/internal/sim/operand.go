package sim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

// constant is a row that stays the same all through a launch.
type constant struct {
	at   Value
	fill func(k *Launch, row packed)
}

// constantKey is a number, or a variable's address plus a number, cut to some bits.
type constantKey struct {
	variable *syntax.Variable
	value    uint64
	keep     uint64
}

// staticRow returns a new row in the function's instance.
func (b *builder) staticRow(t syntax.Type) Value {
	v := Value{offset: uint32(b.fn.staticBytes), static: 1, high: valueOf(t).high}
	b.fn.staticBytes += v.bytes()
	return v
}

// Constant returns a row that holds one value in every lane.
func (l *Lowering) Constant(value uint32) Value { return l.constant(nil, uint64(value), syntax.U32) }

func (b *builder) constant(variable *syntax.Variable, value uint64, t syntax.Type) Value {
	key := constantKey{variable, value, widthMask(cmp.Or(t.Bits(), 64))}
	if _, known := b.constants[key]; !known {
		b.constants[key] = b.staticRow(t)
		b.fn.constants = append(b.fn.constants, constant{b.constants[key], func(k *Launch, row packed) {
			value := value
			if a := k.variableOf[variable]; a != nil {
				value += a.Address
			}
			row.fill(value&key.keep, AllLanes)
		}})
	}
	return b.constants[key]
}

// scratch returns a row for values of a type, which lasts for one execution of the instruction.
func (l *Lowering) scratch(t syntax.Type) Value {
	width := valueOf(t).high / 4
	if l.scratchUsed[width] == len(l.scratchRows[width]) {
		l.scratchRows[width] = append(l.scratchRows[width], l.staticRow(t))
	}
	l.scratchUsed[width]++
	return l.scratchRows[width][l.scratchUsed[width]-1]
}

// computed returns a row that is filled just before the instruction runs.
func (l *Lowering) computed(t syntax.Type, compute func(x *Exec, row packed)) Value {
	v := l.scratch(t)
	l.prologue = append(l.prologue, func(x *Exec, _ uint32) { compute(x, x.row(v)) })
	return v
}

func (l *Lowering) declaredType(o *syntax.Operand) syntax.Type {
	if o == nil || !o.UsesRegister() {
		return syntax.NoType
	}
	return l.fn.Registers[o.Reg].Decl.Type
}

// register returns the row or the mask that holds a register. For a sink, or nil, it returns a scratch row.
func (l *Lowering) register(o *syntax.Operand) Value {
	if o == nil || o.Kind == syntax.Sink {
		return l.scratch(syntax.B64)
	}
	if o.Kind != syntax.Reg {
		l.refuseOperand(o, "a register")
	}
	return l.registerIn(o)
}

// registerIn is register for any operand that uses one, such as an address.
func (l *Lowering) registerIn(o *syntax.Operand) Value {
	decl, element := l.fn.Registers[o.Reg].Decl, 0
	if decl.Vector > 1 && len(o.Selector) == 1 {
		element = max(strings.Index("xyzw", o.Selector), strings.Index("rgba", o.Selector))
	}
	if element < 0 || element >= max(decl.Vector, 1) {
		l.refuseOperand(o, "an element of its vector")
	}
	return l.fn.registers[o.Reg].part(element * rowsOf(decl.Type))
}

func (l *Lowering) refuseOperand(o *syntax.Operand, wanted string) {
	if o.Kind == syntax.Undeclared || o.Kind == syntax.Address && o.Base == syntax.Undeclared {
		l.Refusef("%s is not declared", o.Name)
	}
	l.Refusef("%.40s is not %s", l.program.Module.Source.Slice(o.Span), wanted)
}

// Source lowers an operand that is read as a type. A predicate gives 0 and 1, with any ! applied.
func (l *Lowering) Source(o *syntax.Operand, t syntax.Type) Value { return l.source(o, t, o.Not) }

func (l *Lowering) source(o *syntax.Operand, t syntax.Type, negate bool) Value {
	invert := uint64(bit(negate))
	if read := l.uniform(o); read != nil {
		return l.computed(t, func(x *Exec, row packed) { row.fill(read(x)^invert, AllLanes) })
	}
	switch o.Kind {
	case syntax.Int, syntax.Float32, syntax.Float64:
		return l.constant(nil, alu.Immediate(o, t)^invert, t)
	case syntax.FuncRef:
		return l.constant(nil, l.program.functionAddress(o.Func), t)
	case syntax.Symbol:
		return l.constant(o.Var, o.Value, t)
	case syntax.Special:
		return l.laneSpecial(o, t)
	case syntax.Reg:
	default:
		l.refuseOperand(o, "a value")
	}
	v := l.register(o)
	switch {
	case v.isMask:
		return l.computed(syntax.B32, func(x *Exec, row packed) {
			mask, lanes := *x.pred(v)^-uint32(invert), (*[WarpSize]uint32)(row.first)
			for lane := range lanes {
				lanes[lane] = mask >> lane & 1
			}
		})
	case o.Value != 0:
		offset, keep := o.Value, widthMask(l.declaredType(o).Bits())
		return l.computed(l.declaredType(o), func(x *Exec, row packed) {
			for lane := range WarpSize {
				row.set(lane, (x.row(v).get(lane)+offset)&keep)
			}
		})
	}
	return v
}

// uniform returns how to read an operand that is the same across a warp and yet no constant, or nil.
func (l *Lowering) uniform(o *syntax.Operand) func(x *Exec) uint64 {
	switch {
	case o.Kind == syntax.Special:
		return warpSpecial(o.Name, axisOf(o.Selector))
	case o.Kind == syntax.Symbol && l.inFrame(o.Var):
		address := l.frameAddress(o)
		return func(x *Exec) uint64 { return address.in(x.Frame) }
	case o.Kind == syntax.Symbol && o.Var.Space == syntax.Shared && l.program.paired:
		// On a GPU every shared address holds its block's rank, and kernels that work in pairs compute with that.
		return func(x *Exec) uint64 { return withRank(x.Launch.variableOf[o.Var].Address, x.Block.Rank) + o.Value }
	}
	return nil
}

// Dest lowers an operand that is written. Write each value zero-extended from the register's
// width, and a predicate as 0 or 1.
func (l *Lowering) Dest(o *syntax.Operand, _ syntax.Type) Value {
	v := l.register(o)
	if !v.isMask {
		return v
	}
	staged := l.scratch(syntax.B32)
	l.epilogue = append(l.epilogue, func(x *Exec, mask uint32) { setPredicate(x.pred(v), x.row(staged).odd(), mask) })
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
	} else if o.Kind == syntax.Special && o.Selector == "" && l.Vector == 4 {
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
		return l.scratch(syntax.B64)
	}
	if l.declaredType(o) != syntax.B128 {
		l.refuseOperand(o, "a .b128 register")
	}
	return l.register(o).part(1)
}

// isConstant reports whether an operand is a number, or a register that can only hold one number here.
func (l *Lowering) isConstant(o *syntax.Operand) bool {
	if o.Kind != syntax.Reg {
		return o.Kind == syntax.Int
	}
	pc, g := l.onlyDefinition(o.Reg), l.fn.Graph
	if pc < 0 {
		return false
	}
	in, from, here := &l.fn.Decoded.Code[pc], g.BlockOf[pc], g.BlockOf[l.pc]
	return in.Op == op.Mov && in.Guard == nil && len(in.Operands) == 2 && in.Operands[1].Kind == syntax.Int &&
		ir.IsPlainRegister(&in.Operands[0]) && g.Dom.Dominates(from, here) && (from != here || pc < l.pc)
}

// onlyDefinition returns the one instruction that writes a register, or a negative number.
func (b *builder) onlyDefinition(reg int32) int32 {
	const none, several = -1, -2
	if b.definitions == nil {
		b.definitions = slices.Repeat([]int32{none}, b.fn.Decoded.RegisterCount())
		for pc, in := range b.fn.Decoded.Code {
			for _, written := range in.Defs {
				if b.definitions[written] == none {
					b.definitions[written] = int32(pc)
				} else {
					b.definitions[written] = several
				}
			}
		}
	}
	return b.definitions[reg]
}
