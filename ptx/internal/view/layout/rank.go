package layout

import (
	"cmp"
	"slices"
)

// breakCycles turns upwards whatever links still close a cycle, as those of a folded group can.
func (l *level) breakCycles() {
	const open, done = -1, -2 // kept in row until rank sets it
	type frame struct {
		*box
		next int
	}
	var stack []frame
	for _, root := range l.boxes {
		if root.row == 0 {
			root.row, stack = open, append(stack, frame{box: root})
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			if top.next == len(top.out) {
				top.row, stack = done, stack[:len(stack)-1]
				continue
			}
			k := top.out[top.next]
			top.next++
			if k.to.row == open {
				k.up = true
			} else if k.to.row == 0 && !k.up {
				k.to.row, stack = open, append(stack, frame{box: k.to.box})
			}
		}
	}
}

// rank gives each box the highest row below all its predecessors, and sorts the boxes by row.
// The first row holds only entrances and the last only outlets.
func (l *level) rank() {
	l.breakCycles()
	waiting := make(map[*box]int, len(l.boxes))
	for _, k := range l.links {
		if !k.up {
			waiting[k.to.box]++
		}
	}
	var roots []int
	for i, b := range l.boxes {
		b.row = 1
		if waiting[b] == 0 {
			roots = append(roots, i)
		}
	}
	var ready []*box
	for _, i := range roots {
		if root := l.boxes[i]; root.kind == entrance {
			root.row = 0
		} else if i > 0 {
			root.row = l.boxes[i-1].row // unreachable code stands beside what precedes it
		}
		for ready = append(ready, l.boxes[i]); len(ready) > 0; {
			b := ready[len(ready)-1]
			ready = b.release(ready[:len(ready)-1], waiting)
			if b.kind != outlet {
				l.rows = max(l.rows, b.row)
			}
		}
	}
	l.rows += 2
	for _, b := range l.boxes {
		if b.kind == outlet {
			b.row = l.rows - 1
		}
	}
	slices.SortStableFunc(l.boxes, func(a, b *box) int { return cmp.Compare(a.row, b.row) })
}

// release pushes a ranked box's successors down, and adds those that wait for no other to ready.
func (b *box) release(ready []*box, waiting map[*box]int) []*box {
	for _, k := range b.out {
		if !k.up {
			k.to.row = max(k.to.row, b.row+1)
			waiting[k.to.box]--
			if waiting[k.to.box] == 0 {
				ready = append(ready, k.to.box)
			}
		}
	}
	return ready
}

// column is what is placed as one piece: a chain of boxes joined by straight links, a lane, or a
// chain that ends in a lane. Its parts' x are relative until it is placed.
type column struct {
	number   int
	boxes    []*box
	lane     *lane
	fork     *box      // the box that it branches from, if any
	branches []*column // those that branch from it
	fan      int
	placed   bool
}

// lane is a vertical line from the gap below row first to the gap below row last.
type lane struct {
	x, first, last int
	links          []*link
}

func (l *level) stringChains() {
	for _, b := range l.boxes {
		b.prepareExits()
	}
	for _, b := range l.boxes {
		if k := b.straightIn(); k != nil {
			b.above, k.from.below, b.chain = k, k, k.from.chain
			b.x = k.from.axis() - k.to.axis()
		} else {
			b.chain = &column{number: len(l.chains)}
			b.chain.branchAt(b.lowestIn())
			l.chains = append(l.chains, b.chain)
		}
		b.chain.boxes = append(b.chain.boxes, b)
	}
	for _, b := range l.boxes {
		l.addLanes(b)
	}
}

// straightIn picks the link that a box hangs from: a fall-through, or else that of the oldest chain,
// which brings the code after an if and its else back under the if.
func (b *box) straightIn() *link {
	var best *link
	for _, k := range b.in {
		if k.up || k.from.below != nil {
			continue
		}
		if k.straight {
			return k
		}
		if !k.from.fallsThrough && k.fan == 0 && (best == nil || k.from.chain.number < best.from.chain.number) {
			best = k
		}
	}
	return best
}

func (c *column) branchAt(k *link) {
	if k != nil {
		c.fork, c.fan = k.from.box, k.fan
	}
}

func (b *box) lowestIn() *link {
	var lowest *link
	for _, k := range b.in {
		if !k.up && (lowest == nil || k.from.row > lowest.from.row) {
			lowest = k
		}
	}
	return lowest
}

// prepareExits widens a node until the labels of its edges fit under it, and fans out a switch.
func (b *box) prepareExits() {
	widest, total := 0, 0
	for _, k := range b.out {
		widest, total = max(widest, k.labelWidth), total+k.slot()
		b.fallsThrough = b.fallsThrough || k.straight && !k.up
	}
	switch {
	case b.kind != nodeBox:
	case len(b.out) > 2:
		b.width = max(b.width, total+widest+2*laneGap)
		for i, k := range b.out {
			k.fan = i - len(b.out)/2
		}
	default:
		b.width = max(b.width, 2*(widest+outOffset+labelGap))
	}
}

func (k *link) slot() int { return k.labelWidth + laneGap }

// ownLaneRows is how far the end of a side chain runs on in a lane of its own. Further than that it
// joins the shared lane, or a kernel with a hundred early exits would be a hundred lanes wide.
const ownLaneRows = 12

// addLanes gives the links into a box that pass other rows a lane: one for those from above, one for
// those from below.
func (l *level) addLanes(target *box) {
	type key struct {
		gate *box
		up   bool
	}
	var shared map[key]*lane
	for _, k := range target.in {
		rows := target.row - k.from.row
		if k == target.above || rows == 1 && !k.up {
			continue
		}
		chain := k.from.chain
		if !k.up && k.from.below == nil && chain.lane == nil && (rows <= ownLaneRows || len(target.in) <= 2) {
			chain.lane = l.newLane(k)
			chain.lane.x = k.from.axis()
			continue
		}
		if lane := shared[key{k.to.gate, k.up}]; lane != nil {
			lane.carry(k)
			continue
		}
		if shared == nil {
			shared = map[key]*lane{}
		}
		shared[key{k.to.gate, k.up}] = l.newLane(k)
		l.chains = append(l.chains, &column{number: len(l.chains), lane: k.lane})
	}
}

func (l *level) newLane(k *link) *lane {
	lane := &lane{first: k.from.row, last: k.from.row}
	lane.carry(k)
	l.lanes = append(l.lanes, lane)
	return lane
}

func (n *lane) carry(k *link) {
	n.first, n.last = min(n.first, k.from.row, k.to.row-1), max(n.last, k.from.row, k.to.row-1)
	k.lane, n.links = n, append(n.links, k)
}
