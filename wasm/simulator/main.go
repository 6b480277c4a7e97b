//go:build js && wasm

// Command simulator is the page's second worker: it infers launches, and runs and debugs kernels.
package main

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx"
	"github.com/warpglass/warpglass/wasm/internal/worker"
)

func main() {
	table := rpc.Table{}
	ptx.InstallSimulatorCalls(table)
	worker.Serve(table)
}
