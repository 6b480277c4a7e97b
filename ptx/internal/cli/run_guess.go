package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/run/guess"
)

type guessFlags struct {
	Grid   shapeFlag         `placeholder:"X,Y,Z" help:"Blocks in the grid."`
	Block  shapeFlag         `placeholder:"X,Y,Z" help:"Threads in a block."`
	Shared *int64            `placeholder:"BYTES" help:"Dynamic shared memory."`
	Arg    map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"A number for a parameter, by its name or as param0, param1 and so on."`
}

func (f guessFlags) given() guess.Given {
	return guess.Given{Grid: f.Grid.dim, Block: f.Block.dim, Shared: f.Shared, Args: f.Arg}
}

func (f guessFlags) isSet() bool {
	return f.Grid != shapeFlag{} || f.Block != shapeFlag{} || f.Shared != nil || len(f.Arg) > 0
}

// shapeFlag is one to three sizes, as 256, 32,8 or 32x8.
type shapeFlag struct{ dim launch.Dim }

func (s *shapeFlag) UnmarshalText(text []byte) error {
	s.dim = launch.Dim{1, 1, 1}
	for axis, part := range strings.Split(strings.NewReplacer("x", ",", "×", ",").Replace(string(text)), ",") {
		n, err := strconv.ParseUint(strings.TrimSpace(part), 10, 31)
		if err != nil || n == 0 || axis > 2 {
			return fmt.Errorf("expected one to three positive sizes, as 256 or 32,8, and found %q", text)
		}
		s.dim[axis] = uint32(n)
	}
	return nil
}
