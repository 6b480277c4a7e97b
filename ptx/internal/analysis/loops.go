package analysis

// An induction variable is a phi at a loop's header that comes round changed by a fixed step. A trip count is
// given only where an exit that every round passes compares such a variable with something fixed; any other way
// out turns the count into an upper bound. Compilers unroll, so it counts rounds of the PTX loop, not the source's.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
)

type induction struct {
	loop        int32
	start, next int32  // the values that enter and come round
	operator    string // "+", "*" or ">>"
	step        int64  // unless stepValue is set
	stepValue   int32
}

// offsetFrom returns the constant by which t exceeds a phi, looking through a few additions.
func offsetFrom(t term, phi int32) (offset int64, found bool) {
	for range 40 {
		if t = t.uncast(); t.f != nil && t.value == phi {
			return offset, true
		}
		step, fixed := t.arg(2).constant()
		switch {
		case !fixed || !isInteger(t.kind()):
			return 0, false
		case t.is("add"):
			offset += signExtend(step, t.kind().Bits())
		case t.is("sub"):
			offset -= signExtend(step, t.kind().Bits())
		default:
			return 0, false
		}
		t = t.arg(1)
	}
	return 0, false
}

// fixedIn reports whether a term has one value throughout a loop. A debug build works out such a value anew
// in each round, so a few steps of arithmetic are looked through.
func (f *Function) fixedIn(t term, loop int32, depth int) bool {
	if _, constant := t.constant(); constant || t.f == nil || t.value == none {
		return constant
	}
	in := t.instruction()
	if special := t.special(); in != nil && in.Op == "mov" && (strings.HasPrefix(special, "%ntid.") || strings.HasPrefix(special, "%nctaid.")) {
		return true
	}
	if depth < 2 && (t.is("add") || t.is("sub") || t.is("mul")) && f.fixedIn(t.arg(1), loop, depth+1) && f.fixedIn(t.arg(2), loop, depth+1) {
		return true
	}
	return f.values[t.value].kind == entryValue || !f.graph.InLoop(f.values[t.value].block, loop) || in != nil && in.Op == "ld" && in.Space() == syntax.Param && f.fn.Entry && len(f.values[t.value].args) == 0
}

func (f *Function) findInductions() map[int32]induction {
	found := map[int32]induction{}
	for loop, l := range f.graph.Loops {
		for _, phi := range f.phis[l.Header] {
			if iv, ok := f.matchInduction(int32(loop), phi); ok && !l.Irreducible {
				found[phi] = iv
			}
		}
	}
	return found
}

func (f *Function) matchInduction(loop, phi int32) (induction, bool) {
	iv := induction{loop: loop, start: none, next: none, operator: "+", stepValue: none}
	for k, arg := range f.values[phi].args {
		slot := &iv.start
		if from := f.values[phi].from[k]; from != none && f.graph.InLoop(from, loop) {
			slot = &iv.next
		}
		if *slot != none && f.origin[*slot] != f.origin[arg] {
			return iv, false
		}
		*slot = arg
	}
	next := f.term(iv.next)
	if iv.start == none || !isInteger(next.kind()) {
		return iv, false
	}
	var found bool
	if iv.step, found = offsetFrom(next, phi); found {
		return iv, iv.step != 0
	}
	if count, fixed := next.arg(2).constant(); fixed && count < 31 && next.arg(1).same(f.term(phi)) && (next.is("shl") || next.is("shr")) {
		if iv.operator, iv.step = ">>", int64(count); next.is("shl") {
			iv.operator, iv.step = "*", 1<<count
		}
		return iv, true
	}
	for _, pair := range next.either() {
		if next.is("add") && pair[0].same(f.term(phi)) && f.fixedIn(pair[1], loop, 0) {
			iv.stepValue = pair[1].value
			return iv, true
		}
	}
	return iv, false
}

// exitTest is a comparison under which a loop goes on: phi + offset, or its next value, against a bound.
type exitTest struct {
	phi      int32
	stepped  bool // it is the next value that is compared
	offset   int64
	operator string
	bound    term
	typ      syntax.Type
	block    int32
}

