// Package diff compares two versions of a function, ignoring how registers and labels are numbered.
//
// Statements are first aligned by what they say with every register and label blanked out. A pair that
// aligns still counts as changed if it uses other values, or jumps to another place. The module's header, and
// the variables and functions that a function uses, are statements of it too.
package diff

import (
	"cmp"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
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

// Compare compares a function of one document with a function of another, or of the same.
func Compare(before *reading.Document, beforeRef reading.Ref, after *reading.Document, afterRef reading.Ref) (*Comparison, error) {
	oldModule, old, oldErr := before.Find(beforeRef)
	newModule, now, err := after.Find(afterRef)
	if oldErr != nil || err != nil {
		return nil, cmp.Or(oldErr, err)
	}
	return compare(function{old, moduleOf(before, oldModule)}, function{now, moduleOf(after, newModule)}), nil
}

func compare(old, now function) *Comparison {
	a, b := old.module.list(old.Function), now.module.list(now.Function)
	c := &Comparison{Before: old.version(), After: now.version(), Mix: compareMixes(old, now), Rows: slices.Concat(
		rowsOf(a.header, b.header), rowsOf(a.summaries(a.uses), b.summaries(b.uses)), rowsOf(a.statements, b.statements),
	)}
	for _, row := range c.Rows {
		if row.Kind != Same {
			c.Differences++
		}
	}
	return c
}

func (f function) version() Version {
	v := Version{Name: f.Name, Title: names.Short(f.Name), Instructions: len(f.Code)}
	if ssa := f.module.Decode(f.Function).SSA(); ssa != nil {
		v.Registers = slices.Max(append(ssa.LiveWords(), 0))
	}
	return v
}

// compareMixes counts instructions by category, largest first.
func compareMixes(old, now function) []MixChange {
	mix := []MixChange{}
	for which, f := range []function{old, now} {
		for _, in := range f.module.Decode(f.Function).Code {
			at := slices.IndexFunc(mix, func(c MixChange) bool { return c.Category == string(in.Category) })
			if at < 0 {
				at, mix = len(mix), append(mix, MixChange{Category: string(in.Category)})
			}
			mix[at].Before += 1 - which
			mix[at].After += which
		}
	}
	slices.SortStableFunc(mix, func(a, b MixChange) int { return cmp.Or(b.Before-a.Before, b.After-a.After) })
	return mix
}
