package inflight

import (
	"maps"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// queueKind is a way in which operations are waited for.
type queueKind uint8

const (
	copies      queueKind = iota // a thread's cp.async
	bulkSources                  // a thread's bulk stores, as far as reading goes
	bulkStores                   // the same, until written
	multiplies                   // a warpgroup's wgmma
	signalled                    // the copies that report to one mbarrier
)

// queueName identifies a sequence of operations that complete in order.
type queueName struct {
	kind     queueKind
	rank, id int // of the block, and of the thread, warpgroup or mbarrier in it
}

// stamp is one operation: its queue, and its number there. The zero stamp stands for none.
type stamp struct {
	queue  int32
	number uint32
	by     *ir.Instruction
}

// clock holds, for each queue, the last operation known to be complete.
type clock []uint32

func (c clock) covers(s stamp) bool {
	return s.number == 0 || int(s.queue) < len(c) && c[s.queue] >= s.number
}

func (c *clock) raise(queue int32, number uint32) {
	if missing := int(queue) + 1 - len(*c); missing > 0 {
		*c = append(*c, make(clock, missing)...)
	}
	(*c)[queue] = max((*c)[queue], number)
}

func (c *clock) join(other clock) {
	for queue := len(other) - 1; queue >= 0; queue-- {
		c.raise(int32(queue), other[queue])
	}
}

// holder is something with a clock: a warp, or one side of an object that warps synchronise on.
type holder struct {
	object   sim.SyncObject
	side     side
	rank, id int
}

type side uint8

const (
	ofWarp   side = iota
	gathered      // what has arrived at the object
	released      // what had when it last completed
)

// wordBytes is the smallest asynchronous copy, and so the grain of the shadow of shared memory.
const wordBytes = 4

type word struct{ written, read stamp }

// state is what is known about one cluster. It exists from the cluster's first asynchronous operation.
type state struct {
	awaited clock // 1 for each queue on which a wait has been made
	queueOf map[queueName]int32
	kinds   []queueKind
	queues  []sim.Groups
	latest  []*ir.Instruction // by queue
	clocks  map[holder]*clock
	shared  [][]word         // by rank
	global  map[uint64]stamp // by the 16-byte chunk that a bulk store writes
}

var stateKey, registersKey = sim.NewKey(), sim.NewKey()

func stateOf(b *sim.Block) *state {
	s, _ := b.Cluster.Blocks[0].Attached(stateKey).(*state)
	return s
}

func ensureState(b *sim.Block) *state {
	s := stateOf(b)
	if s == nil {
		s = &state{
			queueOf: map[queueName]int32{}, clocks: map[holder]*clock{},
			shared: make([][]word, len(b.Cluster.Blocks)), global: map[uint64]stamp{},
		}
		b.Cluster.Blocks[0].Attach(stateKey, s)
	}
	return s
}

// Clone implements sim.State.
func (s *state) Clone() (sim.State, int) {
	clone := &state{slices.Clone(s.awaited), maps.Clone(s.queueOf), slices.Clone(s.kinds), slices.Clone(s.queues), slices.Clone(s.latest), map[holder]*clock{}, nil, maps.Clone(s.global)}
	bytes := 192*len(s.queues) + 32*len(s.global)
	for h, c := range s.clocks {
		clone.clocks[h] = new(slices.Clone(*c))
		bytes += 4 * len(*c)
	}
	for _, words := range s.shared {
		clone.shared = append(clone.shared, slices.Clone(words))
		bytes += 32 * len(words)
	}
	return clone, bytes
}

func (s *state) queue(name queueName) int32 {
	index, known := s.queueOf[name]
	if !known {
		index = int32(len(s.queues))
		s.queueOf[name], s.kinds, s.queues = index, append(s.kinds, name.kind), append(s.queues, sim.Groups{})
		s.latest = append(s.latest, nil)
	}
	return index
}

func (s *state) threadQueue(kind queueKind, w *sim.Warp, lane int) int32 {
	return s.queue(queueName{kind, w.Block.Rank, w.Index*sim.WarpSize + lane})
}

func (s *state) groupQueue(w *sim.Warp) int32 {
	return s.queue(queueName{multiplies, w.Block.Rank, w.Index / sim.WarpsPerGroup})
}

// issue adds an operation to a queue.
func (s *state) issue(queue int32, by *ir.Instruction) stamp {
	s.queues[queue].Issued++
	s.latest[queue] = by
	return stamp{queue, s.queues[queue].Issued, by}
}

func (s *state) clock(h holder) *clock {
	c := s.clocks[h]
	if c == nil {
		c = new(clock)
		s.clocks[h] = c
	}
	return c
}

func (s *state) known(w *sim.Warp) *clock { return s.clock(holder{rank: w.Block.Rank, id: w.Index}) }

// words returns the shadow of what a lane accesses in shared memory.
func (s *state) words(a *sim.Access, lane int) []word {
	rank, start := a.Owner.Rank, int(a.Address(lane))
	if s.shared[rank] == nil {
		s.shared[rank] = make([]word, len(a.Owner.Shared)/wordBytes+1)
	}
	return s.shared[rank][start/wordBytes : (start+a.Size+wordBytes-1)/wordBytes]
}
