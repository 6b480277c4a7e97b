package vector

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

var integerTypes = []syntax.Type{
	syntax.B16, syntax.U16, syntax.S16, syntax.B32, syntax.U32, syntax.S32, syntax.B64, syntax.U64, syntax.S64,
}

func (r recipe) integer(x, y, z, w Operand) Operand {
	t := r.Type()
	n, signed := t.Bits(), isSigned(t)
	r.only(mod.Lo, mod.Hi, mod.Wide, mod.L, mod.R, mod.Wrap, mod.Clamp)
	sized := func(narrow, wide kernel) kernel { return either(n == 64, wide, narrow) }
	number := func(x Operand) Operand { return r.extend(x, n, max(n, 32), signed) }
	zero, ones := Long(0), Long(1<<n-1|either[uint64](n < 64, (1<<n-1)<<32, 0))
	switch r.Op {
	case op.Add:
		return r.cut(r.do(sized(add32, add64), x, y), n)
	case op.Sub:
		return r.cut(r.do(sized(sub32, sub64), x, y), n)
	case op.Neg:
		return r.cut(r.do(sized(sub32, sub64), zero, x), n)
	case op.And:
		return r.do(sized(and32, and64), x, y)
	case op.Or:
		return r.do(sized(or32, or64), x, y)
	case op.Xor:
		return r.do(sized(xor32, xor64), x, y)
	case op.Not:
		return r.do(sized(xor32, xor64), x, ones)
	case op.Shl:
		return r.cut(r.do(sized(left32, left64), x, y), n)
	case op.Shr:
		return r.cut(r.do(either(signed, sized(rightS32, rightS64), sized(rightU32, rightU64)), number(x), y), n)
	case op.Min, op.Max:
		return r.cut(r.extremum(r.Op == op.Max, number(x), number(y)), n)
	case op.Abs:
		x = number(x)
		return r.cut(r.extremum(true, x, r.do(sized(sub32, sub64), zero, x)), n)
	case op.Mul, op.Mad:
		return r.multiply(x, y, z)
	case op.Div, op.Rem:
		return r.divide(number(x), number(y))
	}
	if n != 32 {
		return r.Refuse()
	}
	return r.bitwise(x, y, z, w)
}

func (r recipe) extremum(largest bool, x, y Operand) Operand {
	signed := isSigned(r.Type())
	if r.Type().Bits() < 64 {
		return r.do(either(largest, either(signed, maxS32, maxU32), either(signed, minS32, minU32)), x, y)
	}
	return r.do(select64, either(largest, x, y), either(largest, y, x), r.do(either(signed, greaterS64, greaterU64), x, y))
}

func (r recipe) multiply(x, y, z Operand) Operand {
	n := r.Type().Bits()
	if r.Op == op.Mad && r.Has(mod.Lo) && n <= 32 {
		return r.cut(r.do(madLow32, x, y, z), n)
	}
	product := r.product(x, y)
	if r.Has(mod.Wide) {
		n *= 2
	}
	if r.Op == op.Mad {
		product = r.do(either(n == 64, add64, add32), product, z)
	}
	return r.cut(product, n)
}

// product returns the part that the instruction names. Above one of 16 bits, there may be others.
func (r recipe) product(x, y Operand) Operand {
	n, signed := r.Type().Bits(), isSigned(r.Type())
	switch {
	case r.Has(mod.Lo):
		return r.do(either(n == 64, mulLow64, mulLow32), x, y)
	case n == 64:
		return r.highProduct(x, y, signed)
	case n == 32:
		whole := r.do(either(signed, mulWideS32, mulWideU32), x, y)
		if r.Has(mod.Hi) {
			return r.do(high64, whole)
		}
		return whole
	}
	whole := r.do(mulLow32, r.extend(x, n, 32, signed), r.extend(y, n, 32, signed))
	if r.Has(mod.Hi) {
		return r.do(rightU32, whole, Word(16))
	}
	return whole
}

