package race

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Between two barriers most kernels only read a shared variable or only write it. A read of one that
// nobody has written since the last barrier has nothing to race with yet, so it is merely listed.
// The next barrier drops the list; only a write that comes first has it entered into the shadow.

const maxDeferred = 4096

// variable is one of a block's shared variables.
type variable struct {
	of        *sim.Allocation
	lastWrite uint32
	deferred  []deferredRead
}

type deferredRead struct {
	record
	size    int
	offsets sim.Row
}

func (b *block) variable(a *sim.Allocation) *variable {
	for i := range b.variables {
		if b.variables[i].of == a {
			return &b.variables[i]
		}
	}
	b.variables = append(b.variables, variable{of: a})
	return &b.variables[len(b.variables)-1]
}

// deferRead reports whether an access has been put off. If not, the shadow is ready for it.
func (c *checker) deferRead(b *block, a *sim.Access, s *site, r record) bool {
	v := b.variable(a.Allocation)
	if s.class&writes != 0 {
		v.lastWrite = r.time
		c.enterDeferred(b, v)
		return false
	}
	if v.lastWrite >= b.shared.born || s.proxy != ordered && v.lastWrite >= b.shared.unfencedSince || s.class&strong != 0 || b.inCluster || s.proxy != ordered && s.class&transient == 0 {
		return false
	}
	if s.class&transient == 0 {
		if len(v.deferred) == maxDeferred {
			c.enterDeferred(b, v)
		}
		r.class = s.class
		v.deferred = append(v.deferred, deferredRead{record: r, size: a.Size})
		v.deferred[len(v.deferred)-1].offsets = a.Offsets
	}
	return true
}

func (c *checker) enterDeferred(b *block, v *variable) {
	for i := range v.deferred {
		read := &v.deferred[i]
		visitor := visitor{checker: c, site: c.list[read.site], view: new(view), memory: &b.shared, new: read.record}
		for rest := read.lanes; rest != 0; rest &= rest - 1 {
			visitor.new.lanes = rest & -rest
			visitor.visitRange(v.of.Address+read.offsets[sim.FirstLane(rest)], read.size, nil)
		}
	}
	v.deferred = v.deferred[:0]
}

// forgetShared drops all accesses to shared memory before a time, but for writes that may lack a proxy fence.
func (b *block) forgetShared(time uint32) {
	b.shared.born, b.shared.overflow = time, overflow{}
	if !slices.ContainsFunc(b.of.Warps, func(w *sim.Warp) bool { return b.warps[w.Index].unfenced != 0 }) {
		b.shared.unfencedSince = time
	}
	for i := range b.variables {
		b.variables[i].deferred = b.variables[i].deferred[:0]
	}
}
