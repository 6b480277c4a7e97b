package analysis

// An idiom is a kind and a finder. Library code is found by its signature, the odd constants
// that it cannot do without, because those survive every compiler version while the order of instructions does
// not. To name another inlined routine, add a row with a few of its constants.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// IdiomKind is a stretch of code that compilers or libraries write again and again.
type IdiomKind uint8

// The kinds of idiom.
const (
	_ IdiomKind = iota
	GlobalIndex
	BoundsGuard
	GridStrideLoop
	ConstantDivision
	ShuffleReduction
	RangeReduction
	TrigQuadrant
	TrigPolynomial
	SinePolynomial   // a TrigPolynomial that shows which function it is for
	CosinePolynomial // likewise
	ExpFloat
	ExpDouble
	LogFloat
	PCGStep
	PCGJump
	Philox
)

var idiomFinders = []struct {
	kind IdiomKind
	find func(*Function) []Idiom
}{
	{GlobalIndex, findGlobalIndices},
	{BoundsGuard, findBoundsGuards},
	{GridStrideLoop, findGridStrideLoops},
	{ConstantDivision, findConstantDivisions},
	{ShuffleReduction, findShuffleReductions},
	{RangeReduction, findRangeReductions},
	{TrigQuadrant, signature{marks: constants(0x3F22F983, 0xBFC90FDA, 0xB3A22168, 0xA7C234C5, 0x3FE45F306DC9C883, 0xBFF921FB54442D18, 0xBC91A62633145C00, 0xB97B839A252049C0), least: 3}.find},
	{TrigPolynomial, findTrigPolynomials},
	{ExpFloat, signature{marks: constants(0x3BBB989D, 0x437C0000, 0x4B400001, 0xCB40007F, 0x3FB8AA3B, 0x32A57060, 0xBF317200, 0xB5BFBE8E), least: 3, tail: []op.Code{op.Mov, op.Shl, op.Mov, op.Ex2, op.Ex2, op.Mul, op.Mul}}.find},
	{ExpDouble, signature{marks: constants(0x3FF71547652B82FE, 0xBFE62E42FEFA39EF, 0xBC7ABC9E3B39803F, 0x3E5ADE1569CE2BDF, 0x3E928AF3FCA213EA, 0x3F2A01A014761F65, 0x3FC5555555555511, 0x3FE000000000000B), least: 5, tail: []op.Code{op.Fma, op.Fma}}.find},
	{LogFloat, signature{marks: constants(0xC0D55555, 0xBE055027, 0x3E1039F6, 0xBDF8CDCC, 0x3E0F2955, 0xBE2AD8B9, 0x3E4CED0B, 0xBE7FFF22, 0x3EAAAA78, 0x3F317218), least: 5}.find},
	{PCGStep, signature{marks: []mark{{op.Unknown, 6364136223846793005}, {op.Shr, 18}, {op.Shr, 27}, {op.Shr, 59}}, least: 3, tail: []op.Code{op.Cvt, op.Shf}}.find},
	{PCGJump, findPCGJumps},
	{Philox, signature{marks: constants(0xD2511F53, 0xCD9E8D57, 0x9E3779B9, 0xBB67AE85), least: 2}.find},
}

// Idiom is one place where an idiom was found.
type Idiom struct {
	Kind         IdiomKind
	Instructions []int32 // ascending
	Blocks       []int32 // if it consists of whole blocks
	Value        int32   // what it computes, if Computes; for a guard, its branch
	Steps        int     // of a shuffle reduction; zero if a loop takes one in each round
}

// Computes reports whether the idiom is there for the one value of its last instruction.
func (i Idiom) Computes() bool {
	return i.Kind == GlobalIndex || i.Kind == BoundsGuard || i.Kind == ConstantDivision || i.Kind == ShuffleReduction
}

// Cold reports whether the idiom almost never runs.
func (i Idiom) Cold() bool { return i.Kind == RangeReduction }

// Folds reports whether the idiom holds none of the programmer's own work, so that a name can stand in for it.
func (i Idiom) Folds() bool { return i.Kind != GridStrideLoop }

func (f *Function) findIdioms() []Idiom {
	var idioms []Idiom
	for _, row := range idiomFinders {
		for _, found := range row.find(f) {
			found.Kind = cmp.Or(found.Kind, row.kind)
			slices.Sort(found.Instructions)
			found.Instructions = slices.Compact(found.Instructions)
			idioms = append(idioms, found)
		}
	}
	return idioms
}

// eachTerm visits the result of every reachable instruction that is not a copy, in source order.
func (f *Function) eachTerm(visit func(Term)) {
	for _, head := range f.Head {
		if head != none && f.Origin[head] == head {
			visit(f.Term(head))
		}
	}
}

