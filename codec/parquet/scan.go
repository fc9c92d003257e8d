package parquet

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/mixseg/mixseg/codec"
)

// scanBuffers is the memory that a scanner has beside its columns'.
type scanBuffers struct {
	page    []byte
	vectors []codec.Vector
}

var sharedBuffers = sync.Pool{New: func() any { return new(scanBuffers) }}

// Scan implements [codec.Table].
func (t *Table) Scan(columns []int) (codec.Scanner, error) {
	s := &scanner{table: t, shared: sharedBuffers.Get().(*scanBuffers), readers: make([]*columnReader, 0, len(columns))}
	s.shared.vectors, s.batch.Vectors = codec.Extend(s.shared.vectors[:0], len(columns))
	for _, c := range columns {
		if t.leaves[c].Type == codec.Other {
			return nil, fmt.Errorf("column %q is nested and cannot be read", t.leaves[c].Name)
		}
		s.readers = append(s.readers, newColumnReader(&t.leaves[c], &s.shared.page))
	}
	return s, nil
}

// A scanner reads row group after row group; no batch spans two.
type scanner struct {
	table     *Table
	readers   []*columnReader
	shared    *scanBuffers
	group     int   // the next one
	left      int64 // rows in the current one
	batchRows int64
	batch     codec.Batch
}

func (s *scanner) Next() (*codec.Batch, error) {
	if s.left == 0 {
		if s.group == len(s.table.groups) {
			return nil, io.EOF
		}
		if err := s.startGroup(); err != nil {
			return nil, err
		}
	}
	s.batch.Rows = int(min(s.left, s.batchRows))
	s.left -= int64(s.batch.Rows)
	for i, r := range s.readers {
		if err := r.read(s.batch.Rows, s.left == 0); err != nil {
			return nil, s.locate(r, err)
		}
		s.batch.Vectors[i] = r.vector
	}
	return &s.batch, nil
}

func (s *scanner) startGroup() error {
	group := &s.table.groups[s.group]
	s.group, s.left, s.batchRows = s.group+1, group.int(groupRows), codec.BatchRows
	for _, r := range s.readers {
		chunk := &group.list(groupColumns)[r.leaf.chunk]
		if err := r.start(s.table, chunk); err != nil {
			return s.locate(r, err)
		}
		meta := chunk.field(chunkMeta)
		rowBytes := max(1, meta.int(metaSize)/s.left, 8*(meta.int(metaValues)/s.left))
		s.batchRows = max(1, min(s.batchRows, batchBytes/rowBytes))
	}
	return nil
}

func (s *scanner) locate(r *columnReader, err error) error {
	if r.pages.readErr != nil {
		return r.pages.readErr
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("column %q: %w", r.leaf.Name, err)
	}
	return damaged("column %q, row group %d: %w", r.leaf.Name, s.group-1, err)
}

func (s *scanner) Close() {
	for _, r := range s.readers {
		r.release()
	}
	if s.shared != nil {
		sharedBuffers.Put(s.shared)
	}
	s.readers, s.shared = nil, nil
}
