package align

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/parquet"
	"github.com/mixseg/mixseg/schemas"
)

// A Shard is a part of a Parquet file that one job can do alone.
type Shard struct {
	// From and To bound the row groups whose alignments it writes, which have Rows rows.
	From int   `json:"from"`
	To   int   `json:"to"`
	Rows int64 `json:"rows"`
	// ReadFrom and ReadTo bound the row groups that hold all the sequences with rows in those.
	// A sequence that crosses a cut is decoded on both sides of it.
	ReadFrom int `json:"read_from"`
	ReadTo   int `json:"read_to"`
}

var errShard = errors.New("the file does not have the row groups that were planned for; was it changed?")

// Shards cuts a source into parts of about this many rows. It returns nil for one that is small,
// is not Parquet, or has sequences so long or so scattered that much work would be done twice.
func (a *Aligner) Shards(ctx context.Context, source codec.Source, rows int64) ([]Shard, error) {
	file, ok := source.Table.(*parquet.Table)
	if !ok || file.Rows() < 2*rows {
		return nil, nil
	}
	var shards []Shard
	var owned []span
	var ends []int64 // of the row groups
	var row int64
	for i, n := range file.GroupRows() {
		if i == 0 || shards[len(shards)-1].Rows >= rows {
			shards, owned = append(shards, Shard{From: i}), append(owned, span{from: row})
		}
		last := len(shards) - 1
		row += n
		shards[last].To, shards[last].Rows, owned[last].to, ends = i+1, shards[last].Rows+n, row, append(ends, row)
	}
	if len(shards) < 2 {
		return nil, nil
	}
	sequences, err := codec.NewSequences(ctx, []codec.Source{source}, a.request)
	if err != nil {
		return nil, err
	}
	defer sequences.Close()
	needed := slices.Clone(owned)
	overlaps(sequences.Runs, owned, func(i int, entry int32) {
		e := &sequences.Entries[entry]
		needed[i] = span{min(needed[i].from, e.First), max(needed[i].to, e.End)}
	})
	var read int64
	for i, s := range needed {
		first, _ := slices.BinarySearch(ends, s.from+1)
		last, _ := slices.BinarySearch(ends, s.to)
		shards[i].ReadFrom, shards[i].ReadTo, read = first, last+1, read+s.to-s.from
	}
	if sequences.Entries[0].Anonymous || read > row+row/4 {
		return nil, nil
	}
	return shards, nil
}

// Narrow returns the row groups of a file that are read for the shard, and the first of their rows that is its own.
func (s *Shard) Narrow(table codec.Table) (read codec.Table, first int64, err error) {
	file, ok := table.(*parquet.Table)
	if !ok || !slices.IsSorted([]int{0, s.ReadFrom, s.From, s.To, s.ReadTo, len(file.GroupRows())}) ||
		file.Groups(s.From, s.To).Rows() != s.Rows {
		return nil, 0, errShard
	}
	return file.Groups(s.ReadFrom, s.ReadTo), file.Groups(s.ReadFrom, s.From).Rows(), nil
}

// Assemble writes one table of a sharded input from the parts that its shards wrote, in order.
// It copies their bytes and decodes nothing.
func (a *Aligner) Assemble(w io.Writer, table string, input codec.Table, parts []codec.Table) error {
	var files []*parquet.Table
	for _, t := range append([]codec.Table{input}, parts...) {
		file, ok := t.(*parquet.Table)
		if !ok || len(parts) == 0 {
			return errShard
		}
		files = append(files, file)
	}
	if table != schemas.Alignments {
		return parquet.Concat(w, files[1:])
	}
	lists := slices.ContainsFunc(parts[0].Columns(), func(c codec.Column) bool { return c.List })
	return files[0].Join(w, a.columns(table, &codec.Layout{Lists: lists}), files[1:])
}
