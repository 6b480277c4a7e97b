package sim

import (
	"slices"

	"github.com/warpglass/warpglass/internal/integer"
)

const (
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
func (d *Device) ThreadID(w *Warp, lane int) [3]uint32 {
	return Unflatten(int64(w.Index*WarpSize+lane), d.Launch().Block)
}

// charge counts memory against the limit, or gives it back if bytes is negative.
func (wk *worker) charge(c *Cluster, bytes int64) {
	if bytes > 0 && wk.device.used+bytes > wk.device.limits.Memory {
		wk.failKernel(OverLimit, "the threads that run at once need more than the memory limit of %d MB", wk.device.limits.Memory>>20)
	}
	wk.device.used += bytes
	c.bytes += bytes
}

// admit starts the next cluster.
func (wk *worker) admit() {
	k := wk.launch
	c := wk.spareClusters.get()
	*c = Cluster{Index: k.takeCluster(), Blocks: c.Blocks[:0], warps: c.warps[:0]}
	c.ID = Unflatten(c.Index, k.clusterGrid)
	wk.lastAdmission = wk.steps
	for rank := range int(volume(k.Cluster)) {
		wk.addBlock(c, rank)
	}
	c.running = len(c.warps)
	if wk.seeded {
		c.turn = wk.random(len(c.warps))
	}
	wk.resident = append(wk.resident, c)
	for _, o := range wk.observers {
		for _, b := range c.Blocks {
			if o.BlockStart != nil {
				o.BlockStart(b)
			}
		}
	}
}

func (wk *worker) addBlock(c *Cluster, rank int) {
	k := wk.launch
	wk.charge(c, int64(k.sharedEnd))
	b := wk.spareBlocks.get()
	*b = Block{Attachments: b.emptied(), Cluster: c, Rank: rank, Warps: b.Warps[:0], Shared: zeroed(b.Shared, k.sharedEnd)}
	for axis, within := range Unflatten(int64(rank), k.Cluster) {
		b.ID[axis] = c.ID[axis]*k.Cluster[axis] + within
	}
	b.Index = (int64(b.ID[2])*int64(k.Grid[1])+int64(b.ID[1]))*int64(k.Grid[0]) + int64(b.ID[0])
	c.Blocks = append(c.Blocks, b)
	threads := volume(k.Block)
	if k.Threads > 0 {
		threads = min(threads, k.Threads-b.Index*threads)
	}
	for ; threads > 0; threads -= WarpSize {
		wk.addWarp(b, uint32(uint64(1)<<min(threads, WarpSize)-1))
	}
}

func (wk *worker) addWarp(b *Block, lanes uint32) {
	wk.charge(b.Cluster, warpBytes)
	w := wk.spareWarps.get()
	// Here and in newFrame the fields are set one by one, which is much faster than replacing the whole.
	w.Attachments, w.Block, w.Index, w.Live, w.threads = w.emptied(), b, len(b.Warps), lanes, &wk.launch.tid[len(b.Warps)]
	w.local, w.localStride, w.atCluster = w.local[:0], 0, 0
	w.spin = spinState{}
	w.spin.sinceSpin, w.spin.fullTurns = longestSpin, wk.fullTurns
	b.liveWarps |= 1 << w.Index
	b.Warps = append(b.Warps, w)
	b.Cluster.warps = append(b.Cluster.warps, w)
	s := wk.spareSplits.get()
	s.Mask, s.Frame, s.PC, s.Wait, s.Barrier, s.Joins = lanes, wk.newFrame(w, wk.entry, nil, lanes, nil), 0, NotWaiting, 0, s.Joins[:0]
	s.cleared, s.exchanged, s.announced = false, false, false
	w.Splits = append(w.Splits[:0], s)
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

func (wk *worker) newFrame(w *Warp, instance *instance, caller *Frame, lanes uint32, kept []uint64) *Frame {
	fn := instance.function
	wk.charge(w.Block.Cluster, int64(fn.frameBytes+8*len(kept)))
	f := instance.spareFrames.get()
	f.Attachments, f.Function, f.instance, f.Caller, f.CallPC, f.Depth = f.emptied(), fn, instance, caller, 0, 0
	f.Lanes, f.Base, f.Kept, f.params = lanes, firstLocal, append(f.Kept[:0], kept...), f.params[:0]
	f.registers = fn.newRegisters(f.registers)
	if caller != nil {
		f.Depth, f.Base = caller.Depth+1, caller.top
	}
	f.Base = integer.RoundUp(f.Base, fn.localAlign)
	for _, formal := range fn.formals {
		f.params = append(f.params, f.Base+formal.offset)
	}
	f.top = f.Base + fn.localSize
	if fn.localSize > 0 {
		wk.growLocal(w, f.top)
	}
	return f
}

// leaveFrame takes lanes out of a frame, which ends with its last lane.
func (wk *worker) leaveFrame(w *Warp, f *Frame, lanes uint32) {
	f.Lanes &^= lanes
	if f.Lanes == 0 {
		wk.charge(w.Block.Cluster, -int64(f.bytes()))
		f.instance.spareFrames.put(f)
	}
}

// growLocal makes each lane's stack reach at least up to an address.
func (wk *worker) growLocal(w *Warp, top uint64) {
	if top <= uint64(w.localStride) {
		return
	}
	if top > maxLocal {
		wk.failKernel(OverLimit, "a thread needs more than %d KB of local memory, which is all that a GPU gives it", maxLocal>>10)
	}
	old, stride := w.localStride, int(integer.RoundUp(max(top, 2*uint64(w.localStride)), 16))
	wk.charge(w.Block.Cluster, int64(stride-old)*WarpSize)
	w.local = slices.Grow(w.local, (stride-old)*WarpSize)[:stride*WarpSize]
	for lane := WarpSize - 1; lane >= 0; lane-- {
		copy(w.local[lane*stride:], w.local[lane*old:(lane+1)*old])
		clear(w.local[lane*stride+old : (lane+1)*stride])
	}
	w.localStride = stride
}

// exit ends lanes of the running split. From now on they count as arrived at every barrier.
func (x *Exec) exit(lanes uint32) {
	wk, w, s := x.worker, x.Warp, x.split
	for _, o := range wk.observers {
		if o.Exit != nil {
			o.Exit(x, lanes)
		}
	}
	wk.changes++
	for f := s.Frame; f != nil; f = f.Caller {
		wk.leaveFrame(w, f, lanes)
	}
	s.Mask &^= lanes
	if s.Mask == 0 {
		wk.removeSplit(w, slices.Index(w.Splits, s))
	}
	w.Live &^= lanes
	if w.Live == 0 {
		w.Block.liveWarps &^= 1 << w.Index
		w.Block.Cluster.running--
	}
	x.recountBarriers()
	if w.Block.liveWarps == 0 {
		for _, o := range wk.observers {
			if o.BlockEnd != nil {
				o.BlockEnd(w.Block)
			}
		}
	}
}

// retireCluster frees the current cluster, whose threads have all exited.
func (wk *worker) retireCluster() {
	c := wk.resident[wk.current]
	wk.device.used -= c.bytes
	wk.launch.queue.finished += int64(len(c.Blocks))
	for _, w := range c.warps {
		wk.spareWarps.put(w)
	}
	for _, b := range c.Blocks {
		wk.spareBlocks.put(b)
	}
	wk.spareClusters.put(c)
	wk.resident = slices.Delete(wk.resident, wk.current, wk.current+1)
	wk.idleClusters, wk.stalls = 0, 0
	if len(wk.resident) > 0 {
		wk.switchTo(wk.current)
	}
}
