package format_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/codectest"
	"github.com/mixseg/mixseg/codec/format"
)

var writable = []string{"t.parquet", "t.arrow", "t.arrows"}

func openBytes(name string, data []byte) (codec.Table, error) {
	return format.Open(bytes.NewReader(data), int64(len(data)), codec.OpenOptions{Name: name})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeRandom(t testing.TB, rng *rand.Rand, name string, rows int) ([]byte, *codec.Batch) {
	t.Helper()
	var file bytes.Buffer
	columns := codectest.EveryColumn("c")
	batch := codectest.RandomBatch(rng, columns, rows)
	w := must(format.NewWriter(&file, name, columns, map[string]string{"key": "value"}))
	if err := codectest.WriteInPieces(rng, w, batch); err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), batch
}

func extendRandom(rng *rand.Rand, w io.Writer, table codec.Table) (*codec.Batch, error) {
	added := codectest.EveryColumn("added")
	out, err := format.Extend(w, table, added)
	if err != nil {
		return nil, err
	}
	batch := codectest.RandomBatch(rng, added, int(table.Rows()))
	return batch, codectest.WriteInPieces(rng, out, batch)
}

func TestWrittenAndExtendedTablesReadBack(t *testing.T) {
	for _, name := range writable {
		t.Run(name, func(t *testing.T) {
			for seed, rows := range []int{0, 1, 2, 7, 9, 64, 130, 257, 1000, 1000, 3000, 3000, 8193, 70_000} {
				rng := rand.New(rand.NewPCG(uint64(seed), 1))
				data, batch := writeRandom(t, rng, name, rows)
				var longer bytes.Buffer
				added := must(extendRandom(rng, &longer, must(openBytes(name, data))))
				table := must(openBytes(name, longer.Bytes()))
				if table.Rows() != int64(rows) || table.Metadata()["key"] != "value" {
					t.Fatalf("%d rows and metadata %v, want %d rows", table.Rows(), table.Metadata(), rows)
				}
				batch.Vectors = append(batch.Vectors, added.Vectors...)
				codectest.Same(t, table, append(codectest.EveryColumn("c"), codectest.EveryColumn("added")...), batch)
			}
		})
	}
}

func TestAListMaySpanPages(t *testing.T) {
	const long = 2<<20 + 5
	columns := []codec.Column{{Name: "x", Type: codec.Int32, List: true}}
	v := codec.Vector{Ints: make([]int64, long+3), Ends: []int{2, long + 2, long + 3}}
	for i := range v.Ints {
		v.Ints[i] = int64(i / 1000)
	}
	var file bytes.Buffer
	w, batch := must(format.NewWriter(&file, "t.parquet", columns, nil)), &codec.Batch{Rows: 3, Vectors: []codec.Vector{v}}
	if err := errors.Join(w.Write(batch), w.Close()); err != nil {
		t.Fatal(err)
	}
	codectest.Same(t, must(openBytes("t.parquet", file.Bytes())), columns, batch)
}

func TestOtherFormatsAreExtendedAsParquet(t *testing.T) {
	var out bytes.Buffer
	added := []codec.Column{{Name: "n", Type: codec.Int64}}
	w := must(format.Extend(&out, must(openBytes("t.fa", []byte(">a\nACG\n>b\nT\n"))), added))
	batch := &codec.Batch{Rows: 4, Vectors: []codec.Vector{{Ints: []int64{5, 6, 7, 8}}}}
	if err := codectest.WriteInPieces(rand.New(rand.NewPCG(1, 1)), w, batch); err != nil {
		t.Fatal(err)
	}
	rows := must(codectest.Rows(must(openBytes("t.parquet", out.Bytes()))))
	if got, want := fmt.Sprint(rows), "[[a 0 A 5] [a 1 C 6] [a 2 G 7] [b 0 T 8]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestExtendingNeedsExactlyTheTablesRows(t *testing.T) {
	for _, name := range append(writable, "t.fa") {
		data := []byte(">a\nACGTACGTAC\n")
		if name != "t.fa" {
			data, _ = writeRandom(t, rand.New(rand.NewPCG(1, 2)), name, 10)
		}
		for _, rows := range []int{9, 11} {
			w := must(format.Extend(io.Discard, must(openBytes(name, data)), []codec.Column{{Name: "n", Type: codec.Int64}}))
			if w.Write(&codec.Batch{Rows: rows, Vectors: []codec.Vector{{Ints: make([]int64, rows)}}}) == nil && w.Close() == nil {
				t.Errorf("%s: %d rows were added to 10", name, rows)
			}
		}
	}
}

