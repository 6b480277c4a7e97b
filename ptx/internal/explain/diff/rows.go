package diff

import (
	"slices"
	"strings"
)

// Row is a statement of either side, or of both.
type Row struct {
	Kind       Kind   `json:"kind"`
	BeforeLine int    `json:"beforeLine,omitempty"`
	Before     string `json:"before,omitempty"`
	AfterLine  int    `json:"afterLine,omitempty"`
	After      string `json:"after,omitempty"`
	// Note says what changed, where the texts may not show it.
	Note string `json:"note,omitempty"`
}

// Kind says how the sides of a row differ.
type Kind string

// The kinds of row.
const (
	Same    Kind = "same"
	Changed Kind = "changed"
	Removed Kind = "removed"
	Added   Kind = "added"
)

// A side is a list of statements and how it lines up with another.
type side struct {
	statements []statement
	// rank numbers the statements that the other side has too, and is none for the rest.
	rank []int
	// landing is the rank of the first such statement from each place on, labels apart.
	landing []int
}

func newSide(statements []statement, matches []match, place func(match) int) side {
	s := side{statements, slices.Repeat([]int{none}, len(statements)), slices.Repeat([]int{none}, len(statements)+1)}
	for rank, m := range matches {
		s.rank[place(m)] = rank
	}
	for i, rank := range slices.Backward(s.rank) {
		s.landing[i] = rank
		if rank == none || statements[i].key == labelKey {
			s.landing[i] = s.landing[i+1]
		}
	}
	return s
}

func rowsOf(before, after []statement) []Row {
	numbers := map[string]int32{}
	keysOf := func(statements []statement) (keys []int32) {
		for _, s := range statements {
			if numbers[s.key] == 0 {
				numbers[s.key] = int32(len(numbers) + 1)
			}
			keys = append(keys, numbers[s.key])
		}
		return keys
	}
	matches := align(keysOf(before), keysOf(after))
	a, b := newSide(before, matches, func(m match) int { return m.a }), newSide(after, matches, func(m match) int { return m.b })
	rows, next := []Row{}, match{}
	for _, m := range matches {
		rows = append(addUnmatched(rows, before[next.a:m.a], after[next.b:m.b]), a.compare(before[m.a], b, after[m.b]))
		next = match{m.a + 1, m.b + 1}
	}
	return addUnmatched(rows, before[next.a:], after[next.b:])
}

func (s side) compare(x statement, other side, y statement) Row {
	// A statement that is new, or gone, says nothing against those that use its result.
	sameValue := func(p, q mention) bool {
		rankP, rankQ := s.rank[p.statement], other.rank[q.statement]
		return rankP == none || rankQ == none || rankP == rankQ && p.n == q.n
	}
	row := newRow(Changed, x, y)
	switch {
	case x.detail != y.detail && strings.HasPrefix(x.key, functionKey):
		row.Note = "this function, or something that it uses, has changed"
	case x.detail != y.detail && x.text == y.text:
		row.Note = "something that this points to has changed"
	case x.detail != y.detail:
	case !slices.EqualFunc(x.jumps, y.jumps, func(p, q int) bool { return s.landing[p] == other.landing[q] }):
		row.Note = "branches to another place"
	case !slices.EqualFunc(x.registers, y.registers, sameValue):
		row.Note = "uses another value"
	default:
		row.Kind = Same
	}
	return row
}

func addUnmatched(rows []Row, before, after []statement) []Row {
	for k := range max(len(before), len(after)) {
		switch {
		case k >= len(after):
			rows = append(rows, newRow(Removed, before[k], statement{}))
		case k >= len(before):
			rows = append(rows, newRow(Added, statement{}, after[k]))
		default:
			rows = append(rows, newRow(Changed, before[k], after[k]))
		}
	}
	return rows
}

func newRow(kind Kind, before, after statement) Row {
	common := 0
	for before.detail != after.detail && common < min(len(before.text), len(after.text)) && before.text[common] == after.text[common] {
		common++
	}
	return Row{Kind: kind, BeforeLine: before.line, Before: excerpt(before.text, common), AfterLine: after.line, After: excerpt(after.text, common)}
}

// excerpt cuts a long initialiser down to the values around an offset.
func excerpt(text string, at int) string {
	const shown = 40
	head, values, found := strings.Cut(text, "= {")
	if !found || len(values) <= shown {
		return text
	}
	head += "= {"
	if from := strings.LastIndexByte(values[:max(0, at-len(head)-shown/4)], ','); from > 0 {
		head, values = head+"…", values[from:]
	}
	if len(values) > shown {
		values = values[:shown] + "…"
	}
	return head + values
}
