package store

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
)

// openFolders keeps the folders that a job has lately used, which makes
// each of its many small files cost one system call a step.
type openFolders struct {
	mu      sync.Mutex
	byPlace map[string]*openFolder // nil for one that lies outside the roots, though files in it may not
}

const mostOpenFolders = 8

// An openFolder is a tree for bare names.
type openFolder struct {
	*os.Root
	self *os.File
}

func (f *openFolder) close() {
	if f != nil {
		f.Root.Close()
		f.self.Close()
	}
}

func (o *openFolders) closeAll() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, folder := range o.byPlace {
		folder.close()
	}
	clear(o.byPlace)
}

// beside is within, through an open folder if that works.
func (d *disk) beside(place string, how access, do func(t tree, name string) error) error {
	if d.recent != nil {
		parent, name := filepath.Split(place)
		if folder := d.folder(parent); folder != nil && do(folder, name) == nil {
			return nil
		}
	}
	return d.within(place, how, do)
}

func (d *disk) folder(place string) *openFolder {
	o := d.recent
	o.mu.Lock()
	defer o.mu.Unlock()
	folder, known := o.byPlace[place]
	if known {
		return folder
	}
	err := d.within(place, reading, func(t tree, name string) error {
		root, err := t.OpenRoot(name)
		if err != nil {
			return err
		}
		self, err := root.Open(".")
		if err != nil {
			root.Close()
			return err
		}
		folder = &openFolder{root, self}
		return nil
	})
	if err != nil && !errors.Is(err, ErrOutside) {
		return nil
	}
	for other, old := range o.byPlace {
		if len(o.byPlace) == mostOpenFolders {
			old.close()
			delete(o.byPlace, other)
		}
	}
	o.byPlace[place] = folder
	return folder
}
