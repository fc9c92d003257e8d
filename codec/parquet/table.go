// Package parquet reads, writes and extends Parquet files.
//
// It works on pages directly, a column at a time and into reused buffers. Extending a file
// copies its bytes and appends to them, so no input column is ever decoded and written again.
//
// Arrow's own Parquet package serves only as a check in the tests. In v17 it reads no rows from
// BYTE_STREAM_SPLIT pages, lacks LZ4, skips checksums, and drops footer fields that it does not know.
package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/mixseg/mixseg/codec"
)

const (
	wholeSize     = 256 << 10 // a file up to this size is read once, on opening
	tailSize      = 16 << 10  // what is read of another, to find its footer
	maxFooterSize = 256 << 20
	batchBytes    = 1 << 20 // bounds a batch whose rows hold long lists or texts
)

// A Table is an opened Parquet file, or some of its row groups.
type Table struct {
	r        io.ReaderAt
	whole    []byte // the file, if it is small
	held     *held
	dataEnd  int64 // where the footer starts
	footer   node
	groups   []node // those that have rows
	leaves   []leaf
	columns  []codec.Column
	metadata map[string]string
}

// held is the memory behind a table's footer, and behind all of a small file.
type held struct {
	tail   []byte
	parser parser
	leaves []leaf
}

var released = sync.Pool{New: func() any { return new(held) }}

// Release implements [codec.Releaser].
func (t *Table) Release() {
	if len(t.held.tail) <= 2*wholeSize {
		released.Put(t.held)
	}
	*t = Table{}
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("damaged Parquet file: "+format, args...)
}

// Open reads a Parquet file's footer. The result is a [*Table].
func Open(r io.ReaderAt, size int64, options codec.OpenOptions) (codec.Table, error) {
	t := &Table{r: r, held: released.Get().(*held)}
	var tail []byte
	if size <= tailSize || size <= wholeSize && !options.Glance {
		tail = resize(&t.held.tail, int(size))
		t.r, t.whole = bytes.NewReader(tail), tail
	} else {
		tail = resize(&t.held.tail, tailSize)
	}
	if err := codec.ReadAt(r, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	if bytes.HasSuffix(tail, []byte("PARE")) {
		return nil, errEncrypted
	}
	if size < 12 || !bytes.HasSuffix(tail, []byte(magic)) {
		return nil, errors.New("not a Parquet file, or one that is cut short: it does not end with " + magic)
	}
	length := int64(binary.LittleEndian.Uint32(tail[len(tail)-8:]))
	if length > size-12 || length > maxFooterSize {
		return nil, damaged("its footer claims %d bytes", length)
	}
	if t.dataEnd = size - 8 - length; length+8 > int64(len(tail)) {
		tail = resize(&t.held.tail, int(length+8))
		if err := codec.ReadAt(r, tail, t.dataEnd); err != nil {
			return nil, err
		}
	}
	if err := t.parseFooter(tail[int64(len(tail))-8-length : len(tail)-8]); err != nil {
		return nil, damaged("footer: %w", err)
	}
	if t.footer.has(fileEncryption) {
		return nil, errEncrypted
	}
	return t, nil
}

var errEncrypted = errors.New("encrypted Parquet files are not supported; decrypt the file first")

func (t *Table) parseFooter(data []byte) (err error) {
	if t.footer, _, err = t.held.parser.parse(data); err != nil {
		return err
	}
	var chunks int
	if t.leaves, chunks, err = parseSchema(t.held.leaves[:0], t.footer.list(fileSchema)); err != nil {
		return err
	}
	t.held.leaves = t.leaves
	t.columns = make([]codec.Column, len(t.leaves))
	for i := range t.leaves {
		t.columns[i] = t.leaves[i].Column
	}
	for _, group := range t.footer.list(fileGroups) {
		rows := group.int(groupRows)
		if rows < 0 || rows > 1<<40 || rows > 0 && len(group.list(groupColumns)) != chunks {
			return errors.New("a row group does not fit the schema")
		}
		if rows > 0 {
			t.groups = append(t.groups, group)
		}
	}
	if rows := t.footer.int(fileRows); rows != t.Rows() {
		return fmt.Errorf("it claims %d rows, but the row groups have %d", rows, t.Rows())
	}
	t.metadata = map[string]string{}
	for _, pair := range t.footer.list(fileMetadata) {
		if key := pair.text(pairKey); key != arrowSchemaKey {
			t.metadata[key] = pair.text(pairValue)
		}
	}
	return nil
}

// Columns implements [codec.Table].
func (t *Table) Columns() []codec.Column { return t.columns }

// Metadata implements [codec.Table].
func (t *Table) Metadata() map[string]string { return t.metadata }

// Rows implements [codec.Table].
func (t *Table) Rows() (rows int64) {
	for i := range t.groups {
		rows += t.groups[i].int(groupRows)
	}
	return rows
}

// GroupRows returns the number of rows in each row group that has any.
func (t *Table) GroupRows() []int64 {
	rows := make([]int64, len(t.groups))
	for i := range t.groups {
		rows[i] = t.groups[i].int(groupRows)
	}
	return rows
}

// Groups returns the table made of a range of those row groups.
func (t *Table) Groups(from, to int) *Table {
	view := *t
	view.groups = t.groups[from:to]
	return &view
}
