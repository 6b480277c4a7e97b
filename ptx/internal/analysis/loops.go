package analysis

// An induction variable is a phi at a loop's header that comes round changed by a fixed step. An exit test
// is a branch that every round passes, and that compares such a variable with something fixed.

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// Induction is a variable that a loop changes by the same step in each round.
type Induction struct {
	Loop        int32
	Start, Next int32   // the values that enter and come round
	Op          op.Code // op.Add, op.Mul or op.Shr
	Step        int64   // unless stepValue is set
	StepValue   int32
}

// offsetFrom returns the constant by which t exceeds a phi, looking through a few additions.
func offsetFrom(t Term, phi int32) (offset int64, found bool) {
	for range 40 {
		t = t.Uncast()
		if t.f != nil && t.Value == phi {
			return offset, true
		}
		step, fixed := t.Arg(2).Constant()
		switch {
		case !fixed || !t.Type().IsInteger():
			return 0, false
		case t.Is(op.Add):
			offset += integer.SignExtend(step, t.Type().Bits())
		case t.Is(op.Sub):
			offset -= integer.SignExtend(step, t.Type().Bits())
		default:
			return 0, false
		}
		t = t.Arg(1)
	}
	return 0, false
}

// fixedIn reports whether a term has one value throughout a loop. A debug build works out such a value anew
// in each round, so a few steps of arithmetic are looked through.
func (f *Function) fixedIn(t Term, loop int32, depth int) bool {
	if _, constant := t.Constant(); constant || t.f == nil || t.Value == none {
		return constant
	}
	in := t.Instruction()
	if special := t.Special(); in != nil && in.Op == op.Mov && (strings.HasPrefix(special, "%ntid.") || strings.HasPrefix(special, "%nctaid.")) {
		return true
	}
	if depth < 2 && (t.Is(op.Add) || t.Is(op.Sub) || t.Is(op.Mul)) && f.fixedIn(t.Arg(1), loop, depth+1) && f.fixedIn(t.Arg(2), loop, depth+1) {
		return true
	}
	return f.Values[t.Value].Kind == ir.EntryValue || !f.Graph.InLoop(f.Values[t.Value].Block, loop) || in != nil && in.Op == op.Ld && in.Space == syntax.Param && f.Entry && len(f.Values[t.Value].Args) == 0
}

func (f *Function) findInductions() map[int32]Induction {
	found := map[int32]Induction{}
	for loop, l := range f.Graph.Loops {
		for _, phi := range f.Phis[l.Header] {
			if iv, ok := f.matchInduction(int32(loop), phi); ok && !l.Irreducible {
				found[phi] = iv
			}
		}
	}
	return found
}

func (f *Function) matchInduction(loop, phi int32) (Induction, bool) {
	iv := Induction{Loop: loop, Start: none, Next: none, Op: op.Add, StepValue: none}
	for k, arg := range f.Values[phi].Args {
		slot := &iv.Start
		if from := f.Values[phi].From[k]; from != none && f.Graph.InLoop(from, loop) {
			slot = &iv.Next
		}
		if *slot != none && f.Origin[*slot] != f.Origin[arg] {
			return iv, false
		}
		*slot = arg
	}
	next := f.Term(iv.Next)
	if iv.Start == none || !next.Type().IsInteger() {
		return iv, false
	}
	if step, found := offsetFrom(next, phi); found {
		iv.Step = step
		return iv, step != 0
	}
	if count, fixed := next.Arg(2).Constant(); fixed && count < 31 && next.Arg(1).Same(f.Term(phi)) && (next.Is(op.Shl) || next.Is(op.Shr)) {
		iv.Op, iv.Step = op.Shr, int64(count)
		if next.Is(op.Shl) {
			iv.Op, iv.Step = op.Mul, 1<<count
		}
		return iv, true
	}
	for _, pair := range next.Either() {
		if next.Is(op.Add) && pair[0].Same(f.Term(phi)) && f.fixedIn(pair[1], loop, 0) {
			iv.StepValue = pair[1].Value
			return iv, true
		}
	}
	return iv, false
}

