//go:build !amd64

package vector

// Available reports whether this processor can run the kernels.
const Available = false

func addressOf(kernel) uintptr { return 0 }

// Prefetch does nothing here.
func Prefetch(uintptr) {}

func enter(*Machine, *Op) {}
