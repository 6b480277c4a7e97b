package sim

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
)

// collective is an instruction such as shfl.sync, in which the lanes of a member mask take part
// together. They may do so from different places in the code, as long as the mnemonic is the same.
type collective struct {
	form     *ir.Form
	object   SyncObject
	members  Value
	oneMask  bool    // members is a constant
	sources  []Value // at most three
	prologue []RunFunc
	compute  func(x *Exec, g *group, lanes uint32)
}

// group holds the inputs and results of a collective. A predicate source is a row of 0 and 1; the
// predicate result is a mask.
type group struct {
	a, b, c  packed
	result   packed
	holds    uint32
	gathered bool // the lanes come from several instructions
}

// lowerCollective finishes the lowering of a collective. Without .sync, as before Volta, its
// members are whichever lanes are active.
func (l *Lowering) lowerCollective(c *collective, result, predicate *syntax.Operand) Op {
	synced := l.Has(mod.Sync)
	c.form, c.members = l.Form, l.Constant(AllLanes)
	c.oneMask = !synced || l.isConstant(l.Operand(len(l.Operands)-1))
	if synced {
		c.members = l.Source(l.Operand(len(l.Operands)-1), syntax.B32)
		l.out.gate, l.out.waiting = gateLanes, &waiting{collective: c}
	}
	for len(c.sources) < 3 {
		c.sources = append(c.sources, l.Constant(0))
	}
	c.prologue = l.prologue
	d, p := l.register(result), l.register(predicate)
	staged := d
	if slices.Contains(c.sources, d) || d == c.members {
		staged = l.scratch(l.declaredType(result))
	}
	return Op{Run: func(x *Exec, mask uint32) {
		if x.split.exchanged {
			x.split.exchanged = false
			x.row(d).copy(packedOf(&x.Warp.exchange), mask)
			setPredicate(x.pred(p), x.Warp.exchangeHolds, mask)
			return
		}
		g := &x.group
		g.a, g.b, g.c, g.result, g.gathered = x.row(c.sources[0]), x.row(c.sources[1]), x.row(c.sources[2]), x.row(staged), false
		c.run(x, g, x.row(c.members), mask)
		if staged != d {
			x.row(d).copy(g.result, mask)
		}
		setPredicate(x.pred(p), g.holds, mask)
	}}
}

// run computes the results of each set of lanes that name the same members.
func (c *collective) run(x *Exec, g *group, members packed, mask uint32) {
	g.holds = 0
	for mask != 0 {
		named := members.get(FirstLane(mask))
		lanes := mask
		if !c.oneMask || g.gathered {
			lanes &= members.equal(named)
		}
		if omitted := lanes &^ uint32(named); omitted != 0 {
			x.failMask(FirstLane(omitted), named)
		}
		if x.watchesSyncs {
			x.Notify(Sync{Kind: Meet, Object: c.object, Block: x.Block, Warp: x.Warp, Lanes: lanes})
		}
		c.compute(x, g, lanes)
		mask &^= lanes
	}
}

func (x *Exec) failMask(lane int, members uint64) {
	x.Failf(BarrierMisuse, lane, "lane %d executes %s, but its member mask %#08x leaves it out", lane, x.Instruction().Text, members)
}

// Partners returns the lanes that can take part in the running collective. Those that came to it
// from another instruction have their result already, and may since have exited.
func (x *Exec) Partners() uint32 {
	if x.split.exchanged {
		return AllLanes
	}
	return x.Active
}

// tryCollective clears the lanes that wait at a collective and whose members have all come, with the
// same member mask.
func (wk *worker) tryCollective(w *Warp, c *collective) bool {
	x := &wk.exec
	inputs := &wk.gathered
	*inputs = [4]Row{}
	members, come := packedOf(&inputs[3]), uint32(0)
	for _, s := range w.Splits {
		if other := s.waitsIn(c); other != nil {
			x.bind(w, s)
			runAll(other.prologue, x, s.Mask)
			for i, source := range other.sources {
				packedOf(&inputs[i]).copy(x.row(source), s.Mask)
			}
			members.copy(x.row(other.members), s.Mask)
			come |= s.Mask
			for rest := s.Mask; rest != 0; rest &= rest - 1 {
				if lane := FirstLane(rest); members.get(lane)>>lane&1 == 0 {
					x.failMask(lane, members.get(lane))
				}
			}
		}
	}
	var complete uint32
	for come != 0 {
		named := members.get(FirstLane(come))
		alike := come & members.equal(named)
		if uint32(named)&w.Live&^alike == 0 {
			complete |= alike
		}
		come &^= alike
	}
	if complete == 0 {
		return false
	}
	wk.clearCollective(w, c, complete)
	return true
}

func (s *Split) waitsIn(c *collective) *collective {
	if s.Wait != AtCollective {
		return nil
	}
	if other := s.lowered().collective; other != nil && other.form == c.form {
		return other
	}
	return nil
}

// clearCollective lets lanes through. If they stand at several instructions, their results are
// computed now, before any of them can run on and change its inputs.
func (wk *worker) clearCollective(w *Warp, c *collective, complete uint32) {
	var parts [WarpSize]*Split
	n := 0
	for _, s := range w.Splits {
		if s.Mask&complete != 0 {
			parts[n] = s
			n++
		}
	}
	for _, s := range parts[:n] {
		if s.Mask&^complete != 0 {
			s.expect(s.PC + 1)
		}
		s = wk.separate(w, s, s.Mask&complete)
		s.Wait, s.cleared, s.exchanged = NotWaiting, true, n > 1
		wk.exec.bind(w, s)
	}
	if n > 1 {
		inputs, g := &wk.gathered, &wk.group
		*g = group{a: packedOf(&inputs[0]), b: packedOf(&inputs[1]), c: packedOf(&inputs[2]), result: packedOf(&w.exchange), gathered: true}
		c.run(&wk.exec, g, packedOf(&inputs[3]), complete)
		setPredicate(&w.exchangeHolds, g.holds, complete)
	}
}
