package parquet

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mixseg/mixseg/codec"
)

func randomValues(rng *rand.Rand, n int, width uint) (values []int64) {
	for len(values) < n {
		values = codec.Repeat(values, int64(rng.Uint64()>>(64-width)), min(n-len(values), 1+rng.IntN(1+rng.IntN(2)*100)))
	}
	return values
}

func TestPackingFollowsTheDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for width := uint(1); width <= 64; width++ {
		for _, n := range []int{1, 7, 8, 9, 64, 203} {
			values, want := make([]int64, n), make([]byte, (n+7)/8*int(width))
			for i := range values {
				values[i] = int64(rng.Uint64() >> (64 - width))
				for bit := range int(width) {
					at := i*int(width) + bit
					want[at/8] |= byte(values[i]>>bit&1) << (at % 8)
				}
			}
			dirty := func() []byte { return bytes.Repeat([]byte{0xff}, 2000)[:0] }
			if !bytes.Equal(pack(dirty(), values, width), want) ||
				width <= 8 && !bytes.Equal(pack(dirty(), codec.Convert[uint8](nil, values), width), want) ||
				width <= 16 && !bytes.Equal(pack(dirty(), codec.Convert[uint16](nil, values), width), want) {
				t.Fatalf("%d values of %d bits are packed wrongly", n, width)
			}
			first := rng.IntN(n)
			got := make([]int64, n-first)
			if unpack(got, want, width, first); !slices.Equal(got, values[first:]) {
				t.Fatalf("%d values of %d bits are unpacked wrongly from %d on", n, width, first)
			}
		}
	}
}

func TestHybridAndDeltaReadBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	for range 500 {
		width := uint(1 + rng.IntN(64))
		values := randomValues(rng, 1+rng.IntN(900), width)
		indexes := codec.Convert[int32](nil, randomValues(rng, len(values), width%31+1))
		h, d := newHybrid(appendHybrid(nil, indexes, width%31+1), width%31+1, 1<<31), newDelta(appendDelta(nil, values, 64))
		var gotIndexes []int32
		var gotValues []int64
		for len(gotValues) < len(values) && d.err == nil {
			n := 1 + rng.IntN(len(values)-len(gotValues))
			gotIndexes, _ = h.read(gotIndexes, n)
			gotValues, _ = d.read(gotValues, n)
		}
		if !slices.Equal(gotIndexes, indexes) || !slices.Equal(gotValues, values) || len(d.rest) > 0 {
			t.Fatalf("width %d: hybrid: %v, delta: %v", width, h.err, d.err)
		}
	}
}

func TestExtendingKeepsUnknownFieldsAndDropsForeignSchemas(t *testing.T) {
	future := record(99, list(1, kindTrue, node{kind: kindByte, n: 1}), node{id: 40, kind: kindDouble, data: []byte("8 bytes.")}, i64(41, -5))
	footer := newFooter([]codec.Column{{Name: "x", Type: codec.Int64}}, map[string]string{foreignSchemaKeys[0]: "{}", "mine": "1"}, nil)
	var in, out bytes.Buffer
	sink := newSink(&in)
	sink.write([]byte(magic))
	if err := sink.finish(footer.with(future)); err != nil {
		t.Fatal(err)
	}
	w, _ := open(t, in.Bytes()).Extend(&out, []codec.Column{{Name: "y", Type: codec.Int64}})
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	extended := open(t, out.Bytes())
	if !bytes.Equal(extended.footer.get(99).appendTo(nil), future.appendTo(nil)) || len(extended.metadata) != 1 || extended.metadata["mine"] != "1" {
		t.Errorf("the field is %+v and the metadata %v", extended.footer.get(99), extended.metadata)
	}
}

func open(t *testing.T, data []byte) *Table {
	t.Helper()
	table, err := Open(bytes.NewReader(data), int64(len(data)), codec.OpenOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return table.(*Table)
}

// FuzzPage reaches the encodings and types that a fuzzer of whole files would take long to find.
func FuzzPage(f *testing.F) {
	lengths := append(appendDelta(nil, []int64{1, 2, 0}, 32), "abc"...)
	f.Add(appendDelta(nil, []int64{1, 5, 2}, 64), uint8(encodingDelta), uint8(typeInt64), uint8(3))
	f.Add(lengths, uint8(encodingDeltaLengths), uint8(typeBytes), uint8(3))
	f.Add(append(appendDelta(nil, []int64{0, 1, 2}, 32), lengths...), uint8(encodingDeltaBytes), uint8(typeBytes), uint8(3))
	f.Add(appendIndexes(nil, []int32{0, 1, 1}, 2), uint8(encodingDictionary), uint8(typeDouble), uint8(3))
	f.Add([]byte("twelve bytes"), uint8(encodingStreamSplit), uint8(typeFixedBytes+8), uint8(4))
	f.Fuzz(func(t *testing.T, data []byte, encoding, kind, n uint8) {
		element := record(0, i32(elementType, int(kind%8)), i32(elementWidth, 3))
		if kind&8 != 0 {
			element = element.with(i32(elementConverted, convertedDecimal), i32(elementScale, int(kind>>4)))
		}
		r := valueReader{leaf: &leaf{}}
		r.leaf.describeValue(&element)
		r.startChunk()
		_ = r.readDictionary(page{count: 2, values: make([]byte, 24)})
		v := codec.Vector{Dictionary: r.dictionary.Dictionary}
		if r.startPage(page{count: int(n), encoding: int64(encoding), values: data}) != nil || r.read(&v, int(n)) != nil {
			return
		}
		if v.Len() != int(n) {
			t.Fatalf("read %d values of %d", v.Len(), n)
		}
		for i := range v.Len() {
			r.leaf.Format(&v, i)
		}
	})
}
