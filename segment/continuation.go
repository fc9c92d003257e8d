package segment

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment/emission"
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

// settle scores the one path of a pass, solving it first unless it is fixed, and
// writes out its states, so that the pass can be used again.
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

// bestComponent decodes every rung with the likeliest component alone.
func (d *Decoder) bestComponent(ctx context.Context) error {
	d.tasks, d.round = d.tasks[:0], d.round[:0]
	for n := 1; n < len(d.rungs); n++ {
		p := d.addLane(task{})
		p.guide, p.doubtful = byLikeliest, false
		p.addPure(d.rungs[n].alpha, d.likeliest)
	}
	if err := d.solve(ctx, d.round...); err != nil {
		return err
	}
	d.scored = append(append(d.scored[:0], d.fixedPass(byLikeliest, nil)), d.round...)
	if err := d.score(ctx, d.scored...); err != nil {
		return err
	}
	n := 0
	for _, from := range d.scored {
		for _, p := range from.paths[:from.lanes] {
			d.rungs[n].reset()
			d.rungs[n].offer(p)
			n++
		}
	}
	return nil
}

// Score returns the scores of a given path of hidden states.
func (d *Decoder) Score(ctx context.Context, seq emission.Sequence, states []uint8) (Scores, error) {
	p, err := d.given(ctx, seq, states)
	if err != nil {
		return Scores{}, err
	}
	return d.scoresOf(p, nil), nil
}

// HybridEM runs the published hybrid-EM at one α from a given path of hidden
// states, and returns the path at which it stops.
func (d *Decoder) HybridEM(ctx context.Context, seq emission.Sequence, alpha float64, start []uint8) ([]uint8, Rung, error) {
	if err := (Options{Alpha: alpha}).Validate(); err != nil {
		return nil, Rung{}, err
	}
	p, err := d.given(ctx, seq, start)
	if err != nil {
		return nil, Rung{}, err
	}
	r := rung{alpha: alpha}
	r.offer(p)
	if err := d.hybridEM(ctx, &r, d.newPass(byShares)); err != nil {
		return nil, Rung{}, err
	}
	return r.best.pass.states, d.rungOf(&r, nil), nil
}

// given loads a sequence and scores a path through it.
func (d *Decoder) given(ctx context.Context, seq emission.Sequence, states []uint8) (*path, error) {
	if len(states) != seq.Length {
		return nil, fmt.Errorf("the path has %d states for %d observations", len(states), seq.Length)
	}
	if t := slices.IndexFunc(states, func(k uint8) bool { return int(k) >= d.states }); t >= 0 {
		return nil, fmt.Errorf("the path has state %d at step %d, and the model has %d states", states[t], t, d.states)
	}
	if err := d.begin(ctx, seq, true); err != nil {
		return nil, err
	}
	return d.settle(ctx, d.fixedPass(byMixture, states))
}
