// Command css prints the token styles for the page's build.
package main

import (
	"fmt"

	"github.com/warpglass/warpglass/web/internal/highlight"
)

func main() { fmt.Print(highlight.CSS()) }
