package bench

import (
	"testing"

	"github.com/mixseg/mixseg/bench/internal/mixtures"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

func BenchmarkDecode(b *testing.B) {
	for _, w := range []struct {
		name   string
		length int
		mixtures.Shape
	}{
		{"eeg", 1000, mixtures.Shape{Components: 4, States: 5, Columns: 6, Stay: 0.9, Alike: 0.7}},
		{"signal", 10000, mixtures.Shape{Components: 2, States: 2, Columns: 1, Stay: 0.999, Alike: 0.7}},
		{"dna", 2500000, mixtures.Shape{Components: 2, States: 4, Symbols: "ACGT", Stay: 0.998, Alike: 0.7}},
		{"short", 25, mixtures.Shape{Components: 2, States: 5, Symbols: "ABCDEFG", Stay: 0.5, Alike: 0.7}},
		{"wide", 20000, mixtures.Shape{Components: 2, States: 25, Columns: 12, Stay: 0.9, Alike: 0.7}},
		{"onward", 1000, mixtures.Shape{Components: 4, States: 5, Columns: 6, Stay: 0.99, Alike: 0.7, Band: 1}},
	} {
		b.Run(w.name, func(b *testing.B) {
			check := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			mixture, err := segment.Compile(w.Model(1))
			check(err)
			decoder, err := mixture.NewDecoder(segment.Options{Alpha: 0.5, Keep: []float64{0, 1}})
			check(err)
			sequences := mixtures.List(1+100000/w.length, func(n int) emission.Sequence {
				seq, _, err := mixtures.Draw(mixture, 1, uint64(n), w.length)
				check(err)
				return seq
			})
			for n := 0; b.Loop(); n++ {
				result, err := decoder.Decode(b.Context(), sequences[n%len(sequences)])
				check(err)
				check(result.Chunks(b.Context(), 0, func(*segment.Chunk) error { return nil }))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*w.length), "ns/step")
		})
	}
}
