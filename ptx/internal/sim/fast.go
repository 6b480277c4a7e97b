package sim

import (
	"math"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

//go:generate go run ./unroll

// The commonest instructions have fast paths here and in unrolled.go. Package alu stays their
// definition, and a test compares the two.

// spelling is an instruction with at most one modifier and two types.
type spelling struct {
	code        op.Code
	modifier    mod.Modifier
	first, last syntax.Type
	byConstant  bool // its second source is a number
}

// fastForm is a fast path and the types of its result and sources.
type fastForm struct {
	bind  func(fastOperands) RunFunc
	types []syntax.Type
}

type fastOperands struct {
	d, a, b, c Value
	k          uint32 // a constant b; for a comparison, all ones to negate it
}

func canonical(f float32) float32 {
	if f != f {
		return math.Float32frombits(0x7fffffff)
	}
	return f
}

func canonicalise(row *[WarpSize]float32) {
	for lane, f := range row {
		row[lane] = canonical(f)
	}
}

// fastArithmetic returns the instruction's fast path, or nil.
func (l *Lowering) fastArithmetic() RunFunc {
	if l.program.withoutFastPaths || l.Unknown != "" || len(l.Modifiers) > 1 || len(l.Types) == 0 || len(l.Types) > 1+int(bit(l.Op == op.Cvt)) {
		return nil
	}
	t := l.Type()
	s := spelling{code: l.Op, first: t, last: l.Types[len(l.Types)-1]}
	if len(l.Modifiers) > 0 {
		s.modifier = l.Modifiers[0]
	}
	switch fused := l.Op.In(op.Fma, op.Mad) && s.modifier == mod.Rn; {
	case t == syntax.Pred:
		return l.fastPredicateLogic()
	case l.Op == op.Setp:
		return l.fastComparison(s)
	case l.Op == op.Mov && s.modifier == mod.None && t.Bits() <= 64:
		return l.fastMove(t)
	case fused && t == syntax.F32:
		return l.bindFast(fastForm{l.fusedF32, []syntax.Type{t, t, t, t}}, 0)
	case fused && t == syntax.F64:
		return l.bindFast(fastForm{fusedF64, []syntax.Type{t, t, t, t}}, 0)
	}
	var k uint32
	if l.Op.In(op.Shl, op.Shr) && len(l.Operands) == 3 && l.Operands[2].Kind == syntax.Int {
		k = uint32(l.Operands[2].Value)
		s.byConstant = k < uint32(t.Bits())
	}
	return l.bindFast(fastFormOf(s), k)
}

// plainOperands reports whether the operands are undecorated scalars of just these widths.
func (l *Lowering) plainOperands(types []syntax.Type) bool {
	if len(l.Operands) != len(types) || l.Operands[0].Kind != syntax.Reg {
		return false
	}
	for i, t := range types {
		switch o := &l.Operands[i]; {
		case o.Not || o.Minus || len(l.Elements(o)) != 1 || o.Kind == syntax.Vector:
			return false
		case o.Kind == syntax.Reg:
			if l.declaredType(o).Bits() != t.Bits() || len(o.Selector) > 1 {
				return false
			}
		case t == syntax.Pred, o.Kind == syntax.Special && t.Bits() < 32:
			return false
		}
	}
	return true
}

func (l *Lowering) fastOperands(types []syntax.Type) fastOperands {
	var values [4]Value
	for i, t := range types {
		if i == 0 || t == syntax.Pred {
			values[i] = l.register(&l.Operands[i])
		} else {
			values[i] = l.Source(&l.Operands[i], t)
		}
	}
	return fastOperands{d: values[0], a: values[1], b: values[2], c: values[3]}
}

func (l *Lowering) bindFast(form fastForm, k uint32) RunFunc {
	if form.bind == nil || !l.plainOperands(form.types) {
		return nil
	}
	operands := l.fastOperands(form.types)
	operands.k = k
	return form.bind(operands)
}

func (l *Lowering) fastMove(t syntax.Type) RunFunc {
	if !l.plainOperands([]syntax.Type{t, t}) {
		return nil
	}
	d := l.register(&l.Operands[0])
	if read := l.uniform(&l.Operands[1]); read != nil {
		return func(x *Exec, mask uint32) { x.row(d).fill(read(x), mask) }
	}
	return moveRun(d, l.Source(&l.Operands[1], t))
}

// moveRun stays out of line, or the calls within its closure would not be inlined.
//
//go:noinline
func moveRun(d, a Value) RunFunc {
	if !d.wide() && !a.wide() {
		return fastFormOf(spelling{code: op.Mov, first: syntax.B32, last: syntax.B32}).bind(fastOperands{d: d, a: a})
	}
	return func(x *Exec, mask uint32) { x.row(d).copy(x.row(a), mask) }
}

// fastComparison makes each test from <, <= or ==, by swapping the sources and negating the result.
func (l *Lowering) fastComparison(s spelling) RunFunc {
	recipes := integerTests
	if s.first.Class() == syntax.Float {
		recipes = floatTests
	}
	for _, recipe := range recipes {
		form := fastFormOf(spelling{code: op.Setp, modifier: recipe.base, first: s.first, last: s.last})
		if recipe.test != s.modifier || form.bind == nil || !l.plainOperands(form.types) {
			continue
		}
		o := l.fastOperands(form.types)
		o.k = -bit(recipe.negate)
		if recipe.swap {
			o.a, o.b = o.b, o.a
		}
		return form.bind(o)
	}
	return nil
}

type testRecipe struct {
	test, base   mod.Modifier
	swap, negate bool
}

var (
	integerTests = []testRecipe{
		{mod.Eq, mod.Eq, false, false}, {mod.Ne, mod.Eq, false, true},
		{mod.Lt, mod.Lt, false, false}, {mod.Ge, mod.Lt, false, true}, {mod.Gt, mod.Lt, true, false}, {mod.Le, mod.Lt, true, true},
	}
	floatTests = []testRecipe{
		{mod.Eq, mod.Eq, false, false}, {mod.Neu, mod.Eq, false, true},
		{mod.Lt, mod.Lt, false, false}, {mod.Geu, mod.Lt, false, true}, {mod.Gt, mod.Lt, true, false}, {mod.Leu, mod.Lt, true, true},
		{mod.Le, mod.Le, false, false}, {mod.Gtu, mod.Le, false, true}, {mod.Ge, mod.Le, true, false}, {mod.Ltu, mod.Le, true, true},
	}
)

// fastPredicateLogic works on whole masks, by the truth table of the operation.
func (l *Lowering) fastPredicateLogic() RunFunc {
	var both, differing, invert uint32
	types := []syntax.Type{syntax.Pred, syntax.Pred, syntax.Pred}
	switch l.Op {
	case op.And:
		both = AllLanes
	case op.Or:
		both, differing = AllLanes, AllLanes
	case op.Xor:
		differing = AllLanes
	case op.Mov, op.Not:
		both, invert, types = AllLanes, -bit(l.Op == op.Not), types[:2]
	default:
		return nil
	}
	if !l.plainOperands(types) {
		return nil
	}
	o := l.fastOperands(types)
	if len(types) == 2 {
		o.b = o.a
	}
	return func(x *Exec, mask uint32) {
		a, b := *x.pred(o.a), *x.pred(o.b)
		setPredicate(x.pred(o.d), (a&b&both|(a^b)&differing)^invert, mask)
	}
}

// fusedF32 computes in double precision, which is right unless that lands on a tie.
func (l *Lowering) fusedF32(o fastOperands) RunFunc {
	staged := o.d
	if o.d == o.a || o.d == o.b || o.d == o.c {
		staged = l.scratch(syntax.F32)
	}
	return func(x *Exec, mask uint32) {
		d, a, b, c := x.f32(o.d), x.f32(o.a), x.f32(o.b), x.f32(o.c)
		switch {
		case mask != AllLanes:
			for ; mask != 0; mask &= mask - 1 {
				lane := FirstLane(mask)
				d[lane] = canonical(exact.FMA32(a[lane], b[lane], c[lane]))
			}
		case !fusedAwayFromTies(x.f32(staged), a, b, c):
			exact.FMA32Row(x.u32(o.d), x.u32(o.a), x.u32(o.b), x.u32(o.c))
		case staged.static != 0:
			copyPairs((*pairs)(x.at(o.d)), (*pairs)(x.at(staged)))
		}
	}
}

func fusedF64(o fastOperands) RunFunc {
	return func(x *Exec, mask uint32) {
		d, a, b, c := x.u64(o.d), x.u64(o.a), x.u64(o.b), x.u64(o.c)
		if mask == AllLanes {
			exact.FMA64Row(d, a, b, c)
			return
		}
		for ; mask != 0; mask &= mask - 1 {
			lane := FirstLane(mask)
			d[lane] = exact.FMA64(a[lane], b[lane], c[lane])
		}
	}
}
