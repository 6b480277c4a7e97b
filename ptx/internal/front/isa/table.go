package isa

import (
	"embed"
	"path"
	"strings"
	"sync"
)

//go:embed table/*.txt
var tableFiles embed.FS

type index struct {
	families []*Family
	byOpcode map[string][]*Entry
	sets     map[string]string
}

var table = sync.OnceValue(func() *index {
	t := &index{byOpcode: map[string][]*Entry{}, sets: map[string]string{}}
	for _, file := range must(tableFiles.ReadDir("table")) {
		text := string(must(tableFiles.ReadFile(path.Join("table", file.Name()))))
		if _, id, isFamily := strings.Cut(strings.TrimSuffix(file.Name(), ".txt"), "-"); isFamily {
			t.readFamily(id, text)
			continue
		}
		for line := range strings.Lines(text) {
			name, members, _ := strings.Cut(strings.TrimSpace(line), " = ")
			t.sets[name] = members
		}
	}
	return t
})

func (t *index) set(name string) string {
	if t.sets[name] == "" {
		panic("isa: unknown set " + name)
	}
	return t.sets[name]
}

// must is for the embedded table, which the tests read whole.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (t *index) readFamily(id, text string) {
	family := &Family{ID: id}
	t.families = append(t.families, family)
	var section string
	var category Category
	var ignored []string
	for line := range strings.Lines(text) {
		keyword, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		switch keyword {
		case "":
			if rest != "" {
				e := family.Entries[len(family.Entries)-1]
				e.lines = append(e.lines, strings.TrimSpace(rest))
			}
		case "ignore":
			ignored = strings.Fields(rest)
		case "family":
			family.Title = rest
		case "section":
			anchor, name, _ := strings.Cut(rest, " ")
			section, category = anchor, categoriesByName[name]
		case "op":
			e := readEntry(rest, section, category)
			e.Family, e.ignored = family, ignored
			family.Entries = append(family.Entries, e)
			op, _, _ := strings.Cut(e.Name, ".")
			t.byOpcode[op] = append(t.byOpcode[op], e)
		}
	}
}

func readEntry(line, section string, category Category) *Entry {
	head, summary, _ := strings.Cut(line, ": ")
	words := strings.Fields(head)
	e := &Entry{Name: words[0], DecodesAs: words[0], Summary: summary, category: category, parts: strings.Split(words[0], ".")[1:]}
	e.Anchor = section + "-" + strings.ReplaceAll(strings.ReplaceAll(e.Name, ".", "-"), "_", "-")
	for _, word := range words[1:] {
		switch {
		case strings.HasPrefix(word, "#-"):
			e.Anchor = section + word[1:]
		case word[0] == '#':
			e.Anchor = word[1:]
		case word[0] == '>':
			e.DecodesAs = word[1:]
		case word[0] == '=':
			e.category = categoriesByName[word[1:]]
		case flagsByName[word] == 0:
			panic("isa: unknown property " + word)
		default:
			e.flags |= flagsByName[word]
		}
	}
	return e
}
