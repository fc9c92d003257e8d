// Package store reads and writes files on local disks and on S3 in one way:
// reads by range, writes that appear whole or not at all, and errors that say
// whether a retry may help.
//
// Every method takes a place, as Resolve returns it. A missing file is an
// error that matches fs.ErrNotExist.
package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// Info describes a file or a folder.
type Info struct {
	Place   string
	Size    int64
	ModTime time.Time
	Version string // changes when the file does: the ETag, or the time of the last write
	Dir     bool
	Link    bool // List reached the file through a symbolic link
}

// backend is what a kind of storage provides.
type backend interface {
	stat(ctx context.Context, place string) (Info, error)
	list(ctx context.Context, folder string, descend func(string) bool) ([]Info, error)
	open(ctx context.Context, place string) (source, Info, error)
	create(ctx context.Context, place string) (draft, error)
	swap(ctx context.Context, place string, old, data []byte) error
	remove(ctx context.Context, place string) error
	sweep(ctx context.Context, folder string, own func(rel string) bool) error
}

// Store gives access to places. It is safe for concurrent use, holds nothing
// open, and reads the AWS settings only when an s3:// place is first used.
type Store struct {
	disk  *disk
	s3    *s3
	alive func()
}

// Unconfined returns a store that reaches whatever the user can.
func Unconfined() *Store { return &Store{&disk{}, newS3(nil), func() {}} }

// Confined returns a store that reaches only the roots and what lies under
// them. A root is a folder, an S3 prefix or one file, and need not exist yet.
// Symbolic links are followed only if they lead to a root again.
func Confined(texts ...string) (*Store, error) {
	allowed := roots{}
	for _, text := range texts {
		place, err := Resolve(text)
		if err != nil {
			return nil, err
		}
		allowed[RealPath(place)] = true
	}
	return &Store{&disk{roots: allowed}, newS3(allowed), func() {}}, nil
}

// Session returns the store as one job uses it, until end. It calls alive at
// each request, read and write, so that a slow job can be told from a hung one.
func (s *Store) Session(alive func()) (session *Store, end func()) {
	d, end := s.disk.keepingFolders()
	return &Store{d, s.s3, alive}, end
}

// roots is a set of places. The nil set stands for no confinement.
type roots map[string]bool

// above returns the outermost root that holds place.
func (r roots) above(place string) (root string, ok bool) {
	for folder := range Upwards(place) {
		if r[folder] {
			root, ok = folder, true
		}
	}
	return root, ok
}

func (s *Store) backend(place string) backend {
	s.alive()
	if IsS3(place) {
		return s.s3
	}
	return s.disk
}

// Stat describes a file or a folder. On S3, a folder is a prefix that has objects.
func (s *Store) Stat(ctx context.Context, place string) (Info, error) {
	info, err := s.backend(place).stat(ctx, place)
	return info, failure("read", place, err)
}

// List returns the files below folder, sorted by place; a missing folder has
// none. It asks descend, if not nil, whether to enter each sub-folder, by its
// slash-separated path from folder. Symbolic links are followed, except round
// a loop; a broken one is listed, and fails when it is opened.
func (s *Store) List(ctx context.Context, folder string, descend func(rel string) bool) ([]Info, error) {
	if descend == nil {
		descend = func(string) bool { return true }
	}
	files, err := s.backend(folder).list(ctx, folder, descend)
	slices.SortFunc(files, func(a, b Info) int { return strings.Compare(a.Place, b.Place) })
	return files, failure("list", folder, err)
}

// ReadFile returns the whole of a small file. Unlike Open in a session, it notices a folder that has just been replaced.
func (s *Store) ReadFile(ctx context.Context, place string) ([]byte, error) {
	f, err := (&Store{&disk{roots: s.disk.roots}, s.s3, s.alive}).Open(ctx, place)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, f.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

// WriteFile creates or replaces a file in one step.
func (s *Store) WriteFile(ctx context.Context, place string, data []byte) error {
	w, err := s.Create(ctx, place)
	if err != nil {
		return err
	}
	_, _ = w.Write(data) // Commit reports it
	return Commit(w)
}

// Swap is WriteFile on condition that the file still holds old or, if old is
// nil, does not exist. Otherwise it fails with ErrConflict.
func (s *Store) Swap(ctx context.Context, place string, old, data []byte) error {
	return failure("write", place, s.backend(place).swap(ctx, place, old, data))
}

// Remove deletes a file, if it exists.
func (s *Store) Remove(ctx context.Context, place string) error {
	return failure("remove", place, ignoreMissing(s.backend(place).remove(ctx, place)))
}

// Sweep deletes what killed writers left below folder: temporary files and
// unfinished uploads. A writer that is still at work there gets a passing error.
//
// own says whether a slash-separated path from folder is that of one of the caller's
// files. An upload does not say which program began it, so only those of such files go.
func (s *Store) Sweep(ctx context.Context, folder string, own func(rel string) bool) error {
	return failure("clean", folder, ignoreMissing(s.backend(folder).sweep(ctx, folder, own)))
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
