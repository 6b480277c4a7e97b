package sim

import (
	"math/bits"

	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// In many kernels a warp executes only a few instructions between two barriers, so handing the turn on takes longer
// than those do. This is the scheduler's work for the usual case, in which nothing is left to decide.

// runInStep takes a block's warps from one plain barrier to the next, for as long as each is in one piece and
// meets nothing else. The split that is bound stands at one.
func (wk *worker) runInStep() {
	x := &wk.exec
	for code := x.Frame.Function.code; ; {
		s := x.split
		x.PC = s.PC
		x.syncWarp(int(code[s.PC].target))
		wk.steps++
		wk.threadInstructions += int64(bits.OnesCount32(s.Mask))
		if wk.steps >= wk.until {
			return
		}
		if s.Wait == AtBarrier {
			if s = wk.passTurn(); s == nil {
				return
			}
			for _, hook := range wk.onResume {
				hook(x)
			}
		}
		if len(s.Joins) > 0 || wk.traced {
			return
		}
		if o := &code[s.PC]; vector.Available && o.vector != nil {
			if x.runVectors(o.vector, noPC) {
				return
			}
		} else if emitted := x.emittedAt(s.PC); emitted != nil && emitted.Has(s.PC) && x.runEmitted(emitted, noPC) {
			return
		}
		if code[s.PC].flow != flowSync {
			return
		}
	}
}

// passTurn is endTurn for a warp that has plainly got somewhere before it came to wait or to its end. If the next
// warp can simply go on, it binds that one's split and returns it. Otherwise run goes on from where this has come.
func (wk *worker) passTurn() *Split {
	x := &wk.exec
	c := x.Block.Cluster
	if wk.plainTurns || wk.spun || wk.steps == wk.turnStart || x.Warp.spin.sinceSpin < longestSpin || wk.steps >= wk.sliceEnd || wk.paused {
		return nil
	}
	turn := c.turn + 1
	if turn == len(c.warps) {
		turn = 0
	}
	w := c.warps[turn]
	if w.Block != x.Block || len(w.Splits) != 1 {
		return nil
	}
	s := w.Splits[0]
	if s.Wait != NotWaiting || s.cleared || s.Frame.Caller != nil || x.Frame.Caller != nil || x.Frame.Function.code[s.PC].gate != gateNone {
		return nil
	}
	x.Warp.spin.sinceSpin += wk.steps - wk.turnStart
	c.turn, wk.idleTurns, wk.emptyTurns, wk.idleClusters, wk.stalls = turn, 0, 0, 0, 0
	wk.turnStart, wk.changesAtTurn, wk.turnEnd = wk.steps, wk.changes, wk.steps+turnLength
	wk.letCollectorRun()
	x.bindSibling(w, s)
	return s
}
