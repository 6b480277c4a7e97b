// Package sim runs PTX kernels as a GPU would, a warp at a time.
//
// A run is a pure function of module, launch and seed. It goes in steps, each one instruction of one
// split of one warp, whose order does not depend on where the caller pauses or on who observes. So
// going back in time is restoring a Snapshot and running forward to an earlier step count.
//
// Each function is lowered once to closures over 32-lane rows of registers. To add instructions,
// Register a LowerFunc from a file of their own; warp.go and atomic.go are examples.
package sim

import (
	"cmp"
	"math"
	"runtime"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/numeric/texture"
)

// Limits bound what a run may use. A zero field stands for its default.
type Limits struct {
	Instructions int64 // warp-instructions, over all the launch's steps
	Memory       int64 // bytes of buffers, variables and running threads
	Heap         int64 // bytes that malloc can hand out
	CallDepth    int
	Output       int64 // bytes that printf can print
}

// The default limits.
const (
	DefaultInstructions = 250_000_000
	DefaultMemory       = launch.DefaultMemory
	DefaultHeap         = 8 << 20
	DefaultCallDepth    = 1024
	DefaultOutput       = 1 << 20
)

// Options say how to run a launch.
type Options struct {
	// Seed picks one of the legal schedules. Zero runs blocks, warps and lanes in order.
	Seed   uint64
	Limits Limits
}

// Status tells whether a run can go on.
type Status uint8

// The statuses.
const (
	Running Status = iota
	Finished
	Faulted
)

// Device is one run of a launch. It is not safe for concurrent use.
type Device struct {
	Attachments
	progress

	module           *syntax.Module
	program          *Program
	launch           *launch.Launch
	limits           Limits
	seeded           bool
	withoutFastPaths bool // for tests to compare with
	addresses        addressMap
	pointerSize      int
	kernels          []*Launch
	buffers          []*Allocation // by launch.Buffer.Index
	globals          []*Allocation
	constMemory      []*Allocation
	variableOf       map[*syntax.Variable]*Allocation // .global and .const
	functionIndex    map[string]int
	textures         []*texture.Texture // by handle, less one
	resident         []*Cluster

	observers                                                 []*Observer
	watchesSyncs                                              bool
	hooks                                                     hooks
	traced, watchesBranches, watchesAccesses, watchesRequests bool

	exec           Exec
	until          int64 // the step count at which interpret returns
	paused         bool
	lastYield      int64
	constants      map[uint64]*Row
	scratch        []*Row
	exchangeInputs [4]Row
	addend         Row // of a term whose fma is in place
	exchangeGroup  group
	alloca         Allocation
	spareClusters  pool[Cluster]
	spareBlocks    pool[Block]
	spareWarps     pool[Warp]
	spareSplits    pool[Split]
}

// progress is the part of a machine's state that a snapshot can copy as it is.
type progress struct {
	schedule
	status             Status
	fault              *Fault
	steps              int64
	midStep            bool // stays set if an instruction faults
	threadInstructions int64
	blocksFinished     int64
	kernel             *Launch
	kernelsStarted     int
	used               int64 // bytes, of Limits.Memory
	heap               heap
	output             []byte // only ever appended to
}

// New prepares a run of a launch. Nothing has started yet, so observers can still see all of it.
func New(program *Program, l *launch.Launch, options Options) (*Device, error) {
	module := program.Module.Module
	if err := l.Check(module); err != nil {
		return nil, err
	}
	given := options.Limits
	m := &Device{
		program: program, module: module, launch: l, seeded: options.Seed != 0, addresses: narrowAddresses,
		pointerSize: launch.AddressType(module).Size(), constants: map[uint64]*Row{},
		limits: Limits{
			Instructions: cmp.Or(given.Instructions, DefaultInstructions), Memory: cmp.Or(given.Memory, DefaultMemory),
			Heap: cmp.Or(given.Heap, DefaultHeap), CallDepth: cmp.Or(given.CallDepth, DefaultCallDepth),
			Output: cmp.Or(given.Output, DefaultOutput),
		},
	}
	if module.AddressSize == 64 {
		m.addresses = wideAddresses
	}
	m.exec.Device, m.rng, m.heap.next = m, options.Seed, m.addresses.heap
	if err := m.load(); err != nil {
		return nil, err
	}
	return m, nil
}

