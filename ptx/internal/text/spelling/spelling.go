// Package spelling finds what a misspelt word was meant to be.
package spelling

import (
	"iter"
	"math/bits"
	"strings"
)

// longest bounds the part in which two words differ, and with it the time that a comparison takes.
const longest = 40

// Closest returns the first of the candidates that are fewest slips away from word, or "" if none is near.
// A slip is a letter added, dropped or changed, or two letters swapped; case does not count.
func Closest(word string, candidates iter.Seq[string]) string {
	best, fewest, letters := "", min((len(word)+2)/3, 3)+1, lettersOf(word)
	for candidate := range candidates {
		if candidate == word || max(len(candidate)-len(word), len(word)-len(candidate)) >= fewest {
			continue
		}
		if bits.OnesCount64(letters&^lettersOf(candidate)) >= fewest {
			continue // a slip brings in one new letter at most
		}
		if n := slips(strings.ToLower(word), strings.ToLower(candidate)); n < fewest {
			best, fewest = candidate, n
		}
	}
	return best
}

// lettersOf returns a set in which a letter is the same in either case.
func lettersOf(word string) (set uint64) {
	for _, c := range []byte(word) {
		set |= 1 << ((c | 0x20) % 64)
	}
	return set
}

func slips(a, b string) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if len(a) > longest || len(b) > longest {
		return longest
	}
	var twoBack, previous, row [longest + 1]int
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		twoBack, previous, row[0] = previous, row, i
		for j := 1; j <= len(b); j++ {
			row[j] = min(previous[j], row[j-1], previous[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = previous[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], twoBack[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
