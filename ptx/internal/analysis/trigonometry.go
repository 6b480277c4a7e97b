package analysis

// sinf and cosf are inlined as three parts: the quadrant, a slow path for huge arguments, and a polynomial.
// The last two are made of branches, and so are found by the shape of the graph rather than by a signature.

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// fastPathLimits are the magnitudes, in the bits of a float or a double, from which the slow path is taken.
var fastPathLimits = []uint64{0x47CE4780, 0x473BA700, 0x41E0000000000000}

// The most blocks of a slow path, and instructions in one block of a polynomial.
const largestSlowPath, largestPolynomialBlock = 32, 12

// condition returns what the two-way branch at a block's end tests, or the zero term.
func (f *Function) condition(block int32) Term {
	b, last := &f.Graph.Blocks[block], f.Last(block)
	if len(b.Succs) != 2 || last.Guard == nil {
		return Term{}
	}
	return f.Term(f.Read(f.Head[b.End-1], last.Guard))
}

func testsFastPathLimit(t Term, depth int) bool {
	if depth < 2 && t.Type() == syntax.Pred {
		return testsFastPathLimit(t.Arg(1), depth+1) || testsFastPathLimit(t.Arg(2), depth+1)
	}
	return t.Is(op.Setp) && slices.ContainsFunc(fastPathLimits, t.Arg(2).Equals)
}

// slowPath returns the blocks between a test against the fast path's limit and its rejoin, or nil.
func (f *Function) slowPath(block int32) []int32 {
	rejoin := f.Graph.Blocks[block].Rejoin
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

func findRangeReductions(f *Function) (found []Idiom) {
	for _, block := range f.Graph.Order {
		if blocks := f.slowPath(block); blocks != nil {
			found = append(found, Idiom{Instructions: f.instructionsOf(blocks), Blocks: blocks})
		}
	}
	return found
}

func (f *Function) reducesRange(i int32) bool {
	return slices.ContainsFunc(f.Code[i].Operands, func(o syntax.Operand) bool {
		return strings.Contains(o.Name, "__cudart_i2opi") || strings.HasPrefix(o.Name, "__internal_trig_reduction") || o.Value == 0x3BF921FB54442D19
	})
}

var straightPolynomial = signature{
	marks: constants(0x37CBAC00, 0xBAB607ED, 0x3D2AAABB, 0xBEFFFFFF, 0xB94D4153, 0x3C0885E4, 0xBE2AAAA8, 0x37CCF5CE, 0xBAB6061A, 0x3D2AAAA5, 0xB94CA1F9, 0x3C08839E, 0xBE2AAAA3),
	least: 3, tail: []op.Code{op.Fma, op.Fma, op.Fma},
}

func findTrigPolynomials(f *Function) (found []Idiom) {
	taken := map[int32]bool{}
	for _, block := range f.Graph.Order {
		if f.slowPath(block) == nil {
			continue
		}
		if polynomial := f.branchingPolynomial(f.Graph.Blocks[block].Rejoin); polynomial.Blocks != nil && !taken[polynomial.Blocks[0]] {
			found = append(found, polynomial)
			for _, member := range polynomial.Blocks {
				taken[member] = true
			}
		}
	}
	return append(found, slices.DeleteFunc(straightPolynomial.find(f), func(p Idiom) bool { return taken[f.Graph.BlockOf[p.Instructions[0]]] })...)
}

// branchingPolynomial follows the small branches on the two low bits of the quadrant, which choose the
// coefficients and the sign. A cosine is a sine one quadrant on.
func (f *Function) branchingPolynomial(block int32) Idiom {
	var polynomial Idiom
	for range 3 {
		b, bit := &f.Graph.Blocks[block], f.condition(block).Arg(1)
		if !bit.Is(op.And) || !bit.Arg(2).Equals(1) && !bit.Arg(2).Equals(2) || b.Rejoin == none {
			break
		}
		sides, _ := f.between(block, b.Rejoin, 3)
		members := append(sides, block)
		if len(sides) > 3 || slices.ContainsFunc(members, func(m int32) bool { return f.Graph.Blocks[m].End-f.Graph.Blocks[m].Start > largestPolynomialBlock }) {
			break
		}
		polynomial.Kind = SinePolynomial
		if bit.Arg(1).Is(op.Add) && bit.Arg(1).Arg(2).Equals(1) {
			polynomial.Kind = CosinePolynomial
		}
		polynomial.Blocks, block = append(polynomial.Blocks, members...), b.Rejoin
	}
	slices.Sort(polynomial.Blocks)
	polynomial.Instructions = f.instructionsOf(polynomial.Blocks)
	return polynomial
}
