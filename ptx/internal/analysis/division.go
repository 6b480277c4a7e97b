package analysis

// Compilers divide by a constant by multiplying with its scaled reciprocal and shifting. The divisor is recovered
// from the multiplier and then proved: the rounding error of the reciprocal, times the largest dividend, must stay
// below one step of the quotient. A hash that merely looks like a division fails that test.

import (
	"math/big"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

type division struct {
	operator string // "/" or "%"
	dividend int32
	divisor  uint64
	typ      syntax.Type
}

// product is (dividend × multiplier) >> shift, computed without overflow.
type product struct {
	dividend   term
	multiplier *big.Int
	shift      uint
	typ        syntax.Type
}

func (e *expressions) matchDivision(v int32) (division, bool) {
	if e.origin[v] != v {
		return division{}, false
	}
	t := e.term(v)
	switch t.instruction().Op {
	case "sub", "mad":
		return e.matchRemainder(t)
	case "add":
		return matchSignedDivision(t)
	case "shr", "mul":
		if d, found := matchSignedHalving(t); found {
			return d, true
		}
		if p, found := matchProduct(t); found && p.typ.Class() == syntax.Unsigned && t.kind().Class() != syntax.Signed {
			return p.division(uint(p.typ.Bits()))
		}
	}
	return division{}, false
}

// division returns the division that the product performs on magnitudes of some bits, if it is one.
func (p product) division(bits uint) (division, bool) {
	if p.multiplier.Sign() <= 0 || p.dividend.f == nil || p.dividend.value == none {
		return division{}, false
	}
	scale := new(big.Int).Lsh(big.NewInt(1), p.shift)
	divisor := new(big.Int).Add(scale, p.multiplier)
	divisor.Sub(divisor, big.NewInt(1)).Div(divisor, p.multiplier)
	excess := new(big.Int).Mul(divisor, p.multiplier)
	excess.Sub(excess, scale)
	// The worst dividend is the largest one that is one short of a multiple of the divisor.
	worst := new(big.Int).Lsh(big.NewInt(1), bits)
	worst.Sub(worst, new(big.Int).Mod(worst, divisor)).Sub(worst, big.NewInt(1))
	proved := excess.Sign() > 0 && worst.Sign() > 0 && excess.Mul(excess, worst).Cmp(scale) < 0
	return division{"/", p.dividend.value, divisor.Uint64(), p.typ}, proved && divisor.IsUint64()
}

func matchProduct(t term) (product, bool) {
	var shift uint64
	for range 3 {
		count, fixed := t.arg(2).constant()
		if !t.is("shr") || !fixed || count >= 64 {
			break
		}
		shift, t = shift+count, t.arg(1).uncastProduct()
	}
	p, found := matchMultiplication(t)
	if !found && t.is("add") {
		p, found = matchLongMultiplier(t)
	}
	p.shift += uint(shift)
	return p, found && p.shift >= uint(p.typ.Bits())
}

// uncastProduct looks through the narrowing of a wide product's high half.
func (t term) uncastProduct() term {
	if t.is("cvt") && t.uncast().is("shr") && t.uncast().arg(1).is("mul", "wide") && t.uncast().arg(2).equals(uint64(t.kind().Bits())) {
		return t.uncast()
	}
	return t
}

func matchMultiplication(t term) (product, bool) {
	value, fixed := t.arg(2).constant()
	if !fixed || !isInteger(t.kind()) || !t.is("mul", "hi") && !t.is("mul", "wide") {
		return product{}, false
	}
	width := t.kind().Bits()
	p := product{t.arg(1), new(big.Int).SetUint64(truncate(value, width)), 0, t.kind()}
	if t.kind().Class() == syntax.Signed {
		p.multiplier.SetInt64(signExtend(value, width))
	}
	if t.is("mul", "hi") {
		p.shift = uint(width)
	}
	return p, true
}

// matchLongMultiplier finds the forms for a multiplier of one bit more than a register:
// high + x if signed, and ((x - high) >> 1) + high if not.
func matchLongMultiplier(t term) (product, bool) {
	for _, pair := range t.either() {
		high, rest := pair[0], pair[1]
		if high.uncastProduct().is("add") {
			continue
		}
		p, found := matchShallowProduct(high.uncastProduct())
		if !found || p.shift != uint(p.typ.Bits()) {
			continue
		}
		p.multiplier.Add(p.multiplier, new(big.Int).Lsh(big.NewInt(1), p.shift))
		if p.typ.Class() == syntax.Signed && rest.same(p.dividend) {
			return p, true
		}
		if gap := rest.arg(1); rest.is("shr") && rest.arg(2).equals(1) && gap.is("sub") && gap.arg(1).same(p.dividend) && gap.arg(2).same(high) {
			p.shift++
			return p, true
		}
	}
	return product{}, false
}

func matchShallowProduct(t term) (product, bool) {
	count, _ := t.arg(2).constant()
	if !t.is("shr") {
		return matchMultiplication(t)
	}
	p, found := matchMultiplication(t.arg(1))
	p.shift += uint(min(count, 128))
	return p, found
}

// matchSignedDivision finds a rounded-down quotient plus its own sign bit, which rounds it toward zero.
func matchSignedDivision(t term) (division, bool) {
	for _, pair := range t.either() {
		quotient, sign := pair[0].uncast(), pair[1].uncast()
		if !sign.is("shr") || sign.kind().Class() == syntax.Signed || !sign.arg(2).equals(uint64(sign.kind().Bits()-1)) {
			continue
		}
		unshifted := quotient.same(sign.arg(1).uncast()) || quotient.is("shr") && quotient.arg(1).uncast().same(sign.arg(1).uncast())
		if p, found := matchProduct(quotient); found && unshifted && p.typ.Class() == syntax.Signed {
			return p.division(uint(p.typ.Bits() - 1))
		}
	}
	return division{}, false
}

// matchSignedHalving finds (x + bias) >> k, where the bias is 2^k - 1 for negative x alone.
func matchSignedHalving(t term) (division, bool) {
	k, fixed := t.arg(2).constant()
	width := uint64(t.kind().Bits())
	if !t.is("shr") || t.kind().Class() != syntax.Signed || !fixed || k == 0 || k >= width-1 || !t.arg(1).is("add") {
		return division{}, false
	}
	for _, pair := range t.arg(1).either() {
		x, bias := pair[0], pair[1]
		sign := bias.arg(1)
		spread := sign.is("shr") && sign.kind() == t.kind() && sign.arg(2).equals(width-1) && sign.arg(1).same(x)
		if bias.is("shr") && bias.kind().Class() != syntax.Signed && bias.arg(2).equals(width-k) && (spread || k == 1 && sign.same(x)) {
			return division{"/", x.value, 1 << k, t.kind()}, true
		}
	}
	return division{}, false
}

// matchRemainder finds x - (x/d)×d, also as one multiply-add with -d.
func (e *expressions) matchRemainder(t term) (division, bool) {
	x, multiple, sign := t.arg(1), t.arg(2), int64(1)
	if t.is("mad") {
		x, multiple, sign = t.arg(3), t, -1
	}
	factor, fixed := multiple.arg(2).constant()
	if !fixed || !isInteger(t.kind()) || !multiple.is("mul", "lo") && (!t.is("mad", "lo") || sign >= 0) {
		return division{}, false
	}
	quotient := multiple.arg(1).uncast()
	if quotient.f == nil {
		return division{}, false
	}
	d, found := e.divisions[quotient.value]
	found = found && d.operator == "/" && d.typ.Bits() == t.kind().Bits() && x.f != nil && d.dividend == x.value
	d.operator = "%"
	return d, found && sign*signExtend(factor, d.typ.Bits()) == int64(d.divisor)
}
