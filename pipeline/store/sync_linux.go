package store

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// syncFileSystems flushes, once each, the file systems that hold the folders.
func syncFileSystems(folders map[string]*disk) error {
	flushed := map[any]bool{}
	for folder, d := range folders {
		f, err := openFile(d.within, folder)
		if err != nil {
			return failure("write", folder, err)
		}
		var stat syscall.Stat_t
		if err = syscall.Fstat(int(f.Fd()), &stat); err == nil && !flushed[stat.Dev] {
			flushed[stat.Dev] = true
			err = unix.Syncfs(int(f.Fd()))
		}
		f.Close()
		if err != nil {
			return failure("write", folder, err)
		}
	}
	return nil
}

// flushBehind starts to write out the first bytes of a file, and lets the cache drop those that are out already.
// Their pages then serve the rest of the file, in place of fresh ones or those of the inputs. It is only advice.
func flushBehind(f *os.File, bytes int64) {
	_ = unix.Fadvise(int(f.Fd()), 0, bytes, unix.FADV_DONTNEED)
}
