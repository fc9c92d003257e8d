//go:build unix

package store

import (
	"os"
	"syscall"
)

// lock holds a folder against other swaps until it is closed. On a file system
// without locks, the moment between a swap's check and its rename is unguarded.
func lock(folder *os.File) {
	for syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) == syscall.EINTR {
	}
}
