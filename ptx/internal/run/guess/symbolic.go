package guess

import (
	"math/bits"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// symbolic returns an integer instruction's result as a polynomial, or nil.
func (f *frame) symbolic(in *ir.Instruction, args []value) polynomial {
	var p [4]polynomial
	for i := range args {
		p[i] = args[i].form
		if n, ok := p[i].asConstant(); ok && in.Type().Bits() == 32 {
			p[i] = constant(int64(int32(n)))
		}
	}
	by, byConstant := p[1].asConstant()
	switch {
	case in.Op.In(op.Cvt, op.Cvta):
		return p[0]
	case in.Op == op.Add:
		return p[0].plus(p[1])
	case in.Op == op.Sub:
		return f.unknowns.withRemainders(p[0].minus(p[1]))
	case in.Op == op.Neg:
		return constant(0).minus(p[0])
	case in.Op.In(op.Mul, op.Mul24) && !in.Has(mod.Hi):
		return f.noteRank(p[0].times(p[1]))
	case in.Op.In(op.Mad, op.Mad24) && !in.Has(mod.Hi):
		return f.noteRank(f.unknowns.withRemainders(p[0].times(p[1]).plus(p[2])))
	case in.Op == op.Shl && byConstant:
		return p[0].times(constant(1 << (by & 63)))
	case in.Op == op.Not && in.Type() != syntax.Pred:
		return constant(-1).minus(p[0])
	case in.Op.In(op.Shr, op.And) && p[0] != nil && len(p[0]) == 0:
		return p[0]
	case p[0] == nil || p[0].isUniform() && (len(args) < 2 || p[1].isUniform()):
		return f.unknowns.applied(in, p[:len(args)]...)
	case in.Op == op.Or && in.Type() != syntax.Pred:
		return p[0].plus(p[1]) // compilers write an addition as or when they know that no bits meet
	case p[0].isUniform():
		return nil
	case in.Op == op.Min || in.Op == op.Max:
		return p[0]
	case byConstant:
		return f.digits(in, p[0], by, p[2])
	}
	return nil
}

// digits returns what an instruction with the constant n takes out of an index.
func (f *frame) digits(in *ir.Instruction, index polynomial, n int64, length polynomial) polynomial {
	switch in.Op {
	case op.Shr:
		if n == int64(in.Type().Bits()-1) {
			return constant(0) // the sign, which a signed division looks at
		}
		return f.unknowns.digit(index, 1<<(n&63), 0)
	case op.Div:
		return f.unknowns.digit(index, n, 0)
	case op.Rem:
		return f.unknowns.digit(index, 1, n)
	case op.Bfe:
		if width, ok := length.asConstant(); ok {
			return f.unknowns.digit(index, 1<<(n&63), 1<<(width&31))
		}
	case op.And:
		low := int64(1) << (bits.TrailingZeros64(uint64(n)) & 63)
		if modulus := n/low + 1; modulus&(modulus-1) == 0 {
			return f.unknowns.digit(index, low, modulus).times(constant(low))
		}
	}
	return nil
}

// countRounds gives a loop's counter its form: what it starts as, plus an index for the rounds.
func (f *frame) countRounds(counter *value, phi int32) {
	rounds := &running{axis: noAxis, loop: true}
	counter.form = counter.form.plus(rounds.alone())
	f.counters[phi] = rounds
}

// findSteps works out what each loop adds to its counters, once the walk has seen the latches.
func (f *frame) findSteps() {
	for phi, rounds := range f.counters {
		at := &f.ssa.Values[phi]
		for k, arg := range at.Args {
			if f.comesRound(at, k) && f.known[arg] != nil {
				if step := f.known[arg].form.minus(f.known[phi].form); step.isUniform() {
					rounds.step = step
				}
			}
		}
	}
}

func (f *frame) comesRound(phi *ir.Value, k int) bool {
	return phi.From[k] != ir.None && f.function.Graph.Dom.Dominates(phi.Block, phi.From[k])
}

// noteRank notes a product of %tid.y and %ntid.x, by which a thread's rank in a block of any shape is worked out.
func (f *facts) noteRank(p polynomial) polynomial {
	f.ranksThreads = f.ranksThreads || slices.ContainsFunc(p, isPartOfRank)
	return p
}

func isPartOfRank(t term) bool {
	return t.index.isThread() && t.index.axis > 0 && slices.ContainsFunc(t.factors.list(), func(f *factor) bool { return f.isSize() && f.axis == 0 })
}

// onlyRanksThreads reports whether %tid.y and %tid.z serve for nothing else, as with cooperative groups.
func (f *facts) onlyRanksThreads() bool {
	usesRows := func(p polynomial) bool {
		return slices.ContainsFunc(p, func(t term) bool { return t.index.isThread() && t.index.axis > 0 && !isPartOfRank(t) })
	}
	return f.ranksThreads && !slices.ContainsFunc(f.sites, func(s site) bool { return usesRows(s.address) }) &&
		!slices.ContainsFunc(f.comparisons, func(c guarded) bool { return !c.equal && (usesRows(c.a) || usesRows(c.b)) })
}
