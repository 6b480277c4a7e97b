package course

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/run/grade"
)

// cardFields lists the fields of each kind of block: those that it needs, may have once, and may repeat.
var cardFields = map[string]*struct{ needed, once, repeated []string }{
	"kernel":   {[]string{"title", "ptx"}, []string{"title", "text", "ptx", "launch", "source", "names", "panel"}, []string{"shows", "finds"}},
	"exercise": {[]string{"title", "start", "solution", "launch"}, []string{"title", "text", "start", "solution", "tolerance"}, []string{"launch", "compare", "require", "hint"}},
}

var panels = []string{"explain", "launch", "warp", "memory", "findings", "profile"}

// block is the fields of a fenced block that describes a card, by key.
type block struct {
	*reader
	fields map[string][]field
	line   int
}

func (r *reader) addCard(kind string, lines []string, line int) {
	known := len(r.mistakes)
	b := r.newBlock(kind, lines, line)
	if len(r.mistakes) > known {
		return
	}
	card := &Card{Title: b.value("title"), TextHTML: strings.Join(b.each("text", b.markdown), "")}
	card.ID = slug(card.Title)
	if card.ID == "" {
		b.fail(b.fields["title"][0], "a block's address comes from its title, which needs a letter or a digit")
	} else if slices.ContainsFunc(r.lesson.Parts, func(p Part) bool { return p.Card != nil && p.Card.ID == card.ID }) {
		b.fail(b.fields["title"][0], "an earlier block of this lesson has the same title, apart from case and punctuation")
	}
	r.places[r.lesson.ID] = append(r.places[r.lesson.ID], card.ID)
	var vet func() (grade.Vetted, error)
	if kind == "kernel" {
		vet = b.kernel(card)
	} else {
		vet = b.exercise(card)
	}
	if len(r.mistakes) > known {
		return
	}
	var err error
	if card.Vetted, err = vet(); err != nil {
		b.blame(err)
	}
	r.lesson.Parts = append(r.lesson.Parts, Part{Card: card})
}

func looksLikeCard(lines []string) bool {
	fields, strays := parseFields(lines, 0)
	return len(strays) == 0 && slices.ContainsFunc(fields, func(f field) bool {
		return (f.key == "ptx" || f.key == "solution") && path.Ext(f.plain()) == ".ptx"
	})
}

func (r *reader) newBlock(kind string, lines []string, line int) *block {
	b, allowed := &block{r, map[string][]field{}, line}, cardFields[kind]
	fields, strays := parseFields(lines, line+1)
	if len(strays) > 0 {
		r.failf(r.name, strays[0], `expected "field: value" or the block's end; indent a line that continues a value`)
		return b
	}
	for _, f := range fields {
		once := slices.Contains(allowed.once, f.key)
		switch {
		case !once && !slices.Contains(allowed.repeated, f.key):
			b.fail(f, "no such field; this block can have "+strings.Join(slices.Concat(allowed.once, allowed.repeated), ", "))
		case once && b.fields[f.key] != nil:
			b.fail(f, "given twice")
		case f.plain() == "":
			b.fail(f, "has no value")
		}
		b.fields[f.key] = append(b.fields[f.key], f)
	}
	for _, key := range allowed.needed {
		if b.fields[key] == nil {
			r.failf(r.name, line, "this %s block needs the field %q", kind, key)
		}
	}
	return b
}

func (b *block) kernel(card *Card) (vet func() (grade.Vetted, error)) {
	card.PTX, card.Launch, card.Panel = b.file("ptx"), b.file("launch"), b.value("panel")
	if name := b.value("source"); name != "" {
		card.Source = &Source{path.Base(cleanPath(name)), b.file("source")}
	}
	card.Names = map[string]string{}
	for i, name := range strings.Fields(strings.ReplaceAll(b.value("names"), ",", " ")) {
		card.Names["param"+strconv.Itoa(i)] = name
	}
	if card.Panel != "" && !slices.Contains(panels, card.Panel) {
		b.fail(b.fields["panel"][0], "expected one of "+strings.Join(panels, ", "))
	}
	k := grade.Kernel{PTX: card.PTX, Launch: card.Launch, Finds: b.each("finds", field.plain), Shows: b.each("shows", field.plain)}
	return func() (grade.Vetted, error) { return grade.VetKernel(k) }
}

func (b *block) exercise(card *Card) (vet func() (grade.Vetted, error)) {
	e := grade.Exercise{
		Start: b.file("start"), Solution: b.file("solution"), Launches: b.each("launch", b.content),
		Compare: b.each("compare", field.plain), Requirements: b.each("require", field.plain), Tolerance: b.tolerance(),
	}
	card.Exercise, card.PTX, card.Launch = &e, e.Start, e.Launches[0]
	card.HintsHTML, card.SolutionHTML = b.each("hint", b.markdown), markChanges(e.Start, e.Solution)
	return func() (grade.Vetted, error) { return grade.VetExercise(e) }
}

// tolerance reads a list such as "ulp 4, abs 1e-6".
func (b *block) tolerance() (t grade.Tolerance) {
	for _, f := range b.fields["tolerance"] {
		for item := range strings.SplitSeq(f.plain(), ",") {
			name, amount, _ := strings.Cut(strings.TrimSpace(item), " ")
			x, err := strconv.ParseFloat(amount, 64)
			switch valid := err == nil && x >= 0 && x < 1<<53; {
			case valid && name == "ulp":
				t.ULP = uint64(x)
			case valid && name == "abs":
				t.Abs = x
			case valid && name == "rel":
				t.Rel = x
			default:
				b.fail(f, `expected ulp, abs or rel and a number, as in "ulp 4, abs 1e-6"`)
				return t
			}
		}
	}
	return t
}

func (b *block) each(key string, convert func(field) string) (values []string) {
	for _, f := range b.fields[key] {
		values = append(values, convert(f))
	}
	return values
}

func (b *block) value(key string) string { return cmp.Or(b.each(key, field.plain)...) }
func (b *block) file(key string) string  { return cmp.Or(b.each(key, b.content)...) }

func (b *block) content(f field) string {
	text, err := b.text(f.plain())
	if err != nil {
		b.fail(f, err.Error())
	} else if strings.TrimSpace(text) == "" {
		b.fail(f, f.plain()+" is empty")
	}
	return text
}

func (b *block) markdown(f field) string {
	p := b.parse(f.value, f.line)
	return p.render(p.root)
}

func (b *block) fail(f field, message string) { b.failf(b.name, f.line, "%s: %s", f.key, message) }

// blame reports what the engine found: in the file that a field names, or else at the field.
func (b *block) blame(err error) {
	mistake, ok := errors.AsType[*grade.Mistake](err)
	if !ok || mistake.Index >= len(b.fields[mistake.Field]) {
		b.failf(b.name, b.line, "%v", err)
	} else if f := b.fields[mistake.Field][mistake.Index]; mistake.Line == 0 {
		b.fail(f, mistake.Message)
	} else {
		b.failf(cleanPath(f.plain()), mistake.Line, "%s (the %s at %s:%d)", mistake.Message, f.key, b.name, f.line)
	}
}
