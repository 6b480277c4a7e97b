// Command makesite builds the page from the checkout in the working folder, into the folder it is given.
package main

import (
	"log"
	"os"

	"github.com/warpglass/warpglass/internal/build"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: makesite FOLDER")
	}
	site, err := build.Compile(".", os.Stderr)
	if err == nil {
		err = site.Write(os.Args[1])
	}
	if err != nil {
		log.Fatal(err)
	}
}
