package csv

import (
	stdcsv "encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/mixseg/mixseg/codec/textfile"
)

// rows reads the rows below the header, as trimmed cells.
type rows struct {
	layout
	reader *stdcsv.Reader
	limit  io.LimitedReader
	// spacer is the line of the first row, between two others, that has delimiters and no value.
	spacer  int
	pending int // the same, while no other row has followed
	count   int64
}

func (t *table) openRows() (*rows, error) {
	text, err := textfile.NewReader(t.source, t.size)
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, text, t.offset); err != nil {
		return nil, err
	}
	if t.macintosh {
		text = transform.NewReader(text, runes.Map(func(r rune) rune {
			if r == '\r' {
				return '\n'
			}
			return r
		}))
	}
	r := &rows{layout: t.layout, limit: io.LimitedReader{R: text}}
	r.reader = newReader(&r.limit, t.delimiter)
	r.reader.ReuseRecord = true
	return r, nil
}

// next returns a cell for each of the header's, valid until the next call, or io.EOF.
// It passes over blank rows and repeats of the header.
func (r *rows) next() ([]string, error) {
	for {
		r.limit.N = MaxRowBytes
		cells, err := r.reader.Read()
		if r.limit.N == 0 {
			return nil, fmt.Errorf("row %d is longer than the limit of %d MiB; is a quote left open?", r.count+1, MaxRowBytes>>20)
		}
		if err != nil {
			if quoting, ok := errors.AsType[*stdcsv.ParseError](err); ok {
				err = fmt.Errorf(`line %d: a quote is out of place; a cell that holds one must be in quotes, with the inner one doubled ("5"" disk")`,
					r.line+quoting.StartLine)
			}
			return nil, err
		}
		// pandas writes a missing value that is alone in its row as "".
		lone := len(r.header) == 1 && len(cells) == 1 && cells[0] == ""
		trim(cells)
		switch {
		case cells[0] == "" && !lone && filled(cells) == 0:
			if r.pending == 0 && r.count > 0 && len(cells) > 1 {
				r.pending = r.currentLine()
			}
		case len(cells) > 1 && slices.Equal(cells, r.header):
		case r.count == 0 && len(cells) > 1 && !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-") != "" }):
			r.pending = r.currentLine() // Dashes that underline the header, or stand for units.
		case !fits(cells, len(r.header)):
			return nil, fmt.Errorf("line %d has %d cells and the header has %d (separated by %q); "+
				"give each column a cell, put quotes round cells that hold the separator, and remove notes below the table",
				r.currentLine(), len(cells), len(r.header), r.delimiter)
		default:
			r.count, r.spacer = r.count+1, r.pending
			return cells[:len(r.header)], nil
		}
	}
}

// currentLine returns the line on which the last row read starts.
func (r *rows) currentLine() int {
	line, _ := r.reader.FieldPos(0)
	return r.line + line
}

// fits reports whether a row has width cells, and after them only empty ones.
func fits(cells []string, width int) bool {
	return len(cells) >= width && filled(cells[width:]) == 0
}

// filled counts the cells that are not empty.
func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

func trim(cells []string) {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
}

func notUTF8(line int, cell string) error {
	return fmt.Errorf(`line %d: %.40q is not UTF-8 text; save the file as "CSV UTF-8"`, line, cell)
}
