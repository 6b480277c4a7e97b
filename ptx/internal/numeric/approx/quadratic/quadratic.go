// Package quadratic is the special function unit's interpolator and the layout of its tables,
// which package approx shares with the program that fits them.
package quadratic

import "math"

// Bits is the width of a position within a segment.
const Bits = 17

// Segment holds the coefficients of one stretch of a function.
type Segment struct {
	Constant       int64
	Linear, Square int32
}

// At evaluates the segment at x, which has Bits bits.
func (s *Segment) At(x uint32) int64 {
	return s.Constant + int64(s.Linear)*int64(x) + int64(s.Square)*Square(x)
}

// Square is the unit's x²/2^19, which drops the partial products that are worth less than 2^18.
func Square(x uint32) int64 {
	// Those of the top eight bits among themselves all count. Those that pair one of them with a lower bit
	// count twice, and are summed in the bytes of a word: byte k has low>>(9-k) if bit k of high is set.
	const eachByte = 0x0101010101010101
	high, low := uint64(x>>9), uint64(x&511)
	shifted := (low >> 2) * 0x0100804020100804 & 0x7f3f1f0f07030100
	chosen := (high >> 1) * 0x0004081020408100 & eachByte * 0xff
	return int64(high*high>>1 + (shifted&chosen)*eachByte>>56)
}

// Phase turns the magnitude of a finite angle, plus some quarter turns, into its quadrant and its
// position in the table of the first quadrant's sines.
func Phase(turns float64, quarters uint32) (quadrant, position uint32) {
	fixed := uint32(uint64(min(math.Abs(turns), 1<<24) * (1 << 25)))
	quadrant = fixed>>23 + quarters
	return quadrant, (fixed ^ -(quadrant & 1)) & (1<<23 - 1)
}

// FirstTanhExponent is that of the first binade with segments of tanh. Below it, tanh(x) is x.
const FirstTanhExponent = -8

// TanhBinades gives each binade's first segment, and the bits that number its segments. Above them, tanh is 1.
var TanhBinades = [...]struct{ First, Bits uint8 }{{0, 0}, {1, 0}, {2, 0}, {3, 1}, {5, 1}, {7, 2}, {11, 2}, {15, 2}, {19, 3}, {27, 4}, {43, 3}}

// TanhPosition returns where a number lies in the table of tanh, and the bits after the point in the sum there.
func TanhPosition(exponent int, fraction uint32) (position uint32, scale int) {
	binade := TanhBinades[exponent-FirstTanhExponent]
	return uint32(binade.First)<<Bits + fraction>>(6-binade.Bits), 39 + max(-1-exponent, 0)
}
