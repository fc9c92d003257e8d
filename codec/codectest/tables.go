package codectest

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mixseg/mixseg/codec"
)

// Cell returns one row of a vector as text: a list as [a b c], and a null as Null.
func Cell(c codec.Column, v *codec.Vector, row int) string {
	value := func(i int) string {
		if v.IsNull(i) {
			return Null
		}
		return c.Format(v, i)
	}
	switch {
	case !c.List:
		return value(row)
	case v.IsNullList(row):
		return Null
	}
	var values []string
	for i, end := v.Span(row); i < end; i++ {
		values = append(values, value(i))
	}
	return "[" + strings.Join(values, " ") + "]"
}

// Cells returns the cells of every column that can be read, by its name.
func Cells(table codec.Table) (map[string][]string, error) {
	var readable []int
	for i, c := range table.Columns() {
		if c.Type != codec.Other {
			readable = append(readable, i)
		}
	}
	cells := map[string][]string{}
	err := codec.Each(table, readable, func(batch *codec.Batch) error {
		for i, index := range readable {
			c := table.Columns()[index]
			for row := range batch.Rows {
				cells[c.Name] = append(cells[c.Name], Cell(c, &batch.Vectors[i], row))
			}
		}
		return nil
	})
	return cells, err
}

// EveryColumn has a flat column and a list column of each type that can be written.
func EveryColumn(prefix string) (columns []codec.Column) {
	for i, c := range []codec.Column{
		{Type: codec.Float64}, {Type: codec.Float32}, {Type: codec.Int64}, {Type: codec.Int32}, {Type: codec.Bool},
		{Type: codec.Date}, {Type: codec.Timestamp, Unit: time.Microsecond, UTC: true},
		{Type: codec.Text}, {Type: codec.Text, Categorical: true},
	} {
		c.Name = prefix + strconv.Itoa(i)
		columns = append(columns, c)
		c.Name, c.List = c.Name+"s", true
		columns = append(columns, c)
	}
	return columns
}

// RandomBatch draws rows. Each column has runs, steps or noise, and few nulls, many or none.
func RandomBatch(rng *rand.Rand, columns []codec.Column, rows int) *codec.Batch {
	batch := &codec.Batch{Rows: rows, Vectors: make([]codec.Vector, len(columns))}
	for i, c := range columns {
		v, n := &batch.Vectors[i], rows
		nulls := []float64{0, 0, 0.01, 0.5, 1}[rng.IntN(5)]
		if c.List {
			n = 0
			for range rows {
				null := rng.Float64() < nulls/2
				if !null {
					n += rng.IntN(4)
				}
				v.Ends, v.NullLists = append(v.Ends, n), append(v.NullLists, null)
			}
		}
		v.Dictionary = &codec.Dictionary{}
		for entry := range 1 + rng.IntN(300) {
			v.Dictionary.Values = append(v.Dictionary.Values, strconv.Itoa(entry*7919%1000)+"é")
		}
		change, step, bits := []float64{0.001, 0.1, 1}[rng.IntN(3)], int64(rng.IntN(2)), 1+rng.IntN(64)
		for x := int64(0); n > 0; n-- {
			if x += step; rng.Float64() < change {
				x = int64(rng.Uint64()) >> (64 - bits)
			}
			if appendValue(v, c.Type, x); nulls > 0 {
				v.Null = append(v.Null, rng.Float64() < nulls)
			}
		}
	}
	return batch
}

func appendValue(v *codec.Vector, t codec.Type, x int64) {
	switch t {
	case codec.Float64:
		v.Floats = append(v.Floats, float64(x)/7)
	case codec.Float32:
		v.Floats = append(v.Floats, float64(float32(x)/7))
	case codec.Int64:
		v.Ints = append(v.Ints, x)
	case codec.Int32, codec.Timestamp:
		v.Ints = append(v.Ints, int64(int32(x)))
	case codec.Date:
		v.Ints = append(v.Ints, x%math.MaxInt16)
	case codec.Bool:
		v.Ints = append(v.Ints, x&1)
	default:
		v.Codes = append(v.Codes, int32(uint64(x)%uint64(len(v.Dictionary.Values))))
	}
}

// WriteInPieces writes a batch in pieces of random sizes, and closes the writer.
func WriteInPieces(rng *rand.Rand, w codec.Writer, batch *codec.Batch) error {
	for from := 0; from < batch.Rows; {
		piece := codec.Batch{Rows: 1 + rng.IntN(batch.Rows-from)}
		for i := range batch.Vectors {
			piece.Vectors = append(piece.Vectors, batch.Vectors[i].Slice(from, from+piece.Rows))
		}
		if err := w.Write(&piece); err != nil {
			return err
		}
		from += piece.Rows
	}
	return w.Close()
}

// Same fails the test unless a table has the batch's cells in these columns.
func Same(t testing.TB, table codec.Table, columns []codec.Column, batch *codec.Batch) {
	t.Helper()
	cells, err := Cells(table)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range columns {
		if len(cells[c.Name]) != batch.Rows {
			t.Fatalf("column %s has %d rows, want %d", c.Name, len(cells[c.Name]), batch.Rows)
		}
		for row, got := range cells[c.Name] {
			if want := Cell(c, &batch.Vectors[i], row); got != want {
				t.Fatalf("column %s, row %d is %s, want %s", c.Name, row, got, want)
			}
		}
	}
}

// ErrDisk is the error of a FailingWriter and of a FailingReader.
var ErrDisk = errors.New("the disk failed")

// A FailingWriter takes Room bytes and then fails.
type FailingWriter struct{ Room int }

func (w *FailingWriter) Write(b []byte) (int, error) {
	if w.Room -= len(b); w.Room < 0 {
		return 0, ErrDisk
	}
	return len(b), nil
}

// A FailingReader serves Reads reads of Data and then fails.
type FailingReader struct {
	Data  []byte
	Reads int
}

// ReadAt implements io.ReaderAt.
func (r *FailingReader) ReadAt(b []byte, offset int64) (int, error) {
	if r.Reads--; r.Reads < 0 {
		return 0, ErrDisk
	}
	return bytes.NewReader(r.Data).ReadAt(b, offset)
}
