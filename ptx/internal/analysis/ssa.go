package analysis

// PTX reuses a register wherever paths meet, so "the value of %r5" has no one answer. Single-assignment form
// gives each write a number and each meeting of writes a phi, after which every other analysis can follow an
// operand straight to what made it. Phis go on dominance frontiers, as Cytron does, and only where the register
// is live. Values are numbered down the dominator tree, so that outside loops operands come before their users.

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
)

type valueKind uint8

const (
	entryValue   valueKind = iota // what a register holds before any write; its number is the register's
	headValue                     // an instruction with its first result, if any; args are all that it reads
	siblingValue                  // a further result; args is the head
	mergeValue                    // a register after a guarded write; args are guard, new and old
	phiValue                      // args are one value for each block in from
)

type value struct {
	kind    valueKind
	reg     int32 // or none
	instr   int32 // or none
	block   int32
	shadows int32 // the value that the register held before
	args    []int32
	from    []int32
}

type ssa struct {
	values []value
	head   []int32   // by instruction; none if it is unreachable
	phis   [][]int32 // by block
	spans  []span    // by block
	users  [][]int32 // by value
	origin []int32   // by value: the value that it is a plain copy of, or itself
}

// span is the values of a block, first to end, and where those of the blocks that it dominates end.
type span struct{ first, end, scopeEnd int32 }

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

func (f *Function) placePhis() [][]value {
	g, l := f.graph, f.live
	writers := make([][]int32, len(l.crossing))
	for _, block := range g.Order {
		l.written[block].each(func(at int32) { writers[at] = append(writers[at], block) })
	}
	frontiers, phis := dominanceFrontiers(g), make([][]value, len(g.Blocks))
	seen := filled(len(g.Blocks), int32(none))
	for at, work := range writers {
		reg := l.crossing[at]
		for len(work) > 0 {
			frontier := frontiers[work[len(work)-1]]
			work = work[:len(work)-1]
			for _, block := range frontier {
				if seen[block] != reg && l.liveIn(block, reg) {
					seen[block] = reg
					phis[block] = append(phis[block], value{kind: phiValue, reg: reg, instr: none, block: block})
					work = append(work, block)
				}
			}
		}
	}
	return phis
}

type ssaBuilder struct {
	*Function
	*ssa
	current []int32 // by register
	pending [][]value
	arena   []int32
	writes  []int32
}

func (f *Function) buildSSA() *ssa {
	g, registers := f.graph, f.carry()+1
	s := &ssa{
		values: make([]value, registers, int(registers)+len(f.code)*5/4), head: filled(len(f.code), int32(none)),
		phis: make([][]int32, len(g.Blocks)), spans: make([]span, len(g.Blocks)),
	}
	b := ssaBuilder{Function: f, ssa: s, current: make([]int32, registers), pending: f.placePhis()}
	for reg := range registers {
		s.values[reg], b.current[reg] = value{reg: reg, instr: none, shadows: reg}, reg
	}
	children := make([][]int32, len(g.Blocks))
	for _, block := range slices.Backward(g.Order[1:]) {
		children[g.Dom.Parent[block]] = append(children[g.Dom.Parent[block]], block)
	}
	b.feedPhis(none, 0)
	for stack := []int32{0}; len(stack) > 0; {
		block := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; block < 0 {
			b.leave(^block)
			continue
		}
		b.enter(block)
		stack = append(append(stack, ^block), children[block]...)
	}
	for block, phis := range s.phis {
		for k, v := range phis {
			s.values[v].args, s.values[v].from = b.pending[block][k].args, b.pending[block][k].from
		}
	}
	s.link(f.code)
	return s
}

func (b *ssaBuilder) define(v value) int32 {
	id := int32(len(b.values))
	if v.reg != none {
		v.shadows, b.current[v.reg] = b.current[v.reg], id
	}
	b.values = append(b.values, v)
	return id
}

func (b *ssaBuilder) feedPhis(from, to int32) {
	for k := range b.pending[to] {
		phi := &b.pending[to][k]
		phi.args, phi.from = append(phi.args, b.current[phi.reg]), append(phi.from, from)
	}
}

