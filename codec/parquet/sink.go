package parquet

import (
	"encoding/binary"
	"io"
	"sync"

	"github.com/mixseg/mixseg/codec"
)

// blockSize is the size of every write but a file's last. Writes that are large and aligned
// take the kernel about a third less time.
const blockSize = 256 << 10

// A sink buffers a file's bytes and counts them. Its first error stays, and ends all writing.
type sink struct {
	w       io.Writer
	offset  int64
	err     error
	block   []byte
	scratch []byte
	chunks  []*chunkWriter // are reused along with it
	// kept and nodes hold parts of the footer.
	kept  []byte
	nodes []node
}

var sinks = sync.Pool{New: func() any { return &sink{block: make([]byte, 0, blockSize)} }}

func newSink(w io.Writer) *sink {
	s := sinks.Get().(*sink)
	s.w, s.offset, s.err, s.block, s.kept, s.nodes = w, 0, nil, s.block[:0], s.kept[:0], s.nodes[:0]
	return s
}

// room returns space for the next bytes: n of them, or as many as the block takes.
func (s *sink) room(n int64) (space []byte) {
	if len(s.block) == blockSize {
		s.flush()
	}
	s.block, space = codec.Extend(s.block, int(min(n, int64(blockSize-len(s.block)))))
	s.offset += int64(len(space))
	return space
}

func (s *sink) flush() {
	if s.err == nil {
		_, s.err = s.w.Write(s.block)
	}
	s.block = s.block[:0]
}

func (s *sink) write(b []byte) {
	for len(b) > 0 {
		b = b[copy(s.room(int64(len(b))), b):]
	}
}

// copy writes a range of a table's file.
func (s *sink) copy(t *Table, from, to int64) {
	for from < to && s.err == nil {
		space := s.room(to - from)
		if s.err == nil {
			s.err = codec.ReadAt(t.r, space, from)
		}
		from += int64(len(space))
	}
}

// keep returns the struct that encode appends, for the footer of this file.
func (s *sink) keep(encode func([]byte) []byte) node {
	start := len(s.kept)
	s.kept = encode(s.kept)
	return node{kind: kindStruct, data: s.kept[start:]}
}

// finish ends the file with its footer, and releases the sink.
func (s *sink) finish(footer node) error {
	s.scratch = footer.appendTo(s.scratch[:0])
	s.scratch = append(binary.LittleEndian.AppendUint32(s.scratch, uint32(len(s.scratch))), magic...)
	s.write(s.scratch)
	s.flush()
	err := s.err
	s.w = nil
	sinks.Put(s)
	return err
}

// A spool holds a chunk's pages until its row group ends. It grows by blocks, which all
// spools share, so nothing is copied twice and little memory is touched for the first time.
type spool struct {
	blocks []*spoolBlock
	size   int
}

type spoolBlock [16 << 10]byte

var spoolBlocks = sync.Pool{New: func() any { return new(spoolBlock) }}

func (s *spool) write(b []byte) {
	for len(b) > 0 {
		used := s.size % len(spoolBlock{})
		if used == 0 {
			s.blocks = append(s.blocks, spoolBlocks.Get().(*spoolBlock))
		}
		n := copy(s.blocks[len(s.blocks)-1][used:], b)
		b, s.size = b[n:], s.size+n
	}
}

// drain moves all that is held to a sink.
func (s *spool) drain(out *sink) {
	for _, block := range s.blocks {
		n := min(s.size, len(block))
		out.write(block[:n])
		spoolBlocks.Put(block)
		s.size -= n
	}
	clear(s.blocks)
	s.blocks = s.blocks[:0]
}
