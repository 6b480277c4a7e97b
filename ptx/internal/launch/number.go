package launch

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// Type is the type of a buffer's elements or of a scalar.
type Type uint8

// The types.
const (
	U8 Type = iota
	S8
	U16
	S16
	U32
	S32
	U64
	S64
	F16
	BF16
	F32
	F64
)

var typeNames = []string{"u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64", "f16", "bf16", "f32", "f64"}

// TypeNamed returns the type with a name such as "f32".
func TypeNamed(name string) (Type, bool) {
	i := slices.Index(typeNames, name)
	return Type(max(i, 0)), i >= 0
}

func (t Type) String() string { return typeNames[t] }

// Size returns the bytes of one element.
func (t Type) Size() int { return [...]int{1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8}[t] }

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool { return t >= F16 }

// IsSigned reports whether t is a signed integer type.
func (t Type) IsSigned() bool { return t < F16 && t&1 == 1 }

func (t Type) mask() uint64    { return math.MaxUint64 >> (64 - 8*t.Size()) }
func (t Type) signBit() uint64 { return 1 << (8*t.Size() - 1) }

// Get returns the bits of element i of little-endian data.
func (t Type) Get(data []byte, i int) uint64 {
	var bits uint64
	for k, b := range data[i*t.Size() : (i+1)*t.Size()] {
		bits |= uint64(b) << (8 * k)
	}
	return bits
}

// Append appends one element to little-endian data.
func (t Type) Append(data []byte, bits uint64) []byte {
	for k := range t.Size() {
		data = append(data, byte(bits>>(8*k)))
	}
	return data
}

// signed returns an integer's bits extended to 64 by its sign, if the type has one.
func (t Type) signed(bits uint64) int64 {
	if t.IsSigned() && bits&t.signBit() != 0 {
		bits |= ^t.mask()
	}
	return int64(bits)
}

// Float returns the number that bits stand for; a 64-bit integer may be rounded.
func (t Type) Float(bits uint64) float64 {
	switch {
	case t == F64:
		return math.Float64frombits(bits)
	case t == F32:
		return float64(math.Float32frombits(uint32(bits)))
	case t.IsFloat():
		return t.half().Value(bits)
	case t.IsSigned():
		return float64(t.signed(bits))
	}
	return float64(bits)
}

// FromFloat returns the bits of the value nearest to x; for an integer type x must be whole and small.
func (t Type) FromFloat(x float64) uint64 {
	switch {
	case !t.IsFloat():
		return uint64(int64(x)) & t.mask()
	case math.IsNaN(x):
		return [...]uint64{F16: 0x7e00, BF16: 0x7fc0, F32: 0x7fc00000, F64: 0x7ff8 << 48}[t]
	case t == F64:
		return math.Float64bits(x)
	case t == F32:
		return uint64(math.Float32bits(float32(x)))
	}
	return t.half().Round(x, exact.Nearest)
}

func (t Type) half() *exact.Format {
	if t == BF16 {
		return exact.BF16
	}
	return exact.F16
}

// Text returns the shortest text that ParseNumber reads as the same number.
func (t Type) Text(bits uint64) string {
	if t.IsSigned() {
		return strconv.FormatInt(t.signed(bits), 10)
	} else if !t.IsFloat() {
		return strconv.FormatUint(bits, 10)
	}
	x := t.Float(bits)
	switch {
	case math.IsNaN(x):
		return "nan"
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	case x == math.Trunc(x) && math.Abs(x) < 1e7:
		return strconv.FormatFloat(x, 'f', 0, 64)
	case t.Size() > 2:
		return strconv.FormatFloat(x, 'g', -1, 8*t.Size())
	}
	for digits := 1; ; digits++ {
		text := strconv.FormatFloat(x, 'g', digits, 64)
		if back, err := t.ParseNumber(text); err == nil && back == bits {
			return text
		}
	}
}

// ParseNumber returns the bits of a number written in decimal or hexadecimal, with or without C's
// suffixes, as "nan" or "inf", or as a PTX literal such as 0f3F800000.
func (t Type) ParseNumber(text string) (uint64, error) {
	if t.IsFloat() {
		return t.parseFloat(text)
	}
	if bits, ok := t.parseInteger(text); ok {
		return bits, nil
	}
	low, high := uint64(0), t.mask()
	if t.IsSigned() {
		low, high = t.signBit(), t.signBit()-1
	}
	return 0, fmt.Errorf("expected a whole number from %s to %s, found %s", t.Text(low), t.Text(high), shorten(text))
}

func (t Type) parseInteger(text string) (uint64, bool) {
	digits, negative := strings.CutPrefix(strings.ToLower(text), "-")
	digits, hexadecimal := strings.CutPrefix(withoutSuffix(digits), "0x")
	base := 16
	if !hexadecimal {
		base, digits = 10, wholeDigits(digits)
	}
	magnitude, err := strconv.ParseUint(digits, base, 64)
	switch {
	case err != nil:
		return 0, false
	case negative:
		return -magnitude & t.mask(), magnitude == 0 || t.IsSigned() && magnitude <= t.signBit()
	case t.IsSigned() && !hexadecimal:
		return magnitude, magnitude < t.signBit()
	}
	return magnitude, magnitude <= t.mask()
}

// withoutSuffix takes C's suffix off a number in lower case. In 0x1f and inf the f is none.
func withoutSuffix(text string) string {
	for _, suffix := range []string{"ull", "llu", "ul", "lu", "ll", "u", "l", "f"} {
		number, found := strings.CutSuffix(text, suffix)
		if found && (suffix != "f" || !strings.Contains(text, "n") && strings.Contains(text, "x") == strings.Contains(text, "p")) {
			return number
		}
	}
	return text
}

// wholeDigits rewrites a whole number such as 3.0 or 1e6, as programs write them, in plain digits.
func wholeDigits(text string) string {
	mantissa, power, scientific := strings.Cut(text, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	fraction = strings.TrimRight(fraction, "0")
	exponent, err := strconv.Atoi(power)
	if whole == "" || scientific && err != nil || exponent < len(fraction) || exponent > 20 {
		return text
	}
	return whole + fraction + strings.Repeat("0", exponent-len(fraction))
}

func (t Type) parseFloat(text string) (uint64, error) {
	lower := strings.ToLower(text)
	if prefix := t.literalPrefix(); len(lower) == 2+2*t.Size() && prefix != "" && strings.HasPrefix(lower, prefix) {
		if bits, err := strconv.ParseUint(lower[2:], 16, 64); err == nil {
			return bits, nil
		}
	}
	number, precision := withoutSuffix(lower), 64
	if t == F32 || lower == number+"f" {
		precision = 32
	}
	if strings.Contains(number, "0x") && !strings.Contains(number, "p") {
		number += "p0"
	}
	x, err := strconv.ParseFloat(number, precision)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, fmt.Errorf(`expected a number, "nan", "inf" or "-inf", found %s`, shorten(text))
	}
	bits := t.FromFloat(x)
	if err != nil || math.IsInf(t.Float(bits), 0) && !math.IsInf(x, 0) {
		return 0, fmt.Errorf(`%s is too large for %s; write "inf" for infinity`, shorten(text), t)
	}
	return bits, nil
}

// literalPrefix returns how PTX starts an exact bit pattern of this type, if it can.
func (t Type) literalPrefix() string { return [...]string{F32: "0f", F64: "0d"}[t] }
