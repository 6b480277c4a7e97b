package web

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx"
	"github.com/warpglass/warpglass/web/internal/page"
)

// InstallPageCalls connects the views to Warpglass's own worker. Its parameter's type is internal,
// so other programs cannot call it.
func InstallPageCalls(table rpc.Table, document func() *ptx.Document) { page.Install(table, document) }
