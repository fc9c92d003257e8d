package store

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
)

// Decoders read in small pieces, several columns by turns, while a request
// costs tens of milliseconds. So each run of consecutive reads gets a range of
// the object, which doubles whenever the run reaches its end.
const (
	firstRange  = 256 << 10
	widestRange = 8 << 20
	keptBytes   = 32 << 20
)

type byteRange struct {
	start int64
	data  []byte
}

func (r byteRange) end() int64 { return r.start + int64(len(r.data)) }

// s3Source reads one version of an object by ranges.
type s3Source struct {
	object
	ctx     context.Context
	size    int64
	version string

	mu   sync.Mutex
	kept []byteRange // oldest first
}

func (s *s3) open(ctx context.Context, place string) (source, Info, error) {
	if wait, ok := s.preloaded.LoadAndDelete(place); ok {
		return wait.(preloaded)()
	}
	return s.openAhead(ctx, place, firstRange)
}

// openAhead learns an object's size and version by fetching its first bytes, which are all of a small file.
func (s *s3) openAhead(ctx context.Context, place string, width int64) (source, Info, error) {
	o, err := s.locate(place)
	if err != nil {
		return nil, Info{}, err
	}
	var about minio.ObjectInfo
	var first []byte
	err = o.get(ctx, 0, width, func(part minio.ObjectInfo, header http.Header) (_ []byte, err error) {
		about = part
		if _, size, ranged := strings.Cut(header.Get("Content-Range"), "/"); ranged {
			about.Size, err = strconv.ParseInt(size, 10, 64)
		}
		if err != nil || part.Size < 0 || part.Size != min(width, about.Size) {
			return nil, errors.New("the server does not answer with the range of bytes that was asked for")
		}
		first = make([]byte, part.Size)
		return first, nil
	})
	if errors.Is(err, errChanged) { // an empty object has no range
		about, err = o.StatObject(ctx, o.bucket, o.key, minio.StatObjectOptions{})
		first, err = nil, s3Error(err)
	}
	if err != nil {
		return nil, Info{}, err
	}
	return &s3Source{object: o, ctx: ctx, size: about.Size, version: about.ETag, kept: []byteRange{{0, first}}}, o.info(about), nil
}

func (s *s3Source) Close() error { return nil }

func (s *s3Source) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at, rest := offset+int64(n), int64(len(p)-n)
		r, width := s.find(at)
		if width > 0 && rest >= width {
			if err := s.fetch(p[n:], at); err != nil {
				return n, err
			}
			s.keep(byteRange{at + rest - 1, []byte{p[len(p)-1]}}) // only to know the run again
			return len(p), nil
		}
		if width > 0 {
			r.start = at
			if width == firstRange { // a footer is read from its end backwards
				r.start = max(0, min(at, s.size-width))
			}
			r.data = make([]byte, min(width, s.size-r.start))
			if err := s.fetch(r.data, r.start); err != nil {
				return n, err
			}
			s.keep(r)
		}
		n += copy(p[n:], r.data[at-r.start:])
	}
	return n, nil
}

// find returns the kept range that holds a byte, or else the width to fetch.
func (s *s3Source) find(at int64) (r byteRange, width int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.kept, func(r byteRange) bool { return r.start <= at && at < r.end() }); i >= 0 {
		return s.kept[i], 0
	}
	i := slices.IndexFunc(s.kept, func(r byteRange) bool { return r.end() == at })
	if i < 0 {
		return r, firstRange
	}
	// Runs share the kept bytes, so that they do not push each other out.
	width = min(2*max(int64(len(s.kept[i].data)), firstRange), widestRange, keptBytes/int64(len(s.kept)+1))
	s.kept = slices.Delete(s.kept, i, i+1)
	return r, max(width, firstRange)
}

func (s *s3Source) keep(r byteRange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = append(s.kept, r)
	total := 0
	for i, r := range slices.Backward(s.kept) {
		if total += max(len(r.data), firstRange); total > keptBytes {
			s.kept = slices.Delete(s.kept, 0, i+1)
			return
		}
	}
}

// fetch fills p from the version that was opened.
func (s *s3Source) fetch(p []byte, offset int64) error {
	return s.get(s.ctx, offset, int64(len(p)), func(part minio.ObjectInfo, _ http.Header) ([]byte, error) {
		if part.ETag != s.version || part.Size != int64(len(p)) {
			return nil, errChanged
		}
		return p, nil
	})
}

// get asks for a range, and fills the buffer that accept gives for the answer.
// The client repeats a request that fails, but not one whose answer breaks off.
func (o object) get(ctx context.Context, offset, width int64, accept func(minio.ObjectInfo, http.Header) ([]byte, error)) (err error) {
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+width-1); err != nil {
		return err
	}
	for range requestAttempts {
		body, part, header, getErr := o.GetObject(ctx, o.bucket, o.key, options)
		if minio.ToErrorResponse(getErr).Code == minio.InvalidRange {
			return errChanged
		} else if getErr != nil {
			return s3Error(getErr)
		}
		p, refusal := accept(part, header)
		_, err = io.ReadFull(body, p)
		if body.Close(); err == nil {
			return refusal
		}
	}
	return Passing(err)
}
