//go:build !linux

package hugepage

// Zeros returns some bytes.
func Zeros(length uint64) []byte { return make([]byte, length) }

// ForHeap does nothing here.
func ForHeap() {}
