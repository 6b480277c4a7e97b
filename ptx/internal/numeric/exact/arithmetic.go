package exact

import "math"

// Add returns a+b.
func (f *Format) Add(a, b uint64, mode Mode) uint64 {
	if f != F64 {
		return f.Round(Sum(f.Value(a), f.Value(b), mode), mode)
	}
	if mode == Nearest || !f.IsFinite(a) || !f.IsFinite(b) {
		return Add64(a, b)
	}
	return fmaWide(a, f.One(), b, mode)
}

// Sub returns a-b.
func (f *Format) Sub(a, b uint64, mode Mode) uint64 { return f.Add(a, f.Negate(b), mode) }

// Mul returns a*b.
func (f *Format) Mul(a, b uint64, mode Mode) uint64 {
	if f != F64 {
		return f.Round(f.Value(a)*f.Value(b), mode)
	}
	if mode == Nearest || !f.IsFinite(a) || !f.IsFinite(b) {
		return Mul64(a, b)
	}
	return fmaWide(a, b, (a^b)&f.Sign, mode)
}

// FMA returns a*b+c, rounded once.
func (f *Format) FMA(a, b, c uint64, mode Mode) uint64 {
	if f != F64 {
		return f.Round(Sum(float64(f.Value(a)*f.Value(b)), f.Value(c), mode), mode)
	}
	if mode == Nearest || !f.IsFinite(a) || !f.IsFinite(b) || !f.IsFinite(c) {
		return FMA64(a, b, c)
	}
	return fmaWide(a, b, c, mode)
}

// Div returns a/b.
func (f *Format) Div(a, b uint64, mode Mode) uint64 {
	if f != F64 {
		// An inexact quotient of short operands stays clear of every boundary by more than float64's error.
		return f.Round(f.Value(a)/f.Value(b), mode)
	}
	if mode == Nearest || !f.IsFinite(a) || !f.IsFinite(b) || f.Abs(a) == 0 || f.Abs(b) == 0 {
		return Div64(a, b)
	}
	return divWide(a, b, mode)
}

// Sqrt returns the square root of a.
func (f *Format) Sqrt(a uint64, mode Mode) uint64 {
	root := math.Sqrt(f.Value(a))
	if f != F64 {
		return f.Round(root, mode)
	}
	nearest := result64(root, a, a)
	if mode == Nearest || root == 0 || !f.IsFinite(nearest) {
		return nearest
	}
	return sqrtWide(a, nearest, mode)
}

// Sum returns x+y in a form that a format of up to 50 bits rounds as it would the true sum in that
// mode: an inexact sum has its last bit set, and a zero has the mode's sign. It must not overflow.
func Sum(x, y float64, mode Mode) float64 {
	sum := sumToOdd(x, y)
	if sum == 0 && mode&^FlushTiny == Down {
		return math.Float64frombits((math.Float64bits(x) | math.Float64bits(y)) & (1 << 63))
	}
	return sum
}

// twoSum returns the rounded sum and what the rounding lost.
func twoSum(x, y float64) (sum, lost float64) {
	sum = x + y
	back := sum - x
	return sum, (x - (sum - back)) + (y - back)
}

func sumToOdd(x, y float64) float64 {
	sum, lost := twoSum(x, y)
	if !(lost > 0 || lost < 0) {
		return sum
	}
	raw := math.Float64bits(sum)
	overshot := (raw ^ math.Float64bits(lost)) >> 63
	return math.Float64frombits((raw - overshot) | 1)
}
