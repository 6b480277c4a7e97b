package analysis

// Advice is worth reading only if good kernels get none, so every rule has exemptions: code that belongs to a
// library idiom, the argument buffer of printf, a struct read field by field. Each rule speaks once, at its worst
// line, and ranks by what it costs: a hang first, then wasted memory traffic, all of it more inside a loop.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Advice is one thing worth changing.
type Advice struct {
	Kind    string `json:"kind"`
	Line    int    `json:"line"`
	Lines   []int  `json:"lines"` // every place, Line among them
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	score   int
}

// complaint is one place at which a rule applies.
type complaint struct {
	instr   int32
	weight  int
	message string
}

var rules = []struct {
	kind, remedy string
	find         func(*adviser) []complaint
}{
	{"divergent-barrier", "Move the barrier out of the branch, or make the condition the same for the whole block.", (*adviser).barriers},
	{"uncoalesced", "Let threadIdx.x select adjacent elements: swap the indices, use a struct of arrays, or go through a tile in shared memory.", (*adviser).uncoalesced},
	{"bank-conflict", "Pad each row of the shared array by one element, or XOR the column with the row.", (*adviser).bankConflicts},
	{"local-memory", "Index the array with constants only (unroll the loops over it) so that it can live in registers, or move it to shared memory.", (*adviser).localMemory},
	{"double-precision", "Write literals as 0.5f and call sqrtf, powf and the like. Most consumer GPUs run f64 at 1/32 or 1/64 of the f32 rate.", (*adviser).doubles},
	{"division-in-loop", "Make the divisor a compile-time constant, or keep the quotient and remainder as counters that the loop steps.", (*adviser).divisions},
}

type adviser struct {
	*Function
	library []bool // by instruction: part of an inlined slow path
	reduces bool   // it reads the table of 2/π
}

// Advice returns what is worth changing, the most important first.
func (f *Function) Advice() []Advice {
	if f.live == nil {
		return nil
	}
	a := adviser{Function: f, library: make([]bool, len(f.code))}
	a.each(func(i int32, _ *syntax.Instruction) { a.reduces = a.reduces || f.reducesRange(i) })
	for _, found := range f.idioms() {
		for _, i := range found.instructions {
			a.library[i] = a.library[i] || found.cold
		}
	}
	var advice []Advice
	for _, rule := range rules {
		item := Advice{Kind: rule.kind, Remedy: rule.remedy}
		for _, c := range rule.find(&a) {
			item.Lines = append(item.Lines, f.line(c.instr))
			if score := c.weight * (1 + min(f.depth(c.instr), 3)); score > item.score {
				item.score, item.Line, item.Message = score, f.line(c.instr), c.message
			}
		}
		if item.score > 0 {
			advice = append(advice, item)
		}
	}
	slices.SortStableFunc(advice, func(a, b Advice) int { return cmp.Compare(b.score, a.score) })
	return advice
}

func (f *Function) depth(i int32) int {
	if loop := f.graph.Blocks[f.graph.BlockOf[i]].Loop; loop != none {
		return int(f.graph.Loops[loop].Depth)
	}
	return 0
}

// each visits the reachable instructions that the programmer is responsible for.
func (a *adviser) each(visit func(i int32, in *syntax.Instruction)) {
	for i, head := range a.head {
		if head != none && !a.library[i] {
			visit(int32(i), &a.code[i])
		}
	}
}

// barriers finds whole-block barriers that only some lanes reach while the others work on.
// The arguments of a device function are not known, so only kernels are judged.
func (a *adviser) barriers() (found []complaint) {
	a.each(func(i int32, in *syntax.Instruction) {
		if !a.fn.Entry || in.Op != "bar" && in.Op != "barrier" || !in.Has("sync") || in.Has("warp") || len(in.Operands) != 1 {
			return
		}
		// Code for one warp of a specialised kernel is uniform under any likely shape, and is left alone.
		if branch := a.likely().split.under[a.graph.BlockOf[i]]; branch != none && a.graph.Blocks[a.values[branch].block].Rejoin != none && a.splitsByThread(branch) {
			found = append(found, complaint{i, 1000, fmt.Sprintf("This barrier is under the branch at line %d, which can diverge. Threads that skip it and work on can hang the block or race with it.", a.line(a.values[branch].instr))})
		}
	})
	return found
}

// splitsByThread reports whether a branch varies for a reason other than the result of a wait or a call.
func (a *adviser) splitsByThread(branch int32) bool {
	source := a.likely().source(branch)
	i := a.values[source].instr
	return i != none && a.code[i].Op != "mbarrier" && (a.code[i].Op != "ld" || !a.likely().readsPrivateData(source, &a.code[i]))
}

func (a *adviser) underShape() string {
	if a.shape.assumed {
		return fmt.Sprintf(" (assuming a block of %s)", a.shape)
	}
	return ""
}

// wastefulWays is the waste from which an access is worth a word.
const wastefulWays = 4

