package sim

import (
	"cmp"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/sim/simd"
)

// In a browser, a region of code that has become hot is emitted as WebAssembly. The interpreter then executes only the
// instructions that this leaves to it. A browser has one thread, so a program may gain its regions while it is shared.

// stepsBeforeEmission take the interpreter about as long as emitting a small region does.
var stepsBeforeEmission int32 = 4096

// emission is what a function keeps of a region.
type emission struct {
	steps int32 // that it has taken, until it is emitted
	tried bool
	code  *simd.Region
}

// emittedAt returns the code of the region that holds an instruction of the running frame, or nil.
func (x *Exec) emittedAt(pc int32) *simd.Instance {
	if !simd.Available || x.watchesSteps || x.task != nil {
		return nil
	}
	if in := x.Frame.instance.emitted[uint32(pc)/simd.RegionLength]; in != nil {
		return in
	}
	return x.warmUp(pc)
}

func (x *Exec) warmUp(pc int32) *simd.Instance {
	fn, program := x.Frame.Function, x.Launch.Program
	e := &fn.emissions[pc/simd.RegionLength]
	if !e.tried && int(pc) < len(fn.Code) {
		e.steps += max(fn.code[pc].plain, 1)
		if e.tried = e.steps > stepsBeforeEmission; e.tried && !program.withoutFastPaths && program.Module.SM()/10 != 1 {
			e.code = simd.Emit(program.describe(fn), pc)
		}
	}
	if e.code == nil {
		return nil
	}
	in := e.code.Instantiate(func(o *syntax.Operand) uint64 {
		if o.Kind == syntax.Special {
			return x.Read(o, syntax.U32, 0)
		}
		return cmp.Or(x.Launch.variableOf[o.Var], &nowhere).Address
	})
	x.Frame.instance.emitted[pc/simd.RegionLength] = in
	return in
}

func (p *Program) describe(fn *Function) *simd.Function {
	b, fusions := &builder{program: p, fn: fn}, *fn.Decoded.Fusions()
	if p.unfused == p {
		fusions = ir.Fusions{Folded: fusions.Folded}
	}
	return &simd.Function{
		Function: fn.Decoded, Fusions: &fusions, IsRead: b.isRead, Generic: p.addresses.window,
		Register: func(reg int32) uint32 { return fn.registers[reg].offset },
		Kept: func(source *syntax.Operand) (uint32, bool) {
			row, kept := fn.keptFactors[source]
			return row.offset, kept
		},
		Fixed: func(v *syntax.Variable) bool { return !b.inFrame(v) && (v.Space != syntax.Shared || !p.paired) },
	}
}

// runEmitted takes the running split as far as the code goes, which may be nowhere. It reports whether the
// scheduler has something to decide, and otherwise the next instruction is the interpreter's.
func (x *Exec) runEmitted(in *simd.Instance, stop int32) (done bool) {
	wk, w, s := x.worker, x.Warp, x.split
	left := uint32(max(min(wk.until-wk.steps, turnLength), 1))
	in.PC, in.Stop, in.Active, in.Left = s.PC, stop, s.Mask, left
	in.Registers, in.Thread, in.Block = simd.AddressOf((*byte)(x.memory[0])), simd.AddressOf(w.threads), x.Block.ID
	in.Shared, in.Local, in.LocalStride = simd.AddressOf((*byte)(x.shared)), simd.AddressOf(unsafe.SliceData(w.local)), uint32(w.localStride)
	in.MayPart = len(w.Splits)+len(s.Joins) == 1 && !wk.seeded
	in.Run()
	s.PC = in.PC
	x.epoch++
	wk.steps += int64(left - in.Left)
	wk.threadInstructions += int64(in.ThreadInstructions)
	wk.changes += int64(in.Changes)
	w.spin.polls += int(in.Polls)
	if in.GlobalPolls|in.Missed|in.Parted == 0 && in.PC != stop {
		return in.Left == 0
	}
	x.Block.Cluster.listens = x.Block.Cluster.listens || in.GlobalPolls > 0
	if in.Missed != 0 {
		x.openEmittedWindow(in)
	}
	if in.Parted != 0 {
		s.expect(in.Stop)
		x.send(in.Parted, in.PartedPC)
	} else if in.PC != stop || in.Left == left {
		return in.Left == 0
	}
	wk.rejoin(w)
	return true
}

// openEmittedWindow lets an access reach the allocation that its first lane has missed, if that is steady.
func (x *Exec) openEmittedWindow(in *simd.Instance) {
	access, window := in.Miss()
	address := (in.MissedBase + access.Offset) & wrapOf(access.Space)
	if access.NarrowBase {
		address &= widthMask(32)
	}
	var p place
	x.locate(&p, access.Space, address, new(int))
	a, offset := p.Allocation, p.address-p.Start
	if a == nil || offset+access.Size > a.Size || (p.Start|offset)%access.Size != 0 || !x.isSteady(&p, address-offset) ||
		access.Writes && (p.space == syntax.Const || p.space == syntax.Param) ||
		access.Atomic && (x.seeded || p.space != cmp.Or(access.Space, syntax.Global)) {
		return
	}
	opened := simd.Window{First: in.MissedBase - offset, Room: uint32(a.Size - access.Size + 1), Memory: unsafe.Pointer(&a.data), Dirty: &a.dirty}
	switch p.space {
	case syntax.Global:
		x.claimAll(a, access.Writes)
	case syntax.Shared:
		opened.Memory, opened.Offset = unsafe.Pointer(&in.Shared), uint32(p.Start)
	case syntax.Local:
		if access.FixedBase || x.frameHolding(p.address).Caller != nil { // only the kernel's own variables never move
			return
		}
		opened.Memory, opened.Offset, opened.PerLane = unsafe.Pointer(&in.Local), uint32(p.Start), AllLanes
	}
	*window = opened
}
