package align

import (
	"math"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
)

// The columns of the diagnostics table. Those after colChosen are null for a failed sequence.
const (
	colSource = iota
	colID
	colLength
	colStatus
	colMessage
	colAlpha
	colChosen
	colLogLikelihood
	colLogPath
	colLogPointwise
	colObjective
	colUpperBound
	colGap
	colOptimal
	colExpectedAccuracy
	colSegments
	colIterations
	colOffset
	colComponent
	colComponentPosterior
	colComponentLogLikelihood
	colComponentLogJoint
	diagnosticColumnCount
)

var diagnosticColumns = []codec.Column{
	colSource:                 {Name: "source", Type: codec.Text},
	colID:                     {Name: schemas.IDColumn, Type: codec.Text},
	colLength:                 {Name: "length", Type: codec.Int64},
	colStatus:                 {Name: "status", Type: codec.Text},
	colMessage:                {Name: "message", Type: codec.Text},
	colAlpha:                  {Name: "alpha", Type: codec.Float64},
	colChosen:                 {Name: "chosen", Type: codec.Bool},
	colLogLikelihood:          {Name: "log_likelihood", Type: codec.Float64},
	colLogPath:                {Name: "log_path", Type: codec.Float64},
	colLogPointwise:           {Name: "log_pointwise", Type: codec.Float64},
	colObjective:              {Name: "objective", Type: codec.Float64},
	colUpperBound:             {Name: "upper_bound", Type: codec.Float64},
	colGap:                    {Name: "gap", Type: codec.Float64},
	colOptimal:                {Name: "optimal", Type: codec.Bool},
	colExpectedAccuracy:       {Name: "expected_accuracy", Type: codec.Float64},
	colSegments:               {Name: "segments", Type: codec.Int64},
	colIterations:             {Name: "iterations", Type: codec.Int64},
	colOffset:                 {Name: "offset", Type: codec.Float64, List: true},
	colComponent:              {Name: "component", Type: codec.Text},
	colComponentPosterior:     {Name: "component_posterior", Type: codec.Float64, List: true},
	colComponentLogLikelihood: {Name: "component_log_likelihood", Type: codec.Float64, List: true},
	colComponentLogJoint:      {Name: "component_log_joint", Type: codec.Float64, List: true},
}

var statuses = &codec.Dictionary{Values: []string{schemas.StatusOK, schemas.StatusImpossible, schemas.StatusInvalid}}

// Codes in statuses.
const statusOK, statusImpossible, statusInvalid = 0, 1, 2

// diagnosticRows holds some rows of the diagnostics table.
type diagnosticRows struct {
	count   int
	vectors [diagnosticColumnCount]codec.Vector
}

// add appends a row for each rung of a sequence whose id has this code.
func (d *diagnosticRows) add(id int32, result *segment.Result) {
	n := len(result.Rungs)
	d.addSequence(id, result.Length, statusOK, n)
	d.addNulls(colMessage, n)
	fill(d.floats(colLogLikelihood, n), result.LogLikelihood)
	fill(d.codes(colComponent, n), int32(result.Component))
	d.addLists(colComponentPosterior, result.ComponentPosterior, n)
	d.addLists(colComponentLogLikelihood, result.ComponentLogLikelihood, n)
	if len(result.Offset) > 0 {
		d.addLists(colOffset, result.Offset, n)
	} else {
		d.addNulls(colOffset, n)
	}

	alpha, objective, accuracy := d.floats(colAlpha, n), d.floats(colObjective, n), d.floats(colExpectedAccuracy, n)
	logPath, logPointwise := d.floats(colLogPath, n), d.floats(colLogPointwise, n)
	chosen, segments, iterations := d.ints(colChosen, n), d.ints(colSegments, n), d.ints(colIterations, n)
	for i := range result.Rungs {
		rung := &result.Rungs[i]
		alpha[i], objective[i], accuracy[i] = rung.Alpha, rung.Objective, rung.ExpectedAccuracy
		logPath[i], logPointwise[i] = rung.LogPath, rung.LogPointwise
		chosen[i], segments[i], iterations[i] = bit(i == result.Chosen), int64(rung.Segments), int64(rung.Iterations)
		d.addLists(colComponentLogJoint, rung.ComponentLogJoint, 1)
	}
	d.addBounds(result.Rungs)
	d.count += n
}

