package guess

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// tableKind is what a buffer of integers holds in place of random numbers.
type tableKind uint8

const (
	testedTable    tableKind = iota + 1 // the constant that the kernel looks for, such as a flag that it waits on
	ascendingTable                      // as the row starts of a sparse matrix are
	zeroTable
)

func repeated(t launch.Type, n int64) launch.Contents {
	return launch.Contents{Type: t, Form: launch.Repeat, Data: t.Append(nil, t.FromFloat(float64(n)))}
}

func random(t launch.Type, low, high float64) launch.Contents {
	return launch.Contents{Type: t, Form: launch.Random, Min: t.FromFloat(low), Max: t.FromFloat(high)}
}

// elementType returns the type of what a pointer points to.
func (f *facts) elementType(r *region) launch.Type {
	if r.declared.typed {
		return r.declared.typ
	}
	size, integers := r.accessSize, false
	for _, c := range r.sortedCells() {
		if c.typed {
			return c.typ
		} else if c.roles != 0 {
			size, integers = c.size, true
		}
	}
	switch {
	case r.storedTyped:
		return r.storedType
	case !integers && f.matrix && !r.written:
		return f.matrixType
	case !integers && f.floats && !r.atomic && size >= 4 && !r.written:
		return launch.F32 // merely copied, in a kernel that works on floats
	case size == 0 || size > 8:
		return launch.U32
	case size == 4:
		return launch.S32 // compilers move signed values as unsigned, and more are int than are past 2^31
	case size == 8 && !r.anyCell(pointer):
		return launch.S64
	}
	return unsigned(size)
}

// contents returns data on which the kernel does visible work and stays in bounds.
func (b *builder) contents(r *region) launch.Contents {
	t := b.elementType(r)
	if r.read && (!t.IsFloat() || r.anyCell(tested)) && !r.anyCell(pointer) && !slices.Contains(b.tables, r) {
		b.tables = append(b.tables, r)
	}
	isCounter, table := r.written && !r.indexed, b.plan.tables[r]
	switch {
	case table == 0 && !b.plan.zeros && r.holdsRanges():
		return launch.Contents{Type: t, Form: launch.Sequence, Step: 3}
	case table == testedTable:
		return repeated(unsigned(min(max(r.accessSize, 1), 8)), r.greatestTest())
	case table == ascendingTable && !t.IsFloat():
		return launch.Contents{Type: t, Form: launch.Sequence, Step: 1}
	case b.plan.dirty && r.written && !r.read:
		return repeated(t, 1)
	case r.written && !r.read, r.atomic, isCounter, r.anyCell(pointer), table == zeroTable, b.plan.zeros && !t.IsFloat():
		return launch.Contents{Type: t}
	case t.IsFloat() && r.anyCell(ordered) && !b.traces:
		return random(t, -1, 1)
	case t.IsFloat():
		return random(t, 0, 1)
	case !r.indexed && len(r.cells) == 1 && r.anyCell(limit|stride):
		return repeated(t, b.integerFor(r.sortedCells()[0])) // a size that is passed by address
	case r.anyCell(index | shift | limit):
		return random(t, 0, 15)
	case r.anyCell(tested) && !r.anyCell(number):
		return random(t, 0, float64(r.greatestTest())) // few different values make a test go both ways
	}
	return random(t, 1, 100)
}

// greatestTest returns the greatest small constant that the elements are tested against, or else 1.
func (r *region) greatestTest() int64 {
	high := int64(1)
	for _, c := range r.cells {
		high = max(high, c.testedWith)
	}
	return high
}

// holdsRanges reports whether a loop runs from one element to the next, as over a row of a sparse matrix.
func (r *region) holdsRanges() bool {
	for at, first := range r.cells {
		if next := r.cells[extent{at.offset + at.size, at.size}]; next != nil && r.indexed && !r.written && !first.typed && !next.typed && first.is(index) && first.is(limit|ordered) && next.is(limit|ordered) {
			return true
		}
	}
	return false
}