// ExitTest is a comparison under which a loop goes on: phi + offset, or its next value, against a bound.
type ExitTest struct {
	Phi      int32
	Stepped  bool // it is the next value that is compared
	Offset   int64
	Operator string
	Bound    Term
	Type     syntax.Type
	Block    int32
}

// Relations gives the C operator of each comparison that is false for NaN.
var Relations = map[mod.Modifier]string{
	mod.Eq: "==", mod.Ne: "!=", mod.Lt: "<", mod.Le: "<=", mod.Gt: ">", mod.Ge: ">=", mod.Lo: "<", mod.Ls: "<=", mod.Hi: ">", mod.Hs: ">=",
}

// Opposites maps each relation to the one that holds between integers when it does not.
var Opposites = map[string]string{"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

var mirrored = map[string]string{"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}

// ExitTest finds the test that ends a loop. It looks at the two places where compilers put a loop's test:
// its last latch and its header.
func (f *Function) ExitTest(loop int32) (ExitTest, bool) {
	l := &f.Graph.Loops[loop]
	latch := l.Latches[len(l.Latches)-1]
	for _, block := range []int32{latch, f.Graph.Dom.Parent[latch], l.Header} {
		if block == none || !f.Graph.Blocks[block].Reachable || !f.Graph.InLoop(block, loop) || slices.ContainsFunc(l.Latches, func(latch int32) bool { return !f.Graph.Dom.Dominates(block, latch) }) {
			continue
		}
		if test, found := f.matchExitTest(loop, block); found && f.Graph.Blocks[block].Loop == loop {
			return test, true
		}
	}
	return ExitTest{}, false
}

func (f *Function) matchExitTest(loop, block int32) (ExitTest, bool) {
	b, last := &f.Graph.Blocks[block], f.Last(block)
	if len(b.Succs) != 2 || b.Succs[0].Kind != cfg.Taken || f.Graph.InLoop(b.Succs[0].To, loop) == f.Graph.InLoop(b.Succs[1].To, loop) {
		return ExitTest{}, false
	}
	compare, goesOn := f.Term(f.Read(f.Head[b.End-1], last.Guard)), f.Graph.InLoop(b.Succs[0].To, loop) != last.Guard.Not
	if compare.Is(op.Not) {
		compare, goesOn = compare.Arg(1), !goesOn
	}
	if !compare.Is(op.Setp) || len(compare.Instruction().Operands) != 3 || !compare.Type().IsInteger() {
		return ExitTest{}, false
	}
	operator := Relations[compare.Instruction().OneOf(ir.Comparisons...)]
	if !goesOn {
		operator = Opposites[operator]
	}
	for _, pair := range compare.Either() {
		for _, phi := range f.Phis[f.Graph.Loops[loop].Header] {
			iv, counts := f.Inductions()[phi]
			if !counts || operator == "" || !f.fixedIn(pair[1], loop, 0) {
				continue
			}
			test := ExitTest{Phi: phi, Stepped: pair[0].Uncast().Same(f.Term(iv.Next)), Operator: operator, Bound: pair[1], Type: compare.Type(), Block: block}
			if test.Stepped {
				return test, true
			}
			if offset, found := offsetFrom(pair[0], phi); found {
				test.Offset = offset
				return test, true
			}
		}
		operator = mirrored[operator]
	}
	return ExitTest{}, false
}

// Leaves reports whether a block can end the function.
func (f *Function) Leaves(block int32) bool { return f.Graph.Blocks[block].Leaves != cfg.Stays }

// TestsAtEnd reports whether a round's work comes before its test.
func (f *Function) TestsAtEnd(test ExitTest) bool {
	l := &f.Graph.Loops[f.Inductions()[test.Phi].Loop]
	return test.Block != l.Header || test.Stepped || slices.Contains(l.Latches, test.Block)
}
