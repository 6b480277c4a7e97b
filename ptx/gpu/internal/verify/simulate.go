package verify

import (
	"context"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// slice is how many warp-instructions run between looks at the clock.
const slice = 1 << 16

// Simulate runs a launch until it finishes or faults, or ctx ends.
func Simulate(ctx context.Context, m *syntax.Module, l *launch.Launch, options sim.Options) (*sim.Machine, error) {
	machine, err := sim.New(m, l, options)
	if err != nil {
		return nil, err
	}
	return machine, finish(ctx, machine)
}

func finish(ctx context.Context, machine *sim.Machine) error {
	for machine.Run(slice) == sim.Running {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}
