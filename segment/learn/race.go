package learn

import (
	"cmp"
	"context"
	"slices"

	"github.com/mixseg/mixseg/segment"
)

const (
	// heatSteps is the steps of EM that every restart gets. Each later heat has twice those of the last.
	heatSteps = 10
	// A runner-up is worth a look on all the data if it trails the winner by under rivalGap nats
	// for each observation, and the finalist before it by over sameGap. There are at most mostFinalists.
	rivalGap, sameGap = 0.02, 2e-4
	mostFinalists     = 3
)

// race climbs from several starts, dropping the worse half after each heat. It returns the
// winner, and then the runners-up that another sample might have preferred.
func (s slope) race(ctx context.Context, search Search, start func(restart int) (*segment.Model, error)) ([]*segment.Model, error) {
	field := make([]Climb, search.Restarts)
	for i := range field {
		model, err := start(i)
		if err != nil {
			return nil, err
		}
		if field[i], err = s.begin(ctx, model); err != nil {
			return nil, err
		}
	}
	for limit, left := heatSteps, len(field); limit == heatSteps || left > 1; limit, left = 2*limit+heatSteps, (left+1)/2 {
		for i := range left {
			var err error
			if field[i], err = s.climb(ctx, field[i], min(limit, search.Iterations), nil); err != nil {
				return nil, err
			}
		}
		slices.SortStableFunc(field, func(a, b Climb) int { return cmp.Compare(b.objective(), a.objective()) })
	}
	finalists, last := []*segment.Model{field[0].Model}, 0.0
	for _, c := range field {
		gap := (field[0].objective() - c.objective()) / float64(c.Tally.Observations)
		if gap > last+sameGap && gap < rivalGap && len(finalists) < mostFinalists {
			finalists, last = append(finalists, c.Model), gap
		}
	}
	return finalists, nil
}

// winner keeps only the winner of a race.
func winner(finalists []*segment.Model, err error) (*segment.Model, error) {
	if err != nil {
		return nil, err
	}
	return finalists[0], nil
}

// best begins from the highest of some starts.
func (s slope) best(ctx context.Context, starts []*segment.Model) (best Climb, err error) {
	for i, model := range starts {
		c, err := s.begin(ctx, model)
		if err != nil {
			return c, err
		}
		if i == 0 || c.objective() > best.objective() {
			best = c
		}
	}
	return best, nil
}
