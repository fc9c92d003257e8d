package parquet

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/mixseg/mixseg/codec"
)

// A new file's row group ends at whichever of these it reaches first.
const (
	maxGroupRows  = 1 << 20
	maxGroupBytes = 32 << 20
)

// A writer writes row groups of column chunks, and then the footer that lists them.
type writer struct {
	out    *sink
	chunks []*chunkWriter
	// planned, unless nil, has the rows of each row group still to come.
	planned []int64
	rows    int64 // in the open row group
	groups  []node
	footer  func(groups []node) node
}

// NewWriter starts a Parquet file.
func NewWriter(w io.Writer, columns []codec.Column, metadata map[string]string) codec.Writer {
	out := newSink(w)
	out.write([]byte(magic))
	return newWriter(out, columns, nil, func(groups []node) node { return newFooter(columns, metadata, groups) })
}

func newWriter(out *sink, columns []codec.Column, planned []int64, footer func([]node) node) *writer {
	for len(out.chunks) < len(columns) {
		out.chunks = append(out.chunks, new(chunkWriter))
	}
	w := &writer{out: out, planned: planned, footer: footer, chunks: out.chunks[:len(columns)]}
	for i, c := range columns {
		if c.Type == codec.Other || c.Type == codec.Uint64 {
			out.err = fmt.Errorf("column %q has a type that cannot be written", c.Name)
		}
		w.chunks[i].column, w.chunks[i].direct = c, nil
		w.chunks[i].start()
	}
	// A planned row group may be huge, so its largest column goes out as it comes.
	// The others wait for the group's end, since a chunk's pages must be adjacent.
	if i := slices.IndexFunc(columns, func(c codec.Column) bool { return c.Type == codec.Float32 }); i >= 0 && planned != nil {
		w.chunks[i].direct = out
	}
	return w
}

func (w *writer) Write(batch *codec.Batch) error {
	if w.out == nil {
		return fs.ErrClosed
	}
	for done := 0; done < batch.Rows && w.out.err == nil; {
		limit := int64(maxGroupRows)
		if w.planned != nil {
			if len(w.planned) == 0 {
				return errors.New("more rows were added than the table has")
			}
			limit = w.planned[0]
		}
		n, held := int(min(int64(batch.Rows-done), limit-w.rows, 1<<16)), 0
		for i, c := range w.chunks {
			c.add(&batch.Vectors[i], done, done+n)
			held += c.held()
		}
		done, w.rows = done+n, w.rows+int64(n)
		if w.rows == limit || w.planned == nil && held >= maxGroupBytes {
			w.endGroup()
		}
	}
	return w.out.err
}

func (w *writer) endGroup() {
	for _, c := range w.chunks {
		if c.direct != nil && c.levels > 0 {
			c.endPage()
		}
	}
	var chunks []node
	w.out.nodes, chunks = codec.Extend(w.out.nodes, len(w.chunks))
	var size, stored int64
	for i, c := range w.chunks {
		c.writePages(w.out)
		chunks[i], size, stored = w.out.keep(c.describe), size+c.size, stored+c.stored
		c.start()
	}
	w.groups, w.rows = append(w.groups, record(0, list(groupColumns, kindStruct, chunks...),
		i64(groupSize, size), i64(groupRows, w.rows), i64(groupStoredSize, stored))), 0
	if w.planned != nil {
		w.planned = w.planned[1:]
	}
}

func (w *writer) Close() error {
	out := w.out
	switch {
	case out == nil:
		return fs.ErrClosed
	case out.err != nil:
		return out.err
	case len(w.planned) > 0:
		return errors.New("fewer rows were added than the table has")
	case w.rows > 0:
		w.endGroup()
	}
	w.out, w.chunks = nil, nil
	return out.finish(w.footer(w.groups))
}
