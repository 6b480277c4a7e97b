package highlight

import (
	"strings"

	"github.com/alecthomas/chroma/v2"

	"github.com/warpglass/warpglass/ptx/internal/front/special"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// scanPTX cuts any PTX, whole or not, into pieces that together make up the text.
func scanPTX(text string) []chroma.Token {
	t := tokeniser{text: text, scanner: syntax.NewScanner(text, 0), expectsOpcode: true}
	for token := t.scanner.Next(); token.Kind != syntax.EOF; token = t.scanner.Next() {
		t.classify(token)
	}
	t.emit(chroma.Text, len(text), len(text))
	return t.tokens
}

type tokeniser struct {
	text          string
	scanner       syntax.Scanner
	tokens        []chroma.Token
	emitted       int
	expectsOpcode bool
	inGuard       bool
	inBranch      bool
	inInstruction bool
}

// emit adds text[start:end], after whatever lies before it as plain text.
func (t *tokeniser) emit(class chroma.TokenType, start, end int) {
	if start > t.emitted {
		t.tokens = append(t.tokens, chroma.Token{Type: chroma.Text, Value: t.text[t.emitted:start]})
	}
	if end > start {
		t.tokens = append(t.tokens, chroma.Token{Type: class, Value: t.text[start:end]})
	}
	t.emitted = end
}

func (t *tokeniser) classify(token syntax.Token) {
	start, end := int(token.Start), int(token.End)
	// Many directives end with their line and not with a semicolon.
	t.expectsOpcode = t.expectsOpcode || token.StartsLine && !t.inInstruction
	switch token.Kind {
	case syntax.CommentToken, syntax.LineToken:
		t.emit(chroma.Comment, start, end)
	case syntax.StringToken:
		t.emit(chroma.LiteralString, start, end)
	case syntax.NumberToken:
		t.emit(chroma.LiteralNumber, start, end)
	case syntax.DotToken:
		t.emit(dottedClass(t.text[start+1:end], chroma.KeywordDeclaration), start, end)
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
		t.emit(chroma.NameBuiltin, start, end)
	case name[0] == '%' || t.inGuard:
		t.emit(chroma.NameVariable, start, end)
	case t.inBranch || t.expectsOpcode && ahead.Next().Kind == ':':
		t.emit(chroma.NameLabel, start, end)
	case t.expectsOpcode:
		t.emit(chroma.Keyword, start, start+len(name))
		for _, modifier := range strings.Split(t.text[start:end], ".")[1:] {
			t.emit(dottedClass(modifier, chroma.KeywordPseudo), t.emitted, t.emitted+1+len(modifier))
		}
		t.expectsOpcode, t.inInstruction, t.inBranch = false, true, name == "bra"
	default:
		t.emit(chroma.NameFunction, start, end)
	}
	t.inGuard = false
}

func dottedClass(word string, otherwise chroma.TokenType) chroma.TokenType {
	switch {
	case syntax.TypeNamed(word) != syntax.NoType:
		return chroma.KeywordType
	case syntax.SpaceNamed(word) != syntax.Generic:
		return chroma.KeywordNamespace
	}
	return otherwise
}
