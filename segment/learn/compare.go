package learn

import (
	"context"
	"math"
	"slices"
)

// fewestHeldOut is the fewest held-out sequences that sizes are compared on.
const fewestHeldOut = 2

// Comparison is how several sizes did.
type Comparison struct {
	// HeldOut is the number of sequences that were held out, or 0 if there were too few.
	HeldOut    int         `json:"held_out"`
	Candidates []Candidate `json:"candidates"`
	// Best is the index of the candidate with the highest score.
	Best int `json:"best"`
}

// Candidate is how one size did.
type Candidate struct {
	Size
	Parameters int  `json:"parameters"`
	Converged  bool `json:"converged"`
	// LogLikelihood is that of the held-out sequences or, with none, of all.
	LogLikelihood float64 `json:"log_likelihood"`
	// Score takes from that a nat for each parameter, so that a larger model does
	// not win by luck. With none held out, it is −BIC/2.
	Score float64 `json:"score"`
}

// compare fits and scores every size.
func (f fitter) compare(ctx context.Context) (*Comparison, error) {
	cost := math.Log(float64(f.whole.Observations)) / 2
	if f.whole.Sequences >= fewestHeldOut*folds {
		split := Subset{Split: true, Seed: f.Seed}
		training := slices.DeleteFunc(slices.Clone(f.sample), func(seq Sequence) bool { return !split.has(seq.Index) })
		if len(training) > 0 { // One sequence may be so long as to fill the sample.
			f.subset, f.sample, cost = split, training, 1
		}
	}
	result := new(Comparison)
	for i, size := range f.Sizes {
		c, err := f.fit(ctx, size)
		if err != nil {
			return nil, err
		}
		if f.subset.Split {
			if c.Tally, err = f.data.Expect(ctx, Round{Model: c.Model, Subset: Subset{Split: true, HeldOut: true, Seed: f.Seed}}); err != nil {
				return nil, err
			}
			result.HeldOut = c.Tally.Sequences
		}
		count, err := parameters(c.Model)
		if err != nil {
			return nil, err
		}
		score := c.Tally.LogLikelihood - cost*float64(count)
		result.Candidates = append(result.Candidates, Candidate{size, count, c.Converged, c.Tally.LogLikelihood, score})
		if score > result.Candidates[result.Best].Score {
			result.Best = i
		}
	}
	return result, nil
}
