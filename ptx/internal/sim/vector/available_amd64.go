package vector

import "golang.org/x/sys/cpu"

// Available reports whether this processor can run the kernels. All that have AVX2 also convert f16.
var Available = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1

func addressOf(k kernel) uintptr

// Prefetch asks for some memory to be brought near.
func Prefetch(address uintptr)

//go:noescape
func enter(m *Machine, from *Op)
