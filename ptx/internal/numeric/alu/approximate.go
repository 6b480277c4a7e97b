package alu

import (
	"math"

	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// approximation decodes an .approx instruction. The hardware's tables are not public, so results
// are rounded from the true function; the steps around the table, which show more, are followed.
func (d *decoder) approximation(format *exact.Format) (f function, sources int) {
	var of func(float64) float64
	switch d.Op {
	case op.Div:
		return approximateDivision, 2
	case op.Rcp:
		of = func(x float64) float64 { return 1 / x }
	case op.Rsqrt:
		of = func(x float64) float64 { return 1 / math.Sqrt(x) }
	case op.Sqrt:
		of = math.Sqrt
	case op.Ex2:
		of = exact.Exp2
	case op.Lg2:
		of = exact.Log2
	case op.Tanh:
		of = exact.Tanh
	case op.Sin:
		of = func(x float64) float64 { return exact.SinTurns(turns(x)) }
	case op.Cos:
		of = func(x float64) float64 { return exact.CosTurns(turns(x)) }
	default:
		return nil, 0
	}
	switch {
	case format != exact.F64:
		return func(a, _, _ uint64) uint64 { return format.Round(of(format.Value(a)), exact.Nearest) }, 1
	case d.Has(mod.Ftz):
		return onUpperWord(of), 1
	}
	return keepingNaN(format, func(a uint64) uint64 { return format.Round(of(format.Value(a)), exact.Nearest) }), 1
}

// turns scales radians as the hardware does, in f32, which is why large angles lose accuracy.
func turns(radians float64) float64 {
	const perRadian = float64(float32(1 / (2 * math.Pi)))
	return exact.F32.Value(exact.F32.Flush(exact.F32.Round(radians*perRadian, exact.TowardZero)))
}

// approximateDivision multiplies by the reciprocal, which is zero where it would be subnormal.
func approximateDivision(a, b, _ uint64) uint64 {
	x, y := exact.Float32(a), exact.Float32(b)
	if math.Abs(float64(y)) < 0x1p-126 {
		x, y = x*0x1p24, y*0x1p24
	}
	return exact.Bits32(x * exact.Float32(exact.F32.Flush(exact.Bits32(1/y))))
}

// onUpperWord applies a function to the upper 32 bits of an f64, and keeps only those of the result.
func onUpperWord(of func(float64) float64) function {
	const lower = 1<<32 - 1
	return func(a, _, _ uint64) uint64 {
		result := of(math.Float64frombits(a &^ lower))
		if result != result {
			return 0x7fffffff << 32
		}
		return (math.Float64bits(result) + 1<<31) &^ lower
	}
}
