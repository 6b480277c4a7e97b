package cfg

// Dominators come from Lengauer and Tarjan's algorithm rather than the shorter iterative one, which
// is quadratic on the long chains of guards that unrolled kernels are made of.

import "slices"

// Tree is a dominator or post-dominator tree over blocks.
type Tree struct {
	// Parent is each block's immediate dominator or post-dominator, or None.
	Parent []int32

	first, size []int32
}

// Dominates reports whether a is b or an ancestor of b. A block outside the tree has no such relation.
func (t *Tree) Dominates(a, b int32) bool {
	return t.size[b] > 0 && t.first[a] <= t.first[b] && t.first[b] < t.first[a]+t.size[a]
}

// arc is an edge of a graph whose extra last node is the root.
type arc struct{ from, to int32 }

func (g *Graph) findDominators() {
	root := int32(len(g.Blocks))
	arcs := []arc{{root, 0}}
	for i := range g.Blocks {
		for _, e := range g.Blocks[i].Succs {
			arcs = append(arcs, arc{e.From, e.To})
		}
	}
	g.Dom = dominatorTree(root, arcs)
	g.PostDom = dominatorTree(root, g.reversed(false))
	for block, rejoin := range dominatorTree(root, g.reversed(true)).Parent {
		g.Blocks[block].Rejoin = rejoin
	}
}

// reversed returns the edges turned round, with the root before every way out of the function.
// With skipEarlyExits, a block that has a way on loses its ways out.
func (g *Graph) reversed(skipEarlyExits bool) []arc {
	root := int32(len(g.Blocks))
	outermost := make([]int32, len(g.Loops))
	for i, loop := range g.Loops {
		outermost[i] = int32(i)
		if loop.Parent != None {
			outermost[i] = outermost[loop.Parent]
		}
	}
	var arcs []arc
	escapes := make([]bool, len(g.Loops))
	for i := range root {
		b := &g.Blocks[i]
		skip := skipEarlyExits && slices.ContainsFunc(b.Succs, func(e Edge) bool { return !g.isDeadEnd(e.To) })
		leaves := len(b.Succs) == 0 || b.Leaves != Stays && !skipEarlyExits
		if leaves {
			arcs = append(arcs, arc{root, i})
		}
		for _, e := range b.Succs {
			if !skip || !g.isDeadEnd(e.To) {
				arcs = append(arcs, arc{e.To, i})
				leaves = leaves || b.Loop != None && !g.InLoop(e.To, outermost[b.Loop])
			}
		}
		if leaves && b.Loop != None {
			escapes[outermost[b.Loop]] = true
		}
	}
	for i, loop := range g.Loops {
		if loop.Parent == None && !escapes[i] {
			arcs = append(arcs, arc{root, loop.Latches[len(loop.Latches)-1]})
		}
	}
	return arcs
}

// isDeadEnd reports whether a block always traps, or does nothing but leave.
func (g *Graph) isDeadEnd(block int32) bool {
	b := &g.Blocks[block]
	return len(b.Succs) == 0 && (b.Leaves == Traps || b.End-b.Start <= 1 && b.Leaves != RunsOff || b.End == b.Start)
}

// adjacency lists arcs by one of their ends, as linked lists in two flat slices.
type adjacency struct{ head, next []int32 }

func newAdjacency(nodes int, arcs []arc, end func(arc) int32) adjacency {
	a := adjacency{head: filled(nodes, None), next: make([]int32, len(arcs))}
	for i, arc := range arcs {
		a.next[i], a.head[end(arc)] = a.head[end(arc)], int32(i)
	}
	return a
}

// spanningTree numbers the nodes in preorder. It returns nodes and parents by number, and numbers by node.
func spanningTree(root int32, arcs []arc) (nodes, parents, numbers []int32) {
	out := newAdjacency(int(root)+1, arcs, func(a arc) int32 { return a.from })
	numbers = filled(int(root)+1, None)
	numbers[root], nodes, parents = 0, []int32{root}, []int32{None}
	for at := int32(0); at != None; {
		i := out.head[nodes[at]]
		if i == None {
			at = parents[at]
			continue
		}
		out.head[nodes[at]] = out.next[i]
		if to := arcs[i].to; numbers[to] == None {
			nodes, parents = append(nodes, to), append(parents, at)
			at = int32(len(nodes) - 1)
			numbers[to] = at
		}
	}
	return nodes, parents, numbers
}

// forest is the path-compressed forest of the algorithm, over preorder numbers.
type forest struct{ ancestor, best, semi, path []int32 }

// eval returns the node of least semidominator on the way from v up to its root.
func (f *forest) eval(v int32) int32 {
	f.path = f.path[:0]
	for at := v; f.ancestor[at] != None && f.ancestor[f.ancestor[at]] != None; at = f.ancestor[at] {
		f.path = append(f.path, at)
	}
	for _, at := range slices.Backward(f.path) {
		up := f.ancestor[at]
		if f.semi[f.best[up]] < f.semi[f.best[at]] {
			f.best[at] = f.best[up]
		}
		f.ancestor[at] = f.ancestor[up]
	}
	return f.best[v]
}

func dominatorTree(root int32, arcs []arc) Tree {
	nodes, parents, numbers := spanningTree(root, arcs)
	in := newAdjacency(int(root)+1, arcs, func(a arc) int32 { return a.to })
	n := len(nodes)
	f := forest{ancestor: filled(n, None), best: make([]int32, n), semi: make([]int32, n)}
	for v := range int32(n) {
		f.best[v], f.semi[v] = v, v
	}
	idom, bucket, nextInBucket := make([]int32, n), filled(n, None), make([]int32, n)
	for w := int32(n - 1); w > 0; w-- {
		for i := in.head[nodes[w]]; i != None; i = in.next[i] {
			if v := numbers[arcs[i].from]; v != None {
				f.semi[w] = min(f.semi[w], f.semi[f.eval(v)])
			}
		}
		nextInBucket[w], bucket[f.semi[w]] = bucket[f.semi[w]], w
		parent := parents[w]
		f.ancestor[w] = parent
		for v := bucket[parent]; v != None; v = nextInBucket[v] {
			idom[v] = f.eval(v)
			if f.semi[idom[v]] >= f.semi[v] {
				idom[v] = parent
			}
		}
		bucket[parent] = None
	}
	for w := 1; w < n; w++ {
		if idom[w] != f.semi[w] {
			idom[w] = idom[idom[w]]
		}
	}
	return newTree(root, nodes, idom)
}

// newTree gives each subtree an interval, so that Dominates is two comparisons.
func newTree(root int32, nodes, idom []int32) Tree {
	t := Tree{Parent: filled(int(root), None), first: make([]int32, root+1), size: make([]int32, root+1)}
	for w := len(nodes) - 1; w > 0; w-- {
		t.size[nodes[w]]++
		t.size[nodes[idom[w]]] += t.size[nodes[w]]
	}
	free := make([]int32, len(nodes))
	for w := 1; w < len(nodes); w++ {
		node := nodes[w]
		t.first[node], free[w] = free[idom[w]], free[idom[w]]+1
		free[idom[w]] += t.size[node]
		if idom[w] != 0 {
			t.Parent[node] = nodes[idom[w]]
		}
	}
	return t
}
