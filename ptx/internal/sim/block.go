package sim

import "slices"

const (
	rowBytes  = 8 * WarpSize
	warpBytes = 1024 // a warp's own bookkeeping, roughly
	maxLocal  = 512 << 10
)

// Unflatten turns an index into coordinates, x varying fastest.
func Unflatten(index int64, size [3]uint32) [3]uint32 {
	x, y := int64(size[0]), int64(size[1])
	return [3]uint32{uint32(index % x), uint32(index / x % y), uint32(index / x / y)}
}

func volume(size [3]uint32) int64 { return int64(size[0]) * int64(size[1]) * int64(size[2]) }

// ThreadID returns the %tid of a lane.
func (m *Device) ThreadID(w *Warp, lane int) [3]uint32 {
	return Unflatten(int64(w.Index*WarpSize+lane), m.kernel.Block)
}

// charge counts memory against the limit, or gives it back if bytes is negative.
func (m *Device) charge(c *Cluster, bytes int64) {
	if bytes > 0 && m.used+bytes > m.limits.Memory {
		m.failKernel(OverLimit, "the threads that run at once need more than the memory limit of %d MB", m.limits.Memory>>20)
	}
	m.used += bytes
	c.bytes += bytes
}

// admit starts the next cluster.
func (m *Device) admit() {
	k := m.kernel
	c := m.spareClusters.get()
	*c = Cluster{Index: m.order.next, Blocks: c.Blocks[:0], warps: c.warps[:0]}
	c.ID = Unflatten(c.Index, k.clusterGrid)
	m.order.next = (m.order.next + m.order.stride) % k.clusters
	m.started++
	m.lastAdmission = m.steps
	for rank := range int(volume(k.Cluster)) {
		m.addBlock(c, rank)
	}
	c.running = len(c.warps)
	if m.seeded {
		c.turn = m.random(len(c.warps))
	}
	m.resident = append(m.resident, c)
	for _, o := range m.observers {
		for _, b := range c.Blocks {
			if o.BlockStart != nil {
				o.BlockStart(b)
			}
		}
	}
}

func (m *Device) addBlock(c *Cluster, rank int) {
	k := m.kernel
	m.charge(c, int64(k.sharedEnd))
	b := m.spareBlocks.get()
	*b = Block{Attachments: b.emptied(), Cluster: c, Rank: rank, Warps: b.Warps[:0], Shared: zeroed(b.Shared, k.sharedEnd)}
	for axis, within := range Unflatten(int64(rank), k.Cluster) {
		b.ID[axis] = c.ID[axis]*k.Cluster[axis] + within
	}
	b.Index = (int64(b.ID[2])*int64(k.Grid[1])+int64(b.ID[1]))*int64(k.Grid[0]) + int64(b.ID[0])
	c.Blocks = append(c.Blocks, b)
	threads := volume(k.Block)
	if k.totalThreads > 0 {
		threads = min(threads, k.totalThreads-b.Index*threads)
	}
	for ; threads > 0; threads -= WarpSize {
		m.addWarp(b, uint32(uint64(1)<<min(threads, WarpSize)-1))
	}
}

func (m *Device) addWarp(b *Block, lanes uint32) {
	m.charge(b.Cluster, warpBytes)
	w := m.spareWarps.get()
	*w = Warp{
		Attachments: w.emptied(), Block: b, Index: len(b.Warps), Live: lanes, Splits: w.Splits[:0], local: w.local[:0],
		spin: spinState{sinceSpin: longestSpin},
	}
	b.liveWarps |= 1 << w.Index
	b.Warps = append(b.Warps, w)
	b.Cluster.warps = append(b.Cluster.warps, w)
	s := m.spareSplits.get()
	*s = Split{Mask: lanes, Frame: m.newFrame(w, m.kernel.function(m.kernel.Entry), nil, lanes), Joins: s.Joins[:0]}
	w.Splits = append(w.Splits, s)
}

