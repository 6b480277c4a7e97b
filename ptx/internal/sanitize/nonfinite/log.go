package nonfinite

// CUDA's log takes its NaN and its -∞ from constants, which the plain rule would pass over.

import (
	"math"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// isLogOfNegative knows the x·∞ + ∞ by which log makes its NaN.
func isLogOfNegative(in *ir.Instruction, inputs []number) bool {
	return in.Op == op.Fma && inputs[0].finite() && inputs[0].value() < 0 && math.IsInf(inputs[1].value(), 1) && math.IsInf(inputs[2].value(), 1)
}

// endsLog reports whether a selp chooses between a constant and the result of such an fma just before it.
func endsLog(fn *ir.Function, pc int32) bool {
	const near = 8
	selp := &fn.Code[pc]
	same := func(a, b *syntax.Operand) bool { return a.Kind == syntax.Reg && b.Kind == syntax.Reg && a.Reg == b.Reg }
	return selp.Operands[1].Kind != syntax.Reg && slices.ContainsFunc(fn.Code[max(pc-near, 0):pc], func(in ir.Instruction) bool {
		return in.Op == op.Fma && len(in.Operands) == 4 && same(&in.Operands[0], &selp.Operands[2]) && same(&in.Operands[2], &in.Operands[3])
	})
}
