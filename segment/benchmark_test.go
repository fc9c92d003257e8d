package segment

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment/emission"
)

// workload is a mixture of related components, over Gaussian columns or else symbols.
type workload struct {
	name                                         string
	components, states, columns, symbols, length int
	stay                                         float64
	band                                         int // if not 0, a state moves on by at most this
}

func (w workload) model(random *rand.Rand) *Model {
	simplex := func(n int) []float64 {
		p := list(n, func(int) float64 { return random.ExpFloat64() + random.ExpFloat64() })
		floats.Scale(1/floats.Sum(p), p)
		return p
	}
	model := &Model{States: list(w.states, func(k int) string { return fmt.Sprint("s", k) })}
	means := table(w.states, w.columns, func(_, _ int) float64 { return random.NormFloat64() })
	usual := list(w.states, func(int) []float64 { return simplex(max(w.symbols, 1)) })
	for range w.components {
		c := Component{Weight: 1 / float64(w.components), Initial: simplex(w.states)}
		for j := range w.states {
			row := simplex(w.states)
			for k := range row {
				if w.band > 0 && (k < j || k > j+w.band) {
					row[k] = 0
				}
			}
			floats.Scale((1-w.stay)/floats.Sum(row), row)
			row[j] += w.stay
			c.Transition = append(c.Transition, row)
		}
		c.Emissions = []emission.Block{&emission.Gaussian{Columns: list(w.columns, func(d int) string { return fmt.Sprint("x", d) }),
			Mean:     table(w.states, w.columns, func(k, d int) float64 { return means[k][d] + 0.3*random.NormFloat64() }),
			Variance: table(w.states, w.columns, func(_, _ int) float64 { return 0.6 + random.Float64() })}}
		if w.symbols > 0 {
			own := list(w.states, func(int) []float64 { return simplex(w.symbols) })
			c.Emissions[0] = &emission.Categorical{Columns: []string{"x"}, Symbols: list(w.symbols, func(v int) string { return fmt.Sprint(v) }),
				Probabilities: table(w.states, w.symbols, func(k, v int) float64 { return 0.7*usual[k][v] + 0.3*own[k][v] })}
		}
		model.Components = append(model.Components, c)
	}
	return model
}

func BenchmarkDecode(b *testing.B) {
	for _, w := range []workload{
		{"eeg", 4, 5, 6, 0, 1000, 0.9, 0},
		{"signal", 2, 2, 1, 0, 10000, 0.999, 0},
		{"dna", 2, 4, 0, 4, 2500000, 0.998, 0},
		{"short", 2, 5, 0, 7, 25, 0.5, 0},
		{"wide", 2, 25, 12, 0, 20000, 0.9, 0},
		{"states", 2, 64, 6, 0, 5000, 0.9, 0},
		{"components", 32, 5, 6, 0, 1000, 0.9, 0},
		{"columns", 4, 5, 64, 0, 1000, 0.9, 0},
		{"leftToRight", 4, 5, 6, 0, 1000, 0.99, 1},
		{"leftToRightStates", 2, 64, 6, 0, 5000, 0.99, 2},
	} {
		b.Run(w.name, func(b *testing.B) {
			random := seeded(1)
			model := w.model(random)
			sequences := list(int(math.Ceil(1e5/float64(w.length))), func(int) emission.Sequence { return simulateMissing(random, model, w.length, 0) })
			d, steps := newDecoder(b, model, Options{Alpha: 0.5, Keep: []float64{0, 1}}, 0), 0
			for n := 0; b.Loop(); n++ {
				result, err := d.Decode(b.Context(), sequences[n%len(sequences)])
				if err != nil {
					b.Fatal(err)
				}
				_ = result.Chunks(b.Context(), 0, func(*Chunk) error { return nil })
				steps += w.length
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(steps), "ns/step")
		})
	}
}
