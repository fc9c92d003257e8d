package segment

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/mixseg/mixseg/segment/emission"
	"github.com/mixseg/mixseg/segment/kernel"
)

// Chunk is one stretch of a decoded sequence. States are indexes into Mixture.Names.
type Chunk struct {
	// From is the stretch's first step.
	From int
	// State is the chosen rung's path, and Confidence its γ(t, state).
	State      []uint8
	Confidence []float32
	// Kept has a path for each of Options.Keep, Posteriors a row of γ for each name,
	// and Samples the paths drawn from p(y|x).
	Kept       [][]uint8
	Posteriors [][]float32
	Samples    [][]uint8
}

// chunker is the decoder's workspace for Chunks.
type chunker struct {
	Chunk
	yield   func(*Chunk) error
	samples []sample
}

// tracing is a pass's paths over one block.
type tracing struct {
	pass  *pass
	words []kernel.Word
}

// Chunks calls yield with each stretch of the sequence in order, until it fails.
// A chunk is valid during that call only. The seed decides the samples.
func (r *Result) Chunks(ctx context.Context, seed uint64, yield func(*Chunk) error) error {
	d := r.decoder
	c := &d.chunker
	c.yield, c.Kept = yield, resized(c.Kept, len(d.keep))
	c.Samples, c.samples = resized(c.Samples, d.options.Samples), resized(c.samples, d.options.Samples)
	for n := range c.samples {
		d.startSample(&c.samples[n], rand.New(rand.NewPCG(seed, uint64(n))))
	}
	if d.options.Posteriors {
		c.Posteriors = resized(c.Posteriors, len(d.names))
	}
	d.batch = append(d.batch[:0], d.rungs[r.Chosen].best.pass)
	for _, n := range d.keep {
		if p := d.rungs[n].best.pass; !slices.Contains(d.batch, p) {
			d.batch = append(d.batch, p)
		}
	}
	return d.sweep(ctx, forward, (*frame).prepareChunk, (*frame).yieldChunk)
}

func (f *frame) prepareChunk() {
	f.posterior()
	for _, p := range f.batch {
		if p.fixed {
			f.fixedStates(p)
		} else if p.kept[f.index] == nil {
			f.prepare(p)
		}
	}
	if f.options.Samples > 0 {
		f.recurse(f.active, backward)
	}
}

func (f *frame) yieldChunk() error {
	c, posterior := &f.chunker, f.posterior()
	var traced tracing
	c.From = f.from
	f.read(f.bytes(&c.State), f.rungs[f.result.Chosen].best, &traced)
	logs := f.row[:f.n]
	for t, k := range c.State {
		logs[t] = posterior.Data[int(k)*f.stride+t]
	}
	f.probabilities(&c.Confidence, logs)
	f.toNames(c.State)
	for n, rung := range f.keep {
		f.read(f.bytes(&c.Kept[n]), f.rungs[rung].best, &traced)
		f.toNames(c.Kept[n])
	}
	for name := range c.Posteriors {
		f.probabilities(&c.Posteriors[name], posterior.Row(int(f.members[name][0]), f.n))
	}
	for n := range c.Samples {
		f.draw(f.bytes(&c.Samples[n]), &c.samples[n])
		f.toNames(c.Samples[n])
	}
	return c.yield(&c.Chunk)
}

// probabilities sets *dst to the exponentials of logs.
func (f *frame) probabilities(dst *[]float32, logs []float64) {
	exps := f.row[:f.n]
	kernel.Exp(exps, logs)
	narrow := resized(*dst, f.block)[:len(exps)]
	for t, p := range exps {
		narrow[t] = float32(p)
	}
	*dst = narrow
}

func (m *Mixture) toNames(states []uint8) {
	if m.sharesNames() {
		for t, k := range states {
			states[t] = m.nameOf[k]
		}
	}
}

// sample is a path that is being drawn.
type sample struct {
	random           *rand.Rand
	component, state int
}

// startSample draws a component by its posterior.
func (d *Decoder) startSample(s *sample, random *rand.Rand) {
	weights := d.frame.row[:len(d.active)]
	for n, i := range d.active {
		weights[n] = d.tracks[i].posterior
	}
	s.random, s.component = random, d.active[emission.DrawWeighted(random, weights, kernel.Sum(weights))]
}

// draw continues a sample through the block. Each state follows the one before
// in proportion to its transition, its emission and its backward value.
func (f *frame) draw(dst []uint8, s *sample) {
	c, strand, weights := &f.components[s.component], &f.strands[s.component], f.top[:f.states]
	for t := range dst {
		copy(weights, f.rowAt(s.component, backward, t+1))
		if strand.inLogs[backward] {
			for k := range weights {
				if weights[k] += strand.relative.Data[k*f.stride+t]; f.from+t > 0 {
					weights[k] += c.logTransition[k*kernel.PairWidth(f.states)+s.state]
				}
			}
			kernel.Shift(weights, weights, -slices.Max(weights))
			kernel.Exp(weights, weights)
		} else {
			for k := range weights {
				if weights[k] *= strand.linear.Data[k*f.stride+t]; f.from+t > 0 {
					weights[k] *= c.transition[s.state][k]
				}
			}
		}
		s.state = emission.DrawWeighted(s.random, weights, kernel.Sum(weights))
		dst[t] = uint8(s.state)
	}
}
