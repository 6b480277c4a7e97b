package exact

import "math"

// The functions here stand in for package math's, whose last bits differ between platforms.
// They are good to about 40 bits, far more than the f32 results that they are rounded to.

// polynomial evaluates coefficients given from the highest power down.
func polynomial(x float64, coefficients ...float64) float64 {
	sum := 0.0
	for _, c := range coefficients {
		sum = float64(sum*x) + c
	}
	return sum
}

// expm1Small returns e^x - 1 for |x| up to ln(2)/2.
func expm1Small(x float64) float64 {
	return float64(x * polynomial(x, 1./3628800, 1./362880, 1./40320, 1./5040, 1./720, 1./120, 1./24, 1./6, 1./2, 1))
}

// Exp2 returns 2^x, but zero and infinity from about 2^-1000 and 2^1000 on.
func Exp2(x float64) float64 {
	switch {
	case x != x:
		return x
	case x < -1000:
		return 0
	case x > 1000:
		return math.Inf(1)
	}
	whole := math.Floor(x + 0.5)
	return float64((1 + expm1Small(float64((x-whole)*math.Ln2))) * Pow2(int(whole)))
}

// Log2 returns the binary logarithm of x.
func Log2(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x < 0:
		return math.NaN()
	case x != x || math.IsInf(x, 1):
		return x
	}
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = fraction+fraction, exponent-1
	}
	s := (fraction - 1) / (fraction + 1)
	series := polynomial(float64(s*s), 1./15, 1./13, 1./11, 1./9, 1./7, 1./5, 1./3, 1)
	return float64(exponent) + float64(2/math.Ln2*s*series)
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float64) float64 {
	doubled := float64(2 * min(math.Abs(x), 40))
	grown := expm1Small(doubled)
	if doubled > math.Ln2/2 {
		grown = Exp2(float64(doubled*math.Log2E)) - 1
	}
	return math.Copysign(grown/(grown+2), x)
}

// SinTurns returns the sine of an angle given in whole turns, sin(2πt).
func SinTurns(t float64) float64 {
	if t == 0 {
		return t
	}
	t -= math.RoundToEven(t)
	if math.Abs(t) > 0.25 {
		t = math.Copysign(0.5, t) - t
	}
	x := float64(t * (2 * math.Pi))
	return x * polynomial(float64(x*x), 1./355687428096000, -1./1307674368000, 1./6227020800,
		-1./39916800, 1./362880, -1./5040, 1./120, -1./6, 1)
}

// CosTurns returns the cosine of an angle given in whole turns, cos(2πt).
func CosTurns(t float64) float64 { return SinTurns(0.25 - math.Abs(t-math.RoundToEven(t))) }
