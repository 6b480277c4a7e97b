package vector

import (
	"math"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/approx"
	"github.com/warpglass/warpglass/ptx/internal/numeric/approx/quadratic"
)

// These follow package approx on the bits of an f32, and scale by adding to its exponent field. The rare
// arguments that need other steps, such as subnormal ones, are left to the definition.

const (
	fractionBits = 23
	exponentUnit = 1 << fractionBits
	signBit      = 1 << 31
	oneBits      = 127 * exponentUnit
	infinityBits = 255 * exponentUnit
)

func (r recipe) approximate(x, y Operand) Operand {
	switch {
	case r.Op == op.Div:
		return r.doIn(r.flushing(), mulF32, x, r.reciprocal(y))
	case r.Op == op.Rcp:
		return r.reciprocal(x)
	case r.folded:
		return r.Refuse()
	}
	switch r.Op {
	case op.Rsqrt, op.Sqrt:
		return r.root(x)
	case op.Lg2:
		return r.logarithm(x)
	case op.Ex2:
		return r.power(x)
	case op.Sin, op.Cos:
		return r.sine(x)
	case op.Tanh:
		return r.tangent(x)
	}
	return r.Refuse()
}

// at evaluates a table, which is a package variable and so stays where it is. The sum is an f64.
func (b *Builder) at(segments []quadratic.Segment, position Operand) Operand {
	squared, address := b.rowOf(b.do(square, position)), uint64(uintptr(unsafe.Pointer(&segments[0])))
	b.emit(table, Op{a: b.rowOf(position), b: Row(address), c: Row(address >> 32), k: uint32(len(segments) - 1)})
	return b.produce(interpolate, Op{a: b.rowOf(position), b: squared, k: uint32(b.mode)})
}

// cutAt is at, cut to an f32.
func (b *Builder) cutAt(segments []quadratic.Segment, position Operand) Operand {
	return b.do(cutF64, b.at(segments, position))
}

// within tells where bits lie from low up to, but not including, high.
func (b *Builder) within(x Operand, low, high uint32) Operand {
	return b.do(greaterU32, Word(high-low), b.do(sub32, x, Word(low)))
}

func (b *Builder) magnitude(x Operand) Operand { return b.do(and32, x, Word(signBit-1)) }

// scale returns what multiplies an f32 by 2^n when it is added to its bits.
func scale(n int32) Operand { return Word(uint32(n << fractionBits)) }

func (r recipe) reciprocal(x Operand) Operand {
	r.require(r.within(r.magnitude(x), exponentUnit, 253*exponentUnit))
	if r.folded {
		return r.do(divF32, f32(1), x)
	}
	sum := r.cutAt(approx.Tables.Rcp, r.cut(r.do(add32, x, x), fractionBits+1))
	return r.do(sub32, r.do(add32, sum, scale(127-40)), r.do(and32, x, Word(signBit|infinityBits)))
}

func (r recipe) root(x Operand) Operand {
	zero := r.do(equal32, x, Word(0))
	r.require(r.do(orMasks, zero, r.within(x, exponentUnit, infinityBits)))
	unbiased := r.do(sub32, x, Word(oneBits))
	position, halved := r.cut(unbiased, fractionBits+1), r.do(left32, r.do(rightS32, unbiased, Word(fractionBits+1)), Word(fractionBits))
	if r.Op == op.Sqrt {
		return r.do(select32, x, r.do(add32, r.do(add32, r.cutAt(approx.Tables.Sqrt, position), scale(-40)), halved), zero)
	}
	sum := r.do(select32, f32(1<<40), r.cutAt(approx.Tables.Rsqrt, position), r.do(equal32, position, Word(0)))
	return r.do(select32, Word(infinityBits), r.do(sub32, r.do(add32, sum, scale(-40)), halved), zero)
}

