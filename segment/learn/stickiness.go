package learn

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/kernel"
)

// stickyPowers are tried on the probability of each change of label.
var stickyPowers = []float64{1.25, 1.5, 2}

// stickyGain is the share of the mistakes that a power must save. Where the model suits the data, none does.
const stickyGain = 0.1

// Stickiness says that the probability of each change of label was raised to a power,
// and what that did for the labelled observations that the model gets wrong.
//
// Sub-states explain a label as a whole, and so leave rare stretches that look more like
// another, such as repeats rich in CpG. The model is then too sure of each, and changes
// label too readily.
type Stickiness struct {
	Power  float64 `json:"power"`
	Before int64   `json:"mistakes_before"`
	After  int64   `json:"mistakes_after"`
}

// stick returns the model with the power that makes the fewest mistakes, if any is worth having.
func (f *fitter) stick(ctx context.Context, model *segment.Model) (*segment.Model, *Stickiness, error) {
	plain, err := f.data.Expect(ctx, Round{Model: model, Blind: true})
	if err != nil {
		return nil, nil, err
	}
	var best *Stickiness
	most := (1 - stickyGain) * float64(plain.Mistakes)
	for _, power := range stickyPowers {
		tally, err := f.data.Expect(ctx, Round{Model: sticky(model, power), Blind: true})
		if err != nil {
			return nil, nil, err
		}
		if float64(tally.Mistakes) < most {
			best, most = &Stickiness{power, plain.Mistakes, tally.Mistakes}, float64(tally.Mistakes)
		}
	}
	if best == nil {
		return model, nil, nil
	}
	return sticky(model, best.Power), best, nil
}

func sticky(model *segment.Model, power float64) *segment.Model {
	model = with(model, slices.Clone(model.Components))
	for i := range model.Components {
		c := &model.Components[i]
		c.Transition = slices.Clone(c.Transition)
		for j, row := range c.Transition {
			toLabel, next := map[string]float64{}, make([]float64, len(row))
			for k, p := range row {
				toLabel[model.States[k]] += p
			}
			for k, p := range row {
				next[k] = p * math.Pow(toLabel[model.States[k]], power-1)
			}
			c.Transition[j] = normalize(next)
		}
	}
	return model
}

// mark counts the labels of a sequence that are not the likeliest name, when the model does not see them.
func (t *Tally) mark(ctx context.Context, d *segment.Decoder, states []string, seq Sequence) error {
	if err := errors.Join(d.Load(seq.Sequence, nil), d.Adapt(ctx)); err != nil {
		return err
	}
	// A block of time is visited once for each component, and marked when the next begins.
	var labels []uint16
	posterior, at := make([][]float64, len(d.Names())), -1
	flush := func() {
		for step, label := range labels {
			if label != segment.Unlabelled && slices.ContainsFunc(posterior, func(row []float64) bool { return row[step] > posterior[label][step] }) {
				t.Mistakes++
			}
		}
	}
	_, err := d.Expect(ctx, func(_, from, n int, gamma kernel.Planes) {
		if from != at {
			flush()
			at, labels = from, part(seq.Labels, from, from+n)
			for name, row := range posterior {
				posterior[name] = append(row[:0], make([]float64, n)...)
			}
		}
		for k, state := range states {
			floats.Add(posterior[slices.Index(d.Names(), state)], gamma.Row(k, n))
		}
	})
	flush()
	return err
}
