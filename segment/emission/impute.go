package emission

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment/kernel"
)

// This file takes missing values out of a Gaussian with covariance Σ and precision
// P. The subscripts s and h pick the seen and the hidden columns.

// negligible is a share of a state's weight that is lost in rounding. With many
// columns, most observations have no more than that in all states but one.
const negligible = 1e-20

func (p *pattern) weight(weights []float64) (total float64) {
	for _, at := range p.at {
		total += weights[at.t]
	}
	return total
}

// sparse reports whether the pattern is cheaper to handle by its observed columns,
// through the covariance, than by its missing ones, through the precision.
func (p *pattern) sparse() bool { return len(p.seen) < len(p.hidden) }

// factor factors the smaller of those two submatrices into dst. It returns its
// columns, and ln det of the covariance less that of its observed part.
func (p *pattern) factor(dst []float64, e *ellipse) (columns []uint8, lost float64) {
	columns, matrix := p.hidden, e.precision
	if p.sparse() {
		columns, matrix = p.seen, e.covariance
	}
	n := len(columns)
	for a, i := range columns {
		row, into := matrix[int(i)*e.d:][:e.d], dst[a*n:][:a+1]
		for b, j := range columns[:a+1] {
			into[b] = row[j]
		}
	}
	logDet, _ := factor(dst, n)
	if p.sparse() {
		return columns, e.logDet - logDet
	}
	return columns, -logDet
}

// impute replaces the zeros that stand for missing residuals by their expectations,
// and sets lost at each partial observation. Given weights, it may pass over the
// observations whose weight is negligible.
func (g *gaps) impute(residuals kernel.Planes, e *ellipse, lost, weights []float64) {
	if !e.full {
		clear(lost)
		for j, times := range g.holes {
			for _, t := range times {
				lost[t] += e.logs[j]
			}
		}
		return
	}
	least := negligible * kernel.Sum(weights)
	for _, p := range g.group() {
		if weights != nil && p.weight(weights) <= least {
			continue
		}
		columns, logDet := p.factor(g.work[0], e)
		for _, at := range p.at {
			lost[at.t] = logDet
		}
		l, whole, part := g.work[0], g.work[1][:e.d], g.work[2][:len(columns)]
		for rest := p.at; len(rest) > 0; {
			x, run := kernel.Planes{Data: residuals.Data[rest[0].t:], Stride: residuals.Stride}, 1
			switch {
			case p.sparse():
				p.imputeFromSeen(x, e, l, whole, part)
			case follows(rest, kernel.Pad):
				for run = kernel.Pad; follows(rest, run+kernel.Pad); {
					run += kernel.Pad
				}
				p.imputeRun(x, run, e, l)
			default:
				p.imputeOne(x, e, l, whole, part)
			}
			rest = rest[run:]
		}
	}
}

// follows reports whether the first n of some ordered observations are consecutive.
func follows(at []gap, n int) bool { return n <= len(at) && at[n-1].t == at[0].t+n-1 }

// imputeFromSeen sets hidden = Σ_hs Σ_ss⁻¹ seen in the first observation of x.
func (p *pattern) imputeFromSeen(x kernel.Planes, e *ellipse, l, whole, part []float64) {
	for a, j := range p.seen {
		part[a] = x.Data[int(j)*x.Stride]
	}
	solve(l, part)
	clear(whole)
	for a, j := range p.seen {
		addScaled(whole, part[a], e.covariance[int(j)*e.d:])
	}
	for _, j := range p.hidden {
		x.Data[int(j)*x.Stride] = whole[j]
	}
}

// imputeOne sets hidden = −P_hh⁻¹ P_hs seen in the first observation of x.
func (p *pattern) imputeOne(x kernel.Planes, e *ellipse, l, whole, part []float64) {
	for j := range whole {
		whole[j] = x.Data[j*x.Stride]
	}
	for a, j := range p.hidden {
		part[a] = -longDot(whole, e.precision[int(j)*e.d:])
	}
	solve(l, part)
	for a, j := range p.hidden {
		x.Data[int(j)*x.Stride] = part[a]
	}
}

// imputeRun is imputeOne on n observations at once, as when a channel drops out.
// n is a multiple of kernel.Pad, so that the kernels write no further.
func (p *pattern) imputeRun(x kernel.Planes, n int, e *ellipse, l []float64) {
	row, m := func(j uint8) []float64 { return x.Data[int(j)*x.Stride:][:n] }, len(p.hidden)
	for a, i := range p.hidden {
		scale := l[a*m+a]
		for _, j := range p.seen {
			kernel.AddScaled(row(i), -scale*e.precision[int(i)*e.d+int(j)], row(j))
		}
		for b, j := range p.hidden[:a] {
			kernel.AddScaled(row(i), -scale*l[a*m+b], row(j))
		}
	}
	for a, i := range slices.Backward(p.hidden) {
		floats.Scale(l[a*m+a], row(i))
		for b, j := range p.hidden[:a] {
			kernel.AddScaled(row(j), -l[a*m+b], row(i))
		}
	}
}

// addHidden adds to dst, which has the shape of the state's covariance, the
// weighted sum of the missing values' covariances given the observed ones.
// The weights are zero at blank observations.
func (g *gaps) addHidden(dst []float64, s *vectorState, weights []float64) {
	if len(g.partial) == 0 {
		return
	}
	if !s.full {
		for j, times := range g.holes {
			for _, t := range times {
				dst[j] += weights[t] * s.covariance[j]
			}
		}
		return
	}
	// For a sparse pattern that covariance is Σ − Σ·Σ_ss⁻¹·Σ. The inverses are
	// summed first, so that the products are taken once.
	patterns, sparseWeight := g.group(), 0.0
	l, inverse, sparseSum := g.work[0], g.work[1], g.work[2]
	clear(sparseSum)
	least := negligible * kernel.Sum(weights)
	for _, p := range patterns {
		weight, into := p.weight(weights), dst
		if weight <= least {
			continue
		}
		if p.sparse() {
			into, sparseWeight = sparseSum, sparseWeight+weight
		}
		columns, _ := p.factor(l, s.ellipse)
		invert(inverse, l, len(columns))
		for a, i := range columns {
			row, from := into[int(i)*s.d:][:s.d], inverse[a*len(columns):][:len(columns)]
			for b, j := range columns {
				row[j] += weight * from[b]
			}
		}
	}
	if sparseWeight > 0 {
		axpy(dst, sparseWeight, s.covariance)
		addSandwich(dst, -1, s.covariance, sparseSum, g.work[3], s.d)
	}
}
