package learn

import (
	"context"
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// untangle races a mixture against two whose components have had fresh starts on their own
// sequences: those that the mixture gives them, and those that a mixture of single states does.
//
// A pooled model may spend its states on what differs between the components, and merge
// true states to pay for that. EM cannot undo it in the components that inherit it.
func (f *fitter) untangle(ctx context.Context, s slope, mixture, pooled *segment.Model) (*segment.Model, error) {
	single, err := f.startLabels(ctx)
	if err != nil {
		return nil, err
	}
	singles, err := f.cluster(ctx, f.onSample(f.shrunk(single, 0)), single, len(mixture.Components))
	if err != nil {
		return nil, err
	}
	dividers := []*segment.Model{mixture, singles}
	return winner(s.race(ctx, Search{Restarts: len(dividers) + 1, Iterations: f.Iterations}, func(i int) (*segment.Model, error) {
		if i == 0 {
			return mixture, nil
		}
		return f.refit(ctx, dividers[i-1], pooled)
	}))
}

// refit returns a mixture of HMMs like pooled, each started on the sequences of one component of divider.
func (f *fitter) refit(ctx context.Context, divider, pooled *segment.Model) (*segment.Model, error) {
	members, err := f.members(ctx, divider)
	if err != nil {
		return nil, err
	}
	fresh, guide := copies(pooled, len(members)), pooled
	for i, own := range members {
		if len(own) > 0 {
			alone := *f
			alone.sample = own
			hmm, err := alone.startLabels(ctx)
			if err == nil {
				hmm, err = winner(alone.startStates(ctx, hmm, Size{States: []int{len(pooled.States)}}, prior{emissions: f.weak}))
			}
			if err != nil {
				return nil, err
			}
			reorder(&hmm.Components[0], match(hmm, guide))
			if fresh.Components[i] = hmm.Components[0]; guide == pooled {
				guide = hmm // The pooled model's states are in doubt, so the others follow the first component's.
			}
		}
		fresh.Components[i].Weight = divider.Components[i].Weight
	}
	return fresh, nil
}

// members divides the sample among the likeliest components.
func (f *fitter) members(ctx context.Context, mixture *segment.Model) ([][]Sequence, error) {
	owner, best := make([]int, len(f.sample)), slices.Repeat([]float64{math.Inf(-1)}, len(f.sample))
	for i := range mixture.Components {
		fits, err := f.fits(ctx, copies(with(mixture, mixture.Components[i:]), 1))
		if err != nil {
			return nil, err
		}
		for s, fit := range fits {
			if fit > best[s] {
				owner[s], best[s] = i, fit
			}
		}
	}
	members := make([][]Sequence, len(mixture.Components))
	for s, i := range owner {
		members[i] = append(members[i], f.sample[s])
	}
	return members, nil
}

// match returns, for each state of guide, a state of model that is like it. It swaps pairs while that brings them closer.
func match(model, guide *segment.Model) []int {
	own, wanted := describeAll(model), describeAll(guide)
	order, apart := make([]int, len(own)), make([][]float64, len(own))
	for k := range order {
		order[k] = k
		for _, state := range own {
			apart[k] = append(apart[k], distance(wanted[k], state))
		}
	}
	for closer := true; closer; {
		closer = false
		for a := range order {
			for b := range a {
				if apart[a][order[b]]+apart[b][order[a]] < apart[a][order[a]]+apart[b][order[b]]-1e-9 {
					order[a], order[b], closer = order[b], order[a], true
				}
			}
		}
	}
	return order
}

// distance says how unlike two states are, in their means and their spreads.
func distance(a, b []emission.Summary) (total float64) {
	for j := range a {
		scale := math.Hypot(a[j].Spread, b[j].Spread)
		if scale == 0 {
			scale = symbolSpread
		}
		gap := math.Hypot(a[j].Mean-b[j].Mean, a[j].Spread-b[j].Spread) / scale
		total += math.Log1p(gap * gap) // One state with no counterpart must not displace the others.
	}
	return total
}
