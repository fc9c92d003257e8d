package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"
)

// source is a backend's open file.
type source interface {
	io.ReaderAt
	io.Closer
}

// errChanged is passing: the file may be in the middle of being replaced.
var errChanged = Passing(errors.New("the file changed while it was being read"))

// File is an open file. ReadAt is safe for concurrent use.
type File struct {
	*io.SectionReader
	Info   Info
	reader faultReader
}

// Open opens a file for reading. Reads fail once ctx is done.
func (s *Store) Open(ctx context.Context, place string) (*File, error) {
	src, info, err := s.backend(place).open(ctx, place)
	if err != nil {
		return nil, failure("read", place, err)
	}
	f := &File{Info: info, reader: faultReader{ctx: ctx, src: src, place: place, alive: s.alive}}
	f.SectionReader = io.NewSectionReader(&f.reader, 0, info.Size)
	return f, nil
}

// Err returns the first fault of the storage under f. Decoders often hide one
// behind an error of their own, so ask before calling a file damaged.
func (f *File) Err() error {
	if err := f.reader.fault.Load(); err != nil {
		return *err
	}
	return nil
}

// Close releases the file.
func (f *File) Close() error { return f.reader.src.Close() }

// CloseAfter releases the file, and returns the error of the work on it. If the
// storage failed, that fault takes the place of whatever error it led to.
func (f *File) CloseAfter(err error) error {
	f.Close()
	if err == nil {
		return nil
	}
	return cmp.Or(f.Err(), err)
}

// faultReader remembers its first error. It is only asked for bytes within the
// file's size, so an early end means that the file has shrunk.
type faultReader struct {
	ctx   context.Context
	src   source
	place string
	alive func()
	fault atomic.Pointer[error]
}

func (r *faultReader) ReadAt(p []byte, offset int64) (n int, err error) {
	r.alive()
	if err = r.ctx.Err(); err == nil {
		n, err = r.src.ReadAt(p, offset)
	}
	if err == nil {
		return n, nil
	}
	if errors.Is(err, io.EOF) {
		err = errChanged
	}
	fault := failure("read", r.place, err)
	r.fault.CompareAndSwap(nil, &fault)
	return n, fault
}
