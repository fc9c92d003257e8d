// Package codectest has what the tests of every format need.
package codectest

import (
	"bytes"
	"compress/gzip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mixseg/mixseg/codec"
)

// Corpus returns the path of a file in the folder that MIXSEG_CORPUS names, and skips the test without one.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(setting(t, "MIXSEG_CORPUS"), name)
}

// Python runs the interpreter that MIXSEG_PYTHON names and returns its output. It skips the test without one.
func Python(t testing.TB, args ...string) []byte {
	t.Helper()
	command := exec.CommandContext(t.Context(), setting(t, "MIXSEG_PYTHON"), args...)
	command.Stderr = t.Output()
	out, err := command.Output()
	if err != nil {
		t.Fatalf("python: %v", err)
	}
	return out
}

func setting(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skip(name + " is not set")
	}
	return value
}

// ReadFile returns a file's bytes.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Gzip compresses text.
func Gzip(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

// Null is what Rows gives for a null.
const Null = "∅"

// Rows returns every cell of a table without list columns, as text.
func Rows(table codec.Table) (rows [][]string, err error) {
	err = codec.Each(table, codec.AllColumns(table), func(batch *codec.Batch) error {
		for i := range batch.Rows {
			row := make([]string, len(batch.Vectors))
			for c, column := range table.Columns() {
				if row[c] = column.Format(&batch.Vectors[c], i); batch.Vectors[c].IsNull(i) {
					row[c] = Null
				}
			}
			rows = append(rows, row)
		}
		return nil
	})
	return rows, err
}

// Numbers returns a numeric column, with NaN for null.
func Numbers(table codec.Table, name string) (values []float64, err error) {
	column, err := codec.Find(table.Columns(), name)
	if err != nil {
		return nil, err
	}
	err = codec.Each(table, []int{column}, func(batch *codec.Batch) error {
		for i := range batch.Rows {
			values = append(values, table.Columns()[column].Number(&batch.Vectors[0], i))
		}
		return nil
	})
	return values, err
}

// Drain scans all of a table's columns and returns the number of rows.
func Drain(table codec.Table) (rows int64, err error) {
	err = codec.Each(table, codec.AllColumns(table), func(batch *codec.Batch) error {
		rows += int64(batch.Rows)
		return nil
	})
	return rows, err
}
