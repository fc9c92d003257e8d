package segment

import "context"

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
