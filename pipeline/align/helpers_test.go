package align_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/codectest"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline/align"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
)

// Two components over a number x, and one over a symbol s in which Z cannot occur.
var (
	numbers = mustModel(`{"version": 1, "states": ["low", "high"], "components": [
		{"name": "near", "weight": 0.5, "initial": [0.5, 0.5], "transition": [[0.8, 0.2], [0.2, 0.8]],
		 "emissions": [{"family": "gaussian", "columns": ["x"], "mean": [[0], [1]], "variance": [[1], [1]]}]},
		{"name": "far", "weight": 0.5, "initial": [0.5, 0.5], "transition": [[0.95, 0.05], [0.05, 0.95]],
		 "emissions": [{"family": "gaussian", "columns": ["x"], "mean": [[0], [2.5]], "variance": [[1], [1]]}]}]}`)
	symbols = mustModel(`{"version": 1, "states": ["a", "b"], "components": [
		{"name": "only", "weight": 1, "initial": [0.5, 0.5], "transition": [[0.6, 0.4], [0.4, 0.6]],
		 "emissions": [{"family": "categorical", "columns": ["s"], "symbols": ["A", "B", "Z"],
		                "probabilities": [[1, 0, 0], [0, 1, 0]]}]}]}`)
)

func mustModel(text string) *segment.Mixture { return must(modelfile.Parse([]byte(text))).Mixture }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(name string, data []byte) codec.Source {
	return codec.Source{Name: name, Table: must(format.Open(bytes.NewReader(data), int64(len(data)), codec.OpenOptions{Name: name}))}
}

// outputs holds what a job wrote for one input.
type outputs struct {
	name                              string
	alignments, segments, diagnostics bytes.Buffer
}

func (o *outputs) writers() *align.Output {
	return &align.Output{Alignments: &o.alignments, Segments: &o.segments, Diagnostics: &o.diagnostics}
}

func (o *outputs) file(table string) *bytes.Buffer {
	return []*bytes.Buffer{&o.alignments, &o.segments, &o.diagnostics}[slices.Index(schemas.Tables, table)]
}

func (o *outputs) table(table string) codec.Table {
	name := "t.parquet"
	if table == schemas.Alignments && format.Of(o.name) == format.Arrow {
		name = o.name
	}
	return open(name, o.file(table).Bytes()).Table
}

func (o *outputs) cells(table string) map[string][]string {
	return must(codectest.Cells(o.table(table)))
}

// expect checks columns of a table, given as names and cells in turn.
func (o *outputs) expect(t *testing.T, table string, pairs ...string) {
	t.Helper()
	cells := o.cells(table)
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if got := fmt.Sprint(cells[pairs[0]]); got != "["+pairs[1]+"]" {
			t.Errorf("%s.%s is %s, want [%s]", table, pairs[0], got, pairs[1])
		}
	}
}

// spareCores lends up to n cores, and counts how many are out and how many loans there were.
type spareCores struct {
	n          int32
	out, loans atomic.Int32
}

func (s *spareCores) borrow(int64) (func(), bool) {
	if s.out.Add(1) > s.n {
		s.out.Add(-1)
		return nil, false
	}
	s.loans.Add(1)
	return func() { s.out.Add(-1) }, true
}

func alignOne(t testing.TB, mixture *segment.Mixture, options schemas.RunOptions, source codec.Source) (*outputs, schemas.Summary) {
	t.Helper()
	out := &outputs{name: source.Name}
	summary, err := must(align.New(mixture, options)).Run(t.Context(), align.Job{Inputs: []align.Input{{Source: source, Output: out.writers()}}})
	if err != nil {
		t.Fatal(err)
	}
	return out, summary
}

// An observation is a row of a table for the model numbers.
type observation struct {
	id       int32
	position int64
	x        float64
}

func simulate(rng *rand.Rand, lengths ...int) (rows []observation) {
	for id, length := range lengths {
		level := 0.0
		for t := range length {
			if rng.IntN(10) == 0 {
				level = 2 - level
			}
			rows = append(rows, observation{int32(id), int64(t), level + rng.NormFloat64()})
		}
	}
	return rows
}

var observationColumns = []codec.Column{
	{Name: "sequence_id", Type: codec.Int64}, {Name: "position", Type: codec.Int64}, {Name: "x", Type: codec.Float64},
}

func observationBatch(rows []observation) *codec.Batch {
	v := make([]codec.Vector, 3)
	for _, r := range rows {
		v[0].Ints, v[1].Ints, v[2].Floats = append(v[0].Ints, int64(r.id)), append(v[1].Ints, r.position), append(v[2].Floats, r.x)
	}
	return &codec.Batch{Rows: len(rows), Vectors: v}
}

func save(name string, columns []codec.Column, batch *codec.Batch) codec.Source {
	var file bytes.Buffer
	w := must(format.NewWriter(&file, name, columns, nil))
	if err := codectest.WriteInPieces(rand.New(rand.NewPCG(1, 1)), w, batch); err != nil {
		panic(err)
	}
	return open(name, file.Bytes())
}

func saveObservations(name string, rows []observation) codec.Source {
	return save(name, observationColumns, observationBatch(rows))
}

// sortedRows returns the rows of some outputs' table without their source, as a sorted list.
func sortedRows(table string, all ...*outputs) (rows []string) {
	for _, o := range all {
		cells, columns := o.cells(table), o.table(table).Columns()
		for i := range cells["sequence_id"] {
			var row []byte
			for _, c := range columns {
				if c.Name != "source" {
					row = append(append(row, cells[c.Name][i]...), ' ')
				}
			}
			rows = append(rows, string(row))
		}
	}
	slices.Sort(rows)
	return rows
}

// sameTables checks that some outputs together have the rows of another.
func sameTables(t *testing.T, want *outputs, got ...*outputs) {
	t.Helper()
	for _, table := range schemas.Tables {
		a, b := sortedRows(table, want), sortedRows(table, got...)
		if len(a) == 0 || !slices.Equal(a, b) {
			t.Errorf("%s differs: %d rows, want %d", table, len(b), len(a))
		}
	}
}
