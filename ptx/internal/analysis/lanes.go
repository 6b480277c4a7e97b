package analysis

// One fixed point gives every value a pattern, and both divergence and strides are read from it. It starts
// from the hope that nothing varies and gives way only to evidence, which is what lets a loop counter stay uniform.
// Without a known block shape no offset can be written down, so whatever touches threadIdx simply varies.

import (
	"math/bits"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

// patternBudget bounds the per-thread offsets that one function may compute.
const patternBudget = 1 << 21

type lanes struct {
	*Function
	patterns
	size    [3]int
	of      []pattern
	cause   []int32 // by value: the operand or branch that first made it vary, or none for a source
	sources []int32 // by value: one more than the end of its chain of causes, once asked
	changes []uint8
	dirty   bitset
	split   splits
	locals  bool // a generic address may point into local memory
}

func (f *Function) solveLanes(size [3]int) *lanes {
	n := len(f.values)
	l := &lanes{
		Function: f, patterns: patterns{threads: size[0] * size[1] * size[2], budget: patternBudget}, size: size,
		of: make([]pattern, n), cause: filled(n, int32(none)), sources: make([]int32, n), changes: make([]uint8, n), dirty: bitsets(1, n)[0], split: newSplits(f),
	}
	l.locals = !f.fn.Entry || slices.ContainsFunc(f.fn.Locals, func(v *syntax.Variable) bool { return v.Space == syntax.Local })
	for v := range int32(n) {
		l.dirty.add(v)
	}
	for again := true; again; {
		again = false
		for w := range l.dirty {
			for l.dirty[w] != 0 {
				v := int32(w<<6 + bits.TrailingZeros64(l.dirty[w]))
				l.dirty.remove(v)
				l.update(v)
				again = true
			}
		}
	}
	return l
}

func (l *lanes) update(v int32) {
	old, p := l.of[v], l.evaluate(v)
	if l.values[v].kind == phiValue {
		p = l.meet(old, p)
		if l.changes[v] > 3 && p.state == regular && !p.equal(old) {
			p.align = 0
		}
	}
	if old.state == irregular || p.equal(old) {
		return
	}
	if !p.uniform() && (old.state == unvisited || old.uniform()) {
		l.cause[v] = l.findCause(v)
		if l.isBranch(v) {
			l.diverge(v)
		}
	}
	l.of[v] = p
	l.changes[v]++
	for _, user := range l.users[v] {
		l.dirty.add(user)
	}
}

// isBranch reports whether a value is the head of an instruction that chooses between ways on.
func (f *Function) isBranch(v int32) bool {
	val := &f.values[v]
	return val.kind == headValue && f.info(val.instr).Flags.Has(isa.EndsBlock) && (f.code[val.instr].Guard != nil || f.code[val.instr].Op == "brx")
}

func (l *lanes) findCause(v int32) int32 {
	cause := int32(none)
	for _, arg := range l.values[v].args {
		// Without a shape, threadIdx.y varies too; the better explanation is what would vary under a likely one.
		if p := l.of[arg]; p.state != unvisited && !p.uniform() && (cause == none || l.threads == 0 && l.likely().of[cause].uniform()) {
			cause = arg
		}
	}
	if val := &l.values[v]; cause != none && val.kind == headValue && val.reg != none && l.info(val.instr).Flags.Has(isa.ReadsMemory|isa.Calls) {
		return none // the data decides, more than where it came from
	}
	if cause != none {
		return cause
	}
	for _, arg := range l.values[v].args {
		if branch, late := l.split.late[use{v, arg}]; late {
			return branch
		}
	}
	if l.values[v].kind == phiValue {
		return l.split.joins[l.values[v].block]
	}
	return none
}

// seen returns the pattern of arg as user finds it.
func (l *lanes) seen(user, arg int32) pattern {
	if len(l.split.late) > 0 && !l.of[arg].known() {
		if _, late := l.split.late[use{user, arg}]; late {
			return anyPattern
		}
	}
	return l.of[arg]
}

func (l *lanes) evaluate(v int32) pattern {
	switch val := &l.values[v]; val.kind {
	case headValue:
		return l.instruction(v)
	case siblingValue:
		if l.of[val.args[0]].uniform() {
			return uniformPattern(0)
		}
	case mergeValue:
		return l.choose(v, val.args[1:], l.seen(v, val.args[0]).uniform())
	case phiValue:
		return l.choose(v, val.args, l.split.joins[val.block] == none)
	}
	return anyPattern
}

// choose returns the pattern of a value that is one of several, given whether all lanes choose alike.
func (l *lanes) choose(v int32, options []int32, alike bool) pattern {
	var p pattern
	sameValue := true
	for _, option := range options {
		q := l.seen(v, option)
		sameValue = sameValue && l.origin[option] == l.origin[options[0]]
		if !alike && !sameValue && p.state != unvisited && q.state != unvisited && (!q.known() || !p.equal(q)) {
			return anyPattern
		}
		p = l.meet(p, q)
	}
	return p
}

// operand returns the pattern of a source operand or an address.
func (l *lanes) operand(v int32, o *syntax.Operand) pattern {
	kind := o.Kind
	if kind == syntax.Address {
		kind = o.Base
	}
	switch kind {
	case syntax.Reg:
		arg := l.read(v, o)
		if arg == none {
			return anyPattern
		}
		p := l.seen(v, arg)
		p.base += int64(o.Value)
		return p
	case syntax.Int, syntax.Float32, syntax.Float64:
		return constantPattern(int64(o.Value))
	case syntax.Special:
		return l.special(o)
	case syntax.Symbol:
		p := uniformPattern(bits.TrailingZeros64(uint64(o.Var.Alignment())))
		p.base = int64(o.Value)
		return p
	case syntax.Undeclared:
		return anyPattern
	}
	for i := range o.Items {
		if !l.operand(v, &o.Items[i]).uniform() {
			return anyPattern
		}
	}
	return uniformPattern(0)
}

func (l *lanes) special(o *syntax.Operand) pattern {
	axis := slices.Index([]string{"x", "y", "z"}, o.Selector)
	switch o.Name {
	case "WARP_SZ":
		return constantPattern(warpSize)
	case "%tid":
		if l.threads > 0 && axis >= 0 {
			step := [3]int{1, l.size[0], l.size[0] * l.size[1]}[axis]
			return l.tabulate(constantPattern(0), func(t int) int64 { return int64(t / step % l.size[axis]) })
		}
	case "%laneid":
		if l.threads > 0 {
			return l.tabulate(constantPattern(0), func(t int) int64 { return int64(t % warpSize) })
		}
	case "%ntid":
		if l.threads > 0 && axis >= 0 {
			return constantPattern(int64(l.size[axis]))
		}
		return uniformPattern(0)
	case "%ctaid", "%nctaid", "%warpid", "%nwarpid", "%smid", "%nsmid", "%gridid", "%clusterid", "%nclusterid", "%cluster_ctaid",
		"%cluster_nctaid", "%cluster_ctarank", "%cluster_nctarank", "%is_explicit_cluster", "%total_smem_size", "%aggr_smem_size",
		"%dynamic_smem_size", "%envreg0", "%envreg1", "%envreg2", "%envreg3":
		return uniformPattern(0)
	}
	return anyPattern
}

func (l *lanes) instruction(v int32) pattern {
	val := &l.values[v]
	in, info := &l.code[val.instr], l.info(val.instr)
	if in.Guard != nil && (in.Guard.Kind != syntax.Reg || val.reg == none && !l.operand(v, in.Guard).uniform()) {
		return anyPattern
	}
	var buffer [4]pattern
	sources, uniform := buffer[:0], true
	for k := range in.Operands {
		if info.Access(in, k)&isa.Read != 0 || in.Operands[k].Selector != "" {
			sources = append(sources, l.operand(v, &in.Operands[k]))
			uniform = uniform && sources[len(sources)-1].uniform()
		}
	}
	if info.Flags.Has(isa.ReadsCarry) {
		uniform = uniform && l.seen(v, val.args[len(val.args)-1]).uniform()
	} else if p := l.arithmetic(v, in, sources); p.state == regular && (p.uniform() || !uniform) {
		return p
	}
	switch {
	case in.Op == "shfl":
		// Every lane reads the same lane if the index is uniform and the warp is not cut into segments.
		uniform = in.Has("idx") && len(sources) > 2 && sources[1].uniform() && sources[2].constant() && sources[2].base == warpSize-1
	case info.Flags.Has(isa.UniformResult):
		uniform = !info.Flags.Has(isa.WarpWide) || !in.Has("sync") || len(sources) > 0 && sources[len(sources)-1].uniform()
	case info.Flags.Has(isa.VaryingResult), info.Flags.Has(isa.ReadsMemory) && l.readsPrivateData(v, in):
		uniform = false
	}
	if !uniform {
		return anyPattern
	}
	return uniformPattern(0)
}

// readsPrivateData reports whether lanes that load from one address may still get different values.
func (l *lanes) readsPrivateData(v int32, in *syntax.Instruction) bool {
	address := addressOperand(in)
	switch in.Space() {
	case syntax.Local:
		return true
	case syntax.Param:
		return !l.fn.Entry || address == nil || !slices.Contains(l.fn.Params, l.root(v, address).variable)
	case syntax.Generic:
		if address != nil && l.locals && slices.Contains([]syntax.Space{syntax.Generic, syntax.Local}, l.root(v, address).space) {
			return true
		}
	}
	// OptiX 6 and earlier dress each ray's own data as global variables.
	return len(l.module.optix()) > 0
}

// arithmetic follows a pattern through an integer instruction with one result.
func (l *lanes) arithmetic(v int32, in *syntax.Instruction, sources []pattern) pattern {
	if len(sources) == 0 || len(sources) != len(in.Operands)-1 || !isPlainRegister(&in.Operands[0]) || in.Has("cc") {
		return anyPattern
	}
	known, plain := true, !in.Has("sat")
	for k, p := range sources {
		o := &in.Operands[k+1]
		known = known && p.known()
		plain = plain && (o.Kind != syntax.Reg || isPlainRegister(o)) && o.Kind != syntax.Vector && o.Kind != syntax.Address
	}
	if plain && (isInteger(in.Type()) || in.Op == "mov") {
		if p := l.linear(v, in, sources); p.state == regular && (p.known() || !known) {
			return p
		}
	}
	if known && in.Type().Class() != syntax.Float && alu.Handles(op.Named(in.Op)) {
		return l.compute(in, sources)
	}
	return anyPattern
}

func (l *lanes) linear(v int32, in *syntax.Instruction, s []pattern) pattern {
	width, signed := in.Type().Bits(), in.Type().Class() == syntax.Signed
	count := func() (int, bool) {
		return int(s[1].base), len(s) == 2 && s[1].constant() && uint64(s[1].base) < uint64(width)
	}
	switch op := in.Op; {
	case len(s) == 1 && op == "mov":
		return s[0]
	case len(s) == 1 && op == "cvta" && !s[0].known():
		return s[0]
	case isIntegerCast(in) && in.Types[1].Bits() <= width:
		return l.widen(s[0], in.Types[1].Bits(), in.Types[1].Class() == syntax.Signed)
	case isIntegerCast(in) && width >= 32:
		return s[0]
	case len(s) == 1 && op == "neg":
		return l.add(constantPattern(0), s[0], -1)
	case len(s) == 1 && op == "not":
		return l.add(constantPattern(-1), s[0], -1)
	case len(s) < 2:
	case op == "add":
		return l.add(s[0], s[1], 1)
	case op == "sub":
		return l.add(s[0], s[1], -1)
	case (op == "mul" || op == "mad" && len(s) == 3) && !in.Has("hi"):
		a, b := s[0], s[1]
		if in.Has("wide") {
			a, b = l.widen(a, width, signed), l.widen(b, width, signed)
		}
		product := l.multiply(a, b, [2]int32{l.read(v, &in.Operands[1]), l.read(v, &in.Operands[2])})
		if op == "mad" {
			return l.add(product, s[2], 1)
		}
		return product
	case op == "shl":
		if n, ok := count(); ok {
			return l.multiply(s[0], constantPattern(1<<n), [2]int32{none, none})
		}
		if s[1].uniform() && !s[0].uniform() {
			return l.multiply(s[0], uniformPattern(0), [2]int32{none, l.read(v, &in.Operands[2])})
		}
	case s[0].known() && s[1].known():
	case op == "setp" && len(s) == 2:
		operator := comparisonOperators[in.OneOf("lt", "le", "gt", "ge", "lo", "ls", "hi", "hs")]
		if operator != "" && (l.comparesAlike(s[0], s[1], operator) || l.comparesAlike(s[1], s[0], mirrored[operator])) {
			return uniformPattern(0)
		}
	case op == "shr":
		if n, ok := count(); ok {
			return l.shiftRight(s[0], n)
		}
	case op == "and" || op == "or" || op == "xor":
		return l.bitwise(op, s[0], s[1])
	case op == "selp" && len(s) == 3 && s[2].uniform():
		return l.meet(s[0], s[1])
	}
	return anyPattern
}

// compute runs an instruction for every thread, all its sources being known.
func (l *lanes) compute(in *syntax.Instruction, sources []pattern) pattern {
	op, err := alu.Decode(ir.Loose(in))
	if err != nil || len(op.Dests) != 1 || len(op.Sources) != len(sources) {
		return anyPattern
	}
	width := max(op.Dests[0].Type.Bits(), 32)
	result := func(thread int) int64 {
		var values alu.Values
		for k, p := range sources {
			values[k] = truncate(uint64(p.at(thread)), min(op.Sources[k].Type.Bits(), 64))
		}
		return signExtend(op.Eval(values)[0], width)
	}
	if !slices.ContainsFunc(sources, func(p pattern) bool { return !p.constant() }) {
		return constantPattern(result(0))
	}
	return l.tabulate(constantPattern(0), result)
}
