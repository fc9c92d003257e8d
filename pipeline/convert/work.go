package convert

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/labels"
	"github.com/mixseg/mixseg/codec/parquet"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/schemas"
)

// A converter does the work of one batch.
type converter struct {
	Options

	// The track of a label file that many inputs share is read once.
	sharedMutex sync.Mutex
	sharedFile  labelFile
	shared      *labels.Track
}

// Prepare returns a worker's part in a conversion; see [batch.Kind].
func Prepare(header *schemas.BatchHeader) (*batch.Work, error) {
	c := &converter{}
	if err := json.Unmarshal(header.Options, &c.Options); err != nil {
		return nil, err
	}
	return &batch.Work{Open: c.open(), Run: c.run}, nil
}

// run converts one input. Its summary counts the rows as observations, and each label's as a state's.
func (c *converter) run(ctx context.Context, task *batch.Task) (summary schemas.Summary, err error) {
	table, columns := task.Sources[0].Table, task.Sources[0].Table.Columns()
	var file labelFile
	var joiner *labels.Joiner
	if c.LabelColumn != "" {
		if err := json.Unmarshal(task.Unit.Extra, &file); err != nil {
			return summary, err
		}
		if joiner, err = c.join(ctx, task.Worker.Store, table, file); err != nil {
			return summary, err
		}
		columns = append(slices.Clone(columns), codec.Column{Name: c.LabelColumn, Type: codec.Text})
	}
	out, joined := parquet.NewWriter(task.Outputs[0][Table], columns, table.Metadata()), codec.Batch{}
	err = codec.Each(table, codec.AllColumns(table), func(rows *codec.Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		joined = codec.Batch{Rows: rows.Rows, Vectors: append(joined.Vectors[:0], rows.Vectors...)}
		if joiner != nil {
			column, err := joiner.Labels(rows)
			if err != nil {
				return err
			}
			joined.Vectors = append(joined.Vectors, column)
		}
		summary.Observations += int64(rows.Rows)
		task.Advance(int64(rows.Rows))
		return out.Write(&joined)
	})
	if err != nil {
		return summary, err
	}
	if joiner != nil {
		if !joiner.Covered() && !file.Shared {
			return summary, fmt.Errorf("no interval of %s covers any row; check that it belongs to this input, "+
				"and that their start times, or their sequences' names, agree", file.Place)
		}
		summary.States = joiner.Counts()
	}
	if padded, ok := table.(codec.Padded); ok {
		for _, id := range padded.EmptyIDs() {
			summary.Add(schemas.Summary{Failed: 1, Failures: []schemas.SequenceFailure{{
				Source: task.Sources[0].Name, SequenceID: id, Status: schemas.StatusInvalid, Message: "the record is empty, so it gives no row",
			}}})
		}
	}
	return summary, out.Close()
}
