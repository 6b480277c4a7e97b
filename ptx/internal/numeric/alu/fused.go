package alu

import (
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// Signs says which terms of a fused add or sub are negated.
func Signs(sum *ir.Instruction, fusion ir.Fusion) (product, other bool) {
	subtracts := sum.Op == op.Sub
	return fusion.Negated != (subtracts && fusion.Operand == 2), subtracts && fusion.Operand == 1
}

// Fused returns what an add or a sub computes when ptxas fuses it. The arguments are the first and the last
// source of its product, and its own other source.
func Fused(f *ir.Function, sum *ir.Instruction, fusion ir.Fusion) func(a, b, c uint64) uint64 {
	d := newDecoder(sum)
	format, mode := d.format(d.Type()), exact.Nearest
	if d.Has(mod.Ftz) {
		mode |= exact.FlushTiny
	}
	factors := func(a, b uint64) (x, y uint64) { return a, b }
	if product := &f.Code[fusion.Product]; product.Op != op.Mul {
		factors = quotientFactors(product.Form, f.Fusions().Folded[fusion.Product])
	}
	negateProduct, negateOther := Signs(sum, fusion)
	fused := func(a, b, c uint64) uint64 {
		if a, b = factors(a, b); negateProduct {
			a = format.Negate(a)
		}
		if negateOther {
			c = format.Negate(c)
		}
		return format.FMA(a, b, c, mode)
	}
	if d.Has(mod.Ftz) {
		fused = flushing(fused, format)
	}
	return elementwise(d.limited(fused, format), d.Type())
}
