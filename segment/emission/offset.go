package emission

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment/kernel"
)

// offsetLaw is the distribution of one block's offset, which all components share.
// Its statistics are a count of sequences, and the sum of their E bbᵀ.
type offsetLaw struct {
	*ellipse
	block, start int
}

// shift is what is known of one block's offset b in the sequence at hand: a normal
// posterior, and the sums from which the next is made. Its matrices are d×d.
type shift struct {
	mean, covariance []float64 // nil if the block has no offset
	variational      *bool
	penalty          float64

	gradient []float64 // of the expected log-likelihood, at mean
	// curvature is that of the observed values, and complete what it would be if
	// partial observations were whole. The posterior's covariance comes from the
	// second: then its effect on a density is the same at every observation.
	curvature, complete []float64
	sums                []float64 // backs those three
	work                [][]float64
}

func (s *shift) start(mean []float64, variational *bool) {
	d := len(mean)
	s.mean, s.variational, s.covariance = mean, variational, make([]float64, d*d)
	s.sums, s.work = make([]float64, d+2*d*d), rowsOf(make([]float64, 2*d*d), d*d)
	s.gradient, s.curvature, s.complete = s.sums[:d], s.sums[d:][:d*d], s.sums[d+d*d:]
}

func (s *shift) uncertain() bool { return s.mean != nil && *s.variational }

// doubt returns what the offset's uncertainty adds to a squared distance, on average.
func (s *shift) doubt(e *ellipse) (trace float64) {
	switch {
	case !s.uncertain():
	case e.full:
		trace = dot(e.precision, s.covariance)
	default:
		for j, p := range e.precision {
			trace += p * s.covariance[j*e.d+j]
		}
	}
	return trace
}

// addDoubt adds what it adds to the products of residuals of this total weight.
func (s *shift) addDoubt(second []float64, e *ellipse, weight float64) {
	if s.uncertain() {
		for at := range second {
			i, j := e.cell(at)
			second[at] += weight * s.covariance[i*e.d+j]
		}
	}
}

// observe adds one state's share of a stretch to the sums.
func (s *shift) observe(w *vectorWindow, state *vectorState, gamma []float64) {
	_, weights, _ := state.weights(w, gamma)
	d, weight := state.d, kernel.Sum(weights)
	sum := s.work[0][:d]
	for j := range sum {
		sum[j] = kernel.Dot(weights, w.residuals.Row(j, w.n))
	}
	hidden := s.work[1][:len(state.covariance)]
	clear(hidden)
	w.addHidden(hidden, state, weights)
	if !state.full {
		for j, p := range state.precision {
			s.gradient[j] += p * sum[j]
			s.complete[j*d+j] += p * weight
			s.curvature[j*d+j] += p * max(weight-p*hidden[j], 0)
		}
		return
	}
	for j := range sum {
		s.gradient[j] += dot(sum, state.precision[j*d:])
	}
	axpy(s.complete, weight, state.precision)
	axpy(s.curvature, weight, state.precision)
	if len(w.partial) > 0 {
		addSandwich(s.curvature, -1, state.precision, hidden, s.work[0], d)
	}
}

// update replaces the posterior, given the offset's prior, and clears the sums.
func (s *shift) update(prior *ellipse) {
	d := prior.d
	for j := range d {
		s.gradient[j] -= dot(s.mean, prior.precision[j*d:])
		// Rounding leaves this much noise where missing values were taken out. Damping
		// the step by it moves no fixed point.
		s.curvature[j*d+j] += 1e-12 * s.complete[j*d+j]
	}
	floats.Add(s.curvature, prior.precision)
	if _, ok := factor(s.curvature, d); !ok {
		floats.AddTo(s.curvature, s.complete, prior.precision)
		factor(s.curvature, d)
	}
	solve(s.curvature, s.gradient)
	floats.Add(s.mean, s.gradient)

	floats.Add(s.complete, prior.precision)
	logDet, _ := factor(s.complete, d)
	invert(s.covariance, s.complete, d)
	s.penalty = prior.divergence(&ellipse{d: d, full: true, covariance: s.covariance, logDet: -logDet}, s.mean)
	clear(s.sums)
}

// Offsets returns how many offsets a sequence has: one for each column of each
// block with an OffsetCovariance.
func (c *Compiled) Offsets() (count int) {
	for _, o := range c.offsets {
		count += o.d
	}
	return count
}

func (e *Evaluator) shift(o offsetLaw) *shift { return &e.windows[o.block].(*vectorWindow).shift }

// Offset returns the sequence's offsets, in the order of their columns. The slice
// is the evaluator's own, and changes with them.
func (e *Evaluator) Offset() []float64 { return e.offset }

// SetOffset fixes the offsets exactly; nil stands for zeros.
func (e *Evaluator) SetOffset(offset []float64) {
	clear(e.offset[copy(e.offset, offset):])
	e.n = -1
	for _, o := range e.model.offsets {
		s := e.shift(o)
		clear(s.covariance)
		clear(s.sums)
		s.penalty = 0
	}
}

// ObserveOffset takes in what observations [from, from+n) say about the offsets,
// under one component. gamma is as for Accumulate.
func (e *Evaluator) ObserveOffset(component, from, n int, gamma kernel.Planes) {
	e.load(from, n)
	for _, o := range e.model.offsets {
		w, l := e.windows[o.block].(*vectorWindow), e.model.laws[component][o.block].(*vectorLaw)
		for k := range l.states {
			if row := gamma.Row(k, n); kernel.Sum(row) > 0 {
				w.shift.observe(w, &l.states[k], row)
			}
		}
	}
}

// UpdateOffset moves the offsets to their likeliest values, given all that was
// observed since they last changed.
func (e *Evaluator) UpdateOffset() {
	e.n = -1
	for _, o := range e.model.offsets {
		e.shift(o).update(o.ellipse)
	}
}

// OffsetPenalty returns the divergence of the offsets' posterior from their prior,
// as of the last UpdateOffset; 0 if there was none. See Evaluator.Variational.
func (e *Evaluator) OffsetPenalty() (penalty float64) {
	for _, o := range e.model.offsets {
		penalty += e.shift(o).penalty
	}
	return penalty
}

// AccumulateOffset adds the sequence's offsets to stats, from which Maximize learns
// their covariance. Call it once for each sequence, after the last UpdateOffset.
func (e *Evaluator) AccumulateOffset(stats []float64) {
	for _, o := range e.model.offsets {
		s := e.shift(o)
		stats[o.start]++
		for at, c := range s.covariance {
			stats[o.start+1+at] += c + s.mean[at/o.d]*s.mean[at%o.d]
		}
	}
}

// The prior on the offsets' covariance is worth as many sequences as there are
// columns, whatever its strength in observations: fewer could not span them.

func (o offsetLaw) maximize(stats []float64, p pull) [][]float64 {
	covariance := slices.Clone(p.toward.(*vectorLaw).offset.covariance)
	floors := make([]float64, o.d)
	for j := range floors {
		floors[j] = 1e-9 * covariance[j*o.d+j]
	}
	for at, target := range covariance {
		covariance[at] = (stats[1+at] + float64(o.d)*target) / (stats[0] + float64(o.d))
	}
	raise(covariance, floors)
	return rowsOf(covariance, o.d)
}

func (o offsetLaw) logPrior(p pull) float64 {
	return -float64(o.d) * o.divergence(p.toward.(*vectorLaw).offset, nil)
}
