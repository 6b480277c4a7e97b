package race

import (
	"math/bits"

	"github.com/warpglass/warpglass/ptx/internal/sim"
)

const (
	widestGrain = 16 // bytes
	leafItems   = 512
)

// sparse is an array that takes room only where it is used.
type sparse[T any] []*[leafItems]T

func (s *sparse[T]) leaf(i uint64) *[leafItems]T {
	if n := i / leafItems; n < uint64(len(*s)) && (*s)[n] != nil {
		return (*s)[n]
	}
	return s.grow(int(i / leafItems))
}

func (s *sparse[T]) grow(n int) *[leafItems]T {
	if n >= len(*s) {
		*s = append(*s, make(sparse[T], n+1-len(*s))...)
	}
	(*s)[n] = new([leafItems]T)
	return (*s)[n]
}

// owners says which thread has accessed each grain of an allocation. A cell holds twice the thread's number, plus
// one if it has written. The numbers rise with each reset, so that old cells need no clearing.
type owners struct {
	grain  int // bytes; zero before the first reset
	cells  cells
	many   uint32 // the number that stands for several readers. Those below stand for nobody.
	newest uint32
}

func (o *owners) reset(grain int) {
	if o.newest > 1<<24 {
		*o = owners{}
	}
	o.newest++
	o.grain, o.many = grain, o.newest
}

// claim notes an access by a warp, and reports whether each grain is still one thread's or only read.
func (o *owners) claim(a *sim.Access, warp uint32, stores bool) bool {
	first := uint64(o.many) + 1 + uint64(warp)<<warpLevel
	if first+sim.WarpSize > 1<<31 {
		return false
	}
	o.newest = max(o.newest, uint32(first+sim.WarpSize))
	shift, many, mark := bits.TrailingZeros(uint(o.grain))&63, 2*o.many, 2*uint32(first)
	if stores {
		mark++
	}
	if at := a.First(); a.Step == int64(o.grain) && a.Solid > 0 && at%uint64(o.grain) == 0 && at>>shift%leafItems <= leafItems-sim.WarpSize {
		cells := o.cells.leaf(at >> shift)[at>>shift%leafItems:][:a.Solid>>shift]
		mark += 2 * uint32(sim.FirstLane(a.Mask))
		for i := range cells {
			if !claimCell(&cells[i], mark+2*uint32(i), many) {
				return false
			}
		}
		return true
	}
	for rest := a.Mask; rest != 0; rest &= rest - 1 {
		lane := sim.FirstLane(rest)
		for i, last := a.Offsets[lane]>>shift, (a.Offsets[lane]+uint64(a.Size)-1)>>shift; i <= last; i++ {
			if !claimCell(&o.cells.leaf(i)[i%leafItems], mark+2*uint32(lane), many) {
				return false
			}
		}
	}
	return true
}

func claimCell(cell *uint32, mark, many uint32) bool {
	switch old := *cell; {
	case old < many:
		*cell = mark
	case old^mark <= 1:
		*cell |= mark
	case (old|mark)&1 == 0:
		*cell = many
	default:
		return false
	}
	return true
}

// coverage is a set of an allocation's bytes, a bit for each.
type coverage struct {
	bits  sparse[uint64]
	bytes uint64
}

// holds reports whether it has all the bytes of an access.
func (c *coverage) holds(a *sim.Access) bool {
	return c.bytes == a.Allocation.Size || c.bytes > 0 && !c.lacks(a, false)
}

// add reports whether any of an access's bytes was new.
func (c *coverage) add(a *sim.Access) bool { return c.lacks(a, true) }

func (c *coverage) lacks(a *sim.Access, adds bool) (lacks bool) {
	lanes, size := a.Mask, uint64(a.Size)
	if a.Solid > 0 {
		lanes, size = lanes&-lanes, uint64(a.Solid)
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		at := a.Offsets[sim.FirstLane(lanes)]
		for end := at + size; at < end; at = at&^63 + 64 {
			word, wanted := &c.bits.leaf(at / 64)[at/64%leafItems], ^uint64(0)>>((64-min(end-at, 64))&63)<<(at%64)
			if wanted&^*word == 0 {
				continue
			}
			if !adds {
				return true
			}
			c.bytes += uint64(bits.OnesCount64(wanted &^ *word))
			*word, lacks = *word|wanted, true
		}
	}
	return lacks
}
