package svg

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/view/highlight"
	"github.com/warpglass/warpglass/ptx/internal/view/layout"
)

// canvas collects the markup of what lies in a window.
type canvas struct {
	strings.Builder
	Window
}

// Window is a part of a drawing, and how closely it is looked at.
type Window struct {
	layout.Rect
	Distant bool `json:"distant"` // too small to read: names in large type replace the code
	Bare    bool `json:"bare"`    // smaller still: no text at all
}

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(&c.Builder, format, args...) }

// Markup returns the SVG elements that show in a window.
func (d *Drawing) Markup(w Window) string {
	c := &canvas{Window: w}
	c.Distant = c.Distant || c.Bare
	for i, frame := range d.placed.Regions {
		if frame.Box.W > 0 && frame.Box.Overlaps(w.Rect) {
			c.frame(d.frames[i], frame)
		}
	}
	for i, route := range d.placed.Edges {
		if d.edges[i].bounds.Overlaps(w.Rect) {
			c.edge(&d.edges[i], route)
		}
	}
	for i, box := range d.placed.Nodes {
		if box.Overlaps(w.Rect) {
			c.node(i, &d.nodes[i], box)
		}
	}
	return c.String()
}

// text writes words cut to limit, with the whole of them to hover over if they were cut.
func (c *canvas) text(class string, x, y int, words string, limit int) {
	shown := clip(words, limit)
	c.printf(`<text class="%s" x="%d" y="%d">%s`, class, x, y, escape(shown))
	if shown != words {
		c.hover(words)
	}
	c.WriteString("</text>")
}

func (c *canvas) hover(words string) {
	if words != "" {
		c.printf("<title>%s</title>", escape(words))
	}
}

// openFold starts the group that folds or unfolds something when its box is clicked.
func (c *canvas) openFold(key string, folded bool, box layout.Rect) {
	c.printf(`<g class="cfg-fold" data-fold="%s" data-folded="%t"><rect x="%d" y="%d" width="%d" height="%d" rx="4"/>`,
		escape(key), folded, box.X, box.Y, box.W, box.H)
}

func (c *canvas) chevron(x, y int, folded bool) {
	if folded {
		c.printf(`<path d="M%d %dl4 4-4 4"/>`, x+2, y-4)
	} else {
		c.printf(`<path d="M%d %dl4 4 4-4"/>`, x, y-2)
	}
}

func (c *canvas) frame(r *region, frame layout.Frame) {
	box, caption := frame.Box, frame.Caption
	c.printf(`<g class="cfg-frame cfg-%s cfg-depth%d"><rect class="cfg-band" x="%d" y="%d" width="%d" height="%d" rx="10"/>`,
		r.kind, r.loopDepth%2, box.X, box.Y, box.W, box.H)
	if !c.Distant {
		c.openFold(r.key, false, layout.Rect{X: caption.X - 4, Y: caption.Y + 4, W: caption.W + 8, H: caption.H - 6})
		c.chevron(caption.X+2, caption.Y+14, false)
		x := caption.X + chevronWidth
		c.text("cfg-kind", x, caption.Y+18, r.title, captionLimit)
		c.text("cfg-caption", x+smallWidth(r.title, captionLimit)+padding, caption.Y+18, r.subtitle(), captionLimit)
		c.WriteString("</g>")
	}
	c.WriteString("</g>")
}

func (c *canvas) edge(e *edge, route layout.Route) {
	class := "cfg-edge cfg-" + escape(e.Kind)
	if e.Back {
		class += " cfg-back"
	}
	c.printf(`<g class="%s" data-from="%d" data-to="%d"><path class="cfg-wire" d="`, class, e.from, e.to)
	c.roundedPath(route.Points)
	tip := route.Points[len(route.Points)-1]
	c.printf(`"/><path class="cfg-arrow" d="M%d %dl-4-%dh8z"/>`, tip.X, tip.Y, arrowLength)
	if e.label != "" && !c.Distant {
		c.text("cfg-label", route.Label.X, route.Label.Y+15, e.label, labelLimit)
	}
	c.WriteString("</g>")
}

