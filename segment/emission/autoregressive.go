package emission

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment/kernel"
)

// Autoregressive predicts each column from its own last Order values. With y the
// column less its baseline,
//
//	y[t] = intercept + Σ_i coefficients[i]·y[t−1−i] + Gaussian noise.
//
// A value counts as missing unless the Order values before it are all there.
type Autoregressive struct {
	Columns []string `json:"columns"`
	Order   int      `json:"order"`
	// Baseline has a value for each column, 0 if absent. Learning sets it once, near
	// the data, where it keeps large values from cancelling.
	Baseline     []float64     `json:"baseline,omitempty"`
	Intercept    [][]float64   `json:"intercept,omitempty"` // by state and column, 0 if absent
	Coefficients [][][]float64 `json:"coefficients"`        // by state, column and lag, latest first
	Variance     [][]float64   `json:"variance"`            // of the noise, by state and column
}

var anyCoefficient = bounds{-1e9, 1e9, "between -1e9 and 1e9"}

// Family returns "autoregressive".
func (*Autoregressive) Family() string { return "autoregressive" }

// Inputs returns the columns.
func (a *Autoregressive) Inputs() []Input { return inputsLike(Input{}, a.Columns) }

// Describe gives the level that each column settles at (its baseline, if it
// drifts), and the standard deviation of its noise.
func (a *Autoregressive) Describe(state int) []Summary {
	return summaries(a.Columns, func(j int) (float64, float64) {
		r := a.regression(state, j)
		return a.baseline(j) + r.level(), math.Sqrt(r.variance)
	})
}

// Select returns a block of the given states.
func (a *Autoregressive) Select(states []int) Block {
	return &Autoregressive{a.Columns, a.Order, a.Baseline, pick(a.Intercept, states), pick(a.Coefficients, states), pick(a.Variance, states)}
}

func (a *Autoregressive) spec() Spec {
	return Spec{Family: a.Family(), Columns: a.Columns, Context: a.Order}
}

func (a *Autoregressive) baseline(j int) float64 {
	if a.Baseline == nil {
		return 0
	}
	return a.Baseline[j]
}

func checkOrder(order int) error {
	if order < 1 || order > MaxOrder {
		return fmt.Errorf("order is %d; it must be from 1 to %d", order, MaxOrder)
	}
	return nil
}

func (*Autoregressive) guess(s Spec, centre, variance []float64) (Block, error) {
	order := s.Context
	if order == 0 {
		order = DefaultOrder
	}
	if err := checkOrder(order); err != nil {
		return nil, err
	}
	zeros := rowsOf(make([]float64, len(centre)*order), order)
	return &Autoregressive{s.Columns, order, centre, oneState(s, 0), [][][]float64{zeros}, [][]float64{variance}}, nil
}

func (a *Autoregressive) check(states int) error {
	d := len(a.Columns)
	if err := checkOrder(a.Order); err != nil {
		return err
	}
	if err := anyValue.row(a.Baseline, d, "column"); a.Baseline != nil && err != nil {
		return fmt.Errorf("baseline%w", err)
	}
	if err := anyValue.table("intercept", a.Intercept, states, d); a.Intercept != nil && err != nil {
		return err
	}
	if err := anyVariance.table("variance", a.Variance, states, d); err != nil {
		return err
	}
	return eachState("coefficients", a.Coefficients, states, func(_ int, rows [][]float64) error {
		for j, row := range rows {
			if err := anyCoefficient.row(row, a.Order, "lag"); err != nil {
				return fmt.Errorf("[%d]%w", j, err)
			}
		}
		return length(len(rows), d, "column")
	})
}

