package sim

import (
	"slices"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/sim/simd"
)

const pageSize = simd.PageSize // emitted code marks pages too

// page is a stretch of an allocation as it once was. It never changes; nil stands for zeros.
type page struct{ bytes []byte }

// asDescribed stands for a page that holds what its buffer begins with, and so can be made again.
var asDescribed = new(page)

// savedCluster is a copy of a cluster that never changes.
type savedCluster struct {
	cluster *Cluster
	bytes   int
}

// Snapshot is a device's whole state between two steps. It shares with earlier snapshots the
// pages of memory and the clusters that have not changed since.
type Snapshot struct {
	device      deviceState
	schedule    schedule
	queue       queue         // of the launch that runs
	allocations []*Allocation // the global ones, then the constant ones
	globals     int
	pages       [][]*page // by allocation
	clusters    []*savedCluster
	bytes       int // that it shares with no other
}

// Steps returns the device's step count when the snapshot was taken.
func (s *Snapshot) Steps() int64 { return s.schedule.steps }

// Snapshot saves the device's state. Call it between runs, not from a hook.
func (d *Device) Snapshot() *Snapshot {
	d.crew.workers = 1 // the marks on written pages are not made for more
	s := &Snapshot{device: d.deviceState, schedule: d.worker.schedule, allocations: slices.Concat(d.globals, d.constMemory), globals: len(d.globals)}
	if k := d.Launch(); k != nil {
		s.queue = k.queue
	}
	for _, a := range s.allocations {
		s.pages = append(s.pages, a.save())
		s.bytes += 32
	}
	for _, c := range d.worker.resident {
		if c.saved == nil {
			saved := &savedCluster{}
			saved.cluster = c.clone(&saved.bytes)
			c.saved = saved
		}
		s.clusters = append(s.clusters, c.saved)
	}
	return s
}

// Restore puts the device in the state of one of its own snapshots, earlier or later.
func (d *Device) Restore(s *Snapshot) {
	var unused int
	d.deviceState, d.worker.schedule = s.device, s.schedule
	d.output = slices.Clip(d.output)
	d.worker.turnTo(d.Launch())
	if d.Launch() != nil {
		d.Launch().queue = s.queue
	}
	d.globals = append(d.globals[:0], s.allocations[:s.globals]...)
	for i, a := range s.allocations {
		a.restore(s.pages[i])
	}
	unchanged := map[*savedCluster]*Cluster{}
	for _, c := range d.worker.resident {
		unchanged[c.saved] = c
	}
	d.worker.resident = d.worker.resident[:0]
	for _, saved := range s.clusters {
		c := unchanged[saved]
		if c == nil {
			c = saved.cluster.clone(&unused)
			c.saved = saved
		}
		d.worker.resident = append(d.worker.resident, c)
	}
}

// SnapshotBytes returns about how much memory some snapshots hold together. Give them in the order
// of their steps: what neighbours share is counted once.
func SnapshotBytes(snapshots []*Snapshot) (total int64) {
	counted := map[*savedCluster]bool{}
	earlier := map[*Allocation][]*page{}
	for _, s := range snapshots {
		total += int64(s.bytes)
		for _, c := range s.clusters {
			if !counted[c] {
				counted[c] = true
				total += int64(c.bytes)
			}
		}
		for i, a := range s.allocations {
			total += newPageBytes(earlier[a], s.pages[i])
			earlier[a] = s.pages[i]
		}
	}
	return total
}

func newPageBytes(before, after []*page) (total int64) {
	if len(after) == 0 || before != nil && &before[0] == &after[0] {
		return 0
	}
	for i, p := range after {
		total += 8
		if p != nil && (before == nil || before[i] != p) {
			total += int64(len(p.bytes))
		}
	}
	return total
}

func (a *Allocation) touch(offset uint64, size int) {
	for i := offset / pageSize; i <= (offset+uint64(size)-1)/pageSize; i++ {
		a.dirty[i] = true
	}
}

func (a *Allocation) page(i int) []byte { return a.data[i*pageSize : min((i+1)*pageSize, len(a.data))] }

func (a *Allocation) save() []*page {
	first := a.dirty == nil
	if first {
		n := (len(a.data) + pageSize - 1) / pageSize
		a.saved, a.dirty = make([]*page, n), make([]bool, n)
		if a.Buffer != nil && a.Buffer.Head == nil && a.filled == nil && !a.written {
			a.saved, first = slices.Repeat([]*page{asDescribed}, n), false
		}
	} else if slices.Contains(a.dirty, true) {
		a.saved = slices.Clone(a.saved)
	}
	for i, dirty := range a.dirty {
		if !dirty && !first {
			continue
		}
		a.dirty[i], a.saved[i] = false, nil
		if data := a.page(i); !isZero(data) {
			a.saved[i] = &page{slices.Clone(data)}
		}
	}
	return a.saved
}

// isZero goes by words, since package bytes goes by bytes under WebAssembly.
func isZero(data []byte) bool {
	words := unsafe.Slice((*[8]uint64)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/64)
	for i := range words {
		if w := &words[i]; w[0]|w[1]|w[2]|w[3]|w[4]|w[5]|w[6]|w[7] != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(data[64*len(words):], func(b byte) bool { return b != 0 })
}

func (a *Allocation) restore(pages []*page) {
	for i, p := range pages {
		switch {
		case !a.dirty[i] && a.saved[i] == p:
		case p == nil:
			clear(a.page(i))
		case p == asDescribed:
			a.Buffer.FillAt(a.page(i), int64(i)*pageSize)
		default:
			copy(a.page(i), p.bytes)
		}
	}
	a.saved = pages
	clear(a.dirty)
}

func (a *Attachments) clone(size *int) Attachments {
	states := slices.Clone(a.states)
	for i, state := range states {
		if state != nil {
			var n int
			states[i], n = state.Clone()
			*size += n
		}
	}
	return Attachments{states}
}

func (c *Cluster) clone(size *int) *Cluster {
	twin := *c
	twin.Blocks, twin.warps, twin.saved = nil, nil, nil
	for _, b := range c.Blocks {
		block := *b
		block.Attachments, block.Cluster, block.Warps, block.Shared = b.clone(size), &twin, nil, slices.Clone(b.Shared)
		*size += len(b.Shared) + warpBytes
		for _, w := range b.Warps {
			block.Warps = append(block.Warps, w.cloneInto(&block, size))
		}
		twin.Blocks, twin.warps = append(twin.Blocks, &block), append(twin.warps, block.Warps...)
	}
	return &twin
}

func (w *Warp) cloneInto(b *Block, size *int) *Warp {
	twin := *w
	twin.Attachments, twin.Block, twin.Splits, twin.local = w.clone(size), b, nil, slices.Clone(w.local)
	*size += len(w.local) + warpBytes
	frames := frameCopies{}
	for _, s := range w.Splits {
		split := *s
		split.Frame, split.Joins = frames.of(s.Frame, size), slices.Clone(s.Joins)
		for i, join := range s.Joins {
			split.Joins[i].Frame = frames.of(join.Frame, size)
		}
		twin.Splits = append(twin.Splits, &split)
	}
	return &twin
}

type frameCopies map[*Frame]*Frame

func (copies frameCopies) of(f *Frame, size *int) *Frame {
	if f == nil || copies[f] != nil {
		return copies[f]
	}
	twin := *f
	twin.Attachments, twin.Caller = f.clone(size), copies.of(f.Caller, size)
	twin.registers, twin.Kept, twin.params = slices.Clone(f.registers), slices.Clone(f.Kept), slices.Clone(f.params)
	*size += f.bytes()
	copies[f] = &twin
	return &twin
}
