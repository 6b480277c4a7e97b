package verify

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/gpu/internal/standalone"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// influences is a graph of what can affect what, among the instructions that ran, their registers
// and the memory that they touched. It ignores order, so it errs towards finding an influence.
type influences struct {
	next map[any][]any
}

type register struct {
	function *syntax.Function
	index    int32
}

// control stands for which of a function's instructions run.
type control struct{ function *syntax.Function }

// boundary stands for what passes into and out of calls.
type boundary struct{}

// sources lists, for each cause, the instructions where it arises.
type sources map[Cause][]*syntax.Instruction

// addFindings adds the mistakes that the checkers found, whose kinds have the names of causes.
func (s sources) addFindings(entries []*finding.Entry) {
	for _, entry := range entries {
		cause := Cause(entry.Key.Kind)
		s[cause] = append(s[cause], entry.Key.At)
		if cause == Race && entry.Key.Other != nil {
			s[cause] = append(s[cause], entry.Key.Other)
		}
	}
}

// followInfluences returns the graph of a traced run, and where PTX leaves a result open in it.
func followInfluences(m *syntax.Module, t *trace) (influences, sources) {
	g, found, table := influences{map[any][]any{}}, sources{}, isa.DescribeAll(m)
	for _, f := range m.Functions {
		products := productRegisters(f)
		for i := range f.Code {
			if in := &f.Code[i]; t.executed[in] {
				g.addInstruction(f, in, table[in.ID])
				if cause := causeAt(in, table[in.ID], products); cause != "" {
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

func (g influences) addInstruction(f *syntax.Function, in *syntax.Instruction, info isa.Info) {
	g.add(control{f}, in)
	if info.Flags.Has(isa.EndsBlock) {
		g.add(in, control{f})
	}
	info.EachRegister(in, func(o *syntax.Operand, access isa.Access) {
		if access&isa.Read != 0 {
			g.add(register{f, o.Reg}, in)
		}
		if access&isa.Write != 0 {
			g.add(in, register{f, o.Reg})
		}
		if int(o.Reg) < len(f.Params)+len(f.Returns) && f.Registers[o.Reg].Decl.Span.Start < f.BodySpan.Start {
			g.both(register{f, o.Reg}, boundary{})
		}
	})
	if info.Flags.Has(isa.Calls) {
		g.both(in, boundary{})
	}
	if in.Space() == syntax.Param && !isKernelParameter(f, in) {
		if in.Op == "st" {
			g.add(in, boundary{})
		} else {
			g.add(boundary{}, in)
		}
	}
}

func isKernelParameter(f *syntax.Function, in *syntax.Instruction) bool {
	return f.Entry && slices.ContainsFunc(in.Operands, func(o syntax.Operand) bool {
		return o.Kind == syntax.Address && (o.Base == syntax.Reg || slices.Contains(f.Params, o.Var))
	})
}

// reach maps everything that the origins can affect to the nearest of them.
func (g influences) reach(origins []*syntax.Instruction) map[any]*syntax.Instruction {
	reached := map[any]*syntax.Instruction{}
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

// productRegisters returns the registers that can hold a product which ptxas is free to fuse.
func productRegisters(f *syntax.Function) map[int32]bool {
	products := map[int32]bool{}
	for i := range f.Code {
		in := &f.Code[i]
		copied := (in.Op == "mov" || in.Op == "neg") && readsAny(in, products)
		if (copied || in.Op == "mul" && standalone.MayFuse(in.Mnemonic)) && len(in.Operands) > 0 && in.Operands[0].Kind == syntax.Reg {
			products[in.Operands[0].Reg] = true
		}
	}
	return products
}

func readsAny(in *syntax.Instruction, registers map[int32]bool) bool {
	return len(in.Operands) > 1 && slices.ContainsFunc(in.Operands[1:], func(o syntax.Operand) bool {
		return o.Kind == syntax.Reg && registers[o.Reg]
	})
}

var machineRegisters = []string{"%clock", "%globaltimer", "%smid", "%nsmid", "%warpid", "%nwarpid", "%gridid", "%pm"}

func readsMachineState(in *syntax.Instruction) bool {
	return in.Op == "activemask" || slices.ContainsFunc(in.Operands, func(o syntax.Operand) bool {
		return o.Kind == syntax.Special && slices.ContainsFunc(machineRegisters, func(prefix string) bool { return strings.HasPrefix(o.Name, prefix) })
	})
}

func causeAt(in *syntax.Instruction, info isa.Info, products map[int32]bool) Cause {
	isFloat := in.Type().Class() == syntax.Float
	switch {
	case info.Flags.Has(isa.Approximate), isFloat && (info.Category == isa.Texture || info.Category == isa.Tensor && info.Flags&(isa.ReadsMemory|isa.WritesMemory) == 0):
		return Approximate
	case in.Op != "mul" && standalone.MayFuse(in.Mnemonic) && readsAny(in, products):
		return Fusion
	case info.Flags.Has(isa.Atomic) && isFloat && in.Has("add"):
		return FloatSum
	case info.Flags.Has(isa.Atomic):
		return AtomicOrder
	case readsMachineState(in):
		return MachineState
	}
	return ""
}
