package highlight

import (
	"fmt"
	"strings"
)

// class is a kind of token, by its name in CSS.
type class string

const (
	plain     class = ""
	comment   class = "t-c"
	keyword   class = "t-k"
	modifier  class = "t-kp"
	typeName  class = "t-kt"
	space     class = "t-kn"
	directive class = "t-kd"
	builtin   class = "t-nb"
	label     class = "t-nl"
	symbol    class = "t-nf"
	number    class = "t-m"
	quoted    class = "t-s"
)

const bold, italic = ";font-weight:600", ";font-style:italic"

// palette keeps a contrast of 4.5 or more against the page's backgrounds, selected lines included.
var palette = []struct {
	class             class
	light, dark, font string
}{
	{comment, "#5d6773", "#929eac", italic},
	{keyword, "#1747a6", "#82b4ff", bold},
	{modifier, "#2a5db0", "#9cc3ff", ""},
	{typeName, "#0a6a70", "#62d0cf", ""},
	{space, "#7a35b5", "#cfa6ff", ""},
	{directive, "#a12a6c", "#f595c8", ""},
	{builtin, "#1c6b2c", "#86d993", bold},
	{label, "#845400", "#ecc469", bold},
	{symbol, "#5743b5", "#b9b0ff", ""},
	{number, "#a8420b", "#ffab7a", ""},
	{quoted, "#1c6b2c", "#a3d98a", ""},
}

// CSS colours every class, in HTML and SVG alike, following the element's color-scheme.
func CSS() string { return rules("light-dark(%[1]s,%[2]s)") }

// FixedCSS is CSS for one scheme, for files that programs other than browsers will open.
func FixedCSS(dark bool) string {
	if dark {
		return rules("%[2]s")
	}
	return rules("%[1]s")
}

// rules takes the format that makes a colour of the light and the dark one.
func rules(colour string) string {
	var css strings.Builder
	for _, row := range palette {
		fmt.Fprintf(&css, ".%s{color:%s;fill:%[2]s%s}\n", row.class, fmt.Sprintf(colour, row.light, row.dark), row.font)
	}
	return css.String()
}
