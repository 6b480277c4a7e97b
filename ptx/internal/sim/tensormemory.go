package sim

import (
	"math/bits"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
)

// Every tcgen05 operation completes as it is issued, so its waits and fences have nothing to do.
// Package tensormemory finds the kernels that rely on that timing.

const (
	fewestColumns = 32
	columnBytes   = 4 * matrix.TensorLanes
)

// TensorMemory is a block's tensor memory.
type TensorMemory struct {
	Columns [matrix.TensorColumns]*[matrix.TensorLanes]uint32 // nil unless allocated

	relinquished bool
	owed         []int // where the other block of the pair has made allocations that this one has yet to ask for
}

// Clone implements State.
func (t *TensorMemory) Clone() (State, int) {
	clone, size := *t, 8*len(t.Columns)
	clone.owed = slices.Clone(t.owed)
	for i, column := range t.Columns {
		if column != nil {
			clone.Columns[i], size = new(*column), size+columnBytes
		}
	}
	return &clone, size
}

var tensorMemoryKey, noTensorMemory = NewKey(), TensorMemory{}

// TensorMemory returns the block's tensor memory, for reading.
func (b *Block) TensorMemory() *TensorMemory {
	if t, ok := b.Attached(tensorMemoryKey).(*TensorMemory); ok {
		return t
	}
	return &noTensorMemory
}

func (b *Block) ownTensorMemory() *TensorMemory {
	if b.Attached(tensorMemoryKey) == nil {
		b.Attach(tensorMemoryKey, &TensorMemory{})
	}
	return b.TensorMemory()
}

// room returns the first free place for some columns, or -1.
func (t *TensorMemory) room(count int) int {
	for first := 0; first+count <= len(t.Columns); first += fewestColumns {
		if !slices.ContainsFunc(t.Columns[first:first+count], func(c *[matrix.TensorLanes]uint32) bool { return c != nil }) {
			return first
		}
	}
	return -1
}

// TensorUse is the cells that one operand of an instruction has used: those in both its lanes and its columns.
type TensorUse struct {
	Operand string // such as "D"
	Owner   *Block
	Writes  bool
	Lanes   [matrix.TensorLanes]bool
	Columns [matrix.TensorColumns]bool
}

// TensorUses returns what the last instruction that used tensor memory did there, reads first.
func (x *Exec) TensorUses() []*TensorUse {
	return x.tensorUses
}

// cells returns the tensor memory from an address on. It stops the run, blaming a thread, at a cell that is not allocated.
func (x *Exec) cells(thread int, operand string, kind AccessKind, owner *Block, address uint64) matrix.Cells {
	use, memory := &TensorUse{Operand: operand, Owner: owner, Writes: kind != Load}, owner.TensorMemory()
	x.tensorUses = append(x.tensorUses, use)
	firstLane, firstColumn := matrix.TensorAddress(address)
	return func(lane, column int) *uint32 {
		lane, column = firstLane+lane, firstColumn+column
		switch {
		case lane >= matrix.TensorLanes || uint(column) >= matrix.TensorColumns:
			x.Failf(OutOfBounds, thread, "%s reaches lane %d, column %d, and tensor memory has 128 lanes of 512 columns", operand, lane, column)
		case memory.Columns[column] == nil:
			x.Failf(OutOfBounds, thread, "%s reaches column %d of tensor memory, which is not allocated", operand, column)
		}
		use.Lanes[lane], use.Columns[column] = true, true
		return &memory.Columns[column][lane]
	}
}

// tensorAddress lowers an operand such as [%r1+8].
func (l *Lowering) tensorAddress(i int) *Address { return l.Address(l.Operand(i), syntax.Shared) }

// ctaGroup returns the blocks on which a tcgen05 instruction acts: the thread's own, or its pair.
func (x *Exec) ctaGroup(lane int) []*Block {
	blocks, rank := x.Block.Cluster.Blocks, x.Block.Rank
	if !x.Decoded().Has(mod.CtaGroup2) {
		return blocks[rank:][:1]
	}
	if len(blocks)%2 != 0 {
		x.Failf(Illegal, lane, ".cta_group::2 needs clusters with an even number of blocks, and this launch's have %d", len(blocks))
	}
	return blocks[rank&^1:][:2]
}

// agreed returns the value of an operand that must be the same in all lanes.
func (x *Exec) agreed(v Value, what string) uint64 {
	value := x.row(v).get(0)
	if others := ^x.row(v).equal(value); others != 0 {
		x.Failf(Illegal, FirstLane(others), "all lanes must give %s the same %s", x.Decoded().Op, what)
	}
	return value
}

