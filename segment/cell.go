package segment

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// cell is a simplex of component weights, in which W + αH is at most bound.
type cell struct {
	corners []*corner
	bound   float64
}

func (c *cell) height() float64 { return c.bound }

// with returns the part of the cell that has point in place of corner n.
func (c *cell) with(n int, point *corner) *cell {
	part := &cell{corners: slices.Clone(c.corners), bound: c.bound}
	part.corners[n] = point
	return part
}

// cut chooses the edge along which W bends most, and the share of the way from a
// to b at which their paths tie. If W does not bend, a equals b.
func (c *cell) cut(alpha float64) (a, b int, share float64) {
	most := 0.0
	for i, u := range c.corners {
		for j, v := range c.corners[:i] {
			// Where a path is impossible W jumps, and halving the longest edge closes in on that.
			bend, at := 1e6*floats.Distance(u.r, v.r, 1), 0.5
			if u.path == nil && v.path == nil {
				bend /= 2
			} else if u.path != nil && v.path != nil {
				lossAtU, lossAtV := u.value-v.path.linear(alpha, u.r), v.value-u.path.linear(alpha, v.r)
				if loss := max(lossAtU, 0) + max(lossAtV, 0); !math.IsInf(loss, 1) {
					bend, at = loss, min(max(lossAtU/loss, 0.1), 0.9)
				}
			}
			if bend > most {
				a, b, share, most = i, j, at, bend
			}
		}
	}
	return a, b, share
}

// upperBound bounds W + αH in the cell. For any point p of the simplex, H(r) is at
// most −Σ r_i ln p_i, so the largest W(v) − α Σ v_i ln p_i over the corners v is a
// bound. It is tightest at the maximum of interpolated W plus αH, which is
// approached by moving weight from the worst corner to the best, until the bound
// is seen to fall on one side of target.
func (c *cell) upperBound(alpha, target float64) float64 {
	corners := slices.DeleteFunc(slices.Clone(c.corners), func(v *corner) bool { return v.path == nil })
	if len(corners) == 0 {
		return math.Inf(-1)
	}
	size := len(corners[0].r)
	scratch := make([]float64, 2*size+2*len(corners))
	p, logs, weights, heights := scratch[:size], scratch[size:2*size], scratch[2*size:][:len(corners)], scratch[2*size+len(corners):]
	for n, v := range corners {
		weights[n] = 1 / float64(len(corners))
		floats.AddScaled(p, weights[n], v.r)
	}
	bound := math.Inf(1)
	for range 16 * len(corners) {
		for i := range p {
			logs[i] = math.Log(max(p[i], 1e-300))
		}
		best, worst, reached := 0, -1, 0.0
		for n, v := range corners {
			heights[n] = v.value - alpha*floats.Dot(v.r, logs)
			reached += weights[n] * heights[n]
			if heights[n] > heights[best] {
				best = n
			}
			if weights[n] > 1e-12 && (worst < 0 || heights[n] < heights[worst]) {
				worst = n
			}
		}
		bound = min(bound, heights[best])
		if !improves(bound, target) || best == worst || bound-reached < (reached-target)/4 {
			break
		}
		// Newton's step along the edge, kept inside the cell.
		curvature := 0.0
		for i := range p {
			if change := corners[best].r[i] - corners[worst].r[i]; change != 0 {
				curvature += alpha * change * change / max(p[i], 1e-300)
			}
		}
		step := min((heights[best]-heights[worst])/curvature, weights[worst]*(1-1e-6))
		weights[best], weights[worst] = weights[best]+step, weights[worst]-step
		floats.AddScaled(p, step, corners[best].r)
		floats.AddScaled(p, -step, corners[worst].r)
	}
	return bound
}
