package syntax

import (
	"slices"
	"strings"
)

// parseList reads items separated by commas, up to but not including whatever ends them.
func (p *parser) parseList(item func(*parser) Operand) []Operand {
	base := len(p.stack)
	for more := true; more && !p.failed; more = !p.failed && p.accept(',') {
		operand := item(p)
		if len(p.stack) == cap(p.stack) && len(p.stack)-base >= longList {
			p.stack = slices.Grow(p.stack, max(p.itemsAhead(), len(p.stack)/4))
		}
		p.stack = push(p.stack, operand)
	}
	items := p.operands.clone(p.stack[base:])
	p.stack = p.stack[:base]
	p.await(items)
	return items
}

// A longList is worth counting ahead, so that it is not copied at each doubling.
const longList = 1024

func (p *parser) itemsAhead() int {
	rest, _, _ := strings.Cut(p.text[p.token.Start:], ";")
	return min(strings.Count(rest, ","), len(rest)/2) + 1
}

// parseOperands is parseList for an instruction, where most of the time goes: it copies nothing,
// and takes a name that a comma or a semicolon follows without looking for anything else.
func (p *parser) parseOperands() []Operand {
	const usualMost = 8
	items := p.outermost.room(usualMost)
	for more := true; more; more = !p.failed && p.accept(',') {
		if end := p.scanner.byteAt(int(p.token.End)); (end == ',' || end == ';') && p.isName(p.token) {
			items = append(items, p.resolve(p.word(), p.token.Span))
			p.next()
		} else {
			items = append(items, p.parseOperand())
		}
	}
	items = p.outermost.keep(items)
	p.await(items)
	return items
}

func (p *parser) compound(kind Kind, start int32, items []Operand) Operand {
	return Operand{Kind: kind, Span: p.since(start), Detail: p.details.add(Detail{Items: items})}
}

// parseEnclosed reads a list from its opening bracket to its closing one.
func (p *parser) parseEnclosed(kind Kind, closer TokenKind, item func(*parser) Operand) Operand {
	start := p.token.Start
	defer p.leave()
	if !p.enter() {
		return p.compound(kind, start, nil)
	}
	p.next()
	if closer == '}' {
		p.openBraces++
	}
	var items []Operand
	if p.token.Kind != closer {
		items = p.parseList(item)
	}
	if !p.failed && !p.accept(closer) {
		p.unexpected("',' or the closing '" + string(rune(closer)) + "'")
	}
	if closer == '}' && !p.failed {
		p.openBraces--
	}
	return p.compound(kind, start, items)
}

func (p *parser) parseOperand() Operand {
	var operand Operand
	switch p.token.Kind {
	case '[':
		return p.parseAddress()
	case '{':
		operand = p.parseEnclosed(Vector, '}', (*parser).parseValue)
	default:
		operand = p.parseValue()
	}
	if p.failed || !p.accept('|') {
		return operand
	}
	items := p.operands.clone([]Operand{operand, p.parseValue()})
	return p.compound(Pair, operand.Span.Start, items)
}

func (p *parser) parseCallOperand() Operand {
	if p.token.Kind == '(' {
		return p.parseEnclosed(List, ')', (*parser).parseValue)
	}
	return p.parseValue()
}

func (p *parser) isName(token Token) bool {
	return token.Kind == WordToken && p.text[token.Start:token.End] != "WARP_SZ"
}

// parseValue reads a name with what may decorate it, or a constant expression.
func (p *parser) parseValue() Operand {
	first := p.token
	if (first.Kind == '!' || first.Kind == '-') && p.isName(p.peek()) {
		p.next()
	}
	if !p.isName(p.token) {
		value := p.parseConstant()
		return Operand{Kind: value.kind, Span: p.since(first.Start), Value: value.bits, Detail: noDetail}
	}
	word, span := p.word(), p.token.Span
	p.next()
	if len(p.dotted()) == 1 { // "%tid .x"
		word += p.word()
		p.next()
	}
	operand := p.resolve(word, span)
	if p.token.Kind == '[' && operand.Kind != Reg {
		p.parseIndex(&operand)
	}
	operand.Value += p.parseOffset()
	operand.Not, operand.Minus = first.Kind == '!', first.Kind == '-'
	operand.Span = p.since(first.Start)
	return operand
}

