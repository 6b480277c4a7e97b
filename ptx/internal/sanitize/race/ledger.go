package race

import (
	"math"

	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Most kernels only read a buffer, only add to it, or give each of its words to one thread, and do the same with a
// shared variable between two barriers. Such accesses cannot race with each other, so a ledger merely lists them, a
// warp at a time. The first access that might race has the list entered into the shadow, which then takes over.

// manner is a set of ways to access memory.
type manner uint8

const (
	reading manner = 1 << iota // weakly
	storing                    // weakly
	adding                     // by atomics whose results decide nothing
	otherwise
)

func mannerOf(s *site) manner {
	switch class := s.class &^ (collective | blockScoped | clusterScoped); {
	case s.proxy != ordered:
		return otherwise
	case class == 0:
		return reading
	case class == writes|generic:
		return storing
	case class == writes|atomic|strong|generic:
		return adding
	}
	return otherwise
}

// A ledger may take this much more than 3.5 bytes for each byte of its allocation.
const ledgerSlack = 4 << 20

// ledger is the accesses to one allocation that are not in its shadow.
type ledger struct {
	of     *sim.Allocation
	memory *shadow
	journal

	manners manner // of all accesses so far, listed or not
	sizes   int    // their OR
	entered bool   // the shadow holds some
	owners  owners // once there is a store

	covered   coverage // the bytes with a sealed access, while all are reads or all are additions
	unsealed  bool     // it has entries since the last seal
	lastWrite uint32   // of a shared variable
}

func (b *block) ledger(a *sim.Allocation) *ledger {
	for _, l := range b.ledgers {
		if l.of == a {
			return l
		}
	}
	b.ledgers = append(b.ledgers, &ledger{of: a, memory: &b.shared})
	return b.ledgers[len(b.ledgers)-1]
}

func (c *checker) globalLedger(s *site, a *sim.Allocation) *ledger {
	if s.ledger == nil || s.ledger.of != a {
		if c.ledgers[a] == nil {
			c.ledgers[a] = &ledger{of: a, memory: &c.global}
		}
		s.ledger = c.ledgers[a]
	}
	return s.ledger
}

// listed reports whether a ledger has taken an access. If not, the shadow is ready for it.
func (c *checker) listed(l *ledger, a *sim.Access, b *block, w *warp, s *site, time uint32) bool {
	l.manners, l.sizes = l.manners|s.manner, l.sizes|a.Size
	warp := uint32(w.first >> warpLevel)
	switch l.manners {
	case reading, adding:
		// Whatever would race with this access races with the sealed one.
		if l.covered.holds(a) {
			return true
		}
	case storing, storing | reading:
		if l.entered || !c.claim(l, a, warp, s) {
			l.manners |= otherwise
		}
	default:
		l.manners |= otherwise
	}
	if l.manners&otherwise != 0 {
		c.enter(l)
		return false
	}
	if a.Owner == nil && !l.unsealed {
		l.unsealed, c.unsealed = true, append(c.unsealed, l)
	}
	e := entry{warp: warp, time: time, site: s.id, blockFloor: b.floor, warpFloor: max(b.floor, w.floor), sealed: c.sealed}
	if s.class&collective != 0 {
		e.warpFloor = time
	}
	c.ledgerRoom -= l.add(e, a, s.manner == storing)
	if c.ledgerRoom < 0 || l.bytes+l.owners.cells.bytes > int64(l.of.Size)*7/2+ledgerSlack {
		c.enter(l)
	} else if l.manners&storing != 0 {
		c.ledgerRoom += l.closeFullSheet()
	}
	return true
}

// claim reports whether an access leaves every byte to one thread, or to readers only.
func (c *checker) claim(l *ledger, a *sim.Access, warp uint32, s *site) bool {
	threadsOf := func(warp uint32) uint32 { return warp }
	if a.Owner != nil {
		threadsOf = func(warp uint32) uint32 { return warp % (1 << (blockLevel - warpLevel)) }
	}
	if grain := min(l.sizes&-l.sizes, widestGrain); grain != l.owners.grain {
		l.owners.reset(grain)
		for e := range l.all(&c.replayed) {
			if !l.owners.claim(&c.replayed, threadsOf(e.warp), e.stored != nil) {
				return false
			}
		}
	}
	return l.owners.claim(a, threadsOf(warp), s.manner == storing)
}

// enter moves what a ledger lists into the shadow, as if it had gone there at once.
func (c *checker) enter(l *ledger) {
	if l.bytes == 0 {
		return
	}
	a, v := &c.replayed, visitor{checker: c, view: new(view), memory: l.memory}
	for e := range l.all(a) {
		v.site, v.blockFloor, v.warpFloor, v.sealed = c.list[e.site], e.blockFloor, e.warpFloor, e.sealed
		v.new = record{warp: e.warp, time: e.time, site: e.site, class: v.site.class}
		for rest := a.Mask; rest != 0; rest &^= v.new.lanes {
			var stored []byte
			if v.new.lanes = sameOffset(a, rest); e.stored != nil {
				stored, e.stored = e.stored[:a.Size], e.stored[a.Size:]
			}
			v.visitRange(l.of.Address+a.Offsets[sim.FirstLane(rest)], a.Size, stored)
		}
	}
	c.ledgerRoom += l.bytes
	l.journal, l.owners, l.entered = journal{}, owners{}, true
}

// seal notes that no thread will ever be ordered after the accesses so far. A ledger that is not small then
// drops those of them that only repeat others.
func (c *checker) seal() {
	const small = 64 << 10
	c.sealed, c.global.overflow = now(c.log.Device), overflow{} // the records at hand now race with whatever these would
	for _, l := range c.unsealed {
		if l.manners == reading || l.manners == adding {
			c.ledgerRoom += l.sift(&c.replayed, func() bool { return l.covered.add(&c.replayed) || l.bytes < small })
		}
		l.settled, l.unsealed = l.open.end(), false
		c.ledgerRoom += l.closeFullSheet()
	}
	c.unsealed = c.unsealed[:0]
}

// listedGlobal is listed for global memory.
func (c *checker) listedGlobal(a *sim.Access, b *block, w *warp, s *site, time uint32) bool {
	if c.overlap != nil || a.Allocation.Heap || a.Allocation.Size > math.MaxUint32 {
		return false
	}
	l := c.globalLedger(s, a.Allocation)
	if s.class&(blockScoped|clusterScoped) != 0 {
		l.manners |= otherwise
	}
	return c.listed(l, a, b, w, s, time)
}

// listedShared is listed for the shared memory of a block in no cluster.
func (c *checker) listedShared(a *sim.Access, b *block, w *warp, s *site, time uint32) bool {
	l := b.ledger(a.Allocation)
	if s.class&writes != 0 {
		l.lastWrite = time
	}
	// A tensor core's read leaves no record, so it matters only after a write.
	return s.class&transient != 0 && l.lastWrite < min(b.shared.born, b.shared.unfencedSince) || c.listed(l, a, b, w, s, time)
}

// forgetShared drops all of a block's accesses to shared memory before a time, but for writes that may lack a proxy fence.
func (c *checker) forgetShared(b *block, time uint32) {
	unfenced := false
	for i := 0; c.proxies && i < len(b.warps); i++ {
		unfenced = unfenced || b.warps[i].unfenced != 0
	}
	for _, l := range b.ledgers {
		if unfenced && l.manners != reading {
			c.enter(l)
		}
		c.ledgerRoom += l.bytes
		l.clear()
		l.manners, l.sizes, l.entered, l.owners.grain = 0, 0, false, 0
	}
	b.shared.born, b.shared.overflow = time, overflow{}
	if !unfenced {
		b.shared.unfencedSince = time
	}
}