func isColumnCount(count uint64) bool {
	return count >= fewestColumns && count <= matrix.TensorColumns && bits.OnesCount64(count) == 1
}

func (x *Exec) columnCount(v Value) int {
	count := x.agreed(v, "number of columns")
	if !isColumnCount(count) {
		x.Failf(Illegal, 0, "tensor memory comes in 32, 64, 128, 256 or 512 columns, not %d", count)
	}
	return int(count)
}

func lowerTensorAllocate(l *Lowering) Op {
	result, counts := l.Address(l.Operand(0), l.Space), l.Source(l.Operand(1), syntax.U32)
	site := &Site{Kind: Store, Space: l.Space, Align: 4}
	allocate := wholeWarp(func(x *Exec) {
		own, count := x.Block.ownTensorMemory(), x.columnCount(counts)
		if own.relinquished {
			x.Failf(Illegal, 0, "the block allocates tensor memory after tcgen05.relinquish_alloc_permit")
		}
		if len(own.owed) == 0 {
			first := own.room(count)
			for _, b := range x.ctaGroup(0) {
				x.allocateColumns(b.ownTensorMemory(), first, count)
			}
		}
		site.use(x, 0, result.Of(x, 0), 4, func(memory []byte) { Put(memory, 4, uint64(own.owed[0])) })
		own.owed = own.owed[1:]
	})
	allocate.WaitsFor = "free columns of tensor memory"
	allocate.Ready = func(x *Exec, mask uint32) bool {
		own, count := x.Block.TensorMemory(), x.row(counts).get(FirstLane(mask))
		return !isColumnCount(count) || own.relinquished || len(own.owed) > 0 || own.room(int(count)) >= 0
	}
	return allocate
}

func (x *Exec) allocateColumns(t *TensorMemory, first, count int) {
	x.charge(x.Block.Cluster, int64(count*columnBytes))
	columns := make([][matrix.TensorLanes]uint32, count)
	for i := range columns {
		t.Columns[first+i] = &columns[i]
	}
	t.owed = append(t.owed, first)
}

func lowerTensorFree(l *Lowering) Op {
	addresses, counts := l.Source(l.Operand(0), syntax.B32), l.Source(l.Operand(1), syntax.U32)
	return wholeWarp(func(x *Exec) {
		address, count := x.agreed(addresses, "address"), x.columnCount(counts)
		if address%fewestColumns != 0 {
			x.Failf(Misaligned, 0, "no allocation of tensor memory starts at %#x", address)
		}
		x.tensorUses = nil
		cells := x.cells(0, "tcgen05.dealloc", Store, x.Block, address)
		for i := range max(count, matrix.TensorLanes) {
			cells(i%matrix.TensorLanes, i%count)
		}
		_, first := matrix.TensorAddress(address)
		clear(x.Block.TensorMemory().Columns[first:][:count])
		x.charge(x.Block.Cluster, -int64(count*columnBytes))
		x.Progress()
	})
}

func lowerTensorRelinquish(*Lowering) Op {
	return wholeWarp(func(x *Exec) { x.Block.ownTensorMemory().relinquished = true })
}

// sharedMbarrier lowers an mbarrier of whose address a GPU takes the low 32 bits, which serves for a generic one too.
func (l *Lowering) sharedMbarrier(i int) *mbarrierOperand {
	o := l.mbarrierOperand(i, Atomic, Release)
	o.Address, o.site.Space = l.Address(l.Operand(i), syntax.Shared), syntax.Shared
	return o
}

// eachThread returns the Op of an instruction that each thread issues on its own.
func eachThread(run func(x *Exec, lane int)) Op {
	return Op{Run: func(x *Exec, mask uint32) {
		for x.tensorUses = nil; mask != 0; mask &= mask - 1 {
			run(x, FirstLane(mask))
		}
		x.Progress()
	}}
}

func lowerTensorCommit(l *Lowering) Op {
	o := l.sharedMbarrier(0)
	arrive := func(x *Exec, lane int, address uint64) {
		o.update(x, x.accessOne(o.site, lane, address, o.site.size), func(_ int, b *Mbarrier) { b.Pending-- })
	}
	if !l.Has(mod.MulticastCluster) {
		return eachThread(func(x *Exec, lane int) { arrive(x, lane, o.Of(x, lane)) })
	}
	blocks := l.Source(l.Operand(1), syntax.B16)
	return eachThread(func(x *Exec, lane int) {
		for ranks := uint32(x.row(blocks).get(lane)); ranks != 0; ranks &= ranks - 1 {
			arrive(x, lane, x.Block.InBlock(o.Of(x, lane), FirstLane(ranks)))
		}
	})
}
