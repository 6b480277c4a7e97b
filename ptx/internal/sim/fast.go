package sim

import (
	"math"
	"strings"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

//go:generate go run ./unroll

// The commonest instructions have fast paths here and in unrolled.go. Package alu stays their
// definition, and a test compares the two.

// fastForm is a fast path and the types of its result and sources.
type fastForm struct {
	bind  func(fastOperands) RunFunc
	types []syntax.Type
}

type fastOperands struct {
	d, a, b, c rowRef
	k          uint32 // a constant b; for a comparison, all ones to negate it
}

// rowRef is a Value that gives its row without a branch or a bounds check.
type rowRef struct {
	first  **Row
	offset uintptr
}

func (r rowRef) row() *Row { return (*Row)(unsafe.Add(unsafe.Pointer(*r.first), r.offset)) }

func (l *Lowering) ref(v Value) rowRef {
	if v.fixed != nil {
		return rowRef{first: &v.fixed}
	}
	return rowRef{&l.kernel.machine.exec.first, uintptr(v.row) * rowBytes}
}

// Views of a row, on a little-endian host. A 32-bit view leaves the upper halves alone: they are zero.
func asU32(row *Row) *[2 * WarpSize]uint32  { return (*[2 * WarpSize]uint32)(unsafe.Pointer(row)) }
func asS32(row *Row) *[2 * WarpSize]int32   { return (*[2 * WarpSize]int32)(unsafe.Pointer(row)) }
func asF32(row *Row) *[2 * WarpSize]float32 { return (*[2 * WarpSize]float32)(unsafe.Pointer(row)) }
func asU64(row *Row) *Row                   { return row }
func asS64(row *Row) *[WarpSize]int64       { return (*[WarpSize]int64)(unsafe.Pointer(row)) }

func canonical(f float32) float32 {
	if f != f {
		return math.Float32frombits(0x7fffffff)
	}
	return f
}

func canonicalise(row *[2 * WarpSize]float32) {
	for lane := range WarpSize {
		row[2*lane] = canonical(row[2*lane])
	}
}

// fastArithmetic returns the instruction's fast path, or nil.
func (l *Lowering) fastArithmetic() RunFunc {
	if l.kernel.machine.withoutFastPaths {
		return nil
	}
	t := l.Type()
	switch {
	case t == syntax.Pred:
		return l.fastPredicateLogic()
	case l.Op == "setp":
		return l.fastComparison()
	case l.Op == "mov" && len(l.Modifiers) == 1 && t.Bits() <= 64:
		return l.bindFast(fastForm{func(o fastOperands) RunFunc { return moveRun(o.d, o.a) }, []syntax.Type{t, t}}, 0)
	case l.Text == "fma.rn.f32" || l.Text == "mad.rn.f32":
		return l.bindFast(fastForm{func(o fastOperands) RunFunc {
			l.op.fused = &o
			return fusedF32(o)
		}, []syntax.Type{t, t, t, t}}, 0)
	case l.Text == "fma.rn.f64" || l.Text == "mad.rn.f64":
		return l.bindFast(fastForm{fusedF64, []syntax.Type{t, t, t, t}}, 0)
	}
	if form := fastFormByConstant(l.Text); form.bind != nil && len(l.Operands) == 3 && l.Operands[2].Kind == syntax.Int {
		k := uint32(l.Operands[2].Value)
		if isShift := strings.HasPrefix(l.Op, "sh"); !isShift || k < uint32(t.Bits()) {
			return l.bindFast(form, k)
		}
	}
	return l.bindFast(fastFormOf(l.Text), 0)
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
		case t == syntax.Pred, o.Kind == syntax.Special && t.Bits() < 64 && (t.Bits() < 32 || strings.HasPrefix(o.Name, "%clock") || strings.HasPrefix(o.Name, "%global")):
			return false
		}
	}
	return true
}