func (p *parser) parseOffset() uint64 {
	if p.failed || p.token.Kind != '+' && p.token.Kind != '-' {
		return 0
	}
	if ahead := p.peek(); p.isName(ahead) {
		p.failf(ahead.Span, "only a constant can be added here; compute the sum with an add instruction first")
		return 0
	}
	if p.token.Kind == '-' {
		p.errorf(p.token.Span, "an offset is always added, even a negative one: write '+-' for '-'")
	}
	return uint64(p.parseInteger("an offset"))
}

// parseIndex reads the [i] of an array element. The index stays in Items; a constant one also moves Value.
func (p *parser) parseIndex(array *Operand) {
	index := p.parseEnclosed(List, ']', (*parser).parseValue)
	if len(index.Items) != 1 {
		p.failf(index.Span, "an array element takes one index")
		return
	}
	array.Detail = p.details.add(*array.Detail)
	array.Items = index.Items
	if index.Items[0].Kind == Int && array.Var != nil {
		array.Value = index.Items[0].Value * uint64(array.Var.ElementSize())
	}
}

func (p *parser) parseAddress() Operand {
	start := p.token.Start
	p.next()
	address := p.parseValue()
	if !p.failed && p.token.Kind == ',' && p.continuesTuple() {
		p.next()
		rest := p.parseList((*parser).parseCoordinates)
		p.expect(']', "to close the address")
		return p.compound(Tuple, start, append([]Operand{address}, rest...))
	}
	p.expect(']', "to close the address")
	address.Kind, address.Base = Address, address.Kind
	if p.dotted() == "unified" {
		p.next()
		address.Detail = p.details.add(*address.Detail)
		address.Selector = "unified"
	}
	address.Span = p.since(start)
	return address
}

// continuesTuple tells "[texture, {x}]" from an address whose closing bracket was forgotten.
func (p *parser) continuesTuple() bool {
	for ahead := p.scanner; ; {
		switch nextCode(&ahead).Kind {
		case ']':
			return true
		case '[', ';', EOF:
			return false
		}
	}
}

func (p *parser) parseCoordinates() Operand {
	if p.token.Kind == '{' {
		return p.parseEnclosed(Vector, '}', (*parser).parseValue)
	}
	return p.parseValue()
}

func (p *parser) parseInitialiser() Operand {
	first := p.token
	if first.Kind == '{' {
		return p.parseEnclosed(Vector, '}', (*parser).parseInitialiser)
	}
	isMask := first.Kind == NumberToken && first.End-first.Start > 3
	if first.Kind != WordToken && !isMask {
		return p.parseValue()
	}
	name := p.word()
	switch p.peek().Kind {
	case '(':
		p.next()
		call := p.parseEnclosed(Call, ')', (*parser).parseInitialiser)
		if len(call.Items) != 1 {
			p.failf(call.Span, "%s takes one address", Shorten(name))
		}
		call.Name, call.Value = name, p.parseOffset()
		call.Span = p.since(first.Start)
		return call
	case '=':
		p.next()
		p.next()
		field := p.compound(Assign, first.Start, []Operand{p.parseArgument()})
		field.Name, field.Span = name, p.since(first.Start)
		return field
	}
	return p.parseValue()
}

// parseArgument reads a directive's argument, whose words are keywords and not names to resolve.
func (p *parser) parseArgument() Operand {
	token, word := p.token, p.word()
	switch token.Kind {
	case StringToken:
		p.next()
		return Operand{Kind: String, Span: token.Span, Detail: p.details.add(Detail{Name: word[1 : len(word)-1]})}
	case WordToken, DotToken:
		p.next()
		keyword := Operand{Kind: Undeclared, Span: token.Span, Detail: p.details.add(Detail{Name: word})}
		if token.Kind == DotToken && p.token.Kind == '(' {
			keyword.Items = p.parseEnclosed(List, ')', (*parser).parseValue).Items
		}
		return keyword
	}
	return p.parseValue()
}
