// Package diff compares two versions of a function, ignoring how registers and labels are numbered.
//
// Statements are first aligned by what they say with every register and label blanked out. A pair that
// aligns still counts as changed if it reads the results of different statements, or jumps to different places.
package diff

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/analysis"
	"github.com/warpglass/warpglass/ptx/internal/explain/annotate"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

// Comparison is two versions of a function side by side.
type Comparison struct {
	Before Version `json:"before"`
	After  Version `json:"after"`
	// Differences counts the rows that are not the same.
	Differences int         `json:"differences"`
	Mix         []MixChange `json:"mix"`
	Rows        []Row       `json:"rows"`
}

// Version sums up one side.
type Version struct {
	Name         string `json:"name"`
	Title        string `json:"title"` // demangled
	Instructions int    `json:"instructions"`
	Registers    int    `json:"registers"` // the most that are live at once; an estimate before allocation
}

// MixChange is how many instructions of a category each side has.
type MixChange struct {
	Category string `json:"category"`
	Before   int    `json:"before"`
	After    int    `json:"after"`
}

// Row is a statement of either side, or of both.
type Row struct {
	Kind       string `json:"kind"` // "same", "changed", "removed" or "added"
	BeforeLine int    `json:"beforeLine,omitempty"`
	Before     string `json:"before,omitempty"`
	AfterLine  int    `json:"afterLine,omitempty"`
	After      string `json:"after,omitempty"`
}

// Compare compares a function of one document with a function of another, or of the same.
func Compare(before *reading.Document, beforeRef reading.Ref, after *reading.Document, afterRef reading.Ref) (*Comparison, error) {
	keys := map[string]int32{}
	a, err := readSide(before, beforeRef, keys)
	if err != nil {
		return nil, err
	}
	b, err := readSide(after, afterRef, keys)
	if err != nil {
		return nil, err
	}
	c := &Comparison{Before: a.version(), After: b.version(), Mix: compareMixes(a.Mix, b.Mix), Rows: []Row{}}
	matches := align(a.keys, b.keys)
	partners := slices.Repeat([]int{none}, len(a.statements))
	matched := make([]bool, len(b.statements))
	for _, m := range matches {
		partners[m.a], matched[m.b] = m.b, true
	}
	// A statement that is new, or gone, says nothing against those that refer to it.
	agree := func(x, y int) bool {
		return x == none || y == none || partners[x] == y || partners[x] == none || !matched[y]
	}
	next := match{}
	for _, m := range matches {
		c.addUnmatched(a.statements[next.a:m.a], b.statements[next.b:m.b])
		x, y := a.statements[m.a], b.statements[m.b]
		kind := "same"
		if !slices.EqualFunc(x.refersTo, y.refersTo, agree) {
			kind = "changed"
		}
		c.add(kind, x, y)
		next = match{m.a + 1, m.b + 1}
	}
	c.addUnmatched(a.statements[next.a:], b.statements[next.b:])
	return c, nil
}

func (c *Comparison) add(kind string, before, after statement) {
	if c.Rows = append(c.Rows, Row{kind, before.line, before.text, after.line, after.text}); kind != "same" {
		c.Differences++
	}
}

func (c *Comparison) addUnmatched(before, after []statement) {
	for k := range max(len(before), len(after)) {
		switch {
		case k >= len(after):
			c.add("removed", before[k], statement{})
		case k >= len(before):
			c.add("added", statement{}, after[k])
		default:
			c.add("changed", before[k], after[k])
		}
	}
}

type side struct {
	*analysis.Annotations
	statements []statement
	keys       []int32
}

func readSide(document *reading.Document, ref reading.Ref, keys map[string]int32) (side, error) {
	module, fn, err := document.Find(ref)
	if err != nil {
		return side{}, err
	}
	s := side{Annotations: annotate.Of(document, module, fn, annotate.Options{}).Annotations, statements: statementsOf(document, module, fn)}
	for _, st := range s.statements {
		if _, seen := keys[st.key]; !seen {
			keys[st.key] = int32(len(keys))
		}
		s.keys = append(s.keys, keys[st.key])
	}
	return s, nil
}

func (s side) version() Version {
	v := Version{Name: s.Name, Title: s.Title, Registers: s.Pressure.Peak}
	for _, share := range s.Mix {
		v.Instructions += share.Count
	}
	return v
}

func compareMixes(before, after []analysis.Share) []MixChange {
	changes := []MixChange{}
	for _, share := range before {
		changes = append(changes, MixChange{Category: share.Category, Before: share.Count})
	}
	for _, share := range after {
		at := slices.IndexFunc(changes, func(c MixChange) bool { return c.Category == share.Category })
		if at < 0 {
			at, changes = len(changes), append(changes, MixChange{Category: share.Category})
		}
		changes[at].After = share.Count
	}
	return changes
}
