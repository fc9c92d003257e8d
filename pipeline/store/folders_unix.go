//go:build unix

package store

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Rename is that of os.Root, without its look at the target.
func (f *openFolder) Rename(from, to string) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.self == nil {
		if f.self, err = f.OpenFile(".", os.O_RDONLY|syscall.O_NONBLOCK, 0); err != nil {
			return err
		}
	}
	fd := int(f.self.Fd())
	return unix.Renameat(fd, from, fd, to)
}
