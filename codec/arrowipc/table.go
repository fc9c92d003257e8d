// Package arrowipc reads, writes and extends Arrow IPC files and streams.
package arrowipc

import (
	"errors"
	"io"

	"github.com/mixseg/mixseg/codec"
)

// Open reads the schema of an Arrow file or stream.
func Open(r io.ReaderAt, size int64, _ codec.OpenOptions) (codec.Table, error) {
	return nil, errors.ErrUnsupported
}

// NewWriter starts an Arrow file, or a stream.
func NewWriter(w io.Writer, columns []codec.Column, metadata map[string]string, stream bool) (codec.Writer, error) {
	return nil, errors.ErrUnsupported
}
