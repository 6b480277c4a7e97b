// Package source ties the clean text that the engine reads to the text as the user gave it.
package source

import (
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"
)

// Span is a half-open range of byte offsets into the clean text.
type Span struct{ Start, End int32 }

// Contains reports whether offset is inside the span or touches its end, as a cursor does.
func (s Span) Contains(offset int32) bool { return s.Start <= offset && offset <= s.End }

// Piece says that from these two offsets on, the clean and the given text advance together.
type Piece struct{ Clean, Given int32 }

// Point is a place in the given text. Both count from 1; Column counts UTF-16 units, as editors do.
type Point struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

// Range is a span as the user sees it.
type Range struct {
	From Point `json:"from"`
	To   Point `json:"to"`
}

// Text is an input with its wrapping removed, and the way back.
type Text struct {
	Given string
	Clean string

	pieces     []Piece
	index      sync.Once
	lineStarts []int32
	marks      []columnMark // of a text that is not ASCII, so that no column is counted from far away
}

// A columnMark says how many UTF-16 units lie before an offset of the given text.
type columnMark struct{ offset, units int32 }

const markSpacing = 512

// Plain returns a text that had no wrapping.
func Plain(text string) *Text { return New(text, text, nil) }

// New returns a text whose pieces, ascending in both offsets, map clean back to given.
func New(given, clean string, pieces []Piece) *Text {
	return &Text{Given: given, Clean: clean, pieces: pieces}
}

// Slice returns the clean text of a span.
func (t *Text) Slice(s Span) string { return t.Clean[s.Start:s.End] }

// GivenOffset maps a clean offset to the given text.
func (t *Text) GivenOffset(clean int32) int32 {
	if i := sort.Search(len(t.pieces), func(i int) bool { return t.pieces[i].Clean > clean }); i > 0 {
		clean += t.pieces[i-1].Given - t.pieces[i-1].Clean
	}
	return min(clean, int32(len(t.Given)))
}

// Line returns the line, in the given text, of a clean offset.
func (t *Text) Line(clean int32) int { return t.givenLine(t.GivenOffset(clean)) }

// Point returns where the user sees a clean offset.
func (t *Text) Point(clean int32) Point { return t.givenPoint(t.GivenOffset(clean)) }

// Range returns where the user sees a span.
func (t *Text) Range(s Span) Range {
	from := t.Point(s.Start)
	if s.End <= s.Start {
		return Range{from, from}
	}
	// Mapping the last byte keeps wrapping that follows the span out of it.
	return Range{from, t.givenPoint(min(t.GivenOffset(s.End-1)+1, int32(len(t.Given))))}
}

// Offset returns the clean offset of a point, or the next one if the point lies in wrapping.
func (t *Text) Offset(p Point) int32 {
	t.index.Do(t.indexLines)
	given := t.lineStarts[min(max(p.Line, 1), len(t.lineStarts))-1]
	for column := 1; column < p.Column && int(given) < len(t.Given) && t.Given[given] != '\n'; {
		r, size := utf8.DecodeRuneInString(t.Given[given:])
		given += int32(size)
		column += utf16Units(r)
	}
	next := sort.Search(len(t.pieces), func(i int) bool { return t.pieces[i].Given > given })
	clean, limit := given, int32(len(t.Clean))
	if next > 0 {
		clean += t.pieces[next-1].Clean - t.pieces[next-1].Given
	}
	if next < len(t.pieces) {
		limit = t.pieces[next].Clean
	}
	return min(clean, limit)
}

func (t *Text) givenLine(given int32) int {
	t.index.Do(t.indexLines)
	line, _ := slices.BinarySearch(t.lineStarts, given+1)
	return line
}

func (t *Text) givenPoint(given int32) Point {
	line := t.givenLine(given)
	return Point{line, t.unitsBefore(given) - t.unitsBefore(t.lineStarts[line-1]) + 1}
}

func (t *Text) unitsBefore(given int32) int {
	if t.marks == nil {
		return int(given)
	}
	mark := t.marks[sort.Search(len(t.marks), func(i int) bool { return t.marks[i].offset > given })-1]
	units := int(mark.units)
	for _, r := range t.Given[mark.offset:given] {
		units += utf16Units(r)
	}
	return units
}

func (t *Text) markColumns() {
	units := 0
	for at, r := range t.Given {
		if at >= len(t.marks)*markSpacing {
			t.marks = append(t.marks, columnMark{int32(at), int32(units)})
		}
		units += utf16Units(r)
	}
}

func (t *Text) indexLines() {
	const usualLine = 24 // bytes
	if utf8.RuneCountInString(t.Given) < len(t.Given) {
		t.markColumns()
	}
	t.lineStarts = make([]int32, 1, len(t.Given)/usualLine+1)
	for at := 0; ; {
		n := strings.IndexByte(t.Given[at:], '\n')
		if n < 0 {
			return
		}
		at += n + 1
		t.lineStarts = append(t.lineStarts, int32(at))
	}
}

func utf16Units(r rune) int {
	if r > 0xffff {
		return 2
	}
	return 1
}
