package emission

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/mixseg/mixseg/segment/kernel"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func names(prefix string, n int) (list []string) {
	for j := range n {
		list = append(list, prefix+strconv.Itoa(j))
	}
	return list
}

func table(rows, columns int, at func() float64) [][]float64 {
	flat := make([]float64, rows*columns)
	for i := range flat {
		flat[i] = at()
	}
	return rowsOf(flat, columns)
}

func randomCovariance(rng *rand.Rand, d int) [][]float64 {
	root, product := table(d, d+2, rng.NormFloat64), rowsOf(make([]float64, d*d), d)
	for i := range d {
		for j := range d {
			product[i][j] = dot(root[i], root[j]) / float64(d)
		}
		product[i][i] += 0.2
	}
	return product
}

func randomGaussian(rng *rand.Rand, states, d int, full bool) *Gaussian {
	g := &Gaussian{Columns: names("x", d), Mean: table(states, d, func() float64 { return 2 * rng.NormFloat64() })}
	if !full {
		g.Variance = table(states, d, func() float64 { return 0.5 + rng.Float64() })
		return g
	}
	for range states {
		g.Covariance = append(g.Covariance, randomCovariance(rng, d))
	}
	return g
}

func randomStudentT(rng *rand.Rand, states, d int, full bool) *StudentT {
	return &StudentT{*randomGaussian(rng, states, d, full), table(1, states, func() float64 { return 3 + 4*rng.Float64() })[0]}
}

func randomCategorical(rng *rand.Rand, states, context int, symbols ...string) *Categorical {
	contexts := int(math.Pow(float64(len(symbols)), float64(context)))
	rows := table(states*contexts, len(symbols), func() float64 { return 0.1 + rng.Float64() })
	for _, row := range rows {
		total := kernel.Sum(row)
		for s := range row {
			row[s] /= total
		}
	}
	return Categorical{Columns: []string{"base"}, Symbols: symbols, Context: context}.with(rows, contexts)
}

// examples returns a two-state block of each family and form, on distinct columns
// from one family to the next.
func examples() map[string]Block {
	rng := seeded(7)
	return map[string]Block{
		"gaussian diagonal":   randomGaussian(rng, 2, 3, false),
		"gaussian full":       randomGaussian(rng, 2, 4, true),
		"student_t diagonal":  randomStudentT(rng, 2, 2, false),
		"student_t full":      randomStudentT(rng, 2, 4, true),
		"categorical":         randomCategorical(rng, 2, 0, "x", "y", "z"),
		"categorical context": randomCategorical(rng, 2, 2, "A", "C", "G", "T"),
		"poisson":             &Poisson{names("p", 2), [][]float64{{0.5, 250}, {7, 900}}},
		"negative_binomial":   &NegativeBinomial{names("n", 2), [][]float64{{3, 250}, {20, 4000}}, [][]float64{{0.7, 12}, {5, 30}}},
		"bernoulli":           &Bernoulli{names("b", 3), [][]float64{{0.1, 0.5, 0.9}, {0.8, 0.3, 0.2}}},
		"autoregressive": &Autoregressive{names("a", 2), 2, nil, [][]float64{{0, 1}, {0.5, -1}},
			[][][]float64{{{1.2, -0.5}, {0.3, 0.2}}, {{-0.4, 0.1}, {0.8, -0.1}}}, [][]float64{{1, 0.5}, {2, 0.2}}},
	}
}

func compileOne(states int, blocks ...Block) *Compiled {
	return must(Compile(states, [][]Block{blocks}))
}

// simulate draws a sequence whose state changes at random every 50 steps.
func simulate(rng *rand.Rand, c *Compiled, n int) (Sequence, []uint8) {
	seq, states := Sequence{Length: n}, make([]uint8, n)
	for t := range states {
		if t%50 == 0 {
			states[t] = uint8(rng.IntN(c.States()))
		} else {
			states[t] = states[t-1]
		}
	}
	for _, in := range c.Inputs() {
		if in.Alphabet != nil {
			seq.Columns = append(seq.Columns, Series{Symbols: make([]uint16, n)})
		} else {
			seq.Columns = append(seq.Columns, Series{Numbers: make([]float64, n)})
		}
	}
	c.NewSampler(0, rng)(states, seq.Columns)
	return seq, states
}

// hide makes about a share of the values missing. Half of those nucleotides become
// an ambiguous letter that covers them instead.
func hide(rng *rand.Rand, c *Compiled, seq Sequence, share float64) {
	for j, column := range seq.Columns {
		alphabet := c.Inputs()[j].Alphabet
		for t := range seq.Length {
			switch {
			case rng.Float64() >= share:
			case alphabet == nil:
				column.Numbers[t] = math.NaN()
			case alphabet.Nucleotide() && rng.IntN(2) == 0:
				column.Symbols[t], _ = alphabet.Code(map[string]string{"A": "R", "G": "R", "C": "Y", "T": "Y"}[alphabet.Symbols()[column.Symbols[t]]])
			default:
				column.Symbols[t] = alphabet.Missing()
			}
		}
	}
}

// densities evaluates a sequence in stretches of random lengths, last first, into
// planes full of rubbish. The result is by time and state.
func densities(rng *rand.Rand, c *Compiled, component int, seq Sequence) [][]float64 {
	e, dst := c.NewEvaluator(), kernel.NewPlanes(c.States(), 100)
	must(0, e.Reset(seq))
	all := rowsOf(make([]float64, seq.Length*c.States()), c.States())
	for to := seq.Length; to > 0; {
		n := min(to, 1+rng.IntN(100))
		to -= n
		for i := range dst.Data {
			dst.Data[i] = math.NaN()
		}
		e.LogDensity(component, to, n, dst)
		for k := range c.States() {
			for t, x := range dst.Row(k, n) {
				all[to+t][k] = x
			}
		}
	}
	return all
}

func checkDensities(t *testing.T, got [][]float64, tolerance float64, want func(at, k int) float64) {
	t.Helper()
	for at, row := range got {
		for k, x := range row {
			if w := want(at, k); x != w && (w == 0 || math.IsInf(w, 0) || !(math.Abs(x-w) <= tolerance*(1+math.Abs(w)))) {
				t.Fatalf("observation %d, state %d: got %v, want %v", at, k, x, w)
			}
		}
	}
}
