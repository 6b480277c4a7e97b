package syntax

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
