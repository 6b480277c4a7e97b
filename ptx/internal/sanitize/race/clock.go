package race

import "math/bits"

// thread numbers a kernel's threads so that each warp and each block is an aligned range.
type thread = uint64

const (
	warpLevel  = 5  // a warp is 1<<warpLevel threads
	blockLevel = 10 // and a block at most 1<<blockLevel
)

// clock is a vector clock: for each thread, the time before which all its accesses are known. A
// kernel can have millions of threads, so it is an immutable Patricia tree in which one node can
// speak for a whole warp or block, and clocks share what they have in common. Nil knows nothing.
type clock struct {
	first     thread // it is about the 1<<level threads from here
	level     uint8
	time      uint32 // holds for all of them
	latest    uint32 // the greatest time in the tree
	low, high *clock // later times, within each half
}

func rangeClock(first thread, level uint8, time uint32) *clock {
	return &clock{first: first, level: level, time: time, latest: time}
}

// lanesClock returns a clock that knows some lanes of a warp until a time.
func lanesClock(warp thread, lanes, time uint32) *clock {
	var c *clock
	for lanes != 0 {
		lane := bits.TrailingZeros32(lanes)
		level := min(bits.TrailingZeros(uint(lane)), bits.Len(uint(bits.TrailingZeros32(^(lanes>>lane))))-1)
		c = c.join(rangeClock(warp+thread(lane), uint8(level), time))
		lanes &^= (1<<(1<<level) - 1) << lane
	}
	return c
}

func (c *clock) holds(t thread) bool { return (t^c.first)>>c.level == 0 }

func (c *clock) inHighHalf(t thread) bool { return t<<1>>c.level&1 != 0 }

// knows reports whether what a thread did at a time is known.
func (c *clock) knows(t thread, time uint32) bool {
	for c != nil && time < c.latest && c.holds(t) {
		if time < c.time {
			return true
		}
		if c.inHighHalf(t) {
			c = c.high
		} else {
			c = c.low
		}
	}
	return false
}

// join returns what either clock knows. It is one of the two where it can be, the other for choice,
// so that threads which learn the same come to hold the same pointer.
func (c *clock) join(other *clock) *clock {
	switch {
	case c == nil || c == other:
		return other
	case other == nil:
		return c
	case c.level > other.level && c.holds(other.first):
		return c.adopt(other)
	case other.level > c.level && other.holds(c.first):
		return other.adopt(c)
	case c.first != other.first:
		if c.first > other.first {
			c, other = other, c
		}
		level := uint8(bits.Len64(c.first ^ other.first))
		return (&clock{first: c.first >> level << level, level: level}).with(0, c, other)
	}
	time := max(c.time, other.time)
	low, high := c.low.after(time).join(other.low.after(time)), c.high.after(time).join(other.high.after(time))
	if other.is(time, low, high) {
		return other
	}
	return c.with(time, low, high)
}

// adopt joins a clock that lies within one half.
func (c *clock) adopt(part *clock) *clock {
	if c.inHighHalf(part.first) {
		return c.with(c.time, c.low, c.high.join(part.after(c.time)))
	}
	return c.with(c.time, c.low.join(part.after(c.time)), c.high)
}

// after returns the clock, unless it knows nothing later than a time.
func (c *clock) after(time uint32) *clock {
	if c == nil || c.latest <= time {
		return nil
	}
	return c
}

func (c *clock) is(time uint32, low, high *clock) bool {
	return c.time == time && c.low == low && c.high == high
}

// with returns a node for the same threads.
func (c *clock) with(time uint32, low, high *clock) *clock {
	if c.is(time, low, high) {
		return c
	}
	node := &clock{c.first, c.level, time, time, low, high}
	whole := true // both halves are known until the same time
	for _, half := range [...]*clock{low, high} {
		if half != nil {
			node.latest = max(node.latest, half.latest)
		}
		whole = whole && half != nil && half.level == c.level-1 && half.time == half.latest && half.time == low.time
	}
	if whole {
		node.time, node.low, node.high = node.latest, nil, nil
	}
	return node
}
