package align

import (
	"io"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/codec/parquet"
	"github.com/mixseg/mixseg/schemas"
)

// tableWriters are the writers of one table for all of a job's inputs. One is open at a time.
type tableWriters struct {
	inputs  int
	open    func(input int) (codec.Writer, error) // nil if the table is not wanted there
	next    int
	current codec.Writer
}

// at finishes the tables of all earlier inputs, with rows or without, and returns this one's writer.
func (t *tableWriters) at(input int) (_ codec.Writer, err error) {
	for ; t.next <= input && err == nil; t.next++ {
		if t.current != nil {
			err, t.current = t.current.Close(), nil
		}
		if err == nil && t.next < t.inputs {
			t.current, err = t.open(t.next)
		}
	}
	return t.current, err
}

func (t *tableWriters) write(input int, batch *codec.Batch) error {
	w, err := t.at(input)
	if w == nil || err != nil {
		return err
	}
	return w.Write(batch)
}

func (r *run) openTables() {
	writers := func(table string, pick func(*Output) io.Writer) tableWriters {
		return tableWriters{inputs: len(r.Inputs), open: func(i int) (codec.Writer, error) {
			if output := r.Inputs[i].Output; output != nil && pick(output) != nil {
				return r.Inputs[i].create(pick(output), table, r.columns(table, r.sequences.Layouts[i]))
			}
			return nil, nil
		}}
	}
	r.alignments = writers(schemas.Alignments, func(o *Output) io.Writer { return o.Alignments })
	r.segments = writers(schemas.Segments, func(o *Output) io.Writer { return o.Segments })
	r.diagnostics = writers(schemas.Diagnostics, func(o *Output) io.Writer { return o.Diagnostics })
	r.placer = placer{index: &r.sequences.Index, write: r.writeAlignments}
}

func (in Input) create(w io.Writer, table string, columns []codec.Column) (codec.Writer, error) {
	switch {
	case table == schemas.Alignments && in.Shard != nil:
		return in.Table.(*parquet.Table).Groups(in.Shard.From, in.Shard.To).NewPart(w, columns), nil
	case table == schemas.Alignments:
		return format.Extend(w, in.Table, columns)
	}
	// What turns positions into times travels with them.
	metadata := map[string]string{}
	for _, key := range []string{schemas.RecipeKey, schemas.StepSecondsKey} {
		if value, ok := in.Table.Metadata()[key]; ok {
			metadata[key] = value
		}
	}
	return parquet.NewWriter(w, columns, metadata), nil
}

// writeAlignments writes those of some adjacent rows that the job owns.
func (r *run) writeAlignments(rows *alignmentRows, first int64) error {
	end := first + int64(rows.count)
	for i := max(0, r.alignments.next-1); i < len(r.owned) && r.owned[i].from < end; i++ {
		if from, to := max(first, r.owned[i].from), min(end, r.owned[i].to); from < to {
			if err := r.alignments.write(i, rows.batch(r.Aligner, int(from-first), int(to-first))); err != nil {
				return err
			}
		}
	}
	return nil
}
