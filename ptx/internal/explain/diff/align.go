package diff

// Myers's algorithm finds the fewest removals and additions. Its cost grows with the square of their number, so
// the search stops at a bound, keeps the path that got furthest and starts again from there. Unrelated inputs
// then take linear time, and the result is minimal whenever they differ by less than the bound.

import "slices"

const maxEdits = 512

// match is a place in each of two sequences.
type match struct{ a, b int }

// align returns the equal elements that are kept, in order.
func align(a, b []int32) (matches []match) {
	for at := (match{}); at.a < len(a) && at.b < len(b); {
		found, end := furthestPath(a[at.a:], b[at.b:])
		for _, m := range found {
			matches = append(matches, match{at.a + m.a, at.b + m.b})
		}
		at = match{at.a + end.a, at.b + end.b}
	}
	return matches
}

// furthestPath explores by number of edits. In reach[edits], entry r is the furthest place in a after r
// removals and edits-r additions, or -1.
func furthestPath(a, b []int32) ([]match, match) {
	var reach [][]int
	// start returns where a path stands after its last edit, and which entry of the row before it came from.
	start := func(edits, r int) (x, from int) {
		if edits == 0 {
			return 0, 0
		}
		x = -1
		if before := reach[edits-1]; r < edits && before[r] >= 0 && before[r]+edits-2*r <= len(b) {
			x, from = before[r], r
		}
		if before := reach[edits-1]; r > 0 && before[r-1] >= max(x, 0) && before[r-1] < len(a) {
			x, from = before[r-1]+1, r-1
		}
		return x, from
	}
	var end match
	var endEdits, endRemovals int
	for edits := 0; edits <= maxEdits && end != (match{len(a), len(b)}); edits++ {
		row := make([]int, edits+1)
		for r := range row {
			x, _ := start(edits, r)
			y := x + edits - 2*r
			for x >= 0 && x < len(a) && y < len(b) && a[x] == b[y] {
				x, y = x+1, y+1
			}
			// Among equals, the path nearest the diagonal has the most left to match.
			row[r] = x
			if x >= 0 && (x+y > end.a+end.b || x+y == end.a+end.b && min(x, y) > min(end.a, end.b)) {
				end, endEdits, endRemovals = match{x, y}, edits, r
			}
		}
		reach = append(reach, row)
	}
	var matches []match
	for edits, r := endEdits, endRemovals; edits >= 0; edits-- {
		first, from := start(edits, r)
		for x := reach[edits][r] - 1; x >= first; x-- {
			matches = append(matches, match{x, x + edits - 2*r})
		}
		r = from
	}
	slices.Reverse(matches)
	return matches, end
}
