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
	track        *Track
	columns      []codec.Column
	id, position int
	step         float64 // the track's units in one position
	background   int32
	out          codec.Vector
	covered      bool
	counts       []int64 // by code
}

// Join prepares to label a table. A track of times needs a table that records how long a row lasts.
func (t *Track) Join(table codec.Table) (j *Joiner, err error) {
	j = &Joiner{track: t, columns: table.Columns(), step: 1, background: int32(slices.Index(t.names.Values, t.options.Background))}
	j.out.Dictionary, j.counts = &t.names, make([]int64, len(t.names.Values))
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

// Covered reports whether any row so far lies in one of the track's intervals.
func (j *Joiner) Covered() bool { return j.covered }

// Counts returns the rows so far with each label.
func (j *Joiner) Counts() map[string]int64 {
	counts := map[string]int64{}
	for code, n := range j.counts {
		if n > 0 {
			counts[j.track.names.Values[code]] = n
		}
	}
	return counts
}

// label appends the labels of some positions of one sequence.
func (j *Joiner) label(intervals []interval, positions []int64) {
	for len(positions) > 0 {
		middle := func(i int) float64 { return (float64(positions[i]) + 0.5) * j.step }
		current, covered := find(intervals, middle(0))
		if !covered {
			current.code = j.background
		}
		n := 1
		for n < len(positions) && middle(n) >= current.from && middle(n) < current.to {
			n++
		}
		if current.code != unknown {
			j.counts[current.code] += int64(n)
		}
		j.out.Codes, j.covered, positions = codec.Repeat(j.out.Codes, current.code, n), j.covered || covered, positions[n:]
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
