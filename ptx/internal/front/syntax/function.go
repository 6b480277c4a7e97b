package syntax

import (
	"slices"
	"strings"
)

func (p *parser) parseFunction(linkage string, start int32) *Function {
	f := &Function{Linkage: linkage, Entry: p.dotted() == "entry"}
	outer := p.function
	p.function = f
	p.accept(DotToken)
	p.openScope()
	p.parseSignature(f)
	if p.failed {
		for p.token.Kind != '{' && p.token.Kind != ';' && p.token.Kind != EOF {
			p.next()
		}
		p.noteUnread(start)
		p.failed, f.Damaged = false, true
	}
	f.HasBody = p.token.Kind == '{' && outer == nil
	if f.Name != "" {
		p.declareFunction(f)
	}
	switch {
	case f.HasBody:
		for _, v := range p.repeated {
			p.redeclared(v.Name, v.NameSpan, p.scopes[len(p.scopes)-1].names[v.Name].declaredAt())
		}
		p.parseBody(f)
	case p.accept(';') || f.Damaged || !f.Entry && (p.token.Kind == DotToken || p.token.Kind == EOF):
	case outer == nil && p.token.Kind != EOF && !p.startsModuleLevel():
		p.errorf(p.lastByte(), "missing the '{' that opens the body of '%s'", Shorten(f.Name))
		f.HasBody = true
		p.declareFunction(f)
		p.parseBody(f)
	default:
		p.unexpected("the function's body")
		p.failed = false
	}
	p.closeScope()
	p.function = outer
	f.Span = p.since(start)
	return f
}

func (p *parser) parseSignature(f *Function) {
	p.inSignature, p.repeated = true, nil
	defer func() { p.inSignature = false }()
	if p.dotted() == "attribute" {
		d := p.beginDirective()
		d.Args = p.parseEnclosed(List, ')', (*parser).parseArgument).Items
		f.Directives = append(f.Directives, p.endDirective(d))
	}
	if !f.Entry && p.token.Kind == '(' {
		f.Returns = p.parseParameters()
	}
	f.Name, f.NameSpan = p.parseName("the function's name")
	if p.failed {
		return
	}
	if p.token.Kind == '(' {
		f.Params = p.parseParameters()
	}
	for _, v := range slices.Concat(f.Returns, f.Params) {
		if v.Space == RegSpace {
			p.resolve(v.Name, v.NameSpan)
		}
	}
	p.parseFunctionDirectives(f)
}

func (p *parser) parseBody(f *Function) {
	opening := p.token.Span
	if !f.Synthetic {
		p.accept('{')
	}
	p.location = nil
	if !p.parseStatements(f) && !f.Synthetic {
		p.errorf(p.lastByte(), "'%s' is cut off: the body that opens on line %d has no closing '}'", Shorten(f.Name), p.source.Line(opening.Start))
		f.Damaged = true
	}
	f.Code, p.code = slices.Clip(p.code), p.code[len(p.code):]
	f.BodySpan = p.since(opening.Start)
}

// parseStatements reads up to and including the scope's closing brace, and reports whether there was one.
func (p *parser) parseStatements(f *Function) bool {
	for {
		switch p.token.Kind {
		case EOF:
			return false
		case '}':
			p.next()
			return true
		case '{':
			if !p.parseNested(f) {
				return false
			}
		case WordToken, '@':
			p.parseInstructionOrLabel(f)
		case DotToken, LineToken:
			if p.startsModuleLevel() {
				return false
			}
			p.parseLocalDirective(f)
		default:
			p.skipStatement("an instruction")
			f.Damaged = true
		}
	}
}

func (p *parser) addStatement(f *Function, node Node) {
	f.Statements = push(f.Statements, Statement{int32(len(p.code)), node})
}

func (p *parser) parseNested(f *Function) bool {
	defer p.leave()
	if !p.enter() {
		return false
	}
	p.addStatement(f, &Brace{p.token.Span, true})
	p.next()
	p.openScope()
	closed := p.parseStatements(f)
	p.closeScope()
	p.addStatement(f, &Brace{p.lastByte(), false})
	return closed
}

