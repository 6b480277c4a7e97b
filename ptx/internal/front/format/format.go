// Package format prints PTX cleanly and aligned.
//
// It only changes the white space between tokens, guided by the tree. So comments, spellings of numbers
// and even text that does not parse all survive, and the result is the same module.
package format

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

const (
	indentWidth   = 4
	deepestIndent = 16  // so that the result cannot grow with the square of the nesting
	wrapColumn    = 100 // for initialisers
	commentColumn = 72  // comments are not aligned with lines longer than this
)

type printer struct {
	text  string
	units []unit // those still to come
	unit  unit
	last  syntax.Token

	out      bytes.Buffer
	line     []byte
	comment  string // at the end of line
	waiting  []commentedLine
	brackets int
}

type commentedLine struct{ code, comment string }

// Text formats PTX that has no wrapping.
func Text(text string) string {
	p := &printer{text: text, units: outlineOf(text, syntax.Parse(source.Plain(text), &diagnostic.List{}))}
	p.out.Grow(len(text) + len(text)/4)
	scanner := syntax.NewScanner(text, 0)
	for token := scanner.Next(); token.Kind != syntax.EOF; token = scanner.Next() {
		p.print(token)
		p.last = token
	}
	p.endLine()
	p.alignComments()
	return p.out.String()
}

func (p *printer) word(token syntax.Token) string { return p.text[token.Start:token.End] }

func (p *printer) print(token syntax.Token) {
	word := p.word(token)
	for len(p.units) > 0 && p.units[0].Start < token.Start {
		p.units = p.units[1:]
	}
	inUnit := token.Start < p.unit.End
	switch {
	case len(p.units) > 0 && p.units[0].Start == token.Start:
		p.startLine(token, p.units[0].indent)
		p.unit, p.brackets = p.units[0], 0
	case token.Kind == syntax.CommentToken && !token.StartsLine && word[1] == '/':
		p.comment = strings.TrimRight(word, " \t\r")
		return
	case !inUnit && (token.StartsLine || p.endsLine(p.last)):
		p.startLine(token, p.unit.inside)
	case inUnit && p.unit.role == section && (token.StartsLine || token.Kind == '}'):
		p.startLine(token, p.sectionIndent(token))
	case p.endsLine(p.last), token.StartsLine && (token.Kind == syntax.CommentToken || token.Kind == syntax.LineToken):
		p.startLine(token, max(p.unit.inside, 1))
	case p.unit.role == data && p.last.Kind == ',' && len(p.line)+len(word) >= wrapColumn:
		p.startLine(token, p.unit.indent+1)
	case inUnit && token.Start == p.unit.operands:
		p.pad(max(min(p.unit.indent, deepestIndent)*indentWidth+p.unit.column, len(p.line)+1))
	case p.spaced(token):
		p.line = append(p.line, ' ')
	}
	switch token.Kind {
	case '[':
		p.brackets++
	case ']':
		p.brackets--
	case syntax.CommentToken, syntax.LineToken, syntax.BadToken:
		word = strings.TrimRight(strings.ReplaceAll(word, "\r\n", "\n"), " \t\r\n")
	}
	p.line = append(p.line, word...)
}

func (p *printer) sectionIndent(token syntax.Token) int {
	if token.Kind == '{' || token.Kind == '}' {
		return 0
	}
	return 1
}

// endsLine reports whether a token would swallow whatever followed it on its line.
func (p *printer) endsLine(token syntax.Token) bool {
	word := p.word(token)
	return token.Kind == syntax.LineToken || strings.HasPrefix(word, "//") || token.Kind == syntax.BadToken && word[0] == '"'
}

func isWord(kind syntax.TokenKind) bool {
	return kind == syntax.WordToken || kind == syntax.DotToken || kind == syntax.NumberToken || kind == syntax.StringToken
}

// spaced decides whether a space goes before a token. Where no rule speaks, the author's choice stands.
func (p *printer) spaced(token syntax.Token) bool {
	before, kind, apart := p.last.Kind, token.Kind, p.last.End < token.Start
	switch {
	case before == syntax.BadToken || kind == syntax.BadToken || token.Start >= p.unit.End && kind != ':':
		return apart
	case kind == ',' || kind == ';' || kind == ')' || kind == ']' || kind == '}' || before == '(' || before == '[' || before == '{':
		return false
	case before == ',' || before == '=' || kind == '=' || isWord(before) && isWord(kind):
		return true
	case before == '@' && kind != '@', before == '!' && kind == syntax.WordToken:
		return false
	case kind == ':' && p.unit.role == label && before == syntax.WordToken:
		return false
	case p.brackets > 0 && (before == '+' || kind == '+' && before != syntax.NumberToken):
		return false
	}
	return apart
}

func (p *printer) pad(width int) {
	for len(p.line) < width {
		p.line = append(p.line, ' ')
	}
}

// startLine keeps one of the blank lines that stood before a token.
func (p *printer) startLine(token syntax.Token, indent int) {
	p.endLine()
	gap := p.text[p.last.End:token.Start]
	afterFunction := p.unit.role == lastLine
	if afterFunction {
		p.unit.role = plain
	}
	if p.last.Kind != syntax.EOF && (afterFunction || strings.Count(gap, "\n") > 1 && p.last.Kind != '{' && token.Kind != '}') {
		p.alignComments()
		p.out.WriteByte('\n')
	}
	p.pad(min(indent, deepestIndent) * indentWidth)
}

func (p *printer) endLine() {
	switch {
	case p.comment != "":
		p.waiting = append(p.waiting, commentedLine{string(p.line), p.comment})
	case len(p.line) > 0:
		p.alignComments()
		p.out.Write(p.line)
		p.out.WriteByte('\n')
	}
	p.line, p.comment = p.line[:0], ""
}

// alignComments writes a run of lines that end in comments, with the comments one under the other.
func (p *printer) alignComments() {
	column := 0
	for _, line := range p.waiting {
		if width := utf8.RuneCountInString(line.code); width <= commentColumn {
			column = max(column, width)
		}
	}
	for _, line := range p.waiting {
		gap := strings.Repeat(" ", 2+max(column-utf8.RuneCountInString(line.code), 0))
		p.out.WriteString(line.code + gap + line.comment + "\n")
	}
	p.waiting = p.waiting[:0]
}