var mirrored = map[string]string{"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}

// findExitTest looks at the two places where compilers put a loop's test: its last latch and its header.
func (f *Function) findExitTest(loop int32) (exitTest, bool) {
	l := &f.graph.Loops[loop]
	latch := l.Latches[len(l.Latches)-1]
	for _, block := range []int32{latch, f.graph.Dom.Parent[latch], l.Header} {
		if block == none || !f.graph.Blocks[block].Reachable || !f.graph.InLoop(block, loop) || slices.ContainsFunc(l.Latches, func(latch int32) bool { return !f.graph.Dom.Dominates(block, latch) }) {
			continue
		}
		if test, found := f.matchExitTest(loop, block); found && f.graph.Blocks[block].Loop == loop {
			return test, true
		}
	}
	return exitTest{}, false
}

func (f *Function) matchExitTest(loop, block int32) (exitTest, bool) {
	b, last := &f.graph.Blocks[block], f.graph.Last(block)
	if len(b.Succs) != 2 || b.Succs[0].Kind != cfg.Taken || f.graph.InLoop(b.Succs[0].To, loop) == f.graph.InLoop(b.Succs[1].To, loop) {
		return exitTest{}, false
	}
	compare, goesOn := f.term(f.read(f.head[b.End-1], last.Guard)), f.graph.InLoop(b.Succs[0].To, loop) != last.Guard.Not
	if compare.is("not") {
		compare, goesOn = compare.arg(1), !goesOn
	}
	if !compare.is("setp") || len(compare.instruction().Operands) != 3 || !isInteger(compare.kind()) {
		return exitTest{}, false
	}
	operator := comparisonOperators[compare.instruction().Modifiers[0]]
	if !goesOn {
		operator = comparisons[operator]
	}
	for _, pair := range compare.either() {
		for _, phi := range f.phis[f.graph.Loops[loop].Header] {
			iv, counts := f.inductions()[phi]
			if !counts || operator == "" || !f.fixedIn(pair[1], loop, 0) {
				continue
			}
			test := exitTest{phi: phi, stepped: pair[0].uncast().same(f.term(iv.next)), operator: operator, bound: pair[1], typ: compare.kind(), block: block}
			if test.stepped {
				return test, true
			}
			if offset, found := offsetFrom(pair[0], phi); found {
				test.offset = offset
				return test, true
			}
		}
		operator = mirrored[operator]
	}
	return exitTest{}, false
}

// Loop describes one loop of the control-flow graph, in the graph's order.
type Loop struct {
	Line     int    `json:"line"`
	Variable string `json:"variable,omitempty"`
	Start    string `json:"start,omitempty"`
	Step     string `json:"step,omitempty"`  // "+= 4"
	While    string `json:"while,omitempty"` // "i < param2"
	Trips    string `json:"trips,omitempty"` // a number or an expression, perhaps after "at most"
	Caption  string `json:"caption,omitempty"`
}

// Loops describes every loop.
func (f *Function) Loops() []Loop {
	loops := make([]Loop, len(f.graph.Loops))
	for loop, l := range f.graph.Loops {
		if loops[loop].Line = f.firstLine(f.graph.Blocks[l.Header].Start, true); f.live == nil {
			continue
		}
		if test, found := f.findExitTest(int32(loop)); found {
			f.expressions().describeLoop(&loops[loop], test)
		}
	}
	return loops
}

func (e *expressions) describeLoop(out *Loop, test exitTest) {
	iv := e.inductions()[test.phi]
	out.Variable, out.Start = e.name(test.phi), e.text(e.short(e.term(iv.start), test.typ))
	switch {
	case iv.stepValue != none:
		out.Step = "+= " + e.reference(iv.stepValue)
	case iv.step < 0:
		out.Step = fmt.Sprintf("-= %d", -iv.step)
	default:
		out.Step = fmt.Sprintf("%s= %d", iv.operator, iv.step)
	}
	tested := add(test.typ, e.register(test.phi), constant(uint64(test.offset), test.typ))
	beforeStep, adjustable := e.testsAtEnd(test) && !test.stepped, iv.operator == "+" && iv.stepValue == none
	if beforeStep && adjustable {
		// A for statement tests after its step.
		tested = add(test.typ, tested, constant(uint64(-iv.step), test.typ))
	}
	out.While = e.text(operation(test.operator, test.typ, tested, e.short(test.bound, test.typ)))
	opening := out.Variable + " = " + out.Start
	if out.Start == out.Variable {
		opening = ""
	}
	out.Caption = fmt.Sprintf("for (%s; %s; %s %s)", opening, out.While, out.Variable, out.Step)
	if beforeStep && !adjustable {
		out.Caption = fmt.Sprintf("for (%s; ; %s %s) · repeats if %s", opening, out.Variable, out.Step, out.While)
	}
	if trips := e.trips(test); trips != nil {
		if out.Trips = e.text(trips); len(e.graph.LoopExits(iv.loop)) > 1 || slices.ContainsFunc(e.graph.Loops[iv.loop].Blocks, e.leaves) {
			out.Trips = "at most " + out.Trips
		}
		out.Caption += " · trips: " + out.Trips
	}
}

func (f *Function) leaves(block int32) bool { return f.graph.Blocks[block].Leaves != cfg.Stays }

// testsAtEnd reports whether a round's work comes before its test.
func (f *Function) testsAtEnd(test exitTest) bool {
	l := &f.graph.Loops[f.inductions()[test.phi].loop]
	return test.block != l.Header || test.stepped || slices.Contains(l.Latches, test.block)
}

// short returns a term as a constant, a small expression or a name.
func (e *expressions) short(t term, typ syntax.Type) *node {
	if value, fixed := t.constant(); fixed {
		return constant(value, typ)
	}
	if n := e.full[t.value]; e.names[t.value] == "" && !e.renamed(t.value) && n.size <= inlineIntegers {
		return n
	}
	return e.register(t.value)
}

// maxCountedRounds bounds the stepping through a loop whose variable is multiplied or halved.
const maxCountedRounds = 64

// trips returns how often the loop's body runs, given that it runs at all, or nil.
func (e *expressions) trips(test exitTest) *node {
	iv, wide := e.inductions()[test.phi], syntax.S64
	start, bound := cast(e.short(e.term(iv.start), test.typ), wide, signedTwin(test)), cast(e.short(test.bound, test.typ), wide, signedTwin(test))
	if start == nil || bound == nil {
		return nil
	}
	if iv.operator != "+" {
		return e.countRounds(test, start, bound)
	}
	step, shift := constant(uint64(max(iv.step, -iv.step)), wide), test.offset
	if iv.stepValue != none {
		step = e.short(e.term(iv.stepValue), test.typ)
	}
	if e.testsAtEnd(test) && !test.stepped {
		if shift -= iv.step; iv.stepValue != none {
			return nil
		}
	}
	rising := test.operator == "<" || test.operator == "<=" || test.operator == "!=" && iv.step >= 0
	if test.operator == "==" || rising != (iv.step >= 0) {
		return nil
	}
	if !rising {
		start, bound, shift = bound, start, -shift
	}
	if test.operator == "<=" || test.operator == ">=" {
		shift--
	}
	distance := operation("-", wide, bound, start)
	if from, fixed := start.integer(); fixed {
		distance, shift = bound, shift+from
	} else if start.op == opCast && start.from.Class() == syntax.Signed && start.args[0].op == opNegate { // it counts up to zero
		if count := cast(start.args[0].args[0], wide, start.from); count != nil {
			distance = add(wide, count, bound)
		}
	}
	return quotient(add(wide, distance, constant(uint64(-shift), wide)), step, test.operator == "!=")
}

// signedTwin is the type in which to widen a loop's limits. An equality test does not say; counters go negative.
func signedTwin(test exitTest) syntax.Type {
	if test.operator != "!=" {
		return test.typ
	}
	return map[int]syntax.Type{8: syntax.S8, 16: syntax.S16, 32: syntax.S32, 64: syntax.S64}[test.typ.Bits()]
}

func quotient(distance, step *node, whole bool) *node {
	d, fixedDistance := distance.integer()
	s, fixedStep := step.integer()
	switch {
	case fixedStep && s <= 0, fixedDistance && (d <= 0 || whole && fixedStep && d%s != 0):
		return nil
	case fixedDistance && fixedStep:
		return constant(uint64((d-1)/s+1), syntax.S64)
	case fixedStep && s == 1:
		return distance
	case whole:
		return operation("/", syntax.S64, distance, step)
	}
	n := operation(opCall, syntax.S64, distance, step)
	n.name = "ceilDiv"
	return n
}

func (e *expressions) countRounds(test exitTest, start, bound *node) *node {
	iv := e.inductions()[test.phi]
	value, fixedStart := start.integer()
	limit, fixedBound := bound.integer()
	for round := uint64(0); fixedStart && fixedBound && round < maxCountedRounds && value >= 0 && value < 1<<30; round++ {
		next := value * iv.step
		if iv.operator == ">>" {
			next = value >> iv.step
		}
		if test.stepped {
			value = next
		}
		if !holds(test.operator, value+test.offset, limit) {
			if e.testsAtEnd(test) {
				round++
			}
			return constant(round, syntax.S64)
		}
		value = next
	}
	return nil
}

func holds[T int64 | uint64 | float64](operator string, a, b T) bool {
	return map[string]bool{"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b, "==": a == b, "!=": a != b}[operator]
}
