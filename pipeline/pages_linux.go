package pipeline

import (
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for the first part of the heap in large pages, since faulting in small ones
// takes a tenth of a short run. Go has no setting for that, but the advice stays with the
// addresses of a block that is freed untouched.
func preferHugePages() {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	_ = unix.Madvise(make([]byte, 512<<20), unix.MADV_HUGEPAGE) // only advice
	runtime.GC()
}
