package sim_test

import (
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/sim/host"
)

func init() { sim.LoadFile = host.Load }
