package syntax

import (
	"math"
	"strconv"
	"strings"
)

// constant is the value of a constant expression: a 64-bit integer, signed or not, or a float.
type constant struct {
	kind     Kind
	unsigned bool
	bits     uint64
}

func signed(n int64) constant { return constant{kind: Int, bits: uint64(n)} }

func double(f float64) constant { return constant{kind: Float64, bits: math.Float64bits(f)} }

func boolean(b bool) constant {
	if b {
		return signed(1)
	}
	return signed(0)
}

func (c constant) float() float64 {
	if c.kind == Float32 {
		return float64(math.Float32frombits(uint32(c.bits)))
	}
	return math.Float64frombits(c.bits)
}

func parseNumber(text string) (constant, bool) {
	if prefix, n := splitNumber(text); prefix == "" && (text[0] != '0' || len(text) == 1) {
		return signed(int64(n)), true
	}
	if len(text) > 1 && text[0] == '0' {
		switch text[1] | 0x20 {
		case 'f':
			bits, err := strconv.ParseUint(text[2:], 16, 32)
			return constant{kind: Float32, bits: bits}, err == nil && len(text) == 10
		case 'd':
			bits, err := strconv.ParseUint(text[2:], 16, 64)
			return constant{kind: Float64, bits: bits}, err == nil && len(text) == 18
		}
	}
	if strings.ContainsAny(text, "_oO") {
		return constant{}, false
	}
	digits, unsigned := strings.CutSuffix(text, "U")
	if bits, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return constant{Int, unsigned || bits > math.MaxInt64, bits}, true
	}
	f, err := strconv.ParseFloat(text, 64)
	return double(f), err == nil && strings.ContainsAny(text, ".eE") && !strings.ContainsAny(text, "xX")
}

func precedence(kind TokenKind) int {
	switch kind {
	case '*', '/', '%':
		return 10
	case '+', '-':
		return 9
	case shiftLeft, shiftRight:
		return 8
	case '<', '>', lessEqual, greaterEqual:
		return 7
	case equal, notEqual:
		return 6
	case '&':
		return 5
	case '^':
		return 4
	case '|':
		return 3
	case logicalAnd:
		return 2
	case logicalOr:
		return 1
	}
	return 0
}

func (p *parser) parseConstant() constant {
	value := p.parseBinary(1)
	if p.failed || !p.accept('?') {
		return value
	}
	defer p.leave()
	if !p.enter() {
		return value
	}
	yes := p.parseConstant()
	p.expect(':', "between the two choices")
	no := p.parseConstant()
	yes.unsigned = yes.unsigned || no.unsigned
	no.unsigned = yes.unsigned
	if value.bits != 0 {
		return yes
	}
	return no
}

func (p *parser) parseInteger(what string) int64 {
	start := p.token.Start
	value := p.parseConstant()
	if value.kind != Int {
		p.failf(p.since(start), "%s must be a whole number", what)
	}
	return int64(value.bits)
}

// parseCount reads one literal, where an expression would swallow what follows, as in %r<4>.
func (p *parser) parseCount(what string) int64 {
	if p.token.Kind == NumberToken {
		if value, ok := parseNumber(p.word()); ok && value.kind == Int && value.bits <= math.MaxInt64 {
			p.next()
			return int64(value.bits)
		}
	}
	p.unexpected(what)
	return 0
}

func (p *parser) parseBinary(lowest int) constant {
	first := p.token
	left := p.parseUnary()
	for !p.failed && precedence(p.token.Kind) >= lowest {
		operator := p.token
		p.next()
		p.refuseExactFloat(first)
		p.refuseExactFloat(p.token)
		right := p.parseBinary(precedence(operator.Kind) + 1)
		switch {
		case (left.kind == Int) != (right.kind == Int):
			p.failf(operator.Span, "a constant expression cannot mix an integer and a floating-point number")
		case left.kind == Int:
			left = p.applyInteger(operator, left, right)
		default:
			left = p.applyFloat(operator, left.float(), right.float())
		}
	}
	return left
}

// refuseExactFloat is given the operand of an operator.
func (p *parser) refuseExactFloat(operand Token) {
	if word := p.source.Slice(operand.Span); operand.Kind == NumberToken && len(word) > 1 && word[1]|0x20 == 'f' {
		p.failf(operand.Span, "'%s' gives exact bits, so it takes no sign or operator; change the bits, or put it in parentheses", Shorten(word))
	}
}

