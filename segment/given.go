package segment

import (
	"context"
	"fmt"
	"slices"

	"github.com/mixseg/mixseg/segment/emission"
)

// Score returns the scores of a given path of hidden states.
func (d *Decoder) Score(ctx context.Context, seq emission.Sequence, states []uint8) (Scores, error) {
	p, err := d.given(ctx, seq, states)
	if err != nil {
		return Scores{}, err
	}
	return d.scoresOf(p, nil), nil
}

// HybridEM runs the published hybrid-EM at one α from a given path of hidden
// states, and returns the path at which it stops.
func (d *Decoder) HybridEM(ctx context.Context, seq emission.Sequence, alpha float64, start []uint8) ([]uint8, Rung, error) {
	if err := (Options{Alpha: alpha}).Validate(); err != nil {
		return nil, Rung{}, err
	}
	p, err := d.given(ctx, seq, start)
	if err != nil {
		return nil, Rung{}, err
	}
	r := rung{alpha: alpha}
	r.offer(p)
	if err := d.hybridEM(ctx, &r, d.newPass(byShares)); err != nil {
		return nil, Rung{}, err
	}
	return r.best.pass.states, d.rungOf(&r, nil), nil
}

// given loads a sequence and scores a path through it.
func (d *Decoder) given(ctx context.Context, seq emission.Sequence, states []uint8) (*path, error) {
	if len(states) != seq.Length {
		return nil, fmt.Errorf("the path has %d states for %d observations", len(states), seq.Length)
	}
	if t := slices.IndexFunc(states, func(k uint8) bool { return int(k) >= d.states }); t >= 0 {
		return nil, fmt.Errorf("the path has state %d at step %d, and the model has %d states", states[t], t, d.states)
	}
	if err := d.begin(ctx, seq, true); err != nil {
		return nil, err
	}
	return d.settle(ctx, d.fixedPass(byMixture, states))
}
