//go:build nogpu || !(linux || windows) || !(amd64 || arm64)

package dynlib

import "errors"

func open(string) (uintptr, error) { return 0, errors.ErrUnsupported }

func bind(any, uintptr, string) error { return errors.ErrUnsupported }

// FlushOutput has nothing to do in a build that loads no library.
func FlushOutput() {}

// Supported reports whether this build can load libraries.
const Supported = false
