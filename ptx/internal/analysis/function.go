// Package analysis works out facts about a function without running it. Package explain puts them into words.
//
// Each analysis has a file of its own. All of them read the function's single-assignment form, run
// on first use and take near-linear time, so a caller pays only for the facts that it asks for.
package analysis

import (
	"slices"
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
)

const none = ir.None

// Options say what is known of the launch.
type Options struct {
	// Block is the launch's block shape; all zeros if there is no launch.
	Block [3]int
	// BlockAssumed is set if that launch is only a guess.
	BlockAssumed bool
}

// Module holds what the functions of one module share. It is not safe for concurrent use.
type Module struct {
	*ir.Module
	// OptiX returns the variables that stand for the runtime's own storage, in OptiX 6 and earlier.
	OptiX func() map[*syntax.Variable]OptiXVariable
	calls map[*syntax.Function][]Call
}

// NewModule prepares a module for analysis. It does no work in proportion to the module's code.
func NewModule(module *ir.Module) *Module {
	m := &Module{Module: module, calls: map[*syntax.Function][]Call{}}
	m.OptiX = sync.OnceValue(m.findOptiXVariables)
	return m
}

// Function is the analysis of one function. It is not safe for concurrent use.
type Function struct {
	*ir.Function
	*ir.SSA // nil if the function is too large, and then only Module and Shape can be used
	Module  *Module
	Shape   BlockShape

	Inductions func() map[int32]Induction // by phi
	Divisions  func() map[int32]Division  // by the value of the quotient or remainder
	Certain    func() *Lanes              // for verdicts that must hold whatever the block's shape turns out to be
	Likely     func() *Lanes              // for the known or else the assumed shape
	Idioms     func() []Idiom
	Accesses   func() []Access // in source order

	roots     []Root // by value, found on first use
	constants func() []constantUse
}

// Analyse prepares the analysis of a function with a body.
func (m *Module) Analyse(source *syntax.Function, options Options) *Function {
	decoded := m.Decode(source)
	f := &Function{Function: decoded, SSA: decoded.SSA(), Module: m, Shape: shapeOf(source, options)}
	if f.SSA == nil {
		return f
	}
	if f.Shape.Assumed && f.Shape.Size[1] > 1 && !ValidShape(options.Block) {
		f.narrowToTile()
	}
	f.Inductions, f.Divisions = sync.OnceValue(f.findInductions), sync.OnceValue(f.findDivisions)
	f.Likely = sync.OnceValue(func() *Lanes { return f.solveLanes(f.Shape.Size) })
	f.Certain = f.Likely
	if f.Shape.Assumed {
		f.Certain = sync.OnceValue(func() *Lanes { return f.solveLanes([3]int{}) })
	}
	f.Idioms, f.Accesses, f.constants = sync.OnceValue(f.findIdioms), sync.OnceValue(f.findAccesses), sync.OnceValue(f.findConstantUses)
	return f
}

func nones(n int) []int32 { return slices.Repeat([]int32{none}, n) }
