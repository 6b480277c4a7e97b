package analysis

// One fixed point gives every value a pattern, and both divergence and strides are read from it. It starts
// by taking every value as uniform and changes one only when an operand forces it, so a loop counter stays uniform.
// Without a known block shape no offset can be written down, so whatever touches threadIdx simply varies.

import (
	"math/bits"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// patternBudget bounds the per-thread offsets that one function may compute.
const patternBudget = 1 << 21

// Lanes says how each value differs between the lanes of a warp, under one block shape.
type Lanes struct {
	*Function
	patterns
	size    [3]int
	of      []pattern
	Cause   []int32 // by value: the operand or branch that first made it vary, or none for a source
	sources []int32 // by value: the end of its chain of causes, once asked
	lost    []int32 // by irregular value: the first one on its way that had no pattern, or none if a branch is to blame
	changes []uint8
	revisit func(v int32)
	split   splits
	locals  bool // a generic address may point into local memory
}

func (f *Function) solveLanes(size [3]int) *Lanes {
	n := len(f.Values)
	l := &Lanes{
		Function: f, patterns: patterns{threads: size[0] * size[1] * size[2], budget: patternBudget}, size: size,
		of: make([]pattern, n), Cause: nones(n), sources: nones(n), lost: make([]int32, n), changes: make([]uint8, n), split: newSplits(f),
	}
	l.locals = !f.Entry || slices.ContainsFunc(f.Locals, func(v *syntax.Variable) bool { return v.Space == syntax.Local })
	ir.Settle(n, func(v int32, revisit func(int32)) {
		l.revisit = revisit
		l.update(v)
	})
	return l
}

// Uniform reports whether a value is the same in all lanes of a warp; for a branch, whether they go one way.
func (l *Lanes) Uniform(v int32) bool { return l.of[v].uniform() }

// Source follows a varying value's causes to their end. It remembers the answers, so a long chain is walked once.
func (l *Lanes) Source(v int32) int32 {
	var path []int32
	for l.sources[v] == none {
		l.sources[v], path = v, append(path, v)
		if l.Cause[v] != none {
			v = l.Cause[v]
		}
	}
	for _, visited := range path {
		l.sources[visited] = l.sources[v]
	}
	return l.sources[v]
}

func (l *Lanes) update(v int32) {
	old, p := l.of[v], l.evaluate(v)
	if l.Values[v].Kind == ir.PhiValue {
		p = l.meet(old, p)
		if l.changes[v] > 3 && p.state == regular && !p.equal(old) {
			p.align = 0
		}
	}
	if old.state == irregular || p.equal(old) {
		return
	}
	if !p.uniform() && (old.state == unvisited || old.uniform()) {
		l.Cause[v] = l.findCause(v)
		if l.IsBranch(v) {
			l.diverge(v)
		}
	}
	if p.state == irregular {
		l.lost[v] = l.findLoss(v)
	}
	l.of[v] = p
	l.changes[v]++
	for _, user := range l.Users[v] {
		l.revisit(user)
	}
}

// IsBranch reports whether a value is the head of an instruction that chooses between ways on.
func (f *Function) IsBranch(v int32) bool {
	val := &f.Values[v]
	return val.Kind == ir.HeadValue && f.Code[val.Instr].Flags.Has(isa.EndsBlock) && (f.Code[val.Instr].Guard != nil || f.Code[val.Instr].Op == op.Brx)
}

func (l *Lanes) findCause(v int32) int32 {
	cause := int32(none)
	for _, arg := range l.Values[v].Args {
		// Without a shape, threadIdx.y varies too; the better explanation is what would vary under a likely one.
		if p := l.of[arg]; p.state != unvisited && !p.uniform() && (cause == none || l.threads == 0 && l.Likely().of[cause].uniform()) {
			cause = arg
		}
	}
	if val := &l.Values[v]; cause != none && val.Kind == ir.HeadValue && val.Reg != none && l.Code[val.Instr].Flags.Has(isa.ReadsMemory|isa.Calls) {
		return none // a load or call is a source of its own, even if its address varies
	}
	if cause != none {
		return cause
	}
	for _, arg := range l.Values[v].Args {
		if branch, late := l.split.late[use{v, arg}]; late {
			return branch
		}
	}
	if l.Values[v].Kind == ir.PhiValue {
		return l.split.joins[l.Values[v].Block]
	}
	return none
}

func (l *Lanes) findLoss(v int32) int32 {
	val := &l.Values[v]
	at := slices.IndexFunc(val.Args, func(arg int32) bool { return l.of[arg].state == irregular })
	if at < 0 || val.Kind == ir.HeadValue && l.Code[val.Instr].Flags.Has(isa.ReadsMemory|isa.Calls) {
		if cause := l.Cause[v]; cause != none && l.IsBranch(cause) {
			return none
		}
		return v
	}
	return l.lost[val.Args[at]]
}

// Constant returns the value of an operand of the instruction of head, if that is one number in every thread.
func (l *Lanes) Constant(head int32, o *syntax.Operand) (uint64, bool) {
	p := l.operand(head, o)
	return uint64(p.base), p.constant() && p.uniform()
}

// seen returns the pattern of arg as user finds it.
func (l *Lanes) seen(user, arg int32) pattern {
	if len(l.split.late) > 0 && !l.of[arg].known() {
		if _, late := l.split.late[use{user, arg}]; late {
			return anyPattern
		}
	}
	return l.of[arg]
}

func (l *Lanes) evaluate(v int32) pattern {
	switch val := &l.Values[v]; val.Kind {
	case ir.HeadValue:
		return l.instruction(v)
	case ir.SiblingValue:
		if l.of[val.Args[0]].uniform() {
			return uniformPattern(0)
		}
	case ir.MergeValue:
		return l.choose(v, val.Args[1:], l.seen(v, val.Args[0]).uniform())
	case ir.PhiValue:
		return l.choose(v, val.Args, l.split.joins[val.Block] == none)
	}
	return anyPattern
}

// choose returns the pattern of a value that is one of several, given whether all lanes choose alike.
func (l *Lanes) choose(v int32, options []int32, alike bool) pattern {
	var p pattern
	sameValue := true
	for _, option := range options {
		q := l.seen(v, option)
		sameValue = sameValue && l.Origin[option] == l.Origin[options[0]]
		if !alike && !sameValue && p.state != unvisited && q.state != unvisited && (!q.known() || !p.equal(q)) {
			return anyPattern
		}
		p = l.meet(p, q)
	}
	return p
}

// operand returns the pattern of a source operand or an address.
func (l *Lanes) operand(v int32, o *syntax.Operand) pattern {
	kind := o.Kind
	if kind == syntax.Address {
		kind = o.Base
	}
	switch kind {
	case syntax.Reg:
		arg := l.Read(v, o)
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

func (l *Lanes) special(o *syntax.Operand) pattern {
	axis := slices.Index([]string{"x", "y", "z"}, o.Selector)
	switch o.Name {
	case "WARP_SZ":
		return constantPattern(WarpSize)
	case "%tid":
		if l.threads > 0 && axis >= 0 {
			step := [3]int{1, l.size[0], l.size[0] * l.size[1]}[axis]
			return l.tabulate(constantPattern(0), func(t int) int64 { return int64(t / step % l.size[axis]) })
		}
	case "%laneid":
		if l.threads > 0 {
			return l.tabulate(constantPattern(0), func(t int) int64 { return int64(t % WarpSize) })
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

func (l *Lanes) instruction(v int32) pattern {
	val := &l.Values[v]
	in := &l.Code[val.Instr]
	if in.Guard != nil && (in.Guard.Kind != syntax.Reg || val.Reg == none && !l.operand(v, in.Guard).uniform()) {
		return anyPattern
	}
	var buffer [4]pattern
	sources, uniform := buffer[:0], true
	for k := range in.Operands {
		if in.Access(k)&isa.Read != 0 || in.Operands[k].Selector != "" {
			sources = append(sources, l.operand(v, &in.Operands[k]))
			uniform = uniform && sources[len(sources)-1].uniform()
		}
	}
	if in.Flags.Has(isa.ReadsCarry) {
		uniform = uniform && l.seen(v, val.Args[len(val.Args)-1]).uniform()
	} else if p := l.arithmetic(v, in, sources); p.state == regular && (p.uniform() || !uniform) {
		p.assumed = p.assumed || slices.ContainsFunc(sources, func(source pattern) bool { return source.assumed })
		return p
	}
	switch {
	case in.Op == op.Shfl:
		// Every lane reads the same lane if the index is uniform and the warp is not cut into segments.
		uniform = in.Has(mod.Idx) && len(sources) > 2 && sources[1].uniform() && sources[2].constant() && sources[2].uniform() && sources[2].base == WarpSize-1
	case in.Flags.Has(isa.UniformResult):
		uniform = !in.Flags.Has(isa.WarpWide) || !in.Has(mod.Sync) || len(sources) > 0 && sources[len(sources)-1].uniform()
	case in.Flags.Has(isa.VaryingResult), in.Flags.Has(isa.ReadsMemory) && l.readsPrivateData(v, in):
		uniform = false
	}
	if !uniform {
		return anyPattern
	}
	return uniformPattern(0)
}

// readsPrivateData reports whether lanes that load from one address may still get different values.
func (l *Lanes) readsPrivateData(v int32, in *ir.Instruction) bool {
	address := AddressOperand(in)
	switch in.Space {
	case syntax.Local:
		return true
	case syntax.Param:
		madeUp := in.Span.Start == in.Span.End // it loads a fragment's input, which may be any register
		return madeUp || !l.Entry || address == nil || !slices.Contains(l.Params, l.RootOf(v, address).Variable)
	case syntax.Generic:
		if address != nil && l.locals && slices.Contains([]syntax.Space{syntax.Generic, syntax.Local}, l.RootOf(v, address).Space) {
			return true
		}
	}
	// In OptiX 6 and earlier, a global variable may hold each ray's own data.
	return len(l.Module.OptiX()) > 0
}
