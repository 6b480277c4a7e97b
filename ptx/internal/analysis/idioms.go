package analysis

// An idiom is a row: a name, a sentence and a finder. Library code is found by its signature, the odd constants
// that it cannot do without, because those survive every compiler version while the order of instructions does
// not. To name another inlined routine, add a row with a few of its constants.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
)

var idiomTable = []struct {
	name, about string
	find        func(*Function) []idiom
}{
	{"global thread index", "Numbers the threads of the whole grid along one axis.", findGlobalIndices},
	{"bounds guard", "The grid is rounded up to whole blocks, so the threads past the end of the data skip the work.", findBoundsGuards},
	{"grid-stride loop", "Each thread steps by the size of the whole grid, so any grid covers the data and neighbours stay adjacent.", findGridStrideLoops},
	{"division by a constant", "GPUs have no integer divider, so the compiler multiplies by a scaled reciprocal or shifts.", findDivisions},
	{"shuffle reduction", "Lanes combine their values in pairs, halving the distance each time, without shared memory.", findShuffleReductions},
	{"large-argument range reduction", "The slow path of sin, cos or tan, taken only for huge or infinite arguments. It multiplies by a table of the bits of 2/π " +
		"(__cudart_i2opi), which is why the function has a local array and f64 arithmetic. __sinf, __cosf or --use_fast_math remove it.", findRangeReductions},
	{"inlined sin or cos: quadrant", "Finds the nearest multiple of π/2 and subtracts it in three parts, to keep every bit.",
		signature{marks: constants(0x3F22F983, 0xBFC90FDA, 0xB3A22168, 0xA7C234C5, 0x3FE45F306DC9C883, 0xBFF921FB54442D18, 0xBC91A62633145C00, 0xB97B839A252049C0), least: 3}.find},
	{"inlined sin or cos: polynomial", "A short polynomial that is accurate between −π/4 and π/4.",
		findTrigPolynomials},
	{"inlined expf", "Splits x·log2(e) into a whole power of two and a fraction for the ex2 unit. __expf is shorter and less exact.",
		signature{marks: constants(0x3BBB989D, 0x437C0000, 0x4B400001, 0xCB40007F, 0x3FB8AA3B, 0x32A57060, 0xBF317200, 0xB5BFBE8E), least: 3, tail: "mov shl mov ex2 ex2 mul mul"}.find},
	{"inlined exp", "Splits x into a multiple of ln 2 and a rest, for which a long polynomial gives double precision.",
		signature{marks: constants(0x3FF71547652B82FE, 0xBFE62E42FEFA39EF, 0xBC7ABC9E3B39803F, 0x3E5ADE1569CE2BDF, 0x3E928AF3FCA213EA, 0x3F2A01A014761F65, 0x3FC5555555555511, 0x3FE000000000000B), least: 5, tail: "fma fma"}.find},
	{"inlined logf", "Takes the exponent from the float's bits, and a polynomial of the rest. __logf is shorter and less exact.",
		signature{marks: constants(0xC0D55555, 0xBE055027, 0x3E1039F6, 0xBDF8CDCC, 0x3E0F2955, 0xBE2AD8B9, 0x3E4CED0B, 0xBE7FFF22, 0x3EAAAA78, 0x3F317218), least: 5}.find},
	{"PCG32 random number", "Steps a 64-bit linear congruential generator, and scrambles its old state into 32 bits with a shift, an XOR and a rotation.",
		signature{marks: []mark{{"", 6364136223846793005}, {"shr", 18}, {"shr", 27}, {"shr", 59}}, least: 3, tail: "cvt shf"}.find},
	{"PCG32 skip-ahead", "Moves the generator many steps at once by repeated squaring, so that each thread has its own stretch of the sequence.", findPCGJumps},
	{"Philox random number", "Rounds of wide multiplications and XORs turn a counter and a key into random bits.",
		signature{marks: constants(0xD2511F53, 0xCD9E8D57, 0x9E3779B9, 0xBB67AE85), least: 2}.find},
}

type idiom struct {
	name, about, detail string
	instructions        []int32 // ascending
	blocks              []int32 // if it consists of whole blocks
	folds, cold         bool
	computes            bool // it is named at its last instruction, which is what it is for
}

func (f *Function) findIdioms() []idiom {
	var idioms []idiom
	for _, row := range idiomTable {
		for _, found := range row.find(f) {
			found.name, found.about = row.name, row.about
			slices.Sort(found.instructions)
			found.instructions = slices.Compact(found.instructions)
			idioms = append(idioms, found)
		}
	}
	return idioms
}

