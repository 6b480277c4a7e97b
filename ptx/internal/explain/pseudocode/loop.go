package pseudocode

import (
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/analysis"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// A loop gets a trip count only from its exit test; any other way out turns the count into an upper bound.
// Compilers unroll, so it counts rounds of the PTX loop, not the source's.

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

// Loop writes a loop as a for statement, if it has an exit test. It leaves Line to the caller.
func (e *Expressions) Loop(loop int32) (out Loop) {
	test, found := e.ExitTest(loop)
	if !found {
		return out
	}
	iv := e.Inductions()[test.Phi]
	out.Variable, out.Start = e.NameOf(test.Phi), e.text(e.short(e.Term(iv.Start), test.Type))
	switch {
	case iv.StepValue != none:
		out.Step = "+= " + e.Reference(iv.StepValue)
	case iv.Step < 0:
		out.Step = fmt.Sprintf("-= %d", -iv.Step)
	default:
		out.Step = fmt.Sprintf("%s= %d", operators[iv.Op], iv.Step)
	}
	tested := add(test.Type, e.register(test.Phi), constant(uint64(test.Offset), test.Type))
	beforeStep, adjustable := e.TestsAtEnd(test) && !test.Stepped, iv.Op == op.Add && iv.StepValue == none
	if beforeStep && adjustable {
		// A for statement tests after its step.
		tested = add(test.Type, tested, constant(uint64(-iv.Step), test.Type))
	}
	out.While = e.text(operation(test.Operator, test.Type, tested, e.short(test.Bound, test.Type)))
	opening := out.Variable + " = " + out.Start
	if out.Start == out.Variable {
		opening = ""
	}
	out.Caption = fmt.Sprintf("for (%s; %s; %s %s)", opening, out.While, out.Variable, out.Step)
	if beforeStep && !adjustable {
		out.Caption = fmt.Sprintf("for (%s; ; %s %s) · repeats if %s", opening, out.Variable, out.Step, out.While)
	}
	if trips := e.trips(test); trips != nil {
		out.Trips = e.text(trips)
		if len(e.Graph.LoopExits(iv.Loop)) > 1 || slices.ContainsFunc(e.Graph.Loops[iv.Loop].Blocks, e.Leaves) {
			out.Trips = "at most " + out.Trips
		}
		out.Caption += " · trips: " + out.Trips
	}
	return out
}

// short returns a term as a constant, a small expression or a name.
func (e *Expressions) short(t analysis.Term, typ syntax.Type) *node {
	if value, fixed := t.Constant(); fixed {
		return constant(value, typ)
	}
	if n := e.full[t.Value]; e.names[t.Value] == "" && !e.renamed(t.Value) && n.size <= inlineIntegers {
		return n
	}
	return e.register(t.Value)
}

// maxCountedRounds bounds the stepping through a loop whose variable is multiplied or halved.
const maxCountedRounds = 64

// trips returns how often the loop's body runs, given that it runs at all, or nil.
func (e *Expressions) trips(test analysis.ExitTest) *node {
	iv, wide := e.Inductions()[test.Phi], syntax.S64
	start, bound := cast(e.short(e.Term(iv.Start), test.Type), wide, limitType(test)), cast(e.short(test.Bound, test.Type), wide, limitType(test))
	if start == nil || bound == nil {
		return nil
	}
	if iv.Op != op.Add {
		return e.countRounds(test, start, bound)
	}
	step, shift := constant(uint64(max(iv.Step, -iv.Step)), wide), test.Offset
	if iv.StepValue != none {
		step = e.short(e.Term(iv.StepValue), test.Type)
	}
	if e.TestsAtEnd(test) && !test.Stepped {
		shift -= iv.Step
		if iv.StepValue != none {
			return nil
		}
	}
	rising := test.Operator == "<" || test.Operator == "<=" || test.Operator == "!=" && iv.Step >= 0
	if test.Operator == "==" || rising != (iv.Step >= 0) {
		return nil
	}
	if !rising {
		start, bound, shift = bound, start, -shift
	}
	if test.Operator == "<=" || test.Operator == ">=" {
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
	return quotient(add(wide, distance, constant(uint64(-shift), wide)), step, test.Operator == "!=")
}

// limitType is the type in which to widen a loop's limits. After a != it is signed, as counters can be negative.
func limitType(test analysis.ExitTest) syntax.Type {
	if test.Operator != "!=" {
		return test.Type
	}
	return map[int]syntax.Type{8: syntax.S8, 16: syntax.S16, 32: syntax.S32, 64: syntax.S64}[test.Type.Bits()]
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

func (e *Expressions) countRounds(test analysis.ExitTest, start, bound *node) *node {
	iv := e.Inductions()[test.Phi]
	value, fixedStart := start.integer()
	limit, fixedBound := bound.integer()
	for round := uint64(0); fixedStart && fixedBound && round < maxCountedRounds && value >= 0 && value < 1<<30; round++ {
		next := value * iv.Step
		if iv.Op == op.Shr {
			next = value >> iv.Step
		}
		if test.Stepped {
			value = next
		}
		if !holds(test.Operator, value+test.Offset, limit) {
			if e.TestsAtEnd(test) {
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
