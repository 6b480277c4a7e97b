//go:build js

// Package reader links the page's main worker into its WebAssembly program. It exports nothing.
package reader

import (
	"github.com/warpglass/warpglass/internal/program"
	"github.com/warpglass/warpglass/ptx/internal/page/views"
)

func init() { views.Install(program.Calls) }
