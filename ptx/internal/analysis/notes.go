package analysis

// A note is an instruction written as a statement of CUDA. Only a few are key: those that name a value, touch
// memory or decide the way on, and whatever an index among them mentions. Read alone, they outline the source.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

func (f *Function) addNotes(a *Annotations) {
	e := f.expressions()
	a.Notes = make([]Note, 0, len(f.code))
	lastKey, routine := "", f.inRoutine()
	for i, live := range f.pressure() {
		in, i := &f.code[i], int32(i)
		if in.Span.Start == in.Span.End { // made up to complete a fragment
			continue
		}
		note := Note{Line: f.line(i), Live: live}
		if f.head[i] != none {
			note.Text, note.Key = e.statement(i)
			if routine[i] && e.places[f.head[i]] == nil && !e.isBranch(f.head[i]) {
				note.Key = false
			} else if note.Key { // unrolled code says the same many times over
				note.Key, lastKey = note.Text != lastKey, note.Text
			}
			if call, text := e.runtimeCall(i); text != "" {
				a.RuntimeCalls = append(a.RuntimeCalls, call)
			}
		}
		if a.Notes = append(a.Notes, note); live > a.Pressure.Peak {
			a.Pressure = Pressure{live, note.Line}
		}
	}
}

// inRoutine marks the instructions for which an idiom's name says more than their own notes.
func (f *Function) inRoutine() []bool {
	marked := make([]bool, len(f.code))
	for _, found := range f.idioms() {
		for _, i := range found.instructions {
			marked[i] = marked[i] || found.folds && (!found.computes || f.code[i].Op == "shfl")
		}
	}
	return marked
}

// statement writes a reachable instruction as a line of CUDA.
func (e *expressions) statement(i int32) (text string, key bool) {
	in, v := &e.code[i], e.head[i]
	place, args := e.places[v], e.arguments[v]
	switch {
	case e.intrinsics[v] != "":
		return e.intrinsics[v], true
	case e.isBranch(v) && in.Op == "brx":
		return "switch (" + e.note(v) + ")", true
	case e.isBranch(v):
		return "if (" + e.note(v) + ")" + e.destination(i), true
	case in.Op == "call":
		if _, text = e.runtimeCall(i); text == "" {
			text = e.call(in, args)
		}
	case place != nil && in.Op == "st" && len(args) == 1:
		text = e.text(place) + " = " + e.stored(args[0])
	case place != nil && in.Op == "st":
		text = e.run(place, len(args)) + " = {" + e.list(args) + "}"
	case place != nil && len(args) > 0:
		operation := in.OneOf("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas")
		text = fmt.Sprintf("%s(&%s, %s)", cmp.Or(atomics[operation], "atomic"), e.text(place), e.list(args))
	case place != nil:
		text = e.run(place, in.VectorLength())
	case e.values[v].reg == none:
	case e.note(v) != "" && (e.names[v] != "" || e.renamed(v) || e.indices[v]):
		text = e.assignment(v)
	default:
		text = e.note(v)
		return text, text != "" && (hidesMeaning(in) || e.divisions[v].operator != "")
	}
	if place != nil && text != "" && place.args[0].visible().op == opRegister {
		text += e.owner(e.root(v, addressOperand(in)).variable)
	}
	return text, text != ""
}

// owner names the array that a pointer walks through, if that is known.
func (e *expressions) owner(array *syntax.Variable) string {
	switch name := e.parameters[array]; {
	case array == nil || name != "" && len(array.Dims) > 0:
		return ""
	case name != "":
		return " (in " + e.renames.Name(name) + ")"
	}
	return " (in " + e.symbolName(array.Name) + ")"
}

// stored writes a value on its way to memory. Compilers store a float constant as an integer.
func (e *expressions) stored(n *node) string {
	if _, fixed := n.integer(); fixed && n.typ.Bits() == 32 && explain.LooksLikeFloat(truncate(n.bits, 32)) {
		return "asInt(" + explain.Float(truncate(n.bits, 32), 32) + ")"
	}
	return e.text(n)
}

// call writes a call with its arguments, and vprintf as the printf that it came from.
func (e *expressions) call(in *syntax.Instruction, args []*node) string {
	switch target := in.CallSite().Target; {
	case target == nil:
		return ""
	case target.Kind == syntax.Reg:
		return "(*" + e.registerName(target.Reg) + ")(" + e.list(args) + ")"
	case target.Name == "vprintf" && len(args) == 2 && args[0].visible().variable != nil:
		if format, spelled := explain.Text(args[0].visible().variable); spelled {
			return "printf(" + strconv.Quote(shorten(format)) + map[bool]string{false: ", …"}[args[1].is(0)] + ")"
		}
	}
	return names.Short(in.CallSite().Target.Name) + "(" + e.list(args) + ")"
}

// longestFormat is how much of a format string is shown.
const longestFormat = 60

func shorten(text string) string {
	if runes := []rune(text); len(runes) > longestFormat {
		return string(runes[:longestFormat]) + "…"
	}
	return text
}

// hidesMeaning reports whether an instruction spells in hex what has a name or a formula.
func hidesMeaning(in *syntax.Instruction) bool {
	return in.Op == "lop3" || in.Op != "selp" && slices.ContainsFunc(in.Operands, explain.IsNamedConstant)
}

var atomics = map[string]string{
	"add": "atomicAdd", "min": "atomicMin", "max": "atomicMax", "and": "atomicAnd", "or": "atomicOr", "xor": "atomicXor",
	"inc": "atomicInc", "dec": "atomicDec", "exch": "atomicExch", "cas": "atomicCAS",
}

// run writes an element, or the several that start there.
func (e *expressions) run(place *node, length int) string {
	if length == 1 || place.name != "" {
		return e.text(place)
	}
	return fmt.Sprintf("%s (×%d)", e.text(place), length)
}

// destination says where a guarded instruction at a block's end leads, if that has a word in C.
func (f *Function) destination(i int32) string {
	b := &f.graph.Blocks[f.graph.BlockOf[i]]
	switch {
	case b.Leaves == cfg.Traps:
		return " __trap()"
	case b.Leaves != cfg.Stays:
		return " return"
	case len(b.Succs) < 2:
		return ""
	case b.Succs[0].Back:
		return " repeat"
	case f.onlyLeaves(b.Succs[0].To) && f.graph.Blocks[b.Succs[0].To].Leaves != cfg.Traps:
		return " return"
	case b.Loop != none && !f.graph.InLoop(b.Succs[0].To, b.Loop):
		return " break"
	}
	return " goto " + f.graph.Blocks[b.Succs[0].To].Label
}
