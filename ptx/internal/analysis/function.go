// Package analysis works out what a function does without running it.
//
// Each analysis has a file of its own. All of them read the same single-assignment view of the code, run
// on first use and take near-linear time, so a caller pays only for the function and the layers it shows.
package analysis

import (
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
)

// none stands for no value, instruction, block or loop.
const none = -1

// Options are what the user may add to the code.
type Options struct {
	// Block is the launch's block shape; all zeros if there is no launch.
	Block [3]int
	// BlockAssumed is set if that launch is only a guess.
	BlockAssumed bool
	// Renames maps a register ("%r1"), a parameter ("param3") or a variable to the user's name for it.
	Renames map[string]string
}

// Module holds what the functions of one module share.
type Module struct {
	*syntax.Module
	infos []isa.Info // by Mnemonic.ID, filled as functions ask
	optix func() map[*syntax.Variable]OptiXVariable
}

// NewModule prepares a module for analysis. It does no work in proportion to the module's code.
func NewModule(module *syntax.Module) *Module {
	m := &Module{Module: module, infos: make([]isa.Info, len(module.Mnemonics))}
	m.optix = sync.OnceValue(m.findOptiXVariables)
	return m
}

func (m *Module) info(in *syntax.Instruction) isa.Info {
	if m.infos[in.ID].Category == "" {
		m.infos[in.ID] = isa.Describe(in.Mnemonic)
	}
	return m.infos[in.ID]
}

// Function is the analysis of one function. It is not safe for concurrent use.
type Function struct {
	module  *Module
	fn      *syntax.Function
	code    []syntax.Instruction
	graph   *cfg.Graph
	renames explain.Renames
	shape   blockShape

	live *liveness // nil if the function is past the limits
	*ssa
	roots     []root        // by value, found on first use
	constants []constantUse // likewise

	expressions func() *expressions
	inductions  func() map[int32]induction
	certain     func() *lanes // for verdicts that must hold whatever the block's shape turns out to be
	likely      func() *lanes // for the known or else the assumed shape
	idioms      func() []idiom
	accesses    func() []access
}

// Analyse prepares the analysis of a function with a body.
func (m *Module) Analyse(graph *cfg.Graph, options Options) *Function {
	f := &Function{module: m, fn: graph.Function, code: graph.Function.Code, graph: graph, renames: options.Renames}
	f.shape = shapeOf(f.fn, options)
	if f.live = f.findLiveness(); f.live == nil {
		return f
	}
	if f.ssa = f.buildSSA(); f.shape.assumed && f.shape.size[1] > 1 && !ValidShape(options.Block) {
		f.narrowToTile()
	}
	f.expressions = sync.OnceValue(f.buildExpressions)
	f.inductions = sync.OnceValue(f.findInductions)
	f.likely = sync.OnceValue(func() *lanes { return f.solveLanes(f.shape.size) })
	f.certain = f.likely
	if f.shape.assumed {
		f.certain = sync.OnceValue(func() *lanes { return f.solveLanes([3]int{}) })
	}
	f.idioms = sync.OnceValue(f.findIdioms)
	f.accesses = sync.OnceValue(f.findAccesses)
	return f
}

func (f *Function) info(i int32) isa.Info { return f.module.info(&f.code[i]) }

func (f *Function) line(i int32) int { return f.module.Source.Line(f.code[i].Span.Start) }

// carry is the number under which the carry flag is tracked like a register.
func (f *Function) carry() int32 { return int32(len(f.fn.Registers)) }

// eachRegister visits what instruction i reads and writes, its guard and the carry flag included.
func (f *Function) eachRegister(i int32, visit func(reg int32, access isa.Access)) {
	info := f.info(i)
	info.EachRegister(&f.code[i], func(o *syntax.Operand, access isa.Access) { visit(o.Reg, access) })
	if info.Flags.Has(isa.ReadsCarry) {
		visit(f.carry(), isa.Read)
	}
	if info.Flags.Has(isa.WritesCarry) {
		visit(f.carry(), isa.Write)
	}
}

func filled[T any](n int, value T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = value
	}
	return s
}
