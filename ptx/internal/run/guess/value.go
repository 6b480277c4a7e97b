package guess

import (
	"cmp"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// value is what the walk knows of a register. It is a guide to a guess, not a proof.
type value struct {
	is       *cell   // the value is this input, unchanged
	terms    []*cell // inputs added into it: one of them may be a pointer
	factors  []*cell // inputs that it holds multiplied by a variable and by no constant
	inputs   []*cell // all that it depends on
	place    *region // the variable that it points into
	constant int64   // its constant part; for an address, the offset
	varies   bool    // there is more to it than place, one term and constant
	axes     axes
	form     polynomial    // of an address, without its variable
	tests    []*comparison // that a predicate comes from
	step     int64         // the least constant by which a varying part was multiplied
	counter  bool          // it depends on a register that a loop may change
	fromHit  bool          // it depends on the result of a trace call
	typ      launch.Type
	typed    bool
}

var unknown = value{varies: true}

func inputValue(c *cell) value {
	cells := []*cell{c}
	return value{is: c, terms: cells, inputs: cells}
}

func (v *value) isConstant() bool { return !v.varies && v.place == nil && len(v.inputs) == 0 }

// isIndex reports whether the value differs between threads or between rounds of a loop.
func (v *value) isIndex() bool { return v.axes != 0 || v.counter }

func (v *value) mark(roles role) { markCells(v.inputs, roles) }

// dividedBy notes a division into tiles. A larger divisor is more likely part of some bit trick.
func (v *value) dividedBy(n int64) {
	const largestTile = 256
	for _, c := range v.inputs {
		if n <= largestTile && v.axes == 0 {
			c.tile = max(c.tile, n)
		}
	}
}

func markCells(cells []*cell, roles role) {
	for _, c := range cells {
		c.roles |= roles
	}
}

// union keeps sets small, so that every step of the walk takes constant time.
func union[T comparable](a, b []T) []T {
	const most = 12
	if len(a) == 0 {
		return b
	}
	for _, c := range b {
		if len(a) < most && !slices.Contains(a, c) {
			a = append(slices.Clip(a), c)
		}
	}
	return a
}

// mix returns the result of an operation about which nothing more is known than its operands.
func mix(operands ...value) value {
	v := unknown
	for i := range operands {
		o := &operands[i]
		v.inputs = union(v.inputs, o.inputs)
		v.axes |= o.axes
		v.counter = v.counter || o.counter
		v.fromHit = v.fromHit || o.fromHit
	}
	return v
}

func sum(a, b value) value {
	v := mix(a, b)
	v.terms, v.factors = union(a.terms, b.terms), union(a.factors, b.factors)
	v.constant = a.constant + b.constant
	v.varies = a.varies || b.varies || !a.isConstant() && !b.isConstant()
	v.place, v.step = cmp.Or(a.place, b.place), a.step
	if v.step == 0 || b.step != 0 && b.step < v.step {
		v.step = b.step
	}
	return v
}

func scaled(a value, by int64) value {
	if by == 1 {
		return a
	}
	markCells(a.terms, number)
	v := mix(a)
	v.constant, v.varies = a.constant*by, !a.isConstant()
	if v.varies {
		v.step = max(a.step, 1) * max(by, -by)
	}
	return v
}

func product(a, b value) value {
	switch {
	case a.isConstant():
		return scaled(b, a.constant)
	case b.isConstant():
		return scaled(a, b.constant)
	}
	v := mix(a, b)
	for _, pair := range [2][2]*value{{&a, &b}, {&b, &a}} {
		markCells(pair[0].terms, number)
		if !pair[0].isIndex() && pair[1].isIndex() {
			pair[0].mark(stride)
			v.factors = pair[0].terms
		}
	}
	return v
}

// either returns what is known of a value that is a or b.
func either(a, b value) value {
	v := sum(a, b)
	v.constant, v.form, v.tests = a.constant, a.form, union(a.tests, b.tests)
	if a.form.isUniform() && !b.form.isUniform() || a.form == nil {
		v.form = b.form // that of an index says more
	} else if len(a.form.minus(b.form)) > 0 && a.form.isUniform() {
		v.form = nil
	}
	v.varies = a.varies || b.varies || a.constant != b.constant || len(v.inputs) > 1
	v.is, v.typ, v.typed = cmp.Or(b.is, a.is), b.typ, b.typed
	if !v.typed {
		v.typ, v.typed = a.typ, a.typed
	}
	return v
}

// part returns some of the bytes of a value.
func part(v value, offset, size int64) value {
	if c := v.is; c != nil && offset+size <= c.size {
		return inputValue(c.region.cell(c.offset+offset, size))
	}
	return mix(v)
}

// base picks the term of an address that is its pointer, or returns nil.
func (v *value) base(addressSize int64) *cell {
	var best *cell
	for _, c := range v.terms {
		switch {
		case c.is(pointer):
			return c
		case best == nil && c.size == addressSize && !c.is(number|stride|shift) && !c.typed:
			best = c
		}
	}
	return best
}
