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
// the object, and the next, twice as wide, is fetched while that one is read.
const (
	firstRange  = 256 << 10
	widestRange = 8 << 20
	keptBytes   = 32 << 20
	// With more ranges in use than this, there is no room to fetch ahead.
	crowd = 40
)

type byteRange struct {
	start, end int64
	await      func() ([]byte, error)
}

// s3Source reads one version of an object by ranges.
type s3Source struct {
	object
	ctx     context.Context
	stop    context.CancelFunc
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
	src := &s3Source{object: o, size: about.Size, version: about.ETag}
	src.ctx, src.stop = context.WithCancel(ctx)
	src.kept = []byteRange{{0, int64(len(first)), func() ([]byte, error) { return first, nil }}}
	return src, o.info(about), nil
}

func (s *s3Source) Close() error {
	s.stop()
	return nil
}

func (s *s3Source) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		r := s.rangeAt(at, int64(len(p)-n))
		data, err := r.await()
		if err != nil {
			return n, err
		}
		n += copy(p[n:], data[at-r.start:])
	}
	return n, nil
}

// rangeAt returns a range that holds the first of some bytes.
func (s *s3Source) rangeAt(at, wanted int64) byteRange {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, ok := s.holding(at)
	if !ok {
		width := min(max(wanted, firstRange), widestRange)
		if i := s.endingAt(at); i >= 0 {
			r = s.ask(at, max(width, s.widthAfter(s.kept[i])))
		} else {
			r = s.ask(max(0, min(at, s.size-width)), width) // a footer is read from its end backwards
		}
	}
	if i := s.endingAt(r.start); i >= 0 { // a run has just moved on to r
		crowded := len(s.kept)-i > crowd
		s.kept = slices.Delete(s.kept, i, i+1)
		if _, asked := s.holding(r.end); !asked && !crowded && r.end < s.size {
			s.ask(r.end, s.widthAfter(r))
		}
	}
	return r
}

// widthAfter shares the kept bytes among the runs, so that they do not push each other out.
func (s *s3Source) widthAfter(r byteRange) int64 {
	return max(firstRange, min(2*(r.end-r.start), widestRange, keptBytes/int64(len(s.kept)+2)))
}

func (s *s3Source) endingAt(at int64) int {
	return slices.IndexFunc(s.kept, func(r byteRange) bool { return r.end == at })
}

func (s *s3Source) holding(at int64) (byteRange, bool) {
	for _, r := range s.kept {
		if r.start <= at && at < r.end {
			return r, true
		}
	}
	return byteRange{}, false
}

// ask starts to fetch a range, and keeps it in place of the oldest ones.
func (s *s3Source) ask(start, width int64) byteRange {
	width = min(width, s.size-start)
	r := byteRange{start, start + width, sync.OnceValues(func() ([]byte, error) { return s.fetch(start, width) })}
	go r.await() //nolint:errcheck // whoever reads the range hears of it
	s.kept = append(s.kept, r)
	var total int64
	for i, r := range slices.Backward(s.kept) {
		if total += max(r.end-r.start, firstRange); total > keptBytes {
			s.kept = slices.Delete(s.kept, 0, i+1)
			break
		}
	}
	return r
}

// fetch reads from the version that was opened.
func (s *s3Source) fetch(offset, width int64) ([]byte, error) {
	data := make([]byte, width)
	return data, s.get(s.ctx, offset, width, func(part minio.ObjectInfo, _ http.Header) ([]byte, error) {
		if part.ETag != s.version || part.Size != width {
			return nil, errChanged
		}
		return data, nil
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