// eachTerm visits the result of every reachable instruction that is not a copy, in source order.
func (f *Function) eachTerm(visit func(term)) {
	for _, head := range f.head {
		if head != none && f.origin[head] == head {
			visit(f.term(head))
		}
	}
}

// feeders returns the instruction of t and those in its block that exist only to feed it, stopping at a value.
func (f *Function) feeders(t term, stop int32) []int32 {
	values := []int32{t.value}
	for at := 0; at < len(values) && len(values) < 16; at++ {
		for _, arg := range f.values[values[at]].args {
			val := &f.values[arg]
			private := len(f.users[arg]) < 4 && !slices.ContainsFunc(f.users[arg], func(user int32) bool { return !slices.Contains(values, user) })
			if private && f.origin[arg] != stop && val.kind == headValue && val.block == f.values[t.value].block && !slices.Contains(values, arg) {
				values = append(values, arg)
			}
		}
	}
	for k, v := range values {
		values[k] = f.values[v].instr
	}
	return values
}

// globalIndex returns "x", "y" or "z" if t is blockIdx×blockDim + threadIdx along that axis, and the block's
// size where a constant stands for it.
func globalIndex(t term) (axis string, size int) {
	pairs := t.either()
	if t.is("mad") {
		pairs = [2][2]term{{t, t.arg(3)}}
	} else if !t.is("add") && !t.is("or") {
		return "", 0
	}
	for _, pair := range pairs {
		axis, found := strings.CutPrefix(pair[1].special(), "%tid.")
		product := pair[0].uncast()
		if !found || !product.is("mul") && !product.is("shl") && (!product.is("mad") || !product.same(t)) {
			continue
		}
		for _, factors := range product.either() {
			if size = blockSize(product, factors[1]); factors[0].special() == "%ctaid."+axis && (factors[1].special() == "%ntid."+axis && !t.is("or") || size > 0) {
				return axis, size
			}
		}
	}
	return "", 0
}

func globalIndexAxis(t term) string {
	axis, _ := globalIndex(t)
	return axis
}

// blockSize returns what a product multiplies by, if a block can be that long, or else zero.
func blockSize(product, factor term) int {
	size, fixed := factor.constant()
	if product.is("shl") {
		size = 1 << size
	}
	if !fixed || size < 2 || size > maxThreads {
		return 0
	}
	return int(size)
}

func findGlobalIndices(f *Function) (found []idiom) {
	e := f.expressions()
	f.eachTerm(func(t term) {
		if globalIndexAxis(t) != "" {
			found = append(found, idiom{detail: e.assignment(t.value), instructions: f.feeders(t, none), folds: true, computes: true})
		}
	})
	return found
}

// comparesIndex reports whether a condition is made of order tests, one of them on a global index.
func comparesIndex(t term, depth int) bool {
	if depth < 3 && t.kind() == syntax.Pred && (t.is("or") || t.is("and") || t.is("not")) {
		return comparesIndex(t.arg(1), depth+1) || comparesIndex(t.arg(2), depth+1)
	}
	return t.is("setp") && t.instruction().OneOf("eq", "ne") == "" && (globalIndexAxis(t.arg(1).uncast()) != "" || globalIndexAxis(t.arg(2).uncast()) != "")
}

func findBoundsGuards(f *Function) (found []idiom) {
	for _, block := range f.graph.Order {
		b, last := &f.graph.Blocks[block], f.graph.Last(block)
		if last == nil || last.Guard == nil || b.Loop != none || !f.isBranch(f.head[b.End-1]) {
			continue
		}
		head := f.head[b.End-1]
		if condition := f.term(f.read(head, last.Guard)); f.returnsEarly(block) && comparesIndex(condition, 0) {
			tests := slices.DeleteFunc(f.feeders(term{f: f, value: head}, none), func(i int32) bool {
				return i != b.End-1 && f.code[i].Op != "setp" && f.code[i].Type() != syntax.Pred
			})
			found = append(found, idiom{detail: "if (" + f.expressions().note(head) + ")", instructions: tests, folds: true, computes: true})
		}
	}
	return found
}

// returnsEarly reports whether one way out of a block ends the function.
func (f *Function) returnsEarly(block int32) bool {
	return f.leaves(block) || slices.ContainsFunc(f.graph.Blocks[block].Succs, func(e cfg.Edge) bool { return f.onlyLeaves(e.To) })
}

// onlyLeaves reports whether a block does nothing but return, perhaps after a jump.
func (f *Function) onlyLeaves(block int32) bool {
	b := &f.graph.Blocks[block]
	if b.End-b.Start == 1 && len(b.Succs) == 1 && b.Succs[0].Kind == cfg.Jump {
		b = &f.graph.Blocks[b.Succs[0].To]
	}
	return b.End-b.Start <= 1 && len(b.Succs) == 0
}

