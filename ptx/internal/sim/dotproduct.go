package sim

import (
	"github.com/warpglass/warpglass/ptx/internal/exact"
)

// The inner loops of tiled kernels are chains of two loads from shared memory and an fma of the two
// values. Where nobody could see the steps between, such a term runs as one.

// term is two loads and the fma of their results.
type term struct {
	first, second *direct
	sum           *fastOperands
	alone         RunFunc // the first load by itself
}

const termLength = 3

func joinDotProducts(code []op) {
	for pc := range code {
		if code[pc].plain < termLength {
			continue
		}
		if t := (&term{code[pc].load, code[pc+1].load, code[pc+2].fused, code[pc].run}); t.joinable() {
			code[pc].run = t.run
		}
	}
}

// joinable reports whether the fma multiplies what the loads give, and no row has two parts to play.
func (t *term) joinable() bool {
	if t.first == nil || t.second == nil || t.sum == nil {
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

func (t *term) run(x *Exec, mask uint32) {
	m, first, second := x.Machine, t.first, t.second
	visible := ^mask | bit(m.watchesAccesses) | bit(m.watchesRequests) | bit(x.PC+termLength > x.plainEnd) | bit(m.steps+termLength > m.until)
	if uint64(visible)|(first.span.epoch^x.epoch)|(second.span.epoch^x.epoch)|first.misfit(first.last)|second.misfit(second.last) != 0 {
		t.alone(x, mask)
		return
	}
	a, b, c, d := first.elements[0].row.row(), second.elements[0].row.row(), t.sum.c.row(), t.sum.d.row()
	if c == d {
		c = &m.addend
		copyAll(c, d)
	}
	if !loadAndFuse(asF32(d), asF32(a), asF32(b), asF32(c), x.shared, first.base.row(), second.base.row(), first.offset, second.offset) {
		exact.FMA32Row(d, a, b, c)
	}
	x.split.PC += termLength - 1
	m.steps += termLength - 1
	m.threadInstructions += (termLength - 1) * WarpSize
}
