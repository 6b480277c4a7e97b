// Package flowchart describes a control-flow graph as plain data for drawing.
//
// Describe fills in what the code says. Conditions, captions, badges, notes and groups are left for
// the analyses, and are drawn when present. Blocks and loops are numbered as in package cfg.
package flowchart

import (
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

// Graph is the control flow of one function.
type Graph struct {
	Name   string  `json:"name"`
	Title  string  `json:"title"`  // the name, demangled
	Blocks []Block `json:"blocks"` // in source order; the first is the entry
	Edges  []Edge  `json:"edges"`  // by From
	Loops  []Loop  `json:"loops"`  // each before those inside it
	Groups []Group `json:"groups,omitempty"`
}

// Block is a run of instructions that is entered at its top and left at its bottom.
type Block struct {
	Label       string  `json:"label,omitempty"`
	FirstLine   int     `json:"firstLine"` // that of the label, if there is one
	LastLine    int     `json:"lastLine"`
	Code        []Line  `json:"code"`
	Loop        int     `json:"loop"`             // the innermost loop around it, or -1
	Leaves      string  `json:"leaves,omitempty"` // "ret", "exit", "trap" or "end"; under a guard if edges leave it too
	Unreachable bool    `json:"unreachable,omitempty"`
	Caption     string  `json:"caption,omitempty"`
	Badges      []Badge `json:"badges,omitempty"`
}

// Line is one instruction.
type Line struct {
	Line int    `json:"line"`
	Text string `json:"text"`
	Note string `json:"note,omitempty"`
}

// Badge is a word or two on a block.
type Badge struct {
	Text   string `json:"text"`
	Tone   string `json:"tone,omitempty"`   // "warning", "good", "info", or "" for grey
	Detail string `json:"detail,omitempty"` // a sentence, shown on hovering
}

// Edge is one way from a block to another.
type Edge struct {
	From      int     `json:"from"`
	To        int     `json:"to"`
	Kind      string  `json:"kind"` // "taken", "fall", "jump", "next" or "case"
	Back      bool    `json:"back,omitempty"`
	Guard     string  `json:"guard,omitempty"`     // of a taken branch, as "!%p1"
	Cases     []int32 `json:"cases,omitempty"`     // the brx.idx indices that lead here
	Condition string  `json:"condition,omitempty"` // when control goes this way, in the source's terms
}

// Loop is a cycle of blocks.
type Loop struct {
	Header      int    `json:"header"`
	Parent      int    `json:"parent"` // the loop around it, or -1
	Irreducible bool   `json:"irreducible,omitempty"`
	Endless     bool   `json:"endless,omitempty"` // nothing leads out of it
	Caption     string `json:"caption,omitempty"`
}

// Group names blocks that belong together. It takes in the whole of any loop or earlier group that
// it overlaps without lying inside it.
type Group struct {
	Name   string `json:"name"`
	Blocks []int  `json:"blocks"`
	Folded bool   `json:"folded,omitempty"` // at first
}

// Describe returns the drawable form of a graph.
func Describe(text *source.Text, g *cfg.Graph) *Graph {
	fn := g.Function
	d := &Graph{Name: fn.Name, Title: names.Short(fn.Name), Blocks: make([]Block, len(g.Blocks)), Edges: []Edge{}, Loops: describeLoops(g)}
	code := make([]Line, len(fn.Code))
	for i := range fn.Code {
		span := fn.Code[i].Span
		code[i] = Line{Line: text.Line(span.Start), Text: OneLine(text.Slice(span))}
	}
	for i, b := range g.Blocks {
		// A fragment begins with made-up loads of its inputs, which have no text.
		for b.Start < b.End && code[b.Start].Text == "" {
			b.Start++
		}
		block := Block{Label: b.Label, Code: code[b.Start:b.End:b.End], Loop: int(b.Loop), Leaves: b.Leaves.String(), Unreachable: !b.Reachable}
		last := g.Last(int32(i))
		if b.Start < b.End {
			block.FirstLine, block.LastLine = code[b.Start].Line, text.Line(last.Span.End-1)
		} else {
			block.FirstLine = text.Line(max(fn.Span.End-1, 0))
			block.LastLine = block.FirstLine
		}
		d.Blocks[i] = block
		for _, e := range b.Succs {
			edge := Edge{From: i, To: int(e.To), Kind: e.Kind.String(), Back: e.Back, Cases: e.Cases}
			if e.Kind == cfg.Taken {
				edge.Guard = strings.TrimLeft(text.Slice(last.Guard.Span), "@! \t")
				if last.Guard.Not {
					edge.Guard = "!" + edge.Guard
				}
			}
			d.Edges = append(d.Edges, edge)
		}
	}
	for _, label := range fn.Labels {
		if block := &d.Blocks[g.BlockAt(label.Index)]; block.Label == label.Name {
			block.FirstLine = min(block.FirstLine, text.Line(label.Span.Start))
		}
	}
	return d
}

// OneLine drops an instruction's line comments and evens out its spacing.
func OneLine(instruction string) string {
	var b strings.Builder
	b.Grow(len(instruction))
	for line := range strings.Lines(instruction) {
		line, _, _ = strings.Cut(line, "//")
		for word := range strings.FieldsSeq(line) {
			if b.Len() > 0 && word[0] != ')' && word[0] != ';' && !strings.HasSuffix(b.String(), "(") {
				b.WriteByte(' ')
			}
			b.WriteString(word)
		}
	}
	return b.String()
}

func describeLoops(g *cfg.Graph) []Loop {
	loops := make([]Loop, len(g.Loops))
	for i, loop := range g.Loops {
		// An inner loop always leads on to the loop around it.
		endless := loop.Parent == cfg.None && len(g.LoopExits(int32(i))) == 0
		for j := 0; endless && j < len(loop.Blocks); j++ {
			endless = g.Blocks[loop.Blocks[j]].Leaves == cfg.Stays
		}
		loops[i] = Loop{Header: int(loop.Header), Parent: int(loop.Parent), Irreducible: loop.Irreducible, Endless: endless}
	}
	return loops
}
