package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// Climb is where a run of EM stands.
type Climb struct {
	Model *segment.Model
	// Tally is the data's under Model.
	Tally *Tally
	// Objectives has the log-likelihood plus the log prior of the start, and after each step.
	Objectives []float64
	// Converged says that the last step gained less than the tolerance.
	Converged bool
	// Plain is where the last step would have ended without momentum, and Run counts the steps that have built that up.
	Plain *segment.Model
	Run   int
}

// Iterations returns the number of steps taken.
func (c Climb) Iterations() int { return len(c.Objectives) - 1 }

func (c Climb) objective() float64 { return c.Objectives[len(c.Objectives)-1] }

// prior holds for a whole run of EM. Each row of probabilities has one made-up
// count, spread evenly, so that nothing unseen becomes impossible.
type prior struct {
	emissions *emission.Prior
	// pooled, if set, adds emissions.Strength of its steps to each row of transitions.
	pooled *segment.Component
}

// pooledStarts is the most starts of the pooled model that a component is given.
const pooledStarts = 5

// rows returns a component's initial probabilities and then its transitions.
func rows(c *segment.Component) [][]float64 { return append([][]float64{c.Initial}, c.Transition...) }

// pseudoCounts returns what the prior adds to row j of rows(c), which is current. A zero stays zero.
func (p prior) pseudoCounts(j int, current []float64) []float64 {
	counts := even(len(current))
	if p.pooled != nil && j == 0 {
		floats.AddScaled(counts, min(p.emissions.Strength, pooledStarts), p.pooled.Initial)
	} else if p.pooled != nil {
		floats.AddScaled(counts, p.emissions.Strength, p.pooled.Transition[j-1])
	}
	for k, probability := range current {
		if probability == 0 {
			counts[k] = 0
		}
	}
	return counts
}

// maximize is the M-step.
func (p prior) maximize(model *segment.Model, t *Tally) (*segment.Model, error) {
	mixture, err := segment.Compile(model)
	if err != nil {
		return nil, err
	}
	blocks, err := mixture.Emissions().Maximize(t.Emissions, p.emissions)
	if err != nil {
		return nil, err
	}
	next := with(model, nil)
	weights := prior{}.pseudoCounts(0, weightsOf(model))
	for i, c := range model.Components {
		counts, updated := t.counts(i, len(model.States)), rows(&c)
		for j, row := range updated {
			updated[j] = p.pseudoCounts(j, row)
			floats.Add(updated[j], counts[j])
			normalize(updated[j])
		}
		weights[i] += floats.Sum(counts[0])
		next.Components = append(next.Components, segment.Component{Name: c.Name, Initial: updated[0], Transition: updated[1:], Emissions: blocks[i]})
	}
	for i, weight := range normalize(weights) {
		next.Components[i].Weight = weight
	}
	return next, nil
}

// logDensity returns the logarithm of the prior at a model, up to a constant.
func (p prior) logDensity(model *segment.Model) (float64, error) {
	mixture, err := segment.Compile(model)
	if err != nil {
		return 0, err
	}
	total, err := mixture.Emissions().LogPrior(p.emissions)
	add := func(p prior, j int, row []float64) {
		sum := floats.Sum(row) // A published table may be rounded.
		for k, count := range p.pseudoCounts(j, row) {
			if count > 0 {
				total += count * math.Log(row[k]/sum)
			}
		}
	}
	add(prior{}, 0, weightsOf(model))
	for _, c := range model.Components {
		for j, row := range rows(&c) {
			add(p, j, row)
		}
	}
	return total, err
}

// slope is what EM climbs: the likelihood of some data under a prior.
type slope struct {
	data      Data
	subset    Subset
	prior     prior
	tolerance float64
}

// begin takes the E-step of a model.
func (s slope) begin(ctx context.Context, model *segment.Model) (Climb, error) {
	tally, err := s.data.Expect(ctx, Round{Model: model, Subset: s.subset})
	if err != nil {
		return Climb{}, err
	}
	if tally.Sequences == 0 {
		return Climb{}, errors.New("there is no sequence that the model can produce")
	}
	logPrior, err := s.prior.logDensity(model)
	return Climb{Model: model, Plain: model, Tally: tally, Objectives: []float64{tally.LogLikelihood + logPrior}}, err
}

// step takes one step of EM, and with momentum goes further if that gains. Only a plain step can converge.
func (s slope) step(ctx context.Context, c Climb, momentum bool) (Climb, error) {
	plain, err := s.prior.maximize(c.Model, c.Tally)
	if err != nil {
		return c, err
	}
	model := plain
	if momentum && c.Run > 1 {
		model = cmp.Or(overshoot(c.Plain, plain, float64(c.Run-1)/float64(c.Run+2)), plain)
	}
	next, err := s.begin(ctx, model)
	if err != nil {
		return c, err
	}
	gain, whole := next.objective()-c.objective(), next.Tally.Observations == c.Tally.Observations
	switch {
	case model != plain && !(gain >= 0 && whole):
		c.Run = 0
		return s.step(ctx, c, false)
	case !whole:
		return c, fmt.Errorf("the data had %d observations and now has %d", c.Tally.Observations, next.Tally.Observations)
	case gain >= s.tolerance*float64(c.Tally.Observations):
		next.Run = c.Run + 1
	default:
		next.Converged = model == plain
	}
	next.Plain, next.Objectives = plain, slices.Concat(c.Objectives, next.Objectives)
	return next, nil
}

// slip is the most that a step may lose at the top, in nats for each observation, from rounding
// and from offsets that are not the likeliest. The model then stays where it was. A greater
// fall, as when a sequence's offsets jump, is on record and is no convergence.
const slip = 1e-3

// climb takes steps until c has converged or taken limit of them, and tells heard of each.
func (s slope) climb(ctx context.Context, c Climb, limit int, heard func(Climb)) (Climb, error) {
	for !c.Converged && c.Iterations() < limit {
		next, err := s.step(ctx, c, c.Iterations()+1 < limit)
		if err != nil {
			return c, err
		}
		if fall := c.objective() - next.objective(); fall > 0 && fall < slip*float64(c.Tally.Observations) {
			c.Objectives, c.Converged = slices.Concat(c.Objectives, []float64{c.objective()}), true
		} else {
			c = next
			c.Converged = c.Converged && fall <= 0
		}
		if heard != nil {
			heard(c)
		}
	}
	return c, nil
}
