package page

import "iter"

// sliced is long work that is suspended between calls, so that others can be answered.
type sliced[T any] struct {
	key     any
	resume  func() (struct{}, bool)
	abandon func()
	result  *T
}

// step does a slice of the work that key stands for, and abandons any other. The work calls proceed between
// slices. Once it is done, step returns its result, which is the zero value if the work panicked.
func (s *sliced[T]) step(key any, work func(proceed func() bool) T) (result T, done bool) {
	if s.key != key {
		if s.abandon != nil {
			s.abandon()
		}
		into := new(T)
		s.key, s.result = key, into
		s.resume, s.abandon = iter.Pull(func(yield func(struct{}) bool) {
			*into = work(func() bool { return yield(struct{}{}) })
		})
	}
	_, suspended := s.resume()
	return *s.result, !suspended
}
