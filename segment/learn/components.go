package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixseg/mixseg/segment"
)

// startComponents finds a start for a mixture around the pooled model.
func (f *fitter) startComponents(ctx context.Context, pooled Climb, components int) (*segment.Model, error) {
	steps := 0
	for _, seq := range f.sample {
		steps += seq.Length
	}
	// The prior weighs as much against the sample as it will against all the data.
	s := f.onSample(f.shrunk(pooled.Model, f.strength*float64(steps)/float64(pooled.Tally.Observations)))
	mixture, err := f.cluster(ctx, s, pooled.Model, components)
	// Labels and a given model fix what the states are. Offsets take in most of what sets components apart.
	if err != nil || f.Labels != nil || f.From != nil || hasOffsets(f.Blocks) || len(mixture.States) == 1 {
		return mixture, err
	}
	return f.untangle(ctx, s, mixture, pooled.Model)
}

// cluster races mixtures that start as bent copies of one HMM.
func (f *fitter) cluster(ctx context.Context, s slope, pooled *segment.Model, components int) (*segment.Model, error) {
	base, err := f.fits(ctx, pooled)
	if err != nil {
		return nil, err
	}
	return winner(s.race(ctx, f.Search, func(restart int) (*segment.Model, error) {
		return f.scatter(ctx, pooled, base, components, f.random(restart))
	}))
}

// scatter bends each of several copies of the pooled model halfway to one sequence.
// As in k-means++, it prefers sequences that the copies so far suit worse than the pooled model does.
func (f *fitter) scatter(ctx context.Context, pooled *segment.Model, base []float64, components int, rng *rand.Rand) (*segment.Model, error) {
	compiled, err := segment.Compile(pooled)
	if err != nil {
		return nil, err
	}
	mixture := copies(pooled, components)
	gains, far := slices.Repeat([]float64{math.Inf(-1)}, len(base)), make([]float64, len(base))
	for i := range mixture.Components {
		seed := f.sample[drawBy(far, rng)]
		tally := newTally(pooled, compiled)
		if err := tally.take(ctx, newDecoder(compiled), seed, false); err != nil { // Components share one offset covariance.
			return nil, err
		}
		bent, err := f.shrunk(pooled, float64(seed.Length)/float64(len(pooled.States))).maximize(pooled, tally)
		if err != nil {
			return nil, err
		}
		c := &mixture.Components[i]
		c.Initial, c.Transition, c.Emissions = bent.Components[0].Initial, bent.Components[0].Transition, bent.Components[0].Emissions
		fits, err := f.fits(ctx, bent)
		if err != nil {
			return nil, err
		}
		for s, fit := range fits {
			gains[s] = max(gains[s], fit-base[s])
			far[s] = max(-gains[s], 0) * float64(f.sample[s].Length)
		}
	}
	return mixture, nil
}

// fits returns the log-likelihood for each observation of each sequence of the sample.
func (f *fitter) fits(ctx context.Context, model *segment.Model) ([]float64, error) {
	mixture, err := segment.Compile(model)
	if err != nil {
		return nil, err
	}
	d, tally, fits := newDecoder(mixture), newTally(model, mixture), make([]float64, len(f.sample))
	for s, seq := range f.sample {
		tally.LogLikelihood = 0
		if err := tally.take(ctx, d, seq, false); err != nil {
			return nil, err
		}
		fits[s] = tally.LogLikelihood / float64(seq.Length)
	}
	return fits, nil
}
