package svg

import (
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/explain/flowchart"
)

// region is a loop or a group: blocks that share a frame and fold into one node.
type region struct {
	parent       *region
	key          string
	kind         string // "loop" or "group"
	title        string
	caption      string
	first        int // the block that names it
	startsFolded bool

	loopDepth            int
	blocks, instructions int
	firstLine, lastLine  int
	foldedInto           *region // the outermost folded region around it, which may be itself
	node, frame          int     // where the drawing has it, or -1
	settled              bool
}

// blockKeys names blocks by their distance from a label, which most edits leave unchanged.
func blockKeys(g *flowchart.Graph) []string {
	keys := make([]string, len(g.Blocks))
	uses := map[string]int{} // inline assembly repeats labels in nested scopes
	label := ""
	for i, b := range g.Blocks {
		if b.Label != "" {
			label = b.Label
		}
		keys[i] = fmt.Sprint(label, "+", uses[label])
		uses[label]++
	}
	return keys
}

// nestRegions returns the innermost region of each block, or nil for one in none.
func nestRegions(g *flowchart.Graph, keys []string) []*region {
	loops := make([]*region, len(g.Loops))
	for i, loop := range g.Loops {
		r := &region{key: "loop " + keys[loop.Header], kind: "loop", title: "loop", caption: loop.Caption, first: loop.Header}
		if loop.Irreducible {
			r.title = "irreducible loop"
		}
		if loop.Endless {
			r.title = "endless " + r.title
		}
		loops[i] = r
		if loop.Parent >= 0 {
			r.parent = loops[loop.Parent]
		}
	}
	inner := make([]*region, len(g.Blocks))
	for i, b := range g.Blocks {
		if b.Loop >= 0 {
			inner[i] = loops[b.Loop]
		}
	}
	for _, group := range g.Groups {
		if len(group.Blocks) > 0 {
			first := slices.Min(group.Blocks)
			r := &region{key: group.Name + " " + keys[first], kind: "group", title: group.Name, first: first, startsFolded: group.Folded}
			r.wrap(group.Blocks, inner)
		}
	}
	return inner
}

// wrap puts a group just inside the innermost region that holds all its blocks.
func (r *region) wrap(blocks []int, inner []*region) {
	holds := map[*region]int{}
	for _, b := range blocks {
		for at := inner[b]; at != nil; at = at.parent {
			holds[at]++
		}
	}
	r.parent = inner[blocks[0]]
	for r.parent != nil && holds[r.parent] < len(blocks) {
		r.parent = r.parent.parent
	}
	for _, b := range blocks {
		link := &inner[b]
		for *link != r.parent && *link != r {
			link = &(*link).parent
		}
		*link = r
	}
}

// settle returns every region, each after its parent, with its totals and whether it is hidden.
func settle(g *flowchart.Graph, inner []*region, folded func(*region) bool) []*region {
	var regions []*region
	for i, b := range g.Blocks {
		known := len(regions)
		for r := inner[i]; r != nil && !r.settled; r = r.parent {
			r.settled, r.node, r.frame, r.firstLine = true, -1, -1, b.FirstLine
			regions = append(regions, r)
		}
		slices.Reverse(regions[known:])
		inner[i].count(1, len(b.Code), b.LastLine)
	}
	for _, r := range slices.Backward(regions) {
		r.parent.count(r.blocks, r.instructions, r.lastLine)
	}
	for _, r := range regions {
		if r.parent != nil {
			r.foldedInto, r.loopDepth = r.parent.foldedInto, r.parent.loopDepth
		}
		if r.kind == "loop" {
			r.loopDepth++
		}
		if r.foldedInto == nil && folded(r) {
			r.foldedInto = r
		}
	}
	return regions
}

func (r *region) count(blocks, instructions, lastLine int) {
	if r != nil {
		r.blocks, r.instructions, r.lastLine = r.blocks+blocks, r.instructions+instructions, max(r.lastLine, lastLine)
	}
}

func (r *region) lines() string { return lineRange(r.firstLine, r.lastLine) }

// subtitle is what follows the title in a frame's caption.
func (r *region) subtitle() string {
	if r.caption != "" {
		return r.caption
	}
	return r.lines()
}
