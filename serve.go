//go:build !js

// Command warpglass serves the Warpglass page, and reads, draws and runs PTX in the terminal.
package main

import (
	"os"

	"github.com/warpglass/warpglass/internal/program"
	_ "github.com/warpglass/warpglass/ptx/programs/commands"
)

func main() { os.Exit(program.Commands(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
