package highlight

import (
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/special"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// scanPTX cuts any PTX, whole or not, into pieces that together make up the text.
func scanPTX(text string) []piece {
	t := tokeniser{text: text, scanner: syntax.NewScanner(text, 0), expectsOpcode: true}
	for token := t.scanner.Next(); token.Kind != syntax.EOF; token = t.scanner.Next() {
		t.classify(token)
	}
	t.emit(plain, len(text), len(text))
	return t.tokens
}

type tokeniser struct {
	text          string
	scanner       syntax.Scanner
	tokens        []piece
	emitted       int
	expectsOpcode bool
	inGuard       bool
	inBranch      bool
	inInstruction bool
}

// emit adds text[start:end], after whatever lies before it as plain text.
func (t *tokeniser) emit(c class, start, end int) {
	if start > t.emitted {
		t.tokens = append(t.tokens, piece{class: plain, text: t.text[t.emitted:start]})
	}
	if end > start {
		t.tokens = append(t.tokens, piece{class: c, text: t.text[start:end]})
	}
	t.emitted = end
}

func (t *tokeniser) classify(token syntax.Token) {
	start, end := int(token.Start), int(token.End)
	// Many directives end with their line and not with a semicolon.
	t.expectsOpcode = t.expectsOpcode || token.StartsLine && !t.inInstruction
	switch token.Kind {
	case syntax.CommentToken, syntax.LineToken:
		t.emit(comment, start, end)
	case syntax.StringToken:
		t.emit(quoted, start, end)
	case syntax.NumberToken:
		t.emit(number, start, end)
	case syntax.DotToken:
		t.emit(dottedClass(t.text[start+1:end], directive), start, end)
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
		t.emit(builtin, start, end)
	case name[0] == '%' || t.inGuard: // registers stay plain, which halves the elements that a browser has to lay out
	case t.inBranch || t.expectsOpcode && ahead.Next().Kind == ':':
		t.emit(label, start, end)
	case t.expectsOpcode:
		t.emit(keyword, start, start+len(name))
		for _, word := range strings.Split(t.text[start:end], ".")[1:] {
			t.emit(dottedClass(word, modifier), t.emitted, t.emitted+1+len(word))
		}
		t.expectsOpcode, t.inInstruction, t.inBranch = false, true, name == "bra"
	default:
		t.emit(symbol, start, end)
	}
	t.inGuard = false
}

func dottedClass(word string, otherwise class) class {
	switch {
	case syntax.TypeNamed(word) != syntax.NoType:
		return typeName
	case syntax.SpaceNamed(word) != syntax.Generic:
		return space
	}
	return otherwise
}
