package highlight

import (
	"fmt"
	"strings"

	"github.com/alecthomas/chroma/v2"
)

// palette keeps a contrast of 4.5 or more against the page's backgrounds, selected lines included.
var palette = []struct {
	token       chroma.TokenType
	light, dark string
}{
	{chroma.Comment, "italic #5d6773", "italic #929eac"},
	{chroma.Keyword, "bold #1747a6", "bold #82b4ff"},
	{chroma.KeywordPseudo, "nobold #2a5db0", "nobold #9cc3ff"},
	{chroma.KeywordType, "nobold #0a6a70", "nobold #62d0cf"},
	{chroma.KeywordNamespace, "nobold #7a35b5", "nobold #cfa6ff"},
	{chroma.KeywordDeclaration, "nobold #a12a6c", "nobold #f595c8"},
	{chroma.NameVariable, "#1f2933", "#dde4ec"},
	{chroma.NameBuiltin, "bold #1c6b2c", "bold #86d993"},
	{chroma.NameLabel, "bold #845400", "bold #ecc469"},
	{chroma.NameFunction, "#5743b5", "#b9b0ff"},
	{chroma.LiteralNumber, "#a8420b", "#ffab7a"},
	{chroma.LiteralString, "#1c6b2c", "#a3d98a"},
}

// Style returns the light or the dark colours.
func Style(dark bool) *chroma.Style {
	entries := chroma.StyleEntries{}
	for _, row := range palette {
		entries[row.token] = row.light
		if dark {
			entries[row.token] = row.dark
		}
	}
	return chroma.MustNewStyle("warpglass", entries)
}

// CSS colours every class, in HTML and SVG alike, following the element's color-scheme.
func CSS() string {
	light, dark := Style(false), Style(true)
	return rules(light, func(t chroma.TokenType) string {
		return fmt.Sprintf("light-dark(%s,%s)", light.Get(t).Colour, dark.Get(t).Colour)
	})
}

// FixedCSS is CSS for one scheme, for files that programs other than browsers will open.
func FixedCSS(dark bool) string {
	style := Style(dark)
	return rules(style, func(t chroma.TokenType) string { return style.Get(t).Colour.String() })
}

func rules(style *chroma.Style, colour func(chroma.TokenType) string) string {
	var css strings.Builder
	for _, row := range palette {
		fmt.Fprintf(&css, ".%s{color:%s;fill:%[2]s", Class(row.token), colour(row.token))
		if style.Get(row.token).Bold == chroma.Yes {
			css.WriteString(";font-weight:600")
		}
		if style.Get(row.token).Italic == chroma.Yes {
			css.WriteString(";font-style:italic")
		}
		css.WriteString("}\n")
	}
	return css.String()
}
