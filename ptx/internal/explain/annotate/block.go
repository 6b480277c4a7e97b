package annotate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/explain/flowchart"
)

// Flow tells of a whole block: the ways in, its key values, and the ways out.
type Flow struct {
	From  []Remark `json:"from,omitempty"`
	Notes []Remark `json:"notes,omitempty"`
	To    []Remark `json:"to,omitempty"`
}

var leavings = map[string]string{"ret": "returns", "end": "returns", "exit": "ends the thread", "trap": "stops the kernel with an error"}

// WholeBlock explains the block that holds a line, with whatever layers are drawn into its graph.
func WholeBlock(g *flowchart.Graph, line int) (Line, bool) {
	at := slices.IndexFunc(g.Blocks, func(b flowchart.Block) bool { return b.FirstLine <= line && line <= b.LastLine })
	if at < 0 {
		return Line{}, false
	}
	block, flow := g.Blocks[at], &Flow{}
	words := explain.Words{Text: fmt.Sprintf("lines %d to %d, which always run from the first to the last", block.FirstLine, block.LastLine)}
	if block.Unreachable {
		words.Text += ". No path from the function's start leads here"
	}
	if block.Loop >= 0 {
		words.Add("in a loop", cmp.Or(g.Loops[block.Loop].Caption, fmt.Sprint("from line ", g.Blocks[g.Loops[block.Loop].Header].FirstLine)))
	}
	words.Add("holds", block.Caption)
	for _, badge := range block.Badges {
		words.Add(badge.Text, strings.TrimPrefix(badge.Detail, badge.Text+": "))
	}
	name := strconv.Itoa(at)
	if at == 0 {
		name = "entry"
		flow.From = []Remark{{Text: "the function's start"}}
	}
	for _, code := range block.Code {
		if code.Note != "" {
			flow.Notes = append(flow.Notes, Remark{Line: code.Line, Text: code.Note})
		}
	}
	for _, edge := range g.Edges {
		if edge.To == at {
			flow.From = append(flow.From, Remark{Line: g.Blocks[edge.From].LastLine, Text: way(edge)})
		}
		if edge.From == at {
			flow.To = append(flow.To, Remark{Line: g.Blocks[edge.To].FirstLine, Text: way(edge)})
		}
	}
	if leaves := leavings[block.Leaves]; leaves != "" {
		if flow.To != nil {
			leaves += ", if its guard holds"
		}
		flow.To = append(flow.To, Remark{Line: block.LastLine, Text: leaves})
	}
	return Line{Statements: []Statement{{Line: line, Title: "Block " + cmp.Or(block.Label, name), Words: words}}, Flow: flow}, true
}

func way(edge flowchart.Edge) string {
	text := "always"
	switch condition := cmp.Or(edge.Condition, edge.Guard); {
	case condition != "":
		text = "if " + condition
	case edge.Kind == "fall":
		text = "if the guard fails"
	case edge.Kind == "case":
		text = fmt.Sprint("if the index is in ", edge.Cases)
	}
	if edge.Back {
		text += ", to repeat the loop"
	}
	return text
}
