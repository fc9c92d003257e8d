package segment

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for fresh memory in large pages. Faulting in small ones
// costs about as much as computing their contents again.
func preferHugePages(slab []float64) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&slab[0])), 8*len(slab))
	skip := -uintptr(unsafe.Pointer(&slab[0])) % uintptr(os.Getpagesize())
	_ = unix.Madvise(bytes[skip:], unix.MADV_HUGEPAGE) // only advice
}