func (r recipe) logarithm(x Operand) Operand {
	r.require(r.within(x, exponentUnit, infinityBits))
	exponent := r.do(f64OfS32, r.do(sub32, r.do(rightU32, x, Word(fractionBits)), Word(127)))
	sum := r.do(fmaF64, exponent, f64(1<<36), r.do(floorF64, r.do(mulF64, r.at(approx.Tables.Log2, r.cut(x, fractionBits)), f64(0.25))))
	sum = r.do(select64, r.do(addF64, sum, f64(1)), sum, r.do(lessF64, sum, f64(0)))
	return r.do(select32, f32(0), r.do(mulF32, r.do(cutF64, sum), f32(0x1p-36)), r.do(equal32, x, f32(1)))
}

func (r recipe) power(x Operand) Operand {
	r.require(r.not(unorderedF32, x, x))
	tiny := r.do(lessF32, x, f32(-126))
	if r.Has(mod.Ftz) {
		return r.do(select32, f32(0), r.unitPower(x), tiny)
	}
	// Below 2^-75 a root's square is zero, so the unit need not go further.
	root := r.unitPower(r.do(select32, r.do(maxF32, r.do(mulF32, x, f32(0.5)), f32(-100)), x, tiny))
	return r.do(mulF32, root, r.do(select32, root, f32(1), tiny))
}

// unitPower is for an x of at least -126.
func (r recipe) unitPower(x Operand) Operand {
	fixed := r.do(minS32, r.do(s32OfF32, r.do(mulF32, x, f32(exponentUnit))), Word(128*exponentUnit))
	fixed = r.do(sub32, fixed, r.do(minU32, r.cut(fixed, fractionBits), r.do(rightU32, fixed, Word(31))))
	sum := r.cutAt(approx.Tables.Exp2, r.cut(fixed, fractionBits))
	return r.do(add32, r.do(add32, sum, scale(-38)), r.do(and32, fixed, Word(signBit|infinityBits)))
}

func (r recipe) sine(x Operand) Operand {
	size := r.magnitude(x)
	r.require(r.do(greaterS32, Word(infinityBits), size))
	turns := r.do(mulDownF32, size, f32(1/(2*math.Pi)))
	fixed := r.do(s32OfF32, r.do(mulF32, r.do(subF32, turns, r.do(truncateF32, turns)), f32(4*exponentUnit)))
	if r.Op == op.Cos {
		fixed = r.do(add32, fixed, Word(exponentUnit))
	}
	mirrored, sign := r.do(rightS32, r.do(left32, fixed, Word(8)), Word(31)), r.do(left32, fixed, Word(7))
	if r.Op == op.Sin {
		sign = r.do(xor32, sign, x)
	}
	sum := r.cutAt(approx.Tables.Sin, r.cut(r.do(xor32, fixed, mirrored), fractionBits))
	return r.do(mulF32, sum, r.do(blend32, sign, f32(0x1p-37), Word(signBit)))
}

func (r recipe) tangent(x Operand) Operand {
	const first, binades = 127 + quadratic.FirstTanhExponent, len(quadratic.TanhBinades)
	r.only(mod.Approx)
	r.require(r.not(unorderedF32, x, x))
	size := r.magnitude(x)
	exponent := r.do(rightU32, size, Word(fractionBits))
	// Each binade's first position, with the shift of its fractions in the low bits, which are free.
	binade := r.do(permute32, eachLane(func(i int) uint32 {
		binade := quadratic.TanhBinades[i%binades]
		return uint32(binade.First)<<quadratic.Bits | uint32(6-binade.Bits)
	}), r.do(sub32, exponent, Word(first)))
	position := r.do(add32, r.do(and32, binade, Word(allOnes&^7)), r.do(rightU32, r.cut(x, fractionBits), r.cut(binade, 3)))
	factor := r.do(left32, r.do(sub32, r.do(minU32, exponent, Word(126)), Word(38)), Word(fractionBits))
	result := r.do(mulF32, r.cutAt(approx.Tables.Tanh, position), factor)
	result = r.do(select32, size, result, r.do(greaterS32, Word(first), exponent))
	result = r.do(select32, result, f32(1), r.do(greaterS32, Word(first+uint32(binades)), exponent))
	return r.do(blend32, x, result, Word(signBit))
}
