package syntax

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

// parseAttributes reads what stands before a variable's name, in any order.
func (p *parser) parseAttributes(linkage string) Variable {
	v := Variable{Span: p.token.Span, Linkage: linkage}
	reported := false
	for p.token.Kind == DotToken && !p.failed {
		word, span := p.dotted(), p.token.Span
		p.next()
		if !p.applyAttribute(&v, word) && !reported {
			p.unknownAttribute(span, word)
			reported = true
		}
	}
	switch {
	case reported || p.failed:
	case v.Space == Generic:
		p.failf(p.token.Span, "this declaration needs a state space, such as .param, .reg or .global")
	case v.Type == NoType && TypeNamed(p.word()) != NoType && p.peek().Kind == WordToken:
		p.errorf(p.token.Span, "a type starts with a dot: write '.%s'", p.word())
		p.applyAttribute(&v, p.word())
		p.next()
	case v.Type == NoType:
		p.errorf(p.since(v.Span.Start), "this declaration needs a type, such as .b32, .u64 or .f32")
	}
	return v
}

var usualAttributes = strings.Fields("b32 b64 b16 b8 u32 u64 s32 s64 f32 f64 pred reg param local shared global const align ptr")

func (p *parser) unknownAttribute(span Span, word string) {
	severity, hint := diagnostic.Error, ""
	if TypeNamed(word) == NoType && SpaceNamed(word) == Generic {
		hint = p.didYouMean(word, usualAttributes)
		if p.module.Version > Latest {
			severity = diagnostic.Warning
		}
	}
	p.list.Addf(severity, span, "'.%s' does not belong here: a declaration has one state space and one type, such as .b32, .u64 or .f32%s", Shorten(word), hint)
}

func (p *parser) applyAttribute(v *Variable, word string) bool {
	switch space, t := SpaceNamed(word), TypeNamed(word); {
	case space != Generic && v.Pointer:
		v.PointerSpace = space
	case space != Generic && v.Space == Generic:
		v.Space = space
		if space == Const && p.accept('[') { // the bank number of PTX 1.x
			p.parseCount("a constant bank's number")
			p.expect(']', "after the bank's number")
		}
	case t != NoType && v.Type == NoType:
		v.Type = t
	case word == "align" && v.Pointer:
		v.PointerAlign = p.parseCount("an alignment in bytes")
	case word == "align":
		v.Align = p.parseCount("an alignment in bytes")
		if v.Align == 0 && !p.failed {
			p.errorf(p.lastByte(), "an alignment must be a power of two")
		}
	case word == "v2" || word == "v4" || word == "v8":
		v.Vector = int(word[1] - '0')
	case word == "ptr":
		v.Pointer = true
	case word == "attribute" && p.token.Kind == '(':
		v.Attributes = p.parseEnclosed(List, ')', (*parser).parseArgument).Items
	default:
		return false
	}
	return true
}

func (p *parser) parseName(what string) (string, Span) {
	name, span := p.word(), p.token.Span
	if p.token.Kind != WordToken {
		p.unexpected(what)
		return "", span
	}
	p.checkName(name, span)
	p.next()
	return name, span
}

func (p *parser) checkName(name string, span Span) {
	if strings.Contains(name, ".") {
		p.errorf(span, "'%s' cannot be a name: PTX names have no dots", Shorten(name))
	} else if name == "WARP_SZ" {
		p.errorf(span, "WARP_SZ is predefined, and cannot be declared")
	}
}

// noteUnread remembers the words since a place, which a broken declaration may have meant to declare.
func (p *parser) noteUnread(start int32) {
	if p.list.Full() {
		return
	}
	if p.module.Unread == nil {
		p.module.Unread = map[string]bool{}
	}
	words := NewScanner(p.text[start:max(start, p.lastEnd)], 0)
	for token := words.Next(); token.Kind != EOF; token = words.Next() {
		if token.Kind == WordToken {
			p.module.Unread[p.text[start+token.Start:start+token.End]] = true
		}
	}
}

// parseDeclarator reads one name with its sizes and initialiser, and declares it. It returns nil without a name.
func (p *parser) parseDeclarator(attributes Variable) *Variable {
	v := p.variables.add(attributes)
	v.Name, v.NameSpan = p.parseName("a name")
	if v.Name == "" {
		return nil
	}
	if p.accept('<') {
		v.IsRange, v.Range = true, p.parseCount("the number of registers")
		p.expect('>', "after the number of registers")
	}
	for !p.failed && p.accept('[') {
		size := int64(0)
		if p.token.Kind != ']' {
			start := p.token.Start
			size = p.parseInteger("an array's size")
			if size < 0 {
				p.failf(p.since(start), "an array's size cannot be negative")
			}
		}
		if p.failed {
			size = 1
		}
		v.Dims = append(v.Dims, size)
		p.expect(']', "after the array's size")
	}
	p.declareVariable(v)
	if !p.failed && p.accept('=') {
		init := p.operands.clone([]Operand{p.parseInitialiser()})
		p.await(init)
		v.Init = &init[0]
		if len(v.Dims) > 0 && v.Dims[0] == 0 && v.Init.Kind == Vector {
			if len(v.Init.Items) == 0 {
				p.failf(v.Init.Span, "an array without a size needs at least one value")
			}
			v.Dims[0] = int64(len(v.Init.Items))
		}
		if p.failed {
			v.Init = nil
			for i := range v.Dims {
				v.Dims[i] = max(v.Dims[i], 1)
			}
		}
	}
	v.Span = p.since(v.Span.Start)
	return v
}

// parseVariables reads a declaration statement. Its variables share the start of their spans.
func (p *parser) parseVariables(linkage string, start int32) []*Variable {
	attributes := p.parseAttributes(linkage)
	attributes.Span.Start = start
	if span := p.since(start); !p.failed && p.accept(';') {
		p.list.Addf(diagnostic.Warning, span, "this declaration has no name, so it declares nothing")
		return nil
	}
	var variables []*Variable
	for more := !p.failed; more; more = !p.failed && p.accept(',') {
		if v := p.parseDeclarator(attributes); v != nil {
			variables = append(variables, v)
		}
	}
	if p.endStatement() {
		variables[len(variables)-1].Span.End = p.lastEnd
	} else {
		p.noteUnread(start)
	}
	return variables
}

// parseParameters reads a parenthesised list, and goes on at the next parameter after an error.
func (p *parser) parseParameters() []*Variable {
	p.next()
	var params []*Variable
	for more := p.token.Kind != ')'; more; {
		start := p.token.Start
		if attributes := p.parseAttributes(""); !p.failed {
			if v := p.parseDeclarator(attributes); v != nil {
				params = append(params, v)
			}
		}
		switch {
		case p.failed || p.token.Kind == ',' || p.token.Kind == ')':
		case p.token.Kind == DotToken:
			p.errorf(p.lastByte(), "missing ',' between two parameters")
			continue
		default:
			p.unexpected("',' or the ')' that ends the parameters")
		}
		for !slices.Contains([]TokenKind{',', ')', '{', EOF}, p.token.Kind) {
			p.next()
		}
		if p.failed {
			p.noteUnread(start)
		}
		p.abandoned = p.abandoned || p.token.Kind == EOF
		p.failed = false
		if more = p.accept(','); more && p.token.Kind == ')' {
			p.errorf(p.lastByte(), "no ',' may follow the last parameter")
			more = false
		}
	}
	p.accept(')')
	return params
}
