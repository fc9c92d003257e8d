package parquet

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/arrowipc"
	"github.com/mixseg/mixseg/codec/codectest"
)

// Arrow's library reads what is written here, and gives it back as a stream of its own.
func TestArrowsLibraryAgrees(t *testing.T) {
	for seed, rows := range []int{1, 300, 9000, 20_000} {
		rng, columns := rand.New(rand.NewPCG(uint64(seed), 3)), codectest.EveryColumn("c")
		batch := codectest.RandomBatch(rng, columns, rows)
		var positions codec.Vector
		for i := range rows {
			positions.Ints = append(positions.Ints, int64(i))
		}
		columns, batch.Vectors = append(columns, codec.Column{Name: "position", Type: codec.Int64}), append(batch.Vectors, positions)
		var file, stream bytes.Buffer
		if err := codectest.WriteInPieces(rng, NewWriter(&file, columns, nil), batch); err != nil {
			t.Fatal(err)
		}
		theirs, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(file.Bytes()), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
		if err != nil {
			t.Fatal(err)
		}
		w := ipc.NewWriter(&stream, ipc.WithSchema(theirs.Schema()))
		for records := array.NewTableReader(theirs, -1); records.Next() && err == nil; {
			err = w.Write(records.Record())
		}
		if err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		table, err := arrowipc.Open(bytes.NewReader(stream.Bytes()), int64(stream.Len()), codec.OpenOptions{})
		if err != nil {
			t.Fatal(err)
		}
		codectest.Same(t, table, columns, batch)
	}
}
