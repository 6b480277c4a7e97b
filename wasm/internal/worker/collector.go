//go:build js && wasm

package worker

import (
	"runtime"
	"runtime/debug"
	"time"
)

const (
	busyGCPercent = 800
	memoryLimit   = 2 << 30
	largeText     = 1 << 20
	pause         = 200 * time.Millisecond
)

// collector moves garbage collection, which shares the only thread with the work, into the pauses
// between calls. That also lets the next call reuse memory, which is faster than growing it.
type collector struct {
	idle *time.Timer
	live uint64
}

func newCollector() *collector {
	debug.SetGCPercent(busyGCPercent)
	debug.SetMemoryLimit(memoryLimit)
	c := &collector{}
	c.idle = time.AfterFunc(time.Second, c.collect)
	return c
}

func (c *collector) beforeCall(dataBytes int) {
	c.idle.Stop()
	if dataBytes > largeText {
		debug.SetGCPercent(-1) // nearly all that reading it allocates stays in use
	}
}

func (c *collector) afterCall() { c.idle.Reset(pause) }

func (c *collector) collect() {
	if heapBytes() > 2*c.live {
		runtime.GC()
		c.live = heapBytes()
	}
	debug.SetGCPercent(busyGCPercent)
}

func heapBytes() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
