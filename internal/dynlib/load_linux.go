//go:build !nogpu && (amd64 || arm64)

package dynlib

import "github.com/ebitengine/purego"

func open(name string) (uintptr, error) { return purego.Dlopen(name, purego.RTLD_NOW) }

func bind(function any, library uintptr, name string) error {
	address, err := purego.Dlsym(library, name)
	if err == nil {
		purego.RegisterFunc(function, address)
	}
	return err
}

// FlushOutput writes out what C code has printed, which a Go program's exit would otherwise lose.
func FlushOutput() {
	var flush func(stream uintptr) int32
	if bind(&flush, purego.RTLD_DEFAULT, "fflush") == nil {
		flush(0)
	}
}

// Supported reports whether this build can load libraries.
const Supported = true
