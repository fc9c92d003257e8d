// Package mixtures draws random models, and sequences from them, for benchmarks.
package mixtures

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// Shape describes a mixture whose components are variations on one model.
type Shape struct {
	Components, States int
	// A model has Gaussian Columns x0, x1, …, or else the column symbol, with a
	// symbol for each letter of Symbols.
	Columns int
	Symbols string
	// Stay is the weight of staying put, beside a random row of transitions.
	Stay float64
	// Alike is the share of its probabilities that a component has from the common model.
	Alike float64
	// Zeros is the chance that a component forbids a change of state.
	Zeros float64
	// Band, if not 0, lets a state move only onward, and by at most so many states.
	Band int
}

// List returns at(0), …, at(n-1).
func List[T any](n int, at func(int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = at(i)
	}
	return values
}

// Table returns a matrix of the values that at gives.
func Table(rows, columns int, at func(i, j int) float64) [][]float64 {
	return List(rows, func(i int) []float64 { return List(columns, func(j int) float64 { return at(i, j) }) })
}

// Rescale makes p sum to 1.
func Rescale(p []float64) []float64 {
	floats.Scale(1/floats.Sum(p), p)
	return p
}

// Model draws a mixture with equal weights. Its probabilities are Dirichlet(2).
func (s Shape) Model(seed uint64) *segment.Model {
	random := rand.New(rand.NewPCG(seed, 0))
	rows := func(n, width int) [][]float64 {
		return List(n, func(int) []float64 {
			return Rescale(List(width, func(int) float64 { return random.ExpFloat64() + random.ExpFloat64() }))
		})
	}
	varied := func(common [][]float64) [][]float64 {
		own := rows(len(common), len(common[0]))
		return Table(len(own), len(own[0]), func(i, j int) float64 { return s.Alike*common[i][j] + (1-s.Alike)*own[i][j] })
	}
	model := &segment.Model{States: List(s.States, func(k int) string { return fmt.Sprint("s", k) })}
	moves, symbols := rows(s.States, s.States), rows(s.States, max(len(s.Symbols), 1))
	means := Table(s.States, s.Columns, func(_, _ int) float64 { return random.NormFloat64() })
	for i := range s.Components {
		c := segment.Component{Name: fmt.Sprint("c", i), Weight: 1 / float64(s.Components), Initial: rows(1, s.States)[0], Transition: varied(moves)}
		for j, row := range c.Transition {
			for k := range row {
				if k != j && random.Float64() < s.Zeros || s.Band > 0 && (k < j || k > j+s.Band) {
					row[k] = 0
				}
			}
			floats.Scale(1-s.Stay, Rescale(row))
			row[j] += s.Stay
		}
		if s.Symbols != "" {
			c.Emissions = append(c.Emissions, &emission.Categorical{Columns: []string{"symbol"},
				Symbols: List(len(s.Symbols), func(v int) string { return s.Symbols[v : v+1] }), Probabilities: varied(symbols)})
		} else {
			c.Emissions = append(c.Emissions, &emission.Gaussian{Columns: List(s.Columns, func(d int) string { return fmt.Sprint("x", d) }),
				Mean:     Table(s.States, s.Columns, func(k, d int) float64 { return means[k][d] + (1-s.Alike)*random.NormFloat64() }),
				Variance: Table(s.States, s.Columns, func(_, _ int) float64 { return 0.6 + random.Float64() })})
		}
		model.Components = append(model.Components, c)
	}
	return model
}

// Draw simulates a sequence, and returns it with its hidden states.
func Draw(mixture *segment.Mixture, seed, index uint64, length int) (emission.Sequence, []uint8, error) {
	seq, states := emission.Sequence{Length: length}, make([]uint8, length)
	for _, input := range mixture.Inputs() {
		if input.Alphabet != nil {
			seq.Columns = append(seq.Columns, emission.Series{Symbols: make([]uint16, length)})
		} else {
			seq.Columns = append(seq.Columns, emission.Series{Numbers: make([]float64, length)})
		}
	}
	return seq, states, mixture.Simulate(seed, index).Next(states, seq.Columns)
}
