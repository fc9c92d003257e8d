package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixseg/mixseg/segment/kernel"
)

const logTwoPi = 1.8378770664093454835606594728112

// vectorLaw is a compiled Gaussian or StudentT.
type vectorLaw struct {
	block   *Gaussian
	columns int
	states  []vectorState
	// centre is taken off observations and means alike before anything is
	// multiplied, so that data far from zero keeps its precision.
	centre []float64
	offset *ellipse // nil without offsets
}

type vectorState struct {
	*ellipse
	tails *tails    // nil for a Gaussian
	mean  []float64 // less the centre
	// Both forms give the squared distance: from observations, and from residuals.
	fromMean, fromZero kernel.Form
}

// A state's statistics are these three numbers, then the weighted sum of its
// residuals, then that of their products in the shape of its covariance.
const (
	countAt    = iota // Σ gamma
	weightAt          // Σ gamma·u, where u is 1 for a Gaussian
	evidenceAt        // for the degrees of freedom
	momentsAt
)

func (l *vectorLaw) prepare() {
	zero := make([]float64, l.columns)
	for k := range l.states {
		s := &l.states[k]
		s.mean = floats.SubTo(make([]float64, l.columns), l.block.Mean[k], l.centre)
		s.fromMean, s.fromZero = s.form(s.mean), s.form(zero)
	}
}

func (l *vectorLaw) parameters() int {
	d, s := l.columns, l.states[0]
	each := 2 * d
	if s.full {
		each = d + d*(d+1)/2
	}
	if s.tails != nil {
		each++
	}
	return each * len(l.states)
}

func (l *vectorLaw) stride() int    { return momentsAt + l.columns + len(l.states[0].covariance) }
func (l *vectorLaw) size() int      { return len(l.states) * l.stride() }
func (l *vectorLaw) window() window { return newVectorWindow(l) }

func (l *vectorLaw) logDensity(view window, dst kernel.Planes) {
	w := view.(*vectorWindow)
	for k := range l.states {
		s, row := &l.states[k], dst.Row(k, w.n)
		w.filled = nil
		if s.tails != nil {
			s.tails.logDensity(w, s, row)
		} else {
			w.distance(s, row, -(s.logDet+float64(s.d)*logTwoPi)/2, -0.5)
			lost := w.row(lostRow)
			for _, gap := range w.partial {
				row[gap.t] += (lost[gap.t] + float64(s.d-gap.seen)*logTwoPi) / 2
			}
		}
		for _, t := range w.blank {
			row[t] = 0
		}
	}
}

// weights fills in a state's residuals. It returns gamma without the wholly
// missing observations, and the weights of the residuals.
func (s *vectorState) weights(w *vectorWindow, gamma []float64) (counts, weights []float64, evidence float64) {
	if counts = gamma; len(w.blank) > 0 {
		counts = w.row(countRow)
		copy(counts, gamma)
		for _, t := range w.blank {
			counts[t] = 0
		}
	}
	w.fill(s, counts)
	if weights = counts; s.tails != nil {
		weights, evidence = s.tails.weigh(w, s, counts)
	}
	return counts, weights, evidence
}

func (l *vectorLaw) accumulate(view window, gamma kernel.Planes, stats []float64) {
	w, d := view.(*vectorWindow), l.columns
	for k := range l.states {
		if kernel.Sum(gamma.Row(k, w.n)) == 0 {
			continue
		}
		s, sums := &l.states[k], stats[k*l.stride():][:l.stride()]
		counts, weights, evidence := s.weights(w, gamma.Row(k, w.n))
		weight := kernel.Sum(weights)
		sums[countAt] += kernel.Sum(counts)
		sums[weightAt] += weight
		sums[evidenceAt] += evidence
		first, second, weighted := sums[momentsAt:][:d], sums[momentsAt+d:], w.row(scratchRow)
		for i := range d {
			residual := w.residuals.Row(i, w.n)
			kernel.Mul(weighted, weights, residual)
			first[i] += kernel.Sum(weighted)
			if !s.full {
				second[i] += kernel.Dot(weighted, residual)
				continue
			}
			for j := range i + 1 { // only the lower triangle is read
				second[i*d+j] += kernel.Dot(weighted, w.residuals.Row(j, w.n))
			}
		}
		w.addHidden(second, s, counts)
		w.shift.addDoubt(second, s.ellipse, weight)
	}
}

