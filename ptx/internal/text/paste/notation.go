package paste

import "strings"

// notations are ways to write plain characters, as pairs of a mark and what it stands for.
var notations = []struct {
	note  string
	pairs []string
}{
	{"Replaced marks that show white space.", []string{"^I", "\t", "^M", "", "·", " ", "→", "\t", "↵", "", "¶", ""}},
	{"Removed Markdown's backslashes.", []string{`\_`, "_", `\[`, "[", `\]`, "]", `\<`, "<", `\>`, ">", `\*`, "*", `\$`, "$"}},
	{"Read %% as %.", []string{"%%", "%"}},
}

// undoNotation replaces the marks of a notation that a module uses on too many lines for a slip.
func undoNotation(text string) *rewrite {
	for _, notation := range notations {
		if !usesMarks(head(text), notation.pairs) || !mentionsModule(text) {
			continue
		}
		r := &rewrite{in: text, note: notation.note}
		kept := 0
		for at := 0; at < len(text); at = max(at+1, kept) {
			for i := 0; i < len(notation.pairs) && kept <= at; i += 2 {
				if mark := notation.pairs[i]; strings.HasPrefix(text[at:], mark) {
					r.keep(kept, at)
					r.put(notation.pairs[i+1], at)
					kept = at + len(mark)
				}
			}
		}
		r.keep(kept, len(text))
		return r
	}
	return nil
}

func usesMarks(text string, pairs []string) bool {
	const enough = 4
	uses := 0
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			continue
		}
		for l := range lines(text) {
			if before, _, found := strings.Cut(l.text, pairs[i]); found && !containsAny(before, "//", "/*", `"`) {
				uses++
			}
		}
	}
	return uses >= enough
}

// breakAtFences parts code from a fence on its own line, as chats and forums allow it.
func breakAtFences(text string) *rewrite {
	if tail := text[max(len(text)-headSize, 0):]; !containsAny(head(text), "```", "code]") && !containsAny(tail, "```", "code]") {
		return nil
	}
	r := &rewrite{in: text, note: "Removed the marks around the code."}
	for l := range lines(text) {
		from := l.start
		for _, fence := range []string{"```", "[code]", "[/code]"} {
			before, after, found := strings.Cut(l.text, fence)
			if found && !strings.Contains(before, "//") && (containsAny(before, ";", "}", `"`) || findCode(after) >= 0 || hasAnyPrefix(after, "//")) {
				r.keep(l.start, l.start+len(before))
				r.put("\n", l.start+len(before))
				from = l.end() - len(after)
				break
			}
		}
		r.keep(from, l.next)
	}
	return r
}

// uncomment reads a module that stands in comments, where the text holds no other code.
func uncomment(text string) *rewrite {
	before, after, _ := strings.Cut(text, ".version")
	if !strings.Contains(after, ".target") || recognise(text) != Unknown {
		return nil
	}
	marks := []string{"/*", "*/"}
	if strings.Contains(before[strings.LastIndexByte(before, '\n')+1:], "//") {
		marks = []string{"//"}
	}
	r := &rewrite{in: text, note: "Took the code out of comments."}
	for l := range lines(text) {
		from := skip(l.text, 0, isSpace)
		if hasAnyPrefix(l.text[from:], marks...) {
			from = skip(l.text, from, func(c byte) bool { return c == '/' || c == '*' || c == '!' })
		} else {
			from = 0
		}
		r.keep(l.start+from, l.next)
	}
	return r
}
