package infer

import "github.com/warpglass/warpglass/ptx/internal/launch"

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
	}
	return unsigned(size)
}

// contents returns data on which the kernel does visible work and stays in bounds.
func (b *builder) contents(r *region) launch.Contents {
	t := b.elementType(r)
	isCounter := r.written && !r.indexed
	switch {
	case r.written && !r.read, r.atomic, isCounter, r.anyCell(pointer), b.plan.zeros && !t.IsFloat():
		return launch.Contents{Type: t}
	case t.IsFloat() && r.anyCell(ordered) && !b.traces:
		return random(t, -1, 1)
	case t.IsFloat():
		return random(t, 0, 1)
	case r.anyCell(index | shift | limit):
		return random(t, 0, 15)
	}
	// Few different values make a test for equality go both ways.
	high := int64(0)
	for _, c := range r.cells {
		if c.is(tested) && !c.is(number) {
			high = max(high, c.testedWith, 1)
		}
	}
	if high > 0 {
		return random(t, 0, float64(high))
	}
	return random(t, 1, 100)
}
