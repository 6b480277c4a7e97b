package quadratic

import "testing"

func TestSquareSumsThePartialProductsThatCount(t *testing.T) {
	for x := range uint32(1 << Bits) {
		var sum int64
		for i := range Bits {
			sum += int64(x >> i & 1 * (x >> (18 - i)))
		}
		if got := Square(x); got != sum/2 {
			t.Fatalf("Square(%#x) = %d, want %d", x, got, sum/2)
		}
	}
}
