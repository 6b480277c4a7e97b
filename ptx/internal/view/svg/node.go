package svg

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/explain/flowchart"
)

// Sizes in pixels, which graph.css agrees with.
const (
	headerHeight = 24
	rowHeight    = 17
	bodyPadding  = 4
	padding      = 9
	chevronWidth = 16
	badgeHeight  = 16
	minWidth     = 216
	widthStep    = 24 // neighbours of equal width look calmer
	arrowLength  = 7
)

// Limits in characters. What is cut off shows on hovering.
const (
	codeLimit    = 60
	noteLimit    = 44
	labelLimit   = 44
	titleLimit   = 28
	captionLimit = 56
)

// A block of more than longBlock instructions folds to its first and last few.
const longBlock, foldedHead, foldedTail = 14, 5, 4

// node is one box of the drawing: a block, or a folded region.
type node struct {
	block  int
	region *region // if folded
	within *region

	key, title, lines string
	class             string
	badges            []flowchart.Badge
	rows              []row
	foldable, folded  bool

	gutter, noteAt int // from the left side to the code and to the notes
}

// row is an instruction, or words in place of some.
type row struct {
	code    *flowchart.Line
	words   string
	unfolds bool
}

func blockNode(g *flowchart.Graph, index int, key string, within *region, options Options) node {
	b := &g.Blocks[index]
	n := node{block: index, within: within, key: key, title: blockTitle(g, index), lines: span(b.FirstLine, b.LastLine), class: "cfg-node"}
	if b.Unreachable {
		n.class += " cfg-unreachable"
		n.badges = append(n.badges, flowchart.Badge{Text: "unreachable", Detail: "No path from the entry leads here."})
	}
	if badge, ok := exitBadge(b); ok {
		n.badges = append(n.badges, badge)
	}
	n.badges = append(n.badges, b.Badges...)
	n.foldable = len(b.Code) > longBlock || options.Detail == Outline && len(b.Code) > 1
	n.folded = n.foldable && options.folded(key, options.Detail == Outline || options.Detail == Short && !fitsScreen(g))
	n.rows = make([]row, 0, min(len(b.Code), longBlock)+1)
	if b.Caption != "" {
		n.rows = append(n.rows, row{words: b.Caption})
	}
	switch end := len(b.Code); {
	case !n.folded:
		n.show(b.Code)
	case options.Detail == Outline:
		n.show(b.Code[end-1:])
	default:
		n.abridge(b.Code[:end-foldedTail])
		n.show(b.Code[end-foldedTail:])
	}
	n.gutter = padding + smallWidth(strconv.Itoa(b.LastLine), codeLimit) + padding
	return n
}

// fitsScreen reports whether a graph is so small that folding its blocks would hide code and save no scrolling.
func fitsScreen(g *flowchart.Graph) bool {
	const screenRows, rowsAroundBlock = 48, 4
	rows := 0
	for i := 0; i < len(g.Blocks) && rows <= screenRows; i++ {
		rows += len(g.Blocks[i].Code) + rowsAroundBlock
	}
	return rows <= screenRows
}

// abridge shows the first few lines that have a note or, if none has, simply the first few.
func (n *node) abridge(code []flowchart.Line) {
	noted := slices.ContainsFunc(code, func(line flowchart.Line) bool { return line.Note != "" })
	next := 0
	skipTo := func(end int) {
		if end > next {
			n.rows = append(n.rows, row{&code[next], "··· " + words.Count(end-next, "more instruction"), true})
		}
	}
	for i, shown := 0, 0; i < len(code) && shown < foldedHead; i++ {
		if !noted || code[i].Note != "" {
			skipTo(i)
			n.show(code[i : i+1])
			next, shown = i+1, shown+1
		}
	}
	skipTo(len(code))
}

func (n *node) show(code []flowchart.Line) {
	for i := range code {
		n.rows = append(n.rows, row{code: &code[i]})
	}
}

func blockTitle(g *flowchart.Graph, index int) string {
	switch b := &g.Blocks[index]; {
	case index == 0:
		return cmp.Or(b.Label, "entry")
	case len(b.Code) == 0:
		return cmp.Or(b.Label, "end")
	default:
		return cmp.Or(b.Label, "block "+strconv.Itoa(index))
	}
}

func exitBadge(b *flowchart.Block) (flowchart.Badge, bool) {
	badge := flowchart.Badge{Text: "return", Tone: "info"}
	switch b.Leaves {
	case "":
		return badge, false
	case "end":
		return flowchart.Badge{Text: "ends", Tone: "info", Detail: "The code ends here without a ret."}, true
	case "exit":
		badge.Text = "exit"
	case "trap":
		badge.Text, badge.Tone = "trap", "warning"
	}
	if b.Code[len(b.Code)-1].Text[0] == '@' {
		badge.Text, badge.Detail = "may "+badge.Text, "Threads whose guard holds stop here, and the others fall through."
	} else {
		badge.Text += "s"
	}
	return badge, true
}

func foldedNode(r *region) node {
	n := node{block: r.first, region: r, within: r.parent, key: r.key, title: r.title, lines: span(r.firstLine, r.lastLine),
		class: "cfg-node cfg-folded cfg-" + r.kind, foldable: true, folded: true, gutter: padding}
	if r.caption != "" {
		n.rows = append(n.rows, row{words: r.caption})
	}
	n.rows = append(n.rows, row{words: words.Count(r.blocks, "block") + ", " + words.Count(r.instructions, "instruction"), unfolds: true})
	return n
}

func badgeWidth(b flowchart.Badge) int { return smallWidth(b.Text, titleLimit) + 12 }

func (n *node) titleEnd() int {
	end := padding + codeWidth(n.title, captionLimit)
	if n.foldable {
		end += chevronWidth
	}
	return end
}

// size returns the room that the node needs, and settles where its notes begin.
func (n *node) size() (width, height int) {
	header := n.titleEnd() + 2*padding + smallWidth(n.lines, titleLimit)
	for _, b := range n.badges {
		header += badgeWidth(b) + padding/2
	}
	body, notes := 0, 0
	for _, r := range n.rows {
		if r.words != "" {
			body = max(body, n.gutter+smallWidth(r.words, captionLimit))
			continue
		}
		end := n.gutter + codeWidth(r.code.Text, codeLimit)
		body = max(body, end)
		if r.code.Note != "" {
			n.noteAt, notes = max(n.noteAt, end+2*padding), max(notes, smallWidth(r.code.Note, noteLimit))
		}
	}
	width = max(minWidth, header+padding, max(body, n.noteAt+notes)+padding)
	height = headerHeight
	if len(n.rows) > 0 {
		height += len(n.rows)*rowHeight + 2*bodyPadding
	}
	return integer.RoundUp(width, widthStep), height
}