// roundedPath rounds the corners, which shows which way an edge turns where it joins another.
func (c *canvas) roundedPath(points []layout.Point) {
	const radius = 6
	c.printf("M%d %d", points[0].X, points[0].Y)
	for i := 1; i < len(points)-1; i++ {
		before, p, after := points[i-1], points[i], points[i+1]
		r := min(radius, distance(before, p)/2, distance(p, after)/2)
		c.printf("L%d %dQ%d %d %d %d", p.X+r*cmp.Compare(before.X, p.X), p.Y+r*cmp.Compare(before.Y, p.Y),
			p.X, p.Y, p.X+r*cmp.Compare(after.X, p.X), p.Y+r*cmp.Compare(after.Y, p.Y))
	}
	c.printf("V%d", points[len(points)-1].Y-arrowLength+1)
}

func distance(p, q layout.Point) int { return max(p.X-q.X, q.X-p.X, p.Y-q.Y, q.Y-p.Y) }

func (c *canvas) node(index int, n *node, box layout.Rect) {
	c.printf(`<g class="%s" data-node="%d" transform="translate(%d %d)">`, n.class, index, box.X, box.Y)
	if n.region != nil {
		c.printf(`<rect class="cfg-stack" x="3" y="-3" width="%d" height="%d" rx="6"/>`, box.W, box.H)
	}
	c.printf(`<rect class="cfg-box" width="%d" height="%d" rx="6"/>`, box.W, box.H)
	switch {
	case c.Bare:
	case c.Distant:
		c.text("cfg-name", box.W/2, box.H/2+10, n.title, box.W/17)
	default:
		c.header(n, box)
		top := box.Y + headerHeight + bodyPadding
		for i := max((c.Y-top)/rowHeight, 0); i < len(n.rows) && top+i*rowHeight < c.Y+c.H; i++ {
			c.row(n, n.rows[i], headerHeight+bodyPadding+i*rowHeight, box.W)
		}
	}
	c.WriteString("</g>")
}

func (c *canvas) header(n *node, box layout.Rect) {
	const baseline = 16
	if len(n.rows) > 0 {
		c.printf(`<path class="cfg-head" d="M.5 %dV6q0-5.5 5.5-5.5H%dq5.5 0 5.5 5.5V%dz"/>`, headerHeight, box.W-6, headerHeight)
	}
	x := padding
	if n.foldable {
		c.openFold(n.key, n.folded, layout.Rect{X: 2, Y: 2, W: 21, H: headerHeight - 4})
		c.chevron(x, headerHeight/2, n.folded)
		c.WriteString("</g>")
		x += chevronWidth
	}
	c.text("cfg-title", x, baseline, n.title, captionLimit)
	c.text("cfg-number", box.W-padding, baseline, n.lines, titleLimit)
	x = n.titleEnd() + padding
	for _, b := range n.badges {
		c.printf(`<g class="cfg-badge cfg-tone-%s"><rect x="%d" y="4" width="%d" height="%d" rx="8"/>`, escape(b.Tone), x, badgeWidth(b), badgeHeight)
		c.text("cfg-tag", x+6, baseline, b.Text, titleLimit)
		c.hover(b.Detail)
		c.WriteString("</g>")
		x += badgeWidth(b) + padding/2
	}
}

func (c *canvas) row(n *node, r row, top, width int) {
	baseline := top + 13
	switch {
	case r.unfolds:
		c.openFold(n.key, true, layout.Rect{X: 3, Y: top, W: width - 6, H: rowHeight})
		c.text("cfg-more", n.gutter, baseline, r.words, captionLimit)
		c.WriteString("</g>")
	case r.words != "":
		c.text("cfg-note", padding, baseline, r.words, captionLimit)
	default:
		c.printf(`<text class="cfg-number" x="%d" y="%d">%d</text><text class="cfg-code" x="%d" y="%d">`, n.gutter-padding, baseline, r.code.Line, n.gutter, baseline)
		shown := clip(r.code.Text, codeLimit)
		c.code(shown)
		if shown != r.code.Text {
			c.hover(r.code.Text)
		}
		c.WriteString("</text>")
		if r.code.Note != "" {
			c.text("cfg-note", n.noteAt, baseline, r.code.Note, noteLimit)
		}
	}
}

func (c *canvas) code(text string) {
	for class, piece := range highlight.Runs(highlight.PTX, text) {
		if class == "" {
			c.WriteString(escape(piece))
		} else {
			c.WriteString(`<tspan class="` + class + `">` + escape(piece) + `</tspan>`)
		}
	}
}
