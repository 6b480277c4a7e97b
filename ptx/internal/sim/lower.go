package sim

import (
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/sim/simd"
	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// Op is what an instruction is lowered to.
type Op struct {
	Run RunFunc

	// Aligned makes the instruction wait until all the warp's live lanes stand at it.
	Aligned bool
	// Ready, if set, holds the lanes until it returns true. It must change nothing, and may only
	// depend on what the threads of the same cluster do. WaitsFor names what it waits for.
	Ready    func(x *Exec, mask uint32) bool
	WaitsFor string
}

// lowererOf returns how to lower an instruction, or nil. A lowerer runs once, so all decoding belongs in
// it. Its Op is shared by every run, and keeps nothing of one: that belongs in the worker.
func lowererOf(code op.Code) func(l *Lowering) Op {
	switch code {
	case op.Ld, op.Ldu:
		return lowerLoad
	case op.St:
		return lowerStore
	case op.StBulk:
		return lowerBulkZero
	case op.Atom, op.Red:
		return lowerAtomic
	case op.Cvta:
		return lowerConvertAddress
	case op.Isspacep:
		return lowerIsSpace
	case op.Mapa:
		return lowerMapAddress
	case op.Getctarank:
		return lowerGetRank
	case op.Alloca:
		return lowerAlloca
	case op.Stacksave:
		return lowerStackSave
	case op.Stackrestore:
		return lowerStackRestore
	case op.Bra:
		return lowerBranch
	case op.Brx:
		return lowerIndexedBranch
	case op.Call:
		return lowerCall
	case op.Ret, op.Exit:
		return lowerLeave
	case op.Trap:
		return lowerTrap
	case op.Shfl:
		return lowerShuffle
	case op.Vote:
		return lowerVote
	case op.Match:
		return lowerMatch
	case op.Redux:
		return lowerRedux
	case op.Elect:
		return lowerElect
	case op.Activemask:
		return lowerActiveMask
	case op.BarWarpSync:
		return lowerWarpBarrier
	case op.Bar, op.Barrier, op.BarSync, op.BarArrive, op.BarRed:
		return lowerBarrier
	case op.BarrierClusterArrive, op.BarrierClusterWait:
		return lowerClusterBarrier
	case op.Membar, op.Fence:
		return lowerFence
	case op.Nanosleep:
		return lowerSleep
	case op.MbarrierInit:
		return lowerMbarrierInit
	case op.MbarrierInval:
		return lowerMbarrierInvalidate
	case op.MbarrierArrive, op.MbarrierArriveDrop:
		return lowerMbarrierArrive
	case op.MbarrierExpectTx, op.MbarrierCompleteTx:
		return lowerMbarrierBytes
	case op.MbarrierTestWait, op.MbarrierTryWait:
		return lowerMbarrierWait
	case op.MbarrierPendingCount:
		return lowerPendingCount
	case op.CpAsyncMbarrierArrive:
		return lowerCopyArrive
	case op.CpAsync:
		return lowerAsyncCopy
	case op.CpAsyncBulk, op.CpReduceAsyncBulk:
		return lowerBulkCopy
	case op.StAsync, op.RedAsync:
		return lowerAsyncStore
	case op.CpAsyncBulkTensor, op.CpReduceAsyncBulkTensor:
		return lowerTensorCopy
	case op.TensormapReplace:
		return lowerTensorMapReplace
	case op.TensormapCpFenceproxy:
		return lowerTensorMapCopy
	case op.Ldmatrix, op.Stmatrix:
		return lowerTileTransfer
	case op.Movmatrix:
		return lowerTileTranspose
	case op.WmmaLoad, op.WmmaStore:
		return lowerFragmentTransfer
	case op.Mma, op.WmmaMma:
		return lowerMultiply
	case op.WgmmaMmaAsync:
		return lowerGroupMultiply
	case op.WgmmaWaitGroup:
		return lowerGroupWait
	case op.WgmmaCommitGroup, op.WgmmaFence:
		return lowerGroupMark
	case op.Tcgen05Alloc:
		return lowerTensorAllocate
	case op.Tcgen05Dealloc:
		return lowerTensorFree
	case op.Tcgen05RelinquishAllocPermit:
		return lowerTensorRelinquish
	case op.Tcgen05Ld, op.Tcgen05LdRed:
		return lowerTensorLoad
	case op.Tcgen05St:
		return lowerTensorStore
	case op.Tcgen05Cp:
		return lowerTensorFill
	case op.Tcgen05Shift:
		return lowerTensorShift
	case op.Tcgen05Mma:
		return lowerTensorMultiply
	case op.Tcgen05Commit:
		return lowerTensorCommit
	case op.Tcgen05Wait:
		return func(*Lowering) Op { return wholeWarp(func(*Exec) {}) }
	case op.ClusterlaunchcontrolTryCancel:
		return lowerTryCancel
	case op.ClusterlaunchcontrolQueryCancel:
		return lowerQueryCancel
	case op.Tex, op.Tld4:
		return lowerSample
	case op.Txq, op.Suq:
		return lowerTextureQuery
	case op.Suld, op.Sust, op.Sured:
		return lowerSurfaceAccess
	case op.Createpolicy:
		return lowerPolicy
	// Hints, resources that the simulator does not ration, and waits for copies, which land as they are issued.
	case op.Prefetch, op.Prefetchu, op.Applypriority, op.Discard, op.Pmevent, op.Griddepcontrol, op.Setmaxnreg, op.Brkpt,
		op.CpAsyncBulkPrefetch, op.CpAsyncBulkPrefetchTensor, op.CpAsyncCommitGroup, op.CpAsyncWaitGroup, op.CpAsyncWaitAll,
		op.CpAsyncBulkCommitGroup, op.CpAsyncBulkWaitGroup, op.Tcgen05Fence:
		return func(*Lowering) Op { return Op{Run: doNothing} }
	}
	if alu.Handles(code) {
		return lowerArithmetic
	}
	return nil
}

// builder is a function being lowered.
type builder struct {
	program     *Program
	fn          *Function
	constants   map[constantKey]Value
	scratchRows [2][]Value         // of 32 and of 64 bits
	spans       map[int32]measured // by register
	definitions []int32            // by register, found on demand
	read        []bool             // likewise
	vectors     *vector.Builder    // nil without the vector unit
}

func (p *Program) newBuilder(source *syntax.Function) *builder {
	decoded := p.Module.Decode(source)
	fn := &Function{Function: source, Decoded: decoded, Graph: decoded.Graph, code: make([]lowered, len(source.Code)+1)}
	fn.keptFactors, fn.emissions = map[*syntax.Operand]Value{}, make([]emission, len(source.Code)/simd.RegionLength+1)
	fn.layOutRegisters()
	var ofModule []*syntax.Variable
	if source.Entry {
		ofModule = slices.DeleteFunc(slices.Clone(p.reachOf(source).variables), func(v *syntax.Variable) bool { return !p.moduleLocals[v] })
	}
	fn.layOutLocals(ofModule)
	return &builder{program: p, fn: fn, constants: map[constantKey]Value{}, spans: map[int32]measured{}}
}

func (b *builder) build() *Function {
	code := b.fn.code
	if vector.Available && !b.program.withoutFastPaths {
		b.vectors = vector.NewBuilder(len(code), b.allocate)
	}
	for pc := range int32(len(code) - 1) {
		l := b.at(pc)
		reason := l.lower()
		if reason != "" {
			code[pc] = lowered{guard: l.out.guard, invert: l.out.invert, run: func(x *Exec, mask uint32) {
				x.Failf(Unsupported, FirstLane(mask), "%s", reason)
			}}
		}
		l.forgetSpans()
		if vector.Available && b.vectors != nil {
			l.vectorize(reason == "")
		}
	}
	code[len(code)-1] = lowered{guard: noGuard, gate: gateEnd, run: (*Exec).leaveFunction}
	if vector.Available && b.vectors != nil {
		b.finishVectors()
	} else {
		countPlain(code)
		b.fn.fullFrameBytes, b.fn.zeroed = b.fn.frameBytes, []byteRange{{0, uint32(b.fn.frameBytes)}}
	}
	return b.fn
}

// layOutRegisters puts the predicates first and the carry flag last. So a row that starts at any register
// of 32 bits or fewer lies within the frame, even if a malformed instruction takes a predicate for one.
func (fn *Function) layOutRegisters() {
	fn.registers = make([]Value, fn.Decoded.RegisterCount())
	for _, masks := range []bool{true, false} {
		for reg, r := range fn.Registers {
			if v := valueOf(r.Decl.Type); v.isMask == masks {
				v.offset = uint32(fn.frameBytes)
				fn.registers[reg] = v
				fn.frameBytes += v.bytes() * max(r.Decl.Vector, 1) * rowsOf(r.Decl.Type)
			}
		}
		fn.frameBytes = integer.RoundUp(fn.frameBytes, cacheLine)
	}
	carry := Value{offset: uint32(fn.frameBytes)}
	fn.registers[fn.Decoded.Carry()] = carry
	fn.frameBytes += carry.bytes()
}

const cacheLine = 64

func rowsOf(t syntax.Type) int { return max(t.Bits()/64, 1) }

// Lowering is an instruction being lowered.
type Lowering struct {
	*ir.Instruction
	*builder

	pc                 int32
	out                *lowered
	prologue, epilogue []RunFunc // fill and empty the scratch rows of operands that are not plain rows
	scratchUsed        [2]int
	reach              *windowed // of an ld or st that may have a window
}

func (b *builder) at(pc int32) *Lowering {
	return &Lowering{Instruction: &b.fn.Decoded.Code[pc], builder: b, pc: pc, out: &b.fn.code[pc]}
}

// refusal is the message of an instruction that cannot be lowered.
type refusal string

// Refusef gives up on the instruction: a run that reaches it stops with this reason. It does not return.
func (l *Lowering) Refusef(format string, args ...any) {
	panic(refusal(l.Text + " is not simulated: " + fmt.Sprintf(format, args...)))
}

// Choose returns which of these modifiers the instruction has, and refuses it if it has none.
func (l *Lowering) Choose(choices ...mod.Modifier) mod.Modifier {
	choice := l.OneOf(choices...)
	if choice == mod.None {
		l.Refusef("it needs one of the modifiers %v", choices)
	}
	return choice
}

// Operand returns an operand, and refuses the instruction if it has too few.
func (l *Lowering) Operand(i int) *syntax.Operand {
	if i < 0 || i >= len(l.Operands) {
		l.Refusef("it has too few operands")
	}
	return &l.Operands[i]
}

// lower fills in the instruction, or says why it cannot.
func (l *Lowering) lower() (reason refusal) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case refusal:
			reason = problem
		default:
			panic(problem)
		}
	}()
	l.out.guard = noGuard
	if l.Guard != nil {
		if l.Guard.Kind != syntax.Reg || l.declaredType(l.Guard) != syntax.Pred {
			l.Refusef("its guard is not a predicate register")
		}
		l.out.guard, l.out.invert = int32(l.register(l.Guard).offset), -bit(l.Guard.Not)
	}
	lower := lowererOf(l.Op)
	if lower == nil {
		return refusal(l.Text + " is not simulated")
	}
	result := lower(l)
	l.out.run = result.Run
	if len(l.prologue)+len(l.epilogue) > 0 {
		steps := slices.Concat(l.prologue, []RunFunc{result.Run}, l.epilogue)
		l.out.run = func(x *Exec, mask uint32) { runAll(steps, x, mask) }
	}
	if result.Aligned || result.Ready != nil {
		l.out.gate, l.out.waiting = gateLanes, &waiting{aligned: result.Aligned, waitsFor: result.WaitsFor}
	}
	if prologue := l.prologue; result.Ready != nil {
		l.out.gate = gateCondition
		l.out.ready = func(x *Exec, mask uint32) bool {
			runAll(prologue, x, mask)
			return result.Ready(x, mask)
		}
	}
	return ""
}

func runAll(steps []RunFunc, x *Exec, mask uint32) {
	for _, step := range steps {
		step(x, mask)
	}
}

// rejoinPC returns where lanes that part at this instruction meet again.
func (l *Lowering) rejoinPC() int32 {
	g := l.fn.Graph
	if block := g.Blocks[g.BlockOf[l.pc]].Rejoin; block != cfg.None {
		return g.Blocks[block].Start
	}
	return noPC
}

func doNothing(*Exec, uint32) {}

func lowerSleep(*Lowering) Op { return Op{Run: func(x *Exec, _ uint32) { x.Spin() }} }

func lowerPolicy(l *Lowering) Op {
	policy := l.Dest(l.Operand(0), syntax.B64)
	return Op{Run: func(x *Exec, mask uint32) { x.row(policy).fill(0, mask) }}
}

func lowerTrap(*Lowering) Op {
	return Op{Run: func(x *Exec, mask uint32) { x.Failf(Trap, FirstLane(mask), "the kernel executed a trap") }}
}
