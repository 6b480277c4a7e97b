package race

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// class is what decides whether two accesses conflict.
type class uint16

const (
	writes class = 1 << iota
	atomic
	strong        // it does not race with another strong access
	blockScoped   // unless that comes from another block
	clusterScoped // or from another cluster
	volatile
	data       // a volatile load whose value decides nothing, so it is no flag and needs ordering
	collective // the warp makes it as one, in step with all its lanes
	observes   // what the thread does next comes after the strong writes that it has seen here
	unseen     // an mbarrier's own bytes
	generic    // a write that is not made through a proxy
	transient  // a tensor core's read, which package inflight or tensormemory follows to its end
)

// isStore is true for a write that is no atomic operation.
func (c class) isStore() bool { return c&(writes|atomic) == writes }

// site is one memory operand of one instruction.
type site struct {
	id                     uint32
	function               *ir.Function
	pc                     int32
	instruction            *ir.Instruction
	via                    *syntax.Instruction // as in finding.Event
	of                     *sim.Site
	class                  class
	ownUse, use            use   // of its result: within its function, and in the callers too
	proxy                  layer // see proxyOf
	synchronises, acquires bool  // it can release or observe; it knows at once what it observes
	manner                 manner
	ledger                 *ledger // the last one of global memory that it used
	sibling                *site   // of the same instruction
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
	uses  []use   // of the result, by PC
}

type sites struct {
	list      []*site
	functions map[*sim.Function]*function
	current   *function
}

func (t *sites) function(fn *sim.Function) *function {
	if t.functions == nil {
		t.functions = map[*sim.Function]*function{}
	}
	if t.functions[fn] == nil {
		t.functions[fn] = &function{fn, make([]*site, len(fn.Code)), usesOf(fn.Decoded)}
	}
	return t.functions[fn]
}

func (t *sites) site(x *sim.Exec, a *sim.Access) *site {
	if fn := x.Frame.Function; t.current == nil || t.current.of != fn {
		t.current = t.function(fn)
	}
	first := &t.current.sites[x.PC]
	var via *syntax.Instruction
	if a.Order != sim.Weak {
		via = finding.Via(x.Frame, x.PC)
	}
	for s := *first; s != nil; s = s.sibling {
		if s.of == a.Site && s.via == via && (s.ownUse&returned == 0 || a.Order == sim.Weak || s.use == t.throughCallers(x.Frame, s.ownUse)) {
			return s
		}
	}
	s := &site{id: uint32(len(t.list)), function: x.Frame.Function.Decoded, pc: x.PC, instruction: x.Decoded(), via: via, of: a.Site, sibling: *first}
	s.ownUse = t.current.uses[x.PC]
	s.use = t.throughCallers(x.Frame, s.ownUse)
	s.proxy = proxyOf(s.instruction, a)
	s.classify(x.Device.Module().SM(), a.Owner == nil)
	s.manner = mannerOf(s)
	*first, t.list = s, append(t.list, s)
	return s
}

func (s *site) classify(target int, inGlobal bool) {
	in, of, result := s.instruction, s.of, s.use
	ordinary := in.Op.In(op.Ld, op.St, op.Atom, op.Red)
	isFlag := result&(decides|compared) != 0 || inGlobal && result&shared != 0
	isStrong := of.Order != sim.Weak
	for flag, holds := range map[class]bool{
		writes: of.Kind != sim.Load,
		atomic: of.Kind == sim.Atomic,
		// The load that starts a compare-and-swap loop is only a guess, which the cas then checks.
		strong:        isStrong || in.Op == op.Ld && result&compared != 0,
		blockScoped:   isStrong && of.Scope == sim.BlockScope,
		clusterScoped: isStrong && of.Scope == sim.ClusterScope,
		generic:       of.Kind != sim.Load && s.proxy == ordered && (ordinary || !isStrong) && in.Root != op.Mbarrier,
		volatile:      of.Order == sim.Volatile,
		data:          of.Order == sim.Volatile && of.Kind == sim.Load && !isFlag,
		collective:    in.Root.In(op.Ldmatrix, op.Stmatrix, op.Wmma, op.Wgmma) || in.Op == op.TensormapCpFenceproxy,
		observes:      ordinary && isStrong && (result&(decides|compared) != 0 || result&announced != 0 && of.Kind == sim.Atomic),
		unseen:        isStrong && !ordinary && !of.Async,
		transient:     in.Root == op.Wgmma || in.Op.In(op.Tcgen05Mma, op.Tcgen05Cp),
	} {
		if holds {
			s.class |= flag
		}
	}
	s.synchronises = ordinary && isStrong && s.class&data == 0
	// The memory model begins with sm_70. Code for earlier GPUs fences only the writer.
	s.acquires = acquires(of.Order) || target < 70
}
