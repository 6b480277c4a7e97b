package sim

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// The inner loops of tiled kernels are chains of two loads from shared memory and an fma of the two
// values. Where nobody could see the steps between, such a chain runs as one.

// term is two loads and the fma of their results.
type term struct {
	first, second *direct
	sum           *fastOperands
}

const (
	termLength = 3
	mostTerms  = 32 // a chain runs step by step if the warp's turn would end inside it
)

// dotProduct is a run of terms that load through the same two base registers.
type dotProduct struct {
	terms         []term
	first, second extremes
}

// extremes are the loads with the least and the greatest offset. If both fit one variable, so do all between.
type extremes struct{ low, high *direct }

func (e *extremes) include(d *direct) {
	if e.low == nil || int64(d.offset) < int64(e.low.offset) {
		e.low = d
	}
	if e.high == nil || int64(d.offset) > int64(e.high.offset) {
		e.high = d
	}
}

func joinDotProducts(code []op) {
	for pc := 0; pc < len(code); {
		if code[pc].load == nil {
			pc++
			continue
		}
		p := dotProductAt(code[pc:])
		if len(p.terms) > 0 {
			code[pc].run = p.before(code[pc].run)
		}
		pc += max(len(p.terms)*termLength, 1)
	}
}

// dotProductAt returns the terms that code starts with.
func dotProductAt(code []op) *dotProduct {
	p := &dotProduct{}
	for at := 0; at+termLength <= int(code[0].plain) && len(p.terms) < mostTerms; at += termLength {
		t := term{code[at].load, code[at+1].load, code[at+2].fused}
		if !t.joinable() || at > 0 && (t.first.span != p.first.low.span || t.second.span != p.second.low.span) {
			break
		}
		p.terms = append(p.terms, t)
		p.first.include(t.first)
		p.second.include(t.second)
	}
	return p
}

// joinable reports whether the fma multiplies what the loads give, and no row has two parts to play.
func (t *term) joinable() bool {
	if t.first == nil || t.second == nil || t.sum == nil || (t.first.offset|t.second.offset)%4 != 0 {
		return false
	}
	a, b, o := t.first.elements[0].row, t.second.elements[0].row, t.sum
	for _, loaded := range []rowRef{a, b} {
		if loaded == o.c || loaded == o.d || loaded == t.first.base || loaded == t.second.base {
			return false
		}
	}
	return a != b && (o.a == a && o.b == b || o.a == b && o.b == a) && o.d != t.first.base && o.d != t.second.base
}

// misfit is zero if the base has been measured and every load is inside the variable.
func (e extremes) misfit(x *Exec) uint64 {
	return e.low.span.epoch ^ x.epoch | e.low.misfit(e.low.last) | e.high.misfit(e.low.last)
}

var sharedWordLoad = Site{Space: syntax.Shared, Kind: Load, Size: BankBytes}

// request reports all the loads through one base as one: they lie whole banks apart, so each costs the same.
func (p *dotProduct) request(x *Exec, d *direct) {
	r := &x.request
	r.base, r.delta, r.span, r.Repeats = d.base.row(), d.offset, d.span, len(p.terms)-1
	x.notifyRequest(&sharedWordLoad, syntax.Shared, AllLanes)
	r.Repeats = 0
}

// before puts the whole chain before the way to run its first load alone.
// If it were inlined, the calls within its closure would not be.
//
//go:noinline
func (p *dotProduct) before(alone RunFunc) RunFunc {
	length := int32(len(p.terms) * termLength)
	return func(x *Exec, mask uint32) {
		m := x.Device
		visible := ^mask | bit(m.watchesAccesses) | bit(x.PC+length > x.plainEnd) | bit(m.steps+int64(length) > m.until)
		if uint64(visible)|p.first.misfit(x)|p.second.misfit(x) != 0 {
			alone(x, mask)
			return
		}
		if m.watchesRequests {
			p.request(x, p.first.low)
			p.request(x, p.second.low)
		}
		aBase, bBase := p.first.low.base.row(), p.second.low.base.row()
		for i := range p.terms {
			t := &p.terms[i]
			a, b, c, d := t.first.elements[0].row.row(), t.second.elements[0].row.row(), t.sum.c.row(), t.sum.d.row()
			if c == d {
				c = &m.addend
				copyAll(c, d)
			}
			if !loadAndFuse(asF32(d), asF32(a), asF32(b), asF32(c), x.shared, aBase, bBase, t.first.offset, t.second.offset) {
				exact.FMA32Row(d, a, b, c)
			}
		}
		x.split.PC += length - 1
		m.steps += int64(length - 1)
		m.threadInstructions += int64(length-1) * WarpSize
	}
}
