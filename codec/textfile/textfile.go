// Package textfile reads the text of a file that may be compressed or start with a byte-order mark.
package textfile

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readAhead is the size of one ranged read.
const readAhead = 1 << 20

// NewReader returns the text of a plain, gzip or bgzip file from its start. UTF-16 with a byte-order mark
// becomes UTF-8; all other bytes pass as they are.
func NewReader(r io.ReaderAt, size int64) (io.Reader, error) {
	file := bufio.NewReaderSize(io.NewSectionReader(r, 0, size), int(min(size, readAhead)))
	var text io.Reader = file
	if magic, _ := file.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(file)
		if err != nil {
			return nil, explain(err)
		}
		text = gzipReader{unzipped}
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), nil
}

// A gzipReader never returns io.ErrUnexpectedEOF, which callers of io.ReadFull take for a short file.
type gzipReader struct{ io.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	return n, explain(err)
}

func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the gzip data is cut short; copy the file again")
	}
	return err
}
