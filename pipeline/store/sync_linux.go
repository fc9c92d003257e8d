package store

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// fileSystems returns one of the folders for each file system that holds any.
func fileSystems(folders map[string]*disk) (map[string]*disk, error) {
	chosen, seen := map[string]*disk{}, map[any]bool{}
	for folder, d := range folders {
		err := d.beside(folder, reading, func(t tree, name string) error {
			info, err := t.Stat(name)
			if err != nil {
				return err
			}
			if device := info.Sys().(*syscall.Stat_t).Dev; !seen[device] {
				seen[device], chosen[folder] = true, d
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

// flush flushes the whole file system of each folder.
func flush(folders map[string]*disk) error {
	for folder, d := range folders {
		f, err := openFile(d.beside, folder)
		if err == nil {
			err = unix.Syncfs(int(f.Fd()))
			f.Close()
		}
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