// feeders returns the instruction of t and those in its block that exist only to feed it, stopping at a value.
func (f *Function) feeders(t Term, stop int32) []int32 {
	values := []int32{t.Value}
	for at := 0; at < len(values) && len(values) < 16; at++ {
		for _, arg := range f.Values[values[at]].Args {
			val := &f.Values[arg]
			private := len(f.Users[arg]) < 4 && !slices.ContainsFunc(f.Users[arg], func(user int32) bool { return !slices.Contains(values, user) })
			if private && f.Origin[arg] != stop && val.Kind == ir.HeadValue && val.Block == f.Values[t.Value].Block && !slices.Contains(values, arg) {
				values = append(values, arg)
			}
		}
	}
	for k, v := range values {
		values[k] = f.Values[v].Instr
	}
	return values
}

// globalIndex returns "x", "y" or "z" if t is blockIdx×blockDim + threadIdx along that axis, and the block's
// size where a constant stands for it.
func globalIndex(t Term) (axis string, size int) {
	pairs := t.Either()
	if t.Is(op.Mad) {
		pairs = [2][2]Term{{t, t.Arg(3)}}
	} else if !t.Is(op.Add) && !t.Is(op.Or) {
		return "", 0
	}
	for _, pair := range pairs {
		axis, found := strings.CutPrefix(pair[1].Special(), "%tid.")
		product := pair[0].Uncast()
		if !found || !product.Is(op.Mul) && !product.Is(op.Shl) && (!product.Is(op.Mad) || !product.Same(t)) {
			continue
		}
		for _, factors := range product.Either() {
			size = blockSize(product, factors[1])
			if factors[0].Special() == "%ctaid."+axis && (factors[1].Special() == "%ntid."+axis && !t.Is(op.Or) || size > 0) {
				return axis, size
			}
		}
	}
	return "", 0
}

// GlobalIndexAxis returns "x", "y" or "z" if t numbers the threads of the whole grid along that axis, or else "".
func GlobalIndexAxis(t Term) string {
	axis, _ := globalIndex(t)
	return axis
}

// blockSize returns what a product multiplies by, if a block can be that long, or else zero.
func blockSize(product, factor Term) int {
	size, fixed := factor.Constant()
	if product.Is(op.Shl) {
		size = 1 << size
	}
	if !fixed || size < 2 || size > maxThreads {
		return 0
	}
	return int(size)
}

func findGlobalIndices(f *Function) (found []Idiom) {
	f.eachTerm(func(t Term) {
		if GlobalIndexAxis(t) != "" {
			found = append(found, Idiom{Value: t.Value, Instructions: f.feeders(t, none)})
		}
	})
	return found
}

// comparesIndex reports whether a condition is made of order tests, one of them on a global index.
func comparesIndex(t Term, depth int) bool {
	if depth < 3 && t.Type() == syntax.Pred && (t.Is(op.Or) || t.Is(op.And) || t.Is(op.Not)) {
		return comparesIndex(t.Arg(1), depth+1) || comparesIndex(t.Arg(2), depth+1)
	}
	return t.Is(op.Setp) && !t.Instruction().Has(mod.Eq, mod.Ne) && (GlobalIndexAxis(t.Arg(1).Uncast()) != "" || GlobalIndexAxis(t.Arg(2).Uncast()) != "")
}

func findBoundsGuards(f *Function) (found []Idiom) {
	for _, block := range f.Graph.Order {
		b, last := &f.Graph.Blocks[block], f.Last(block)
		if last == nil || last.Guard == nil || b.Loop != none || !f.IsBranch(f.Head[b.End-1]) {
			continue
		}
		head := f.Head[b.End-1]
		if f.ReturnsEarly(block) && comparesIndex(f.Term(f.Read(head, last.Guard)), 0) {
			tests := slices.DeleteFunc(f.feeders(Term{f: f, Value: head}, none), func(i int32) bool {
				return i != b.End-1 && f.Code[i].Op != op.Setp && f.Code[i].Type() != syntax.Pred
			})
			found = append(found, Idiom{Value: head, Instructions: tests})
		}
	}
	return found
}

// ReturnsEarly reports whether one way out of a block ends the function.
func (f *Function) ReturnsEarly(block int32) bool {
	return f.Leaves(block) || slices.ContainsFunc(f.Graph.Blocks[block].Succs, func(e cfg.Edge) bool { return f.OnlyLeaves(e.To) })
}

// OnlyLeaves reports whether a block does nothing but return, perhaps after a jump.
func (f *Function) OnlyLeaves(block int32) bool {
	b := &f.Graph.Blocks[block]
	if b.End-b.Start == 1 && len(b.Succs) == 1 && b.Succs[0].Kind == cfg.Jump {
		b = &f.Graph.Blocks[b.Succs[0].To]
	}
	return b.End-b.Start <= 1 && len(b.Succs) == 0
}

