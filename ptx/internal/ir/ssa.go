package ir

// PTX reuses a register wherever paths meet, so "the value of %r5" has no one answer. Single-assignment form
// gives each write a number and each meeting of writes a phi, after which a pass can follow an operand straight
// to what made it. Phis go on dominance frontiers, as Cytron does, and only where the register is live.
// Values are numbered down the dominator tree, so that outside loops operands come before their users.

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
)

// ValueKind tells where a value comes from.
type ValueKind uint8

// The kinds of value.
const (
	EntryValue   ValueKind = iota // what a register holds before any write; its number is the register's
	HeadValue                     // an instruction with its first result, if any; Args are the values of its Uses
	SiblingValue                  // a further result; Args is the head
	MergeValue                    // a register after a guarded write; Args are guard, new and old
	PhiValue                      // Args are one value for each block in From
)

// Value is one assignment. Values are known by their index in SSA.Values.
type Value struct {
	Kind    ValueKind
	Reg     int32 // or None
	Instr   int32 // or None
	Block   int32
	Shadows int32 // the value that the register held before
	Args    []int32
	From    []int32 // None for the way into the function
}

// SSA is the single-assignment form of a function's reachable code.
type SSA struct {
	Values []Value
	Head   []int32     // by instruction; None if it is unreachable
	Phis   [][]int32   // by block
	Spans  []ValueSpan // by block
	Users  [][]int32   // by value
	Origin []int32     // by value: the value that it is a plain copy of, or itself

	function *Function
	live     *liveness
}

// ValueSpan is the values of a block, First to End, and where those of the blocks that it dominates end.
type ValueSpan struct{ First, End, ScopeEnd int32 }

// Results returns the values that instruction i computes, one for each of its Defs, before any guard is considered.
func (s *SSA) Results(i int32) (results []int32) {
	if s.Head[i] != None {
		for k := range s.function.Code[i].Defs {
			results = append(results, s.Head[i]+int32(k))
		}
	}
	return results
}

// Read returns the value that the instruction of head finds in a register operand or an address's base, or None.
func (s *SSA) Read(head int32, o *syntax.Operand) int32 {
	if o != nil && o.UsesRegister() {
		for _, arg := range s.Values[head].Args {
			if s.Values[arg].Reg == o.Reg {
				return arg
			}
		}
	}
	return None
}

// dominanceFrontiers returns, by block, the meeting points just beyond what it dominates.
func dominanceFrontiers(g *cfg.Graph) [][]int32 {
	frontiers := make([][]int32, len(g.Blocks))
	for _, block := range g.Order {
		for _, e := range g.Blocks[block].Preds {
			for at := e.From; g.Blocks[e.From].Reachable && at != g.Dom.Parent[block]; at = g.Dom.Parent[at] {
				if n := len(frontiers[at]); n > 0 && frontiers[at][n-1] == block {
					break
				}
				frontiers[at] = append(frontiers[at], block)
			}
		}
	}
	return frontiers
}

func (l *liveness) placePhis() [][]Value {
	g := l.graph
	writers := make([][]int32, len(l.crossing))
	for _, block := range g.Order {
		l.written[block].each(func(at int32) { writers[at] = append(writers[at], block) })
	}
	frontiers, phis := dominanceFrontiers(g), make([][]Value, len(g.Blocks))
	seen := nones(len(g.Blocks))
	for at, work := range writers {
		reg := l.crossing[at]
		for len(work) > 0 {
			frontier := frontiers[work[len(work)-1]]
			work = work[:len(work)-1]
			for _, block := range frontier {
				if seen[block] != reg && l.liveIn(block, reg) {
					seen[block] = reg
					phis[block] = append(phis[block], Value{Kind: PhiValue, Reg: reg, Instr: None, Block: block})
					work = append(work, block)
				}
			}
		}
	}
	return phis
}

type ssaBuilder struct {
	*Function
	*SSA
	current []int32   // by register
	pending [][]Value // by block: its phis, while they gather arguments
	args    []int32   // backs the heads' Args
}

