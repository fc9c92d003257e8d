package segment

import (
	"container/heap"
	"context"
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

// The search over weights stops after weightPasses Viterbi passes of kernel.Lanes
// points each, or sooner where those would cover more than weightSteps steps; but
// never before weightLeast passes.
const (
	weightPasses = 1024
	weightSteps  = 1 << 23
	weightLeast  = 8
)

// corner is a point of the simplex at which W is known.
type corner struct {
	r     []float64
	value float64
	path  *path // that reaches the value; nil if none is possible
}

// searchWeights is branch and bound over the weights r of the components that come
// near the rung's path. With H the entropy,
//
//	max_y F_α(y) = max_r W(r) + αH(r),    W(r) = max_y α Σ r_i s_i(y) + (1−α) P(y)
//
// W takes one Viterbi pass and is convex, so its values at a cell's corners bound the cell.
func (d *Decoder) searchWeights(ctx context.Context, r *rung) error {
	var root cell
	var others []float64
	for i, own := range r.own {
		if own == nil {
			others = append(others, r.bounds[i])
			continue
		}
		c := &corner{r: make([]float64, len(d.tracks)), value: r.bounds[i], path: own}
		c.r[i] = 1
		root.corners = append(root.corners, c)
	}
	root.bound = r.upper
	open, closed := highest[*cell]{&root}, math.Inf(-1)
	between := map[[2]*corner]*corner{}
	work := d.newPass(byMixture)
	for budget := min(max(weightSteps/d.length, weightLeast), weightPasses); budget > 0 && len(open) > 0; budget-- {
		var points []*corner
		var halves []*cell
		for len(open) > 0 && len(points) < kernel.Lanes && len(halves) < 16*kernel.Lanes {
			c := heap.Pop(&open).(*cell)
			a, b, share := c.cut(r.alpha)
			if a == b && c.corners[0].path != nil { // that path is best throughout the cell
				c.bound = min(c.bound, c.corners[0].path.objective(r.alpha))
			}
			if !improves(c.bound, r.objective) || a == b {
				closed = max(closed, c.bound)
				continue
			}
			edge := [2]*corner{c.corners[a], c.corners[b]}
			if between[edge] == nil {
				point := &corner{r: slices.Clone(edge[0].r)}
				for i := range point.r {
					point.r[i] += share * (edge[1].r[i] - edge[0].r[i])
				}
				between[edge], between[[2]*corner{edge[1], edge[0]}], points = point, point, append(points, point)
			}
			halves = append(halves, c.with(a, between[edge]), c.with(b, between[edge]))
		}
		if err := d.evaluateCorners(ctx, r, work, points); err != nil {
			return err
		}
		if r.best.pass == work {
			work = d.newPass(byMixture)
		}
		for _, c := range halves {
			c.bound = min(c.bound, c.upperBound(r.alpha, r.objective))
			heap.Push(&open, c)
		}
	}
	if len(open) > 0 {
		closed = max(closed, open[0].bound)
	}
	r.upper = min(r.upper, softMax(r.alpha, append(others, closed)))
	return nil
}

// evaluateCorners finds W at each point, and offers the rung the paths that reach it.
func (d *Decoder) evaluateCorners(ctx context.Context, r *rung, work *pass, points []*corner) error {
	if len(points) == 0 {
		return nil
	}
	d.empty(work)
	for _, point := range points {
		work.add(r.alpha, point.r)
	}
	if err := d.solve(ctx, work); err != nil {
		return err
	}
	// The pass will be used again, so no later path may stand for one of these.
	found := len(d.found)
	if err := d.score(ctx, work); err != nil {
		return err
	}
	d.found = d.found[:found]
	for lane, point := range points {
		p := work.paths[lane]
		r.offer(p)
		if point.value = p.linear(r.alpha, point.r); !math.IsInf(point.value, -1) {
			point.path = p
		}
	}
	return nil
}

// linear returns α Σ r_i s_i + (1−α) P.
func (p *path) linear(alpha float64, r []float64) float64 {
	sum := 0.0
	for i, share := range r {
		if share > 0 {
			sum += float64(share * p.joint[i])
		}
	}
	return blend(alpha, sum, p.logPointwise)
}
