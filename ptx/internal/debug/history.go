package debug

import (
	"math"
	"runtime"
	"slices"
	"sort"
	"time"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// HistoryLimit is the most bytes that a run's checkpoints hold.
const HistoryLimit = 256 << 20

const (
	firstSpacing    = 2048    // the fewest steps between checkpoints, doubled whenever they have to be thinned
	easySpacing     = 1 << 15 // replays in milliseconds, so a long run widens to it early and saves less often
	briefSpacing    = 1 << 17 // the most steps between checkpoints that lie only a brief time apart
	brief           = 4 * time.Millisecond
	workPerSnapshot = 10
	fewCheckpoints  = 64
	maxCheckpoints  = 4096
	chunk           = 1024    // steps between looks at the clock
	nearby          = 1 << 14 // steps from a waypoint to the moment that it was made for: two rounds of a block's turns
	theEnd          = math.MaxInt64
)

// WarpID names a warp for as long as the run lasts, unlike the machine's pointers.
type WarpID struct {
	Kernel int   `json:"kernel"` // the launch's step
	Block  int64 `json:"block"`
	Warp   int   `json:"warp"`
}

func idOf(m *sim.Device, w *sim.Warp) WarpID {
	return WarpID{m.Launch().Index, w.Block.Index, w.Index}
}

func (id WarpID) holds(m *sim.Device, b *sim.Block) bool {
	return b.Index == id.Block && m.Launch().Index == id.Kernel
}

func (id WarpID) runs(x *sim.Exec) bool {
	return x.Warp.Index == id.Warp && id.holds(x.Device, x.Block)
}

// warpSet holds warps by a hash, so it may claim one too many but never misses one.
type warpSet [64]uint64

func (id WarpID) bit() (word int, mask uint64) {
	const prime = 4093
	hash := (uint64(id.Block)*sim.WarpSize + uint64(id.Warp) + uint64(id.Kernel)*1021) % prime
	return int(hash / 64), 1 << (hash % 64)
}

func (s *warpSet) add(id WarpID) {
	word, mask := id.bit()
	s[word] |= mask
}

func (s *warpSet) mayHold(id WarpID) bool {
	word, mask := id.bit()
	return s[word]&mask != 0
}

// checkpoint begins a segment of the run, which lasts until the next one.
type checkpoint struct {
	step     int64
	snapshot *sim.Snapshot // nil if the launch is too large for any
	warps    warpSet       // whose blocks start or run in the segment, so that a search for one can skip the others
}

// history moves a machine to any step of its run, by restoring a checkpoint and running on from it.
// A step counts the instructions begun, so the one that faults is a step too.
type history struct {
	job         *run.Job
	machine     *sim.Device
	frontier    int64 // how far the run has ever got
	ended       bool  // the frontier is the run's end
	checkpoints []*checkpoint
	// waypoints are extra checkpoints that keep the next replays short: one from shortly before
	// the end of the latest long replay, and one from the start of the latest look ahead.
	waypoints [2]*checkpoint
	nearby    int64
	spacing   int64
	brief     time.Duration // work that nobody waits for, so it needs neither a checkpoint nor a breath
	unearned  time.Duration // the work that is still to come before another checkpoint pays
	bytes     int64
	limit     int64
	breathe   func() // called between chunks of work
}

func newHistory(job *run.Job, limit int64) (*history, error) {
	machine, err := job.Device()
	if err != nil {
		return nil, err
	}
	machine.Run(0)
	h := &history{
		job: job, machine: machine, ended: machine.Status() != sim.Running,
		checkpoints: []*checkpoint{{}}, nearby: nearby, spacing: theEnd, brief: brief, limit: limit, breathe: func() {},
	}
	var size int64
	for _, a := range machine.Allocations(syntax.Global) {
		size += int64(a.Size)
	}
	if size <= limit {
		first := h.takeSnapshot()
		if bytes := sim.SnapshotBytes([]*sim.Snapshot{first}); bytes <= limit {
			h.checkpoints[0].snapshot, h.bytes, h.spacing = first, bytes, firstSpacing
		}
	}
	return h, nil
}

// step returns where the machine stands.
func (h *history) step() int64 {
	if h.machine.Status() != sim.Running {
		return h.frontier
	}
	return h.machine.Steps()
}

// clamp cuts a step down to the run's end, if that is known.
func (h *history) clamp(step int64) int64 {
	if h.ended {
		return min(step, h.frontier)
	}
	return step
}

// segment returns the index of the checkpoint whose segment holds a step.
func (h *history) segment(step int64) int {
	return sort.Search(len(h.checkpoints), func(i int) bool { return h.checkpoints[i].step > step }) - 1
}

// seek brings the machine to a step, or to the run's end if that comes first.
func (h *history) seek(step int64) {
	for h.step() != h.clamp(step) {
		from := h.checkpoints[h.segment(step)]
		for _, w := range h.waypoints {
			if w != nil && from.step < w.step && w.step <= step {
				from = w
			}
		}
		if h.step() > step || h.step() < from.step {
			h.restore(from)
			continue
		}
		until, mark := step, step-h.nearby
		marks := step <= h.frontier && mark-from.step > 3*h.nearby && h.step() < mark && from.snapshot != nil
		if marks {
			until = mark
		}
		h.advance(until, nil)
		if marks && h.step() == mark {
			h.setWaypoint(0)
		}
		if h.step() != h.clamp(step) {
			h.breathe()
		}
	}
}

// setWaypoint makes one where the machine stands, if the limit leaves room for it.
func (h *history) setWaypoint(which int) {
	pair := []*sim.Snapshot{h.checkpoints[h.segment(h.step())].snapshot, h.machine.Snapshot()}
	h.waypoints[which] = nil
	if h.bytes+sim.SnapshotBytes(pair)-sim.SnapshotBytes(pair[:1]) <= h.limit {
		h.waypoints[which] = &checkpoint{step: h.step(), snapshot: pair[1]}
	}
}

func (h *history) restore(c *checkpoint) {
	if c.snapshot != nil {
		h.machine.Restore(c.snapshot)
		return
	}
	h.machine = nil
	runtime.GC()                  // two machines of this size may not fit
	h.machine, _ = h.job.Device() // it has worked before
	h.machine.Run(0)
}

// advance runs some way towards a step, under an observer if there is one.
func (h *history) advance(until int64, observer *sim.Observer) {
	from := h.step()
	var observers []*sim.Observer
	if observer != nil {
		observers = append(observers, observer)
	}
	if from < h.frontier {
		h.machine.Observe(observers...)
		h.run(min(until, h.frontier), observer != nil)
		return
	}
	last := h.checkpoints[len(h.checkpoints)-1]
	h.machine.Observe(append(observers, h.recorder(&last.warps))...)
	due := max(last.step+max(h.spacing, briefSpacing), from+1)
	h.unearned -= h.run(min(until, due), observer != nil)
	h.ended, h.frontier = h.machine.Status() != sim.Running, h.machine.StepsBegun()
	if !h.ended && (h.frontier == due || h.frontier-last.step >= h.spacing && h.unearned <= 0) {
		h.save()
	}
}

// run executes chunks for part of a brief time, or only one if an observer may pause it, and returns how long it took.
func (h *history) run(until int64, observed bool) (took time.Duration) {
	for start, steps := time.Now(), int64(chunk); ; steps = min(2*steps, 4*chunk) {
		status := h.machine.Run(min(until-h.machine.Steps(), steps))
		if took = time.Since(start); observed || took >= h.brief/2 || status != sim.Running || h.machine.Steps() >= until {
			return took
		}
	}
}

// recorder watches the steps that are taken for the first time.
func (h *history) recorder(warps *warpSet) *sim.Observer {
	var latest *sim.Block
	note := func(b *sim.Block) {
		latest = b
		for _, w := range b.Warps {
			warps.add(idOf(h.machine, w))
		}
	}
	return &sim.Observer{BlockStart: note, Resume: func(x *sim.Exec) {
		if x.Block != latest {
			note(x.Block)
		}
	}}
}

// takeSnapshot puts off the next checkpoint until the run has worked several times as long as this took.
func (h *history) takeSnapshot() *sim.Snapshot {
	start := time.Now()
	snapshot := h.machine.Snapshot()
	h.unearned = min(max(workPerSnapshot*time.Since(start), h.brief), 4*h.brief)
	return snapshot
}

func (h *history) save() {
	clear(h.waypoints[:])
	pair := []*sim.Snapshot{h.checkpoints[len(h.checkpoints)-1].snapshot, h.takeSnapshot()}
	h.bytes += sim.SnapshotBytes(pair) - sim.SnapshotBytes(pair[:1])
	h.checkpoints = append(h.checkpoints, &checkpoint{step: h.frontier, snapshot: pair[1]})
	if h.meanSpacing() < easySpacing && len(h.checkpoints) > fewCheckpoints {
		h.thin()
	}
	if h.bytes <= h.limit && len(h.checkpoints) <= maxCheckpoints {
		return
	}
	h.thin()
	for h.bytes > h.limit {
		h.thin()
	}
	runtime.GC() // or the page's memory, which never shrinks, would grow to several times the limit
}

// thin drops every other checkpoint.
func (h *history) thin() {
	var kept []*checkpoint
	var snapshots []*sim.Snapshot
	for pair := range slices.Chunk(h.checkpoints, 2) {
		for i, word := range pair[len(pair)-1].warps {
			pair[0].warps[i] |= word
		}
		kept, snapshots = append(kept, pair[0]), append(snapshots, pair[0].snapshot)
	}
	h.checkpoints, h.bytes = kept, sim.SnapshotBytes(snapshots)
	h.spacing = max(2*h.spacing, h.meanSpacing())
}

func (h *history) meanSpacing() int64 { return h.frontier / int64(max(len(h.checkpoints)-1, 1)) }

// warp returns a warp of the machine as it stands, or nil if its block has not started or has ended.
func (h *history) warp(id WarpID) *sim.Warp {
	if b := h.block(id); b != nil && id.Warp >= 0 && id.Warp < len(b.Warps) {
		return b.Warps[id.Warp]
	}
	return nil
}

func (h *history) block(id WarpID) *sim.Block {
	for _, c := range h.machine.Clusters() {
		for _, b := range c.Blocks {
			if id.holds(h.machine, b) {
				return b
			}
		}
	}
	return nil
}
