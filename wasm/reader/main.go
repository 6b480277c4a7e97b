//go:build js && wasm

// Command reader is the page's main worker: it reads, checks, explains and draws.
package main

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx"
	"github.com/warpglass/warpglass/wasm/internal/worker"
	"github.com/warpglass/warpglass/web"
)

func main() {
	table := rpc.Table{}
	web.InstallPageCalls(table, ptx.InstallPageCalls(table))
	worker.Serve(table)
}