func (p *parser) parseUnary() constant {
	token := p.token
	switch {
	case token.Kind == NumberToken:
		value, ok := parseNumber(p.word())
		if !ok {
			p.failf(token.Span, "'%s' is not a number that PTX can write; floats are 1.5, 0f and 8 hex digits, or 0d and 16", Shorten(p.word()))
		}
		p.next()
		return value
	case token.Kind == WordToken && p.word() == "WARP_SZ":
		p.next()
		return signed(32)
	case token.Kind == '(' || token.Kind == '+' || token.Kind == '-' || token.Kind == '!' || token.Kind == '~':
		return p.parsePrefixed(token)
	}
	if token.Kind == WordToken {
		p.failf(token.Span, "'%s' is not a constant; only numbers can stand in an expression or in parentheses", Shorten(p.word()))
	}
	p.unexpected("a register, a name or a number")
	return signed(0)
}

func (p *parser) parsePrefixed(prefix Token) constant {
	defer p.leave()
	if !p.enter() {
		return signed(0)
	}
	p.next()
	if prefix.Kind == '(' {
		return p.parseParenthesised()
	}
	p.refuseExactFloat(p.token)
	value := p.parseUnary()
	switch {
	case prefix.Kind == '+':
	case prefix.Kind == '-' && value.kind == Float32:
		value.bits ^= 1 << 31
	case prefix.Kind == '-' && value.kind == Float64:
		value.bits ^= 1 << 63
	case prefix.Kind == '-':
		value.bits = -value.bits
	case value.kind != Int:
		p.failf(prefix.Span, "'%c' needs an integer", prefix.Kind)
	case prefix.Kind == '!':
		value = boolean(value.bits == 0)
	default:
		value = constant{Int, true, ^value.bits}
	}
	return value
}

func (p *parser) parseParenthesised() constant {
	if cast := p.dotted(); cast == "s64" || cast == "u64" {
		p.next()
		p.expect(')', "after the cast")
		value := p.parseUnary()
		value.unsigned = cast == "u64"
		return value
	}
	value := p.parseConstant()
	p.expect(')', "to close the expression")
	return value
}

func (p *parser) applyInteger(operator Token, left, right constant) constant {
	a, b := left.bits, right.bits
	result := constant{kind: Int, unsigned: left.unsigned || right.unsigned}
	if (operator.Kind == '/' || operator.Kind == '%') && b == 0 {
		p.failf(operator.Span, "this constant expression divides by zero")
		return result
	}
	switch operator.Kind {
	case '+':
		result.bits = a + b
	case '-':
		result.bits = a - b
	case '*':
		result.bits = a * b
	case '/':
		result.bits = a / b
		if !result.unsigned {
			result.bits = uint64(int64(a) / int64(b))
		}
	case '%':
		result = signed(int64(a % b))
	case shiftLeft:
		result = constant{Int, left.unsigned, a << b}
	case shiftRight:
		result = constant{Int, true, a >> b}
		if !left.unsigned {
			result = signed(int64(a) >> b)
		}
	case '&':
		result.bits = a & b
	case '|':
		result.bits = a | b
	case '^':
		result.bits = a ^ b
	case logicalAnd:
		result = boolean(a != 0 && b != 0)
	case logicalOr:
		result = boolean(a != 0 || b != 0)
	default:
		if result.unsigned {
			return compare(operator.Kind, a, b)
		}
		return compare(operator.Kind, int64(a), int64(b))
	}
	return result
}

func (p *parser) applyFloat(operator Token, a, b float64) constant {
	switch operator.Kind {
	case '+':
		return double(a + b)
	case '-':
		return double(a - b)
	case '*':
		return double(a * b)
	case '/':
		return double(a / b)
	case '<', '>', lessEqual, greaterEqual, equal, notEqual:
		return compare(operator.Kind, a, b)
	}
	p.failf(operator.Span, "'%s' needs integers", p.source.Slice(operator.Span))
	return double(a)
}

func compare[T int64 | uint64 | float64](operator TokenKind, a, b T) constant {
	switch operator {
	case '<':
		return boolean(a < b)
	case '>':
		return boolean(a > b)
	case lessEqual:
		return boolean(a <= b)
	case greaterEqual:
		return boolean(a >= b)
	case equal:
		return boolean(a == b)
	}
	return boolean(a != b)
}