// zeroed returns n zero items, in the room of old if that is enough.
func zeroed[T any](old []T, n int) []T {
	if cap(old) < n {
		return make([]T, n)
	}
	old = old[:n]
	clear(old)
	return old
}

func (m *Device) newFrame(w *Warp, fn *Function, caller *Frame, lanes uint32) *Frame {
	m.charge(w.Block.Cluster, int64(fn.rowCount)*rowBytes)
	f := fn.spareFrames.get()
	*f = Frame{
		Attachments: f.emptied(), Function: fn, Caller: caller, Lanes: lanes, Base: firstLocal,
		rows: zeroed(f.rows, fn.rowCount), params: f.params[:0],
	}
	if caller != nil {
		f.Depth, f.Base = caller.Depth+1, caller.top
	}
	f.Base = alignUp(f.Base, fn.localAlign)
	for _, formal := range fn.formals {
		f.params = append(f.params, f.Base+formal.offset)
	}
	if f.top = f.Base + fn.localSize; fn.localSize > 0 {
		m.growLocal(w, f.top)
	}
	return f
}

// leaveFrame takes lanes out of a frame, which ends with its last lane.
func (m *Device) leaveFrame(w *Warp, f *Frame, lanes uint32) {
	if f.Lanes &^= lanes; f.Lanes == 0 {
		m.charge(w.Block.Cluster, -int64(len(f.rows))*rowBytes)
		f.Function.spareFrames.put(f)
	}
}

// growLocal makes each lane's stack reach at least up to an address.
func (m *Device) growLocal(w *Warp, top uint64) {
	if top <= uint64(w.localStride) {
		return
	}
	if top > maxLocal {
		m.failKernel(OverLimit, "a thread needs more than %d KB of local memory, which is all that a GPU gives it", maxLocal>>10)
	}
	old, stride := w.localStride, int(alignUp(max(top, 2*uint64(w.localStride)), 16))
	m.charge(w.Block.Cluster, int64(stride-old)*WarpSize)
	w.local = slices.Grow(w.local, (stride-old)*WarpSize)[:stride*WarpSize]
	for lane := WarpSize - 1; lane >= 0; lane-- {
		copy(w.local[lane*stride:], w.local[lane*old:(lane+1)*old])
		clear(w.local[lane*stride+old : (lane+1)*stride])
	}
	w.localStride = stride
}

func alignUp(n, alignment uint64) uint64 { return (n + alignment - 1) / alignment * alignment }

// exit ends lanes of the running split. From now on they count as arrived at every barrier.
func (x *Exec) exit(lanes uint32) {
	m, w, s := x.Device, x.Warp, x.split
	for _, o := range m.observers {
		if o.Exit != nil {
			o.Exit(x, lanes)
		}
	}
	m.changes++
	for f := s.Frame; f != nil; f = f.Caller {
		m.leaveFrame(w, f, lanes)
	}
	if s.Mask &^= lanes; s.Mask == 0 {
		m.removeSplit(w, slices.Index(w.Splits, s))
	}
	if w.Live &^= lanes; w.Live == 0 {
		w.Block.liveWarps &^= 1 << w.Index
		w.Block.Cluster.running--
	}
	x.recountBarriers()
	if w.Block.liveWarps == 0 {
		for _, o := range m.observers {
			if o.BlockEnd != nil {
				o.BlockEnd(w.Block)
			}
		}
	}
}

// retireCluster frees the current cluster, whose threads have all exited.
func (m *Device) retireCluster() {
	c := m.resident[m.current]
	m.used -= c.bytes
	m.blocksFinished += int64(len(c.Blocks))
	for _, w := range c.warps {
		m.spareWarps.put(w)
	}
	for _, b := range c.Blocks {
		m.spareBlocks.put(b)
	}
	m.spareClusters.put(c)
	m.resident = slices.Delete(m.resident, m.current, m.current+1)
	m.idleClusters, m.stalls = 0, 0
	if len(m.resident) > 0 {
		m.switchTo(m.current)
	}
}
