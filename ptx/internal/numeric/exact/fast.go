package exact

import (
	"math"
	"runtime"
)

// Float32 reads a register as an f32.
func Float32(x uint64) float32 { return math.Float32frombits(uint32(x)) }

// Bits32 turns an f32 result into a register's value, with the GPU's one NaN.
func Bits32(f float32) uint64 {
	if f != f {
		return 0x7fffffff
	}
	return uint64(math.Float32bits(f))
}

// FMA32 returns a*b+c, rounded once to nearest.
func FMA32(a, b, c float32) float32 {
	return float32(sumToOdd(float64(float64(a)*float64(b)), float64(c)))
}

// FMA32Row sets every lane of d to the f32 a*b+c, rounded once to nearest. Rows may be the same.
func FMA32Row(d, a, b, c *[32]uint32) {
	for i := range d {
		x, y := float64(math.Float32frombits(a[i]))*float64(math.Float32frombits(b[i])), float64(math.Float32frombits(c[i]))
		sum := x + y
		// Rounding twice can only go wrong from an inexact sum that landed on a tie, and a tie ends in zeros.
		if math.Float64bits(sum)<<36 == 0 && (sum-x != y || sum-y != x) {
			sum = sumToOdd(x, y)
		}
		d[i] = uint32(Bits32(float32(sum)))
	}
}

// quiet64 is the bit that makes an f64 NaN a quiet one.
const quiet64 = 1 << 51

// result64 gives an f64 NaN result its payload: that of the first operand to have one.
func result64(result float64, first, second uint64) uint64 {
	const infinity = 0x7ff << 53
	switch {
	case result == result:
		return math.Float64bits(result)
	case first<<1 > infinity:
		return first | quiet64
	case second<<1 > infinity:
		return second | quiet64
	}
	return 0xfff8 << 48
}

// Add64 returns the f64 a+b, rounded to nearest.
func Add64(a, b uint64) uint64 {
	return result64(math.Float64frombits(a)+math.Float64frombits(b), b, a)
}

// Sub64 returns the f64 a-b, rounded to nearest.
func Sub64(a, b uint64) uint64 {
	return result64(math.Float64frombits(a)-math.Float64frombits(b), b, a)
}

// Mul64 returns the f64 a*b, rounded to nearest.
func Mul64(a, b uint64) uint64 {
	return result64(math.Float64frombits(a)*math.Float64frombits(b), b, a)
}

// Div64 returns the f64 a/b, rounded to nearest.
func Div64(a, b uint64) uint64 {
	return result64(math.Float64frombits(a)/math.Float64frombits(b), a, b)
}

// FMA64 returns the f64 a*b+c, rounded once to nearest.
func FMA64(a, b, c uint64) uint64 {
	result := fma(math.Float64frombits(a), math.Float64frombits(b), math.Float64frombits(c))
	switch {
	case result == result:
		return math.Float64bits(result)
	case F64.IsNaN(b):
		return b | quiet64
	}
	return result64(result, c, a)
}

// FMA64Row sets every lane of d to the f64 a*b+c, rounded once to nearest. Rows may be the same.
func FMA64Row(d, a, b, c *[32]uint64) {
	for i := range d {
		if x := fma(math.Float64frombits(a[i]), math.Float64frombits(b[i]), math.Float64frombits(c[i])); x == x {
			d[i] = math.Float64bits(x)
		} else {
			d[i] = FMA64(a[i], b[i], c[i])
		}
	}
}

func fma(a, b, c float64) float64 {
	if runtime.GOARCH == "wasm" {
		return emulatedFMA(a, b, c)
	}
	return math.FMA(a, b, c)
}

// emulatedFMA is for processors without the instruction, where math.FMA works on integers and is
// slow. It splits the product exactly and adds the small parts rounded to odd (Boldo and Melquiond).
func emulatedFMA(a, b, c float64) float64 {
	rounded := float64(a * b)
	if a == 0 || b == 0 {
		return rounded + c
	}
	const large, tiny = 0x1p900, 0x1p-900
	if size := math.Abs(rounded); !(size > tiny && size+math.Abs(a)+math.Abs(b)+math.Abs(c) < large) {
		return math.FMA(a, b, c)
	}
	aHigh, aLow := halves(a)
	bHigh, bLow := halves(b)
	productLost := float64(aHigh*bHigh) - rounded + float64(aHigh*bLow) + float64(aLow*bHigh) + float64(aLow*bLow)
	sum, sumLost := twoSum(rounded, c)
	// Only a small part with a handful of significant bits can bring the sum to a tie.
	if small := sumLost + productLost; small == 0 || math.Float64bits(small)<<20 != 0 {
		return sum + small
	}
	return sum + sumToOdd(sumLost, productLost)
}

// halves splits x into two parts of 26 bits, whose products are exact.
func halves(x float64) (high, low float64) {
	scaled := float64(x * (1<<27 + 1))
	high = scaled - (scaled - x)
	return high, x - high
}
