package sim

import (
	"slices"
	"strings"
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// Program is a module's lowered code. A function is lowered when it is first needed and never
// changes after, so any number of devices and goroutines may share a program.
type Program struct {
	Module *ir.Module

	addresses        *addressMap
	pointerSize      int
	functionIndex    map[string]int
	moduleLocals     map[*syntax.Variable]bool // .local outside any function, as in old PTX; they lie in the entry's frame
	paired           bool                      // it has .cta_group::2
	withoutFastPaths bool                      // for tests to compare with

	reaches   sync.Map   // by function or variable
	lock      sync.Mutex // held while lowering
	functions map[*syntax.Function]*Function
	unfused   *Program // itself, if it is that one
	products  map[*ir.Form]*matrix.Product
	tiles     map[[2]int]*matrix.Fragment
}

// ProgramOf returns the program that all runs of a module share.
func ProgramOf(module *ir.Module) *Program {
	module.Lowered.Do(func() { module.Lowered.Program = NewProgram(module) })
	return module.Lowered.Program.(*Program)
}

// NewProgram returns a program of its own for a module.
func NewProgram(module *ir.Module) *Program {
	p := &Program{
		Module: module, addresses: addressesOf(module.AddressSize), pointerSize: launch.AddressType(module.Module).Size(),
		functionIndex: map[string]int{}, moduleLocals: map[*syntax.Variable]bool{}, functions: map[*syntax.Function]*Function{},
		products: map[*ir.Form]*matrix.Product{}, tiles: map[[2]int]*matrix.Fragment{},
	}
	for i, fn := range module.Functions {
		p.functionIndex[fn.Name] = i
	}
	p.paired = slices.ContainsFunc(module.Mnemonics, func(m *syntax.Mnemonic) bool { return slices.Contains(m.Modifiers, mod.CtaGroup2.String()) })
	for _, v := range module.Variables {
		if v.Space == syntax.Local {
			p.moduleLocals[v] = true
		}
	}
	return p
}

// Function is a function as the simulator runs it.
type Function struct {
	*syntax.Function
	Decoded *ir.Function
	Graph   *cfg.Graph
	// Variables are its .local and .param variables, whose Address counts from Frame.Base.
	Variables []*Allocation

	code       []lowered // one for each instruction, and one for the end
	registers  []Value   // by number, the carry flag last
	frameBytes int       // of the rows
	formals    []formal
	variableOf map[*syntax.Variable]*Allocation
	localSize  uint64
	localAlign uint64

	homes          []vector.Home // by register; nil without the vector unit
	fullFrameBytes int           // with the series
	zeroed         []byteRange   // when a frame is used again

	keptFactors map[*syntax.Operand]Value // by the source of a multiply
	emissions   []emission                // by region

	// What an instance of it holds.
	staticBytes int
	constants   []constant
	spans       int
	windows     int
	externals   []string // the functions without a body that it calls
}

func (fn *Function) instruction(pc int32) *syntax.Instruction {
	if int(pc) == len(fn.Code) {
		return nil
	}
	return &fn.Code[pc]
}

func (p *Program) function(source *syntax.Function) *Function {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.functions[source] == nil {
		p.functions[source] = p.newBuilder(source).build()
	}
	return p.functions[source]
}

const functionSpacing = 16

func (p *Program) functionAddress(fn *syntax.Function) uint64 {
	return firstFunction + functionSpacing*uint64(p.functionIndex[fn.Name])
}

func (p *Program) functionAt(address uint64) *syntax.Function {
	i := (address - firstFunction) / functionSpacing
	if address%functionSpacing != 0 || i >= uint64(len(p.Module.Functions)) {
		return nil
	}
	if fn := definitionOf(p.Module.Functions[i]); fn.HasBody && !fn.Entry {
		return fn
	}
	return nil
}

func definitionOf(fn *syntax.Function) *syntax.Function {
	if !fn.HasBody && fn.Definition != nil {
		return fn.Definition
	}
	return fn
}

// Externals returns the names that a function and those it calls use, and that the module gives no body.
func (p *Program) Externals(fn *syntax.Function) []string { return p.reachOf(fn).externals }

// reach is what a function or a variable can name, through calls and initialisers.
type reach struct {
	variables      []*syntax.Variable // in source order
	externals      []string
	unrecorded     []string // its instructions that only Blackwell runs
	reservedShared bool     // it asks where the system's part of shared memory is
}

func inSourceOrder(a, b *syntax.Variable) int { return int(a.NameSpan.Start - b.NameSpan.Start) }

func (p *Program) reachOf(root syntax.Node) *reach {
	if known, ok := p.reaches.Load(root); ok {
		return known.(*reach)
	}
	r, work, seen := &reach{}, []syntax.Node{root}, map[syntax.Node]bool{root: true}
	visit := func(o *syntax.Operand) {
		var named syntax.Node
		switch {
		case o.Kind == syntax.FuncRef:
			named = definitionOf(o.Func)
		case o.Var != nil && o.Var.Space != syntax.RegSpace:
			named = o.Var
		case o.Kind == syntax.Undeclared:
			r.externals = append(r.externals, o.Name)
		case o.Kind == syntax.Special && strings.HasPrefix(o.Name, "%reserved_smem"):
			r.reservedShared = true
		}
		if named != nil && !seen[named] {
			seen[named], work = true, append(work, named)
		}
	}
	for indirect := false; len(work) > 0; {
		next := work[0]
		work = work[1:]
		switch node := next.(type) {
		case *syntax.Variable:
			r.variables = append(r.variables, node)
			if node.Init != nil {
				node.Init.Walk(visit)
			}
		case *syntax.Function:
			if !node.HasBody {
				r.externals = append(r.externals, node.Name)
			} else {
				r.noteUnrecorded(p.Module.Decode(node))
			}
			for pc := range node.Code {
				for i := range node.Code[pc].Operands {
					node.Code[pc].Operands[i].Walk(visit)
				}
				if !indirect && callsThroughRegister(&node.Code[pc]) {
					indirect = true
					walkPointedTo(p.Module.Module, visit)
				}
			}
		}
	}
	slices.SortStableFunc(r.variables, inSourceOrder)
	p.reaches.Store(root, r)
	return r
}

func callsThroughRegister(in *syntax.Instruction) bool {
	return in.Op == "call" && slices.ContainsFunc(in.Operands, func(o syntax.Operand) bool { return o.Kind == syntax.Reg })
}

// walkPointedTo visits the device functions whose addresses a module takes. An earlier launch may have left any of them in memory.
func walkPointedTo(m *syntax.Module, visit func(*syntax.Operand)) {
	functions := func(o *syntax.Operand) {
		if o.Kind == syntax.FuncRef && !o.Func.Entry {
			visit(o)
		}
	}
	for _, v := range m.Variables {
		if v.Init != nil {
			v.Init.Walk(functions)
		}
	}
	for _, f := range m.Functions {
		for pc := range f.Code {
			for i := 0; i < len(f.Code[pc].Operands) && f.Code[pc].Op != "call"; i++ {
				f.Code[pc].Operands[i].Walk(functions)
			}
		}
	}
}
