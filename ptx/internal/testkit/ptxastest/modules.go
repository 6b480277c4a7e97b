package ptxastest

import (
	"embed"
	"io/fs"
	"path"
	"testing"
)

//go:embed modules/*.ptx
var modules embed.FS

// Module is a valid module's text.
type Module struct{ Name, Text string }

// Modules returns small valid modules from several compilers.
func Modules(t testing.TB) []Module {
	t.Helper()
	names, err := fs.Glob(modules, "modules/*.ptx")
	if err != nil {
		t.Fatal(err)
	}
	var all []Module
	for _, name := range names {
		text, err := modules.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, Module{path.Base(name), string(text)})
	}
	return all
}
