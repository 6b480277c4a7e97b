package guess

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

func (f *frame) compute(in *ir.Instruction) {
	dst := &in.Operands[0]
	var args [4]value
	count := min(len(in.Operands)-1, len(args))
	for i := range count {
		args[i] = f.read(&in.Operands[i+1])
	}
	f.noteTypes(in, args[:count])
	if in.Op == op.Mov && dst.Kind == syntax.Vector && len(dst.Items) > 0 {
		size := int64(max(in.Type().Bytes()/len(dst.Items), 1))
		for i := range dst.Items {
			f.write(&dst.Items[i], part(args[0], int64(i)*size, size))
		}
		return
	}
	v := mix(args[:count]...)
	if in.Op == op.Mov || in.Op == op.Shfl {
		v = args[0]
		if in.Op == op.Shfl {
			v.form = nil
		}
	} else if in.Op == op.Selp {
		v = either(args[0], args[1])
	} else if !slices.ContainsFunc(in.Types, func(t syntax.Type) bool { return t.Class() == syntax.Float }) {
		v = f.arithmetic(in, args[0], args[1], args[2])
		v.form, v.tests = f.symbolic(in, args[:count]), union(args[0].tests, args[1].tests)
		if in.Op == op.Setp {
			v.tests = union(f.compare(in, args[0], args[1]), args[2].tests)
		}
	} else if in.Op.In(op.Setp, op.Min, op.Max, op.Abs) {
		v.mark(ordered)
	}
	if t, ok := floatType(in.Type()); ok {
		v.typ, v.typed = t, true
	}
	f.write(dst, v)
}

func (f *frame) arithmetic(in *ir.Instruction, a, b, c value) value {
	switch in.Op {
	case op.Cvt:
		if len(in.Types) == 2 && in.Types[0].Bits() < in.Types[1].Bits() && a.is != nil {
			return part(a, 0, int64(in.Types[0].Bytes()))
		}
		if len(in.Types) == 2 && in.Types[0].Bytes() < f.address.Size() && in.Types[1].Bytes() == f.address.Size() {
			a.terms = nil // arithmetic on an address's low bits does not make a number of its pointer
		}
		return a
	case op.Cvta:
		return f.convertAddress(in, a)
	case op.Add:
		return add(a, b)
	case op.Sub:
		v := sum(a, mix(b))
		if b.isConstant() {
			v = sum(a, value{constant: -b.constant})
		}
		return v
	case op.Mul, op.Mul24:
		if !in.Has(mod.Hi) {
			return product(a, b)
		}
	case op.Mad, op.Mad24:
		return add(product(a, b), c)
	case op.Shl, op.Shr:
		return shifted(in, a, b)
	case op.Or:
		// Compilers write an addition as or when they know that no bits meet.
		return add(a, b)
	case op.And:
		return masked(a, b)
	case op.Div, op.Rem:
		b.mark(stride | number)
		if a.axes != 0 {
			b.mark(divides)
		} else if b.isConstant() {
			a.dividedBy(b.constant)
		}
	case op.Setp, op.Set, op.Min, op.Max:
		f.compared(in, a, b)
		f.compared(in, b, a)
		if in.Op.In(op.Min, op.Max) {
			return either(a, b)
		}
		return unknown
	}
	return mix(a, b, c)
}

func (f *frame) convertAddress(in *ir.Instruction, a value) value {
	if a.place != nil || in.Space != syntax.Global {
		return a
	}
	if base := a.base(int64(f.address.Size())); base != nil {
		base.pointee()
	}
	return a
}

func add(a, b value) value {
	for _, pair := range [2][2]*value{{&a, &b}, {&b, &a}} {
		if pair[0].counter && pair[1].is != nil && !pair[1].counter {
			pair[1].is.roles |= steps
		}
	}
	return sum(a, b)
}

func shifted(in *ir.Instruction, a, by value) value {
	if by.isConstant() && in.Op == op.Shl {
		return scaled(a, 1<<(by.constant&63))
	}
	if by.isConstant() && a.is != nil && by.constant > 0 && by.constant*2 == a.is.size*8 && a.is.size == 8 {
		return part(a, 4, 4)
	}
	if by.isConstant() {
		a.dividedBy(1 << (by.constant & 31))
	}
	markCells(by.terms, shift)
	markCells(a.terms, number)
	return mix(a)
}

func masked(a, mask value) value {
	if mask.isConstant() && (mask.constant < 0 || a.is != nil && mask.constant == 1<<(8*a.is.size)-1) {
		return a // aligned, or a small integer widened
	}
	return mix(a, mask)
}

// compared notes what the comparison of a with other says of the inputs in a.
func (f *frame) compared(in *ir.Instruction, a, other value) {
	equality := in.Has(mod.Eq, mod.Ne)
	switch {
	case other.isIndex() && a.axes == 0 && !a.counter && len(other.terms) == 0, other.axes != 0 && a.axes == 0:
		for _, c := range a.inputs {
			c.roles |= limit
			if !other.counter || c.axes == 0 {
				c.axes |= other.axes
			}
			c.span = max(c.span, other.form.coefficientOf(f.unknowns.digitOf(3, 1, 0), monomial{}))
		}
	case equality:
		if a.is != nil {
			a.is.roles |= tested
		}
		if len(a.inputs) == 1 && other.isConstant() && other.constant < 16 {
			a.inputs[0].testedWith = max(a.inputs[0].testedWith, other.constant)
		}
	default:
		a.mark(ordered)
		if a.isIndex() && !other.isIndex() && len(other.inputs) > 0 {
			markCells(a.terms, start)
		}
	}
}

func floatType(t syntax.Type) (launch.Type, bool) {
	switch t {
	case syntax.F16, syntax.F16x2:
		return launch.F16, true
	case syntax.BF16, syntax.BF16x2:
		return launch.BF16, true
	case syntax.F32, syntax.F32x2, syntax.TF32:
		return launch.F32, true
	}
	return launch.F64, t == syntax.F64
}

// noteTypes learns the types of inputs that were loaded as mere bits from what is done to them.
func (f *frame) noteTypes(in *ir.Instruction, args []value) {
	source := in.Type()
	if len(in.Types) > 1 {
		source = in.Types[1]
	}
	t, isFloat := floatType(source)
	f.floats = f.floats || isFloat
	if in.Category == isa.Tensor && isFloat {
		f.matrix, f.matrixType = true, t
	}
	f.shuffles = f.shuffles || in.Op == op.Shfl
	f.warpGroups = f.warpGroups || in.Root == op.Wgmma
	f.clustered = f.clustered || in.Op == op.Mapa
	for i := range args {
		if c := args[i].is; c != nil && isFloat && !c.typed && c.size >= int64(t.Size()) {
			c.typ, c.typed = t, true
		}
	}
}
