package sim

import (
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// A warp that polls the same addresses and finds the same values again and again is waiting for
// somebody, so it gives up its turn.

const (
	repeatsBeforeYield = 2
	longestSpin        = 100     // instructions; a warp that ran more since it last spun has got somewhere
	spinsBeforeAbandon = 64      // spins, after which lanes that wait at a join go on whatever other warps do
	pollsBeforeAbandon = 1 << 12 // likewise for polls that keep finding new values
	busySpinsAsOne     = 16      // while other warps use their whole turns, the wait is more likely for one of them
	firstEndlessCheck  = 16      // stalled rounds
	longestCycle       = 12      // stalled rounds
	mbarrierPatience   = 1 << 14 // stalled rounds, after which a wait on an mbarrier is endless even if it counts its tries
	maxWaitersNamed    = 4
)

type spinState struct {
	seen       [8]uint64 // what the polling instructions last found, by PC
	repeats    [8]uint8
	sinceSpin  int64
	impatience int
	fullTurns  int64 // the schedule's, at the last spin
	polls      int
}

// Spin ends the warp's turn after this instruction, because it is waiting in a loop.
func (x *Exec) Spin() { x.spun, x.until = true, 0 }

// Progress tells the scheduler of a change, other than to memory, that another warp may wait for.
func (x *Exec) Progress() { x.changes++ }

// poll notes a digest of what an atomic or a volatile load found.
func (x *Exec) poll(found uint64) {
	spin := &x.Warp.spin
	slot := int(x.PC) % len(spin.seen)
	x.countPoll()
	switch {
	case spin.seen[slot] != found:
		spin.seen[slot], spin.repeats[slot] = found, 0
	case spin.repeats[slot] < repeatsBeforeYield:
		spin.repeats[slot]++
	default:
		x.Spin()
	}
}

func (x *Exec) countPoll() {
	x.Warp.spin.polls++
	if c := x.Block.Cluster; !c.listens {
		c.listens = x.Decoded().Space != syntax.Shared
	}
}

// accountSpin lets the lanes that wait at a join go on, once the spinning ones seem to wait for them.
func (wk *worker) accountSpin(w *Warp) {
	spin, weight := &w.spin, busySpinsAsOne
	if spin.fullTurns != wk.fullTurns {
		weight = 1
	}
	spin.sinceSpin, spin.fullTurns = 0, wk.fullTurns
	if spin.impatience += weight; spin.impatience >= spinsBeforeAbandon*busySpinsAsOne {
		spin.impatience = 0
		wk.abandonJoin(w)
	}
}

// checkEndlessWait is called after each round in which every warp only waited. If the registers
// come back to what they were and no memory changed, the run can never end. Looking only just after
// each power of two keeps a loop that counts its tries fast.
func (wk *worker) checkEndlessWait() {
	wk.stalls++
	if wk.stalls%stallsPerProbe == 0 {
		wk.probeForEndlessWait()
	}
	since := wk.stalls - 1<<(bits.Len(uint(wk.stalls))-1)
	if wk.stalls < firstEndlessCheck || since > longestCycle {
		return
	}
	if wk.stalls >= mbarrierPatience && wk.onlyPollsMbarriers() {
		wk.failDeadlock(wk.resident[0])
	}
	if hash := wk.hashThreads(); since == 0 {
		wk.stallHash = hash
	} else if hash == wk.stallHash {
		wk.failEndlessWait()
	}
}

func (wk *worker) hashThreads() (hash uint64) {
	for _, c := range wk.resident {
		for _, w := range c.warps {
			hash = scramble(hash + uint64(crc32.ChecksumIEEE(w.local)))
			for _, s := range w.Splits {
				hash = scramble(hash + uint64(s.PC)<<32 + uint64(s.Mask))
				for f := s.Frame; f != nil; f = f.Caller {
					hash = hashWords(hashWords(hash, f.rows()), f.Kept)
				}
			}
		}
	}
	return hash
}

func hashWords[T word](hash uint64, words []T) uint64 {
	for _, value := range words {
		hash = scramble(hash + uint64(value))
	}
	return hash
}

// failDeadlock stops the run and says what the cluster's warps wait for.
func (wk *worker) failDeadlock(c *Cluster) {
	var places, waiters []string
	for _, w := range c.warps {
		for _, s := range w.Splits {
			place := wk.describeWait(s)
			if place == "" || slices.Contains(places, place) || len(places) == maxWaitersNamed {
				continue
			}
			if places == nil || s.Wait == NotWaiting {
				wk.exec.bind(w, s)
			}
			places = append(places, place)
			waiters = append(waiters, fmt.Sprintf("warp %d %s", w.Index, place))
		}
	}
	message := "no thread can go on: " + strings.Join(waiters, "; ")
	for id, b := range wk.exec.Block.Barriers {
		if live := bits.OnesCount32(wk.exec.Block.liveWarps) * WarpSize; b.Expected > live {
			message += fmt.Sprintf("; barrier %d names %d threads, and the warps that have not exited make %d", id, b.Expected, live)
		}
	}
	message += wk.describeMbarriers(wk.exec.Block)
	if wk.launch.hasWaitingClusters() && c.anySpins() {
		message += "; the grid's other blocks cannot start until one of those that run has finished"
	}
	panic(wk.exec.fault(Deadlock, FirstLane(wk.exec.Active), message))
}

func (wk *worker) describeWait(s *Split) string {
	in := s.Instruction()
	if in == nil {
		return ""
	}
	line := wk.launch.Program.Module.Source.Line(in.Span.Start)
	if s.Wait == NotWaiting {
		return fmt.Sprintf("loops at line %d on a value that never changes", line)
	}
	return fmt.Sprintf("waits at line %d for %s", line, s.WaitsFor())
}
