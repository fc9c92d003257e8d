package segment

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment/kernel"
)

// Adapt stops after adaptRounds, or once a round moves the likelihood by under adaptGain nats a step.
const (
	adaptRounds = 12
	adaptGain   = 1e-4
	// settleSteps is how far a chain is followed to see where it spends its time.
	settleSteps = 64
)

// Adapt estimates the loaded sequence's offsets, if the model has them, by
// alternating forward-backward with the offsets that best fit its posteriors.
func (d *Decoder) Adapt(ctx context.Context) error {
	if d.emissions.Offsets() == 0 {
		return nil
	}
	if d.labels == nil {
		if err := d.startOffset(ctx); err != nil {
			return err
		}
	}
	// Under a limit, a round weighs each name by its count in the round before.
	counts, weights := make([]float64, len(d.names)), make([]float64, len(d.names))
	count := func(_, _, n int, gamma kernel.Planes) {
		for k, name := range d.nameOf {
			counts[name] += kernel.Sum(gamma.Row(k, n))
		}
	}
	observe := d.evaluator.ObserveOffset
	if d.offsetLimit > 0 {
		if err := d.expect(ctx, count, false); err != nil {
			return err
		}
		observe = func(component, from, n int, gamma kernel.Planes) {
			count(component, from, n, gamma)
			for k, name := range d.nameOf {
				floats.Scale(weights[name], gamma.Row(k, n))
			}
			d.evaluator.ObserveOffset(component, from, n, gamma)
		}
	}
	last := math.Inf(-1)
	for range adaptRounds {
		for name, n := range counts {
			weights[name], counts[name] = d.offsetLimit/(d.offsetLimit+n), 0
		}
		if err := d.expect(ctx, observe, false); err != nil {
			return err
		}
		if d.evaluator.UpdateOffset(); math.Abs(d.logLikelihood-last) < adaptGain*float64(d.length) {
			break
		}
		last = d.logLikelihood
	}
	return nil
}

// startOffset begins from the likelier of two guesses: no offset, and the one that
// would be right if the sequence spent the usual time in each state. From the first
// alone, an offset as large as the distance between two states is taken for a change of state.
func (d *Decoder) startOffset(ctx context.Context) error {
	unmoved, err := d.LogLikelihood(ctx)
	if err != nil {
		return err
	}
	shares := d.components[d.likeliest].occupancy(min(d.length, settleSteps))
	gamma := d.frame.one.Slice(0, d.states)
	for k, share := range shares {
		row := gamma.Row(k, min(d.block, d.length))
		clear(row)
		kernel.Shift(row, row, share)
	}
	for from := 0; from < d.length; from += d.block {
		d.evaluator.ObserveOffset(d.likeliest, from, min(d.block, d.length-from), gamma)
	}
	d.evaluator.UpdateOffset()
	moved, err := d.LogLikelihood(ctx)
	if moved-d.evaluator.OffsetPenalty() <= unmoved {
		d.evaluator.SetOffset(nil)
	}
	return err
}

// occupancy returns the probability of each state after some steps.
func (c *component) occupancy(steps int) []float64 {
	now := slices.Clone(c.logInitial)
	for k := range now {
		now[k] = math.Exp(now[k])
	}
	next := make([]float64, len(now))
	for range steps {
		floats.ScaleTo(next, 0.5, now) // Staying put half the time damps any cycle.
		for j, row := range c.transition {
			floats.AddScaled(next, now[j]/2, row)
		}
		now, next = next, now
	}
	return now
}
