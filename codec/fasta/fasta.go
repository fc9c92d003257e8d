// Package fasta reads FASTA files, plain or gzip, as a table with a row for each base.
//
// A record's id is its header up to the first white space. Its positions count from 0, and its symbols
// keep their case. Records that share an id therefore share positions too, which makes that id an
// invalid sequence: they are never joined into one.
package fasta

import (
	"bufio"
	"cmp"
	"io"
	"sync/atomic"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/textfile"
	"github.com/mixseg/mixseg/schemas"
)

// MaxIDBytes limits a record's id. The rest of its header, its lines and the record itself have no limit.
const MaxIDBytes = 4096

// SymbolColumn is the name of the symbols' column, unless the options give another.
const SymbolColumn = "base"

type table struct {
	source  io.ReaderAt
	size    int64
	columns []codec.Column
	empty   atomic.Pointer[[]string]
}

// Open opens a FASTA file with the columns sequence_id, position and options.SymbolColumn.
func Open(r io.ReaderAt, size int64, options codec.OpenOptions) (codec.Table, error) {
	return &table{source: r, size: size, columns: []codec.Column{
		{Name: schemas.IDColumn, Type: codec.Text},
		{Name: schemas.OrderColumn, Type: codec.Int64},
		{Name: cmp.Or(options.SymbolColumn, SymbolColumn), Type: codec.Text},
	}}, nil
}

func (t *table) Columns() []codec.Column     { return t.columns }
func (t *table) Metadata() map[string]string { return nil }
func (t *table) Rows() int64                 { return -1 }

// EmptyIDs implements [codec.Padded].
func (t *table) EmptyIDs() []string { return *cmp.Or(t.empty.Load(), new([]string)) }

func (t *table) Scan(columns []int) (codec.Scanner, error) {
	text, err := textfile.NewReader(t.source, t.size)
	if err != nil {
		return nil, err
	}
	s := &scanner{table: t, in: bufio.NewReader(text), scanned: columns, line: 1}
	s.symbols.Dictionary = &codec.Dictionary{}
	for b := range s.codes {
		s.codes[b] = -1
	}
	return s, nil
}