// target returns the state that k is pulled towards, and its mean less k's.
func (l *vectorLaw) target(p pull, k int) (vectorState, []float64) {
	toward := p.toward.(*vectorLaw)
	return anchor(toward.states, k), floats.SubTo(make([]float64, l.columns), anchor(toward.block.Mean, k), l.block.Mean[k])
}

func (l *vectorLaw) maximize(stats []float64, p pull) Block {
	d, next := l.columns, &StudentT{Gaussian: Gaussian{Columns: l.block.Columns}}
	for k, sums := range rowsOf(stats, l.stride()) {
		s := l.states[k]
		toward, gap := l.target(p, k)
		weight, step := sums[weightAt]+p.strength, make([]float64, d)
		for j := range step {
			step[j] = (sums[momentsAt+j] + p.strength*gap[j]) / weight
		}
		second, covariance := sums[momentsAt+d:], make([]float64, len(s.covariance))
		for at := range covariance {
			i, j := s.cell(at)
			i, j = max(i, j), min(i, j)
			// The prior's spread is taken about the new mean, where nothing cancels.
			data := s.entry(second, i, j) - step[i]*sums[momentsAt+j] - step[j]*sums[momentsAt+i] + sums[weightAt]*step[i]*step[j]
			if i == j {
				data += roundingShare * s.entry(second, i, i)
			}
			prior := toward.entry(toward.covariance, i, j) + (gap[i]-step[i])*(gap[j]-step[j])
			covariance[at] = (data + p.strength*prior) / (sums[countAt] + p.strength)
		}
		floats.Add(step, l.block.Mean[k])
		next.Mean = append(next.Mean, step)
		if s.full {
			raise(covariance, p.floors)
			next.Covariance = append(next.Covariance, rowsOf(covariance, d))
		} else {
			for j, floor := range p.floors {
				covariance[j] = max(covariance[j], floor)
			}
			next.Variance = append(next.Variance, covariance)
		}
		if s.tails != nil {
			next.DegreesOfFreedom = append(next.DegreesOfFreedom, s.tails.maximize(sums[countAt], sums[evidenceAt], toward.tails, p.strength))
		}
	}
	if next.DegreesOfFreedom == nil {
		return &next.Gaussian
	}
	return next
}

func (l *vectorLaw) logPrior(p pull) (total float64) {
	for k, s := range l.states {
		toward, gap := l.target(p, k)
		if total -= s.divergence(toward.ellipse, gap); s.tails != nil {
			total -= gammaDivergence(toward.tails.freedom/2, s.tails.freedom/2)
		}
	}
	return p.strength * total
}

func (l *vectorLaw) sampler(rng *rand.Rand) func([]uint8, []Series) {
	offset, noise := make([]float64, l.columns), make([]float64, l.columns)
	if l.offset != nil {
		l.offset.draw(rng, offset)
	}
	return func(states []uint8, dst []Series) {
		for t, k := range states {
			s, scale := &l.states[k], 1.0
			if s.draw(rng, noise); s.tails != nil {
				scale = 1 / math.Sqrt(drawGamma(rng, s.tails.freedom/2))
			}
			for j, mean := range l.block.Mean[k] {
				dst[j].Numbers[t] = mean + offset[j] + scale*noise[j]
			}
		}
	}
}

// drawGamma draws from the gamma distribution of mean 1 and the given shape.
func drawGamma(rng *rand.Rand, shape float64) float64 {
	return distuv.Gamma{Alpha: shape, Beta: shape, Src: rng}.Rand()
}
