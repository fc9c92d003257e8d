package format

import (
	"errors"
	"io"
	"slices"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/parquet"
)

// Extend writes a table to w with more columns, which the returned writer takes for every row.
// Parquet and Arrow tables keep their format and their own columns untouched; others become Parquet.
func Extend(w io.Writer, table codec.Table, added []codec.Column) (codec.Writer, error) {
	if extender, ok := table.(codec.Extender); ok {
		return extender.Extend(w, added)
	}
	scanner, err := table.Scan(codec.AllColumns(table))
	if err != nil {
		return nil, err
	}
	out := parquet.NewWriter(w, slices.Concat(table.Columns(), added), table.Metadata())
	return &rewriter{scanner: scanner, out: out, input: &codec.Batch{}}, nil
}

// A rewriter reads a table again beside the columns that are added to it.
type rewriter struct {
	scanner codec.Scanner
	out     codec.Writer
	input   *codec.Batch
	used    int // rows of input already written
	joined  codec.Batch
}

func (r *rewriter) Write(added *codec.Batch) error {
	for done := 0; done < added.Rows; {
		if r.used == r.input.Rows {
			input, err := r.scanner.Next()
			if errors.Is(err, io.EOF) {
				return codec.ErrChanged
			}
			if err != nil {
				return err
			}
			r.input, r.used = input, 0
		}
		n := min(added.Rows-done, r.input.Rows-r.used)
		r.joined = codec.Batch{Rows: n, Vectors: r.joined.Vectors[:0]}
		for i := range r.input.Vectors {
			r.joined.Vectors = append(r.joined.Vectors, r.input.Vectors[i].Slice(r.used, r.used+n))
		}
		for i := range added.Vectors {
			r.joined.Vectors = append(r.joined.Vectors, added.Vectors[i].Slice(done, done+n))
		}
		if err := r.out.Write(&r.joined); err != nil {
			return err
		}
		done, r.used = done+n, r.used+n
	}
	return nil
}

func (r *rewriter) Close() error {
	defer r.scanner.Close()
	if r.used < r.input.Rows {
		return codec.ErrChanged
	}
	if _, err := r.scanner.Next(); err == nil {
		return codec.ErrChanged
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return r.out.Close()
}
