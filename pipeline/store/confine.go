package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// tree is the part of *os.Root that the disk backend uses.
type tree interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Stat(name string) (fs.FileInfo, error)
	MkdirAll(name string, perm fs.FileMode) error
	Rename(from, to string) error
	Remove(name string) error
}

// anywhere is the tree of an unconfined store.
type anywhere struct{}

func (anywhere) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}
func (anywhere) Stat(name string) (fs.FileInfo, error)        { return os.Stat(name) }
func (anywhere) MkdirAll(name string, perm fs.FileMode) error { return os.MkdirAll(name, perm) }
func (anywhere) Rename(from, to string) error                 { return os.Rename(from, to) }
func (anywhere) Remove(name string) error                     { return os.Remove(name) }

// access says what is about to be done to a place.
type access int

const (
	reading  access = iota
	changing        // a link in the last position is replaced or removed, not followed
	creating        // as changing, and a missing root is made
)

// within calls do with a tree and the name of place in it.
//
// Links are resolved here only to choose the root, since os.Root would refuse
// an absolute link, or one from root to root. It is os.Root that confines, so
// a link planted in the meantime leads nowhere.
func (d *disk) within(place string, how access, do func(t tree, name string) error) error {
	if d.roots == nil {
		return do(anywhere{}, place)
	}
	if how == reading {
		place = realPath(place)
	} else {
		place = filepath.Join(realPath(filepath.Dir(place)), filepath.Base(place))
	}
	top, ok := d.roots.above(place)
	if !ok {
		return ErrOutside
	}
	if top == place {
		if info, err := os.Stat(top); err != nil || !info.IsDir() {
			top = filepath.Dir(top) // the root is one file
		}
	}
	root, err := os.OpenRoot(top)
	if how == creating && errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(top, 0o777); err == nil {
			root, err = os.OpenRoot(top)
		}
	}
	if err != nil {
		return err
	}
	defer root.Close()
	name := strings.TrimLeft(place[len(top):], string(filepath.Separator))
	return do(root, filepath.Clean(name))
}

// openFile opens without blocking, so that a named pipe cannot hang a worker.
func (d *disk) openFile(place string, flag int) (f *os.File, err error) {
	err = d.within(place, reading, func(t tree, name string) error {
		f, err = t.OpenFile(name, flag|syscall.O_NONBLOCK, 0)
		return err
	})
	return f, err
}

// realPath resolves the links in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
