// Package csv reads CSV and TSV files, plain or gzip, as spreadsheets, R and pandas save them.
//
// Opening a file reads it through once. That finds every fault before any work is done, and lets the
// whole of a column decide its type and its decimal mark. Memory does not grow with the file.
package csv

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/textfile"
	"github.com/mixseg/mixseg/schemas"
)

// Limits on a table.
const (
	MaxColumns  = 16384
	MaxRowBytes = 64 << 20
)

// A batch ends once it has this many cells or bytes of text, so that wide tables take little memory.
const (
	batchCells = 1 << 20
	batchBytes = 8 << 20
)

type table struct {
	layout
	source  io.ReaderAt
	size    int64
	rows    int64
	columns []codec.Column
	fields  []field
}

// A field says how to read a column's cells.
type field struct {
	cell     int  // the column's place in a row
	mark     rune // the decimal mark
	verbatim bool // the column holds ids, of which "NA" may be one
}

// Open opens a table. The columns in options.Numbers are Float64 (or Bool), and those in options.Texts
// and sequence_id are Text. Any other has the narrowest type that holds all its cells without loss.
func Open(r io.ReaderAt, size int64, options codec.OpenOptions) (codec.Table, error) {
	text, err := textfile.NewReader(r, size)
	if err != nil {
		return nil, err
	}
	var head strings.Builder
	if _, err := io.Copy(&head, io.LimitReader(text, headBytes)); err != nil {
		return nil, err
	}
	t := &table{source: r, size: size}
	wanted := slices.Concat(options.Numbers, options.Texts, []string{schemas.IDColumn, schemas.OrderColumn})
	if t.layout, err = findLayout(head.String(), wanted); err != nil {
		return nil, err
	}
	names, err := t.columnNames(wanted)
	if err != nil {
		return nil, err
	}
	if err := t.survey(names, options); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *table) Columns() []codec.Column     { return t.columns }
func (t *table) Metadata() map[string]string { return nil }
func (t *table) Rows() int64                 { return t.rows }

func (t *table) Scan(columns []int) (codec.Scanner, error) {
	rows, err := t.openRows()
	if err != nil {
		return nil, err
	}
	s := &scanner{rows: rows, total: t.rows, out: codec.Batch{Vectors: make([]codec.Vector, len(columns))}}
	for i, column := range columns {
		s.builders = append(s.builders, builder{Column: t.columns[column], field: t.fields[column], Vector: &s.out.Vectors[i]})
	}
	return s, nil
}

type scanner struct {
	rows     *rows
	total    int64
	builders []builder
	out      codec.Batch
}

func (s *scanner) Close() {}

func (s *scanner) Next() (*codec.Batch, error) {
	for i := range s.builders {
		s.builders[i].reset()
	}
	most, end := min(codec.BatchRows, batchCells/max(1, len(s.builders))), s.rows.reader.InputOffset()+batchBytes
	for s.out.Rows = 0; s.out.Rows < most && s.rows.reader.InputOffset() < end; s.out.Rows++ {
		cells, err := s.rows.next()
		if errors.Is(err, io.EOF) && s.rows.count != s.total {
			return nil, codec.ErrChanged
		}
		if errors.Is(err, io.EOF) && s.out.Rows > 0 {
			break
		}
		if err != nil {
			return nil, err
		}
		for i := range s.builders {
			if b := &s.builders[i]; !b.add(cells[b.cell], s.out.Rows) {
				return nil, codec.ErrChanged
			}
		}
	}
	return &s.out, nil
}

// A builder fills one vector.
type builder struct {
	codec.Column
	field
	*codec.Vector
	codes map[string]int32
	bytes int // in the dictionary
}

// reset starts a batch, with a new dictionary if the column has many or long texts.
func (b *builder) reset() {
	b.Reset()
	if b.Type == codec.Text && (b.codes == nil || len(b.codes) > 256 || b.bytes > 1<<16) {
		b.Dictionary, b.codes, b.bytes = &codec.Dictionary{}, map[string]int32{}, 0
	}
}

// add appends a cell as the given row of the batch, and reports whether it is of the column's type.
func (b *builder) add(cell string, row int) bool {
	var ok, null bool
	switch b.Type {
	case codec.Text:
		ok, null = true, cell == "" || !b.verbatim && isMissing(cell)
		b.Codes = append(b.Codes, b.code(cell, null))
	case codec.Float64:
		x, err := strconv.ParseFloat(cell, 64)
		if err != nil || b.mark != '.' {
			x, err = strconv.ParseFloat(plain(cell, b.mark), 64)
		}
		b.Floats, ok = append(b.Floats, x), x == x && !errors.Is(err, strconv.ErrSyntax)
	default:
		var x int64
		x, ok = b.integer(cell)
		b.Ints = append(b.Ints, x)
	}
	if null = null || !ok; null || len(b.Null) > 0 {
		b.Null = append(codec.Repeat(b.Null, false, row-len(b.Null)), null)
	}
	return ok || isPlaceholder(cell)
}

func (b *builder) code(cell string, null bool) int32 {
	if n := len(b.Codes); null {
		return 0
	} else if values := b.Dictionary.Values; n > 0 && len(values) > 0 && values[b.Codes[n-1]] == cell {
		return b.Codes[n-1]
	}
	code, ok := b.codes[cell]
	if !ok {
		code, cell = int32(len(b.codes)), strings.Clone(cell)
		b.codes[cell], b.bytes = code, b.bytes+len(cell)
		// A no-break space looks like a space, and would make two ids of one.
		b.Dictionary.Values = append(b.Dictionary.Values, strings.ReplaceAll(cell, "\u00a0", " "))
	}
	return code
}

// integer reads a cell of one of the types that are held as integers.
func (b *builder) integer(cell string) (int64, bool) {
	switch b.Type {
	case codec.Bool:
		return parseBool(cell)
	case codec.Int64:
		x, err := strconv.ParseInt(cell, 10, 64)
		if err != nil {
			x, err = strconv.ParseInt(plain(cell, b.mark), 10, 64)
		}
		return x, err == nil
	}
	t, r := parseTime(cell)
	if b.Type == codec.Date {
		return t.Unix() / (24 * 60 * 60), r != 0
	}
	if b.Unit == time.Microsecond {
		return t.UnixMicro(), r != 0
	}
	return t.UnixNano(), r != 0
}
