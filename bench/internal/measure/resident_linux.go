package measure

import (
	"os"
	"syscall"
)

func resident(state *os.ProcessState) int64 { return state.SysUsage().(*syscall.Rusage).Maxrss << 10 }
