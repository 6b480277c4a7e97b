package barrier

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// mayMeet reports whether an instruction is a collective with a member mask, or a call, as a debug build makes for one.
func mayMeet(in *ir.Instruction) bool {
	return in.Op == op.Call || in.Has(mod.Sync) && in.Op.In(op.Shfl, op.Vote, op.Match, op.Redux, op.Elect, op.BarWarpSync)
}

// meet checks a collective whose mask names lanes that have exited, that give another mask, or that
// have come another way.
func (c *checker) meet(x *sim.Exec, e sim.Sync) {
	in, w := x.Decoded(), &c.block(e.Block).warps[e.Warp.Index]
	if !in.Has(mod.Sync) {
		return
	}
	at, mask := now(x, e.Lanes), &in.Operands[len(in.Operands)-1]
	at.Lane = sim.FirstLane(cmp.Or(e.Lanes&x.Active, x.Active))
	members := mask.Value
	if mask.Kind == syntax.Reg {
		members = x.Frame.Register(mask.Reg, 0, at.Lane)
		c.checkMasks(x, at.Event, mask, uint32(members)&x.Active&^e.Lanes)
	}
	if in.Guard != nil {
		w.visit(&at)
	}
	exited := uint32(members) &^ e.Warp.Live
	c.checkAbsent(&at, w, exited, true)
	late := c.checkRounds(&at, w, exited) & e.Lanes
	if late == e.Lanes { // they all sat out an earlier round
		late = 0
	}
	if apart := late | e.Lanes&^x.Active; apart != 0 && c.inStep {
		c.log.Report(finding.Barrier, "", at.Event, finding.Event{}, func() string {
			return c.log.Placed(at.Event, fmt.Sprintf("%s names the lanes %#08x, of which %#08x come from another branch or another round of the loop, "+
				"and before sm_70 all must execute it together", in.Text, uint32(members), apart))
		})
	}
}

// checkRounds reports exited lanes that branched round a collective in a loop and worked on. It
// returns all the lanes that have branched round it since it was last executed.
func (c *checker) checkRounds(at *deed, w *warp, exited uint32) (skipped uint32) {
	w.skips = slices.DeleteFunc(w.skips, func(s skip) bool {
		direct := slices.Contains(s.over.passed, at.Instruction)
		if !direct && !slices.Contains(s.over.passed, at.outer.instruction()) {
			return false
		}
		worked := s.again
		for _, write := range w.writes {
			if write.Step > s.Step {
				worked |= write.lanes
			}
		}
		if absent := s.lanes & exited & worked; absent != 0 {
			s.Lane = sim.FirstLane(absent)
			c.reportAbsent(at, s.Event, true, "branches round it at %s and carries on")
		}
		if direct {
			skipped |= s.lanes
		}
		return true
	})
	return skipped
}

// checkMasks reports named lanes whose own mask has other live members.
func (c *checker) checkMasks(x *sim.Exec, at finding.Event, mask *syntax.Operand, named uint32) {
	mine := uint32(x.Frame.Register(mask.Reg, 0, at.Lane))
	for ; named != 0; named &= named - 1 {
		other := finding.Now(x, sim.FirstLane(named))
		if theirs := uint32(x.Frame.Register(mask.Reg, 0, other.Lane)); (theirs^mine)&x.Warp.Live != 0 {
			c.log.Report(finding.Barrier, "", at, other, func() string {
				return fmt.Sprintf("%s executes %s at %s with the mask %#08x, which names %s, but that thread gives the mask %#08x",
					c.log.Who(at), at.Instruction.Text, c.log.Where(at), mine, c.log.Thread(other), theirs)
			})
		}
	}
}
