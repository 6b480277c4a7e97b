package cli

import (
	"fmt"
	"math"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/buildlog/occupancy"
)

func init() {
	command[occupancyCommand]("occupancy", "Work out how many blocks of a kernel fit on an SM, and what would fit more.")
}

type occupancyCommand struct {
	Arch      string `required:"" placeholder:"SM" help:"The architecture, such as sm_90 or 9.0."`
	Registers int    `required:"" placeholder:"N" help:"Registers per thread."`
	Shared    int    `placeholder:"BYTES" help:"Shared memory per block, static and dynamic together."`
	Block     int    `default:"256" placeholder:"THREADS" help:"Threads per block (default: 256)."`
	Barriers  int    `placeholder:"N" help:"Barriers per block."`
	JSON      bool   `help:"Print one JSON document."`
}

func (*occupancyCommand) Help() string {
	return "Example:\n\n\twarpglass occupancy --arch sm_90 --registers 72 --shared 4096 --block 256"
}

func (c *occupancyCommand) Run(e *env) error {
	report, err := occupancy.Explain(occupancy.Query{Arch: c.Arch, Registers: c.Registers, Shared: c.Shared, Block: c.Block, Barriers: c.Barriers})
	if err != nil {
		return err
	}
	if c.JSON {
		return e.printJSON(report)
	}
	e.printf("%.0f%% occupancy on %s: %s per SM, %d of %d warps\n\n",
		math.Round(100*report.Occupancy), report.Arch, words.Count(report.BlocksPerSM, "block"), report.WarpsPerSM, report.MaxWarpsPerSM)
	rows := []string{"  resource\thas room for"}
	for _, limit := range report.Limits {
		rows = append(rows, fmt.Sprintf("  %s\t%s", limit.Name, words.Count(limit.Blocks, "block")))
	}
	e.printTable(rows)
	e.printf("\n")
	for _, advice := range report.Advice {
		e.printf("%s\n", advice)
	}
	return nil
}
