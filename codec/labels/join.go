package labels

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
)

// A Joiner labels the rows of one table. A row takes the label at its middle: the middle of its epoch,
// or its base.
type Joiner struct {
	// Covered counts the rows so far that lie in one of the track's intervals.
	Covered int64

	track        *Track
	columns      []codec.Column
	id, position int
	step         float64 // the track's units in one position
	background   int32
	out          codec.Vector
}

// Join prepares to label a table. A track of times needs a table that records how long a row lasts.
func (t *Track) Join(table codec.Table) (j *Joiner, err error) {
	j = &Joiner{track: t, columns: table.Columns(), step: 1, background: int32(slices.Index(t.names.Values, t.options.Background))}
	j.out.Dictionary = &t.names
	if t.timed {
		if j.step, err = strconv.ParseFloat(table.Metadata()[schemas.StepSecondsKey], 64); err != nil {
			return nil, errors.New("the labels are times, and this input does not say how long a row lasts; they join EDF and BDF recordings")
		}
	} else if j.id, err = codec.Find(j.columns, schemas.IDColumn); err != nil {
		return nil, fmt.Errorf("BED labels are joined by sequence_id and position: %w", err)
	}
	if j.position, err = codec.Find(j.columns, schemas.OrderColumn); err != nil {
		return nil, fmt.Errorf("labels are joined by position: %w", err)
	}
	if c := j.columns[j.position]; c.List || c.Type != codec.Int64 && c.Type != codec.Int32 {
		return nil, fmt.Errorf("labels are joined by position, and column %q does not hold whole numbers", c.Name)
	}
	return j, nil
}

// Labels returns the labels of a batch that has all the table's columns. They are valid until the next call.
func (j *Joiner) Labels(batch *codec.Batch) (codec.Vector, error) {
	j.out.Reset()
	ids, positions := &batch.Vectors[j.id], &batch.Vectors[j.position]
	for from := 0; from < batch.Rows; {
		id, to := "", batch.Rows
		if !j.track.timed {
			id, to = j.columns[j.id].Format(ids, from), from+1
			if len(ids.Codes) > 0 && len(ids.Null) == 0 {
				to = from + codec.RunLength(ids.Codes[from:])
			}
		}
		intervals, err := j.track.of(id)
		if err != nil {
			return j.out, err
		}
		j.label(intervals, positions.Ints[from:to])
		from = to
	}
	if len(positions.Null) > 0 || slices.Contains(j.out.Codes, unknown) {
		for row, code := range j.out.Codes {
			j.out.Null = append(j.out.Null, code == unknown || positions.IsNull(row))
			j.out.Codes[row] = max(code, 0)
		}
	}
	return j.out, nil
}

// label appends the labels of some positions of one sequence.
func (j *Joiner) label(intervals []interval, positions []int64) {
	var current interval
	var covered bool
	for _, position := range positions {
		if x := (float64(position) + 0.5) * j.step; x < current.from || x >= current.to {
			if current, covered = find(intervals, x); !covered {
				current.code = j.background
			}
		}
		if covered {
			j.Covered++
		}
		j.out.Codes = append(j.out.Codes, current.code)
	}
}

// of returns a sequence's intervals. A sequence may well have none, but not for want of a "chr".
func (t *Track) of(id string) ([]interval, error) {
	intervals, ok := t.intervals[id]
	if !ok {
		for _, other := range []string{"chr" + id, strings.TrimPrefix(id, "chr")} {
			if _, ok := t.intervals[other]; ok {
				return nil, fmt.Errorf("the sequence %q is %q in the BED file; use the same names in both", id, other)
			}
		}
	}
	return intervals, nil
}
