package analysis

// sinf and cosf are inlined as three parts: the quadrant, a slow path for huge arguments, and a polynomial.
// The last two are made of branches, and so are found by the shape of the graph rather than by a signature.

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// fastPathLimits are the magnitudes, in the bits of a float or a double, from which the slow path is taken.
var fastPathLimits = []uint64{0x47CE4780, 0x473BA700, 0x41E0000000000000}

// The most blocks of a slow path, and instructions in one block of a polynomial.
const largestSlowPath, largestPolynomialBlock = 32, 12

// condition returns what the two-way branch at a block's end tests, or the zero term.
func (f *Function) condition(block int32) term {
	b, last := &f.graph.Blocks[block], f.graph.Last(block)
	if len(b.Succs) != 2 || last.Guard == nil {
		return term{}
	}
	return f.term(f.read(f.head[b.End-1], last.Guard))
}

func testsFastPathLimit(t term, depth int) bool {
	if depth < 2 && t.kind() == syntax.Pred {
		return testsFastPathLimit(t.arg(1), depth+1) || testsFastPathLimit(t.arg(2), depth+1)
	}
	return t.is("setp") && slices.ContainsFunc(fastPathLimits, t.arg(2).equals)
}

// slowPath returns the blocks between a test against the fast path's limit and its rejoin, or nil.
func (f *Function) slowPath(block int32) []int32 {
	rejoin := f.graph.Blocks[block].Rejoin
	if rejoin == none || !testsFastPathLimit(f.condition(block), 0) {
		return nil
	}
	blocks, _ := f.between(block, rejoin, largestSlowPath)
	if len(blocks) > largestSlowPath || !slices.ContainsFunc(f.instructionsOf(blocks), f.reducesRange) {
		return nil
	}
	slices.Sort(blocks)
	return blocks
}

func findRangeReductions(f *Function) (found []idiom) {
	for _, block := range f.graph.Order {
		if blocks := f.slowPath(block); blocks != nil {
			found = append(found, idiom{instructions: f.instructionsOf(blocks), blocks: blocks, folds: true, cold: true})
		}
	}
	return found
}

func (f *Function) reducesRange(i int32) bool {
	return slices.ContainsFunc(f.code[i].Operands, func(o syntax.Operand) bool {
		return strings.Contains(o.Name, "__cudart_i2opi") || strings.HasPrefix(o.Name, "__internal_trig_reduction") || o.Value == 0x3BF921FB54442D19
	})
}

var straightPolynomial = signature{
	marks: constants(0x37CBAC00, 0xBAB607ED, 0x3D2AAABB, 0xBEFFFFFF, 0xB94D4153, 0x3C0885E4, 0xBE2AAAA8, 0x37CCF5CE, 0xBAB6061A, 0x3D2AAAA5, 0xB94CA1F9, 0x3C08839E, 0xBE2AAAA3),
	least: 3, tail: "fma fma fma",
}

func findTrigPolynomials(f *Function) (found []idiom) {
	taken := map[int32]bool{}
	for _, block := range f.graph.Order {
		if f.slowPath(block) == nil {
			continue
		}
		if polynomial := f.branchingPolynomial(f.graph.Blocks[block].Rejoin); polynomial.blocks != nil && !taken[polynomial.blocks[0]] {
			found = append(found, polynomial)
			for _, member := range polynomial.blocks {
				taken[member] = true
			}
		}
	}
	return append(found, slices.DeleteFunc(straightPolynomial.find(f), func(p idiom) bool { return taken[f.graph.BlockOf[p.instructions[0]]] })...)
}

// branchingPolynomial follows the small branches on the two low bits of the quadrant, which choose the
// coefficients and the sign. A cosine is a sine one quadrant on.
func (f *Function) branchingPolynomial(block int32) idiom {
	polynomial := idiom{folds: true}
	for range 3 {
		b, bit := &f.graph.Blocks[block], f.condition(block).arg(1)
		if !bit.is("and") || !bit.arg(2).equals(1) && !bit.arg(2).equals(2) || b.Rejoin == none {
			break
		}
		sides, _ := f.between(block, b.Rejoin, 3)
		members := append(sides, block)
		if len(sides) > 3 || slices.ContainsFunc(members, func(m int32) bool { return f.graph.Blocks[m].End-f.graph.Blocks[m].Start > largestPolynomialBlock }) {
			break
		}
		if polynomial.detail = "sinf"; bit.arg(1).is("add") && bit.arg(1).arg(2).equals(1) {
			polynomial.detail = "cosf"
		}
		polynomial.blocks, block = append(polynomial.blocks, members...), b.Rejoin
	}
	slices.Sort(polynomial.blocks)
	polynomial.instructions = f.instructionsOf(polynomial.blocks)
	return polynomial
}
