// Package cfg builds a function's control-flow graph, its dominator trees and its loop forest.
//
// Everything is a slice indexed by dense block numbers, takes near-linear time and uses no
// recursion, so a generated function with a million blocks is as safe as a small one.
package cfg

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// None stands for no block and for no loop.
const None = -1

// EdgeKind tells how control passes along an edge.
type EdgeKind uint8

// The kinds of edge.
const (
	Next  EdgeKind = iota // into the following block, with no branch
	Jump                  // an unconditional bra
	Taken                 // a guarded bra whose guard holds
	Fall                  // past a guarded bra, brx, ret, exit or trap whose guard fails
	Case                  // one target of a brx.idx
)

func (k EdgeKind) String() string { return [...]string{"next", "jump", "taken", "fall", "case"}[k] }

// Edge joins two blocks. A guarded branch to the next instruction makes two between the same blocks.
type Edge struct {
	From, To int32
	Kind     EdgeKind
	Back     bool    // To heads a loop that holds From
	Cases    []int32 // for Case, the indices that lead to To
}

// Leaving tells how a block leaves the function.
type Leaving uint8

// The ways to leave. All but RunsOff may be under a guard.
const (
	Stays   Leaving = iota
	Returns         // ret
	Exits           // exit
	Traps           // trap
	RunsOff         // past the function's last instruction
)

func (l Leaving) String() string { return [...]string{"", "ret", "exit", "trap", "end"}[l] }

// Block is the instructions Code[Start:End]. Only a function's last block can be empty.
type Block struct {
	Start, End   int32
	Label        string // the first label that is branched to, or ""
	Succs, Preds []Edge // a Fall edge is the last of Succs; leaving the function is no edge

	Leaves    Leaving
	Reachable bool
	Loop      int32 // the innermost loop that holds the block, or None

	// Rejoin is the block where lanes that part here meet again, or None. Unlike the immediate
	// post-dominator it does not wait for lanes that trap or go straight to a return.
	Rejoin int32
}

// Graph is the control flow of one function. Block 0 always exists and is the entry.
type Graph struct {
	Function *syntax.Function
	Blocks   []Block // in source order
	BlockOf  []int32 // by index in Function.Code
	Order    []int32 // the reachable blocks in reverse postorder
	Loops    []Loop  // each before the loops inside it

	// Dom is the dominator tree of the reachable blocks.
	Dom Tree
	// PostDom is the post-dominator forest. An endless loop counts as leaving from its last latch.
	PostDom Tree

	opcodes []op.Code // by Mnemonic.ID
}

// Build returns the graph of a function, given its module's opcodes by Mnemonic.ID.
// A branch whose target is unknown leads nowhere.
func Build(fn *syntax.Function, opcodes []op.Code) *Graph {
	g := &Graph{Function: fn, opcodes: opcodes}
	g.split()
	g.connect()
	walk := g.search()
	g.findLoops(walk)
	g.linkPredecessors()
	g.findDominators()
	return g
}

// Last returns a block's last instruction, or nil if it is empty.
func (g *Graph) Last(block int32) *syntax.Instruction {
	if b := &g.Blocks[block]; b.End > b.Start {
		return &g.Function.Code[b.End-1]
	}
	return nil
}

func (g *Graph) branches(in *syntax.Instruction) bool {
	return g.opcodes[in.ID] == op.Bra || g.opcodes[in.ID] == op.Brx
}

func (g *Graph) leaving(in *syntax.Instruction) Leaving {
	switch g.opcodes[in.ID] {
	case op.Ret:
		return Returns
	case op.Exit:
		return Exits
	case op.Trap:
		return Traps
	}
	return Stays
}

func (g *Graph) endsBlock(in *syntax.Instruction) bool {
	return g.branches(in) || g.leaving(in) != Stays
}

