package ptx

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/page"
)

// InstallPageCalls connects the engine to Warpglass's own worker, and returns a way to the open
// document. Its parameter's type is internal, so other programs cannot call it.
func InstallPageCalls(table rpc.Table) func() *Document {
	session := page.InstallReading(table)
	current := &Document{}
	return func() *Document {
		if current.engine != session.Document {
			current = &Document{session.Document}
		}
		return current
	}
}

// InstallSimulatorCalls is InstallPageCalls for the worker that runs kernels.
func InstallSimulatorCalls(table rpc.Table) { page.InstallRunning(table) }