func (b *ssaBuilder) enter(block int32) {
	first := int32(len(b.values))
	for _, phi := range b.pending[block] {
		b.phis[block] = append(b.phis[block], b.define(phi))
	}
	for i := b.graph.Blocks[block].Start; i < b.graph.Blocks[block].End; i++ {
		b.instruction(block, i)
	}
	b.spans[block] = span{first: first, end: int32(len(b.values))}
	for _, e := range b.graph.Blocks[block].Succs {
		b.feedPhis(block, e.To)
	}
}

func (b *ssaBuilder) leave(block int32) {
	b.spans[block].scopeEnd = int32(len(b.values))
	for v := b.spans[block].end - 1; v >= b.spans[block].first; v-- {
		if reg := b.values[v].reg; reg != none {
			b.current[reg] = b.values[v].shadows
		}
	}
}

func (b *ssaBuilder) instruction(block, i int32) {
	start := len(b.arena)
	b.writes = b.writes[:0]
	b.eachRegister(i, func(reg int32, access isa.Access) {
		if access&isa.Read != 0 {
			b.arena = append(b.arena, b.current[reg])
		}
		if access&isa.Write != 0 {
			b.writes = append(b.writes, reg)
		}
	})
	head := value{kind: headValue, reg: none, instr: i, block: block, args: slices.Clip(b.arena[start:])}
	if len(b.writes) > 0 {
		head.reg = b.writes[0]
	}
	id := b.define(head)
	b.head[i] = id
	for k := 1; k < len(b.writes); k++ {
		b.define(value{kind: siblingValue, reg: b.writes[k], instr: i, block: block, args: []int32{id}})
	}
	if guard := b.code[i].Guard; guard != nil {
		condition := id // an undeclared guard has no value; the instruction itself is then unknown
		if guard.Kind == syntax.Reg {
			condition = head.args[0]
		}
		for k, reg := range b.writes {
			written := id + int32(k)
			b.define(value{kind: mergeValue, reg: reg, instr: i, block: block, args: []int32{condition, written, b.values[written].shadows}})
		}
	}
}

// link finds each value's users and origin.
func (s *ssa) link(code []syntax.Instruction) {
	counts, total := make([]int32, len(s.values)), 0
	for v := range s.values {
		for _, arg := range s.values[v].args {
			counts[arg]++
			total++
		}
	}
	arena := make([]int32, total)
	s.users, s.origin = make([][]int32, len(s.values)), make([]int32, len(s.values))
	for v, count := range counts {
		s.users[v], arena = arena[:0:count], arena[count:]
	}
	for v := range int32(len(s.values)) {
		val := &s.values[v]
		for _, arg := range val.args {
			s.users[arg] = append(s.users[arg], v)
		}
		s.origin[v] = v
		if val.kind == headValue && isCopy(&code[val.instr]) {
			s.origin[v] = s.origin[val.args[len(val.args)-1]]
		}
	}
}

func isCopy(in *syntax.Instruction) bool {
	return in.Op == "mov" && len(in.Operands) == 2 && isPlainRegister(&in.Operands[0]) && isPlainRegister(&in.Operands[1])
}

func isPlainRegister(o *syntax.Operand) bool {
	return o.Kind == syntax.Reg && o.Selector == "" && !o.Not && !o.Minus && o.Value == 0 && (o.Var == nil || o.Var.Vector == 0)
}

// results returns the values that instruction i computes, before any guard is considered.
func (s *ssa) results(i int32) []int32 {
	head := s.head[i]
	if head == none || s.values[head].reg == none {
		return nil
	}
	results := []int32{head}
	for v := head + 1; int(v) < len(s.values) && s.values[v].kind == siblingValue; v++ {
		results = append(results, v)
	}
	return results
}

// read returns the value that the instruction of head finds in a register operand or an address's base, or none.
func (s *ssa) read(head int32, o *syntax.Operand) int32 {
	if o != nil && o.UsesRegister() {
		for _, arg := range s.values[head].args {
			if s.values[arg].reg == o.Reg {
				return arg
			}
		}
	}
	return none
}
