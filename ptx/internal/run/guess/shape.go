package guess

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// dimensions returns how many of x, y and z the kernel tells apart.
func (f *facts) dimensions() int {
	for axis := 2; axis > 0; axis-- {
		if f.axes.uses(axis) {
			return axis + 1
		}
	}
	return 1
}

// block returns a block with about the given number of threads, or without one the likeliest block.
func (f *facts) block(threads uint32, flat bool) launch.Dim {
	if required := launch.DirectiveDim(f.kernel, "reqntid"); required != (launch.Dim{}) {
		return required
	}
	usesY, usesZ := f.axes&2 != 0, f.axes&4 != 0 && !flat
	block := launch.Dim{64, 1, 1}
	switch {
	case usesZ:
		block = launch.Dim{8, 4, 4}
	case usesY && (f.matrix || f.shuffles):
		block = launch.Dim{32, 2, 1} // a row is a warp
	case usesY:
		block = launch.Dim{16, 16, 1}
	case f.warpGroups:
		block[0] = 128
	}
	most := uint64(launch.MaxThreads)
	if bound := launch.DirectiveDim(f.kernel, "maxntid"); bound != (launch.Dim{}) {
		// Kernels that state a bound are nearly always written for exactly that many threads.
		if most = min(bound.Count(), most); !usesY && !usesZ {
			block[0] = uint32(most)
		}
	} else if threads == 0 {
		block = f.hinted(block)
	}
	if threads > 0 {
		for block[0] = max(threads/block[1]/block[2], 1); usesY && block[0] < block[1]; {
			block[0], block[1] = block[0]*2, block[1]/2
		}
	}
	if usesY && f.axes&1 == 0 && !f.readsLane {
		// Threads along x would all do the same work.
		block[0], block[1] = 1, max(cmp.Or(threads, 64)/block[2], 1)
	}
	for block.Count() > most {
		axis := 0
		if block[1] > 1 {
			axis = 1
		}
		if block[2] > block[1] {
			axis = 2
		}
		block[axis] /= 2
	}
	return block
}

// hinted returns the block that the kernel's constants suggest.
func (f *facts) hinted(block launch.Dim) launch.Dim {
	for axis := range 2 {
		tile, step := f.tileHint[axis], f.blockHint[axis]
		if tile > 0 {
			tile = 1 << (bits.Len64(uint64(tile)) - 1) // without its padding or halo
		}
		hint := cmp.Or(min(tile, step), step, tile)
		if step == 0 && f.readsNTID && block[1] == 1 {
			hint = min(hint, 256)
		}
		if f.axes&(1<<axis) != 0 && hint > 1 && hint <= launch.MaxThreads && (block[1] > 1 || hint >= 32) {
			block[axis] = uint32(hint)
		}
	}
	return block
}

func (b *builder) shape(step *launch.Step) {
	step.Block, step.Grid = b.block(b.plan.threads, b.plan.flat), launch.Dim{1, 1, 1}
	for axis := range step.Grid {
		if b.axes&(8<<axis) != 0 && !b.plan.oneBlock {
			step.Grid[axis] = 2
		}
	}
	required := launch.DirectiveDim(b.kernel, "reqnctapercluster") != launch.Dim{}
	if !required && b.kernel.Directive("explicitcluster") != nil || !required && b.clustered && b.kernel.Directive("reqntid") == nil {
		step.Cluster = launch.Dim{step.Grid[0], 1, 1}
	}
	for axis, size := range step.ClusterOf(b.kernel) {
		step.Grid[axis] = (step.Grid[axis] + size - 1) / size * size
	}
	step.Cooperative = b.cooperative
	for axis := range b.extent {
		b.extent[axis] = int64(step.Grid[axis] * step.Block[axis])
	}
}

// limitFor returns a size that leaves the last threads along the cell's axis idle, so that a bounds
// guard is seen at work. It stays a multiple of 16, or 8 in a small tile, as compilers often assume.
func (b *builder) limitFor(c *cell) int64 {
	axis := c.axes.first()
	size := b.extent[axis]
	if along := (c.axes & threadAxes).first(); c.axes&threadAxes != 0 && along != axis {
		size = int64(b.step.Grid[axis] * b.step.Block[along]) // as in blockIdx.x * blockDim.y + threadIdx.y
	}
	if c.axes&threadAxes == 0 {
		return size / int64(max(b.step.Block[axis], 1)) * max(c.span, 1) // it counts blocks or tiles
	}
	if axis == 0 && c.span > 0 && !b.optix {
		size = min(c.span*int64(b.step.Grid[0]), 1<<13)
	}
	switch {
	case b.plan.full:
		return size
	case size >= 64 && b.shuffles:
		return (size - 1) &^ 31 // a shuffle may read any lane
	case size >= 64:
		return (size - 1) &^ 15
	case size >= 16:
		return (size - 1) &^ 7
	}
	return size
}

// rowLength returns a stride that is no less than any limit along x, so that rows do not overlap.
func (b *builder) rowLength() int64 {
	length := int64(32)
	for _, r := range b.regions {
		for _, c := range r.cells {
			if r.supplied && c.is(limit) && c.axes&1 != 0 {
				length = max(length, b.limitFor(c))
			}
		}
	}
	return length
}

// integerFor returns a value for an integer that the kernel takes.
func (b *builder) integerFor(c *cell) int64 {
	const rounds = 32 // of a loop
	n, planned := b.plan.integers[c]
	if c.roles != 0 && !slices.Contains(b.integers, c) {
		b.integers = append(b.integers, c)
	}
	switch {
	case planned:
		return n
	case c.is(shift):
		return 1
	case c.size == 1:
		return max(c.testedWith, 1)
	case c.is(start) && !c.is(limit|stride|steps):
		return 0
	case b.plan.size > 0 && c.is(limit|stride|ordered):
		n = b.plan.size
	case c.is(limit) && c.axes != 0:
		n = b.limitFor(c)
	case c.is(divides) && !c.is(limit):
		n = 16 // the threads then cover several rows
	case c.is(stride) && c.is(index):
		n = b.row
	case c.is(limit | stride | ordered):
		n = max(rounds, 2*c.tile)
	case c.is(steps):
		return 16
	case c.is(index):
		return 0 // an offset
	case c.is(tested):
		return max(c.testedWith, 1)
	default:
		return 3
	}
	if !c.is(limit) {
		n *= max(c.pitch, 1)
	}
	return n
}