func (d *diagnosticRows) addBounds(rungs []segment.Rung) {
	n := len(rungs)
	if !rungs[0].Bounded {
		d.addNulls(colUpperBound, n)
		d.addNulls(colGap, n)
		d.addNulls(colOptimal, n)
		return
	}
	bound, gap, optimal := d.floats(colUpperBound, n), d.floats(colGap, n), d.ints(colOptimal, n)
	for i := range rungs {
		bound[i], gap[i], optimal[i] = rungs[i].UpperBound, rungs[i].Gap, bit(rungs[i].Optimal)
	}
}

// addFailed appends the one row of a failed sequence. It is chosen, so that a filter on
// that column shows every sequence.
func (d *diagnosticRows) addFailed(id int32, q *codec.Sequence, status int32, message string) {
	if d.addSequence(id, q.Length, status, 1); q.Null {
		d.vectors[colID].Null = d.markNull(d.vectors[colID].Null, 1)
	}
	messages := d.vectors[colMessage].Dictionary
	d.codes(colMessage, 1)[0], messages.Values = int32(len(messages.Values)), append(messages.Values, message)
	d.addNulls(colAlpha, 1)
	d.ints(colChosen, 1)[0] = 1
	for column := colChosen + 1; column < diagnosticColumnCount; column++ {
		if column == colLogLikelihood && status == statusImpossible {
			d.floats(column, 1)[0] = math.Inf(-1)
		} else {
			d.addNulls(column, 1)
		}
	}
	d.count++
}

func (d *diagnosticRows) addSequence(id int32, length int, status int32, n int) {
	fill(d.codes(colID, n), id)
	fill(d.ints(colLength, n), int64(length))
	fill(d.codes(colStatus, n), status)
}

func (d *diagnosticRows) floats(column, n int) (added []float64) {
	d.vectors[column].Floats, added = codec.Extend(d.vectors[column].Floats, n)
	return added
}

func (d *diagnosticRows) ints(column, n int) (added []int64) {
	d.vectors[column].Ints, added = codec.Extend(d.vectors[column].Ints, n)
	return added
}

func (d *diagnosticRows) codes(column, n int) (added []int32) {
	d.vectors[column].Codes, added = codec.Extend(d.vectors[column].Codes, n)
	return added
}

// addLists appends n rows that each hold values.
func (d *diagnosticRows) addLists(column int, values []float64, n int) {
	v := &d.vectors[column]
	floats, ends := v.Floats, v.Ends
	for range n {
		for _, x := range values { //nolint:staticcheck // For a few values, this beats a call to copy them.
			floats = append(floats, x)
		}
		ends = append(ends, len(floats))
	}
	v.Floats, v.Ends = floats, ends
}

func (d *diagnosticRows) addNulls(column, n int) {
	v := &d.vectors[column]
	switch c := &diagnosticColumns[column]; {
	case c.List:
		v.Ends, v.NullLists = codec.Repeat(v.Ends, len(v.Floats), n), d.markNull(v.NullLists, n)
		return
	case c.Type == codec.Text:
		d.codes(column, n)
	case c.Type.IsFloat():
		d.floats(column, n)
	default:
		d.ints(column, n)
	}
	v.Null = d.markNull(v.Null, n)
}

// markNull marks the next n rows. The marks end at the last null until the rows are written.
func (d *diagnosticRows) markNull(null []bool, n int) []bool {
	return codec.Repeat(codec.Repeat(null, false, d.count-len(null)), true, n)
}

// batch returns the rows, whose source column is still to be filled.
func (d *diagnosticRows) batch() *codec.Batch {
	for i := range d.vectors {
		if v := &d.vectors[i]; len(v.Null) > 0 {
			v.Null = d.markNull(v.Null, 0)
		} else if len(v.NullLists) > 0 {
			v.NullLists = d.markNull(v.NullLists, 0)
		}
	}
	return &codec.Batch{Rows: d.count, Vectors: d.vectors[:]}
}

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
