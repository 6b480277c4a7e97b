package race

import "slices"

const (
	openLeaves = 1024 // that stay as they are, in a kernel that never comes back to one
	mostRuns   = 64   // for which packing a leaf is worth while
)

// cells is a sparse array of numbers. Neighbours mostly rise evenly, so a leaf that the kernel has left behind is packed.
type cells struct {
	leaves sparse[uint32]
	packed [][]run  // by leaf
	open   []uint64 // the leaves that may yet be packed, oldest first
	spare  *[leafItems]uint32
	bytes  int64
}

// run is some cells that rise evenly.
type run struct{ first, step, count uint32 }

const leafBytes, runBytes = 4 * leafItems, 12

// leaf returns the one that holds a cell.
func (c *cells) leaf(i uint64) *[leafItems]uint32 {
	if n := i / leafItems; n < uint64(len(c.leaves)) && c.leaves[n] != nil {
		return c.leaves[n]
	}
	return c.openLeaf(i / leafItems)
}

func (c *cells) openLeaf(n uint64) *[leafItems]uint32 {
	if more := int(n) + 1 - len(c.leaves); more > 0 {
		c.leaves, c.packed = append(c.leaves, make(sparse[uint32], more)...), append(c.packed, make([][]run, more)...)
	}
	if c.packed[n] == nil && len(c.open) >= openLeaves {
		c.pack(c.open[0])
		c.open = c.open[1:]
	}
	leaf := c.spare
	if leaf == nil {
		leaf = new([leafItems]uint32)
	}
	rest := leaf[:]
	for _, r := range c.packed[n] {
		for i := range r.count {
			rest[i] = r.first + i*r.step
		}
		rest = rest[r.count:]
	}
	clear(rest)
	c.bytes += leafBytes - runBytes*int64(len(c.packed[n]))
	c.leaves[n], c.packed[n], c.spare, c.open = leaf, nil, nil, append(c.open, n)
	return leaf
}

func (c *cells) pack(n uint64) {
	runs := make([]run, 0, mostRuns)
	for rest := c.leaves[n][:]; len(rest) > 0; {
		if len(runs) == mostRuns {
			return
		}
		r := run{rest[0], rest[min(1, len(rest)-1)] - rest[0], 1}
		for int(r.count) < len(rest) && rest[r.count] == r.first+r.count*r.step {
			r.count++
		}
		runs, rest = append(runs, r), rest[r.count:]
	}
	c.bytes -= leafBytes - runBytes*int64(len(runs))
	c.spare, c.leaves[n], c.packed[n] = c.leaves[n], nil, slices.Clone(runs)
}
