package edf

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
)

// MaxGapRows limits the rows that the gaps of a discontinuous recording add to its table.
const MaxGapRows = 1 << 25

// A table is a recording seen through a recipe: sequence_id, position, and the recipe's columns.
type table struct {
	file     *File
	id       *codec.Dictionary
	columns  []codec.Column
	metadata map[string]string
	rows     int
	// batch is the rows in a batch. newSource returns one scan's source of the recipe's columns.
	batch     int
	newSource func(columns []int) source
}

// A source returns some of a recipe's columns for n rows, valid until its next call. NaN is missing.
type source func(first, n int) ([][]float64, error)

// OpenTable opens a recording as one sequence, named after its file, with the columns of options.Recipe
// or else of the default recipe. Position counts epochs, or raw samples, from the first sample. Time
// that was not recorded has rows of nulls, and a last incomplete epoch has no row.
func OpenTable(r io.ReaderAt, size int64, options codec.OpenOptions) (codec.Table, error) {
	f, err := Open(r, size)
	if err != nil {
		return nil, err
	}
	recipe, signals, err := f.resolve(options.Recipe)
	if err != nil {
		return nil, err
	}
	if err := f.findRuns(); err != nil {
		return nil, err
	}
	step := recipe.EpochSeconds
	if recipe.Raw {
		step = 1 / recipe.SampleRate
	}
	if gaps := f.seconds() - float64(f.records)*f.recordSeconds; gaps/step > MaxGapRows {
		return nil, fmt.Errorf("its gaps last %.0f s, more than the limit of %d rows; split the recording", gaps, MaxGapRows)
	}
	stored, err := json.Marshal(recipe)
	if err != nil {
		return nil, err
	}
	// A relative path stays whole, which tells 01/night.edf from 02/night.edf.
	name := options.Name
	if !filepath.IsLocal(name) || strings.Contains(name, "://") {
		name = filepath.Base(name)
	}
	t := &table{
		file:     f,
		id:       &codec.Dictionary{Values: []string{strings.TrimSuffix(name, filepath.Ext(name))}},
		columns:  []codec.Column{{Name: schemas.IDColumn, Type: codec.Text}, {Name: schemas.OrderColumn, Type: codec.Int64}},
		metadata: map[string]string{schemas.RecipeKey: string(stored), schemas.StepSecondsKey: strconv.FormatFloat(step, 'g', -1, 64)},
		rows:     count(min(f.seconds()/step, 1<<53)),
	}
	for _, name := range recipe.Columns() {
		t.columns = append(t.columns, codec.Column{Name: name, Type: codec.Float64})
	}
	if t.rows == 0 {
		return nil, fmt.Errorf("the recording lasts %g s, less than one epoch of %g s; choose a shorter --epoch", f.seconds(), step)
	}
	if recipe.Raw {
		t.batch, t.newSource = codec.BatchRows, func(columns []int) source { return f.rawSource(signals, columns) }
		return t, nil
	}
	powers, err := newPowers(f.clone(), recipe, signals, t.rows)
	if err != nil {
		return nil, err
	}
	t.batch, t.newSource = epochsPerBatch, powers.source
	return t, nil
}

// rawSource reads the samples of some signals, through a buffer of its own.
func (f *File) rawSource(signals []Signal, columns []int) source {
	own := f.clone()
	windows, values := make([]window, len(columns)), make([][]float64, len(columns))
	return func(first, n int) ([][]float64, error) {
		for i, column := range columns {
			values[i], _ = codec.Extend(values[i][:0], n)
			windows[i] = window{signals[column], first, values[i]}
		}
		return values, own.read(windows)
	}
}

func (t *table) Columns() []codec.Column     { return t.columns }
func (t *table) Metadata() map[string]string { return t.metadata }
func (t *table) Rows() int64                 { return int64(t.rows) }

// Start returns the time of position 0; see [File.Start].
func (t *table) Start() (time.Time, error) { return t.file.clone().Start() }

func (t *table) Scan(columns []int) (codec.Scanner, error) {
	s := &scanner{table: t, scanned: columns, out: codec.Batch{Vectors: make([]codec.Vector, len(columns))}}
	var computed []int
	for _, column := range columns {
		if column >= 2 {
			computed = append(computed, column-2)
		}
	}
	if len(computed) > 0 {
		s.source = t.newSource(computed)
	}
	return s, nil
}

type scanner struct {
	*table
	scanned []int
	source  source // nil when only the id and the position are scanned
	next    int
	out     codec.Batch
}

func (s *scanner) Next() (_ *codec.Batch, err error) {
	n := min(s.batch, s.rows-s.next)
	if n == 0 {
		return nil, io.EOF
	}
	var values [][]float64
	if s.source != nil {
		if values, err = s.source(s.next, n); err != nil {
			return nil, err
		}
	}
	for i, column := range s.scanned {
		v := &s.out.Vectors[i]
		v.Reset()
		switch column {
		case 0:
			v.Codes, v.Dictionary = codec.Repeat(v.Codes, 0, n), s.id
		case 1:
			for row := range n {
				v.Ints = append(v.Ints, int64(s.next+row))
			}
		default:
			v.Floats, values = values[0], values[1:]
			markNulls(v)
		}
	}
	s.next, s.out.Rows = s.next+n, n
	return &s.out, nil
}

func (s *scanner) Close() {}

// markNulls makes the NaNs of a vector null.
func markNulls(v *codec.Vector) {
	for i, x := range v.Floats {
		if math.IsNaN(x) {
			if len(v.Null) == 0 {
				v.Null = codec.Repeat(v.Null, false, len(v.Floats))
			}
			v.Null[i] = true
		}
	}
}
