package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/codectest"
)

func write(t *testing.T, columns []codec.Column, metadata map[string]string, batch *codec.Batch) []byte {
	t.Helper()
	var file bytes.Buffer
	w := NewWriter(&file, columns, metadata)
	if err := errors.Join(w.Write(batch), w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// Files take turns with the same memory and with remembered schemas, and none may show another's.
func TestFilesOfManyShapesFollowOneAnother(t *testing.T) {
	rng, every := rand.New(rand.NewPCG(4, 1)), codectest.EveryColumn("c")
	for range 300 {
		first, rows := rng.IntN(4), []int{1, 200, 700, 12_000}[rng.IntN(4)]
		columns, added := every[first:first+3:first+3], codectest.EveryColumn("added")[:1+rng.IntN(2)]
		metadata := map[string]string{"key": fmt.Sprint(rng.IntN(2))}
		batch, more := codectest.RandomBatch(rng, columns, rows), codectest.RandomBatch(rng, added, rows)
		data := write(t, columns, metadata, batch)
		table, err := Open(bytes.NewReader(data), int64(len(data)), codec.OpenOptions{Glance: rng.IntN(2) == 0})
		if err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		w, err := table.(*Table).Extend(&out, added)
		if err := errors.Join(err, w.Write(more), w.Close()); err != nil {
			t.Fatal(err)
		}
		kept := table.Metadata()
		table.(codec.Releaser).Release()

		extended := open(t, out.Bytes())
		batch.Vectors = append(batch.Vectors, more.Vectors...)
		codectest.Same(t, extended, append(columns, added...), batch)
		if kept["key"] != metadata["key"] || extended.Metadata()["key"] != metadata["key"] {
			t.Fatalf("metadata %v became %v and %v", metadata, kept, extended.Metadata())
		}
		extended.Release()
	}
}

func TestAHugePageMustAgreeWithTheFooter(t *testing.T) {
	texts := codec.Vector{Codes: []int32{0}, Dictionary: &codec.Dictionary{Values: []string{strings.Repeat("x", 100)}}}
	data := write(t, []codec.Column{{Name: "x", Type: codec.Text}}, nil, &codec.Batch{Rows: 1, Vectors: []codec.Vector{texts}})
	header, _, err := new(parser).parse(data[len(magic):])
	if err != nil {
		t.Fatal(err)
	}
	header = header.with(i32(pageSize, maxPageSize))
	copy(data[len(magic):], header.appendTo(nil))
	if _, err := codectest.Rows(open(t, data)); err == nil || !strings.Contains(err.Error(), "whole chunk") {
		t.Errorf("got %v", err)
	}
}
