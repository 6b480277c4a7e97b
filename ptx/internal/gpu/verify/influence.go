package verify

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// influences is a graph of what can affect what, among the instructions that ran, their registers
// and the memory that they touched. It ignores order, so it errs towards finding an influence.
type influences struct {
	next map[any][]any
}

type register struct {
	function *ir.Function
	index    int32
}

// control stands for which of a function's instructions run.
type control struct{ function *ir.Function }

// boundary stands for what passes into and out of calls.
type boundary struct{}

// sources lists, for each cause, the instructions where it arises.
type sources map[Cause][]*ir.Instruction

// addFindings adds the mistakes that the checkers found, whose kinds have the names of causes.
func (s sources) addFindings(entries []*finding.Entry, t *trace) {
	for _, entry := range entries {
		cause := Cause(entry.Key.Kind)
		s[cause] = append(s[cause], t.executed[entry.Key.At])
		if cause == Race && entry.Key.Other != nil {
			s[cause] = append(s[cause], t.executed[entry.Key.Other])
		}
	}
}

// followInfluences returns the graph of a traced run, and where PTX leaves a result open in it.
func followInfluences(m *ir.Module, t *trace) (influences, sources) {
	g, found := influences{map[any][]any{}}, sources{}
	for _, source := range m.Functions {
		f := m.Decode(source)
		for i := range f.Code {
			if in := &f.Code[i]; t.executed[in.Instruction] != nil {
				g.addInstruction(f, in)
				if cause := causeAt(f, int32(i)); cause != "" {
					found[cause] = append(found[cause], in)
				}
			}
		}
		for _, v := range slices.Concat(f.Params, f.Returns) {
			if !f.Entry {
				g.both(boundary{}, v)
			}
		}
	}
	for touched := range t.touches {
		if touched.kind != sim.Store {
			g.add(touched.memory, touched.instruction)
		}
		if touched.kind != sim.Load {
			g.add(touched.instruction, touched.memory)
		}
	}
	return g, found
}

func (g influences) add(from, to any) { g.next[from] = append(g.next[from], to) }

func (g influences) both(a, b any) {
	g.add(a, b)
	g.add(b, a)
}

func (g influences) addInstruction(f *ir.Function, in *ir.Instruction) {
	g.add(control{f}, in)
	if in.Flags.Has(isa.EndsBlock) {
		g.add(in, control{f})
	}
	for _, reg := range in.Uses {
		g.add(register{f, reg}, in)
	}
	for _, reg := range in.Defs {
		g.add(in, register{f, reg})
	}
	for _, reg := range slices.Concat(in.Uses, in.Defs) {
		if reg != f.Carry() && f.Registers[reg].Decl.Span.Start < f.BodySpan.Start {
			g.both(register{f, reg}, boundary{})
		}
	}
	if in.Flags.Has(isa.Calls) {
		g.both(in, boundary{})
	}
	if in.Space == syntax.Param && !isKernelParameter(f, in) {
		if in.Op == op.St {
			g.add(in, boundary{})
		} else {
			g.add(boundary{}, in)
		}
	}
}

func isKernelParameter(f *ir.Function, in *ir.Instruction) bool {
	return f.Entry && slices.ContainsFunc(in.Operands, func(o syntax.Operand) bool {
		return o.Kind == syntax.Address && (o.Base == syntax.Reg || slices.Contains(f.Params, o.Var))
	})
}

// reach maps everything that the origins can affect to the nearest of them.
func (g influences) reach(origins []*ir.Instruction) map[any]*ir.Instruction {
	reached := map[any]*ir.Instruction{}
	var queue []any
	for _, origin := range origins {
		reached[origin], queue = origin, append(queue, origin)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, next := range g.next[queue[0]] {
			if reached[next] == nil {
				reached[next], queue = reached[queue[0]], append(queue, next)
			}
		}
	}
	return reached
}

var machineRegisters = []string{"%clock", "%globaltimer", "%smid", "%nsmid", "%warpid", "%nwarpid", "%gridid", "%pm"}

func readsMachineState(in *ir.Instruction) bool {
	return in.Op == op.Activemask || slices.ContainsFunc(in.Operands, func(o syntax.Operand) bool {
		return o.Kind == syntax.Special && slices.ContainsFunc(machineRegisters, func(prefix string) bool { return strings.HasPrefix(o.Name, prefix) })
	})
}

func causeAt(f *ir.Function, i int32) Cause {
	in := &f.Code[i]
	isFloat := in.Type().Class() == syntax.Float
	switch {
	case isFloat && (in.Category == isa.Texture || in.Category == isa.Tensor && in.Flags&(isa.ReadsMemory|isa.WritesMemory) == 0):
		return Approximate
	case f.Fusions().Unsure[i]:
		return Fusion
	case in.Flags.Has(isa.Atomic) && isFloat && in.Has(mod.Add):
		return FloatSum
	case in.Flags.Has(isa.Atomic):
		return AtomicOrder
	case readsMachineState(in):
		return MachineState
	}
	return ""
}
