package analysis

// Compilers divide by a constant by multiplying with its scaled reciprocal and shifting. The divisor is recovered
// from the multiplier and then proved: the rounding error of the reciprocal, times the largest dividend, must stay
// below one step of the quotient. A hash that merely looks like a division fails that test.

import (
	"math/big"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// Division is a quotient or remainder by a constant, which the code computes without a div or rem.
type Division struct {
	Op       op.Code // op.Div or op.Rem
	Dividend int32
	Divisor  uint64
	Type     syntax.Type
}

// product is (dividend × multiplier) >> shift, computed without overflow.
type product struct {
	dividend   Term
	multiplier *big.Int
	shift      uint
	typ        syntax.Type
}

func (f *Function) findDivisions() map[int32]Division {
	found := map[int32]Division{}
	for v := range int32(len(f.Values)) { // a quotient comes before its remainder
		t := f.Term(v)
		if in := t.Instruction(); t.Value != v || in == nil || len(in.Operands) < 2 || !ir.IsPlainRegister(&in.Operands[0]) {
			continue
		}
		if d, divides := matchDivision(t, found); divides {
			found[v] = d
		}
	}
	return found
}

func matchDivision(t Term, earlier map[int32]Division) (Division, bool) {
	switch t.Instruction().Op {
	case op.Sub, op.Mad:
		return matchRemainder(t, earlier)
	case op.Add:
		return matchSignedDivision(t)
	case op.Shr, op.Mul:
		if d, found := matchSignedHalving(t); found {
			return d, true
		}
		if p, found := matchProduct(t); found && p.typ.Class() == syntax.Unsigned && t.Type().Class() != syntax.Signed {
			return p.division(uint(p.typ.Bits()))
		}
	}
	return Division{}, false
}

// division returns the division that the product performs on magnitudes of some bits, if it is one.
func (p product) division(bits uint) (Division, bool) {
	if p.multiplier.Sign() <= 0 || p.dividend.f == nil || p.dividend.Value == none {
		return Division{}, false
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
	return Division{op.Div, p.dividend.Value, divisor.Uint64(), p.typ}, proved && divisor.IsUint64()
}

func matchProduct(t Term) (product, bool) {
	var shift uint64
	for range 3 {
		count, fixed := t.Arg(2).Constant()
		if !t.Is(op.Shr) || !fixed || count >= 64 {
			break
		}
		shift, t = shift+count, t.Arg(1).uncastProduct()
	}
	p, found := matchMultiplication(t)
	if !found && t.Is(op.Add) {
		p, found = matchLongMultiplier(t)
	}
	p.shift += uint(shift)
	return p, found && p.shift >= uint(p.typ.Bits())
}

// uncastProduct looks through the narrowing of a wide product's high half.
func (t Term) uncastProduct() Term {
	if t.Is(op.Cvt) && t.Uncast().Is(op.Shr) && t.Uncast().Arg(1).Is(op.Mul, mod.Wide) && t.Uncast().Arg(2).Equals(uint64(t.Type().Bits())) {
		return t.Uncast()
	}
	return t
}

func matchMultiplication(t Term) (product, bool) {
	value, fixed := t.Arg(2).Constant()
	if !fixed || !t.Type().IsInteger() || !t.Is(op.Mul, mod.Hi) && !t.Is(op.Mul, mod.Wide) {
		return product{}, false
	}
	width := t.Type().Bits()
	p := product{t.Arg(1), new(big.Int).SetUint64(integer.Truncate(value, width)), 0, t.Type()}
	if t.Type().Class() == syntax.Signed {
		p.multiplier.SetInt64(integer.SignExtend(value, width))
	}
	if t.Is(op.Mul, mod.Hi) {
		p.shift = uint(width)
	}
	return p, true
}

// matchLongMultiplier finds the forms for a multiplier of one bit more than a register:
// high + x if signed, and ((x - high) >> 1) + high if not.
func matchLongMultiplier(t Term) (product, bool) {
	for _, pair := range t.Either() {
		high, rest := pair[0], pair[1]
		if high.uncastProduct().Is(op.Add) {
			continue
		}
		p, found := matchShallowProduct(high.uncastProduct())
		if !found || p.shift != uint(p.typ.Bits()) {
			continue
		}
		p.multiplier.Add(p.multiplier, new(big.Int).Lsh(big.NewInt(1), p.shift))
		if p.typ.Class() == syntax.Signed && rest.Same(p.dividend) {
			return p, true
		}
		if gap := rest.Arg(1); rest.Is(op.Shr) && rest.Arg(2).Equals(1) && gap.Is(op.Sub) && gap.Arg(1).Same(p.dividend) && gap.Arg(2).Same(high) {
			p.shift++
			return p, true
		}
	}
	return product{}, false
}

func matchShallowProduct(t Term) (product, bool) {
	count, _ := t.Arg(2).Constant()
	if !t.Is(op.Shr) {
		return matchMultiplication(t)
	}
	p, found := matchMultiplication(t.Arg(1))
	p.shift += uint(min(count, 128))
	return p, found
}

// matchSignedDivision finds a rounded-down quotient plus its own sign bit, which rounds it toward zero.
func matchSignedDivision(t Term) (Division, bool) {
	for _, pair := range t.Either() {
		quotient, sign := pair[0].Uncast(), pair[1].Uncast()
		if !sign.Is(op.Shr) || sign.Type().Class() == syntax.Signed || !sign.Arg(2).Equals(uint64(sign.Type().Bits()-1)) {
			continue
		}
		unshifted := quotient.Same(sign.Arg(1).Uncast()) || quotient.Is(op.Shr) && quotient.Arg(1).Uncast().Same(sign.Arg(1).Uncast())
		if p, found := matchProduct(quotient); found && unshifted && p.typ.Class() == syntax.Signed {
			return p.division(uint(p.typ.Bits() - 1))
		}
	}
	return Division{}, false
}

// matchSignedHalving finds (x + bias) >> k, where the bias is 2^k - 1 for negative x alone.
func matchSignedHalving(t Term) (Division, bool) {
	k, fixed := t.Arg(2).Constant()
	width := uint64(t.Type().Bits())
	if !t.Is(op.Shr) || t.Type().Class() != syntax.Signed || !fixed || k == 0 || k >= width-1 || !t.Arg(1).Is(op.Add) {
		return Division{}, false
	}
	for _, pair := range t.Arg(1).Either() {
		x, bias := pair[0], pair[1]
		sign := bias.Arg(1)
		spread := sign.Is(op.Shr) && sign.Type() == t.Type() && sign.Arg(2).Equals(width-1) && sign.Arg(1).Same(x)
		if bias.Is(op.Shr) && bias.Type().Class() != syntax.Signed && bias.Arg(2).Equals(width-k) && (spread || k == 1 && sign.Same(x)) {
			return Division{op.Div, x.Value, 1 << k, t.Type()}, true
		}
	}
	return Division{}, false
}

// matchRemainder finds x - (x/d)×d, also as one multiply-add with -d.
func matchRemainder(t Term, earlier map[int32]Division) (Division, bool) {
	x, multiple, sign := t.Arg(1), t.Arg(2), int64(1)
	if t.Is(op.Mad) {
		x, multiple, sign = t.Arg(3), t, -1
	}
	factor, fixed := multiple.Arg(2).Constant()
	if !fixed || !t.Type().IsInteger() || !multiple.Is(op.Mul, mod.Lo) && (!t.Is(op.Mad, mod.Lo) || sign >= 0) {
		return Division{}, false
	}
	quotient := multiple.Arg(1).Uncast()
	if quotient.f == nil {
		return Division{}, false
	}
	d, found := earlier[quotient.Value]
	found = found && d.Op == op.Div && d.Type.Bits() == t.Type().Bits() && x.f != nil && d.Dividend == x.Value
	d.Op = op.Rem
	return d, found && sign*integer.SignExtend(factor, d.Type.Bits()) == int64(d.Divisor)
}
