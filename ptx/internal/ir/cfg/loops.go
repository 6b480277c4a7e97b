package cfg

// Loops are found as Havlak does, innermost first with union-find, because that also gives
// irreducible regions a header. Ramalingam's refinement keeps it near-linear: an edge is looked at
// only once the search has climbed to the common ancestor of its ends.

import (
	"slices"
	"sort"
)

// Loop is a strongly connected region. Back edges to one header make one loop.
type Loop struct {
	Header      int32
	Parent      int32   // the loop around it, or None
	Depth       int32   // 1 for an outermost loop
	Blocks      []int32 // the header first, with those of inner loops
	Latches     []int32 // the blocks that branch back to the header, ascending
	Irreducible bool    // it can be entered elsewhere than at its header

	end int32 // the loops inside it are numbered below this
}

// InLoop reports whether a loop, or one inside it, holds a block.
func (g *Graph) InLoop(block, loop int32) bool {
	inner := g.Blocks[block].Loop
	return loop <= inner && inner < g.Loops[loop].end
}

// LoopExits returns the edges that leave a loop.
func (g *Graph) LoopExits(loop int32) []Edge {
	var exits []Edge
	for _, block := range g.Loops[loop].Blocks {
		for _, e := range g.Blocks[block].Succs {
			if !g.InLoop(e.To, loop) {
				exits = append(exits, e)
			}
		}
	}
	return exits
}

// depthFirst is what one search of the whole graph, the entry's tree first, found out.
type depthFirst struct {
	preorder    []int32
	first, last []int32   // by block: the preorder numbers that its subtree spans
	latches     [][]int32 // by header
	meeting     [][]*Edge // the other edges within a tree, by the common ancestor of their ends
}

func (g *Graph) search() *depthFirst {
	n := len(g.Blocks)
	d := &depthFirst{first: filled(n, None), last: filled(n, None), latches: make([][]int32, n), meeting: make([][]*Edge, n)}
	type frame struct{ block, next int32 }
	var stack []frame
	enter := func(block int32) {
		d.first[block] = int32(len(d.preorder))
		d.preorder = append(d.preorder, block)
		stack = append(stack, frame{block: block})
	}
	for root := range int32(n) {
		if d.first[root] == None {
			enter(root)
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			b := &g.Blocks[top.block]
			if int(top.next) == len(b.Succs) {
				d.last[top.block] = int32(len(d.preorder) - 1)
				b.Reachable = root == 0
				if b.Reachable {
					g.Order = append(g.Order, top.block)
				}
				stack = stack[:len(stack)-1]
				continue
			}
			e := &b.Succs[top.next]
			top.next++
			switch {
			case d.first[e.To] == None:
				d.meeting[e.From] = append(d.meeting[e.From], e)
				enter(e.To)
			case d.last[e.To] == None:
				e.Back = true
				d.latches[e.To] = append(d.latches[e.To], e.From)
			case d.first[e.To] > d.first[root]:
				below := sort.Search(len(stack), func(i int) bool { return d.first[stack[i].block] > d.first[e.To] })
				ancestor := stack[below-1].block
				d.meeting[ancestor] = append(d.meeting[ancestor], e)
			}
		}
	}
	slices.Reverse(g.Order)
	return d
}

// enclosingHeaders returns, by block, the header of the innermost loop that it is in but does not head.
func (d *depthFirst) enclosingHeaders() []int32 {
	n := len(d.preorder)
	header, merged := filled(n, None), filled(n, None)
	find := func(block int32) int32 {
		root := block
		for merged[root] != None {
			root = merged[root]
		}
		for block != root {
			block, merged[block] = merged[block], root
		}
		return root
	}
	sources := make([][]int32, n)
	var work []int32
	for _, h := range slices.Backward(d.preorder) {
		for _, e := range d.meeting[h] {
			to := find(e.To)
			sources[to] = append(sources[to], e.From)
		}
		work = append(work, d.latches[h]...)
		for len(work) > 0 {
			member := find(work[len(work)-1])
			work = work[:len(work)-1]
			if member != h {
				header[member], merged[member] = h, h
				work = append(work, sources[member]...)
			}
		}
	}
	return header
}

func (g *Graph) findLoops(d *depthFirst) {
	header := d.enclosingHeaders()
	members := make([][]int32, len(g.Blocks))
	var stack []int32
	for block, h := range slices.Backward(header) {
		if h != None {
			members[h] = append(members[h], int32(block))
		} else if d.latches[block] != nil {
			stack = append(stack, int32(block))
		}
	}
	// Listing the forest in preorder lets nested loops share one array of blocks.
	listed := make([]int32, 0, len(g.Blocks))
	for len(stack) > 0 {
		block := stack[len(stack)-1]
		stack = append(stack[:len(stack)-1], members[block]...)
		listed = append(listed, block)
		loop := int32(None)
		if header[block] != None {
			loop = g.Blocks[header[block]].Loop
		}
		if d.latches[block] != nil {
			loop = g.addLoop(block, loop, d.latches[block], listed[len(listed)-1:])
		} else {
			g.Loops[loop].Blocks = grow(g.Loops[loop].Blocks, 1)
		}
		g.Blocks[block].Loop = loop
	}
	for _, loop := range slices.Backward(g.Loops) {
		if loop.Parent != None {
			parent := &g.Loops[loop.Parent]
			parent.Blocks = grow(parent.Blocks, len(loop.Blocks))
			parent.end = max(parent.end, loop.end)
		}
	}
	for i := range g.Loops {
		g.Loops[i].Blocks = slices.Clip(g.Loops[i].Blocks)
	}
	g.markIrreducible(d, header)
}

func grow(s []int32, n int) []int32 { return s[:len(s)+n] }

func (g *Graph) addLoop(header, parent int32, latches, blocks []int32) int32 {
	slices.Sort(latches)
	loop := Loop{Header: header, Parent: parent, Depth: 1, Blocks: blocks, Latches: slices.Compact(latches), end: int32(len(g.Loops) + 1)}
	if parent != None {
		loop.Depth += g.Loops[parent].Depth
	}
	g.Loops = append(g.Loops, loop)
	return loop.end - 1
}

// markIrreducible finds the loops with a body block that is entered from outside the header's subtree.
func (g *Graph) markIrreducible(d *depthFirst, header []int32) {
	lowest, highest := slices.Clone(d.first), slices.Clone(d.first)
	for _, edges := range d.meeting {
		for _, e := range edges {
			lowest[e.To] = min(lowest[e.To], d.first[e.From])
			highest[e.To] = max(highest[e.To], d.first[e.From])
		}
	}
	for _, block := range slices.Backward(d.preorder) {
		h := header[block]
		if h == None {
			continue
		}
		if lowest[block] < d.first[h] || highest[block] > d.last[h] {
			g.Loops[g.Blocks[h].Loop].Irreducible = true
		}
		lowest[h], highest[h] = min(lowest[h], lowest[block]), max(highest[h], highest[block])
	}
}
