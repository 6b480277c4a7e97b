package syntax

import "slices"

// slab hands out values from shared chunks, since one allocation per node would dominate parsing.
type slab[T any] struct {
	free  []T
	chunk int
}

func (s *slab[T]) take(n int) []T {
	if n > len(s.free) {
		s.chunk = min(max(2*s.chunk, 16), 2048)
		if n > s.chunk/2 {
			return make([]T, n)
		}
		s.free = make([]T, s.chunk)
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

// room returns an empty slice for at least n values. Append to it and hand it to keep, with no other call between.
func (s *slab[T]) room(n int) []T {
	if n > len(s.free) {
		s.chunk = min(max(2*s.chunk, 2*n), 2048)
		s.free = make([]T, s.chunk)
	}
	return s.free[:0]
}

func (s *slab[T]) keep(values []T) []T {
	s.free = s.free[min(len(values), len(s.free)):]
	return slices.Clip(values)
}

func (s *slab[T]) add(value T) *T {
	slot := &s.take(1)[0]
	*slot = value
	return slot
}

func (s *slab[T]) clone(values []T) []T {
	if len(values) == 0 {
		return nil
	}
	taken := s.take(len(values))
	copy(taken, values)
	return taken
}

// push appends, but doubles a full slice: append's gentler growth copies a long one five times over.
func push[T any](values []T, value T) []T {
	if len(values) == cap(values) {
		values = slices.Grow(values, max(len(values), 8))
	}
	return append(values, value)
}
