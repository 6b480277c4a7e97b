package sim

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
)

func (l *Lowering) product() *matrix.Product {
	if l.program.products[l.Form] == nil {
		p, err := matrix.NewProduct(l.Form)
		if err != nil {
			l.Refusef("%v", err)
		}
		l.program.products[l.Form] = p
	}
	return l.program.products[l.Form]
}

// multiply returns a function that multiplies the worker's matrices, once they have been read.
// A sparse product has its metadata and selector from operand i on.
func (l *Lowering) multiply(p *matrix.Product, i int) func(x *Exec) {
	if !p.Sparse {
		return (*Exec).multiplyMatrices
	}
	metadata, selector := l.Source(l.Operand(i), syntax.B32), l.Source(l.Operand(i+1), syntax.B32)
	return func(x *Exec) {
		x.matrices.Expand(x.row(metadata).widened(new(Row)), int(x.row(selector).get(0)))
		x.multiplyMatrices()
	}
}

func (x *Exec) multiplyMatrices() {
	var c []uint64
	if x.onProduct != nil {
		c = slices.Clone(x.matrices.Sums)
	}
	x.matrices.Multiply()
	for _, hook := range x.onProduct {
		hook(x, &x.matrices, c)
	}
}

// scales returns a function that reads a block-scaled product's factors, which are its last four operands.
func (l *Lowering) scales(p *matrix.Product) func(x *Exec) {
	var operands [][]Value // the register, the byte and the thread
	for i := len(l.Operands) - 4; p.Scales > 0 && i < len(l.Operands); i += 2 {
		values := append(l.Sources(l.Operand(i), syntax.B32), l.Sources(l.Operand(i+1), syntax.U16)...)
		if operands = append(operands, values); len(values) != 3 {
			l.Refusef("each scale needs a register and two selectors")
		}
	}
	return func(x *Exec) {
		for i, v := range operands {
			x.matrices.SelectScales(i, x.row(v[0]).widened(new(Row)), int(x.row(v[1]).get(0)&3), int(x.row(v[2]).get(0)&3))
		}
	}
}

func lowerMultiply(l *Lowering) Op {
	p := l.product()
	d, c := l.fragment(p.D, l.Operand(0), l.Dests), l.fragment(p.C, l.Operand(3), l.Sources)
	a, b := l.fragment(p.A, l.Operand(1), l.Sources), l.fragment(p.B, l.Operand(2), l.Sources)
	multiply, scale := l.multiply(p, 4), l.scales(p)
	return wholeWarp(func(x *Exec) {
		m := &x.matrices
		m.Begin(p)
		a.read(x, m.Left)
		b.read(x, m.Top)
		c.read(x, m.Sums)
		scale(x)
		multiply(x)
		d.write(x, m.Sums)
	})
}
