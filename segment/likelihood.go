package segment

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

// track is what is known of one component over the whole sequence.
type track struct {
	edges [2]edges // by direction
	// ln p(x|i) is topSum, the sum of what each step's emissions are relative to,
	// plus logNorm. Paths are scored against logNorm alone, so that an outlier's
	// huge term does not take their digits.
	topSum, logNorm         float64
	logPosterior, posterior float64 // ln w_i, and w_i, which may underflow
	least                   float64 // of the relative emissions
	possible                bool
}

func (t *track) logLikelihood() float64 {
	if !t.possible {
		return math.Inf(-1)
	}
	return t.topSum + t.logNorm
}

// filter runs every component forward, for its likelihood and its forward edges.
func (d *Decoder) filter(ctx context.Context) error {
	d.forget()
	d.active = d.active[:0]
	for i := range d.tracks {
		t := &d.tracks[i]
		t.topSum, t.logNorm, t.least, t.possible = 0, 0, 0, true
		t.edges[forward].start(d.states, d.blocks, 0)
		t.edges[backward].start(d.states, d.blocks, d.blocks-1)
		d.active = append(d.active, i)
	}
	if err := d.sweep(ctx, forward, (*frame).prepareFilter, (*frame).filterBlock); err != nil {
		return err
	}
	joint := d.frame.row[:0]
	for i := range d.tracks {
		joint = append(joint, d.components[i].logWeight+d.tracks[i].logLikelihood())
	}
	d.likeliest = 0
	for i, x := range joint {
		if x > joint[d.likeliest] {
			d.likeliest = i
		}
	}
	top := joint[d.likeliest]
	if math.IsInf(top, -1) {
		return fmt.Errorf("%w: only components of weight 0 can", ErrImpossible)
	}
	for i := range joint {
		joint[i] -= top
		d.tracks[i].logPosterior = joint[i]
	}
	rest := normalize(joint)
	d.logLikelihood = top + rest
	for i := range d.tracks {
		d.tracks[i].logPosterior -= rest
		d.tracks[i].posterior = joint[i]
	}
	return nil
}

func (f *frame) prepareFilter() {
	for i := range f.strands {
		f.linear(i)
	}
}

// filterBlock takes the components that are still possible, in active, through the block.
func (f *frame) filterBlock() error {
	if len(f.active) == 1 && f.blocks == 1 {
		f.recurse(f.active, forward, backward) // A lone chain waits on its last step, so a second comes almost free.
	} else {
		f.recurse(f.active, forward)
	}
	possible, blocked := f.active[:0], -1
	for _, i := range f.active {
		s, t := &f.strands[i], &f.tracks[i]
		t.topSum, t.logNorm, t.least = t.topSum+s.topSum, t.logNorm+s.logScale, min(t.least, s.least)
		switch {
		case kernel.IsZero(s.topSum):
			t.possible, blocked = false, max(blocked, s.blocked)
		case kernel.IsZero(s.logScale):
			t.possible, blocked = false, f.n
		default:
			possible = append(possible, i)
			f.leave(i, forward)
		}
		if last := f.rowAt(i, forward, f.n); f.index == f.blocks-1 && s.inLogs[forward] {
			t.logNorm += normalize(append(f.row[:0], last...))
		} else if f.index == f.blocks-1 {
			t.logNorm += math.Log(kernel.Sum(last))
		}
	}
	if f.active = possible; len(possible) > 0 {
		return nil
	}
	if blocked < f.n {
		return fmt.Errorf("%w: no state can emit observation %d (counting from 0)", ErrImpossible, f.from+blocked)
	}
	return fmt.Errorf("%w: every path through its first %d observations has a step of probability 0", ErrImpossible, f.from+f.n)
}

// unseen is how far, in nats, a term lies below a sum that it cannot change.
const unseen = 40

// leastPosterior returns a lower bound on every ln γ(t,k). The likeliest component's
// γ is at least its relative emission times two of its transitions, over the number of states.
func (d *Decoder) leastPosterior() float64 {
	const logStates = 8 * math.Ln2 // of MaxStates
	t := &d.tracks[d.likeliest]
	return t.logPosterior + t.least + 2*d.components[d.likeliest].logLeast - logStates
}

// activate makes the posterior out of the components whose ln w_i is above threshold.
func (d *Decoder) activate(threshold float64) {
	d.active = d.active[:0]
	for i := range d.tracks {
		if d.tracks[i].logPosterior > threshold {
			d.active = append(d.active, i)
		}
	}
}

// normalize returns ln Σ exp(x), and turns x into the terms' shares of that sum.
func normalize(x []float64) float64 {
	top, sum := slices.Max(x), 0.0
	for i := range x {
		if x[i] == top {
			x[i] = 1
		} else {
			x[i] = math.Exp(x[i] - top)
		}
		sum += x[i]
	}
	if sum == 1 {
		return top
	}
	for i := range x {
		x[i] /= sum
	}
	return top + math.Log(sum)
}
