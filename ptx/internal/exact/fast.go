package exact

import "math"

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
	product, addend := float64(a)*float64(b), float64(c)
	sum := product + addend
	back := sum - product
	lost := (product - (sum - back)) + (addend - back)
	if bits := math.Float64bits(sum); bits&1 == 0 && (lost > 0 || lost < 0) {
		if lost > 0 == (sum > 0) {
			return float32(math.Float64frombits(bits + 1))
		}
		return float32(math.Float64frombits(bits - 1))
	}
	return float32(sum)
}