func (b *Builder) highProduct(x, y Operand, signed bool) Operand {
	x0, x1, y0, y1 := b.do(low64, x), b.do(high64, x), b.do(low64, y), b.do(high64, y)
	upper := func(x Operand) Operand { return b.do(rightU64, x, Word(32)) }
	first := b.do(add64, b.do(mulWideU32, x1, y0), upper(b.do(mulWideU32, x0, y0)))
	second := b.do(add64, b.do(mulWideU32, x0, y1), b.do(and64, first, Long(allOnes)))
	high := b.do(add64, b.do(add64, b.do(mulWideU32, x1, y1), upper(first)), upper(second))
	if signed {
		high = b.do(sub64, high, b.do(and64, b.do(rightS64, x, Word(63)), y))
		high = b.do(sub64, high, b.do(and64, b.do(rightS64, y, Word(63)), x))
	}
	return high
}

// divide works in f64, whose rounding cannot carry a quotient of such short numbers to the next whole one.
func (r recipe) divide(x, y Operand) Operand {
	t := r.Type()
	wide := t.Bits() == 64
	r.require(r.not(either(wide, equal64, equal32), y, Long(0)))
	var quotient Operand
	if wide {
		quotient = r.integerOf(r.do(truncateF64, r.do(divF64, r.exactly(x, t), r.exactly(y, t))))
	} else {
		quotient = r.do(either(isSigned(t), quotientS32, quotientU32), x, y)
	}
	if r.Op == op.Rem {
		quotient = r.do(either(wide, sub64, sub32), x, r.do(either(wide, mulLow64, mulLow32), quotient, y))
	}
	return r.cut(quotient, t.Bits())
}

// bitwise has the instructions that are done for 32 bits only.
func (r recipe) bitwise(x, y, z, w Operand) Operand {
	switch r.Op {
	case op.Shf:
		z = r.do(either(r.Has(mod.Clamp), minU32, and32), z, Word(either[uint32](r.Has(mod.Clamp), 32, 31)))
		if r.Has(mod.L) {
			z = r.do(sub32, Word(32), z)
		}
		return r.do(funnel32, x, y, z)
	case op.Popc:
		return r.do(count32, x)
	case op.Clz:
		exponent := r.do(rightU32, r.do(high64, r.do(f64OfU32, x)), Word(20))
		return r.do(minU32, r.do(sub32, Word(1023+31), exponent), Word(32))
	case op.Bfe:
		right, spare := either(isSigned(r.Type()), rightS32, rightU32), r.do(sub32, Word(32), r.do(minU32, r.cut(z, 8), Word(32)))
		return r.do(right, r.do(left32, r.do(right, x, r.cut(y, 8)), spare), spare)
	case op.Bfi:
		start, field := r.cut(z, 8), r.do(sub32, r.do(left32, Word(1), r.cut(w, 8)), Word(1))
		return r.do(blend32, r.do(left32, x, start), y, r.do(left32, field, start))
	case op.Prmt:
		z = r.cut(z, 16)
		z = r.do(and32, r.do(or32, z, r.do(left32, z, Word(8))), Word(0x00ff00ff))
		return r.do(pickBytes32, x, y, r.do(or32, z, r.do(left32, z, Word(4))))
	}
	return r.Refuse()
}

// lookUp chooses by the first source between the halves of a truth table.
func (b *Builder) lookUp(table uint8, sources []Operand) Operand {
	if len(sources) == 0 {
		return Word(-uint32(table & 1))
	}
	half := 1 << (len(sources) - 1)
	set, unset := table>>half&(1<<half-1), table&(1<<half-1)
	if set == unset {
		return b.lookUp(set, sources[1:])
	}
	return b.do(blend32, b.lookUp(set, sources[1:]), b.lookUp(unset, sources[1:]), sources[0])
}

// carryChain adds 32-bit terms in 64 bits. The carry flag, if it is read, is the last source.
func (r recipe) carryChain(sources []Operand) []Operand {
	if r.Type().Bits() != 32 {
		return nil
	}
	x, y, carry := sources[0], sources[1], Word(0)
	switch r.Op {
	case op.Mad, op.Madc:
		x, y = r.product(x, y), sources[2]
	case op.Sub, op.Subc:
		y, carry = r.do(xor32, y, Word(allOnes)), Word(1)
	}
	if r.Op.In(op.Addc, op.Subc, op.Madc) {
		carry = sources[len(sources)-1]
	}
	sum := r.do(add64, r.do(add64, r.do(widenU32, x), r.do(widenU32, y)), r.do(widenU32, carry))
	if !r.Has(mod.Cc) {
		return []Operand{r.do(low64, sum)}
	}
	return []Operand{r.do(low64, sum), r.do(high64, sum)}
}
