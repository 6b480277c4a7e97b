// Package integer rounds whole numbers.
package integer

type whole interface {
	~int | ~int32 | ~int64 | ~uint32 | ~uint64
}

// DivUp returns how many units it takes to cover n, which is not negative.
func DivUp[N whole](n, unit N) N { return (n + unit - 1) / unit }

// RoundUp returns the first multiple of unit that is at least n, which is not negative.
func RoundUp[N whole](n, unit N) N { return DivUp(n, unit) * unit }