// Targets returns the labels that a bra or brx.idx can reach, by index. An unknown one is nil.
func Targets(in *syntax.Instruction) []*syntax.Label {
	if len(in.Operands) == 0 {
		return nil
	}
	operands := in.Operands[len(in.Operands)-1:]
	if list := &operands[0]; list.Kind == syntax.LabelRef && list.Label.Directive != nil {
		operands = list.Label.Directive.Args
	} else if list.Kind == syntax.Vector || list.Kind == syntax.List {
		operands = list.Items
	}
	labels := make([]*syntax.Label, len(operands))
	for i := range operands {
		if operands[i].Kind == syntax.LabelRef && operands[i].Label.Directive == nil {
			labels[i] = operands[i].Label
		}
	}
	return labels
}

// split starts blocks only at labels that are branched to: debug builds label nearly every line.
func (g *Graph) split() {
	code := g.Function.Code
	starts := make([]bool, len(code)+1)
	names := map[int32]*syntax.Label{}
	starts[0] = true
	for i := range code {
		in := &code[i]
		if !g.endsBlock(in) {
			continue
		}
		if i+1 < len(code) || in.Guard != nil {
			starts[i+1] = true
		}
		if !g.branches(in) {
			continue
		}
		for _, label := range Targets(in) {
			if label == nil {
				continue
			}
			starts[label.Index] = true
			if other := names[label.Index]; other == nil || label.Span.Start < other.Span.Start {
				names[label.Index] = label
			}
		}
	}
	g.BlockOf = make([]int32, len(code))
	for i, isStart := range starts {
		if isStart {
			block := Block{Start: int32(i), End: int32(i), Loop: None}
			if label := names[int32(i)]; label != nil {
				block.Label = label.Name
			}
			g.Blocks = append(g.Blocks, block)
		}
		if i < len(code) {
			g.BlockOf[i] = int32(len(g.Blocks) - 1)
			g.Blocks[len(g.Blocks)-1].End++
		}
	}
}

// BlockAt returns the block of an instruction index, which may be that of the function's end.
func (g *Graph) BlockAt(index int32) int32 {
	if int(index) < len(g.BlockOf) {
		return g.BlockOf[index]
	}
	return int32(len(g.Blocks) - 1)
}

func (g *Graph) connect() {
	for i := range g.Blocks {
		from, b := int32(i), &g.Blocks[i]
		last := g.Last(from)
		if last == nil || !g.endsBlock(last) {
			if i+1 < len(g.Blocks) {
				b.Succs = []Edge{{From: from, To: from + 1, Kind: Next}}
			} else {
				b.Leaves = RunsOff
			}
			continue
		}
		b.Leaves = g.leaving(last)
		if b.Leaves == Stays {
			b.Succs = g.branchEdges(from, last)
		}
		if last.Guard != nil {
			b.Succs = append(b.Succs, Edge{From: from, To: from + 1, Kind: Fall})
		}
	}
}

func (g *Graph) branchEdges(from int32, branch *syntax.Instruction) []Edge {
	targets := Targets(branch)
	edges := make([]Edge, 0, 2)
	if g.opcodes[branch.ID] == op.Bra && len(targets) == 1 && targets[0] != nil {
		kind := Jump
		if branch.Guard != nil {
			kind = Taken
		}
		return append(edges, Edge{From: from, To: g.BlockAt(targets[0].Index), Kind: kind})
	}
	edgeTo := map[int32]int{}
	for index, label := range targets {
		if label == nil {
			continue
		}
		to := g.BlockAt(label.Index)
		at, seen := edgeTo[to]
		if !seen {
			at, edgeTo[to] = len(edges), len(edges)
			edges = append(edges, Edge{From: from, To: to, Kind: Case})
		}
		edges[at].Cases = append(edges[at].Cases, int32(index))
	}
	return edges
}

func (g *Graph) linkPredecessors() {
	for i := range g.Blocks {
		for _, e := range g.Blocks[i].Succs {
			g.Blocks[e.To].Preds = append(g.Blocks[e.To].Preds, e)
		}
	}
}

func filled(n int, value int32) []int32 { return slices.Repeat([]int32{value}, n) }
