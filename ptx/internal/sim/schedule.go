package sim

import (
	"math"
	"slices"
)

// The scheduler gives one warp a turn at a time, and stays with a cluster while that gets anywhere.
// Further clusters start when one retires or when all that have started are stalled. Every decision
// depends on the machine's state alone, never on where a caller paused or on who is watching.

const (
	turnLength       = 1 << 8  // instructions before the next warp has a turn; a step in the debugger may replay a whole round
	sliceLength      = 1 << 18 // and before the next cluster has
	patience         = 1 << 20 // and before one more cluster starts although none has stalled
	seededResidents  = 4
	seededTurnBits   = 9
	seededSliceLimit = 1 << 11
)

// schedule is the scheduler's state. It holds no pointers, so a snapshot copies it.
type schedule struct {
	rng           uint64
	started       int64 // clusters of the current kernel
	order         blockOrder
	current       int // index into resident
	turnStart     int64
	turnEnd       int64
	sliceEnd      int64
	lastAdmission int64
	changes       int64 // counts writes to memory that other threads can see, and exits
	changesAtTurn int64
	fullTurns     int64 // that ended only because their time was up
	spun          bool  // the turn ends because the warp is waiting in a loop
	idleTurns     int   // in a row, in this cluster
	emptyTurns    int   // likewise, in which nothing could execute at all
	idleClusters  int
	stalls        int // rounds in a row in which no cluster got anywhere
	stallHash     uint64
}

// random returns a number below n, from the SplitMix64 sequence of the seed.
func (m *Device) random(n int) int {
	m.rng += 0x9e3779b97f4a7c15
	return int(scramble(m.rng) % uint64(n))
}

func scramble(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// blockOrder visits every cluster of a grid once, by a stride that shares no factor with their number.
type blockOrder struct{ next, stride int64 }

func (m *Device) newBlockOrder(count int64) blockOrder {
	if !m.seeded {
		return blockOrder{0, 1}
	}
	n := int(min(count, math.MaxInt32))
	order := blockOrder{int64(m.random(n)), int64(m.random(n)) + 1}
	for gcd(order.stride, count) != 1 {
		order.stride++
	}
	return order
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (m *Device) currentWarp() *Warp {
	c := m.resident[m.current]
	return c.warps[c.turn]
}

// settle decides which split executes next, unless that is decided already.
func (m *Device) settle() {
	for m.status == Running {
		switch {
		case len(m.resident) == 0:
			m.refill()
		case !m.spun && m.steps < m.turnEnd && m.ready(m.currentWarp()):
			return
		default:
			m.endTurn()
		}
	}
}

// refill starts the next cluster, or the next kernel, or finishes the run.
func (m *Device) refill() {
	switch {
	case m.kernel != nil && m.started < m.kernel.clusters:
		m.admit()
		for m.kernel.Cooperative && m.started < m.kernel.clusters {
			m.admit()
		}
		m.switchTo(0)
	case m.kernelsStarted < len(m.kernels):
		m.kernel = m.kernels[m.kernelsStarted]
		m.kernelsStarted++
		m.exec.Launch = m.kernel
		m.started, m.order = 0, m.newBlockOrder(m.kernel.clusters)
		m.kernel.start()
		if len(m.kernel.Entry.Code) == 0 { // its blocks would take no step, so no budget would bound them
			m.started = m.kernel.clusters
			m.blocksFinished += volume(m.kernel.Grid)
		}
		for _, o := range m.observers {
			if o.KernelStart != nil {
				o.KernelStart(m)
			}
		}
	default:
		m.status = Finished
	}
}

func (m *Device) switchTo(index int) {
	m.current, m.idleTurns, m.emptyTurns = index%len(m.resident), 0, 0
	m.sliceEnd = m.steps + sliceLength
	if m.seeded {
		m.sliceEnd = m.steps + int64(m.random(seededSliceLimit))
	}
	m.beginTurn()
}

func (m *Device) beginTurn() {
	m.resident[m.current].saved = nil
	m.turnStart, m.changesAtTurn, m.spun = m.steps, m.changes, false
	m.turnEnd = m.steps + turnLength
	if m.seeded {
		m.turnEnd = m.steps + 1<<m.random(seededTurnBits)
	}
}

func (m *Device) endTurn() {
	c := m.resident[m.current]
	if c.running == 0 {
		m.retireCluster()
		return
	}
	m.accountTurn(c.warps[c.turn])
	if c.turn++; c.turn == len(c.warps) {
		c.turn = 0
	}
	switch {
	case m.idleTurns >= len(c.warps):
		m.stall(c)
	case m.steps >= m.sliceEnd:
		m.endSlice(c)
	default:
		m.beginTurn()
	}
}

// accountTurn notes whether a warp's turn got anywhere, and gives its next turn to another split.
func (m *Device) accountTurn(w *Warp) {
	executed := m.steps - m.turnStart
	w.spin.sinceSpin += executed
	m.idleTurns++
	if executed == 0 && m.changes == m.changesAtTurn {
		m.emptyTurns++
		return
	}
	m.emptyTurns = 0
	if m.changes != m.changesAtTurn || w.spin.sinceSpin > longestSpin {
		m.idleTurns, m.idleClusters, m.stalls = 0, 0, 0
	}
	if len(w.Splits) > 1 {
		first := w.Splits[0]
		w.Splits = append(slices.Delete(w.Splits, 0, 1), first)
	}
	if m.spun {
		m.accountSpin(w)
	} else if m.steps >= m.turnEnd {
		m.fullTurns++
	}
}

// stall handles a cluster in which a whole round of turns got nowhere.
func (m *Device) stall(c *Cluster) {
	abandoned := false
	for _, w := range c.warps {
		abandoned = m.abandonJoin(w) || abandoned
	}
	switch {
	case abandoned:
		m.idleTurns, m.emptyTurns = 0, 0
		m.beginTurn()
		return
	case m.emptyTurns >= len(c.warps):
		m.failDeadlock(c)
	case !c.anySpins():
		// Its last runnable warp has just blocked. One more round tells whether for good.
		m.beginTurn()
		return
	}
	if m.idleClusters++; m.idleClusters >= len(m.resident) {
		m.idleClusters = 0
		if m.canAdmit() {
			m.admit()
			m.switchTo(len(m.resident) - 1)
			return
		}
		m.checkEndlessWait()
	}
	m.switchTo(m.current + 1)
}

// anySpins reports whether some split of a stalled cluster could still execute.
func (c *Cluster) anySpins() bool {
	for _, w := range c.warps {
		for _, s := range w.Splits {
			if s.Wait == NotWaiting {
				return true
			}
		}
	}
	return false
}

// endSlice keeps the schedule fair to waits that do not look like one.
func (m *Device) endSlice(c *Cluster) {
	for _, w := range c.warps {
		if w.spin.polls > pollsBeforeAbandon {
			w.spin.polls = 0
			m.abandonJoin(w)
		}
	}
	overdue := m.steps-m.lastAdmission >= patience*int64(len(m.resident))
	if (overdue || m.seeded && len(m.resident) < seededResidents) && m.canAdmit() {
		m.admit()
	}
	m.switchTo(m.current + 1)
}

func (m *Device) canAdmit() bool {
	k := m.kernel
	return m.started < k.clusters && len(m.resident) < k.maxResident && m.used+2*k.clusterBytes <= m.limits.Memory
}
