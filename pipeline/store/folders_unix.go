//go:build unix

package store

import (
	"cmp"

	"golang.org/x/sys/unix"
)

// Rename is that of os.Root, without its look at the target.
func (f *openFolder) Rename(from, to string) error {
	raw, err := f.self.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(fd uintptr) { err = unix.Renameat(int(fd), from, int(fd), to) })
	return cmp.Or(closed, err)
}
