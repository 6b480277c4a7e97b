package exact

import "math/bits"

// wide is the magnitude (hi × 2^64 + lo) × 2^exponent.
type wide struct {
	hi, lo   uint64
	exponent int
}

func product(a, b uint64) wide {
	x, xExponent := F64.Split(a)
	y, yExponent := F64.Split(b)
	hi, lo := bits.Mul64(x, y)
	return wide{hi, lo, xExponent + yExponent}
}

func (w wide) isZero() bool { return w.hi|w.lo == 0 }

// normalized moves the highest set bit to bit 126, which leaves room for a carry.
func (w wide) normalized() wide {
	zeros := bits.LeadingZeros64(w.hi)
	if w.hi == 0 {
		zeros += bits.LeadingZeros64(w.lo)
	}
	if zeros == 0 {
		return w.shiftedRight(1)
	}
	n := uint(zeros - 1)
	return wide{w.hi<<n | w.lo>>(64-n) | w.lo<<(n-64), w.lo << n, w.exponent - int(n)}
}

// shiftedRight keeps a trace of the lost bits in the lowest one.
func (w wide) shiftedRight(n uint) wide {
	w.exponent += int(n)
	for n = min(n, 128); n > 0; {
		step := min(n, 63)
		lost := w.lo << (64 - step)
		w.hi, w.lo, n = w.hi>>step, w.lo>>step|w.hi<<(64-step)|min(lost, 1), n-step
	}
	return w
}

// less compares two normalized magnitudes.
func (w wide) less(v wide) bool {
	if w.exponent != v.exponent {
		return w.exponent < v.exponent
	}
	return w.hi < v.hi || w.hi == v.hi && w.lo < v.lo
}

func (w wide) round(negative bool, mode Mode) uint64 {
	w = w.normalized()
	return F64.round(negative, w.hi|min(w.lo, 1), w.exponent+64, mode)
}

// fmaWide returns a*b+c for finite f64 operands.
func fmaWide(a, b, c uint64, mode Mode) uint64 {
	large, small := product(a, b).normalized(), product(c, F64.One()).normalized()
	negative, subtract := int64(a^b) < 0, int64(a^b^c) < 0
	if large.isZero() || !small.isZero() && large.less(small) {
		large, small, negative = small, large, int64(c) < 0
	}
	if !small.isZero() {
		small = small.shiftedRight(uint(large.exponent - small.exponent))
	}
	var carry uint64
	if subtract {
		large.lo, carry = bits.Sub64(large.lo, small.lo, 0)
		large.hi -= small.hi + carry
	} else {
		large.lo, carry = bits.Add64(large.lo, small.lo, 0)
		large.hi += small.hi + carry
	}
	if subtract && large.isZero() {
		negative = mode == Down
	}
	return large.round(negative, mode)
}

// divWide returns a/b for finite f64 operands that are not zero.
func divWide(a, b uint64, mode Mode) uint64 {
	x, y := product(a, F64.One()).normalized(), product(b, F64.One()).normalized()
	quotient, remainder := bits.Div64(x.hi, 0, y.hi<<1)
	return F64.round(int64(a^b) < 0, quotient|min(remainder, 1), x.exponent-y.exponent-63, mode)
}

// sqrtWide moves the nearest root of a positive, finite a in the mode's direction if need be.
func sqrtWide(a, nearest uint64, mode Mode) uint64 {
	square, target := product(nearest, nearest).normalized(), product(a, F64.One()).normalized()
	switch {
	case mode == Up && square.less(target):
		return nearest + 1
	case (mode == Down || mode == TowardZero) && target.less(square):
		return nearest - 1
	}
	return nearest
}
