//go:build !js

// Package commands links the commands into the warpglass program. It exports nothing.
package commands

import (
	"runtime"
	"runtime/debug"

	"github.com/warpglass/warpglass/internal/hugepage"
	"github.com/warpglass/warpglass/internal/program"
	"github.com/warpglass/warpglass/ptx/internal/cli"
)

func init() {
	program.Commands = cli.Main
	// Most commands end before they have allocated 32 MB, so the first collection waits until then.
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, debug.SetGCPercent(800))
	hugepage.ForHeap()
}
