package format

import (
	"cmp"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

type role uint8

const (
	plain       role = iota
	instruction      // its operands are aligned
	label
	data     // a variable, whose long initialiser is wrapped
	section  // keeps its line breaks
	lastLine // of a function; a blank line follows
)

// unit is a run of tokens that gets a line of its own.
type unit struct {
	syntax.Span
	role     role
	indent   int
	inside   int   // the indent of comments and unreadable text after it
	operands int32 // where an instruction's operands start
	column   int   // and the column, after the indent, that they are moved to
}

// widestAligned keeps one long mnemonic from pushing a whole function's operands to the right.
const widestAligned = 24

type outline struct {
	text  string
	units []unit
}

func outlineOf(text string, modules []*syntax.Module) []unit {
	o := outline{text: text}
	for _, m := range modules {
		for _, node := range m.Declarations {
			if f, ok := node.(*syntax.Function); ok {
				o.function(f)
			} else {
				o.statement(node, 0)
			}
		}
	}
	// Of the variables that share a statement, the last reaches furthest.
	slices.SortStableFunc(o.units, func(a, b unit) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End)) })
	return slices.CompactFunc(o.units, func(a, b unit) bool { return a.Start == b.Start })
}

func (o *outline) add(span syntax.Span, role role, indent, inside int) {
	o.units = append(o.units, unit{Span: span, role: role, indent: indent, inside: inside})
}

func (o *outline) statement(node syntax.Node, depth int) {
	span, kind := node.Extent(), plain
	switch node := node.(type) {
	case *syntax.Variable:
		kind = data
	case *syntax.Directive:
		if node.Name == "section" {
			kind = section
		}
	case *syntax.Label:
		if node.Directive == nil {
			o.add(span, label, depth-1, depth)
			return
		}
		span.End, kind = node.Directive.Span.End, label
	}
	o.add(span, kind, depth, depth)
}

func (o *outline) function(f *syntax.Function) {
	if !f.Synthetic {
		o.header(f)
	}
	depth := 1
	code, column := f.Code, operandColumn(f)
	addCode := func(upTo int32) {
		for ; len(f.Code)-len(code) < int(upTo); code = code[1:] {
			u := unit{Span: code[0].Span, role: instruction, indent: depth, inside: depth, column: column}
			if len(code[0].Operands) > 0 {
				u.operands = code[0].Operands[0].Span.Start
			}
			o.units = append(o.units, u)
		}
	}
	for _, statement := range f.Statements {
		addCode(statement.Before)
		switch brace, ok := statement.Node.(*syntax.Brace); {
		case !ok:
			o.statement(statement.Node, depth)
		case brace.Open:
			o.add(brace.Span, plain, depth, depth+1)
			depth++
		default:
			depth--
			o.punctuation(brace.Span.Start, '}', plain, depth)
		}
	}
	addCode(int32(len(f.Code)))
	if f.HasBody {
		o.punctuation(f.BodySpan.End-1, '}', lastLine, 0)
	}
}

// punctuation adds the character at an offset, which a damaged text may lack.
func (o *outline) punctuation(at int32, c byte, role role, indent int) {
	if at >= 0 && int(at) < len(o.text) && o.text[at] == c {
		o.add(syntax.Span{Start: at, End: at + 1}, role, indent, indent)
	}
}

func (o *outline) header(f *syntax.Function) {
	head := f.Span
	if f.HasBody {
		head.End = f.BodySpan.Start
		o.add(syntax.Span{Start: head.End, End: head.End + 1}, plain, 0, 1)
	}
	o.add(head, plain, 0, 0)
	for i, v := range f.Params {
		if v.Span.Start >= head.End {
			break
		}
		o.add(syntax.Span{Start: v.Span.Start, End: head.End}, plain, 1, 1)
		if i == len(f.Params)-1 {
			scanner := syntax.NewScanner(o.text, int(v.Span.End))
			next := scanner.Next()
			for next.Kind == syntax.CommentToken {
				next = scanner.Next()
			}
			if next.Kind == ')' {
				o.add(syntax.Span{Start: next.Start, End: head.End}, plain, 0, 0)
			}
		}
	}
	for _, d := range f.Directives {
		if d.Span.Start > f.NameSpan.Start {
			o.add(syntax.Span{Start: d.Span.Start, End: head.End}, plain, 0, 0)
		}
	}
}

func operandColumn(f *syntax.Function) int {
	column := 0
	for i := range f.Code {
		in := &f.Code[i]
		width := len(in.Text)
		if g := in.Guard; g != nil {
			width += len("@ ") + len(g.Name)
			if g.Not {
				width++
			}
		}
		if width <= widestAligned && len(in.Operands) > 0 {
			column = max(column, width+1)
		}
	}
	return column
}
