package paste

import (
	"iter"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

// A rewrite builds a text from parts of another, front to back, and remembers where each came from.
type rewrite struct {
	in     string
	out    strings.Builder
	pieces []source.Piece
	note   string
}

// keep copies in[from:to].
func (r *rewrite) keep(from, to int) { r.put(r.in[from:to], from) }

// put writes text that stands for what is at an offset of the input, and is no longer than that.
func (r *rewrite) put(text string, at int) {
	if text != "" {
		r.pieces = addPiece(r.pieces, source.Piece{Clean: int32(r.out.Len()), Given: int32(at)})
		r.out.WriteString(text)
	}
}

// keepLine copies in[from:to], a part of l, and the line break of l.
func (r *rewrite) keepLine(l line, from, to int) {
	r.keep(from, to)
	r.keep(l.end(), l.next)
}

// addPiece appends a piece unless the one before already implies it.
func addPiece(pieces []source.Piece, p source.Piece) []source.Piece {
	var last source.Piece
	if len(pieces) > 0 {
		last = pieces[len(pieces)-1]
	}
	if p.Given-p.Clean == last.Given-last.Clean {
		return pieces
	}
	return append(pieces, p)
}

// compose joins the map from a text of the given size to its input with the map from there on.
func compose(near, far []source.Piece, size int) []source.Piece {
	if len(far) == 0 {
		return near
	}
	var joined []source.Piece
	var nearShift, farShift int32
	for at := int32(0); int(at) < size; {
		for ; len(near) > 0 && near[0].Clean <= at; near = near[1:] {
			nearShift = near[0].Given - near[0].Clean
		}
		for ; len(far) > 0 && far[0].Clean <= at+nearShift; far = far[1:] {
			farShift = far[0].Given - far[0].Clean
		}
		joined = addPiece(joined, source.Piece{Clean: at, Given: at + nearShift + farShift})
		at = int32(size)
		if len(near) > 0 {
			at = min(at, near[0].Clean)
		}
		if len(far) > 0 {
			at = min(at, far[0].Clean-nearShift)
		}
	}
	return joined
}

// A line is one line of a text, without its line break.
type line struct {
	text        string
	start, next int
}

func (l line) end() int { return l.start + len(l.text) }

func lineAt(text string, start int) line {
	l := line{text[start:], start, len(text)}
	if n := strings.IndexByte(l.text, '\n'); n >= 0 {
		l.text, l.next = l.text[:n], start+n+1
	}
	l.text = strings.TrimSuffix(l.text, "\r")
	return l
}

func lines(text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		for at := 0; at < len(text); {
			l := lineAt(text, at)
			if !yield(l) {
				return
			}
			at = l.next
		}
	}
}

func isSpace(c byte) bool  { return c == ' ' || c == '\t' || c == '\r' }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' || c == '$' }

// skip returns the first offset from at on whose byte is not in a class.
func skip(text string, at int, in func(byte) bool) int {
	for at < len(text) && in(text[at]) {
		at++
	}
	return at
}

func trimLeft(text string) string { return text[skip(text, 0, isSpace):] }

func trim(text string) string {
	for text != "" && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return trimLeft(text)
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