func (a *adviser) uncoalesced() (found []complaint) {
	// Accesses at small offsets from one address use its sectors together, through the cache.
	used := map[int32]int{}
	base := func(x access) int32 { return a.read(a.head[x.instr], x.operand) }
	for _, x := range a.accesses() {
		used[base(x)] += x.Bytes
	}
	for _, x := range a.accesses() {
		whole := used[base(x)] >= sectorBytes/2 && x.address.rows == nil || x.Stride != nil && int64(used[base(x)])*2 > max(*x.Stride, -*x.Stride)
		if x.Kind == Strided && (x.space == syntax.Global || x.space == syntax.Generic) && x.Ways >= wastefulWays && x.Ways*x.Bytes >= 16 && !whole && !a.library[x.instr] {
			found = append(found, complaint{x.instr, 10 * min(x.Ways, 8), "Uncoalesced access: " + x.Verdict + a.underShape() + "."})
		}
	}
	return found
}

func (a *adviser) bankConflicts() (found []complaint) {
	for _, x := range a.accesses() {
		if x.Kind == BankConflict && x.Ways >= wastefulWays {
			found = append(found, complaint{x.instr, 2 * x.Ways, fmt.Sprintf("%s: %s%s.", x.Label, x.Verdict, a.underShape())})
		}
	}
	return found
}

// localMemory finds loads from the stack at an index that varies; fixed slots are arguments or a debug build's.
func (a *adviser) localMemory() (found []complaint) {
	e := a.expressions()
	for _, x := range a.accesses() {
		place := e.places[a.head[x.instr]]
		if x.space != syntax.Local || a.code[x.instr].Op != "ld" || a.library[x.instr] || place != nil && place.args[1].op == opConstant && place.args[0].op == opSymbol {
			continue
		}
		if frame := a.root(a.head[x.instr], x.operand).variable; frame != nil && frame.Space == syntax.Local && !a.holdsOnlyProducts(frame) {
			found = append(found, complaint{x.instr, 30, fmt.Sprintf("An array is indexed at run time, so it lives in %d bytes of local memory, which is as slow as global memory when it misses the cache.", frame.Size())})
		}
	}
	return found
}

// holdsOnlyProducts reports whether a frame is just the scratch array of a range reduction in an older form.
func (a *adviser) holdsOnlyProducts(frame *syntax.Variable) bool {
	const scratchBytes = 40
	return frame.Size() <= scratchBytes && a.reduces
}

// doubles finds f64 arithmetic in a function that takes, loads and stores no f64 and converts from or to f32.
func (a *adviser) doubles() (found []complaint) {
	intended, converts := false, false
	a.each(func(i int32, in *syntax.Instruction) {
		switch info := a.info(i); {
		case info.Flags.Has(isa.ReadsMemory|isa.WritesMemory) && a.movesDouble(i) && in.Space() != syntax.Local && (in.Space() != syntax.Param || slices.Contains(a.fn.Params, addressVariable(in))):
			intended = true
		case in.Op == "cvt" && slices.Contains(in.Types, syntax.F64) && slices.Contains(in.Types, syntax.F32):
			converts = true
		case in.Type() == syntax.F64 && (info.Category == isa.Double || info.Category == isa.SpecialFunction):
			found = append(found, complaint{i, 20, "Double-precision arithmetic in a function whose data is single precision; a literal without f is the usual cause."})
		}
	})
	if intended || !converts {
		return nil
	}
	return found
}

// movesDouble reports whether a load or store carries an f64. Newer compilers write all of them as .b64, and
// then the instruction that makes or takes the value tells.
func (a *adviser) movesDouble(i int32) bool {
	in := &a.code[i]
	if in.Type() != syntax.B64 {
		return in.Type() == syntax.F64
	}
	isDouble := func(v int32) bool {
		at := a.values[v].instr
		return at != none && slices.Contains(a.code[at].Types, syntax.F64)
	}
	if in.Op == "st" {
		return slices.ContainsFunc(a.values[a.head[i]].args, isDouble)
	}
	return slices.ContainsFunc(a.results(i), func(v int32) bool { return slices.ContainsFunc(a.users[v], isDouble) })
}

func addressVariable(in *syntax.Instruction) *syntax.Variable {
	if address := addressOperand(in); address != nil {
		return address.Var
	}
	return nil
}

// divisions spares a loop with others inside it, beside which one division costs nothing.
func (a *adviser) divisions() (found []complaint) {
	outer := map[int32]bool{none: true}
	for _, loop := range a.graph.Loops {
		if !a.library[a.graph.Blocks[loop.Header].Start] {
			outer[loop.Parent] = true
		}
	}
	a.each(func(i int32, in *syntax.Instruction) {
		if in.Op != "div" && in.Op != "rem" || !isInteger(in.Type()) || outer[a.graph.Blocks[a.graph.BlockOf[i]].Loop] {
			return
		}
		if _, fixed := (term{f: a.Function, value: a.head[i]}).arg(2).constant(); !fixed {
			found = append(found, complaint{i, in.Type().Bits() / 4, fmt.Sprintf("A %d-bit division by a variable inside a loop. GPUs have no integer divider, so each one takes dozens of instructions.", in.Type().Bits())})
		}
	})
	return found
}