func mentions(t term, special string, depth int) bool {
	if t = t.uncast(); strings.HasPrefix(t.special(), special) {
		return true
	}
	return depth < 3 && (t.is("mul") || t.is("shl")) && (mentions(t.arg(1), special, depth+1) || mentions(t.arg(2), special, depth+1))
}

func findGridStrideLoops(f *Function) (found []idiom) {
	for _, loop := range f.graph.Loops {
		for _, phi := range f.phis[loop.Header] {
			if iv, counts := f.inductions()[phi]; counts && mentions(f.term(iv.stepValue), "%nctaid", 0) {
				found = append(found, idiom{instructions: f.instructionsOf(loop.Blocks), blocks: loop.Blocks})
				break
			}
		}
	}
	return found
}

func (f *Function) instructionsOf(blocks []int32) (instructions []int32) {
	for _, block := range blocks {
		for i := f.graph.Blocks[block].Start; i < f.graph.Blocks[block].End; i++ {
			instructions = append(instructions, i)
		}
	}
	return instructions
}

func findDivisions(f *Function) (found []idiom) {
	e := f.expressions()
	f.eachTerm(func(t term) {
		if d, divides := e.divisions[t.value]; divides {
			detail := fmt.Sprintf("%s %s %d", e.tight(e.short(f.term(d.dividend), d.typ), unary), d.operator, d.divisor)
			found = append(found, idiom{detail: detail, instructions: f.feeders(t, d.dividend), folds: true, computes: true})
		}
	})
	return found
}

// combinesShuffle returns the shuffle if t combines a value with another lane's copy of it.
func combinesShuffle(t term) (shuffle, own term, found bool) {
	if in := t.instruction(); in == nil || !slices.Contains([]string{"add", "min", "max", "and", "or", "xor", "mul"}, in.Op) {
		return term{}, term{}, false
	}
	for _, pair := range t.either() {
		shuffle, source := pair[0], pair[0].arg(1)
		if half := pair[0].firstOfJoined(); half.f != nil { // a 64-bit value travels as two halves
			shuffle = half
			if source = half.arg(1); source.is("mov") {
				source = source.arg(1)
			}
		}
		if (shuffle.is("shfl", "down") || shuffle.is("shfl", "bfly")) && source.same(pair[1]) {
			return shuffle, pair[1], true
		}
	}
	return term{}, term{}, false
}

// firstOfJoined returns the low part of a value made by mov d, {low, high}.
func (t term) firstOfJoined() term {
	if !t.is("mov") || len(t.instruction().Operands) != 2 || len(t.instruction().Operands[1].Items) == 0 {
		return term{}
	}
	return t.f.term(t.f.read(t.value, &t.instruction().Operands[1].Items[0]))
}

func findShuffleReductions(f *Function) (found []idiom) {
	endingIn, steps := map[int32]int{}, map[int]int{}
	f.eachTerm(func(t term) {
		shuffle, own, combines := combinesShuffle(t)
		if !combines {
			return
		}
		chain, continues := endingIn[own.value]
		if !continues {
			chain, found = len(found), append(found, idiom{folds: true, computes: true})
		}
		endingIn[t.value] = chain
		steps[chain]++
		found[chain].instructions = slices.Concat(found[chain].instructions, f.feeders(shuffle, own.value), []int32{t.index()})
		if found[chain].detail = fmt.Sprintf("%s over %d lanes", t.instruction().Op, 1<<min(steps[chain], 5)); f.values[own.value].kind == phiValue && f.graph.Blocks[f.values[t.value].block].Loop != none {
			found[chain].detail = t.instruction().Op + ", one step each round"
		}
	})
	return found
}

func findPCGJumps(f *Function) (found []idiom) {
	for _, loop := range f.graph.Loops {
		squares := func(phi int32) bool {
			args := f.values[phi].args
			return slices.ContainsFunc(args, func(v int32) bool { return f.term(v).equals(6364136223846793005) }) &&
				slices.ContainsFunc(args, func(v int32) bool { return f.term(v).is("mul") && f.term(v).arg(1).same(f.term(v).arg(2)) })
		}
		if len(loop.Blocks) <= 4 && slices.ContainsFunc(f.phis[loop.Header], squares) {
			found = append(found, idiom{instructions: f.instructionsOf(loop.Blocks), blocks: loop.Blocks, folds: true})
		}
	}
	return found
}
