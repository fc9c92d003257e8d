package store

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sync/errgroup"
)

// draft is a backend's file before it has its name.
type draft interface {
	io.WriteCloser
	publish() error
	discard()
}

// Writer is a file that no reader sees until Commit. It does not buffer small
// writes to a disk. It keeps its first error, which Close and Commit return.
type Writer struct {
	ctx    context.Context
	place  string
	alive  func()
	draft  draft // nil once committed or aborted
	closed bool
	err    error
}

// Create starts a file, and its folders. Follow it with `defer w.Abort()`.
func (s *Store) Create(ctx context.Context, place string) (*Writer, error) {
	d, err := s.backend(place).create(ctx, place)
	if err != nil {
		return nil, failure("write", place, err)
	}
	return &Writer{ctx: ctx, place: place, alive: s.alive, draft: d}, nil
}

// Write appends to the file.
func (w *Writer) Write(p []byte) (n int, err error) {
	w.alive()
	if w.closed {
		return 0, w.note(fs.ErrClosed)
	}
	if w.note(w.ctx.Err()) == nil {
		n, err = w.draft.Write(p)
	}
	return n, w.note(err)
}

// Close ends the writing and frees the file descriptor, without committing.
// It is optional.
func (w *Writer) Close() error {
	if !w.closed && w.err == nil {
		w.closed = true
		return w.note(w.draft.Close())
	}
	return w.err
}

// Err returns the first fault of the storage under w.
func (w *Writer) Err() error { return w.err }

// Abort discards the file. After Commit it does nothing.
func (w *Writer) Abort() {
	if w.draft != nil {
		w.draft.discard()
		w.draft, w.closed = nil, true
	}
}

func (w *Writer) note(err error) error {
	if w.err == nil {
		w.err = failure("write", w.place, err)
	}
	return w.err
}

// Commit makes files durable and gives them their names, replacing older ones.
// Each appears whole or not at all, in no set order; after an error some may
// have appeared, and the others are discarded. One call for many small files
// costs far less than a call for each.
func Commit(writers ...*Writer) error {
	defer func() {
		for _, w := range writers {
			w.Abort()
		}
	}()
	var onDisk []*diskDraft
	for _, w := range writers {
		if w.draft == nil {
			return w.note(fs.ErrClosed)
		}
		if w.Close() != nil || w.note(w.ctx.Err()) != nil {
			return w.err
		}
		if d, ok := w.draft.(*diskDraft); ok {
			onDisk = append(onDisk, d)
		}
	}
	return durably(onDisk, func() error {
		var group errgroup.Group
		group.SetLimit(Parallel)
		for _, w := range writers {
			if publish := func() error { return w.note(w.draft.publish()) }; IsS3(w.place) {
				group.Go(publish)
			} else if err := publish(); err != nil {
				return errors.Join(err, group.Wait())
			}
		}
		return group.Wait()
	})
}
