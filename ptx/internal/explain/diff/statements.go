package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/explain/flowchart"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

const (
	none        = -1
	labelKey    = ":"
	functionKey = "function "
)

// A statement is an instruction, a declaration, a directive, or a label that something jumps to.
type statement struct {
	line int
	text string
	// key is what two statements share if they are versions of one another; detail digests the rest.
	key    string
	detail uint64
	// registers has, for each register read or written, the first mention of the value that it holds.
	registers []mention
	// jumps are the statements that it can branch to.
	jumps []int
}

// A mention is the nth register of a statement.
type mention struct{ statement, n int }

// A lister writes statements without the names and numbers that change from one compilation to the next.
type lister struct {
	*module
	statements []statement
	// uses are the module's variables and functions that the statements name.
	uses    []syntax.Node
	symbols map[syntax.Node]string
}

func (m *module) list(node syntax.Node) *lister {
	l := &lister{module: m, symbols: map[syntax.Node]string{}}
	if fn, isFunction := node.(*syntax.Function); isFunction {
		l.heading(fn)
		if fn.HasBody {
			l.body(m.Decode(fn))
		}
	} else {
		l.declare(node)
	}
	return l
}

func (l *lister) add(span syntax.Span, key, detail string) {
	l.statements = append(l.statements, statement{line: l.Source.Line(span.Start), text: flowchart.OneLine(l.Source.Slice(span)), key: key, detail: digest(detail)})
}

func (l *lister) heading(fn *syntax.Function) {
	kind := ".func "
	if fn.Entry {
		kind = ".entry "
	}
	if fn.Linkage != "" {
		kind = "." + fn.Linkage + " " + kind
	}
	if !fn.Synthetic {
		l.statements = append(l.statements, statement{line: l.Source.Line(fn.NameSpan.Start), text: kind + fn.Name, key: "heading", detail: digest(kind)})
	}
	for i, v := range slices.Concat(fn.Params, fn.Returns) {
		l.symbols[v] = fmt.Sprint("parameter ", i)
		if i >= len(fn.Params) {
			l.symbols[v] = fmt.Sprint("result ", i-len(fn.Params))
		}
		l.declare(v)
	}
	for _, d := range slices.SortedStableFunc(slices.Values(fn.Directives), func(a, b *syntax.Directive) int { return cmp.Compare(a.Name, b.Name) }) {
		l.declare(d)
	}
}

// declare adds a variable or a directive. Registers are told by their uses, and debug data means nothing.
func (l *lister) declare(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.Variable:
		if !n.Inferred && (n.Space != syntax.RegSpace || l.symbols[n] != "") {
			l.add(n.Span, "variable "+cmp.Or(l.symbols[n], stableName(n.Name)), l.variable(n))
		}
	case *syntax.Directive:
		if !slices.Contains([]string{"loc", "file", "section", "@@", "#"}, n.Name) {
			l.add(n.Span, "."+n.Name, l.directive(n))
		}
	}
}

func (l *lister) variable(v *syntax.Variable) string {
	text := fmt.Sprintln(v.Linkage, v.Space, v.Type, v.Vector, v.Alignment(), v.Dims, v.Range, v.Pointer, v.PointerSpace, v.PointerAlign) + l.operands(v.Attributes...)
	if v.Init != nil {
		text += l.operands(*v.Init)
	}
	return text
}

func (l *lister) directive(d *syntax.Directive) string {
	var text strings.Builder
	text.WriteString(l.operands(d.Args...))
	if p := d.Prototype; p != nil {
		fmt.Fprintln(&text, len(p.Returns), len(p.Directives))
		for _, v := range slices.Concat(p.Returns, p.Params) {
			text.WriteString(l.variable(v))
		}
	}
	return text.String()
}

func (l *lister) body(fn *ir.Function) {
	values, starts := newValues(fn), make([]int, len(fn.Code)+1)
	first, between := len(l.statements), fn.Statements
	for i := range starts {
		for ; len(between) > 0 && int(between[0].Before) <= i; between = between[1:] {
			label, isLabel := between[0].Node.(*syntax.Label)
			switch {
			case !isLabel:
				l.declare(between[0].Node)
			case label.Directive != nil:
				l.declare(label.Directive)
			case fn.Graph.Blocks[fn.Graph.BlockAt(label.Index)].Label == label.Name:
				l.statements = append(l.statements, statement{line: l.Source.Line(label.Span.Start), text: label.Name + ":", key: labelKey})
			}
		}
		starts[i] = len(l.statements)
		// A fragment begins with made-up loads of its inputs, which have no text.
		if i < len(fn.Code) && fn.Code[i].Span.End > fn.Code[i].Span.Start {
			l.instruction(&fn.Code[i])
			l.statements[starts[i]].registers = values.mentions(int32(i), starts[i])
		}
	}
	for _, s := range l.statements[first:] {
		for k, index := range s.jumps {
			s.jumps[k] = starts[index]
		}
	}
}

// instruction adds an instruction, with its jumps as indices of the code.
func (l *lister) instruction(in *ir.Instruction) {
	key := in.Text + l.operands(in.Operands...)
	if in.Guard != nil {
		key += "@" + l.operands(*in.Guard)
	}
	l.add(in.Span, key, "")
	s := &l.statements[len(l.statements)-1]
	for _, label := range in.Targets() {
		if label != nil {
			s.jumps = append(s.jumps, int(label.Index))
		}
	}
}

func (l *lister) operands(operands ...syntax.Operand) string {
	var key strings.Builder
	for k := range operands {
		operands[k].Walk(func(o *syntax.Operand) {
			fmt.Fprintln(&key, "", o.Kind, o.Not, o.Minus, o.Value, len(o.Items), o.Selector, l.name(o))
		})
	}
	return key.String()
}

func (l *lister) name(o *syntax.Operand) string {
	switch {
	case o.UsesRegister():
		return fmt.Sprint(o.Var.Type.Bits(), o.Var.Vector, l.symbols[o.Var])
	case o.Label != nil && o.Label.Directive != nil && o.Label.Directive.Name != "branchtargets":
		return l.symbol(o.Label, func() string { return fmt.Sprint(digest(l.directive(o.Label.Directive))) })
	case o.Label != nil:
		return ""
	case o.Var != nil:
		return l.symbol(o.Var, func() string { return stableName(o.Name) })
	case o.Func != nil:
		return l.symbol(o.Func, func() string { return o.Name })
	}
	return o.Name
}

// symbol names something once, and notes it if it lies outside the function.
func (l *lister) symbol(node syntax.Node, name func() string) string {
	if _, known := l.symbols[node]; !known {
		l.symbols[node] = "" // a list of targets may name itself
		l.symbols[node] = name()
		if definition := l.definitions[node]; definition != nil {
			l.uses = append(l.uses, definition)
		}
	}
	return l.symbols[node]
}

// stableName drops the function's name from those of its variables, and the number from its stack.
func stableName(name string) string {
	if strings.HasPrefix(name, "__local_depot") {
		return "stack"
	}
	if strings.HasPrefix(name, "_ZZ") {
		return names.Variable(name)
	}
	return name
}
