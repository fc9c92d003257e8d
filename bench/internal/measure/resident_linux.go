package measure

import (
	"os"
	"runtime/debug"
	"syscall"
)

// shrink resets this process's peak of memory, which a child would take for its own.
func shrink() {
	debug.FreeOSMemory()
	Check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}

func resident(state *os.ProcessState) int64 { return state.SysUsage().(*syscall.Rusage).Maxrss << 10 }
