package segment

import (
	"container/heap"
	"context"
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

// The search over prefixes takes sequences of up to prefixLength steps, and stops
// once it has added up prefixWork scores.
const (
	prefixLength = 256
	prefixWork   = 1 << 21
)

// prefix is the start of a path. No path that starts so has an objective above bound.
type prefix struct {
	before      *prefix
	step, state int
	// scores holds, for each component, the prefix's part of α s_i + (1−α) P.
	scores []float64
	bound  float64
}

func (p *prefix) height() float64 { return p.bound }

// searchPrefixes is a best-first search over paths. A prefix is bounded as U
// bounds the whole: by letting each component finish it in its own best way.
func (d *Decoder) searchPrefixes(ctx context.Context, r *rung) error {
	if d.length > prefixLength || d.length*d.states*len(d.tracks) > prefixWork {
		return nil
	}
	gains, rest, err := d.completions(ctx, r.alpha)
	if err != nil {
		return err
	}
	root := &prefix{step: -1, scores: make([]float64, len(d.tracks)), bound: r.upper}
	for i, t := range d.tracks {
		if root.scores[i] = math.Inf(-1); t.possible {
			root.scores[i] = r.alpha * (t.logPosterior - t.logNorm)
		}
	}
	open, dropped, width := highest[*prefix]{root}, math.Inf(-1), kernel.PairWidth(d.states)
	scores, ends := make([]float64, len(d.tracks)), make([]float64, len(d.tracks))
	for work := 0; work < prefixWork && len(open) > 0 && open[0].step < d.length-1; work += d.states * len(scores) {
		p := heap.Pop(&open).(*prefix)
		for k := range d.states {
			at := (p.step+1)*d.states + k
			for i := range scores {
				if scores[i] = p.scores[i] + gains[i][at]; p != root {
					scores[i] += float64(r.alpha * d.components[i].logTransition[k*width+p.state])
				}
				ends[i] = scores[i] + rest[i][at]
			}
			if bound := softMax(r.alpha, ends); improves(bound, r.objective) {
				heap.Push(&open, &prefix{p, p.step + 1, k, slices.Clone(scores), bound})
			} else {
				dropped = max(dropped, bound)
			}
		}
	}
	if len(open) == 0 {
		r.upper = min(r.upper, dropped)
		return nil
	}
	if r.upper = min(r.upper, open[0].bound); open[0].step < d.length-1 {
		return nil
	}
	// A whole path's bound is its objective, and no other bound is higher.
	states := make([]uint8, d.length)
	for p := open[0]; p != root; p = p.before {
		states[p.step] = uint8(p.state)
	}
	best := d.fixedPass(byMixture, states)
	if err := d.score(ctx, best); err != nil {
		return err
	}
	r.offer(best.paths[0])
	return nil
}

// completions returns, by component and then by step and state, what that state
// adds to α s_i + (1−α) P, and the most that the steps after it can add.
func (d *Decoder) completions(ctx context.Context, alpha float64) (gains, rest [][]float64, err error) {
	for range d.tracks {
		gains, rest = append(gains, make([]float64, d.length*d.states)), append(rest, make([]float64, d.length*d.states))
	}
	width := kernel.PairWidth(d.states)
	return gains, rest, d.sweep(ctx, backward, nil, func(f *frame) error {
		for i, c := range d.components {
			for t := f.n - 1; t >= 0; t-- {
				row := (f.from + t) * d.states
				for j := range d.states {
					gains[i][row+j] = blend(alpha, f.relative(i).Data[j*f.stride+t], f.posterior().Data[j*f.stride+t])
					if next := row + d.states; next < len(rest[i]) {
						rest[i][row+j] = math.Inf(-1)
						for k := range d.states {
							rest[i][row+j] = max(rest[i][row+j], float64(alpha*c.logTransition[k*width+j])+gains[i][next+k]+rest[i][next+k])
						}
					}
				}
			}
		}
		return nil
	})
}
