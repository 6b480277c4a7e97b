//go:build js

// Package simulator links the page's second worker into its WebAssembly program. It exports nothing.
package simulator

import (
	"github.com/warpglass/warpglass/internal/program"
	"github.com/warpglass/warpglass/ptx/internal/page"
)

func init() { page.InstallRunning(program.Calls) }
