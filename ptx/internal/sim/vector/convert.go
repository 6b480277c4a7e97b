package vector

import (
	"math"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
)

func isInteger(t syntax.Type) bool {
	return (t.Class() == syntax.Signed || t.Class() == syntax.Unsigned) && t.Bits() >= 8 && t.String()[len(t.String())-2] != 'x'
}

func (r recipe) convert(x, y Operand) Operand {
	if len(r.Types) != 2 {
		return r.Refuse()
	}
	switch to, from := r.Types[0], r.Types[1]; {
	case isInteger(to) && isInteger(from):
		r.only()
		if to.Bits() < from.Bits() {
			return r.As(Register{x, from.Bits()}, to)
		}
		return r.extend(x, from.Bits(), to.Bits(), isSigned(from))
	case isInteger(from):
		return r.integerToFloat(x, to, from)
	case isInteger(to):
		return r.floatToInteger(x, to, from)
	default:
		return r.betweenFloats(x, y, to, from)
	}
}

// wholeBias is the f64 whose last bits hold, as they are, any whole number below 2^51 that is added to it.
const wholeBias = 0x1.8p52

// exactly turns an integer of 32 or 64 bits into an f64. It leaves those of 2^51 and more to the definition.
func (b *Builder) exactly(x Operand, t syntax.Type) Operand {
	if t.Bits() < 64 {
		return b.do(either(isSigned(t), f64OfS32, f64OfU32), x)
	}
	if isSigned(t) {
		b.require(b.do(greaterU64, Long(1<<52-1), b.do(add64, x, Long(1<<51-1))))
	} else {
		b.require(b.do(greaterU64, Long(1<<51), x))
	}
	return b.do(subF64, b.do(add64, x, f64(wholeBias)), f64(wholeBias))
}

// integerOf turns a whole f64 below 2^51 into a 64-bit integer.
func (b *Builder) integerOf(x Operand) Operand {
	return b.do(sub64, b.do(addF64, x, f64(wholeBias)), f64(wholeBias))
}

func (r recipe) integerToFloat(x Operand, to, from syntax.Type) Operand {
	r.only(mod.Rn, mod.Rz, mod.Rm, mod.Rp, mod.Ftz)
	n, signed := from.Bits(), isSigned(from)
	x = r.extend(x, n, max(n, 32), signed)
	switch {
	case to == syntax.F64 && n == 64:
		high, low := r.do(either(signed, f64OfS32, f64OfU32), r.do(high64, x)), r.do(f64OfU32, r.do(low64, x))
		return r.doIn(r.rounding(), fmaF64, high, f64(1<<32), low)
	case to == syntax.F64:
		return r.exactly(x, from)
	case to == syntax.F32 && (n < 32 || n == 32 && signed):
		return r.doIn(r.rounding(), f32OfS32, x)
	case to == syntax.F32 && n == 32:
		return r.doIn(r.rounding(), f32OfU32, x)
	case to == syntax.F32:
		return r.doIn(r.rounding(), f32OfF64, r.exactly(x, from))
	}
	return r.Refuse()
}

// whole rounds an f32 or an f64 to a whole number, as the instruction says.
func (r recipe) whole(x Operand, t syntax.Type) Operand {
	kernels := either(t == syntax.F64, []kernel{truncateF64, floorF64, ceilingF64, nearestF64}, []kernel{truncateF32, floorF32, ceilingF32, nearestF32})
	return r.do(kernels[either(r.Has(mod.Rzi), 0, either(r.Has(mod.Rmi), 1, either(r.Has(mod.Rpi), 2, 3)))], x)
}

func (r recipe) floatToInteger(x Operand, to, from syntax.Type) Operand {
	r.only(mod.Rni, mod.Rzi, mod.Rmi, mod.Rpi, mod.Sat, either(from == syntax.F32, mod.Ftz, mod.Sat))
	switch {
	case from == syntax.F32 && to == syntax.S32 && r.Has(mod.Rzi):
		return r.do(s32OfF32, x)
	case from == syntax.F32 && to == syntax.S32:
		return r.do(s32OfF32, r.whole(r.flush(x), from))
	case from == syntax.F32:
		x = r.do(f64OfF32, r.flush(x))
	case from != syntax.F64:
		return r.Refuse()
	}
	n := to.Bits() - either(isSigned(to), 1, 0)
	x = r.do(maxF64, r.whole(x, syntax.F64), f64(either(isSigned(to), -math.Ldexp(1, n), 0)))
	if to.Bits() == 64 {
		r.require(r.do(lessF64, r.do(and64, x, Long(1<<63-1)), f64(1<<51)))
		return r.integerOf(x)
	}
	return r.cut(r.do(low64, r.integerOf(r.do(minF64, x, f64(math.Ldexp(1, n)-1)))), to.Bits())
}

func (r recipe) betweenFloats(x, y Operand, to, from syntax.Type) Operand {
	integral := r.Has(mod.Rni, mod.Rzi, mod.Rmi, mod.Rpi)
	switch {
	case to == syntax.F32 && from == to:
		r.only(mod.Rni, mod.Rzi, mod.Rmi, mod.Rpi, mod.Ftz, mod.Sat)
		x = r.flush(x)
		if integral {
			x = r.whole(x, to)
		}
		return r.in(r.flushing(), func() Operand { return r.saturate(x) })
	case to == syntax.F64 && from == to && integral:
		r.only(mod.Rni, mod.Rzi, mod.Rmi, mod.Rpi)
		return r.whole(x, to)
	case to == syntax.F64 && from == syntax.F32:
		r.only(mod.Ftz)
		return r.do(f64OfF32, r.flush(x))
	case to == syntax.F32 && from == syntax.F64:
		r.only(mod.Rn, mod.Rz, mod.Rm, mod.Rp, mod.Ftz)
		return r.doIn(r.rounding()|r.flushing(), f32OfF64, x)
	case to == syntax.F32 && (from == syntax.F16 || from == syntax.BF16):
		r.only()
		return r.single(x, from)
	case from != syntax.F32:
	case to == syntax.TF32 && r.Has(mod.Rna):
		r.only(mod.Rna)
		return r.do(and32, r.do(select32, x, r.do(add32, x, Word(1<<12)), r.do(unorderedF32, x, x)), Word(allOnes>>13<<13))
	case to == syntax.F16 || to == syntax.BF16:
		r.only(mod.Rn, mod.Rz, mod.Rm, mod.Rp)
		return r.half(x, to, r.rounding())
	case to == syntax.F16x2 || to == syntax.BF16x2:
		r.only(mod.Rn, mod.Rz)
		return r.pack(r.half(y, to, r.rounding()), r.half(x, to, r.rounding()))
	}
	return r.Refuse()
}
