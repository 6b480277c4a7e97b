//go:build !nogpu && (amd64 || arm64)

package dynlib

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/ebitengine/purego"
)

func open(name string) (uintptr, error) {
	// A bare name would also be sought in the current directory, where anyone may have put a DLL.
	if !filepath.IsAbs(name) {
		name = filepath.Join(os.Getenv("SystemRoot"), "System32", name)
	}
	handle, err := syscall.LoadLibrary(name)
	return uintptr(handle), err
}

func bind(function any, library uintptr, name string) error {
	address, err := syscall.GetProcAddress(syscall.Handle(library), name)
	if err == nil {
		purego.RegisterFunc(function, address)
	}
	return err
}

// FlushOutput has nothing to do on Windows, where each DLL's C runtime flushes as the process exits.
func FlushOutput() {}

// Supported reports whether this build can load libraries.
const Supported = true
