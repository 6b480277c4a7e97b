package page

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/debug"
	"github.com/warpglass/warpglass/ptx/internal/debug/tensorview"
)

func addTensorCalls(table rpc.Table, session *Session) {
	handleRun(table, session, "tensor.view", func(d *debug.Debugger, q tensorview.Query) (*tensorview.View, error) {
		return tensorview.Draw(d, q), nil
	})
}
