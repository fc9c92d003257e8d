package pipeline

import (
	"runtime"
	"runtime/debug"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for the first part of the heap in large pages, since faulting in small ones
// takes a tenth of a short run. Go has no setting for that, but the advice stays with the
// addresses of a block that is freed untouched.
func preferHugePages() {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var block strings.Builder // Unlike make, it does not clear its memory.
	block.Grow(512 << 20)
	block.WriteByte(0)
	_ = unix.Madvise(unsafe.Slice(unsafe.StringData(block.String()), block.Cap()), unix.MADV_HUGEPAGE) // only advice
	runtime.GC()
}
