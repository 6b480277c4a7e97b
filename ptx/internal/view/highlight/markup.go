package highlight

import (
	"html"
	"iter"
	"strings"

	"github.com/alecthomas/chroma/v2"
)

// Class returns the CSS class of a token type, or "" for plain text.
func Class(t chroma.TokenType) string {
	if t == chroma.Text {
		return ""
	}
	return "t-" + chroma.StandardTypes[t]
}

// Runs cuts text into pieces with their CSS class; the pieces together make up the text.
func Runs(language Language, text string) iter.Seq2[string, string] {
	return func(yield func(class, piece string) bool) {
		next := chroma.Literator(chroma.Token{Type: chroma.Text, Value: text})
		if lexer := Lexer(language); lexer != nil {
			if tokens, err := lexer.Tokenise(nil, text); err == nil {
				next = tokens
			}
		}
		for token := next(); token != chroma.EOF; token = next() {
			if !yield(Class(token.Type), token.Value) {
				return
			}
		}
	}
}

// HTML returns text escaped, with its tokens in spans that CSS colours.
func HTML(language Language, text string) string {
	var out strings.Builder
	for class, piece := range Runs(language, text) {
		if class == "" {
			out.WriteString(html.EscapeString(piece))
		} else {
			out.WriteString(`<span class="` + class + `">` + html.EscapeString(piece) + `</span>`)
		}
	}
	return out.String()
}
