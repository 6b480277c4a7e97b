package texture

import (
	"math"
	"math/bits"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// tap is one channel of one of the texels that a filter blends. Tap i lies at x = i&1, y = i>>1&1, z = i>>2.
type tap struct {
	value   uint32
	weight  int64 // in 256ths; they add up to one
	touched bool  // it has a share, even if that rounds to no weight
}

// taps shares the whole weight out along z, then x, then y, rounding each time.
func (f *footprint) taps() (taps [8]tap) {
	share := func(whole, fraction int64) int64 { return (whole*fraction + one/2) >> weightBits }
	x, y, z := f.fractions[0], f.fractions[1], f.fractions[2]
	for layer, whole := range [2]int64{one - z, z} {
		right := share(whole, x)
		lowerLeft, upperRight := share(whole-right, one-y), share(right, y)
		for corner, weight := range [4]int64{lowerLeft, right - upperRight, whole - right - lowerLeft, upperRight} {
			taps[4*layer+corner] = tap{weight: weight, touched: (corner&1 == 0 || x > 0) && (corner&2 == 0 || y > 0) && whole > 0}
		}
	}
	return taps
}

func (t *Texture) filter(f footprint) (c Color) {
	taps := f.taps()
	var texels [len(taps)]Color
	for i := range taps {
		if taps[i].touched {
			texels[i] = t.stored(f.texels[0][i&1], f.texels[1][i>>1&1], f.texels[2][i>>2])
		}
	}
	for channel := range t.Channels {
		for i := range taps {
			taps[i].value = texels[i][channel]
		}
		c[channel] = t.blend(&taps)
	}
	return c
}

func (t *Texture) blend(taps *[8]tap) uint32 {
	switch t.Element {
	case syntax.F32:
		return singles.blend(taps)
	case syntax.F16:
		return halves.blend(taps)
	}
	return blendIntegers(taps, t.Element)
}

// normalised returns the float that an 8- or 16-bit integer stands for.
func normalised(value int64, element syntax.Type) uint32 {
	largest := int64(1)<<(8*element.Bytes()) - 1
	if element == syntax.S8 || element == syntax.S16 {
		largest /= 2
	}
	return math.Float32bits(float32(max(value, -largest)) / float32(largest))
}

// blendIntegers rounds to a 16-bit integer, whatever the texels' width, and normalises that.
func blendIntegers(taps *[8]tap, element syntax.Type) uint32 {
	var sum int64
	for _, tap := range taps {
		sum += tap.weight * int64(int32(tap.value))
	}
	switch element {
	case syntax.U8:
		return normalised((sum*257+one/2)>>weightBits, syntax.U16)
	case syntax.S8:
		return normalised(sum+(sum>>4+sum>>12+4)>>3, syntax.S16) // the hardware's way to scale by 128/127
	}
	return normalised((sum+one/2)>>weightBits, element)
}

// floatFormat describes floating-point texels. A blend has their precision, although it is an f32.
type floatFormat struct {
	fraction, exponent int
	nan                uint32
	flushes            bool // subnormal texels and results are zero
}

var (
	singles = floatFormat{23, 8, 0x7fffffff, true}
	halves  = floatFormat{10, 5, 0x7fffe000, false}
)

const guardBits = 4 // that a texel keeps when it is aligned to the largest of its layer

func (f *floatFormat) split(value uint32) (sign, significand int64, exponent int) {
	sign, significand = 1-2*int64(value>>(f.fraction+f.exponent)), int64(value&(1<<f.fraction-1))
	exponent = int(value >> f.fraction & (1<<f.exponent - 1))
	if exponent > 0 {
		return sign, significand | 1<<f.fraction, exponent
	} else if f.flushes {
		significand = 0
	}
	return sign, significand, 1
}

func (f *floatFormat) blend(taps *[8]tap) uint32 {
	var infinite float64 // the sum of the texels that are infinite or NaN
	sign := -1.0         // of a zero sum
	for _, tap := range taps {
		s, significand, exponent := f.split(tap.value)
		if tap.touched && (s > 0 || significand != 0) {
			sign = 1
		}
		if exponent == 1<<f.exponent-1 && significand != 1<<f.fraction {
			return f.nan
		} else if exponent == 1<<f.exponent-1 {
			infinite += math.Inf(int(s))
		}
	}
	if math.IsNaN(infinite) {
		return f.nan
	} else if infinite != 0 {
		return math.Float32bits(float32(infinite))
	}
	near, nearExponent := f.sumLayer(taps[:4])
	far, farExponent := f.sumLayer(taps[4:])
	// The layers are added in a fixed-point format whose exponent moves in steps of four.
	exponent := max(nearExponent, farExponent) &^ 3
	sum := near<<3>>(exponent+3-nearExponent) + far<<3>>(exponent+3-farExponent)
	if sum != 0 {
		sign = float64(sum)
	}
	return math.Float32bits(float32(math.Copysign(f.round(uint64(max(sum, -sum)), exponent), sign)))
}

// sumLayer returns the weighted sum of four taps, and the largest exponent among them.
func (f *floatFormat) sumLayer(taps []tap) (sum int64, largest int) {
	for _, tap := range taps {
		if tap.weight > 0 {
			_, _, exponent := f.split(tap.value)
			largest = max(largest, exponent)
		}
	}
	for _, tap := range taps {
		if tap.weight > 0 {
			sign, significand, exponent := f.split(tap.value)
			sum += sign * tap.weight * (significand << guardBits >> (largest - exponent))
		}
	}
	return sum, largest
}

// round gives a sum the format's precision, with ties away from zero.
func (f *floatFormat) round(sum uint64, exponent int) float64 {
	const extra = guardBits + weightBits
	dropped := bits.Len64(sum) - 1 - f.fraction
	if !f.flushes {
		dropped = max(dropped, extra+1-exponent)
	}
	if dropped > 0 {
		sum = (sum>>(dropped-1) + 1) >> 1 << dropped
	}
	value := math.Ldexp(float64(sum), exponent-(1<<(f.exponent-1)-1)-f.fraction-extra)
	if value < 0x1p-126 {
		return 0
	}
	return value
}

// widenHalf turns an f16 into an f32, and keeps the payload of a NaN.
func widenHalf(half uint32) uint32 {
	if half&0x7c00 == 0x7c00 {
		return half>>15<<31 | 0x7f800000 | half&0x3ff<<13
	}
	return math.Float32bits(float32(exact.F16.Value(uint64(half))))
}