// Run executes at most this many steps, fewer if the run ends or an observer pauses it. Even
// Run(0) starts the first block, so that Next has an answer.
func (m *Device) Run(steps int64) Status {
	m.run(m.steps + min(steps, math.MaxInt64-m.steps))
	return m.status
}

// Finish runs to the end, and returns the fault that ended the run, or nil.
func (m *Device) Finish() *Fault {
	for m.Run(math.MaxInt64) == Running {
	}
	return m.fault
}

func (m *Device) run(end int64) {
	defer m.catchFault()
	m.paused = false
	for m.settle(); m.status == Running; m.settle() {
		w := m.currentWarp()
		if m.steps >= m.limits.Instructions {
			m.exec.bind(w, w.Splits[0])
			m.exec.Failf(OverLimit, FirstLane(m.exec.Active),
				"the run has used its budget of %d warp-instructions; the kernel may be in an endless loop", m.limits.Instructions)
		}
		if m.steps >= end || m.paused {
			return
		}
		m.resident[m.current].saved = nil
		m.letCollectorRun()
		m.until = min(end, m.turnEnd, m.limits.Instructions)
		m.midStep = true
		m.interpret(w, w.Splits[0])
		m.midStep = false
	}
}

// letCollectorRun yields now and then. WebAssembly has no preemption, so a collection that began
// before the run would never end, and every store of a pointer would pay for its write barrier.
func (m *Device) letCollectorRun() {
	if period := m.steps >> 15; period != m.lastYield {
		m.lastYield = period
		runtime.Gosched()
	}
}

// Pause makes Run return once the present step is complete. Observers call it.
func (m *Device) Pause() { m.paused, m.until = true, 0 }

// Status tells whether the run can go on.
func (m *Device) Status() Status { return m.status }

// Fault returns what stopped the run, or nil.
func (m *Device) Fault() *Fault { return m.fault }

// Steps returns how many warp-instructions are complete. In a hook, that numbers the present one.
func (m *Device) Steps() int64 { return m.steps }

// StepsBegun is Steps, and one more if the run ended in an instruction that faulted.
func (m *Device) StepsBegun() int64 { return m.steps + int64(bit(m.midStep)) }

// ThreadInstructions returns the sum of the active lanes of all steps, whatever their guards.
func (m *Device) ThreadInstructions() int64 { return m.threadInstructions }

// Progress returns how many blocks have finished, of how many in all the launch's steps.
func (m *Device) Progress() (finished, total int64) {
	for _, k := range m.kernels {
		total += min(volume(k.Grid), math.MaxInt64-total)
	}
	return m.blocksFinished, total
}

// Output returns what the kernels have printed, for reading.
func (m *Device) Output() []byte { return m.output }

// Module returns the module that runs.
func (m *Device) Module() *syntax.Module { return m.module }

// Launch returns the step of the launch that runs or ran last, or nil before the first Run.
func (m *Device) Launch() *Launch { return m.kernel }

// Launches returns all the steps of the launch.
func (m *Device) Launches() []*Launch { return m.kernels }

// Buffer returns the memory of one of the launch's buffers.
func (m *Device) Buffer(b *launch.Buffer) *Allocation { return m.buffers[b.Index] }

// Clusters returns the clusters that have started and not retired. Their blocks, warps, splits and
// frames are reused once they end and replaced by Restore, so keep indexes rather than pointers.
func (m *Device) Clusters() []*Cluster { return m.resident }

// Next returns the warp and the split that take the next step, or nil if there is none.
func (m *Device) Next() (*Warp, *Split) {
	if m.status != Running || len(m.resident) == 0 {
		return nil, nil
	}
	w := m.currentWarp()
	return w, w.Splits[0]
}
