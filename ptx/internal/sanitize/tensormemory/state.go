package tensormemory

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Each warp has a queue of operations for each way in which they are waited for.
const (
	loads = iota
	stores
	pipeline // mma, cp and shift
	queuesPerWarp
)

func queueOf(w *sim.Warp, kind int) int {
	return (w.Block.Rank*len(w.Block.Warps)+w.Index)*queuesPerWarp + kind
}

// stamp is one operation: its queue, and its number there. The zero stamp stands for none.
type stamp struct {
	queue  int
	number uint32
	by     *ir.Instruction
}

func (s stamp) kind() int { return s.queue % queuesPerWarp }

// clock holds a number for each queue.
type clock []uint32

func (c clock) at(queue int) uint32 {
	if queue < len(c) {
		return c[queue]
	}
	return 0
}

func (c clock) covers(s stamp) bool { return c.at(s.queue) >= s.number }

func (c *clock) raise(queue int, number uint32) {
	*c = append(*c, make(clock, max(queue+1-len(*c), 0))...)
	(*c)[queue] = max((*c)[queue], number)
}

func (c *clock) join(other clock) {
	for queue, number := range other {
		c.raise(queue, number)
	}
}

// holder is something with a clock: a warp, or one side of an object that warps synchronise on.
type holder struct {
	object         sim.SyncObject
	side, rank, id int
}

const (
	ofWarp   = iota
	gathered // what has arrived at the object
	released // what had when it last completed
)

// bandLanes is the fewest lanes that a load or a store takes, and so the grain of the shadow.
const bandLanes = 16

type shadow struct{ written, loaded, multiplied stamp }

type block struct {
	cells     [matrix.TensorLanes / bandLanes][matrix.TensorColumns]shadow
	allocated [matrix.TensorColumns]finding.Event
	chunks    []stamp // of shared memory: the last operation to read each
}

// state is what is known about one cluster.
type state struct {
	issued  clock
	running stamp
	clocks  map[holder]*clock
	blocks  []*block // by rank
}

var stateKey = sim.NewKey()

func stateOf(b *sim.Block) *state {
	first := b.Cluster.Blocks[0]
	if first.Attached(stateKey) == nil {
		s := &state{clocks: map[holder]*clock{}}
		for range b.Cluster.Blocks {
			s.blocks = append(s.blocks, &block{chunks: make([]stamp, len(b.Shared)/matrix.ChunkBytes+1)})
		}
		first.Attach(stateKey, s)
	}
	return first.Attached(stateKey).(*state)
}

// Clone implements sim.State.
func (s *state) Clone() (sim.State, int) {
	const stampBytes = 24
	clone, bytes := &state{issued: slices.Clone(s.issued), running: s.running, clocks: map[holder]*clock{}}, 0
	for h, c := range s.clocks {
		clone.clocks[h] = new(slices.Clone(*c))
	}
	for _, b := range s.blocks {
		clone.blocks = append(clone.blocks, &block{b.cells, b.allocated, slices.Clone(b.chunks)})
		bytes += stampBytes * (3*len(b.cells)*matrix.TensorColumns + len(b.chunks))
	}
	return clone, bytes
}

func (s *state) block(b *sim.Block) *block { return s.blocks[b.Rank] }

func (s *state) clock(h holder) *clock {
	if s.clocks[h] == nil {
		s.clocks[h] = new(clock)
	}
	return s.clocks[h]
}

func (s *state) known(w *sim.Warp) *clock {
	return s.clock(holder{side: ofWarp, rank: w.Block.Rank, id: w.Index})
}

// await makes a clock cover all that a warp has put in one of its queues.
func (s *state) await(c *clock, w *sim.Warp, kind int) {
	c.raise(queueOf(w, kind), s.issued.at(queueOf(w, kind)))
}

// fence trusts that warps which use fences or acquire and release do so to order one another.
func (s *state) fence(w *sim.Warp) {
	common := s.clock(holder{side: gathered})
	common.join(*s.known(w))
	s.known(w).join(*common)
}
