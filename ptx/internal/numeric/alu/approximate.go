package alu

import (
	"math"

	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/approx"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// An approximate instruction is the special function unit with the steps that ptxas puts around it.
// The unit knows no subnormal numbers, so without .ftz those steps scale them into its range.

const (
	smallestNormal = 0x1p-126
	largestInverse = 0x1p126 // the reciprocal of anything larger is subnormal
)

// approximation decodes an .approx instruction.
func (d *decoder) approximation(format *exact.Format) (f function, sources int) {
	unit := unitFunction(d.Op, d.folded)
	if format == exact.F32 && !d.folded {
		d.result.Row = approximateRow(d.result, d.Op)
	}
	switch {
	case d.Op == op.Div:
		return d.approximateDivision(), 2
	case unit == nil:
		return nil, 0
	case format == exact.F32:
		single := singleApproximation(d.Op, unit)
		if d.folded && d.Op.In(op.Sin, op.Cos) { // of radians, not turns
			single = func(x float32) float32 { return flushed(unit, x) }
		}
		return func(a, _, _ uint64) uint64 { return exact.Bits32(single(exact.Float32(a))) }, 1
	case format != exact.F64:
		return func(a, _, _ uint64) uint64 { return halfApproximation(unit(format.Value(a)), format) }, 1
	case d.Op == op.Rsqrt && !d.Has(mod.Ftz):
		return keepingNaN(format, refinedRsqrt), 1
	}
	return func(a, _, _ uint64) uint64 { return onUpperWord(unit, a) }, 1
}

// unitFunction returns the unit's function or, for a constant that ptxas folds, the true one rounded to f32.
func unitFunction(code op.Code, folded bool) func(float64) float64 {
	either := func(unit, ideal func(float64) float64) func(float64) float64 {
		if folded {
			return func(x float64) float64 { return float64(float32(ideal(x))) }
		}
		return unit
	}
	switch code {
	case op.Rcp:
		return either(approx.Rcp, func(x float64) float64 { return 1 / x })
	case op.Rsqrt:
		return either(approx.Rsqrt, func(x float64) float64 { return 1 / math.Sqrt(x) })
	case op.Sqrt:
		return either(approx.Sqrt, math.Sqrt)
	case op.Ex2:
		return either(approx.Exp2, math.Exp2)
	case op.Lg2:
		return either(approx.Log2, func(x float64) float64 { return math.Log(x) / math.Ln2 })
	case op.Tanh:
		return approx.Tanh
	case op.Sin:
		return either(approx.Sin, math.Sin)
	case op.Cos:
		return either(approx.Cos, math.Cos)
	}
	return nil
}

// approximateRow goes straight to the unit with numbers of ordinary size, which need no scaling or flushing.
//
//go:noinline
func approximateRow(o *Op, code op.Code) func(d, a, b *[32]uint32) {
	const least = (127 - 60) << 24
	unit, divides, turning, span := unitFunction(code, false), code == op.Div, code.In(op.Sin, op.Cos), uint32(120<<24)
	if divides {
		unit = approx.Rcp
	} else if code == op.Ex2 {
		span = 66 << 24
	}
	return func(d, a, b *[32]uint32) {
		var x [32]float64
		for i, bits := range b {
			if x[i] = float64(math.Float32frombits(bits)); turning {
				x[i] = turns(math.Float32frombits(bits))
			}
		}
		for i := range x {
			x[i] = unit(x[i])
		}
		for i, y := range &x {
			switch {
			case a[i]<<1-least >= span || b[i]<<1-least >= span:
				d[i] = uint32(o.single(uint64(a[i]), uint64(b[i]), 0))
			case divides:
				d[i] = math.Float32bits(math.Float32frombits(a[i]) * float32(y))
			default:
				d[i] = uint32(exact.Bits32(float32(y)))
			}
		}
	}
}

func isTiny(x float32) bool { return x > -smallestNormal && x < smallestNormal }

func isHuge(x float32) bool { return x > largestInverse || x < -largestInverse }

// flushed applies the unit to an f32, with subnormals in and out taken as zeros.
func flushed(unit func(float64) float64, x float32) float32 {
	if isTiny(x) {
		x *= 0
	}
	y := unit(float64(x))
	if math.Abs(y) < smallestNormal {
		y *= 0
	}
	return float32(y)
}

// singleApproximation returns the form without .ftz. With its source and result flushed it is also the other.
func singleApproximation(code op.Code, unit func(float64) float64) func(float32) float32 {
	scaled := func(undo func(float32) float32) func(float32) float32 {
		return func(x float32) float32 {
			if isTiny(x) {
				return undo(flushed(unit, x*0x1p24))
			}
			return float32(unit(float64(x)))
		}
	}
	switch code {
	case op.Rcp:
		return func(x float32) float32 {
			scale := rangeScale(x, true)
			return scale * flushed(unit, x*scale)
		}
	case op.Rsqrt:
		return scaled(func(y float32) float32 { return y * 0x1p12 })
	case op.Sqrt:
		return scaled(func(y float32) float32 { return y * 0x1p-12 })
	case op.Lg2:
		return scaled(func(y float32) float32 { return y - 24 })
	case op.Ex2:
		return func(x float32) float32 {
			if x < -126 {
				root := flushed(unit, x/2)
				return root * root
			}
			return flushed(unit, x)
		}
	case op.Sin, op.Cos:
		return func(x float32) float32 { return float32(unit(turns(x))) }
	}
	return func(x float32) float32 { return float32(unit(float64(x))) }
}

// turns scales radians in f32 and toward zero, which is why large angles lose accuracy.
func turns(radians float32) float64 {
	const perRadian = float64(float32(1 / (2 * math.Pi)))
	return math.Float64frombits(math.Float64bits(float64(radians)*perRadian) &^ (1<<29 - 1))
}

// rangeScale returns the factor that brings a tiny x, and if asked a huge one, to where its reciprocal is normal.
func rangeScale(x float32, huge bool) float32 {
	switch {
	case isTiny(x):
		return 0x1p24
	case huge && isHuge(x):
		return 0.25
	}
	return 1
}

// quotientFactors returns the two numbers that an approximate div or rcp multiplies last: the scaled dividend, and
// the reciprocal of the scaled divisor. Only div.approx gets that of a huge divisor wrong.
func quotientFactors(form *ir.Form, folded bool) func(a, b uint64) (x, y uint64) {
	unit, isRcp, flush := unitFunction(op.Rcp, folded), form.Op == op.Rcp, form.Has(mod.Ftz)
	full := isRcp || form.Has(mod.Full)
	return func(a, b uint64) (x, y uint64) {
		scale := rangeScale(exact.Float32(b), full)
		switch y = exact.Bits32(flushed(unit, exact.Float32(b)*scale)); {
		case isRcp:
			return exact.Bits32(scale), y
		case scale == 1:
			return a, y
		case flush:
			return exact.F32.Flush(exact.F32.Mul(a, exact.Bits32(scale), exact.FlushTiny)), y
		}
		return exact.Bits32(exact.Float32(a) * scale), y
	}
}

func (d *decoder) approximateDivision() function {
	factors, flush := quotientFactors(d.Form, d.folded), d.Has(mod.Ftz)
	return func(a, b, _ uint64) uint64 {
		if a, b = factors(a, b); flush {
			return exact.F32.Mul(a, b, exact.FlushTiny)
		}
		return exact.Bits32(exact.Float32(a) * exact.Float32(b))
	}
}

// halfApproximation cuts the unit's result to a 16-bit format. Unlike a conversion, it can overflow.
func halfApproximation(y float64, format *exact.Format) uint64 {
	if y >= exact.Pow2(format.Bias)*2 {
		return format.Infinity
	}
	return format.Round(y, exact.TowardZero)
}

// onUpperWord applies the unit to the upper 32 bits of an f64, and keeps only those of the result.
func onUpperWord(unit func(float64) float64, a uint64) uint64 {
	const lower = 1<<32 - 1
	y := unit(math.Float64frombits(exact.F64.Flush(a &^ lower)))
	if y != y {
		return 0x7fffffff << 32
	}
	return exact.F64.Flush(math.Float64bits(y)) &^ lower
}

// refinedRsqrt is rsqrt.approx.f64, which improves the unit's result by one step of third order.
func refinedRsqrt(a uint64) uint64 {
	x, scale := math.Float64frombits(a), 1.0
	switch {
	case x < 0:
		return exact.F64.NaN
	case x == 0 || math.IsInf(x, 1):
		return math.Float64bits(1 / x)
	case x < 0x1p-1022:
		x, scale = x*0x1p54, 0x1p27
	}
	y := math.Float64frombits(onUpperWord(approx.Rsqrt, math.Float64bits(x)))
	miss := math.FMA(x, -float64(y*y), 1)
	return math.Float64bits(math.FMA(math.FMA(miss, 0.375, 0.5), float64(y*miss), y) * scale)
}
