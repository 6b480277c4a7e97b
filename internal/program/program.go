// Package program joins the main packages to their code. That lies under ptx/internal, which they
// cannot import, so each imports a package of ptx/programs, which exports nothing and fills this in.
package program

import (
	"io"

	"github.com/warpglass/warpglass/internal/rpc"
)

var (
	// Commands runs the command line and returns its exit status.
	Commands func(args []string, stdin io.Reader, stdout, stderr io.Writer) int
	// Calls are those that a worker of the page answers.
	Calls = rpc.Table{}
)