// A worker tells a full disk or a lost connection from a damaged file by the error's chain.
func TestStorageFaultsKeepTheirCause(t *testing.T) {
	for _, name := range writable {
		rng := rand.New(rand.NewPCG(3, 3))
		data, _ := writeRandom(t, rng, name, 3000)
		for _, room := range []int{0, len(data) / 2, len(data) + 100} {
			if _, err := extendRandom(rng, &codectest.FailingWriter{Room: room}, must(openBytes(name, data))); !errors.Is(err, codectest.ErrDisk) {
				t.Errorf("%s, with room for %d bytes: %v", name, room, err)
			}
		}
		for reads := 0; ; reads++ {
			r := &codectest.FailingReader{Data: data, Reads: reads}
			table, err := format.Open(r, int64(len(data)), codec.OpenOptions{Name: name})
			if err == nil {
				_, err = codectest.Drain(table)
			}
			if r.Reads >= 0 && err == nil {
				break
			}
			if !errors.Is(err, codectest.ErrDisk) {
				t.Fatalf("%s, after %d reads: %v", name, reads, err)
			}
		}
	}
}

func TestFilesCutShortAreRefused(t *testing.T) {
	for _, name := range writable {
		data, _ := writeRandom(t, rand.New(rand.NewPCG(4, 4)), name, 100)
		for _, size := range []int{0, 3, 11, 100, len(data) / 2, len(data) - 9} {
			if _, err := openBytes(name, data[:size]); err == nil {
				t.Errorf("%s opens with %d of its %d bytes", name, size, len(data))
			}
		}
	}
}

// survive reads and extends a file that may be damaged. Whatever is read must be whole.
func survive(t *testing.T, name string, data []byte) {
	table, err := openBytes(name, data)
	if err != nil || table.Rows() > 1e5 {
		return
	}
	cells, err := codectest.Cells(table)
	for column, values := range cells {
		if err == nil && int64(len(values))%table.Rows() != 0 { // a damaged name may repeat another
			t.Fatalf("column %q has %d of %d rows", column, len(values), table.Rows())
		}
	}
	if w, err := format.Extend(io.Discard, table, []codec.Column{{Name: "n", Type: codec.Int64}}); err == nil {
		_ = w.Write(&codec.Batch{Rows: int(table.Rows()), Vectors: []codec.Vector{{Ints: make([]int64, table.Rows())}}})
		_ = w.Close()
	}
}

func damage(t *testing.T, rng *rand.Rand, name string, data []byte, trials int) {
	for range trials {
		broken := bytes.Clone(data)
		for range 1 + rng.IntN(3) {
			broken[rng.IntN(len(broken))] = []byte{0, 0x7f, 0xff, byte(rng.Uint32())}[rng.IntN(4)]
		}
		survive(t, name, broken)
	}
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, name := range writable {
		data, _ := writeRandom(t, rng, name, 20)
		damage(t, rng, name, data, 1500)
	}
}

func FuzzParquet(f *testing.F) { fuzz(f, "t.parquet") }
func FuzzArrow(f *testing.F)   { fuzz(f, "t.arrow", "t.arrows") }

func fuzz(f *testing.F, names ...string) {
	for _, name := range names {
		data, _ := writeRandom(f, rand.New(rand.NewPCG(6, 6)), name, 5)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { survive(t, names[0], data) })
}
