package sim

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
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

// LowerFunc lowers one instruction. It runs once, so all decoding belongs in it and none in Run.
type LowerFunc func(l *Lowering) Op

var lowerers = map[string]LowerFunc{}

// Register adds instructions to the simulator. A name is an opcode with any number of its leading
// modifiers, such as "cp.async.bulk"; the longest that fits wins. Call it from a function listed in registerAll.
func Register(lower LowerFunc, names ...string) {
	for _, name := range names {
		lowerers[name] = lower
	}
}

var registered sync.Once

// registerAll is no init, so that a program that never simulates links none of this.
func registerAll() {
	registerAddresses()
	registerAsyncCopies()
	registerAtomics()
	registerBarriers()
	registerCalls()
	registerBranches()
	registerLoadsAndStores()
	registerHints()
	registerMatrixMoves()
	registerMbarriers()
	registerMultiply()
	registerTensorCopies()
	registerTextures()
	registerWarpWide()
	registerWgmma()
}

func lowererFor(m *syntax.Mnemonic) LowerFunc {
	registered.Do(registerAll)
	for name := m.Text; ; {
		if lower := lowerers[name]; lower != nil {
			return lower
		}
		dot := strings.LastIndexByte(name, '.')
		if dot < 0 {
			break
		}
		name = name[:dot]
	}
	if alu.Handles(ir.NewForm(m).Root) {
		return lowerArithmetic
	}
	return nil
}

// Function is a function as the machine runs it.
type Function struct {
	*syntax.Function
	Decoded *ir.Function
	Graph   *cfg.Graph
	// Variables are its .local and .param variables, whose Address counts from Frame.Base.
	Variables []*Allocation

	code        []op    // one for each instruction, and one for the end
	rowOf       []int32 // by register
	rowCount    int
	carry       int32 // the row of the carry flag, or noRow
	formals     []formal
	variableOf  map[*syntax.Variable]*Allocation
	localSize   uint64
	localAlign  uint64
	spareFrames pool[Frame]

	spans       map[Value]*span // while lowering: the base registers measured so far in this basic block
	definitions []int32         // by register, found on demand
}

func (fn *Function) instruction(pc int32) *syntax.Instruction {
	if int(pc) == len(fn.Code) {
		return nil
	}
	return &fn.Code[pc]
}

// function lowers a function when it is first needed.
func (k *Launch) function(source *syntax.Function) *Function {
	if fn := k.functions[source]; fn != nil {
		return fn
	}
	fn := &Function{Function: source, Decoded: k.Program.Module.Decode(source), Graph: k.Program.Module.Graph(source), carry: noRow, spans: map[Value]*span{}}
	k.functions[source] = fn
	fn.assignRows()
	if source != k.Entry {
		fn.layOutLocals(nil)
	} else {
		fn.layOutLocals(k.moduleLocals)
		for _, v := range k.moduleLocals {
			a := *fn.variableOf[v]
			a.Address += alignUp(firstLocal, fn.localAlign)
			k.variableOf[v] = &a
		}
	}
	fn.code = make([]op, len(source.Code)+1)
	for pc := range source.Code {
		l := &Lowering{Instruction: &source.Code[pc], kernel: k, fn: fn, pc: int32(pc), op: &fn.code[pc]}
		l.lower()
		l.forgetSpans()
	}
	if source.Entry && k.optix != nil {
		fn.rowCount += rayRows
	}
	fn.code[len(source.Code)] = op{guard: noRow, gate: gateEnd, run: (*Exec).leaveFunction}
	countPlain(fn.code)
	joinDotProducts(fn.code)
	return fn
}

func (fn *Function) assignRows() {
	fn.rowOf = make([]int32, len(fn.Registers))
	for i := range fn.rowOf {
		fn.rowOf[i] = int32(fn.rowCount)
		fn.rowCount += fn.rowsOfRegister(int32(i))
	}
}

func (fn *Function) rowsOfRegister(reg int32) int {
	decl := fn.Registers[reg].Decl
	return max(decl.Vector, 1) * rowsOf(decl.Type)
}

