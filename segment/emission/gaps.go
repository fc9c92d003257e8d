package emission

import (
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

// gaps records which values of a stretch of vectors are missing, and takes them
// out of a Gaussian.
type gaps struct {
	holes   [][]int32 // by column, the times of its missing values
	blank   []int32   // the times at which all columns are missing
	partial []gap     // the observations that lack only some

	// What full covariances need is made when one first asks.
	patterns []pattern
	masks    []mask  // by time
	columns  []uint8 // backs the patterns' lists
	missed   []int32
	work     [][]float64
}

type gap struct{ t, seen int }

type mask [MaxColumns / 64]uint64

// pattern is the observations that lack the same columns, and so share a factoring.
type pattern struct {
	seen, hidden []uint8
	at           []gap
}

// survey sorts the holes of n observations into blank and partial ones.
func (g *gaps) survey(n int) {
	g.blank, g.partial, g.patterns = g.blank[:0], g.partial[:0], g.patterns[:0]
	if !slices.ContainsFunc(g.holes, func(times []int32) bool { return len(times) > 0 }) {
		return
	}
	g.missed = append(g.missed[:0], make([]int32, n)...)
	for _, times := range g.holes {
		for _, t := range times {
			g.missed[t]++
		}
	}
	for t, missed := range g.missed {
		if seen := len(g.holes) - int(missed); seen == 0 {
			g.blank = append(g.blank, int32(t))
		} else if missed > 0 {
			g.partial = append(g.partial, gap{t, seen})
		}
	}
}

// group gathers the partial observations into patterns.
func (g *gaps) group() []pattern {
	if len(g.patterns) > 0 {
		return g.patterns
	}
	d := len(g.holes)
	if g.work == nil {
		g.work = rowsOf(make([]float64, 4*d*d), d*d)
	}
	g.masks = append(g.masks[:0], make([]mask, len(g.missed))...)
	for j, times := range g.holes {
		for _, t := range times {
			g.masks[t][j/64] |= 1 << (j % 64)
		}
	}
	slices.SortFunc(g.partial, func(a, b gap) int {
		if order := slices.Compare(g.masks[a.t][:], g.masks[b.t][:]); order != 0 {
			return order
		}
		return a.t - b.t
	})
	g.columns = slices.Grow(g.columns[:0], d*len(g.partial))
	for rest := g.partial; len(rest) > 0; {
		m, count, seen := g.masks[rest[0].t], 1, rest[0].seen
		for count < len(rest) && g.masks[rest[count].t] == m {
			count++
		}
		lists := g.columns[d*len(g.patterns) : d*(len(g.patterns)+1)]
		p := pattern{seen: lists[:0], hidden: lists[seen:seen], at: rest[:count]}
		for j := range d {
			if m[j/64]>>(j%64)&1 == 0 {
				p.seen = append(p.seen, uint8(j))
			} else {
				p.hidden = append(p.hidden, uint8(j))
			}
		}
		g.patterns, rest = append(g.patterns, p), rest[count:]
	}
	return g.patterns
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
// and sets lost at each partial observation.
func (g *gaps) impute(residuals kernel.Planes, e *ellipse, lost []float64) {
	if !e.full {
		clear(lost)
		for j, times := range g.holes {
			for _, t := range times {
				lost[t] += e.logs[j]
			}
		}
		return
	}
	for _, p := range g.group() {
		l := g.work[0]
		columns, logDet := p.factor(l, e)
		whole, part := g.work[1][:e.d], g.work[2][:len(columns)]
		for _, at := range p.at {
			lost[at.t] = logDet
			x := residuals.Data[at.t:]
			if p.sparse() { // hidden = Σ_hs Σ_ss⁻¹ seen
				for a, j := range p.seen {
					part[a] = x[int(j)*residuals.Stride]
				}
				solve(l, part)
				clear(whole)
				for a, j := range p.seen {
					axpy(whole, part[a], e.covariance[int(j)*e.d:])
				}
				for _, j := range p.hidden {
					x[int(j)*residuals.Stride] = whole[j]
				}
				continue
			}
			for j := range whole { // hidden = −P_hh⁻¹ P_hs seen
				whole[j] = x[j*residuals.Stride]
			}
			for a, j := range p.hidden {
				part[a] = -dot(whole, e.precision[int(j)*e.d:])
			}
			solve(l, part)
			for a, j := range p.hidden {
				x[int(j)*residuals.Stride] = part[a]
			}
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
	for _, p := range patterns {
		weight, into := 0.0, dst
		for _, at := range p.at {
			weight += weights[at.t]
		}
		if weight == 0 {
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
