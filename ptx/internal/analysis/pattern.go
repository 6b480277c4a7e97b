package analysis

// A pattern says how an integer differs between the lanes of a warp: it is an unknown part that lanes share,
// plus a known offset for each thread. Offsets are kept thread by thread, not as a stride, because real indices
// are full of masks, shifts and XOR swizzles that no affine form survives, while a block has at most 1,024 threads.

import (
	"math/bits"
	"slices"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

const (
	// WarpSize is the number of lanes in a warp.
	WarpSize = 32
	// exactly is the alignment of an unknown part that is zero.
	exactly = 64
	// maxAlignment bounds the other alignments, so that loops settle quickly.
	maxAlignment = 24
)

// vector holds a number for each thread of the block. A nil vector is all zeros.
type vector struct {
	at   []int64
	flat bool // the same in all lanes of each warp
}

func (v *vector) get(thread int) int64 {
	if v == nil {
		return 0
	}
	return v.at[thread]
}

func (v *vector) isFlat() bool { return v == nil || v.flat }

func (v *vector) equal(w *vector) bool {
	return v == w || v != nil && w != nil && slices.Equal(v.at, w.at)
}

// alignment returns the low zero bits that all elements have.
func (v *vector) alignment() int {
	var all int64
	if v != nil {
		for _, x := range v.at {
			all |= x
		}
	}
	return bits.TrailingZeros64(uint64(all))
}

type patternState uint8

const (
	unvisited patternState = iota
	regular
	irregular
)

// pattern is the value unknown + base + offsets[thread], modulo the register's width.
type pattern struct {
	state   patternState
	align   int // the unknown part is a multiple of 1<<align
	base    int64
	offsets *vector
	rows    *vector // if not nil, only lanes of the same row share the unknown part
	pitch   int32   // with rows: the value by which the row number was multiplied
	loose   bool    // holds only if an index did not overflow when it was widened
	assumed bool    // holds only if an index is small and not negative; unlike loose, no mask undoes that
}

var anyPattern = pattern{state: irregular}

func constantPattern(value int64) pattern {
	return pattern{state: regular, align: exactly, base: value}
}

func uniformPattern(align int) pattern {
	return pattern{state: regular, align: min(align, maxAlignment)}
}

func (p pattern) known() bool { return p.state == regular && p.align == exactly }

func (p pattern) constant() bool { return p.known() && p.offsets == nil }

func (p pattern) uniform() bool {
	return p.state == regular && p.offsets.isFlat() && p.rows == nil && !p.loose && !p.assumed
}

func (p pattern) at(thread int) int64 { return p.base + p.offsets.get(thread) }

// alignment returns the low zero bits of the whole value.
func (p pattern) alignment() int {
	return min(p.align, bits.TrailingZeros64(uint64(p.base)), p.offsets.alignment())
}

func (p pattern) equal(q pattern) bool {
	return p.state == q.state && p.align == q.align && p.base == q.base && p.loose == q.loose && p.assumed == q.assumed && p.offsets.equal(q.offsets) && p.rows.equal(q.rows)
}

// patterns does arithmetic on patterns for one block shape, within a budget of work.
type patterns struct {
	threads int // zero if the shape is not known
	budget  int
}

// tabulate completes p with the offsets that a function gives, or gives up if the budget is spent.
func (ps *patterns) tabulate(p pattern, offset func(thread int) int64) pattern {
	ps.budget -= ps.threads
	if ps.budget < 0 {
		return anyPattern
	}
	p.base, p.offsets = offset(0), nil
	if ps.threads < 2 {
		return p
	}
	v, zero := &vector{at: make([]int64, ps.threads), flat: true}, true
	for thread := 1; thread < ps.threads; thread++ {
		x := offset(thread) - p.base
		v.at[thread] = x
		v.flat = v.flat && x == v.at[thread&^(WarpSize-1)]
		zero = zero && x == 0
	}
	if !zero {
		p.offsets = v
	}
	return p
}

// add returns a + sign×b.
func (ps *patterns) add(a, b pattern, sign int64) pattern {
	if a.state != regular || b.state != regular {
		return anyPattern
	}
	sum := a
	sum.align, sum.base, sum.loose = min(a.align, b.align), a.base+sign*b.base, a.loose || b.loose
	sum.assumed = a.assumed || b.assumed
	switch {
	case a.rows == nil:
		sum.rows, sum.pitch = b.rows, b.pitch
	case b.rows != nil && !a.rows.equal(b.rows):
		both := ps.tabulate(sum, func(t int) int64 { return a.rows.at[t]<<20 + b.rows.at[t] })
		if both.offsets == nil {
			return anyPattern
		}
		sum.rows = both.offsets
	}
	switch {
	case b.offsets == nil:
		return sum
	case a.offsets == nil && sign == 1:
		sum.offsets = b.offsets
		return sum
	}
	return ps.tabulate(sum, func(t int) int64 { return a.at(t) + sign*b.at(t) })
}

// multiply returns a×b, where values names the two factors.
func (ps *patterns) multiply(a, b pattern, values [2]int32) pattern {
	if a.constant() || !b.uniform() {
		a, b, values[1] = b, a, values[0]
	}
	switch {
	case a.state != regular || !b.uniform():
		return anyPattern
	case b.constant():
		product := a
		product.base *= b.base
		if !a.known() {
			product.align = min(a.align+bits.TrailingZeros64(uint64(b.base)), maxAlignment)
		}
		if a.offsets == nil {
			return product
		}
		return ps.tabulate(product, func(t int) int64 { return a.at(t) * b.base })
	case a.rows != nil && !a.offsets.isFlat():
		return anyPattern
	}
	product := uniformPattern(a.alignment() + b.alignment())
	product.rows, product.pitch, product.loose = a.rows, a.pitch, a.loose
	if !a.offsets.isFlat() {
		product.rows, product.pitch = a.offsets, values[1]
	}
	return product
}

// within reports whether every thread's known part lies in [0, 1<<n).
func (ps *patterns) within(p pattern, n int) bool {
	for thread := range max(ps.threads, 1) {
		if uint64(p.at(thread))>>n != 0 {
			return false
		}
		if p.offsets == nil {
			break
		}
	}
	return true
}

// bitwise applies and, or or xor. That is possible where the known and the unknown parts have no bit in common.
func (ps *patterns) bitwise(code op.Code, a, b pattern) pattern {
	if a.known() {
		a, b = b, a
	}
	if a.state != regular || b.state != regular || b.rows != nil {
		return anyPattern
	}
	result := a
	result.align, result.loose = min(a.align, b.align), a.loose || b.loose
	switch below := b.known() && ps.within(b, a.align); {
	case below && code == op.And:
		result = constantPattern(0)
	case below, code == op.And && b.constant() && ^b.base>>a.align == 0:
	case !ps.within(a, result.align):
		return anyPattern
	case b.constant() || !b.known() && ps.within(b, result.align):
		if b.constant() {
			b.base &= 1<<a.align - 1
		}
	default:
		return anyPattern
	}
	return ps.tabulate(result, func(t int) int64 {
		switch code {
		case op.And:
			return a.at(t) & b.at(t)
		case op.Or:
			return a.at(t) | b.at(t)
		}
		return a.at(t) ^ b.at(t)
	})
}

// shiftRight is possible where the bits that fall off are all known, or take the whole known part with them.
func (ps *patterns) shiftRight(a pattern, count int) pattern {
	if a.state == regular && count > a.align && ps.within(a, a.align) {
		a.align, a.base, a.offsets = 0, 0, nil
		return a
	}
	if a.state != regular || count > a.align {
		return anyPattern
	}
	result := a
	result.align -= count
	result = ps.tabulate(result, func(t int) int64 { return a.at(t) >> count })
	result.loose = result.loose || !result.offsets.isFlat()
	return result
}

// mask keeps some bits of a value.
func (ps *patterns) mask(a pattern, kept int64) pattern {
	masked := ps.bitwise(op.And, a, constantPattern(kept))
	if masked.state != regular && a.uniform() {
		return uniformPattern(bits.TrailingZeros64(uint64(kept)))
	}
	return masked
}

// widen returns a narrow value as a wider one. Offsets are kept on the assumption that the index did not overflow.
func (ps *patterns) widen(a pattern, width int, signed bool) pattern {
	switch {
	case a.state != regular || width >= 64:
		return a
	case !a.known():
		a.base, a.loose = integer.SignExtend(uint64(a.base), width), a.loose || !a.offsets.isFlat()
		return a
	case ps.within(a, width-1):
		return a
	case signed:
		return ps.tabulate(a, func(t int) int64 { return integer.SignExtend(uint64(a.at(t)), width) })
	}
	return ps.tabulate(a, func(t int) int64 { return int64(integer.Truncate(uint64(a.at(t)), width)) })
}

// comparesAlike reports whether the lanes of each warp lie on one side of a bound. They do if the bound falls
// between aligned runs of numbers, and each warp's values lie within one run.
func (ps *patterns) comparesAlike(a, bound pattern, operator string) bool {
	if operator == "<=" || operator == ">" {
		bound.base++
	}
	if a.state != regular || a.rows != nil || a.loose || !bound.uniform() {
		return false
	}
	run := min(a.align, bound.alignment(), 15) // not so long that it could hold a sign bit
	return ps.tabulate(a, func(t int) int64 { return a.at(t) >> run }).uniform()
}

// meet returns a pattern that covers both, given that all lanes have the same one.
func (ps *patterns) meet(a, b pattern) pattern {
	switch {
	case a.state == unvisited || b.state == irregular:
		return b
	case b.state == unvisited || a.state == irregular || a.equal(b):
		return a
	}
	if a.rows == nil && b.rows != nil {
		a.rows, a.pitch = b.rows, b.pitch
	}
	a.align, a.loose, a.assumed = min(a.align, b.align), a.loose || b.loose, a.assumed || b.assumed
	if a.base != b.base {
		a.align = min(a.align, bits.TrailingZeros64(uint64(a.base-b.base)), maxAlignment)
	}
	if !a.offsets.equal(b.offsets) {
		gap := ps.tabulate(a, func(t int) int64 { return a.offsets.get(t) - b.offsets.get(t) })
		if gap.state != regular || !gap.offsets.isFlat() {
			return anyPattern
		}
		a.align = min(a.align, gap.offsets.alignment(), maxAlignment)
	}
	if b.rows != nil && !a.rows.equal(b.rows) {
		return anyPattern
	}
	return a
}
