//go:build js && wasm

// Command simulator is the page's second worker: it infers launches, and runs and debugs kernels.
package main

import (
	"github.com/warpglass/warpglass/internal/program"
	_ "github.com/warpglass/warpglass/ptx/programs/simulator"
	"github.com/warpglass/warpglass/wasm/internal/worker"
)

func main() { worker.Serve(program.Calls) }
