package layout

import "math"

const nothing = math.MinInt32

// skyline is a row of heights that can be raised and asked for their maximum over any range, both
// in logarithmic time. It is a segment tree whose updates stay where they land.
type skyline struct {
	size           int
	whole, highest []int32 // by tree node: the height under all of it, and the highest under any of it
}

func newSkyline(size int) skyline {
	cells := make([]int32, 4*size)
	for i := range cells {
		cells[i] = nothing
	}
	return skyline{size, cells[:2*size], cells[2*size:]}
}

// raise lifts the places first to last, both included, to at least height.
func (s skyline) raise(first, last, height int) {
	h := int32(height)
	for low, high := first+s.size, last+s.size+1; low < high; low, high = (low+1)/2, high/2 {
		if low%2 == 1 {
			s.whole[low], s.highest[low] = max(s.whole[low], h), max(s.highest[low], h)
		}
		if high%2 == 1 {
			s.whole[high-1], s.highest[high-1] = max(s.whole[high-1], h), max(s.highest[high-1], h)
		}
	}
	for at := first + s.size; at > 0; at /= 2 {
		s.highest[at] = max(s.highest[at], h)
	}
}

// max returns the greatest height from first to last, or nothing.
func (s skyline) max(first, last int) int {
	// Two ranges overlap exactly when one holds the other's start.
	h := int32(nothing)
	for low, high := first+s.size, last+s.size+1; low < high; low, high = (low+1)/2, high/2 {
		if low%2 == 1 {
			h = max(h, s.highest[low])
		}
		if high%2 == 1 {
			h = max(h, s.highest[high-1])
		}
	}
	for at := first + s.size; at > 0; at /= 2 {
		h = max(h, s.whole[at])
	}
	return int(h)
}
