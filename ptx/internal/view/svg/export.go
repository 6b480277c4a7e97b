package svg

import (
	_ "embed"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/view/highlight"
	"github.com/warpglass/warpglass/ptx/internal/view/layout"
)

//go:embed graph.css
var styleSheet string

// fixedStyles puts each variable's colour in its place, as drawing programs know no CSS variables.
func fixedStyles(dark bool) string {
	variables, rules, _ := strings.Cut(styleSheet, "}")
	for line := range strings.Lines(variables) {
		if name, colours, found := strings.Cut(strings.Trim(line, " );\r\n"), ": light-dark("); found {
			colour, darkColour, _ := strings.Cut(colours, ", ")
			if dark {
				colour = darkColour
			}
			rules = strings.ReplaceAll(rules, "var("+name+")", colour)
		}
	}
	return rules + highlight.FixedCSS(dark)
}

// Document returns the whole drawing as an SVG file that needs nothing else.
func (d *Drawing) Document(dark bool) string {
	const inset, headingHeight, headingLimit = 14, 34, 100
	width := max(d.placed.Width, 2*inset+max(codeWidth(d.graph.Title, headingLimit), smallWidth(d.summary(), headingLimit)))
	height := d.placed.Height + headingHeight
	var c canvas
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" class="cfg" role="img" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`+"\n", width, height)
	c.hover("Control flow of " + d.graph.Title + ": " + d.summary())
	c.printf("\n<style>%s</style>\n"+`<rect class="cfg-paper" width="%d" height="%d"/>`, fixedStyles(dark), width, height)
	c.text("cfg-heading", inset, 24, d.graph.Title, headingLimit)
	c.text("cfg-caption", inset, 41, d.summary(), headingLimit)
	c.printf("\n"+`<g transform="translate(0 %d)">%s</g>`+"\n</svg>\n", headingHeight,
		d.Markup(Window{Rect: layout.Rect{W: d.placed.Width, H: d.placed.Height}}))
	return c.String()
}