func (a *Autoregressive) compile(states int, first law) (law, error) {
	if err := a.check(states); err != nil {
		return nil, err
	}
	if other, ok := first.(*lagLaw); ok && !slices.Equal(a.Baseline, other.block.Baseline) {
		return nil, unlike("baseline")
	}
	l := &lagLaw{block: a, states: rowsOf(make([]regression, states*len(a.Columns)), len(a.Columns))}
	for k, regressions := range l.states {
		for j := range regressions {
			r := a.regression(k, j)
			scale := 1 / math.Sqrt(r.variance)
			weights := append([]float64{scale}, floats.ScaleTo(make([]float64, a.Order), -scale, r.weights[1:])...)
			r.form = kernel.Form{Base: -(logTwoPi + math.Log(r.variance)) / 2, Scale: -0.5}
			r.form.AddSquare(0, -scale*r.weights[0], weights...)
			regressions[j] = r
		}
	}
	return l, nil
}

// regression is one column in one state. Its regressors are 1, then the lags.
type regression struct {
	weights  []float64
	variance float64
	form     kernel.Form // the log density, over the value and then its lags
}

func (a *Autoregressive) regression(k, j int) regression {
	r := regression{weights: append([]float64{0}, a.Coefficients[k][j]...), variance: a.Variance[k][j]}
	if a.Intercept != nil {
		r.weights[0] = a.Intercept[k][j]
	}
	return r
}

// level returns the value that the regression settles at, or 0 if it has none.
func (r *regression) level() float64 {
	if decay := 1 - floats.Sum(r.weights[1:]); decay > 1e-6 {
		return r.weights[0] / decay
	}
	return 0
}

// lagLaw is a compiled Autoregressive. The statistics of a regression are the
// lower triangle of the weighted products of its regressors and its residual.
type lagLaw struct {
	block  *Autoregressive
	states [][]regression
}

func (l *lagLaw) terms() int      { return l.block.Order + 2 }
func (l *lagLaw) parameters() int { return len(l.states) * len(l.block.Columns) * l.terms() }
func (l *lagLaw) size() int       { return l.parameters() * l.terms() }

func (l *lagLaw) sums(stats []float64, k, j int) []float64 {
	size := l.terms() * l.terms()
	return stats[(k*len(l.block.Columns)+j)*size:][:size]
}

func (l *lagLaw) window() window {
	return &lagWindow{block: l.block, columns: make([]laggedColumn, len(l.block.Columns))}
}

func (l *lagLaw) logDensity(view window, dst kernel.Planes) {
	w := view.(*lagWindow)
	for j := range w.columns {
		c := &w.columns[j]
		for k, regressions := range l.states {
			row := dst.Row(k, w.n)
			if j > 0 {
				row = w.scratch.Row(0, w.n)
			}
			kernel.SumSquares(row, c.lags, &regressions[j].form)
			if c.clearUnusable(row); j > 0 {
				kernel.AddScaled(dst.Row(k, w.n), 1, row)
			}
		}
	}
}

func (l *lagLaw) accumulate(view window, gamma kernel.Planes, stats []float64) {
	w, terms := view.(*lagWindow), l.terms()
	weights, weighted, residual := w.scratch.Row(0, w.n), w.scratch.Row(1, w.n), w.scratch.Row(2, w.n)
	for j := range w.columns {
		c := &w.columns[j]
		term := func(i int) []float64 {
			if i == terms-1 {
				return residual
			}
			return c.lags.Row(i, w.n)
		}
		for k, regressions := range l.states {
			copy(weights, gamma.Row(k, w.n))
			c.clearUnusable(weights)
			r, sums, weight := &regressions[j], l.sums(stats, k, j), kernel.Sum(weights)
			if sums[0] += weight; weight == 0 {
				continue
			}
			kernel.Shift(residual, c.lags.Row(0, w.n), -r.weights[0])
			for i := 1; i < terms-1; i++ {
				kernel.AddScaled(residual, -r.weights[i], term(i))
			}
			for a := 1; a < terms; a++ {
				kernel.Mul(weighted, weights, term(a))
				sums[a*terms] += kernel.Sum(weighted)
				for b := 1; b <= a; b++ {
					sums[a*terms+b] += kernel.Dot(weighted, term(b))
				}
			}
		}
	}
}

