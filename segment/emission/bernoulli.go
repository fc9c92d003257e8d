package emission

import (
	"math"
	"math/rand/v2"
)

// Bernoulli is a distribution of marks that are 0 or 1. Its columns are
// independent in each state.
type Bernoulli struct {
	Columns     []string    `json:"columns"`
	Probability [][]float64 `json:"probability"` // of a 1, by state and column
}

// Family returns "bernoulli".
func (*Bernoulli) Family() string { return "bernoulli" }

// Inputs returns the columns.
func (b *Bernoulli) Inputs() []Input { return inputsLike(Input{Whole: true}, b.Columns) }

// Describe gives each column's mean and standard deviation.
func (b *Bernoulli) Describe(state int) []Summary {
	return summaries(b.Columns, func(j int) (float64, float64) {
		p := b.Probability[state][j]
		return p, math.Sqrt(p * (1 - p))
	})
}

// Select returns a block of the given states.
func (b *Bernoulli) Select(states []int) Block {
	return &Bernoulli{b.Columns, pick(b.Probability, states)}
}

func (b *Bernoulli) spec() Spec { return Spec{Family: b.Family(), Columns: b.Columns} }

func (*Bernoulli) guess(s Spec, _, _ []float64) (Block, error) {
	return &Bernoulli{s.Columns, oneState(s, 0.5)}, nil
}

func (b *Bernoulli) compile(states int, _ law) (law, error) {
	if err := (bounds{0, 1, "from 0 to 1"}).table("probability", b.Probability, states, len(b.Columns)); err != nil {
		return nil, err
	}
	l := &countLaw{columns: b.Columns, most: 1, each: 1, rebuild: func(next [][]counter) Block {
		return &Bernoulli{b.Columns, mapTable(next, func(c counter) float64 { return float64(c.(bernoulli)) })}
	}}
	return l.tabulate(states, func(k, j int) counter { return bernoulli(b.Probability[k][j]) }), nil
}

type bernoulli float64

func (p bernoulli) logMass(x float64) float64 {
	return times(x, logOf(float64(p))) + times(1-x, math.Log1p(-float64(p)))
}

func (p bernoulli) draw(rng *rand.Rand) float64 {
	if rng.Float64() < float64(p) {
		return 1
	}
	return 0
}

func (bernoulli) evidence(float64) float64 { return 0 }

// uncertain keeps both values possible.
func (p bernoulli) uncertain() bernoulli { return min(max(p, leastMean), 1-leastMean) }

func (bernoulli) maximize(sums countSums, toward counter, strength float64) counter {
	return bernoulli(sums.shrunkMean(float64(toward.(bernoulli)), strength)).uncertain()
}

func (p bernoulli) divergence(toward counter) float64 {
	target, p := toward.(bernoulli), p.uncertain()
	return times(float64(target), math.Log(float64(target/p))) + times(float64(1-target), math.Log(float64((1-target)/(1-p))))
}
