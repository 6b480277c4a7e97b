// Package exact does floating-point arithmetic that is correctly rounded in every mode, and that
// gives the same bits on every platform, NaNs included.
//
// Formats up to f32 compute in float64, where a product is exact and a sum can be rounded to odd,
// so that the one rounding that follows is the only one that shows. Directed f64 uses integers.
// Products that could be fused with a sum are converted explicitly, which forbids the compiler to.
package exact

import (
	"math"
	"math/bits"
)

// Mode is a rounding direction.
type Mode uint8

// The rounding directions.
const (
	Nearest     Mode = iota // ties to even
	TowardZero              // truncate
	Down                    // toward minus infinity
	Up                      // toward plus infinity
	NearestAway             // ties away from zero
)

// FlushTiny is a flag of a Mode, for formats below f64. It makes zero of a result that would lie
// below the smallest normal number even after rounding to full precision.
const FlushTiny Mode = 8

// Format is a binary floating-point layout: a sign, an exponent and a fraction, with subnormals.
type Format struct {
	Fraction int    // bits after the binary point
	Bias     int    // of the exponent field
	Sign     uint64 // the sign bit
	Max      uint64 // the largest finite magnitude
	Infinity uint64 // Max again in a format without infinities
	NaN      uint64 // the one that a GPU produces; Max again in a format without NaNs
}

// The formats. TF32 is given in its 19 meaningful bits, which a register holds shifted left by 13.
var (
	F64  = &Format{52, 1023, 1 << 63, 0x7fefffffffffffff, 0x7ff0000000000000, 0xfff8000000000000}
	F32  = &Format{23, 127, 1 << 31, 0x7f7fffff, 0x7f800000, 0x7fffffff}
	TF32 = &Format{10, 127, 1 << 18, 0x3fbff, 0x3fc00, 0x3ffff}
	F16  = &Format{10, 15, 1 << 15, 0x7bff, 0x7c00, 0x7fff}
	BF16 = &Format{7, 127, 1 << 15, 0x7f7f, 0x7f80, 0x7fff}
	E5M2 = &Format{2, 15, 1 << 7, 0x7b, 0x7c, 0x7f}
	E4M3 = &Format{3, 7, 1 << 7, 0x7e, 0x7e, 0x7f}
	E3M2 = &Format{2, 3, 1 << 5, 0x1f, 0x1f, 0x1f}
	E2M3 = &Format{3, 1, 1 << 5, 0x1f, 0x1f, 0x1f}
	E2M1 = &Format{1, 1, 1 << 3, 0x7, 0x7, 0x7}
)

// Abs clears the sign of x, and whatever lies above it.
func (f *Format) Abs(x uint64) uint64 { return x & (f.Sign - 1) }

// Negate returns -x. A NaN keeps its sign, as it does in a GPU's arithmetic.
func (f *Format) Negate(x uint64) uint64 {
	if f.IsNaN(x) {
		return x
	}
	return x ^ f.Sign
}

// IsNaN reports whether x is a NaN.
func (f *Format) IsNaN(x uint64) bool { return f.Abs(x) > f.Infinity }

// IsFinite reports whether x is neither infinite nor a NaN.
func (f *Format) IsFinite(x uint64) bool { return f.Abs(x) <= f.Max }

// One returns the bits of 1.0.
func (f *Format) One() uint64 { return uint64(f.Bias) << f.Fraction }

// Flush turns a subnormal into the zero of its sign.
func (f *Format) Flush(x uint64) uint64 {
	if f.Abs(x)>>f.Fraction == 0 {
		return x & f.Sign
	}
	return x
}

// Split returns the magnitude of a finite x as significand × 2^exponent.
func (f *Format) Split(x uint64) (significand uint64, exponent int) {
	field := max(f.Abs(x)>>f.Fraction, 1)
	return f.Abs(x) - (field-1)<<f.Fraction, int(field) - f.Bias - f.Fraction
}

