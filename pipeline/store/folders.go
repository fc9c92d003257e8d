package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// openFolders keeps the folders that were lately used, and those above them. That makes each
// of many small files, or of many small folders, cost one system call a step.
type openFolders struct {
	mu     sync.Mutex
	recent []*openFolder // the latest last
}

const mostOpenFolders = 16

// An openFolder is a tree for bare names.
type openFolder struct {
	place    string
	*os.Root // nil if it lies outside the roots, though files in it may not

	mu   sync.Mutex
	self *os.File // once needed
}

func (f *openFolder) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Root != nil {
		f.Close()
	}
	if f.self != nil {
		f.self.Close()
	}
}

// keepingFolders returns the disk with open folders of its own, until end.
func (d *disk) keepingFolders() (_ *disk, end func()) {
	o := &openFolders{}
	return &disk{d.roots, o}, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		for _, folder := range o.recent {
			folder.close()
		}
		o.recent = nil
	}
}

// beside is within, through an open folder if that works.
func (d *disk) beside(place string, how access, do func(t tree, name string) error) error {
	if d.kept != nil && d.roots != nil {
		above, name := split(place)
		d.kept.mu.Lock()
		folder := d.folder(above, how)
		d.kept.mu.Unlock()
		if folder != nil && folder.Root != nil && do(folder, name) == nil {
			return nil
		}
	}
	return d.within(place, how, do)
}

// split is Dir and Base for a clean path, without cleaning it again.
func split(place string) (folder, name string) {
	if folder, name = filepath.Split(place); len(folder) > len(filepath.VolumeName(folder))+1 {
		folder = folder[:len(folder)-1]
	}
	return folder, name
}

// folder returns nil for one that cannot be opened.
func (d *disk) folder(place string, how access) *openFolder {
	o := d.kept
	for i, f := range slices.Backward(o.recent) {
		if f.place == place {
			o.recent = append(slices.Delete(o.recent, i, i+1), f)
			return f
		}
	}
	root, err := d.openRoot(place, how)
	if err != nil && !errors.Is(err, ErrOutside) {
		return nil
	}
	if len(o.recent) == mostOpenFolders {
		o.recent[0].close()
		o.recent = slices.Delete(o.recent, 0, 1)
	}
	f := &openFolder{place: place, Root: root}
	o.recent = append(o.recent, f)
	return f
}

// openRoot goes by way of the folder above, unless that lies outside the roots or a link leads out of it.
func (d *disk) openRoot(place string, how access) (root *os.Root, err error) {
	above, name := split(place)
	if _, inside := d.roots.above(above); inside && above != place {
		if parent := d.folder(above, how); parent != nil && parent.Root != nil {
			if root, err = parent.OpenRoot(name); how == creating && errors.Is(err, fs.ErrNotExist) {
				_ = parent.Mkdir(name, 0o777) // or another worker has
				root, err = parent.OpenRoot(name)
			}
			if err == nil {
				return root, nil
			}
		}
	}
	err = d.within(place, reading, func(t tree, name string) (err error) {
		root, err = t.OpenRoot(name)
		return err
	})
	return root, err
}
