// Package parquet reads, writes and extends Parquet files.
package parquet

import (
	"errors"
	"io"

	"github.com/mixseg/mixseg/codec"
)

// Open reads a Parquet file's footer.
func Open(r io.ReaderAt, size int64, _ codec.OpenOptions) (codec.Table, error) {
	return nil, errors.ErrUnsupported
}

// NewWriter starts a Parquet file.
func NewWriter(w io.Writer, columns []codec.Column, metadata map[string]string) codec.Writer {
	return nil
}
