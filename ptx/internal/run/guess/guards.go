package guess

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// comparison is a test of two integers.
type comparison struct {
	a, b   polynomial
	inputs []*cell
	axes   axes
	equal  bool // it tests for equality, not for order
}

// requirement is a condition that must be as wanted, or else the kernel gives up.
type requirement struct {
	condition polynomial // nil unless it is uniform
	wanted    bool
	tests     []*comparison
}

// site is an access to memory.
type site struct {
	in      *ir.Instruction
	region  *region // may be nil
	address polynomial
	inputs  []*cell
	size    int64
	writes  bool // and is not atomic
	shared  bool
	counted bool          // its address depends on a loop's counter
	guards  []*comparison // that decide whether it happens
}

// mostSites bounds the accesses, and the comparisons, that a launch is solved for.
const mostSites = 2048

func (f *frame) compare(in *ir.Instruction, a, b value) []*comparison {
	c := &comparison{a: a.form, b: b.form, inputs: union(a.inputs, b.inputs), axes: a.axes | b.axes, equal: in.Has(mod.Eq, mod.Ne)}
	if len(f.comparisons) < mostSites {
		f.comparisons = append(f.comparisons, guarded{c, f.guardsHere()})
	}
	return []*comparison{c}
}

// guarded is a comparison and those that decide whether it is made.
type guarded struct {
	*comparison
	guards []*comparison
}

// guardsHere returns the comparisons that decide whether the instruction being visited happens.
func (f *frame) guardsHere() []*comparison {
	at := &f.ssa.Values[f.head]
	if guard := f.function.Code[at.Instr].Guard; guard != nil {
		return union(f.guards[at.Block], f.read(guard).tests)
	}
	return f.guards[at.Block]
}

// enterBlock takes over the guards of a block's dominator, with its branch unless every way leads here.
func (f *frame) enterBlock(block int32) {
	g := f.function.Graph
	if above := g.Dom.Parent[block]; above != ir.None {
		f.guards[block] = f.guards[above]
		if !g.PostDom.Dominates(block, above) {
			f.guards[block] = union(f.branchTests[above], f.guards[above])
		}
	}
}

// branch follows a guarded instruction that ends a block.
func (f *frame) branch(in *ir.Instruction) {
	block, condition := f.ssa.Values[f.head].Block, f.read(in.Guard)
	b := &f.function.Graph.Blocks[block]
	ifTaken, ifNot := b.Leaves == cfg.Traps || len(b.Succs) > 1 && f.doomed[b.Succs[0].To], f.doomed[b.Succs[len(b.Succs)-1].To]
	if ifTaken == ifNot {
		f.branchTests[block] = condition.tests
		return
	}
	r := requirement{wanted: ifNot != in.Guard.Not, tests: condition.tests}
	if condition.form.isUniform() {
		r.condition = condition.form
	}
	if len(f.requirements) < mostSites {
		f.requirements = append(f.requirements, r)
	}
}

// doomedBlocks marks the blocks from which every way leads to a trap, a failed assertion or a throw.
func doomedBlocks(f *ir.Function) []bool {
	doomed := make([]bool, len(f.Graph.Blocks))
	for _, block := range slices.Backward(f.Graph.Order) {
		b := &f.Graph.Blocks[block]
		doomed[block] = slices.ContainsFunc(f.Code[b.Start:b.End], func(in ir.Instruction) bool { return in.Guard == nil && givesUp(in.Instruction, in.Op) }) ||
			b.Leaves == cfg.Stays && len(b.Succs) > 0 && !slices.ContainsFunc(b.Succs, func(e cfg.Edge) bool { return !doomed[e.To] })
	}
	return doomed
}

// givesUp reports whether an instruction is a trap, or calls what reports an error and never returns.
func givesUp(in *syntax.Instruction, code op.Code) bool {
	if code != op.Call {
		return code == op.Trap
	}
	target := in.CallSite().Target
	return target != nil && slices.ContainsFunc([]string{"throw", "assertfail", "panic", "report_exception"}, func(word string) bool {
		return strings.Contains(target.Name, word)
	})
}
