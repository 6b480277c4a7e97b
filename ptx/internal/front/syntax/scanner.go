package syntax

import (
	"strings"
	"unicode/utf8"
)

// TokenKind classifies a token. Punctuation of one character is that character.
type TokenKind uint8

// The kinds of token that are not punctuation.
const (
	EOF          TokenKind = iota
	WordToken              // a name with whatever is dotted onto it: "%tid.x", "ld.global.f32"
	DotToken               // ".reg"
	NumberToken            // checked only when parsed
	StringToken            // with its quotes
	CommentToken           // either style
	LineToken              // a whole line that starts with @@ or #
	BadToken               // a stray character, or an unclosed string or comment
	shiftLeft
	shiftRight
	lessEqual
	greaterEqual
	equal
	notEqual
	logicalAnd
	logicalOr
)

// Token is one lexical unit.
type Token struct {
	Span
	Kind       TokenKind
	StartsLine bool
}

// Scanner cuts text into tokens. Copying one saves its position.
type Scanner struct {
	text string
	at   int
}

// NewScanner returns a scanner that starts at an offset of text.
func NewScanner(text string, offset int) Scanner { return Scanner{text, offset} }

var nameBytes = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$" {
		table[c] = true
	}
	return table
}()

func isDigit(c byte) bool { return c-'0' < 10 }

// Next returns the next token, comments included, and EOF for ever after the last.
func (s *Scanner) Next() Token {
	text, at := s.text, s.at
	startsLine := at == 0
	for ; at < len(text); at++ {
		if c := text[at]; c == '\n' {
			startsLine = true
		} else if c != ' ' && c-'\t' > '\r'-'\t' {
			break
		}
	}
	kind, end := EOF, at
	if at < len(text) {
		switch c := text[at]; {
		case isDigit(c):
			kind, end = NumberToken, s.numberEnd(at)
		case nameBytes[c] || c == '%' && nameBytes[s.byteAt(at+1)]:
			kind, end = WordToken, s.wordEnd(at+1)
		case c == ',' || c == ';' || c == '[' || c == ']':
			kind, end = TokenKind(c), at+1
		default:
			kind, end = s.rare(at)
		}
	}
	s.at = end
	return Token{Span{Start: int32(at), End: int32(end)}, kind, startsLine}
}

func (s *Scanner) byteAt(at int) byte {
	if at < len(s.text) {
		return s.text[at]
	}
	return 0
}

func (s *Scanner) nameEnd(at int) int {
	text := s.text
	for at < len(text) && nameBytes[text[at]] {
		at++
	}
	return at
}

func (s *Scanner) wordEnd(at int) int {
	at = s.nameEnd(at)
	for s.byteAt(at) == '.' && nameBytes[s.byteAt(at+1)] {
		at = s.modifierEnd(at + 1)
	}
	return at
}

func (s *Scanner) modifierEnd(at int) int {
	at = s.nameEnd(at)
	for s.byteAt(at) == ':' && s.byteAt(at+1) == ':' {
		at = s.nameEnd(at + 2)
	}
	return at
}

func (s *Scanner) numberEnd(start int) int {
	at := s.nameEnd(start)
	if s.text[start] == '0' && strings.IndexByte("xfd", s.byteAt(start+1)|0x20) >= 0 {
		return at
	}
	if s.byteAt(at) == '.' {
		at = s.nameEnd(at + 1)
	}
	if c := s.byteAt(at); (c == '+' || c == '-') && s.text[at-1]|0x20 == 'e' {
		at = s.nameEnd(at + 1)
	}
	return at
}

func (s *Scanner) lineEnd(at int) int {
	if n := strings.IndexByte(s.text[at:], '\n'); n >= 0 {
		return at + len(strings.TrimSuffix(s.text[at:at+n], "\r"))
	}
	return len(s.text)
}

var twoCharacterTokens = [...]string{shiftLeft: "<<", shiftRight: ">>", lessEqual: "<=", greaterEqual: ">=",
	equal: "==", notEqual: "!=", logicalAnd: "&&", logicalOr: "||"}

func (s *Scanner) rare(at int) (TokenKind, int) {
	c, next := s.text[at], s.byteAt(at+1)
	switch {
	case c == '.' && isDigit(next):
		return NumberToken, s.numberEnd(at)
	case c == '.' && nameBytes[next]:
		return DotToken, s.modifierEnd(at + 1)
	case c == '/' && next == '/':
		return CommentToken, s.lineEnd(at)
	case c == '/' && next == '*':
		if n := strings.Index(s.text[at+2:], "*/"); n >= 0 {
			return CommentToken, at + n + 4
		}
		return BadToken, len(s.text)
	case c == '#' || c == '@' && next == '@':
		return LineToken, s.lineEnd(at)
	case c == '"':
		// ptxas knows no escapes: a Windows path may end in a backslash.
		if n := strings.IndexAny(s.text[at+1:], "\"\n"); n >= 0 && s.text[at+1+n] == '"' {
			return StringToken, at + n + 2
		}
		return BadToken, s.lineEnd(at)
	case next != 0 && (next == '=' || next == c):
		for kind := shiftLeft; kind <= logicalOr; kind++ {
			if twoCharacterTokens[kind] == s.text[at:at+2] {
				return kind, at + 2
			}
		}
	}
	if strings.IndexByte("{}()<>+-*/%!~&|^?:=@", c) >= 0 {
		return TokenKind(c), at + 1
	}
	_, size := utf8.DecodeRuneInString(s.text[at:])
	return BadToken, at + size
}