func (f *Function) buildSSA() *SSA {
	live := f.findLiveness()
	if live == nil {
		return nil
	}
	g, registers := f.Graph, f.RegisterCount()
	s := &SSA{
		Values: make([]Value, registers, registers+len(f.Code)*5/4), Head: nones(len(f.Code)),
		Phis: make([][]int32, len(g.Blocks)), Spans: make([]ValueSpan, len(g.Blocks)), function: f, live: live,
	}
	b := ssaBuilder{Function: f, SSA: s, current: make([]int32, registers), pending: live.placePhis()}
	for reg := range int32(registers) {
		s.Values[reg], b.current[reg] = Value{Reg: reg, Instr: None, Shadows: reg}, reg
	}
	children := make([][]int32, len(g.Blocks))
	for _, block := range slices.Backward(g.Order[1:]) {
		children[g.Dom.Parent[block]] = append(children[g.Dom.Parent[block]], block)
	}
	b.feedPhis(None, 0)
	for stack := []int32{0}; len(stack) > 0; { // ^block stands for the way back out of block
		block := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if block < 0 {
			b.leave(^block)
			continue
		}
		b.enter(block)
		stack = append(append(stack, ^block), children[block]...)
	}
	for block, phis := range s.Phis {
		for k, v := range phis {
			s.Values[v].Args, s.Values[v].From = b.pending[block][k].Args, b.pending[block][k].From
		}
	}
	s.link()
	return s
}

func (b *ssaBuilder) define(v Value) int32 {
	id := int32(len(b.Values))
	if v.Reg != None {
		v.Shadows, b.current[v.Reg] = b.current[v.Reg], id
	}
	b.Values = append(b.Values, v)
	return id
}

func (b *ssaBuilder) feedPhis(from, to int32) {
	for k := range b.pending[to] {
		phi := &b.pending[to][k]
		phi.Args, phi.From = append(phi.Args, b.current[phi.Reg]), append(phi.From, from)
	}
}

func (b *ssaBuilder) enter(block int32) {
	first := int32(len(b.Values))
	for _, phi := range b.pending[block] {
		b.Phis[block] = append(b.Phis[block], b.define(phi))
	}
	for i := b.Graph.Blocks[block].Start; i < b.Graph.Blocks[block].End; i++ {
		b.instruction(block, i)
	}
	b.Spans[block] = ValueSpan{First: first, End: int32(len(b.Values))}
	for _, e := range b.Graph.Blocks[block].Succs {
		b.feedPhis(block, e.To)
	}
}

func (b *ssaBuilder) leave(block int32) {
	b.Spans[block].ScopeEnd = int32(len(b.Values))
	for v := b.Spans[block].End - 1; v >= b.Spans[block].First; v-- {
		if reg := b.Values[v].Reg; reg != None {
			b.current[reg] = b.Values[v].Shadows
		}
	}
}

func (b *ssaBuilder) instruction(block, i int32) {
	in, start := &b.Code[i], len(b.args)
	for _, reg := range in.Uses {
		b.args = append(b.args, b.current[reg])
	}
	head := Value{Kind: HeadValue, Reg: None, Instr: i, Block: block, Args: slices.Clip(b.args[start:])}
	if len(in.Defs) > 0 {
		head.Reg = in.Defs[0]
	}
	id := b.define(head)
	b.Head[i] = id
	for k := 1; k < len(in.Defs); k++ {
		b.define(Value{Kind: SiblingValue, Reg: in.Defs[k], Instr: i, Block: block, Args: []int32{id}})
	}
	if in.Guard == nil {
		return
	}
	condition := id // an undeclared guard has no value; the instruction itself is then unknown
	if in.Guard.Kind == syntax.Reg {
		condition = head.Args[0]
	}
	for k, reg := range in.Defs {
		written := id + int32(k)
		b.define(Value{Kind: MergeValue, Reg: reg, Instr: i, Block: block, Args: []int32{condition, written, b.Values[written].Shadows}})
	}
}

// link finds each value's users and origin.
func (s *SSA) link() {
	counts, total := make([]int32, len(s.Values)), 0
	for v := range s.Values {
		for _, arg := range s.Values[v].Args {
			counts[arg]++
			total++
		}
	}
	free := make([]int32, total)
	s.Users, s.Origin = make([][]int32, len(s.Values)), make([]int32, len(s.Values))
	for v, count := range counts {
		s.Users[v], free = free[:0:count], free[count:]
	}
	for v := range int32(len(s.Values)) {
		value := &s.Values[v]
		for _, arg := range value.Args {
			s.Users[arg] = append(s.Users[arg], v)
		}
		s.Origin[v] = v
		if value.Kind == HeadValue && s.function.Code[value.Instr].IsCopy() {
			s.Origin[v] = s.Origin[value.Args[len(value.Args)-1]]
		}
	}
}