// Value returns x exactly. A NaN's payload survives only in F64.
func (f *Format) Value(x uint64) float64 {
	var magnitude float64
	switch {
	case f == F32:
		return float64(Float32(x))
	case f == F64:
		return math.Float64frombits(x)
	case f.IsFinite(x):
		significand, exponent := f.Split(x)
		magnitude = float64(int64(significand)) * Pow2(exponent)
	case f.IsNaN(x):
		return math.NaN()
	default:
		magnitude = math.Inf(1)
	}
	if x&f.Sign != 0 {
		return -magnitude
	}
	return magnitude
}

// Pow2 returns 2^n for n from -1022 to 1023.
func Pow2(n int) float64 { return math.Float64frombits(uint64(n+1023) << 52) }

// Round returns x rounded to the format. A format without infinities saturates.
func (f *Format) Round(x float64, mode Mode) uint64 {
	if f == F32 && (mode == Nearest || mode == Nearest|FlushTiny && math.Abs(x) >= 0x1p-126) {
		return Bits32(float32(x))
	}
	raw := math.Float64bits(x)
	negative, field := int64(raw) < 0, int(raw>>52&0x7ff)
	switch {
	case x != x:
		return f.NaN
	case field == 0x7ff:
		return f.signed(f.Infinity, negative)
	case field == 0:
		return f.round(negative, raw&(1<<52-1), -1074, mode)
	}
	return f.roundNormalized(negative, raw<<11|1<<63, field-1023, mode)
}

// FromInt returns the integer of that sign and magnitude, rounded to the format.
func (f *Format) FromInt(negative bool, magnitude uint64, mode Mode) uint64 {
	return f.round(negative, magnitude, 0, mode)
}

func (f *Format) signed(magnitude uint64, negative bool) uint64 {
	if negative {
		return magnitude | f.Sign
	}
	return magnitude
}

// round rounds significand × 2^exponent. The lowest bit may stand for all lost bits below it,
// provided that the significand is at least two bits longer than the format's.
func (f *Format) round(negative bool, significand uint64, exponent int, mode Mode) uint64 {
	if significand == 0 {
		return f.signed(0, negative)
	}
	zeros := bits.LeadingZeros64(significand)
	return f.roundNormalized(negative, significand<<zeros, exponent+63-zeros, mode)
}

// roundNormalized rounds a significand whose bit 63 is set and has the weight 2^top.
func (f *Format) roundNormalized(negative bool, significand uint64, top int, mode Mode) uint64 {
	field, drop := top+f.Bias, uint(63-f.Fraction)
	flush, mode := mode&FlushTiny != 0, mode&^FlushTiny
	if field < 1 && flush {
		// Only a value that, moved between 1 and 2, rounds to 2 can reach the smallest normal number.
		if field < 0 || f.Abs(f.roundNormalized(negative, significand, 0, mode)) != f.One()+1<<f.Fraction {
			return f.signed(0, negative)
		}
	}
	if field < 1 {
		field, drop = 1, drop+uint(1-field)
	}
	// The shifts are masked: Go 1.26 on amd64 misjudges "drop > 64" next to an unbounded shift by drop.
	kept, rest := significand>>1>>((drop-1)&63), significand<<(-drop&63)
	if drop > 64 {
		kept, rest = 0, 1
	}
	outward := mode == Down && negative || mode == Up && !negative
	const half = 1 << 63
	switch {
	case mode == Nearest:
		if rest|kept&1 > half {
			kept++
		}
	case mode == NearestAway && rest >= half, outward && rest != 0:
		kept++
	}
	// The hidden bit, and a carry out of it, add themselves to the exponent field.
	magnitude := uint64(min(field, 2048)-1)<<f.Fraction + kept
	if magnitude > f.Max {
		magnitude = f.Max
		if outward || mode == Nearest || mode == NearestAway {
			magnitude = f.Infinity
		}
	}
	return f.signed(magnitude, negative)
}

// Integral rounds x to a whole number.
func Integral(x float64, mode Mode) float64 {
	switch mode {
	case TowardZero:
		return math.Trunc(x)
	case Down:
		return math.Floor(x)
	case Up:
		return math.Ceil(x)
	case NearestAway:
		return math.Round(x)
	}
	return math.RoundToEven(x)
}
