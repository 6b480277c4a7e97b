package race

import (
	"math/bits"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// visitor takes one access through the words that it touches.
type visitor struct {
	*checker
	x      *sim.Exec
	a      *sim.Access
	memory *shadow
	site   *site
	new    record

	blockFloor, warpFloor, sealed uint32
	view                          *view
	gathered                      view // of the whole warp
}

func (v *visitor) visitAll(x *sim.Exec, a *sim.Access, memory *shadow, b *block, w *warp, s *site, r record) {
	v.x, v.a, v.memory, v.site, v.new = x, a, memory, s, r
	v.new.class, v.blockFloor, v.warpFloor, v.sealed = s.class, b.floor, max(b.floor, w.floor), v.checker.sealed
	if s.class&collective != 0 {
		v.warpFloor, v.gathered, v.view = r.time, w.gather(sim.AllLanes), &v.gathered
	}
	stores := s.class.isStore()
	for rest := a.Mask; rest != 0; rest &^= v.new.lanes {
		lane := sim.FirstLane(rest)
		if s.class&collective == 0 {
			v.view = &w.views[lane]
		}
		if stores {
			v.new.lanes = rest & -rest
			v.visitRange(a.Address(lane), a.Size, a.Bytes(lane))
		} else {
			v.new.lanes = w.alike(a, rest)
			v.visitRange(a.Address(lane), a.Size, nil)
		}
	}
}

// sameOffset returns the first of some lanes with the next ones that have its address.
func sameOffset(a *sim.Access, lanes uint32) uint32 {
	offset, rest := a.Offsets[sim.FirstLane(lanes)], lanes&(lanes-1)
	for rest != 0 && a.Offsets[sim.FirstLane(rest)] == offset {
		rest &= rest - 1
	}
	return lanes &^ rest
}

// alike is sameOffset for lanes that have one view too.
func (w *warp) alike(a *sim.Access, lanes uint32) uint32 { return w.sameView(sameOffset(a, lanes)) }

// visitRange visits the words of a range. A store gives its bytes.
func (v *visitor) visitRange(address uint64, size int, stored []byte) {
	size = v.site.of.Used(size)
	for at := 0; at < size; {
		within := int((address + uint64(at)) % wordBytes)
		n := min(size-at, wordBytes-within)
		v.new.bytes = (1<<n - 1) << within
		if stored != nil {
			v.new.value = 0
			for i, b := range stored[at : at+n] {
				v.new.value |= uint32(b) << (8 * (within + i) & 31)
			}
		}
		v.visit((address + uint64(at)) / wordBytes)
		at += n
	}
}

// visit checks the access against a word's records, drops those that it makes needless, and adds its own.
func (v *visitor) visit(word uint64) {
	p, i := v.memory.page(word), word%pageWords
	if p == nil {
		v.log.Note("The kernel touches so much memory that races in the rest of it were not looked for.")
		return
	}
	if v.overlap != nil && v.memory == &v.global && !v.view.known.knows(afterPrerequisite.first, 0) {
		v.visitEarlier(word)
	}
	if p.overflowed>>i&1 != 0 {
		v.visitOverflow(p, word)
	}
	kept, needed := 0, v.new.class&transient == 0
	for k, layer := range p.layers[:p.count[i]] {
		old := &layer[i]
		if old.time < v.memory.born {
			if old.time < v.memory.unfencedSince || old.class&generic == 0 || !v.meetUnfenced(word, old) {
				continue
			}
		} else if old.bytes&v.new.bytes != 0 {
			stands := old.class == v.new.class && old.bytes == v.new.bytes && old.time < v.sealed
			if old.time == v.new.time {
				stands = v.meetOwnInstruction(word, old)
			} else if !v.meet(word, old) || stands && !needed {
				continue
			}
			needed = needed && !stands
		}
		if kept != k {
			p.layers[kept][i] = *old
		}
		kept++
	}
	p.count[i] = uint8(kept)
	if needed {
		v.memory.add(p, word, &v.new)
	}
}

// meetUnfenced is meet for a write before the last barrier, which only an access through a proxy can miss.
func (v *visitor) meetUnfenced(word uint64, old *record) (keep bool) {
	if v.site.proxy != ordered && old.bytes&v.new.bytes != 0 {
		v.checkProxy(word, old)
	}
	if v.new.class&writes != 0 {
		old.bytes &^= v.new.bytes
	}
	return old.bytes != 0
}

// conflicts reports whether the access and an earlier one to its bytes race unless something orders them.
func (v *visitor) conflicts(old *record) bool {
	either, both := v.new.class|old.class, v.new.class&old.class
	switch {
	case either&writes == 0:
		return false
	case both&strong == 0 || both&volatile != 0 && either&data != 0:
		return true
	}
	return either&(blockScoped|clusterScoped) != 0 && v.outOfScope(old)
}

// outOfScope reports whether the scope of one of two strong accesses leaves out the other's thread.
func (v *visitor) outOfScope(old *record) bool {
	either := v.new.class | old.class
	if old.block() == v.new.block() || either&(blockScoped|clusterScoped) == 0 {
		return false
	}
	l := v.x.Launch
	a, b := sim.Unflatten(old.block(), l.Grid), sim.Unflatten(v.new.block(), l.Grid)
	return either&blockScoped != 0 || a[0]/l.Cluster[0] != b[0]/l.Cluster[0] || a[1]/l.Cluster[1] != b[1]/l.Cluster[1] || a[2]/l.Cluster[2] != b[2]/l.Cluster[2]
}

// meet checks the access against an earlier one to the same bytes, and reports whether that must
// still be remembered. It need not be if whatever would race with it races with this one too.
func (v *visitor) meet(word uint64, old *record) (keep bool) {
	r := &v.new
	conflicts := v.conflicts(old) || v.overwritesBlindly(old)
	replaces := (r.class == old.class || r.class&(writes|strong) == writes) && r.class&transient == 0
	if r.class&observes != 0 && old.class&writes != 0 && !conflicts {
		old.bytes &^= r.bytes
		return old.bytes != 0
	}
	if !conflicts && !replaces {
		return true
	}
	unordered := v.unordered(old)
	if conflicts && unordered != 0 && (old.warp != r.warp || unordered|r.lanes != r.lanes&-r.lanes) && !v.storesTheSame(old) {
		if unordered = v.unexcused(old, unordered); unordered != 0 {
			v.reportAny(word, old, unordered)
		}
	}
	if v.site.proxy != ordered && old.class&generic != 0 {
		v.checkProxy(word, old)
	}
	if old.warp == r.warp {
		unordered &^= r.lanes
	}
	switch {
	case !replaces:
	case old.bytes&^r.bytes == 0:
		old.lanes = unordered
	case unordered == 0:
		old.bytes &^= r.bytes
	}
	return old.lanes != 0
}

// overwritesBlindly tells of two volatile stores to shared memory, the first of which no thread has
// acted on. The memory model allows them, but volatile only hides that either value may win.
func (v *visitor) overwritesBlindly(old *record) bool {
	return v.new.class&old.class&(writes|volatile) == writes|volatile && v.a.Owner != nil
}

// unordered returns the lanes of a record that the visiting lanes do not know to be over, unless
// by having made the access themselves.
func (v *visitor) unordered(old *record) uint32 {
	sameWarp := old.warp == v.new.warp
	if old.time < v.blockFloor && old.block() == v.new.block() || sameWarp && (old.time < v.warpFloor || old.class&collective != 0) {
		return 0
	}
	if sameWarp && old.class&observes != 0 && old.lanes&v.new.lanes != 0 {
		return 0
	}
	return v.view.known.unknown(ordered, old, old.lanes)
}

// reportAny reports two different threads, if there are such.
func (v *visitor) reportAny(word uint64, old *record, unordered uint32) {
	mine := v.new.lanes
	if old.warp == v.new.warp {
		if others := unordered &^ (mine & -mine); others != 0 {
			unordered = others
		} else if mine &= mine - 1; mine == 0 {
			return
		}
	}
	v.report(word*wordBytes+uint64(bits.TrailingZeros8(old.bytes&v.new.bytes)), sim.FirstLane(mine), old, sim.FirstLane(unordered))
}

// storesTheSame reports whether two stores leave the same bytes in either order.
func (v *visitor) storesTheSame(old *record) bool {
	if !old.class.isStore() || !v.new.class.isStore() {
		return false
	}
	common := uint32(old.bytes&v.new.bytes) * 0x204081 & 0x01010101 * 0xff // each bit spread over its byte
	return (old.value^v.new.value)&common == 0
}

// meetOwnInstruction checks lanes that access the same bytes at once, and reports whether the
// record now stands for them all.
func (v *visitor) meetOwnInstruction(word uint64, old *record) bool {
	if old.site != v.new.site || old.bytes != v.new.bytes || old.warp != v.new.warp {
		return false
	}
	if (v.new.class == writes|generic || v.overwritesBlindly(old)) && v.site.instruction.Op == op.St && v.registersDiffer(sim.FirstLane(v.new.lanes), sim.FirstLane(old.lanes)) {
		v.reportAny(word, old, old.lanes&-old.lanes)
	}
	old.lanes |= v.new.lanes
	return true
}

// registersDiffer reports whether two lanes store different values. Memory only shows the last.
func (v *visitor) registersDiffer(a, b int) (differ bool) {
	in, frame := v.site.instruction, v.x.Frame
	unused := 64 - min(in.Type().Bits(), 64)
	in.Operands[1].Walk(func(o *syntax.Operand) {
		differ = differ || o.Kind == syntax.Reg && (frame.Register(o.Reg, 0, a)^frame.Register(o.Reg, 0, b))<<unused != 0
	})
	return differ
}
