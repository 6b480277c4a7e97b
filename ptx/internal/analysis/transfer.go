package analysis

// These rules carry a pattern through one instruction. Where none applies, the result is uniform if the sources are,
// and otherwise has no pattern.

import (
	"math/bits"
	"slices"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

// arithmetic follows a pattern through an integer instruction with one result.
func (l *Lanes) arithmetic(v int32, in *ir.Instruction, sources []pattern) pattern {
	if len(sources) == 0 || len(sources) != len(in.Operands)-1 || !ir.IsPlainRegister(&in.Operands[0]) || in.Has(mod.Cc) {
		return anyPattern
	}
	known, plain := true, !in.Has(mod.Sat)
	for k, p := range sources {
		o := &in.Operands[k+1]
		known = known && p.known()
		plain = plain && (o.Kind != syntax.Reg || ir.IsPlainRegister(o)) && o.Kind != syntax.Vector && o.Kind != syntax.Address
	}
	if plain && (in.Type().IsInteger() || in.Op == op.Mov) {
		if p := l.linear(v, in, sources); p.state == regular && (p.known() || !known) {
			return p
		}
	}
	if known && in.Type().Class() != syntax.Float && alu.Handles(in.Op) {
		return l.compute(in, sources)
	}
	return anyPattern
}

func (l *Lanes) linear(v int32, in *ir.Instruction, s []pattern) pattern {
	width, signed := in.Type().Bits(), in.Type().Class() == syntax.Signed
	count := func() (int, bool) {
		return int(s[1].base), len(s) == 2 && s[1].constant() && uint64(s[1].base) < uint64(width)
	}
	switch {
	case len(s) == 1 && in.Op == op.Mov:
		return s[0]
	case len(s) == 1 && in.Op == op.Cvta && !s[0].known():
		return s[0]
	case IsIntegerCast(in) && in.Types[1].Bits() <= width:
		return l.widen(s[0], in.Types[1].Bits(), in.Types[1].Class() == syntax.Signed)
	case IsIntegerCast(in) && width >= 32:
		return s[0]
	case len(s) == 1 && in.Op == op.Neg:
		return l.add(constantPattern(0), s[0], -1)
	case len(s) == 1 && in.Op == op.Not:
		return l.add(constantPattern(-1), s[0], -1)
	case len(s) < 2:
	case in.Op == op.Add:
		return l.add(s[0], s[1], 1)
	case in.Op == op.Sub:
		return l.add(s[0], s[1], -1)
	case (in.Op == op.Mul || in.Op == op.Mad && len(s) == 3) && !in.Has(mod.Hi):
		a, b := s[0], s[1]
		if in.Has(mod.Wide) {
			a, b = l.widen(a, width, signed), l.widen(b, width, signed)
		}
		product := l.multiply(a, b, [2]int32{l.Read(v, &in.Operands[1]), l.Read(v, &in.Operands[2])})
		if in.Op == op.Mad {
			return l.add(product, s[2], 1)
		}
		return product
	case in.Op == op.Shl:
		if n, ok := count(); ok {
			return l.multiply(s[0], constantPattern(1<<n), [2]int32{none, none})
		}
		if s[1].uniform() && !s[0].uniform() {
			return l.multiply(s[0], uniformPattern(0), [2]int32{none, l.Read(v, &in.Operands[2])})
		}
	case in.Op == op.Bfi && len(s) == 4 && isField(s[2], s[3], width):
		field := l.multiply(l.mask(s[0], 1<<s[3].base-1), constantPattern(1<<s[2].base), [2]int32{none, none})
		return l.add(l.mask(s[1], integer.SignExtend(^uint64((1<<s[3].base-1)<<s[2].base), width)), field, 1)
	case s[0].known() && s[1].known():
	case in.Op == op.Bfe && len(s) == 3 && !signed && isField(s[1], s[2], width):
		return l.mask(l.shiftRight(s[0], int(s[1].base)), 1<<s[2].base-1)
	case (in.Op == op.Mul24 && len(s) == 2 || in.Op == op.Mad24 && len(s) == 3) && !in.Has(mod.Hi):
		p := l.multiply(s[0], s[1], [2]int32{l.Read(v, &in.Operands[1]), l.Read(v, &in.Operands[2])})
		if s[0].uniform() && s[1].uniform() {
			p = uniformPattern(min(s[0].alignment(), maxAlignment) + min(s[1].alignment(), maxAlignment))
		}
		p.assumed = !p.uniform()
		if in.Op == op.Mad24 {
			p = l.add(p, s[2], 1)
		}
		return p
	case in.Op.In(op.Div, op.Rem) && !s[0].uniform() && s[1].constant() && s[1].base > 0 && s[1].base&(s[1].base-1) == 0:
		p := l.mask(s[0], s[1].base-1)
		if in.Op == op.Div {
			p = l.shiftRight(s[0], bits.TrailingZeros64(uint64(s[1].base)))
		}
		p.assumed = signed
		return p
	case in.Op == op.Setp && len(s) == 2:
		operator := Relations[in.OneOf(mod.Lt, mod.Le, mod.Gt, mod.Ge, mod.Lo, mod.Ls, mod.Hi, mod.Hs)]
		if operator != "" && (l.comparesAlike(s[0], s[1], operator) || l.comparesAlike(s[1], s[0], mirrored[operator])) {
			return uniformPattern(0)
		}
	case in.Op == op.Shr:
		if n, ok := count(); ok && n == width-1 && s[0].state == regular && !s[0].uniform() && l.roundsDivision(v) {
			return pattern{state: regular, align: exactly, assumed: true}
		} else if ok {
			return l.shiftRight(s[0], n)
		}
	case in.Op.In(op.And, op.Or, op.Xor):
		return l.bitwise(in.Op, s[0], s[1])
	case in.Op == op.Selp && len(s) == 3 && s[2].uniform():
		return l.meet(s[0], s[1])
	}
	return anyPattern
}

// isField reports whether a start and a length are constants that name bits within a register.
func isField(start, length pattern, width int) bool {
	return start.constant() && length.constant() && uint64(start.base) < 64 && uint64(length.base) < 64 && start.base+length.base <= int64(width)
}

// roundsDivision reports whether a value's sign is added to that value, perhaps after a shift, as a signed division
// by a power of two begins.
func (f *Function) roundsDivision(sign int32) bool {
	dividend := f.Term(sign).Arg(1)
	adds := func(v int32) bool {
		t := f.Term(v)
		return t.Is(op.Add) && (t.Arg(1).Same(dividend) || t.Arg(2).Same(dividend))
	}
	return slices.ContainsFunc(f.Users[sign], func(v int32) bool { return adds(v) || f.Term(v).Is(op.Shr) && slices.ContainsFunc(f.Users[v], adds) })
}

// compute runs an instruction for every thread, all its sources being known.
func (l *Lanes) compute(in *ir.Instruction, sources []pattern) pattern {
	decoded, err := alu.Decode(in)
	if err != nil || len(decoded.Dests) != 1 || len(decoded.Sources) != len(sources) {
		return anyPattern
	}
	width := max(decoded.Dests[0].Type.Bits(), 32)
	result := func(thread int) int64 {
		var values alu.Values
		for k, p := range sources {
			values[k] = integer.Truncate(uint64(p.at(thread)), min(decoded.Sources[k].Type.Bits(), 64))
		}
		return integer.SignExtend(decoded.Eval(values)[0], width)
	}
	if !slices.ContainsFunc(sources, func(p pattern) bool { return !p.constant() }) {
		return constantPattern(result(0))
	}
	return l.tabulate(constantPattern(0), result)
}
