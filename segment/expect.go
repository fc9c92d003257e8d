package segment

import (
	"context"
	"math"

	"github.com/mixseg/mixseg/segment/kernel"
)

// Expectation is what one sequence adds to a Baum-Welch step, besides the
// emissions' statistics. Its counts are weighted by the components' posteriors.
type Expectation struct {
	LogLikelihood float64
	// Posterior holds each w_i.
	Posterior []float64
	// Starts[i][k] counts starts in state k, and Transitions[i][j·K+k] steps from j to k.
	Starts, Transitions [][]float64
}

// Visitor receives w_i·γ_i(t,k) for steps [from, from+n) of one component, with a
// row for each state. It must not change them.
type Visitor func(component, from, n int, gamma kernel.Planes)

// expecter is the decoder's workspace for Expect.
type expecter struct {
	Expectation
	visit    Visitor
	counting bool
	// gamma has a spare row, so that it can be read one step ahead.
	gamma, ones kernel.Planes
}

// Expect runs forward-backward on the loaded sequence. It calls visit, from the
// last block of time to the first, for each component whose posterior is not lost
// in rounding.
func (d *Decoder) Expect(ctx context.Context, visit Visitor) (*Expectation, error) {
	return &d.expectation.Expectation, d.expect(ctx, visit, true)
}

func (d *Decoder) expect(ctx context.Context, visit Visitor, counting bool) error {
	if err := d.filter(ctx); err != nil {
		return err
	}
	d.activate(-unseen)
	e, components := &d.expectation, len(d.components)
	if e.gamma.Data == nil {
		e.gamma, e.ones = d.newPlanes(d.states+1), d.newPlanes(d.states)
		for n := range e.ones.Data {
			e.ones.Data[n] = 1
		}
		e.Posterior, e.Starts, e.Transitions = make([]float64, components), make([][]float64, components), make([][]float64, components)
	}
	e.visit, e.counting, e.LogLikelihood = visit, counting, d.logLikelihood
	for i := range components {
		e.Posterior[i] = d.tracks[i].posterior
		e.Starts[i], e.Transitions[i] = cleared(e.Starts[i], d.states), cleared(e.Transitions[i], d.states*d.states)
	}
	return d.sweep(ctx, backward, nil, (*frame).expectBlock)
}

func (f *frame) expectBlock() error {
	e := &f.expectation
	gamma := e.gamma.Slice(0, f.states)
	f.smooth()
	for _, i := range f.active {
		f.componentPosterior(gamma, i, e.Posterior[i])
		if e.visit(i, f.from, f.n, gamma); !e.counting {
			continue
		}
		// Starts holds the first step of the block last seen, which follows this one.
		for k, next := range e.Starts[i] {
			gamma.Data[k*f.stride+f.n], e.Starts[i][k] = next, gamma.Data[k*f.stride]
		}
		next := kernel.Planes{Data: e.gamma.Data[1:][:f.states*f.stride], Stride: f.stride}
		if f.strands[i].inLogs[forward] {
			f.countInLogs(e.Transitions[i], i, next)
		} else {
			f.count(e.Transitions[i], i, next)
		}
	}
	return nil
}

// count adds the block's expected transitions. A step from j to k has the weight
// filtered(t,j)·A(j,k)·next(t,k)/predicted(t+1,k), where next is γ one step on.
func (f *frame) count(counts []float64, i int, next kernel.Planes) {
	filtered, ratio := f.transposed(f.one, i, forward, 0, false), f.transposed(f.two, i, forward, 1, false)
	kernel.Normalize(filtered, filtered, f.linear(i), f.n, 1)
	kernel.Normalize(ratio, ratio, f.expectation.ones, f.n, 1)
	for k := range f.states {
		kernel.Div(ratio.Row(k, f.n), next.Row(k, f.n), ratio.Row(k, f.n))
	}
	for j, row := range f.components[i].transition {
		for k, p := range row {
			if p > 0 {
				counts[j*f.states+k] += float64(p * kernel.Dot(filtered.Row(j, f.n), ratio.Row(k, f.n)))
			}
		}
	}
}

// countInLogs is count for a block whose forward rows are logarithms. It overwrites next.
func (f *frame) countInLogs(counts []float64, i int, next kernel.Planes) {
	filtered, terms := f.transposed(f.one, i, forward, 0, true), f.row[:f.n]
	f.addPlanes(filtered, 1, f.relative(i))
	kernel.Relative(filtered, terms)
	// Twice the floor outweighs the floor that a predicted 0 takes away.
	kernel.LogPlanes(next, next, f.n, 2*kernel.Floor)
	f.addPlanes(next, -1, f.transposed(f.two, i, forward, 1, true))
	for j, row := range f.components[i].transition {
		for k, p := range row {
			if p > 0 {
				kernel.Shift(terms, filtered.Row(j, f.n), math.Log(p))
				kernel.AddScaled(terms, 1, next.Row(k, f.n))
				kernel.Exp(terms, terms)
				counts[j*f.states+k] += kernel.Sum(terms)
			}
		}
	}
}
