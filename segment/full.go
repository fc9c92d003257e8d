package segment

import (
	"context"
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

// climb is the method Full. For each rung and component it finds or bounds
//
//	G_i = max_y α s_i(y) + (1−α) P(y)
//
// so that no path's objective exceeds U = α logsumexp(G_i/α), and then runs
// hybrid-EM on the rungs whose best path falls short of U.
func (d *Decoder) climb(ctx context.Context) error {
	for n := range d.rungs {
		r := &d.rungs[n]
		r.reset()
		r.bounds, r.own = resized(r.bounds, len(d.tracks)), cleared(r.own, len(d.tracks))
		r.starts, r.iterated, r.seen, r.searched = r.starts[:0], 0, 0, false
	}
	pointwise := d.fixedPass(byMixture, nil)
	if err := d.restart(ctx, pointwise, func(_ *rung, i int) bool { return d.contends(i) }); err != nil {
		return err
	}
	bottom := &d.rungs[0]
	bottom.offer(pointwise.paths[0])
	bottom.upper = bottom.objective
	err := d.restart(ctx, nil, func(r *rung, i int) bool {
		if d.contends(i) {
			return false
		}
		r.bounds[i] = blend(r.alpha, d.tracks[i].logPosterior, bottom.objective)
		return r.near(r.bounds[i], r.objective)
	})
	if err != nil {
		return err
	}
	for n := 1; n < len(d.rungs); n++ {
		d.rungs[n].bound(d.frame.row)
	}
	return d.iterate(ctx)
}

// contends reports whether a component gets its passes in the first sweep: if it
// is sure to need them or, where another sweep is dear, likely to.
func (d *Decoder) contends(i int) bool {
	const long = 1 << 18
	logPosterior := d.tracks[i].logPosterior
	return logPosterior > -unseen || d.length > long && logPosterior > -float64(d.length)/64
}

// near reports whether a component's bound can change U, given a path's objective.
func (r *rung) near(bound, objective float64) bool { return bound >= objective-unseen*r.alpha }

// addLane makes room in the round's passes for a task, and returns the pass to add it to.
func (d *Decoder) addLane(t task) *pass {
	if n := len(d.round); n == 0 || d.round[n-1].lanes == kernel.Lanes {
		d.round = append(d.round, d.newPass(byMixture))
		d.round[n].doubtful = true
	}
	d.tasks = append(d.tasks, t)
	return d.round[len(d.round)-1]
}

// restart solves for G_i wherever wanted says so, and offers each rung the paths
// that come near its best. It scores also, unless that is nil, in the same sweep.
func (d *Decoder) restart(ctx context.Context, also *pass, wanted func(r *rung, i int) bool) error {
	d.tasks, d.round = d.tasks[:0], d.round[:0]
	for i := range d.tracks {
		for n := 1; n < len(d.rungs); n++ {
			if r := &d.rungs[n]; wanted(r, i) {
				p := d.addLane(task{rung: r, component: i})
				p.addPure(r.alpha, i)
				p.doubtful = p.doubtful && d.tracks[i].logPosterior < -unseen
			}
		}
	}
	if len(d.tasks) == 0 {
		return nil
	}
	if err := d.solve(ctx, d.round...); err != nil {
		return err
	}
	// Until the paths are scored, upper holds an objective that one of them reaches.
	for _, t := range d.tasks {
		t.rung.upper = t.rung.objective
	}
	for n, t := range d.tasks {
		t.rung.bounds[t.component] = d.round[n/kernel.Lanes].maximum(n % kernel.Lanes)
		t.rung.upper = max(t.rung.upper, t.rung.bounds[t.component])
	}
	d.scored = d.scored[:0]
	if also != nil {
		d.scored = append(d.scored, also)
	}
	for n, t := range d.tasks {
		if p := d.round[n/kernel.Lanes]; t.rung.near(t.rung.bounds[t.component], t.rung.upper) {
			d.willScore(p)
		} else {
			p.idle |= 1 << (n % kernel.Lanes)
		}
	}
	if err := d.score(ctx, d.scored...); err != nil {
		return err
	}
	for n, t := range d.tasks {
		if r, i, p := t.rung, t.component, d.pathFor(n); p != nil {
			r.own[i], r.bounds[i] = p, blend(r.alpha, p.joint[i], p.logPointwise)
			r.offer(p)
			r.addStart(p)
		}
	}
	return nil
}

// pathFor returns the path of task n, or nil if that was not scored.
func (l *ladder) pathFor(n int) *path {
	if from := l.round[n/kernel.Lanes]; from.traced {
		return from.paths[n%kernel.Lanes]
	}
	return nil
}

// willScore lists a pass for scoring. Calls for one pass come together.
func (l *ladder) willScore(p *pass) {
	if n := len(l.scored); n == 0 || l.scored[n-1] != p {
		l.scored = append(l.scored, p)
	}
}

// bound sets U from the components' bounds.
func (r *rung) bound(scratch []float64) {
	r.upper = softMax(r.alpha, append(scratch[:0], r.bounds...))
}

// softMax returns α logsumexp(x/α), and overwrites x.
func softMax(alpha float64, x []float64) float64 {
	top := slices.Max(x)
	if math.IsInf(top, -1) {
		return top
	}
	for i := range x {
		x[i] = (x[i] - top) / alpha
	}
	return top + float64(alpha*normalize(x))
}

func (r *rung) addStart(p *path) {
	if !slices.Contains(r.starts, p) {
		r.starts = append(r.starts, p)
	}
}

// iterate runs hybrid-EM on every open rung at once, from its components' paths,
// its best path and that of the rung below, until no step improves on its start.
// A path found on one rung is offered to all.
func (d *Decoder) iterate(ctx context.Context) error {
	for {
		d.tasks, d.round = d.tasks[:0], d.round[:0]
		for n := 1; n < len(d.rungs); n++ {
			d.planSteps(&d.rungs[n], d.rungs[n-1].best)
		}
		if len(d.tasks) == 0 {
			return nil
		}
		if err := d.solve(ctx, d.round...); err != nil {
			return err
		}
		// A step that scores no more than its start has stayed there.
		d.scored = d.scored[:0]
		for n, t := range d.tasks {
			if p, lane := d.round[n/kernel.Lanes], n%kernel.Lanes; improves(p.maximum(lane), t.start.linear(t.rung.alpha, t.start.shares)) {
				d.willScore(p)
			} else {
				p.idle |= 1 << lane
			}
		}
		if err := d.score(ctx, d.scored...); err != nil {
			return err
		}
		for n, t := range d.tasks {
			if p := d.pathFor(n); p != nil && improves(p.objective(t.rung.alpha), t.start.objective(t.rung.alpha)) {
				t.rung.offer(p)
				t.rung.addStart(p)
			}
		}
	}
}

// catchUp offers an open rung the paths found since it last looked.
func (d *Decoder) catchUp(r *rung) {
	for ; r.seen < len(d.found) && !r.closed(); r.seen++ {
		r.offer(d.found[r.seen])
	}
}

// planSteps adds a lane for each EM step that an open rung has yet to take.
func (d *Decoder) planSteps(r *rung, below *path) {
	if d.catchUp(r); r.closed() {
		return
	}
	r.addStart(r.best)
	r.addStart(below)
	for _, start := range r.starts[r.iterated:] {
		shares := start.shares
		// A path that is wholly one component's steps to that component's own.
		if i := slices.Index(shares, 1); i < 0 || r.own[i] == nil {
			p := d.addLane(task{rung: r, start: start})
			p.add(r.alpha, shares)
			p.doubtful = false
			r.iterations++
		}
	}
	r.iterated = len(r.starts)
}
