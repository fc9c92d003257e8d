package segment

import (
	"context"
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

// path is one lane of a pass, with its scores. From these its objective follows
// at any α.
type path struct {
	pass *pass
	lane int
	// joint is s_i, by component, and shares is r_i = exp(s_i − V) or, if the
	// path is impossible, w_i.
	joint, shares         []float64
	logPath, logPointwise float64 // V and P
	expected              float64 // Σ γ(t, y_t)
	changes               float64 // of name
	// relative is ln p(y,x|i) less the track's topSum.
	relative []float64
}

// objective is F_α, in which a weight of 0 silences a logarithm of 0.
func (p *path) objective(alpha float64) float64 { return blend(alpha, p.logPath, p.logPointwise) }

func blend(alpha, path, pointwise float64) float64 {
	switch alpha {
	case 0:
		return pointwise
	case 1:
		return path
	}
	return float64(alpha*path) + float64((1-alpha)*pointwise)
}

// A path's scores are added up four at a time. These are their places, counted
// across the groups; one for each component follows.
const (
	pointwiseScore = iota // its transitions count the changes of name
	expectedScore
	componentScores
)

func (m *Mixture) newPairScores() [][]kernel.Quad {
	width := kernel.PairWidth(m.states)
	groups := make([][]kernel.Quad, (componentScores+len(m.components)+3)/4)
	for g := range groups {
		groups[g] = kernel.Aligned[kernel.Quad](m.states * width)
	}
	for to := range m.states {
		for from := range m.states {
			pair := to*width + from
			if m.nameOf[from] != m.nameOf[to] {
				groups[0][pair][pointwiseScore] = 1
			}
			for i, c := range m.components {
				groups[(componentScores+i)/4][pair][(componentScores+i)%4] = c.logTransition[pair]
			}
		}
	}
	return groups
}

// fewStates is the most states that are all made ready for scoring. With more, a
// path visits few of them in kernel.Pad steps, and only those are.
const fewStates = 8

// prepareScores computes what scoreBlock reads.
func (f *frame) prepareScores() {
	f.prepareBatch()
	if f.has.scores {
		return
	}
	f.has.scores, f.sources = true, resized(f.sources, len(f.pairScores))
	for len(f.scores) < len(f.pairScores) {
		f.scores = append(f.scores, kernel.Aligned[kernel.Quad](f.states*f.stride))
	}
	for n := range 4 * len(f.sources) {
		if i := n - componentScores; i >= 0 && i < len(f.tracks) && f.tracks[i].possible {
			f.sources[n/4][n%4] = f.relative(i)
		} else {
			f.sources[n/4][n%4] = f.posterior()
		}
	}
	if f.states > fewStates {
		f.ready = cleared(f.ready, f.states*f.stride/kernel.Pad)
	} else {
		f.interleave(0, f.states*f.stride, f.stride, f.n)
	}
}

// interleave fills frame.scores from its sources, for n columns of the planes that
// lie between two places with the given stride.
func (f *frame) interleave(from, to, stride, n int) {
	for g, dst := range f.scores {
		var planes [4]kernel.Planes
		for i := range planes {
			planes[i] = kernel.Planes{Data: f.sources[g][i].Data[from:to], Stride: stride}
		}
		if g == 0 {
			planes[expectedScore].Data = f.one.Data[:to-from]
			kernel.ExpPlanes(planes[expectedScore], planes[pointwiseScore], n, math.Inf(-1))
		}
		kernel.Interleave(dst[from:], &planes, n)
	}
}

// interleaveAlong fills the parts of frame.scores that some lanes of a path visit.
func (f *frame) interleaveAlong(words []kernel.Word, lanes int) {
	for t := range words {
		if t%kernel.Pad != 0 && words[t] == words[t-1] {
			continue
		}
		for _, k := range words[t][:lanes] {
			if ready := &f.ready[t/kernel.Pad*f.states+int(k)]; !*ready {
				at := int(k)*f.stride + t&^(kernel.Pad-1)
				*ready = true
				f.interleave(at, at+kernel.Pad, kernel.Pad, kernel.Pad)
			}
		}
	}
}

// score traces solved or fixed passes, and sets their paths.
func (d *Decoder) score(ctx context.Context, passes ...*pass) error {
	if len(passes) == 0 {
		return nil
	}
	for _, p := range passes {
		p.totals = cleared(p.totals, len(d.pairScores))
	}
	d.batch = append(d.batch[:0], passes...)
	if err := d.sweep(ctx, forward, (*frame).prepareScores, (*frame).scoreBlock); err != nil {
		return err
	}
	for _, p := range passes {
		p.traced = true
		for lane := range p.lanes {
			if p.paths[lane] = nil; p.idle>>lane&1 == 0 {
				p.paths[lane] = d.pathOf(p, lane)
			}
		}
	}
	return nil
}

func (f *frame) scoreBlock() error {
	for _, p := range f.batch {
		words := f.trace(p)
		if f.states > fewStates {
			f.interleaveAlong(words, p.lanes)
		}
		for g, states := range f.scores {
			totals := &p.totals[g]
			if f.index == 0 {
				for l, state := range words[0][:p.lanes] {
					totals.States[l] = states[int(state)*f.stride]
				}
				kernel.Tally(totals, p.lanes, words[0], words[1:], states[1:], f.stride, f.pairScores[g], f.states)
				continue
			}
			// A sum for each block keeps the rounding of a long sequence small.
			var block kernel.Totals
			kernel.Tally(&block, p.lanes, p.before[f.index], words, states, f.stride, f.pairScores[g], f.states)
			for l := range p.lanes {
				for n := range block.States[l] {
					totals.States[l][n] += block.States[l][n]
					totals.Transitions[l][n] += block.Transitions[l][n]
				}
			}
		}
	}
	return nil
}

// recent is how many of the paths last found a new one is compared with.
const recent = 64

// pathOf turns a lane's totals into a path: an earlier one, if that has the very
// same scores and so serves as well.
func (d *Decoder) pathOf(from *pass, lane int) *path {
	p, totals := d.paths.take(), &from.totals[0]
	p.logPointwise, p.expected = orZero(totals.States[lane][pointwiseScore]), totals.States[lane][expectedScore]
	p.changes, p.relative = totals.Transitions[lane][pointwiseScore], resized(p.relative, len(d.tracks))
	for i := range p.relative {
		totals, n := &from.totals[(componentScores+i)/4], (componentScores+i)%4
		if p.relative[i] = math.Inf(-1); d.tracks[i].possible {
			p.relative[i] = orZero(totals.States[lane][n] + totals.Transitions[lane][n])
		}
	}
	for n := len(d.found) - 1; n >= max(0, len(d.found)-recent); n-- {
		if q := d.found[n]; q.expected == p.expected && q.logPointwise == p.logPointwise && q.changes == p.changes && slices.Equal(q.relative, p.relative) {
			d.paths.used--
			return q
		}
	}
	p.pass, p.lane, p.joint = from, lane, resized(p.joint, len(d.tracks))
	for i, relative := range p.relative {
		if p.joint[i] = relative; d.tracks[i].possible {
			p.joint[i] = d.tracks[i].logPosterior + (relative - d.tracks[i].logNorm)
		}
	}
	p.shares = append(p.shares[:0], p.joint...)
	if p.logPath = normalize(p.shares); math.IsInf(p.logPath, -1) {
		for i := range p.shares {
			p.shares[i] = d.tracks[i].posterior
		}
	}
	d.found = append(d.found, p)
	return p
}
