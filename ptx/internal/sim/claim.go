package sim

import (
	"math/bits"
	"sync/atomic"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// Tasks that run at once work on the same global memory, so each claims what it is about to access.
// A claim fails, and its task gives up, wherever the order of two tasks could show.

// sharing is how a launch's tasks share an allocation. Its first access decides.
type sharing = uint32

const (
	untouched sharing = iota
	readOnly          // nobody writes it, so reads need no claim
	reduced           // it only gets atomics whose results are unused, and those wait for their task's commit
	divided           // each granule is read by any tasks, or belongs to one
)

// claims is an allocation's state during a launch on several cores. Only the wave's lock holder sets its fields.
type claims struct {
	sharing  atomic.Uint32
	shift    uint                       // of a granule's size
	tags     []atomic.Pointer[tagChunk] // made as they are needed, so that a wave's memory follows what it touches
	mixed    bool                       // a task needed it divided
	smallest int                        // the size of the smallest access that met another task's granule, or zero
	// Tasks that keep meeting in a small allocation, as over a ticket, access it only once all before them are committed.
	ordered, wasOrdered bool
}

// A tag holds the number of the last task to claim a granule, above one of these. Once that task is committed, the granule is free.
const (
	readByOne = iota
	readByMany
	writtenByOne
	tagKindBits = 2
)

const (
	chunkTags      = 128
	largestOrdered = 4096 // bytes
)

// About how many steps take as long as a claim, and as a new chunk.
const (
	claimCost = 2
	chunkCost = 32
)

type tagChunk [chunkTags]atomic.Uint32

// Granules begin as wide as a warp's row, which is cheapest, and shrink when tasks meet in one.
const (
	widestGranule = 128
	sectorShift   = 5
	wordShift     = 2
)

// claimAll reports whether the running block may read, or write, any of an allocation without further notice.
func (x *Exec) claimAll(a *Allocation, writes bool) bool {
	if x.task != nil {
		return !writes && a.claims.sharing.Load() == readOnly || x.task.enter(a, writes)
	}
	if writes {
		a.markWritten()
	}
	return true
}

// claimToRead is for what reads an allocation without saying where.
func (x *Exec) claimToRead(a *Allocation) {
	if !x.claimAll(a, false) {
		x.task.giveUp()
	}
}

// claimRange is claimAll for some bytes. It refuses a range with more granules than a warp has lanes.
func (x *Exec) claimRange(a *Allocation, offset, length uint64, writes bool) bool {
	if x.claimAll(a, writes) {
		return true
	}
	shift := a.claims.shift & 63
	if length > WarpSize<<shift {
		return false
	}
	x.task.claimGranules(a, offset>>shift, (offset+length-1)>>shift, int(min(length, 1<<bits.TrailingZeros64(offset|length))), writes)
	return true
}

// claimLanes claims what some lanes are about to access.
func claimLanes[T word](x *Exec, a *Allocation, offsets *[WarpSize]T, lanes uint32, size int, writes bool) {
	if x.claimAll(a, writes) {
		return
	}
	shift, tags, own := a.claims.shift&63, a.claims.tags, x.task.number<<tagKindBits|writtenByOne
	for ; lanes != 0; lanes &= lanes - 1 {
		offset := uint64(offsets[FirstLane(lanes)])
		first, last := offset>>shift, (offset+uint64(size)-1)>>shift
		if chunk := tags[first/chunkTags].Load(); first != last || chunk == nil || !holds(chunk[first%chunkTags].Load(), own, writes) {
			x.task.claimGranules(a, first, last, size, writes)
		}
	}
}

// expect brings near the tag of an offset that is likely to be claimed next. Another core has often just written beside it.
func (c *claims) expect(offset uint64) {
	if granule := offset >> (c.shift & 63); granule/chunkTags < uint64(len(c.tags)) {
		vector.Prefetch(addressOf(c.tags[granule/chunkTags].Load()) + uintptr(granule%chunkTags*4))
	}
}

// holds reports whether a tag lets a task go ahead, given the one that it puts on what it writes.
func holds(tag, own uint32, writes bool) bool {
	return tag == own || !writes && tag == own-writtenByOne+readByOne
}

// enter is claimAll where the allocation's sharing is not known to allow the access.
func (t *task) enter(a *Allocation, writes bool) bool {
	if a.Space != syntax.Global {
		return true
	}
	if writes {
		return t.share(a, divided) != divided
	}
	return t.share(a, readOnly) == readOnly
}

// share returns the sharing that is wanted, or else divided, which allows every access.
func (t *task) share(a *Allocation, wanted sharing) sharing {
	c, w := &a.claims, t.wave
	if present := c.sharing.Load(); present == wanted || present == divided {
		return present
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	switch present := c.sharing.Load(); {
	case present == wanted || present == divided:
		return present
	case present == untouched:
		w.crew.touched = append(w.crew.touched, a)
	case present == readOnly && w.scouts:
		wanted = divided
	default:
		c.mixed = true
		t.giveUp()
	}
	if wanted != readOnly {
		a.markWritten()
	}
	if wanted == divided {
		a.divide(firstShift(a.Size / uint64(w.launch.clusters)))
	}
	c.sharing.Store(wanted)
	return wanted
}

// firstShift chooses granules for an allocation that has so many bytes for each cluster.
func firstShift(bytes uint64) uint {
	switch {
	case bytes >= widestGranule:
		return uint(bits.TrailingZeros(widestGranule))
	case bytes >= 1<<sectorShift:
		return sectorShift
	}
	return wordShift
}

func (a *Allocation) divide(shift uint) {
	a.claims.shift, a.claims.tags = shift, make([]atomic.Pointer[tagChunk], integer.DivUp(a.Size, chunkTags<<shift))
}

// learn changes how an allocation is shared after a wave, and reports whether the next one may fare better.
func (a *Allocation) learn(clusters int64) bool {
	c := &a.claims
	mixed, smallest := c.mixed, c.smallest
	c.mixed, c.smallest = false, 0
	switch {
	case mixed:
		a.markWritten()
		a.divide(firstShift(a.Size / uint64(clusters)))
		c.sharing.Store(divided)
	case smallest == 0:
		return false
	case c.shift > sectorShift:
		a.divide(sectorShift)
	case c.shift > wordShift:
		a.divide(wordShift)
	case smallest < 1<<c.shift:
		a.divide(c.shift - 1)
	case a.Size <= largestOrdered && !c.wasOrdered:
		c.ordered, c.wasOrdered = true, true
	default:
		return false
	}
	return true
}

// claimGranules takes some granules for an access of a size, and saves those that it is the first to write.
func (t *task) claimGranules(a *Allocation, first, last uint64, size int, writes bool) {
	c := &a.claims
	if c.ordered && t.orderedAt == 0 {
		t.awaitTurn()
	}
	for first <= last {
		slot := &c.tags[first/chunkTags]
		chunk := slot.Load()
		if chunk == nil {
			t.addChunk(slot)
			continue
		}
		tags := chunk[first%chunkTags : min(first%chunkTags+last-first+1, chunkTags)]
		old := tags[0].Load()
		if holds(old, t.number<<tagKindBits|writtenByOne, writes) {
			first++
			continue
		}
		next, ok := t.retag(old, writes)
		if !ok {
			t.meet(c, size)
		}
		taken := replaceTags(tags, old, next)
		if writes {
			t.save(a, first<<c.shift, min((first+taken)<<c.shift, a.Size))
		}
		if next != old {
			t.cost += claimCost + int64(taken)
		}
		first += taken
	}
}

// replaceTags changes the leading tags that have one value, and returns how many those were.
func replaceTags(tags []atomic.Uint32, old, next uint32) (count uint64) {
	for i := range tags {
		if tags[i].Load() != old || next != old && !tags[i].CompareAndSwap(old, next) {
			break
		}
		count++
	}
	return count
}

// retag returns a granule's tag once this task has claimed it, if it can.
func (t *task) retag(old uint32, writes bool) (tag uint32, ok bool) {
	other, kind, committed := old>>tagKindBits, old%(1<<tagKindBits), t.wave.committed.Load()
	alone := other <= committed || other == t.number && (kind == readByOne || t.number == committed+1)
	switch {
	case writes:
		return t.number<<tagKindBits | writtenByOne, alone
	case alone:
		return t.number<<tagKindBits + readByOne, true
	}
	return max(other, t.number)<<tagKindBits | readByMany, kind != writtenByOne
}

func (t *task) meet(c *claims, size int) {
	t.wave.lock.Lock()
	defer t.wave.lock.Unlock()
	if c.smallest == 0 || size < c.smallest {
		c.smallest = size
	}
	t.giveUp()
}

func (t *task) addChunk(slot *atomic.Pointer[tagChunk]) {
	added := t.helper.chunks.add(t.wave)
	added.slot, added.tags = slot, tagChunk{}
	t.cost += chunkCost
	slot.CompareAndSwap(nil, &added.tags)
}

// placedChunk is a chunk, and where to take it out when its wave ends.
type placedChunk struct {
	tags tagChunk
	slot *atomic.Pointer[tagChunk]
}

// savedBytes is what some global memory held before a task wrote it.
type savedBytes struct {
	memory     *Allocation
	start, end uint64
	bytes      [widestGranule]byte
}

func (t *task) save(a *Allocation, start, end uint64) {
	for s := t.saved.last; start < end; start = s.end {
		if s == nil || s.memory != a || s.end != start || s.end-s.start == widestGranule {
			s = t.saved.add(t.wave)
			s.memory, s.start = a, start
		}
		s.end = start + uint64(copy(s.bytes[start-s.start:], a.data[start:end]))
	}
}

func (s *savedBytes) restore() { copy(s.memory.data[s.start:s.end], s.bytes[:]) }
