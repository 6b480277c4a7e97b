package sim

import (
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// A plain load or store by a whole warp that nobody observes goes directly to memory: if its lowest
// and highest address lie in one allocation, all do. Compilers unroll loops into many accesses
// from one base register, and those measure it only once. An observed access still takes its cost from that.

// span is what the lanes of a base register hold.
type span struct {
	low, high, bits uint64 // bits is the OR of all
	epoch           uint64 // when it was measured
	shape           uint32 // of the last request whose cost was counted, or zero
	cost            int
}

// direct is the fast path of one load or store.
type direct struct {
	base     rowRef
	offset   uint64
	size     uint64
	space    syntax.Space
	stores   bool
	span     *span
	measures bool        // it is the first access of its basic block through this value of the base
	last     *Allocation // where it went before
	elements []directElement
}

type directElement struct {
	row    rowRef
	offset uint64
	move   func(row *Row, data *byte, base *Row, delta uint64)
}

// withDirect puts the fast path, where there is one, before the general way to run an access.
func (l *Lowering) withDirect(site *Site, address *Address, elements []element, general RunFunc) RunFunc {
	d := &direct{
		base: l.ref(address.Base), offset: address.Offset, size: uint64(site.Size), space: site.Space,
		stores: site.Kind == Store, last: &Allocation{},
	}
	if d.space == syntax.Generic {
		d.space = syntax.Global
	}
	if site.Order != Weak || d.space == syntax.Local || d.space == syntax.Param || d.stores && d.space == syntax.Const ||
		l.kernel.machine.withoutFastPaths {
		return general
	}
	for _, e := range elements {
		move := moverOf(site.Kind, e.size)
		if !d.stores && (e.extends() || e.value == address.Base && len(elements) > 1) {
			return general
		}
		d.elements = append(d.elements, directElement{l.ref(e.value), uint64(e.offset), move})
	}
	d.span, d.measures = l.spanOf(address.Base)
	if d.space == syntax.Shared && !d.stores && !d.measures && site.Size == 4 && len(elements) == 1 && elements[0].size == 4 {
		l.op.load = d
	}
	return func(x *Exec, mask uint32) {
		if mask != AllLanes {
			general(x, mask)
			return
		}
		base, s := d.base.row(), d.span
		if d.measures || s.epoch != x.epoch {
			s.low, s.high, s.bits = measure(base)
			s.epoch, s.shape = x.epoch, 0
		}
		if d.misfit(d.last) != 0 && !d.relocate(x) || d.stores && d.last.dirty != nil && !d.touchPages() {
			general(x, mask)
			return
		}
		if x.Device.watchesRequests && d.space != syntax.Const {
			x.request.base, x.request.delta, x.request.span = base, d.offset, s
			x.notifyRequest(site, d.space, AllLanes)
		}
		if x.Device.watchesAccesses {
			x.access.counted = true
			general(x, mask)
			x.access.counted = false
			return
		}
		data, delta := x.shared, d.offset
		if d.space != syntax.Shared {
			data, delta = unsafe.SliceData(d.last.data), delta-d.last.Address
		}
		x.Device.changes += int64(bit(d.stores))
		for i := range d.elements {
			e := &d.elements[i]
			e.move(e.row.row(), data, base, delta+e.offset)
		}
	}
}

// misfit is zero if every lane's access is aligned and inside an allocation.
func (d *direct) misfit(a *Allocation) uint64 {
	s := d.span
	first, length := s.low+d.offset-a.Address, s.high-s.low
	return (s.bits|d.offset)&(d.size-1) | (first|length|(a.Size-d.size-first-length))>>62
}

// touchPages marks what a store changes for the next snapshot, unless its lanes lie far apart.
func (d *direct) touchPages() bool {
	length := d.span.high - d.span.low
	if length <= pageSize {
		d.last.touch(d.span.low+d.offset-d.last.Address, int(length+d.size))
	}
	return length <= pageSize
}

// relocate finds the allocation anew. A block from malloc is left to the general way: it may be freed.
func (d *direct) relocate(x *Exec) bool {
	hint := 0
	a := find(x.Device.Allocations(d.space), d.span.low+d.offset, &hint)
	if a == nil || a.Heap || a.holdsLaunchIndex || d.misfit(a) != 0 {
		return false
	}
	d.last = a
	return true
}

// spanOf returns where an access keeps the span of its base, and whether it must measure it itself.
func (l *Lowering) spanOf(base Value) (s *span, measures bool) {
	if s := l.fn.spans[base]; s != nil {
		return s, false
	}
	s = &span{}
	if l.Guard == nil && base.fixed == nil {
		l.fn.spans[base] = s
	}
	return s, true
}

// forgetSpans drops the spans that no longer hold after this instruction.
func (l *Lowering) forgetSpans() {
	g := l.fn.Graph
	if len(l.fn.spans) == 0 {
		return
	}
	if g.Blocks[g.BlockOf[l.pc]].End == l.pc+1 {
		clear(l.fn.spans)
	}
	for i := range l.Operands {
		l.Operands[i].Walk(func(o *syntax.Operand) {
			if o.Kind != syntax.Reg {
				return
			}
			for part := range l.fn.rowsOfRegister(o.Reg) {
				delete(l.fn.spans, Value{row: l.fn.rowOf[o.Reg] + int32(part)})
			}
		})
	}
}
