package sim

// helper is one core's part in a wave. It has copies of the device and the launch that share their
// memory, so that its worker runs as any other does.
type helper struct {
	device   Device
	launch   Launch
	original *Launch
	isCaller bool // it runs on the goroutine that called Run
	chunks   pile[placedChunk]
}

// reset gives a helper a new worker. One whose task gave up was left in the middle of an instruction.
func (h *helper) reset() {
	h.device.worker, h.original = worker{}, nil
	h.device.worker.attach(&h.device)
}

// join brings a helper up to date with a device, as a wave begins.
func (h *helper) join(d *Device) {
	own := &h.device
	own.deviceState, own.Resident, own.limits, own.addresses = d.deviceState, d.Resident, d.limits, d.addresses
	own.globals, own.constMemory, own.textures = d.globals, d.constMemory, d.textures
	h.chunks.spare = &d.crew.slabs.chunks
	if k := d.Launch(); h.original != k {
		h.original, h.launch = k, *k
		own.worker.exec.Launch = nil
		own.worker.turnTo(&h.launch)
	}
}

// task is some consecutive clusters, and all that is needed to commit or undo them.
type task struct {
	tally
	wave            *wave
	helper          *helper
	number          uint32
	first, clusters int64
	done            bool
	cost            int64 // of its claims, in steps
	orderedAt       int64 // how many steps it had begun when it waited for its turn, or zero
	saved           pile[savedBytes]
	deferred        pile[deferredAtomic]
	sums            []*sums
	keepsOrder      bool     // of its adds too
	joins           []func() // of the observers
}

func (t *task) prepare() {
	w, h := t.wave, t.helper
	t.saved.spare, t.deferred.spare = &w.crew.slabs.saved, &w.crew.slabs.deferred
	var parts []*Observer
	for _, o := range w.device.worker.observers {
		part, join := o.Fork()
		parts, t.joins = append(parts, part), append(t.joins, join)
	}
	h.device.Observe(parts...)
	h.device.limits.Instructions = w.limit - w.device.Steps()
	h.launch.queue = queue{next: t.first, stride: 1, started: h.launch.clusters - t.clusters}
	h.device.worker.task, h.device.worker.tally = t, tally{}
}

// run reports whether the task got to its end.
func (t *task) run() (finished bool) {
	w, wk := t.wave, &t.helper.device.worker
	defer func() {
		_ = recover() // whatever the cause, the device's own worker will come to it
		t.tally = wk.tally
		if !finished {
			t.helper.reset()
		}
	}()
	steps := int64(taskSteps)
	if t.helper.isCaller && !w.spawned {
		steps = spawnSteps
	}
	for ; !wk.run(wk.steps + steps); steps = taskSteps {
		t.tell(steps)
		if t.number >= w.stoppedAt.Load() {
			return false
		}
	}
	return true
}

// tell lets the caller attend to the wave, even if it is only waiting for this task.
func (t *task) tell(steps int64) {
	w := t.wave
	w.lock.Lock()
	defer w.lock.Unlock()
	w.underWay += steps
	if t.helper.isCaller {
		w.attend()
	} else {
		w.changed.Broadcast()
	}
}

// awaitTurn waits until all tasks before this one are committed.
func (t *task) awaitTurn() {
	w := t.wave
	w.lock.Lock()
	defer w.lock.Unlock()
	t.orderedAt = t.helper.device.Steps() + 1
	for w.committed.Load()+1 != t.number {
		if t.number >= w.stoppedAt.Load() {
			t.giveUp()
		}
		w.wait(t.helper)
	}
}

// gain estimates the steps' worth of time that another core has saved by running the task. It is
// negative if the claims took longer than the work, or if most of that had to wait its turn.
func (t *task) gain() int64 {
	gain := t.steps - t.cost/int64(t.wave.crew.workers-1)
	if t.orderedAt > 0 {
		gain -= 2 * (t.steps - t.orderedAt)
	}
	return gain
}

func (t *task) release() {
	t.saved.release(&t.wave.crew.slabs)
	t.deferred.release(&t.wave.crew.slabs)
	t.wave.crew.slabs.takeBack(t.sums)
}

// givenUp is the panic that ends a task early.
type givenUp struct{}

func (*task) giveUp() { panic(givenUp{}) }

// needOrder comes before whatever depends on the clusters before this one, or changes those after it.
func (wk *worker) needOrder() {
	if wk.task != nil {
		wk.task.giveUp()
	}
}
