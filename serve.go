//go:build !js

// Command warpglass serves the Warpglass page, and reads, draws and runs PTX in the terminal.
package main

import (
	"os"

	"github.com/warpglass/warpglass/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
