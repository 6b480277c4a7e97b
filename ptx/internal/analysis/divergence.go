package analysis

// A branch on a varying value also makes other values vary. Where its paths meet again, lanes bring different
// writes of one register; and where lanes leave a loop in different rounds, they take different values with them.
// Meeting points are found by giving each way out of the branch a colour and carrying the colours forward: a block
// that receives two is one. Every doubt, and any function that would take too long, resolves to "can diverge".

import (
	"container/heap"

	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
)

type use struct{ user, arg int32 }

// splits is what the divergent branches found so far do to the rest of the function.
type splits struct {
	joins  []int32       // by block: a branch whose paths meet there, or none
	under  []int32       // by block: a branch that lets only some lanes in, or none
	late   map[use]int32 // uses of a value from a loop that lanes leave apart, with the branch to blame
	parted []bool        // by loop
	rank   []int32       // by block: its place in reverse postorder
	budget int
}

func newSplits(f *Function) splits {
	blocks := len(f.Graph.Blocks)
	s := splits{
		joins: nones(blocks), under: nones(blocks), late: map[use]int32{},
		parted: make([]bool, len(f.Graph.Loops)), rank: make([]int32, blocks), budget: 50_000 + 32*len(f.Values),
	}
	for rank, block := range f.Graph.Order {
		s.rank[block] = int32(rank)
	}
	return s
}

type rankHeap []int32

func (h rankHeap) Len() int           { return len(h) }
func (h rankHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h rankHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *rankHeap) Push(x any)        { *h = append(*h, x.(int32)) }
func (h *rankHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// diverge records the consequences of a branch, given as its head value, going both ways.
func (l *Lanes) diverge(branch int32) {
	g, from := l.Graph, l.Values[branch].Block
	rejoin := g.Blocks[from].Rejoin
	if l.split.budget < 0 || len(g.Blocks[from].Succs) < 2 {
		return
	}
	colours, queue, tangled := map[int32]int32{}, &rankHeap{}, false
	reach := func(e cfg.Edge, colour int32) {
		around := e.Back && g.InLoop(from, g.Blocks[e.To].Loop)
		loop := g.Blocks[e.To].Loop
		// Lanes that go round a loop before they rejoin inside it arrive from different rounds.
		tangled = tangled || around && e.To != rejoin && rejoin != none && g.InLoop(rejoin, loop) || loop != none && g.Loops[loop].Irreducible
		switch earlier, reached := colours[e.To]; {
		case e.Back && !around:
		case !reached:
			colours[e.To] = colour
			if e.To != rejoin && !around {
				heap.Push(queue, l.split.rank[e.To])
			}
		case earlier != colour:
			colours[e.To] = e.To
			l.join(e.To, branch)
		}
	}
	for k, e := range g.Blocks[from].Succs {
		reach(e, ^int32(k))
	}
	for loop := g.Blocks[from].Loop; loop != none && (rejoin == none || !g.InLoop(rejoin, loop)); loop = g.Loops[loop].Parent {
		l.split.budget -= len(g.Loops[loop].Blocks)
		l.part(loop, branch)
		for k, e := range g.LoopExits(loop) {
			if e.From != from {
				reach(e, ^int32(k+len(g.Blocks)*(int(loop)+1)))
			}
		}
	}
	for ; queue.Len() > 0 && l.split.budget >= 0; l.split.budget-- {
		block := g.Order[heap.Pop(queue).(int32)]
		l.split.under[block] = branch
		for _, e := range g.Blocks[block].Succs {
			if !l.leavesLoopOf(from, e) || rejoin != none && g.InLoop(rejoin, g.Blocks[from].Loop) {
				reach(e, colours[block])
			}
		}
	}
	if tangled {
		l.untangle(branch, rejoin)
	}
	if l.split.budget < 0 {
		l.giveUp(branch)
	}
}

func (l *Lanes) leavesLoopOf(block int32, e cfg.Edge) bool {
	loop := l.Graph.Blocks[block].Loop
	return loop != none && l.Graph.InLoop(e.From, loop) && !l.Graph.InLoop(e.To, loop)
}

func (l *Lanes) join(block, branch int32) {
	if l.split.joins[block] == none {
		l.split.joins[block] = branch
		for _, phi := range l.Phis[block] {
			l.revisit(phi)
		}
	}
}

// part records that lanes leave a loop in different rounds.
func (l *Lanes) part(loop, branch int32) {
	if !l.split.parted[loop] {
		l.split.parted[loop] = true
		l.markLate(l.Graph.Loops[loop].Blocks, branch, func(block int32) bool { return l.Graph.InLoop(block, loop) })
	}
}

func (l *Lanes) markLate(blocks []int32, branch int32, inside func(block int32) bool) {
	for _, block := range blocks {
		for v := l.Spans[block].First; v < l.Spans[block].End; v++ {
			l.split.budget -= max(1, len(l.Users[v])/8)
			for _, user := range l.Users[v] {
				if !inside(l.Values[user].Block) {
					l.split.late[use{user, v}] = branch
					l.revisit(user)
				}
			}
		}
	}
}

// between returns the blocks that lanes can reach from a block before they rejoin, or stops once past a limit.
func (f *Function) between(from, rejoin int32, limit int) (blocks []int32, inside map[int32]bool) {
	inside = map[int32]bool{}
	for at, block := -1, from; ; block = blocks[at] {
		for _, e := range f.Graph.Blocks[block].Succs {
			if e.To != rejoin && !inside[e.To] {
				inside[e.To], blocks = true, append(blocks, e.To)
			}
		}
		at++
		if at == len(blocks) || len(blocks) > limit {
			return blocks, inside
		}
	}
}

// untangle handles control flow that colours cannot follow: paths may meet anywhere before they rejoin.
func (l *Lanes) untangle(branch, rejoin int32) {
	blocks, inside := l.between(l.Values[branch].Block, rejoin, len(l.Graph.Blocks))
	for _, block := range blocks {
		l.join(block, branch)
	}
	if rejoin != none {
		l.join(rejoin, branch)
	}
	l.markLate(blocks, branch, func(block int32) bool { return inside[block] })
}

// giveUp makes every meeting of paths, and every value that leaves a block of a loop, vary.
func (l *Lanes) giveUp(branch int32) {
	for _, block := range l.Graph.Order {
		l.join(block, branch)
		if l.Graph.Blocks[block].Loop != none {
			l.markLate([]int32{block}, branch, func(other int32) bool { return other == block })
		}
	}
}
