//go:build !js

// Package commands links the commands into the warpglass program. It exports nothing.
package commands

import (
	"github.com/warpglass/warpglass/internal/program"
	"github.com/warpglass/warpglass/ptx/internal/cli"
)

func init() { program.Commands = cli.Main }
