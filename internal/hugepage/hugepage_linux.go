package hugepage

import (
	"syscall"
	"unsafe"
)

const size = 2 << 20

func addressOf(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

// advise may fail, since it is only advice.
func advise(start, length uintptr) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, length, syscall.MADV_HUGEPAGE)
}

// Zeros returns bytes that lie in huge pages as far as they fill those.
func Zeros(length uint64) []byte {
	if length < size {
		return make([]byte, length)
	}
	room := make([]byte, length+size)
	data := room[-addressOf(room)%size:][:length:length]
	advise(addressOf(data), uintptr(length/size*size))
	return data
}

// ForHeap puts a program's next few megabytes of allocations in huge pages. Go maps its heap a chunk at a time, and
// the first has small pages already. So the rest of that is taken and left untouched, which costs no memory.
func ForHeap() {
	const chunk, large = 4 << 20, 256 << 10 // a large object lies at the heap's end
	end := addressOf(make([]byte, large)) + large
	skipped := make([]byte, -end%chunk+large)
	advise(addressOf(skipped[len(skipped)-large:]), chunk)
}
