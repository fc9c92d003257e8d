package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
)

// NegativeBinomial is a distribution of counts with variance mean + mean²/size: a
// Poisson whose rate is multiplied, at each observation, by a draw u from a gamma
// distribution of mean 1. Its columns are independent in each state.
type NegativeBinomial struct {
	Columns []string    `json:"columns"`
	Mean    [][]float64 `json:"mean"` // by state and column
	Size    [][]float64 `json:"size"` // by state and column
}

// The sizes that learning chooses among.
const leastSize, firstSize, mostSize = 1e-3, 2, 1e5

// Family returns "negative_binomial".
func (*NegativeBinomial) Family() string { return "negative_binomial" }

// Inputs returns the columns.
func (b *NegativeBinomial) Inputs() []Input { return inputsLike(Input{Whole: true}, b.Columns) }

// Describe gives each column's mean and standard deviation.
func (b *NegativeBinomial) Describe(state int) []Summary {
	return summaries(b.Columns, func(j int) (float64, float64) {
		mean := b.Mean[state][j]
		return mean, math.Sqrt(mean + mean*mean/b.Size[state][j])
	})
}

// Select returns a block of the given states.
func (b *NegativeBinomial) Select(states []int) Block {
	return &NegativeBinomial{b.Columns, pick(b.Mean, states), pick(b.Size, states)}
}

func (b *NegativeBinomial) spec() Spec { return Spec{Family: b.Family(), Columns: b.Columns} }

func (*NegativeBinomial) guess(s Spec, _, _ []float64) (Block, error) {
	return &NegativeBinomial{s.Columns, oneState(s, 1), oneState(s, firstSize)}, nil
}

func (b *NegativeBinomial) compile(states int, _ law) (law, error) {
	if err := anyMeanCount.table("mean", b.Mean, states, len(b.Columns)); err != nil {
		return nil, err
	}
	if err := (bounds{1e-6, 1e8, "from 1e-6 to 1e8"}).table("size", b.Size, states, len(b.Columns)); err != nil {
		return nil, err
	}
	l := &countLaw{columns: b.Columns, most: maxCount, each: 2, rebuild: func(next [][]counter) Block {
		return &NegativeBinomial{b.Columns,
			mapTable(next, func(c counter) float64 { return c.(*negativeBinomial).mean }),
			mapTable(next, func(c counter) float64 { return c.(*negativeBinomial).size })}
	}}
	return l.tabulate(states, func(k, j int) counter { return newNegativeBinomial(b.Mean[k][j], b.Size[k][j]) }), nil
}

type negativeBinomial struct{ mean, size, base, slope float64 }

func newNegativeBinomial(mean, size float64) *negativeBinomial {
	return &negativeBinomial{mean, size, -lgamma(size) - size*math.Log1p(mean/size), logOf(mean / (mean + size))}
}

func (b *negativeBinomial) logMass(x float64) float64 {
	return lgamma(x+b.size) + b.base + times(x, b.slope)
}

func (b *negativeBinomial) draw(rng *rand.Rand) float64 {
	return drawPoisson(rng, b.mean*drawGamma(rng, b.size))
}

// evidence returns E(ln u − u), given x.
func (b *negativeBinomial) evidence(x float64) float64 {
	return mathext.Digamma(x+b.size) - math.Log(b.mean+b.size) - (x+b.size)/(b.mean+b.size)
}

// maximize finds the size at the old mean, and then the mean, which is the same
// for any size. Small counts enter by their exact likelihood. Large ones enter by
// their u, which they pin down well enough for EM to be quick.
func (b *negativeBinomial) maximize(sums countSums, toward counter, strength float64) counter {
	size := climb(b.size, leastSize, mostSize, func(size float64) float64 {
		trial := newNegativeBinomial(b.mean, size)
		total := gammaFit(size, sums.weight, sums.evidence) - strength*trial.divergence(toward)
		for x, weight := range sums.small {
			if weight > 0 {
				total += weight * trial.logMass(float64(x))
			}
		}
		return total
	})
	mean := sums.shrunkMean(toward.(*negativeBinomial).mean, strength)
	return newNegativeBinomial(min(max(mean, leastMean), maxCount), size)
}

// divergence adds that of the means, at this size, to that of the gamma distributions.
func (b *negativeBinomial) divergence(toward counter) float64 {
	target, mean := toward.(*negativeBinomial), max(b.mean, leastMean)
	return times(target.mean, math.Log(target.mean/mean)) - (target.mean+b.size)*math.Log((target.mean+b.size)/(mean+b.size)) +
		gammaDivergence(target.size, b.size)
}
