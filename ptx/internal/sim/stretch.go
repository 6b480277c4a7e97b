package sim

import (
	"math/bits"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// longestStretch is more steps than a turn has, and few enough to add to a PC.
const longestStretch = 1 << 20

func addressOf[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// bindMachine tells the vector unit about the split that is bound.
func (x *Exec) bindMachine() {
	if !vector.Available {
		return
	}
	m, f := &x.machine, x.Frame
	m.Static, m.Active, m.Stores, m.Offsets = uintptr(x.memory[1]), x.Active, addressOf(&x.changes), addressOf(&x.access.Offsets)
	m.Sources[vector.BlockID], m.Regions[vector.Shared] = addressOf(&x.Block.ID), uintptr(x.shared)
	m.Sources[vector.FrameArguments] = addressOf(unsafe.SliceData(f.params))
	x.bindMachineToWatchers()
	x.bindMachineToWarp()
	if f.Caller != nil || f.instance.stack.caller != nil {
		x.checkStack()
	}
}

// bindMachineToWatchers must follow any change to what is watched.
func (x *Exec) bindMachineToWatchers() {
	x.machine.Watched = vector.Watch(bit(x.watchesBranches))*vector.Branches | vector.Watch(bit(x.watchesSyncs))*vector.Collectives |
		vector.Watch(bit(x.watchesParameters))*vector.Parameters
}

// bindMachineToWarp is the part of bindMachine that differs between the warps of a block.
func (x *Exec) bindMachineToWarp() {
	if !vector.Available {
		return
	}
	m, w := &x.machine, x.Warp
	m.Frame = uintptr(x.memory[0])
	m.Sources[vector.ThreadIDs], m.Sources[vector.FrameBase] = addressOf(w.threads), addressOf(&x.Frame.Base)
	m.Regions[vector.Local], m.Strides[vector.Local] = addressOf(unsafe.SliceData(w.local)), uint32(w.localStride)
}

// tryVectors executes on the vector unit an instruction that has not been part of a stretch, and reports
// whether it could.
func (x *Exec) tryVectors(o *lowered, mask uint32) bool {
	if o.window != nil {
		return x.accessByWindow(o, mask)
	}
	return x.traced && !x.split.exchanged && x.stepVectors(o)
}

func (x *Exec) stepVectors(o *lowered) bool {
	x.runMachine(o.vector, 1, noPC)
	return x.machine.Left() == 0
}

func (x *Exec) runMachine(from *vector.Op, steps, stop int32) (pc int32) {
	for pc = x.machine.Run(from, steps, stop); x.machine.Claiming; pc = x.machine.Resume() {
		x.claimByWindow(x.Frame.Function.code[pc].window, x.machine.HeldLanes())
	}
	return pc
}

// runVectors takes the running split as far as the vector unit goes, which may be nowhere. It reports whether the
// scheduler has something to decide, and otherwise the next instruction is the interpreter's.
func (x *Exec) runVectors(from *vector.Op, stop int32) (done bool) {
	wk, w, s := x.worker, x.Warp, x.split
	m, steps := &wk.machine, int32(min(max(wk.until-wk.steps, 1), longestStretch))
	m.MayPart = len(w.Splits)+len(s.Joins) == 1 && !wk.seeded
	s.PC = x.runMachine(from, steps, stop)
	wk.steps += int64(steps - m.Left())
	wk.threadInstructions += int64(m.ThreadInstructions(steps, bits.OnesCount32(s.Mask)))
	if m.Parted != 0 {
		m.Held = nil
		s.expect(m.Stop)
		x.send(m.Parted, m.PartedPC)
	} else if s.PC != stop || m.Left() == steps {
		return m.Left() == 0
	}
	wk.rejoin(w)
	return true
}
