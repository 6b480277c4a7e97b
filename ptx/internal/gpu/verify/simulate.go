package verify

import (
	"context"

	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/sim/host"
)

// slice is how many warp-instructions run between looks at the clock.
const slice = 1 << 16

// Simulate runs a launch until it finishes or faults, or ctx ends.
func Simulate(ctx context.Context, program *sim.Program, l *launch.Launch, options sim.Options) (*sim.Device, error) {
	machine, err := host.Load(program, l, options)
	if err != nil {
		return nil, err
	}
	return machine, finish(ctx, machine)
}

func finish(ctx context.Context, machine *sim.Device) error {
	for machine.Run(slice) == sim.Running {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}
