package emission

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/mixseg/mixseg/segment/kernel"
)

// StudentT is a multivariate Student-t distribution: a Gaussian whose covariance
// is divided, at each observation, by a draw u from a gamma distribution of mean 1.
// Its heavy tails let a state shrug off artefacts.
type StudentT struct {
	Gaussian
	DegreesOfFreedom []float64 `json:"degrees_of_freedom"` // by state
}

// Learning keeps the degrees of freedom between a Cauchy and what is Gaussian in all but name.
const leastFreedom, firstFreedom, mostFreedom = 1, 8, 200

// Family returns "student_t".
func (*StudentT) Family() string { return "student_t" }

// Select returns a block of the given states.
func (s *StudentT) Select(states []int) Block {
	return &StudentT{*s.Gaussian.Select(states).(*Gaussian), pick(s.DegreesOfFreedom, states)}
}

func (s *StudentT) spec() Spec {
	spec := s.Gaussian.spec()
	spec.Family = s.Family()
	return spec
}

func (s *StudentT) guess(spec Spec, centre, variance []float64) (Block, error) {
	g, err := s.Gaussian.guess(spec, centre, variance)
	return &StudentT{*g.(*Gaussian), []float64{firstFreedom}}, err
}

func (s *StudentT) compile(states int, first law) (law, error) {
	if err := (bounds{0.1, 1e6, "from 0.1 to 1e6"}).row(s.DegreesOfFreedom, states, "state"); err != nil {
		return nil, fmt.Errorf("degrees_of_freedom%w", err)
	}
	compiled, err := s.Gaussian.compile(states, first)
	if err != nil {
		return nil, err
	}
	l := compiled.(*vectorLaw)
	for k, freedom := range s.DegreesOfFreedom {
		t := &tails{freedom: freedom}
		for seen := range l.columns + 1 {
			h := (freedom + float64(seen)) / 2
			t.base = append(t.base, lgamma(h)-lgamma(freedom/2)-float64(seen)/2*math.Log(freedom*math.Pi)-l.states[k].logDet/2)
			t.bias = append(t.bias, mathext.Digamma(h)-math.Log(h))
		}
		l.states[k].tails = t
	}
	return l, nil
}

// tails is what a Student-t state has beyond a Gaussian one. Its lists are indexed
// by the number of columns observed.
type tails struct {
	freedom float64
	base    []float64 // the log density at the mean
	bias    []float64 // E ln u − ln E u, given an observation
}

func (t *tails) logDensity(w *vectorWindow, s *vectorState, dst []float64) {
	logs := w.row(scratchRow)
	w.distance(s, logs, 1, 1/t.freedom)
	kernel.Log(logs, logs)
	clear(dst)
	kernel.AddScaled(dst, -(t.freedom+float64(s.d))/2, logs)
	kernel.Shift(dst, dst, t.base[s.d])
	lost := w.row(lostRow)
	for _, gap := range w.partial {
		dst[gap.t] = t.base[gap.seen] + (lost[gap.t]-(t.freedom+float64(gap.seen))*logs[gap.t])/2
	}
}

// weigh returns gamma·E u, and Σ gamma·E(ln u − u), from which the degrees of
// freedom are learned.
func (t *tails) weigh(w *vectorWindow, s *vectorState, gamma []float64) (weights []float64, evidence float64) {
	u, weights := w.row(scratchRow), w.row(weightRow)
	w.distance(s, u, t.freedom, 1)
	clear(weights)
	kernel.Shift(weights, weights, t.freedom+float64(s.d))
	evidence = kernel.Sum(gamma) * t.bias[s.d]
	for _, gap := range w.partial {
		weights[gap.t] = t.freedom + float64(gap.seen)
		evidence += gamma[gap.t] * (t.bias[gap.seen] - t.bias[s.d])
	}
	kernel.Div(u, weights, u)
	kernel.Mul(weights, gamma, u)
	kernel.Log(u, u)
	return weights, evidence + kernel.Dot(gamma, u) - kernel.Sum(weights)
}

// maximize returns the next degrees of freedom, from n observations' evidence.
func (t *tails) maximize(n, evidence float64, toward *tails, strength float64) float64 {
	return climb(t.freedom, leastFreedom, mostFreedom, func(freedom float64) float64 {
		return gammaFit(freedom/2, n, evidence) - strength*gammaDivergence(toward.freedom/2, freedom/2)
	})
}

// gammaFit is the log-likelihood, up to a constant, of a gamma distribution with
// mean 1 and the given shape, on n draws u whose ln u − u sum to evidence.
func gammaFit(shape, n, evidence float64) float64 {
	return n*(shape*math.Log(shape)-lgamma(shape)) + shape*evidence
}

// gammaDivergence is KL(from ‖ to) between gamma distributions of mean 1 and these shapes.
func gammaDivergence(from, to float64) float64 {
	evidence := mathext.Digamma(from) - math.Log(from) - 1
	return gammaFit(from, 1, evidence) - gammaFit(to, 1, evidence)
}

// climb returns the peak of f between two positive bounds, by golden sections of
// the logarithm, or current if that is no lower.
func climb(current, low, high float64, f func(float64) float64) float64 {
	kept, other := math.Log(low), math.Log(high)
	best := kept + (other-kept)*(2-math.Phi)
	top := f(math.Exp(best))
	for range 40 { // the longer side of best is the one towards other
		probe := best + (other-best)*(2-math.Phi)
		if value := f(math.Exp(probe)); value > top {
			kept, best, top = best, probe, value
		} else {
			kept, other = probe, kept
		}
	}
	if top > f(current) {
		return math.Exp(best)
	}
	return current
}

func lgamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}
