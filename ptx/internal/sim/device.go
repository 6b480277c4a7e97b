// Package sim runs PTX kernels as a GPU would, a warp at a time.
//
// A Program is a module's code, lowered once to closures over packed 32-lane rows of registers. A
// Device holds memory and runs the Launches that are queued on it, one after another. Its worker
// takes blocks from the launch and holds all that they need while they run. Other cores help it in
// waves, which leave the device just as the worker alone would.
//
// A run is a pure function of module, launch and seed. It goes in steps, each one instruction of one
// split of one warp, whose order does not depend on where the caller pauses or on who observes. So
// going back in time is restoring a Snapshot and running forward to an earlier step count.
package sim

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/warpglass/warpglass/internal/hugepage"
	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// Limits bound what a run may use. A zero field stands for its default.
type Limits struct {
	Instructions int64 // warp-instructions, over all launches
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

// Options say how a device runs.
type Options struct {
	// Seed picks one of the legal schedules. Zero runs blocks, warps and lanes in order.
	Seed   uint64
	Limits Limits
	// Workers is how many cores may run blocks, which changes no result. Zero stands for all.
	Workers int
	// Borrow lets host.Load use a launch's large listed contents in place, which only one device may do.
	Borrow bool
	// Sample, if set, chooses the clusters that run. Such a device needs an observer of accesses that cannot fork.
	Sample Sampler
}

// Status tells whether a run can go on.
type Status uint8

// The statuses. A device that has finished runs again once it is given another launch.
const (
	Running Status = iota
	Finished
	Faulted
)

// Device is a GPU's memory and its queue of launches. It is not safe for concurrent use.
type Device struct {
	deviceState
	Resident

	limits      Limits
	sample      Sampler
	addresses   *addressMap
	launches    []*Launch
	buffers     []*Allocation // by launch.Buffer.Index
	globals     []*Allocation // by address, so the blocks from malloc come last
	constMemory []*Allocation
	variableOf  map[*syntax.Variable]*Allocation // .global and .const, of every module
	textures    []*Texture                       // by handle, less one
	worker      worker
	crew        crew
}

// deviceState is the part of a device that a snapshot can copy as it is.
type deviceState struct {
	status  Status
	fault   *Fault
	started int   // launches
	used    int64 // bytes, of Limits.Memory
	heap    heap
	output  []byte // only ever appended to
}

// NewDevice returns an empty device for the modules that declare this .address_size.
func NewDevice(addressSize int, options Options) *Device {
	given := options.Limits
	d := &Device{addresses: addressesOf(addressSize), variableOf: map[*syntax.Variable]*Allocation{}, limits: Limits{
		Instructions: cmp.Or(given.Instructions, DefaultInstructions), Memory: cmp.Or(given.Memory, DefaultMemory),
		Heap: cmp.Or(given.Heap, DefaultHeap), CallDepth: cmp.Or(given.CallDepth, DefaultCallDepth),
		Output: cmp.Or(given.Output, DefaultOutput),
	}}
	d.heap.next, d.sample = d.addresses.heap, options.Sample
	d.crew.workers = cmp.Or(options.Workers, runtime.GOMAXPROCS(0))
	d.worker.attach(d)
	d.worker.seeded, d.worker.rng = options.Seed != 0, options.Seed
	return d
}

// Allocate gives an allocation in the Global or Const space its address and its bytes, all zero.
func (d *Device) Allocate(a *Allocation) error {
	if d.Place != nil && a.Space == syntax.Global {
		return d.Place(a)
	}
	const manyAllocations = 1024 // get wide gaps between them; the rest lie closer, or they would not fit
	list, spacing := &d.globals, d.addresses.spacing
	a.Address = d.addresses.globals
	if a.Space == syntax.Const {
		list, spacing, a.Address = &d.constMemory, firstConst, firstConst
	}
	n := below(*list, d.addresses.heap-1) + 1
	if n >= manyAllocations {
		spacing = 4096
	}
	if n > 0 {
		a.Address = integer.RoundUp((*list)[n-1].Address+(*list)[n-1].Size, spacing) + spacing
	}
	a.Address = integer.RoundUp(a.Address, max(a.Align, 1))
	used := d.used + int64(a.Size)
	if used > d.limits.Memory {
		return fmt.Errorf("the buffers and the module's variables take at least %s, more than the memory limit of %s",
			launch.FormatSize(used), launch.FormatSize(d.limits.Memory))
	}
	if a.Address+a.Size > d.addresses.heap {
		return fmt.Errorf("the buffers take at least %s, more than the module's addresses can reach", launch.FormatSize(used))
	}
	d.used = used
	switch {
	case a.borrows:
	case d.sample == nil:
		a.data = hugepage.Zeros(a.Size)
	default: // a sample touches a little here and there
		a.data = make([]byte, a.Size)
	}
	*list = slices.Insert(*list, n, a)
	if a.Buffer != nil {
		d.buffers = append(d.buffers, a)
	}
	return nil
}

// Run executes at most this many steps, fewer if the run ends or an observer pauses it. Even
// Run(0) starts the first block, so that Next has an answer. Other cores help only with blocks that
// are much shorter than that.
func (d *Device) Run(steps int64) Status {
	d.crew.horizon, d.crew.goOn = d.Steps()+min(steps, math.MaxInt64-d.Steps()), nil
	d.run(d.crew.horizon)
	return d.status
}

// Finish runs to the end, and returns the fault that ended the run, or nil.
func (d *Device) Finish() *Fault {
	for d.Run(math.MaxInt64) == Running {
	}
	return d.fault
}

// RunWhile runs to the end, unless goOn says otherwise. It is asked every few milliseconds, on the
// caller's goroutine, and may look at Steps and Progress.
func (d *Device) RunWhile(goOn func() bool) Status {
	stopped := false
	d.crew.horizon, d.crew.goOn = math.MaxInt64, func() bool {
		stopped = stopped || !goOn()
		return !stopped
	}
	for {
		d.run(d.Steps() + askingSteps)
		if d.status != Running || !d.crew.goOn() {
			return d.status
		}
	}
}

func (d *Device) run(end int64) {
	defer d.catchFault()
	wk := &d.worker
	wk.paused = false
	for d.status == Running && (wk.launch == nil || wk.run(end)) {
		if d.started == len(d.launches) {
			d.status = Finished
			return
		}
		d.started++
		wk.begin(d.launches[d.started-1])
	}
}

// Pause makes Run return once the present step is complete. Observers call it.
func (d *Device) Pause() { d.worker.paused, d.worker.until = true, 0 }

// Status tells whether the run can go on.
func (d *Device) Status() Status { return d.status }

// Fault returns what stopped the run, or nil.
func (d *Device) Fault() *Fault { return d.fault }

// Steps returns how many warp-instructions are complete. In a hook, that numbers the present one.
func (d *Device) Steps() int64 { return d.worker.steps }

// StepsBegun is Steps, and one more if the run ended in an instruction that faulted.
func (d *Device) StepsBegun() int64 { return d.Steps() + int64(bit(d.worker.midStep)) }

// ThreadInstructions returns the sum of the active lanes of all steps, whatever their guards.
func (d *Device) ThreadInstructions() int64 { return d.worker.threadInstructions }

// Progress returns how many blocks have finished, of how many in all the launches.
func (d *Device) Progress() (finished, total int64) {
	for _, k := range d.launches {
		if k == d.Launch() {
			finished = total + min(k.queue.finished, math.MaxInt64-total)
		}
		total += min(volume(k.Grid), math.MaxInt64-total)
	}
	return finished, total
}

// Output returns what the kernels have printed, for reading.
func (d *Device) Output() []byte { return d.output }

// Caveats returns what anyone who reads the run's results should know about them.
func (d *Device) Caveats() (caveats []string) {
	for _, k := range d.launches {
		for _, caveat := range k.Caveats {
			if !slices.Contains(caveats, caveat) {
				caveats = append(caveats, caveat)
			}
		}
	}
	if d.heap.refusal != "" {
		caveats = append(caveats, d.heap.refusal)
	}
	return caveats
}

// Launch returns the launch that runs or ran last, or nil before the first Run.
func (d *Device) Launch() *Launch { return d.worker.launch }

// Launches returns all that have been queued.
func (d *Device) Launches() []*Launch { return d.launches }

// Module returns the module of the launch that runs or ran last, or else of the first.
func (d *Device) Module() *syntax.Module {
	return d.launches[max(d.started-1, 0)].Program.Module.Module
}

// Buffer returns the memory of one of a launch file's buffers.
func (d *Device) Buffer(b *launch.Buffer) *Allocation { return d.buffers[b.Index] }

// Clusters returns the clusters that have started and not retired. Their blocks, warps, splits and
// frames are reused once they end and replaced by Restore, so keep indexes rather than pointers.
func (d *Device) Clusters() []*Cluster { return d.worker.resident }

// Next returns the warp and the split that take the next step, or nil if there is none.
func (d *Device) Next() (*Warp, *Split) {
	if d.status != Running || len(d.worker.resident) == 0 {
		return nil, nil
	}
	w := d.worker.currentWarp()
	return w, w.Splits[0]
}
