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
	OpenRoot(name string) (*os.Root, error)
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	MkdirAll(name string, perm fs.FileMode) error
	Rename(from, to string) error
	Remove(name string) error
}

// anywhere is the tree of an unconfined store.
type anywhere struct{}

func (anywhere) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}
func (anywhere) OpenRoot(name string) (*os.Root, error)       { return os.OpenRoot(name) }
func (anywhere) Stat(name string) (fs.FileInfo, error)        { return os.Stat(name) }
func (anywhere) Lstat(name string) (fs.FileInfo, error)       { return os.Lstat(name) }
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

// A way is a disk's within or its beside.
type way func(place string, how access, do func(t tree, name string) error) error

// within calls do with a tree and the name of place in it. After a failure it
// may call do again.
//
// It is os.Root that confines. It refuses an absolute link, and one from root
// to root, so then the links are resolved and the root is chosen anew. A link
// planted in between leads nowhere.
func (d *disk) within(place string, how access, do func(t tree, name string) error) error {
	if d.roots == nil {
		return do(anywhere{}, place)
	}
	place = filepath.Clean(place)
	err := d.inRoot(place, how, do)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return err
	}
	resolved := filepath.Join(RealPath(filepath.Dir(place)), filepath.Base(place))
	if how == reading {
		resolved = RealPath(place)
	}
	if resolved == place {
		return err
	}
	return d.inRoot(resolved, how, do)
}

func (d *disk) inRoot(place string, how access, do func(t tree, name string) error) error {
	top, ok := d.roots.above(place)
	if !ok {
		return ErrOutside
	}
	if top == place {
		info, err := os.Lstat(top)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return ErrOutside // it was no link when it became a root
		}
		if err != nil || !info.IsDir() {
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
func openFile(through way, place string) (f *os.File, err error) {
	err = through(place, reading, func(t tree, name string) error {
		f, err = t.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		return err
	})
	return f, err
}
