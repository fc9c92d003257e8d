package parquet

import (
	"bufio"
	"encoding/binary"
	"io"
	"sync"

	"github.com/mixseg/mixseg/codec"
)

// A sink buffers a file's bytes and counts them. Its first error stays, and ends all writing.
type sink struct {
	w       *bufio.Writer
	offset  int64
	err     error
	scratch []byte
}

var sinks = sync.Pool{New: func() any { return &sink{w: bufio.NewWriterSize(nil, 32<<10)} }}

func newSink(w io.Writer) *sink {
	s := sinks.Get().(*sink)
	s.w.Reset(w)
	s.offset, s.err = 0, nil
	return s
}

func (s *sink) write(b []byte) {
	if s.offset += int64(len(b)); s.err == nil {
		_, s.err = s.w.Write(b)
	}
}

// copy writes a range of a table's file.
func (s *sink) copy(t *Table, from, to int64) {
	const step = 512 << 10
	for ; from < to && s.err == nil; from += step {
		s.scratch, _ = codec.Extend(s.scratch[:0], int(min(step, to-from)))
		s.err = codec.ReadAt(t.r, s.scratch, from)
		s.write(s.scratch)
	}
}

// finish ends the file with its footer, and releases the sink.
func (s *sink) finish(footer node) error {
	s.scratch = footer.appendTo(s.scratch[:0])
	s.scratch = append(binary.LittleEndian.AppendUint32(s.scratch, uint32(len(s.scratch))), magic...)
	s.write(s.scratch)
	err := s.err
	if err == nil {
		err = s.w.Flush()
	}
	s.w.Reset(nil)
	sinks.Put(s)
	return err
}
