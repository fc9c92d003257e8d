package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// Poisson is a distribution of counts whose variance equals their mean. Its
// columns are independent in each state.
type Poisson struct {
	Columns []string    `json:"columns"`
	Rate    [][]float64 `json:"rate"` // by state and column
}

var anyMeanCount = bounds{0, maxCount, "from 0 to 1e12"}

// Family returns "poisson".
func (*Poisson) Family() string { return "poisson" }

// Inputs returns the columns.
func (p *Poisson) Inputs() []Input { return inputsLike(Input{Whole: true}, p.Columns) }

// Describe gives each column's mean and standard deviation.
func (p *Poisson) Describe(state int) []Summary {
	return summaries(p.Columns, func(j int) (float64, float64) { return p.Rate[state][j], math.Sqrt(p.Rate[state][j]) })
}

// Select returns a block of the given states.
func (p *Poisson) Select(states []int) Block { return &Poisson{p.Columns, pick(p.Rate, states)} }

func (p *Poisson) spec() Spec { return Spec{Family: p.Family(), Columns: p.Columns} }

func (*Poisson) guess(s Spec, _, _ []float64) (Block, error) {
	return &Poisson{s.Columns, oneState(s, 1)}, nil
}

func (p *Poisson) compile(states int, _ law) (law, error) {
	if err := anyMeanCount.table("rate", p.Rate, states, len(p.Columns)); err != nil {
		return nil, err
	}
	l := &countLaw{columns: p.Columns, most: maxCount, each: 1, rebuild: func(next [][]counter) Block {
		return &Poisson{p.Columns, mapTable(next, func(c counter) float64 { return c.(poisson).rate })}
	}}
	return l.tabulate(states, func(k, j int) counter { return poisson{p.Rate[k][j], logOf(p.Rate[k][j])} }), nil
}

type poisson struct{ rate, logRate float64 }

func (p poisson) logMass(x float64) float64   { return times(x, p.logRate) - p.rate }
func (p poisson) draw(rng *rand.Rand) float64 { return drawPoisson(rng, p.rate) }
func (poisson) evidence(float64) float64      { return 0 }

func (poisson) maximize(sums countSums, toward counter, strength float64) counter {
	return poisson{rate: min(max(sums.shrunkMean(toward.(poisson).rate, strength), leastMean), maxCount)}
}

func (p poisson) divergence(toward counter) float64 {
	target, rate := toward.(poisson).rate, max(p.rate, leastMean)
	return times(target, math.Log(target/rate)) + rate - target
}

func drawPoisson(rng *rand.Rand, rate float64) float64 {
	if rate == 0 {
		return 0
	}
	return distuv.Poisson{Lambda: rate, Src: rng}.Rand()
}
