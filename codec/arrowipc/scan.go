package arrowipc

import (
	"cmp"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/mixseg/mixseg/codec"
)

// A scanner cuts record batches into batches of vectors.
type scanner struct {
	table       *table
	reader      *ipc.Reader
	source      *projection
	columns     []int
	coders      []converter
	record      arrow.Record
	row         int   // the next one of record
	total, rows int64 // in the records so far, and in the table
	batch       codec.Batch
}

func (t *table) Scan(columns []int) (codec.Scanner, error) {
	for _, c := range columns {
		if t.columns[c].Type == codec.Other {
			return nil, fmt.Errorf("column %q has a type that cannot be read", t.columns[c].Name)
		}
	}
	reader, source, err := t.newReader(columns)
	if err != nil {
		return nil, err
	}
	s := &scanner{table: t, rows: t.Rows(), reader: reader, source: source, columns: columns, coders: make([]converter, len(columns))}
	s.batch.Vectors = make([]codec.Vector, len(columns))
	return s, nil
}

func (s *scanner) Next() (_ *codec.Batch, err error) {
	defer guard(&err)
	for s.record == nil || s.row == int(s.record.NumRows()) {
		if s.total == s.rows {
			return nil, io.EOF
		}
		if !s.reader.Next() {
			return nil, cmp.Or(s.source.err, damaged(cmp.Or(s.reader.Err(), errCutShort)))
		}
		s.record, s.row = s.reader.Record(), 0
		s.total += s.record.NumRows()
	}
	from := s.row
	s.row = min(from+codec.BatchRows, int(s.record.NumRows()))
	s.batch.Rows = s.row - from
	for i, c := range s.columns {
		v, column := &s.batch.Vectors[i], s.record.Column(i)
		v.Reset()
		s.coders[i].startBatch(v)
		if lists, ok := column.(array.ListLike); ok {
			err = s.coders[i].appendLists(v, lists, from, s.row)
		} else {
			err = s.coders[i].append(v, column, from, s.row)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", s.table.columns[c].Name, err)
		}
		if len(v.Null) > 0 {
			v.Null = codec.Repeat(v.Null, false, v.Len()-len(v.Null))
		}
	}
	return &s.batch, nil
}

func (s *scanner) Close() { s.record, s.reader = nil, nil }
