package segment

import (
	"context"
	"errors"
)

// Result is a decoded sequence. Its paths are read through Chunks or Path.
type Result struct {
	Length int
	// LogLikelihood is ln p(x).
	LogLikelihood float64
	// Component is the likeliest component. ComponentPosterior holds each w_i and
	// ComponentLogLikelihood each ln p(x|i).
	Component                                  int
	ComponentPosterior, ComponentLogLikelihood []float64
	// Offset holds the sequence's offsets, on which all else is conditional, if the
	// model has them.
	Offset []float64
	// Rungs is the ladder in rising order of α, and Chosen the rung of Chunk.State.
	Rungs  []Rung
	Chosen int

	decoder *Decoder
}

// Scores describes a path.
type Scores struct {
	// LogPath is V, and LogPointwise is P.
	LogPath, LogPointwise float64
	// ExpectedAccuracy is the mean of γ(t, y_t).
	ExpectedAccuracy float64
	// Segments counts the runs of one name.
	Segments int
	// ComponentLogJoint holds each ln p(y,x|i).
	ComponentLogJoint []float64
}

// Rung describes the path found at one α.
type Rung struct {
	Alpha float64
	Scores
	// Objective is F_α of the path, and Iterations the EM steps taken.
	Objective  float64
	Iterations int
	// Bounded says that the rest is set, as it is by the method Full. No path's
	// objective exceeds UpperBound. Gap is its distance from Objective, and Optimal
	// says that this is within Tolerance.
	Bounded         bool
	UpperBound, Gap float64
	Optimal         bool
}

func (d *Decoder) report(chosen int) *Result {
	r := &d.result
	r.decoder, r.Length, r.LogLikelihood, r.Component, r.Chosen = d, d.length, d.logLikelihood, d.likeliest, chosen
	r.Offset, r.ComponentPosterior, r.ComponentLogLikelihood = d.evaluator.Offset(), r.ComponentPosterior[:0], r.ComponentLogLikelihood[:0]
	for i := range d.tracks {
		r.ComponentPosterior = append(r.ComponentPosterior, d.tracks[i].posterior)
		r.ComponentLogLikelihood = append(r.ComponentLogLikelihood, d.tracks[i].logLikelihood())
	}
	r.Rungs = resized(r.Rungs, len(d.rungs))
	for n := range r.Rungs {
		to, from := &r.Rungs[n], &d.rungs[n]
		if *to = d.rungOf(from, to.ComponentLogJoint[:0]); d.options.Method == Full {
			to.Bounded, to.UpperBound, to.Optimal = true, max(from.upper, from.objective), from.closed()
			to.Gap = to.UpperBound - to.Objective
		}
	}
	return r
}

func (d *Decoder) rungOf(r *rung, joint []float64) Rung {
	return Rung{Alpha: r.alpha, Scores: d.scoresOf(r.best, joint), Objective: r.objective, Iterations: r.iterations}
}

// scoresOf describes a path, appending to joint.
func (d *Decoder) scoresOf(p *path, joint []float64) Scores {
	for i, relative := range p.relative {
		joint = append(joint, d.tracks[i].topSum+relative)
	}
	return Scores{
		LogPath: p.logPath, LogPointwise: p.logPointwise, ExpectedAccuracy: p.expected / float64(d.length),
		Segments: int(p.changes) + 1, ComponentLogJoint: joint,
	}
}

// Path returns the hidden states of a rung's path. The method Continuation keeps
// only the paths of the chosen and the kept rungs.
func (r *Result) Path(ctx context.Context, rung int) ([]uint8, error) {
	p := r.decoder.rungs[rung].best
	if r.decoder.options.Method == Continuation && p.pass.states == nil {
		return nil, errors.New("the path of that rung was not kept")
	}
	return r.decoder.statesOf(ctx, p)
}

func (d *Decoder) statesOf(ctx context.Context, p *path) ([]uint8, error) {
	states := make([]uint8, d.length)
	err := d.sweep(ctx, forward, nil, func(f *frame) error {
		f.read(states[f.from:][:f.n], p, nil)
		return nil
	})
	return states, err
}

// read copies the block's part of a path to dst. traced remembers which pass's
// paths are at hand.
func (f *frame) read(dst []uint8, p *path, traced *tracing) {
	if p.pass.fixed {
		copy(dst, f.fixedStates(p.pass))
		return
	}
	if traced == nil {
		traced = new(tracing)
	}
	if traced.pass != p.pass {
		traced.pass, traced.words = p.pass, f.trace(p.pass)
	}
	lane := p.lane & 7
	for t := range traced.words[:len(dst)] {
		dst[t] = traced.words[t][lane]
	}
}
