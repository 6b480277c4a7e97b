package sim

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// collective is an instruction such as shfl.sync, in which the lanes of a member mask take part
// together. They may do so from different places in the code, as long as the mnemonic is the same.
type collective struct {
	mnemonic *syntax.Mnemonic
	object   SyncObject
	members  Value
	oneMask  bool    // members is a constant
	sources  []Value // at most three
	prologue []RunFunc
	compute  func(g *group, lanes uint32)
}

// group holds the inputs and results of a collective. A predicate source is a row of 0 and 1; the
// predicate result is a mask.
type group struct {
	a, b, c  *Row
	result   *Row
	holds    uint32
	gathered bool // the lanes come from several instructions
}

// lowerCollective finishes the lowering of a collective. Without .sync, as before Volta, its
// members are whichever lanes are active.
func (l *Lowering) lowerCollective(c *collective, result, predicate *syntax.Operand) Op {
	synced := l.Has("sync")
	c.mnemonic, c.members = l.Mnemonic, l.Constant(AllLanes)
	c.oneMask = !synced || l.isConstant(l.Operand(len(l.Operands)-1))
	if synced {
		c.members = l.Source(l.Operand(len(l.Operands)-1), syntax.B32)
		l.op.gate, l.op.waiting = gateLanes, &waiting{collective: c}
	}
	for len(c.sources) < 3 {
		c.sources = append(c.sources, l.Constant(0))
	}
	c.prologue = l.prologue
	d, p := l.register(result), l.register(predicate)
	g := &group{}
	staging := new(Row)
	return Op{Run: func(x *Exec, mask uint32) {
		out := x.Row(d)
		if x.split.exchanged {
			x.split.exchanged = false
			copyLanes(out, &x.Warp.exchange[0], mask)
			setPredicate(x.Row(p), uint32(x.Warp.exchange[1][0]), mask)
			return
		}
		g.a, g.b, g.c, g.result = x.Row(c.sources[0]), x.Row(c.sources[1]), x.Row(c.sources[2]), out
		if out == g.a || out == g.b || out == g.c || d == c.members {
			g.result = staging
		}
		c.run(x, g, x.Row(c.members), mask)
		if g.result != out {
			copyLanes(out, staging, mask)
		}
		setPredicate(x.Row(p), g.holds, mask)
	}}
}

// run computes the results of each set of lanes that name the same members.
func (c *collective) run(x *Exec, g *group, members *Row, mask uint32) {
	g.holds = 0
	for mask != 0 {
		named := members[FirstLane(mask)]
		lanes := mask
		if !c.oneMask || g.gathered {
			lanes &= lanesEqual(members, named)
		}
		if omitted := lanes &^ uint32(named); omitted != 0 {
			x.failMask(FirstLane(omitted), named)
		}
		if x.Device.watchesSyncs {
			x.Notify(Sync{Kind: Meet, Object: c.object, Block: x.Block, Warp: x.Warp, Lanes: lanes})
		}
		c.compute(g, lanes)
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
func (m *Device) tryCollective(w *Warp, c *collective) bool {
	x := &m.exec
	var inputs [4]Row
	members, come := &inputs[3], uint32(0)
	for _, s := range w.Splits {
		if other := s.waitsIn(c); other != nil {
			x.bind(w, s)
			runAll(other.prologue, x, s.Mask)
			for i, source := range other.sources {
				copyLanes(&inputs[i], x.Row(source), s.Mask)
			}
			copyLanes(members, x.Row(other.members), s.Mask)
			come |= s.Mask
			for rest := s.Mask; rest != 0; rest &= rest - 1 {
				if lane := FirstLane(rest); members[lane]>>lane&1 == 0 {
					x.failMask(lane, members[lane])
				}
			}
		}
	}
	var complete uint32
	for come != 0 {
		named := members[FirstLane(come)]
		alike := come & lanesEqual(members, named)
		if uint32(named)&w.Live&^alike == 0 {
			complete |= alike
		}
		come &^= alike
	}
	if complete == 0 {
		return false
	}
	m.exchangeInputs = inputs
	m.clearCollective(w, c, complete)
	return true
}

func (s *Split) waitsIn(c *collective) *collective {
	if s.Wait != AtCollective {
		return nil
	}
	if other := s.op().collective; other != nil && other.mnemonic == c.mnemonic {
		return other
	}
	return nil
}

// clearCollective lets lanes through. If they stand at several instructions, their results are
// computed now, before any of them can run on and change its inputs.
func (m *Device) clearCollective(w *Warp, c *collective, complete uint32) {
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
		s = m.separate(w, s, s.Mask&complete)
		s.Wait, s.cleared, s.exchanged = NotWaiting, true, n > 1
		m.exec.bind(w, s)
	}
	if n > 1 {
		inputs, g := &m.exchangeInputs, &m.exchangeGroup
		*g = group{a: &inputs[0], b: &inputs[1], c: &inputs[2], result: &w.exchange[0], gathered: true}
		c.run(&m.exec, g, &inputs[3], complete)
		setPredicate(&w.exchange[1], g.holds, complete)
	}
}
