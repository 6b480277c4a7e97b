// Command generate writes the page's assets that come from Go, into the folder it is given.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/warpglass/warpglass/web/internal/highlight"
)

func main() {
	if err := os.WriteFile(filepath.Join(os.Args[1], "tokens.css"), []byte(highlight.CSS()), 0o644); err != nil {
		log.Fatal(err)
	}
}
