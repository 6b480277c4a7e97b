//go:build js && wasm

// Command reader is the page's main worker: it reads, checks, explains and draws.
package main

import (
	"github.com/warpglass/warpglass/internal/program"
	_ "github.com/warpglass/warpglass/ptx/programs/reader"
	"github.com/warpglass/warpglass/wasm/internal/worker"
)

func main() { worker.Serve(program.Calls) }
