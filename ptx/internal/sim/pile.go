package sim

import "unsafe"

// waveBytes bounds all that a wave keeps about memory. A task that needs more gives up.
const waveBytes = 24 << 20

const slabItems = 32

// slabs is the memory of a device's piles. The wave's lock guards it.
type slabs struct {
	used     int64 // bytes
	chunks   spareSlabs[placedChunk]
	saved    spareSlabs[savedBytes]
	deferred spareSlabs[deferredAtomic]
	sums     pool[sums]
}

type spareSlabs[T any] struct {
	pool[[slabItems]T]
	lent int64
}

func slabBytes[T any]() int64 { return int64(unsafe.Sizeof(*(*[slabItems]T)(nil))) }

// pile is a list whose items never move, and whose memory is used again without the collector.
type pile[T any] struct {
	spare *spareSlabs[T]
	slabs []*[slabItems]T
	count int
	last  *T
}

// add returns a new last item, which holds whatever it held before.
func (p *pile[T]) add(w *wave) *T {
	if p.count%slabItems == 0 {
		p.grow(w)
	}
	p.last = &p.slabs[len(p.slabs)-1][p.count%slabItems]
	p.count++
	return p.last
}

func (p *pile[T]) grow(w *wave) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.crew.slabs.used > waveBytes {
		panic(givenUp{})
	}
	w.crew.slabs.used += slabBytes[T]()
	p.spare.lent++
	p.slabs = append(p.slabs, p.spare.get())
}

func (p *pile[T]) each(visit func(*T)) {
	for i := range p.count {
		visit(&p.slabs[i/slabItems][i%slabItems])
	}
}

func (p *pile[T]) bytes() int64 { return int64(p.count) * slabBytes[T]() / slabItems }

func (p *pile[T]) release(all *slabs) {
	for _, slab := range p.slabs {
		all.used -= slabBytes[T]()
		p.spare.lent--
		p.spare.put(slab)
	}
	p.slabs, p.count, p.last = p.slabs[:0], 0, nil
}