func (l *Lowering) fastOperands(types []syntax.Type) fastOperands {
	var values [4]rowRef
	for i, t := range types {
		if i == 0 || t == syntax.Pred {
			values[i] = l.ref(l.register(&l.Operands[i]))
		} else {
			values[i] = l.ref(l.Source(&l.Operands[i], t))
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

// moveRun stays out of line, or the calls within its closure would not be inlined.
//
//go:noinline
func moveRun(d, a rowRef) RunFunc {
	return func(_ *Exec, mask uint32) { copyLanes(d.row(), a.row(), mask) }
}

// fastComparison makes each test from <, <= or ==, by swapping the sources and negating the result.
func (l *Lowering) fastComparison() RunFunc {
	if len(l.Modifiers) != 2 {
		return nil
	}
	test, t := l.Modifiers[0], l.Modifiers[1]
	recipes := integerTests
	if l.Type().Class() == syntax.Float {
		recipes = floatTests
	} else if (test == "eq" || test == "ne") && l.Type() != syntax.NoType {
		t = "u" + t[1:]
	}
	for _, recipe := range recipes {
		form := fastFormOf("setp." + recipe.base + "." + t)
		if recipe.test != test || form.bind == nil || !l.plainOperands(form.types) {
			continue
		}
		o := l.fastOperands(form.types)
		if o.k = -bit(recipe.negate); recipe.swap {
			o.a, o.b = o.b, o.a
		}
		return form.bind(o)
	}
	return nil
}

type testRecipe struct {
	test, base   string
	swap, negate bool
}

var (
	integerTests = []testRecipe{
		{"eq", "eq", false, false}, {"ne", "eq", false, true},
		{"lt", "lt", false, false}, {"ge", "lt", false, true}, {"gt", "lt", true, false}, {"le", "lt", true, true},
	}
	floatTests = []testRecipe{
		{"eq", "eq", false, false}, {"neu", "eq", false, true},
		{"lt", "lt", false, false}, {"geu", "lt", false, true}, {"gt", "lt", true, false}, {"leu", "lt", true, true},
		{"le", "le", false, false}, {"gtu", "le", false, true}, {"ge", "le", true, false}, {"ltu", "le", true, true},
	}
)

// fastPredicateLogic works on whole masks, by the truth table of the operation.
func (l *Lowering) fastPredicateLogic() RunFunc {
	var both, differing, invert uint32
	types := []syntax.Type{syntax.Pred, syntax.Pred, syntax.Pred}
	switch l.Op {
	case "and":
		both = AllLanes
	case "or":
		both, differing = AllLanes, AllLanes
	case "xor":
		differing = AllLanes
	case "mov", "not":
		both, invert, types = AllLanes, -bit(l.Op == "not"), types[:2]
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
	return func(_ *Exec, mask uint32) {
		a, b := uint32(o.a.row()[0]), uint32(o.b.row()[0])
		setPredicate(o.d.row(), (a&b&both|(a^b)&differing)^invert, mask)
	}
}

// fusedF32 computes in double precision, which is right unless that lands on a tie.
// If it were inlined, the calls within its closure would not be.
//
//go:noinline
func fusedF32(o fastOperands) RunFunc {
	staged, inPlace := new(Row), o.d == o.a || o.d == o.b || o.d == o.c
	return func(_ *Exec, mask uint32) {
		d, a, b, c := o.d.row(), o.a.row(), o.b.row(), o.c.row()
		if mask == AllLanes {
			if inPlace && fusedAwayFromTies(asF32(staged), asF32(a), asF32(b), asF32(c)) {
				copyAll(d, staged)
			} else if inPlace || !fusedAwayFromTies(asF32(d), asF32(a), asF32(b), asF32(c)) {
				exact.FMA32Row(d, a, b, c)
			}
			return
		}
		for ; mask != 0; mask &= mask - 1 {
			lane := FirstLane(mask)
			d[lane] = exact.Bits32(exact.FMA32(exact.Float32(a[lane]), exact.Float32(b[lane]), exact.Float32(c[lane])))
		}
	}
}

//go:noinline
func fusedF64(o fastOperands) RunFunc {
	return func(_ *Exec, mask uint32) {
		d, a, b, c := o.d.row(), o.a.row(), o.b.row(), o.c.row()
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