func (p *parser) parseLocalDirective(f *Function) {
	if d := p.parseAnywhere(); d != nil {
		p.addStatement(f, d)
		return
	}
	for _, node := range p.parseDeclaration() {
		v, isVariable := node.(*Variable)
		if !isVariable {
			p.module.Declarations = append(p.module.Declarations, node)
			continue
		}
		p.addStatement(f, v)
		// Before PTX 1.4 a kernel declared its parameters in its body.
		if f.Entry && v.Space == Param && 0 < p.module.Version && p.module.Version < 14 {
			f.Params = append(f.Params, v)
		} else {
			f.Locals = push(f.Locals, v)
		}
	}
}

func (p *parser) parseInstructionOrLabel(f *Function) {
	in := Instruction{Span: p.token.Span, Loc: p.location}
	if p.accept('@') {
		in.Guard = p.operands.add(p.parseValue())
	}
	if p.failed || p.token.Kind != WordToken {
		p.unexpected("an instruction after the guard")
		if p.token.Kind != '{' {
			p.recover()
		}
		p.failed = false
		f.Damaged = true
		return
	}
	word, span := p.word(), p.token.Span
	p.next()
	if in.Guard == nil && p.isLabel(word, span) {
		p.parseLabel(f, word, span)
		return
	}
	if p.token.Kind == DotToken && SpaceNamed(word) != Generic && word != "tex" {
		p.failf(span, "a declaration starts with a dot: write '.%s'", word)
		p.recover()
		p.noteUnread(span.Start)
		return
	}
	for p.continuesMnemonic() {
		word += p.word()
		p.next()
	}
	in.Mnemonic, in.MnemonicAt = p.mnemonic(word), span.Start
	switch {
	case p.token.Kind == ';' || p.startsStatement():
	case in.Op == "call":
		in.Operands = p.parseList((*parser).parseCallOperand)
	default:
		in.Operands = p.parseOperands()
	}
	if !p.endStatement() {
		f.Damaged = true
		return
	}
	in.Span.End = p.lastEnd
	p.code = push(p.code, in)
}

// continuesMnemonic takes a modifier after white space; on a new line only a type, which no statement starts with.
func (p *parser) continuesMnemonic() bool {
	return p.token.Kind == DotToken && (!p.token.StartsLine || TypeNamed(p.dotted()) != NoType)
}

// isLabel takes the colon after a word. A word alone on its line is a label that lost its colon,
// unless it is one of the few instructions without operands.
func (p *parser) isLabel(word string, span Span) bool {
	if p.accept(':') {
		return true
	}
	if !p.token.StartsLine || p.continuesMnemonic() || strings.Contains(word, ".") || slices.Contains([]string{"ret", "exit", "trap", "brkpt"}, word) {
		return false
	}
	if p.token.Kind == EOF || !p.startsStatement() && p.word() != "ret" {
		return false
	}
	p.errorf(span, "missing ':' after the label '%s'", Shorten(word))
	return true
}

func (p *parser) mnemonic(text string) *Mnemonic {
	m := p.mnemonics[text]
	if m == nil {
		m = NewMnemonic(text)
		m.ID = int32(len(p.module.Mnemonics))
		p.mnemonics[text] = m
		p.module.Mnemonics = append(p.module.Mnemonics, m)
	}
	return m
}

func (p *parser) parseLabel(f *Function, name string, span Span) {
	label := &Label{Span: span, Name: name, Index: int32(len(p.code))}
	p.checkName(name, span)
	p.declareLabel(label)
	switch p.dotted() {
	case "branchtargets", "calltargets":
		label.Directive = p.parseTargets()
	case "callprototype":
		label.Directive = p.parseCallPrototype()
	}
	f.Labels = push(f.Labels, label)
	p.addStatement(f, label)
}

func (p *parser) parseCallPrototype() *Directive {
	d := p.beginDirective()
	d.Prototype = &Function{}
	outer := p.function
	p.function = d.Prototype
	p.openScope()
	p.parseSignature(d.Prototype)
	p.closeScope()
	p.function = outer
	p.endStatement()
	d.Prototype.Span = p.since(d.Span.Start)
	return p.endDirective(d)
}
