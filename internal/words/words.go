// Package words holds the bits of English that messages everywhere need.
package words

import "fmt"

// Count writes a number with its noun, as "1 block" or "2 blocks".
func Count[N ~int | ~int32 | ~int64 | ~uint32 | ~uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