// target returns the prior's variance for a regression, its weights less the
// regression's own, and the mean square of each regressor in its pseudo-observations.
// Their lags are independent, and as wide as the noise.
func (l *lagLaw) target(p pull, k, j int) (variance float64, gap, squares []float64) {
	other := p.toward.(*lagLaw)
	toward := anchor(other.states, k)[j]
	gap = floats.SubTo(make([]float64, l.terms()-1), toward.weights, l.states[k][j].weights)
	gap[0] += (other.block.baseline(j) - l.block.baseline(j)) * (1 - floats.Sum(toward.weights[1:]))
	squares = slices.Repeat([]float64{toward.variance}, len(gap))
	squares[0] = 1
	return toward.variance, gap, squares
}

// improve returns the regression that best fits the statistics.
func (l *lagLaw) improve(stats []float64, p pull, k, j int) regression {
	sums, terms, n := l.sums(stats, k, j), l.terms(), l.terms()-1
	variance, gap, squares := l.target(p, k, j)
	cross := sums[n*terms:]
	normal, step := make([]float64, n*n), make([]float64, n)
	for a := range n {
		copy(normal[a*n:], sums[a*terms:][:a+1])
		// Lags can be collinear to rounding. Damping the step moves no fixed point.
		normal[a*n+a] = (normal[a*n+a] + p.strength*squares[a]) * (1 + 1e-12)
		step[a] = cross[a] + p.strength*squares[a]*gap[a]
	}
	_, ok := factor(normal, n)
	solve(normal, step)
	if !ok || anyCoefficient.row(floats.AddTo(normal[:n], step, l.states[k][j].weights)[1:], n-1, "") != nil {
		clear(step) // Only absurd values, such as a sentinel of 1e38, lead here.
	}
	left := (1 + roundingShare) * cross[n]
	for a, s := range step {
		left += s * ((1+roundingShare)*s*sums[a*terms+a] + 2*dot(step[:a], sums[a*terms:]) - 2*cross[a])
		variance += squares[a] * (gap[a] - s) * (gap[a] - s)
	}
	floats.Add(step, l.states[k][j].weights)
	return regression{weights: step, variance: max((left+p.strength*variance)/(sums[0]+p.strength), p.floors[j])}
}

func (l *lagLaw) maximize(stats []float64, p pull) Block {
	next := make([][]regression, len(l.states))
	for k := range next {
		for j := range l.block.Columns {
			next[k] = append(next[k], l.improve(stats, p, k, j))
		}
	}
	return &Autoregressive{l.block.Columns, l.block.Order, l.block.Baseline,
		mapTable(next, func(r regression) float64 { return r.weights[0] }),
		mapTable(next, func(r regression) []float64 { return r.weights[1:] }),
		mapTable(next, func(r regression) float64 { return r.variance })}
}

func (l *lagLaw) logPrior(p pull) (total float64) {
	for k, regressions := range l.states {
		for j, r := range regressions {
			variance, gap, squares := l.target(p, k, j)
			floats.Mul(squares, gap)
			total -= ((variance+dot(squares, gap))/r.variance - 1 + math.Log(r.variance/variance)) / 2
		}
	}
	return p.strength * total
}

// sampler starts each column at rest, at the first state's level.
func (l *lagLaw) sampler(rng *rand.Rand) func([]uint8, []Series) {
	past := make([][]float64, len(l.block.Columns))
	return func(states []uint8, dst []Series) {
		for t, k := range states {
			for j := range past {
				r := &l.states[k][j]
				if past[j] == nil {
					past[j] = slices.Repeat([]float64{r.level()}, l.block.Order)
				}
				y := r.weights[0] + dot(past[j], r.weights[1:]) + math.Sqrt(r.variance)*rng.NormFloat64()
				copy(past[j][1:], past[j])
				past[j][0], dst[j].Numbers[t] = y, y+l.block.baseline(j)
			}
		}
	}
}