func rowsOf(t syntax.Type) int { return max(t.Bits()/64, 1) }

// Lowering is an instruction being lowered.
type Lowering struct {
	*syntax.Instruction

	kernel             *Launch
	fn                 *Function
	pc                 int32
	op                 *op
	prologue, epilogue []RunFunc // fill and empty the scratch rows of operands that are not plain rows
	scratchUsed        int
}

// refusal is the message of an instruction that cannot be lowered.
type refusal string

// Refusef gives up on the instruction: a run that reaches it stops with this reason. It does not return.
func (l *Lowering) Refusef(format string, args ...any) {
	panic(refusal(l.Text + " is not simulated: " + fmt.Sprintf(format, args...)))
}

// Choose returns which of these modifiers the instruction has, and refuses it if it has none.
func (l *Lowering) Choose(choices ...string) string {
	choice := l.OneOf(choices...)
	if choice == "" {
		l.Refusef("it needs one of .%s", strings.Join(choices, ", ."))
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

func (l *Lowering) lower() {
	defer l.catchRefusal()
	l.lowerOrRefuse()
}

func (l *Lowering) lowerOrRefuse() {
	l.op.guard = noRow
	if l.Guard != nil {
		if l.Guard.Kind != syntax.Reg || l.declaredType(l.Guard) != syntax.Pred {
			l.Refusef("its guard is not a predicate register")
		}
		l.op.guard, l.op.invert = l.register(l.Guard).row, -bit(l.Guard.Not)
	}
	lower := lowererFor(l.Mnemonic)
	if lower == nil {
		panic(refusal(unknownInstruction(l.Mnemonic)))
	}
	result := lower(l)
	l.op.run = result.Run
	if len(l.prologue)+len(l.epilogue) > 0 {
		l.op.load, l.op.fused = nil, nil
		steps := slices.Concat(l.prologue, []RunFunc{result.Run}, l.epilogue)
		l.op.run = func(x *Exec, mask uint32) { runAll(steps, x, mask) }
	}
	if result.Aligned || result.Ready != nil {
		l.op.gate, l.op.waiting = gateLanes, &waiting{aligned: result.Aligned, waitsFor: result.WaitsFor}
	}
	if prologue := l.prologue; result.Ready != nil {
		l.op.gate = gateCondition
		l.op.ready = func(x *Exec, mask uint32) bool {
			runAll(prologue, x, mask)
			return result.Ready(x, mask)
		}
	}
}

func unknownInstruction(m *syntax.Mnemonic) string {
	if m.Op == "tcgen05" {
		return m.Text + " is not simulated: the tcgen05 instructions need a Blackwell GPU, and the simulator has not been checked against one"
	}
	return m.Text + " is not simulated"
}

func (l *Lowering) catchRefusal() {
	switch problem := recover().(type) {
	case nil:
	case refusal:
		*l.op = op{guard: l.op.guard, invert: l.op.invert, run: func(x *Exec, mask uint32) {
			x.Failf(Unsupported, FirstLane(mask), "%s", problem)
		}}
	default:
		panic(problem)
	}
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

func registerHints() {
	// Hints, and instructions about resources that the simulator does not ration.
	Register(func(*Lowering) Op { return Op{Run: doNothing} },
		"prefetch", "prefetchu", "applypriority", "discard", "pmevent", "griddepcontrol", "setmaxnreg", "brkpt")
	Register(func(*Lowering) Op { return Op{Run: func(x *Exec, _ uint32) { x.Spin() }} }, "nanosleep")
	Register(func(l *Lowering) Op {
		policy := l.Dest(l.Operand(0), syntax.B64)
		return Op{Run: func(x *Exec, mask uint32) { fill(x.Row(policy), 0, mask) }}
	}, "createpolicy")
	Register(func(*Lowering) Op {
		return Op{Run: func(x *Exec, mask uint32) { x.Failf(Trap, FirstLane(mask), "the kernel executed a trap") }}
	}, "trap")
}
