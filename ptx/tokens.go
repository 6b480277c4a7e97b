package ptx

import (
	"iter"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/special"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// TokenClass says how a piece of PTX should be coloured.
type TokenClass uint8

// The token classes. Later versions may add more.
const (
	TokenPlain TokenClass = iota // white space, punctuation and stray characters
	TokenComment
	TokenDirective
	TokenOpcode
	TokenModifier
	TokenType
	TokenSpace
	TokenRegister
	TokenSpecialRegister
	TokenLabel
	TokenName
	TokenNumber
	TokenString
)

// Tokens cuts any PTX, whole or not, into pieces that together make up the text.
func Tokens(text string) iter.Seq2[TokenClass, string] {
	return func(yield func(TokenClass, string) bool) {
		t := tokeniser{text: text, scanner: syntax.NewScanner(text, 0), yield: yield, expectsOpcode: true}
		for token := t.scanner.Next(); token.Kind != syntax.EOF && !t.stopped; token = t.scanner.Next() {
			t.classify(token)
		}
		t.emit(TokenPlain, len(text), len(text))
	}
}

type tokeniser struct {
	text          string
	scanner       syntax.Scanner
	yield         func(TokenClass, string) bool
	emitted       int
	stopped       bool
	expectsOpcode bool
	inGuard       bool
	inBranch      bool
	inInstruction bool
}

// emit yields text[start:end], after whatever lies before it as plain text.
func (t *tokeniser) emit(class TokenClass, start, end int) {
	t.stopped = t.stopped || start > t.emitted && !t.yield(TokenPlain, t.text[t.emitted:start])
	t.stopped = t.stopped || end > start && !t.yield(class, t.text[start:end])
	t.emitted = end
}

func (t *tokeniser) classify(token syntax.Token) {
	start, end := int(token.Start), int(token.End)
	// Many directives end with their line and not with a semicolon.
	t.expectsOpcode = t.expectsOpcode || token.StartsLine && !t.inInstruction
	switch token.Kind {
	case syntax.CommentToken, syntax.LineToken:
		t.emit(TokenComment, start, end)
	case syntax.StringToken:
		t.emit(TokenString, start, end)
	case syntax.NumberToken:
		t.emit(TokenNumber, start, end)
	case syntax.DotToken:
		t.emit(dottedClass(t.text[start+1:end], TokenDirective), start, end)
		t.expectsOpcode = false
	case syntax.WordToken:
		t.word(start, end)
	case '@':
		t.inGuard = true
	case ';':
		t.expectsOpcode, t.inInstruction, t.inBranch = true, false, false
	case '{':
		t.expectsOpcode = !t.inInstruction
	case '=':
		t.inInstruction = true
	}
}

func (t *tokeniser) word(start, end int) {
	name, _, _ := strings.Cut(t.text[start:end], ".")
	ahead := t.scanner
	switch _, isSpecial := special.Lookup(name); {
	case isSpecial:
		t.emit(TokenSpecialRegister, start, end)
	case name[0] == '%' || t.inGuard:
		t.emit(TokenRegister, start, end)
	case t.inBranch || t.expectsOpcode && ahead.Next().Kind == ':':
		t.emit(TokenLabel, start, end)
	case t.expectsOpcode:
		t.emit(TokenOpcode, start, start+len(name))
		for _, modifier := range strings.Split(t.text[start:end], ".")[1:] {
			t.emit(dottedClass(modifier, TokenModifier), t.emitted, t.emitted+1+len(modifier))
		}
		t.expectsOpcode, t.inInstruction, t.inBranch = false, true, name == "bra"
	default:
		t.emit(TokenName, start, end)
	}
	t.inGuard = false
}

func dottedClass(word string, otherwise TokenClass) TokenClass {
	switch {
	case syntax.TypeNamed(word) != syntax.NoType:
		return TokenType
	case syntax.SpaceNamed(word) != syntax.Generic:
		return TokenSpace
	}
	return otherwise
}
