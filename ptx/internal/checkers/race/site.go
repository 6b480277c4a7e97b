package race

import (
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/isa"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/syntax"
)

// class is what decides whether two accesses conflict.
type class uint16

const (
	writes class = 1 << iota
	atomic
	strong      // it may meet another strong access
	blockScoped // but only within its block
	volatile
	data       // a volatile load whose value decides nothing, so it is no flag and needs ordering
	collective // the warp makes it as one, in step with all its lanes
	observes   // what the thread does next comes after the strong writes that it has seen here
	unseen     // an mbarrier's own bytes
	transient  // a wgmma's read, which package inflight follows to its end
)

// conflicts reports whether two accesses to one byte race unless something orders them.
func (c class) conflicts(other class, sameBlock bool) bool {
	either, both := c|other, c&other
	return either&writes != 0 && (both&strong == 0 || either&blockScoped != 0 && !sameBlock || both&volatile != 0 && either&data != 0)
}

// site is one memory operand of one instruction.
type site struct {
	id          uint32
	instruction *syntax.Instruction
	of          *sim.Site
	class       class
	// synchronises is set if it can release or acquire. Code from before PTX had a memory model
	// fences only the writer, so any strong read acquires unless it says .relaxed.
	synchronises, acquires bool
	sibling                *site // of the same instruction
}

func (s *site) verb() string {
	switch {
	case s.class&unseen != 0:
		return "uses the mbarrier in"
	case s.class&atomic != 0:
		return "atomically updates"
	case s.class&writes != 0:
		return "writes"
	}
	return "reads"
}

type function struct {
	of    *sim.Function
	sites []*site // by PC
	uses  []use   // by register
}

type sites struct {
	list      []*site
	functions map[*sim.Function]*function
	current   *function
}

func (t *sites) site(x *sim.Exec, a *sim.Access) *site {
	if fn := x.Frame.Function; t.current == nil || t.current.of != fn {
		if t.functions == nil {
			t.functions = map[*sim.Function]*function{}
		}
		if t.functions[fn] == nil {
			t.functions[fn] = &function{fn, make([]*site, len(fn.Code)), usesOf(fn.Function)}
		}
		t.current = t.functions[fn]
	}
	first := &t.current.sites[x.PC]
	for s := *first; s != nil; s = s.sibling {
		if s.of == a.Site {
			return s
		}
	}
	*first = &site{id: uint32(len(t.list)), instruction: x.Instruction(), of: a.Site, sibling: *first}
	(*first).classify(t.current.uses)
	t.list = append(t.list, *first)
	return *first
}

func (s *site) classify(uses []use) {
	in, of := s.instruction, s.of
	var result use
	isa.Describe(in.Mnemonic).EachRegister(in, func(o *syntax.Operand, access isa.Access) {
		if access&isa.Write != 0 {
			result |= uses[o.Reg]
		}
	})
	ordinary := !in.Has("async") && (in.Op == "ld" || in.Op == "st" || in.Op == "atom" || in.Op == "red")
	isStrong := of.Order != sim.Weak
	for flag, holds := range map[class]bool{
		writes: of.Kind != sim.Load,
		atomic: of.Kind == sim.Atomic,
		// The load that starts a compare-and-swap loop is only a guess, which the cas then checks.
		strong:      isStrong || in.Op == "ld" && result&compared != 0,
		blockScoped: isStrong && of.Scope == sim.BlockScope,
		volatile:    of.Order == sim.Volatile,
		data:        of.Order == sim.Volatile && of.Kind == sim.Load && result&(decides|compared) == 0,
		collective:  in.Op == "ldmatrix" || in.Op == "stmatrix" || in.Op == "wmma" || in.Op == "wgmma" || in.Has("cp_fenceproxy"),
		observes:    ordinary && isStrong && result&(decides|compared) != 0,
		unseen:      isStrong && !ordinary && !of.Async,
		transient:   in.Op == "wgmma",
	} {
		if holds {
			s.class |= flag
		}
	}
	s.synchronises = ordinary && isStrong && s.class&data == 0
	s.acquires = !in.Has("relaxed") && !in.Has("release")
}

// use is what may become of a register's value.
type use uint8

const (
	decides  use = 1 << iota // it reaches a guard, or leaves for where it cannot be followed
	compared                 // it is what a cas expects to find
)

// usesOf follows values back from guards and from cas, whatever the order of the instructions.
func usesOf(fn *syntax.Function) []use {
	uses, definitions := make([]use, len(fn.Registers)), make([][]*syntax.Instruction, len(fn.Registers))
	var pending []int32
	mark := func(o *syntax.Operand, u use) {
		if o != nil && o.Kind == syntax.Reg && uses[o.Reg]&u != u {
			uses[o.Reg] |= u
			pending = append(pending, o.Reg)
		}
	}
	infos := map[*syntax.Mnemonic]isa.Info{}
	for i := range fn.Code {
		in := &fn.Code[i]
		info, known := infos[in.Mnemonic]
		if !known {
			info = isa.Describe(in.Mnemonic)
			infos[in.Mnemonic] = info
		}
		escapes := in.Op == "call" || in.Op == "brx" || in.Op == "st" && (in.Space() == syntax.Param || in.Space() == syntax.Local)
		info.EachRegister(in, func(o *syntax.Operand, access isa.Access) {
			if access&isa.Write != 0 && !info.Flags.Has(isa.ReadsMemory) {
				definitions[o.Reg] = append(definitions[o.Reg], in)
			} else if o == in.Guard || escapes {
				mark(o, decides)
			}
		})
		if in.Op == "atom" && in.Has("cas") && len(in.Operands) > 2 {
			mark(&in.Operands[2], compared)
		}
		if in.Op == "call" {
			mark(expectedByCall(fn.Code[:i+1]), compared)
		}
	}
	for len(pending) > 0 {
		reg := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, in := range definitions[reg] {
			u := uses[reg]
			if in.Op != "mov" && in.Op != "cvt" {
				u &^= compared
			}
			infos[in.Mnemonic].EachRegister(in, func(o *syntax.Operand, access isa.Access) {
				if access&isa.Read != 0 {
					mark(o, u)
				}
			})
		}
	}
	return uses
}

// expectedByCall returns what the last instruction passes to atomicCAS as the value to expect, or
// nil. A debug build does not inline it.
func expectedByCall(code []syntax.Instruction) *syntax.Operand {
	call := code[len(code)-1].CallSite()
	if call.Target == nil || len(call.Args) != 3 || !strings.Contains(call.Target.Name, "tomicCAS") {
		return nil
	}
	for i := len(code) - 2; i >= 0 && code[i].Op != "call"; i-- {
		if in := &code[i]; in.Op == "st" && len(in.Operands) == 2 && in.Operands[0].Var == call.Args[1].Var {
			return &in.Operands[1]
		}
	}
	return nil
}
