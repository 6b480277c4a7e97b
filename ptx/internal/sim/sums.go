package sim

import "unsafe"

// Adding words gives the same in any order. So a task's blind adds to a small allocation, such as a histogram, go to a
// copy of its own at full speed, and its commit adds the copy.

const (
	mostSums   = 4096 // words of an allocation
	mostSummed = 8    // allocations of a task
	sumsBytes  = int64(unsafe.Sizeof(sums{}))
)

// sums is what a task has added to the words of an allocation.
type sums struct {
	to    *Allocation
	words [mostSums]uint32
}

// sumsFor returns where the task adds to an allocation, or nil if it has to defer each add.
func (t *task) sumsFor(a *Allocation) []byte {
	if t.keepsOrder || a.Size > 4*mostSums || t.share(a, reduced) != reduced {
		return nil
	}
	s := t.findSums(a)
	if s == nil {
		if len(t.sums) == mostSummed {
			return nil
		}
		s = t.wave.lendSums()
		s.to, t.sums = a, append(t.sums, s)
		clear(s.words[:a.Size/4])
		t.deferred.add(t.wave).sums = s
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&s.words)), a.Size)
}

func (w *wave) lendSums() *sums {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.crew.slabs.used += sumsBytes
	return w.crew.slabs.sums.get()
}

func (all *slabs) takeBack(lent []*sums) {
	all.sums, all.used = append(all.sums, lent...), all.used-int64(len(lent))*sumsBytes
}

func (t *task) findSums(a *Allocation) *sums {
	for _, s := range t.sums {
		if s.to == a {
			return s
		}
	}
	return nil
}

// endSums comes before any other atomic on an allocation is deferred, which later adds must not overtake.
func (x *Exec) endSums(a *Allocation) {
	if t := x.task; !t.keepsOrder && t.findSums(a) != nil {
		t.keepsOrder = true
		x.closeWindows()
	}
}

func (s *sums) apply() {
	words := unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(s.to.data))), s.to.Size/4)
	for i, sum := range s.words[:len(words)] {
		if sum != 0 {
			words[i] += sum
		}
	}
}
