package segment

import (
	"context"
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

// continuation is the published method: each rung runs hybrid-EM from the path
// of the rung below, and the first has the PMAP path.
func (d *Decoder) continuation(ctx context.Context) error {
	work := d.newPass(byShares)
	start, err := d.settle(ctx, d.fixedPass(byMixture, nil))
	for n := 0; n < len(d.rungs) && err == nil; n++ {
		r := &d.rungs[n]
		r.reset()
		if r.offer(start); n > 0 {
			err = d.hybridEM(ctx, r, work)
		}
		// A long ladder's paths would take much memory, so only those asked for are kept.
		if r.best != start && !d.wanted(start, n) {
			start.pass.states = nil
		}
		start = r.best
	}
	return err
}

// wanted reports whether p is the path of a written rung below rung n.
func (d *Decoder) wanted(p *path, n int) bool {
	is := func(written int) bool { return written < n && d.rungs[written].best == p }
	return d.options.AutoAlpha || is(d.standard) || slices.ContainsFunc(d.keep, is)
}

// settle scores the one path of a pass, solving it first unless it is fixed.
// The path is always a new one, never an earlier one with the same scores.
func (d *Decoder) settle(ctx context.Context, from *pass) (*path, error) {
	var err error
	if !from.fixed {
		err = d.solve(ctx, from)
	} else if !d.smoothed {
		err = d.solve(ctx)
	}
	if err != nil {
		return nil, err
	}
	d.found = d.found[:0]
	if err := d.score(ctx, from); err != nil {
		return nil, err
	}
	return from.paths[0], nil
}

// fix writes out the states of a path, so that it outlives its pass.
func (d *Decoder) fix(ctx context.Context, p *path) error {
	states, err := d.statesOf(ctx, p)
	if err == nil {
		p.pass, p.lane = &pass{lanes: 1, fixed: true, states: states}, 0
	}
	return err
}

// hybridEM takes published EM steps from the rung's path until one fails to improve it.
func (d *Decoder) hybridEM(ctx context.Context, r *rung, work *pass) error {
	// try offers the rung the path of work's lane.
	try := func() (bool, error) {
		p, err := d.settle(ctx, work)
		if err != nil {
			return false, err
		}
		if !r.offer(p) {
			d.paths.used--
			return false, nil
		}
		return true, d.fix(ctx, p)
	}
	if r.best.pass.states == nil {
		if err := d.fix(ctx, r.best); err != nil {
			return err
		}
	}
	for start := r.best; ; {
		from := r.best
		d.empty(work)
		work.guide, work.along = byShares, from
		work.add(r.alpha, from.shares)
		r.iterations++
		improved, err := try()
		if err == nil && math.IsInf(r.objective, -1) {
			// The components' forbidden transitions, taken together, leave no path.
			for _, i := range d.active {
				d.empty(work)
				work.guide = byMixture
				work.addPure(r.alpha, i)
				if _, err = try(); err != nil {
					break
				}
			}
			improved = r.best != from
		}
		if err != nil || !improved {
			return err
		}
		if from != start {
			from.pass.states = nil
		}
	}
}

// sharedScores returns Σ_i ρ_i(t) ln γ_i(t,k), where ρ_i(t) is component i's part in γ(t, y_t).
func (f *frame) sharedScores(y []uint8) kernel.Planes {
	scores, pooled := f.own(&f.shares), f.posterior()
	for k := range f.states {
		clear(scores.Row(k, f.n))
	}
	for _, i := range f.active {
		part, rho, term := f.alone(i).pooled, f.top[:f.n], f.row[:f.n]
		for t, k := range y {
			at := int(k)*f.stride + t
			if rho[t] = f.tracks[i].logPosterior; !kernel.IsZero(pooled.Data[at]) {
				rho[t] += part.Data[at] - pooled.Data[at]
			}
		}
		kernel.Exp(rho, rho)
		for k := range f.states {
			kernel.Mul(term, rho, part.Row(k, f.n))
			kernel.AddScaled(scores.Row(k, f.n), 1, term)
		}
	}
	return scores
}
