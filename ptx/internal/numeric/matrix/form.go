// Package matrix knows the tensor cores apart from any machine: which lane and register hold each
// element of an operand, how a product is summed and rounded, and where a tile lies in shared memory.
//
// Matrices are flat slices of raw elements, row after row. B is always kept transposed, N rows of K,
// so that every result is the dot product of two rows.
package matrix

import (
	"errors"
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// Shape is the size of a product: A is M×K, B is K×N, and C and D are M×N.
type Shape struct{ M, N, K int }

// ShapeOf reads a modifier such as m16n8k16.
func ShapeOf(m *syntax.Mnemonic) (Shape, error) {
	for _, modifier := range m.Modifiers {
		var s Shape
		if _, err := fmt.Sscanf(modifier, "m%dn%dk%d", &s.M, &s.N, &s.K); err != nil {
			continue
		}
		if min(s.M, s.N, s.K) < 4 || s.M > 64 || s.N > 256 || s.K > 256 || s.M%8 != 0 || s.N%8 != 0 {
			return s, fmt.Errorf("there is no shape .%s", modifier)
		}
		return s, nil
	}
	return Shape{}, errors.New("it has no shape")
}

// Product is one warp's part of an mma, wmma.mma or wgmma.mma_async instruction: D = A×B + C.
type Product struct {
	Shape
	A, B, C, D *Fragment // a sparse A has half of the K columns; wgmma's B is in no register
	Batches    int       // independent products, stacked by rows: 4 for mma.m8n8k4 on f16, otherwise 1
	Sparse     bool

	sum       summation
	mode      exact.Mode // of f64
	saturate  bool
	xor       bool
	left, top terms
	expanded  []uint64
	cut       int
}

// NewProduct decodes the mnemonic of a matrix multiplication.
func NewProduct(m *syntax.Mnemonic) (*Product, error) {
	shape, err := ShapeOf(m)
	if err != nil {
		return nil, err
	}
	if m.Has("block_scale") || m.Has("kind::f8f6f4") {
		return nil, errors.New("this form needs a Blackwell GPU, and the simulator has not been checked against one")
	}
	types := m.Types
	switch {
	case m.Op == "wmma" && len(types) == 2:
		types = []syntax.Type{types[0], syntax.F16, syntax.F16, types[1]}
	case m.Op == "wgmma" && len(types) == 3:
		types, shape.M = append(slices.Clone(types), types[0]), shape.M/4
	}
	if len(types) != 4 || !fit(types[0], types[1], types[2], types[3]) {
		return nil, errors.New("its types do not go together")
	}
	p := &Product{Shape: shape, Batches: 1, Sparse: m.OneOf("sp", "sp::ordered_metadata") != "", saturate: m.Has("satfinite"), xor: m.Has("xor")}
	p.mode = exact.Mode(max(slices.Index([]string{"rn", "rz", "rm", "rp"}, m.OneOf("rz", "rm", "rp")), 0))
	if err := p.layOut(m, types[0], types[1], types[2], types[3]); err != nil {
		return nil, err
	}
	p.chooseSummation(m.Op)
	return p, nil
}

// fit reports whether the types of D, A, B and C can be multiplied.
func fit(d, a, b, c syntax.Type) bool {
	among := func(choices []syntax.Type, x, y syntax.Type) bool {
		return slices.Contains(choices, x) && slices.Contains(choices, y)
	}
	switch {
	case a.Bits() != b.Bits():
		return false
	case d == syntax.S32:
		return c == d && among([]syntax.Type{syntax.B1, syntax.U4, syntax.S4, syntax.U8, syntax.S8}, a, b)
	case d == syntax.F64:
		return a == d && b == d && c == d
	}
	return among([]syntax.Type{syntax.F16, syntax.F32}, c, d) &&
		among([]syntax.Type{syntax.F16, syntax.BF16, syntax.TF32, syntax.E4M3, syntax.E5M2}, a, b)
}

func (p *Product) layOut(m *syntax.Mnemonic, d, a, b, c syntax.Type) error {
	stored := p.K
	if p.Sparse {
		stored /= 2
	}
	switch {
	case m.Op == "wmma":
		p.A, p.B = WarpFragment("a", p.Shape, a), WarpFragment("b", p.Shape, b)
		p.C, p.D = WarpFragment("c", p.Shape, c), WarpFragment("c", p.Shape, d)
	case m.Op == "mma" && p.Shape == (Shape{8, 8, 4}) && a == syntax.F16 && !p.Sparse:
		orders := slices.DeleteFunc(slices.Clone(m.Modifiers), func(s string) bool { return s != "row" && s != "col" })
		if len(orders) != 2 {
			return errors.New("it needs two of .row and .col")
		}
		p.Batches = 4
		p.A, p.B = quadPairOperand(orders[0] == "row"), quadPairOperand(orders[1] == "col")
		p.C, p.D = quadPairAccumulator(c), quadPairAccumulator(d)
	default:
		p.A, p.B = operand(p.M, stored, a, p.M), operand(p.N, p.K, b, 8)
		p.C, p.D = accumulator(p.M, p.N, c, p.M), accumulator(p.M, p.N, d, p.M)
	}
	if p.A == nil || p.B == nil || p.C == nil || p.D == nil || p.Sparse && !p.hasSparseShape() {
		return errors.New("its shape does not go with its types")
	}
	return nil
}
