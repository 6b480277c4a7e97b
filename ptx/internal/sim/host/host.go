// Package host does for a launch file what a CUDA program does for its kernels: it allocates and fills
// the buffers on a simulated device, and queues the launches.
package host

import (
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Load returns a new device with the file's launches queued. Nothing has started, so observers can still see all of it.
func Load(program *sim.Program, file *launch.Launch, options sim.Options) (*sim.Device, error) {
	return sim.New(program, file, options)
}
