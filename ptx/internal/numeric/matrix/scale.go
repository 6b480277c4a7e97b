package matrix

import (
	"math"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// A block-scaled product cuts each row of A and of B into equal blocks, and multiplies each by a factor of one byte.

// scalesPerRow returns the number of those blocks, or zero.
func scalesPerRow(m *ir.Form) int {
	switch {
	case !m.Has(mod.BlockScale):
		return 0
	case m.Has(mod.KindMxf8f6f4):
		return 1
	case m.Has(mod.ScaleVec4X, mod.Block16):
		return 4
	}
	return 2
}

// SelectScales takes the factors of an mma's A (0) or B (1) from the register that holds them, as its selectors say.
func (p *Work) SelectScales(operand int, register *Row, firstByte, thread int) {
	for row := range [...]int{p.M, p.N}[operand] {
		lane := row%8*4 + [...]int{thread%2*2 + row/8, thread % 4}[operand]
		p.factors[operand] = append(p.factors[operand], uint32(register[lane])>>(firstByte%4*8))
	}
}

// scale multiplies each row by its factors, which start in the low byte.
func (p *Work) scale(t *terms, factors []uint32) {
	size := p.K / p.Scales
	for block := range len(factors) * p.Scales {
		raw := uint64(factors[block/p.Scales] >> (block % p.Scales * 8) & 0xff)
		factor := alu.ScaleFactor(raw)
		if p.scaleType == syntax.UE4M3 {
			factor = exact.E4M3.Value(exact.E4M3.Abs(raw))
		}
		_, exponent := math.Frexp(factor)
		if factor == 0 {
			exponent = noExponent
		}
		for i := block * size; i < (block+1)*size; i++ {
			t.values[i] *= factor
			t.exponents[i] += int32(exponent - 1)
		}
	}
}
