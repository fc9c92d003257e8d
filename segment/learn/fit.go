package learn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// Result is a fitted model.
type Result struct {
	Model *segment.Model
	// These are as in the last stage's Climb and its Tally.
	Sequences     int
	Observations  int64
	LogLikelihood float64
	Objectives    []float64
	Converged     bool
	// StateShares divides the observations among the hidden states, and
	// ComponentShares the sequences among the components.
	StateShares, ComponentShares []float64
	// Comparison is set if there were several sizes.
	Comparison *Comparison
	// Stickiness is set if the transitions were changed after EM.
	Stickiness *Stickiness
}

// Fit learns a model from data, of which sample is a sample.
func Fit(ctx context.Context, data Data, sample *Sample, o Options) (*Result, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if sample.Observations == 0 {
		return nil, errors.New("there are no observations to learn from")
	}
	stages := map[string]Climb{}
	maps.Copy(stages, o.Resume)
	o.Resume = stages
	f := fitter{Options: &o, data: data, whole: sample, sample: sample.sequences()}
	if err := f.findScale(); err != nil {
		return nil, err
	}
	size, r := o.Sizes[0], new(Result)
	if len(o.Sizes) > 1 {
		var err error
		if r.Comparison, err = f.compare(ctx); err != nil {
			return nil, err
		}
		size = o.Sizes[r.Comparison.Best]
	}
	c, err := f.fit(ctx, size)
	if err == nil && o.From == nil && o.Labels != nil && size.Hidden() > len(o.Labels) {
		if c.Model, r.Stickiness, err = f.stick(ctx, c.Model); r.Stickiness != nil {
			c.Tally, err = data.Expect(ctx, Round{Model: c.Model})
		}
	}
	if err != nil {
		return nil, err
	}
	r.Model, r.LogLikelihood, r.Objectives, r.Converged = c.Model, c.Tally.LogLikelihood, c.Objectives, c.Converged
	r.Sequences, r.Observations = c.Tally.Sequences, c.Tally.Observations
	r.StateShares = make([]float64, len(c.Model.States))
	for i := range c.Model.Components {
		counts := c.Tally.counts(i, len(r.StateShares))
		r.ComponentShares = append(r.ComponentShares, floats.Sum(counts[0])/float64(c.Tally.Sequences))
		for _, row := range counts {
			floats.AddScaled(r.StateShares, 1/float64(c.Tally.Observations), row)
		}
	}
	if o.From == nil {
		r.tidy(size.owners())
	}
	return r, nil
}

// fitter fits models to one subset of the data. It keeps its finished stages in Resume.
type fitter struct {
	*Options
	data   Data
	subset Subset
	whole  *Sample
	sample []Sequence // of the subset
	// weak has the variance floors, and keeps an unused state sound.
	weak *emission.Prior
	// strength is Shrinkage in observations.
	strength float64
}

func (f *fitter) findScale() error {
	blocks := f.Blocks
	if f.From != nil {
		blocks = f.From.Components[floats.MaxIdx(weightsOf(f.From))].Emissions
	}
	one, err := emission.Compile(1, [][]emission.Block{emission.Select(blocks, []int{0})})
	if err != nil {
		return err
	}
	f.strength = f.Shrinkage * float64(one.FreeParameters())
	var sample []emission.Sequence
	for _, seq := range f.sample {
		sample = append(sample, seq.Sequence)
	}
	if f.weak, err = emission.NewPrior(blocks, sample); err == nil && f.From != nil {
		f.weak = f.weak.Shrink(blocks, emission.WeakStrength)
	}
	return err
}

// onSample returns the slope of the sample under a prior.
func (f *fitter) onSample(p prior) slope {
	return slope{data: Memory{f.sample, f.Cores}, prior: p, tolerance: f.Tolerance}
}

// random returns the generator of one restart.
func (f *fitter) random(restart int) *rand.Rand {
	return rand.New(rand.NewPCG(f.Seed, uint64(restart)))
}

// fit returns the last stage of the fit of one size.
func (f *fitter) fit(ctx context.Context, size Size) (Climb, error) {
	pooled, err := f.pool(ctx, size)
	if err != nil || len(pooled.Model.Components) == size.Components {
		return pooled, err
	}
	name := fmt.Sprintf("%s, %d components", f.describe(size), size.Components)
	return f.stage(ctx, name, f.shrunk(pooled.Model, f.strength), func() ([]*segment.Model, error) {
		model, err := f.startComponents(ctx, pooled, size.Components)
		return []*segment.Model{model}, err
	})
}

// pool fits one HMM, or continues from the given model.
func (f *fitter) pool(ctx context.Context, size Size) (Climb, error) {
	if f.From != nil {
		return f.stage(ctx, f.describe(size), prior{emissions: f.weak}, func() ([]*segment.Model, error) { return []*segment.Model{f.From}, nil })
	}
	plain, err := f.startLabels(ctx)
	if err != nil {
		return Climb{}, err
	}
	p := prior{emissions: f.weak}
	if size.Hidden() == len(plain.States) {
		return f.stage(ctx, f.describe(size), p, func() ([]*segment.Model, error) { return []*segment.Model{plain}, nil })
	}
	if f.Labels != nil {
		p.emissions = f.weak.Shrink(emission.Select(plain.Components[0].Emissions, size.owners()), max(f.strength/3, emission.WeakStrength))
	}
	return f.stage(ctx, f.describe(size), p, func() ([]*segment.Model, error) { return f.startStates(ctx, plain, size, p) })
}

// shrunk returns the prior that pulls components towards one HMM.
func (f *fitter) shrunk(pooled *segment.Model, strength float64) prior {
	c := &pooled.Components[0]
	return prior{f.weak.Shrink(c.Emissions, max(strength, emission.WeakStrength)), c}
}

// describe names a size's hidden states, differently from any other size's.
func (f *fitter) describe(size Size) string {
	text := "continuing"
	if f.From == nil {
		text = size.StatesText() + " states"
	}
	if f.subset.Split {
		return "trying " + text
	}
	return text
}

// stage climbs on all the data, from where the stage of this name stands or else from the best start.
func (f *fitter) stage(ctx context.Context, name string, p prior, start func() ([]*segment.Model, error)) (Climb, error) {
	s := slope{f.data, f.subset, p, f.Tolerance}
	heard := func(c Climb) {
		if f.Resume[name] = c; f.Step != nil {
			f.Step(name, c)
		}
	}
	c, begun := f.Resume[name]
	if !begun {
		starts, err := start()
		if err != nil {
			return c, err
		}
		if c, err = s.best(ctx, starts); err != nil {
			return c, err
		}
		heard(c)
	}
	return s.climb(ctx, c, f.Iterations, heard)
}
