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

func lowerMultiply(l *Lowering) Op {
	p := l.product()
	d, c := l.fragment(p.D, l.Operand(0), l.Dests), l.fragment(p.C, l.Operand(3), l.Sources)
	a, b := l.fragment(p.A, l.Operand(1), l.Sources), l.fragment(p.B, l.Operand(2), l.Sources)
	multiply := l.multiply(p, 4)
	return wholeWarp(func(x *Exec) {
		m := &x.matrices
		m.Begin(p)
		a.read(x, m.Left)
		b.read(x, m.Top)
		c.read(x, m.Sums)
		multiply(x)
		d.write(x, m.Sums)
	})
}