func mentions(t Term, special string, depth int) bool {
	t = t.Uncast()
	if strings.HasPrefix(t.Special(), special) {
		return true
	}
	return depth < 3 && (t.Is(op.Mul) || t.Is(op.Shl)) && (mentions(t.Arg(1), special, depth+1) || mentions(t.Arg(2), special, depth+1))
}

func findGridStrideLoops(f *Function) (found []Idiom) {
	for _, loop := range f.Graph.Loops {
		for _, phi := range f.Phis[loop.Header] {
			if iv, counts := f.Inductions()[phi]; counts && mentions(f.Term(iv.StepValue), "%nctaid", 0) {
				found = append(found, Idiom{Instructions: f.instructionsOf(loop.Blocks), Blocks: loop.Blocks})
				break
			}
		}
	}
	return found
}

func (f *Function) instructionsOf(blocks []int32) (instructions []int32) {
	for _, block := range blocks {
		for i := f.Graph.Blocks[block].Start; i < f.Graph.Blocks[block].End; i++ {
			instructions = append(instructions, i)
		}
	}
	return instructions
}

func findConstantDivisions(f *Function) (found []Idiom) {
	f.eachTerm(func(t Term) {
		if d, divides := f.Divisions()[t.Value]; divides {
			found = append(found, Idiom{Value: t.Value, Instructions: f.feeders(t, d.Dividend)})
		}
	})
	return found
}

// IsPartialSum reports whether a value is a step of a shuffle reduction.
func (f *Function) IsPartialSum(v int32) bool {
	_, _, combines := combinesShuffle(f.Term(v))
	return combines && f.Origin[v] == v
}

// combinesShuffle returns the shuffle if t combines a value with another lane's copy of it.
func combinesShuffle(t Term) (shuffle, own Term, found bool) {
	if in := t.Instruction(); in == nil || !in.Op.In(op.Add, op.Min, op.Max, op.And, op.Or, op.Xor, op.Mul) {
		return Term{}, Term{}, false
	}
	for _, pair := range t.Either() {
		shuffle, source := pair[0], pair[0].Arg(1)
		if half := pair[0].firstOfJoined(); half.f != nil { // a 64-bit value travels as two halves
			shuffle = half
			source = half.Arg(1)
			if source.Is(op.Mov) {
				source = source.Arg(1)
			}
		}
		if (shuffle.Is(op.Shfl, mod.Down) || shuffle.Is(op.Shfl, mod.Bfly)) && source.Same(pair[1]) {
			return shuffle, pair[1], true
		}
	}
	return Term{}, Term{}, false
}

// firstOfJoined returns the low part of a value made by mov d, {low, high}.
func (t Term) firstOfJoined() Term {
	if !t.Is(op.Mov) || len(t.Instruction().Operands) != 2 || len(t.Instruction().Operands[1].Items) == 0 {
		return Term{}
	}
	return t.f.Term(t.f.Read(t.Value, &t.Instruction().Operands[1].Items[0]))
}

func findShuffleReductions(f *Function) (found []Idiom) {
	endingIn, steps := map[int32]int{}, map[int]int{}
	f.eachTerm(func(t Term) {
		shuffle, own, combines := combinesShuffle(t)
		if !combines {
			return
		}
		chain, continues := endingIn[own.Value]
		if !continues {
			chain, found = len(found), append(found, Idiom{})
		}
		endingIn[t.Value] = chain
		steps[chain]++
		found[chain].Instructions = slices.Concat(found[chain].Instructions, f.feeders(shuffle, own.Value), []int32{t.index()})
		found[chain].Value, found[chain].Steps = t.Value, steps[chain]
		if f.Values[own.Value].Kind == ir.PhiValue && f.Graph.Blocks[f.Values[t.Value].Block].Loop != none {
			found[chain].Steps = 0
		}
	})
	return found
}

func findPCGJumps(f *Function) (found []Idiom) {
	for _, loop := range f.Graph.Loops {
		squares := func(phi int32) bool {
			args := f.Values[phi].Args
			return slices.ContainsFunc(args, func(v int32) bool { return f.Term(v).Equals(6364136223846793005) }) &&
				slices.ContainsFunc(args, func(v int32) bool { return f.Term(v).Is(op.Mul) && f.Term(v).Arg(1).Same(f.Term(v).Arg(2)) })
		}
		if len(loop.Blocks) <= 4 && slices.ContainsFunc(f.Phis[loop.Header], squares) {
			found = append(found, Idiom{Instructions: f.instructionsOf(loop.Blocks), Blocks: loop.Blocks})
		}
	}
	return found
}
