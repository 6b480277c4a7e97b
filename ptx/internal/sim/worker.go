package sim

import (
	"runtime"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
	"github.com/warpglass/warpglass/ptx/internal/sim/simd"
	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// worker runs a launch's blocks. Lowered code is shared and never changes, so whatever an
// instruction keeps or needs room for is here.
type worker struct {
	schedule
	hooks
	device     *Device
	seeded     bool
	plainTurns bool // lockstep.go takes no short cuts
	resident   []*Cluster
	task       *task // nil unless it is a helper's

	exec      Exec
	machine   vector.Machine
	windows   []*vector.Window // those that are open
	until     int64            // the step count at which interpret returns
	end       int64            // and at which run does
	paused    bool
	lastYield int64

	instances     map[*syntax.Function]*instance // of the present launch
	entry         *instance
	spareClusters pool[Cluster]
	spareBlocks   pool[Block]
	spareWarps    pool[Warp]
	spareSplits   pool[Split]

	// These only make a later instruction faster.
	hints    [128]int // by instruction, where its last allocation was found
	shuffles [32]shufflePattern
	strided  map[*fragmentTransfer]*strided

	// These last for one instruction.
	access     Access
	request    Request
	addresses  Row // that an instruction has worked out itself
	unwanted   Row // results that have no register
	alloca     Allocation
	bytes      []byte
	perThread  []byte
	call       Call
	group      group
	gathered   [4]Row // a collective's inputs, from lanes that stand at several instructions
	matrices   matrix.Work
	matrixRows []*matrix.Words
	box        box

	tensorUses []*TensorUse
}

// instance is what a worker keeps for one function during one launch.
type instance struct {
	function    *Function
	static      []uint32 // its constant and scratch rows
	spans       []span
	reached     []reached        // by window
	stack       stackShape       // for which its local windows are open
	builtins    []Builtin        // as Function.externals
	emitted     []*simd.Instance // by region
	spareFrames pool[Frame]
}

// instanceOf fills in a function's constants, which may be the addresses of this launch's variables.
func (wk *worker) instanceOf(source *syntax.Function) *instance {
	if in := wk.instances[source]; in != nil {
		return in
	}
	fn := wk.launch.Program.function(source)
	in := &instance{function: fn, static: make([]uint32, fn.staticBytes/4), spans: make([]span, fn.spans), reached: make([]reached, fn.windows)}
	in.emitted = make([]*simd.Instance, len(fn.emissions))
	for _, c := range fn.constants {
		c.fill(wk.launch, c.at.in(unsafe.Pointer(unsafe.SliceData(in.static))))
	}
	for i := range in.spans {
		in.spans[i].last = &nowhere
	}
	for _, name := range fn.externals {
		in.builtins = append(in.builtins, wk.launch.builtin(name))
	}
	wk.instances[source] = in
	return in
}

func (wk *worker) attach(d *Device) { wk.device, wk.exec = d, Exec{Device: d, worker: wk} }

func (wk *worker) turnTo(k *Launch) {
	wk.launch = k
	if wk.exec.Launch != k {
		wk.exec.Launch, wk.instances = k, map[*syntax.Function]*instance{}
		if k != nil {
			wk.entry, wk.plainTurns = wk.instanceOf(k.Entry), wk.seeded || k.Program.withoutFastPaths
		}
	}
}

// begin does what comes before a launch's first block.
func (wk *worker) begin(k *Launch) {
	wk.turnTo(k)
	k.queue = wk.newQueue(k.clusters)
	wk.device.crew.beginLaunch(wk.steps)
	k.start()
	if len(k.Entry.Code) == 0 { // its blocks would take no step, so no budget would bound them
		k.queue.started, k.queue.finished = k.clusters, volume(k.Grid)
	}
	for _, o := range wk.observers {
		if o.KernelStart != nil {
			o.KernelStart(wk.device)
		}
	}
}

// run executes up to a step count or a pause, and reports whether the launch ran out of blocks first.
func (wk *worker) run(end int64) (finished bool) {
	wk.closeWindows()
	budget := wk.device.limits.Instructions
	wk.end = min(end, budget)
	for wk.settle() {
		w := wk.currentWarp()
		if wk.steps >= budget {
			wk.exec.bind(w, w.Splits[0])
			wk.exec.Failf(OverLimit, FirstLane(wk.exec.Active),
				"the run has used its budget of %d warp-instructions; the kernel may be in an endless loop", budget)
		}
		if wk.steps >= end || wk.paused {
			return false
		}
		wk.resident[wk.current].saved = nil
		wk.letCollectorRun()
		wk.until = min(wk.end, wk.turnEnd)
		wk.midStep = true
		wk.interpret(w, w.Splits[0])
		wk.midStep = false
	}
	return true
}

// letCollectorRun yields now and then. WebAssembly has no preemption, so a collection that began
// before the run would never end, and every store of a pointer would pay for its write barrier.
func (wk *worker) letCollectorRun() {
	if period := wk.steps >> 15; runtime.GOARCH == "wasm" && period != wk.lastYield {
		wk.lastYield = period
		runtime.Gosched()
	}
}
