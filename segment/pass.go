package segment

import (
	"context"
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

// guide says where a pass takes its pointwise scores from.
type guide int

const (
	byMixture   guide = iota // ln γ(t,k)
	byLikeliest              // ln γ_i(t,k) of the likeliest component
	byShares                 // Σ ρ_i(t) ln γ_i(t,k), with ρ taken along pass.along
)

// pass is up to kernel.Lanes paths over the sequence. Unless it is fixed, each
// is a Viterbi path for its lane's α and component weights r:
//
//	argmax_y α Σ r_i s_i(y) + (1−α) Σ_t guide(t, y_t)
type pass struct {
	lanes     int
	guide     guide
	along     *path
	pointwise kernel.Vec   // 1−α
	weights   []kernel.Vec // α·r_i, by component
	used      []int        // the components that have weight in some lane
	// A fixed pass has one path: states, or if that is nil, the guide's PMAP path.
	fixed  bool
	states []uint8

	// value is each lane's maximum, and first the state that it starts in.
	value kernel.Vec
	first kernel.Word
	// ahead holds, for each block, the scores with which Viterbi enters it, and
	// before the states that precede it. From those it can be traced again.
	ahead  []kernel.Vec
	before []kernel.Word
	// kept holds, for the blocks that the cache has room for, Viterbi's choices or,
	// once traced, the paths. A pass that is unlikely to be traced keeps no choices.
	kept             [][]kernel.Word
	traced, doubtful bool

	// idle has a bit set for each lane whose path need not be scored.
	idle   uint8
	totals []kernel.Totals
	paths  [kernel.Lanes]*path
}

// lattice is the decoder's workspace for finding and scoring paths.
type lattice struct {
	trellis        *kernel.Trellis
	terms          []kernel.Term
	ahead, here    []kernel.Vec
	choices, words []kernel.Word
	shares         kernel.Planes
	passes         pool[pass]
	paths          pool[path]
	found          []*path // every distinct path that has been scored
	batch          []*pass // those that solve or score is working on
}

func (l *lattice) forgetPaths() { l.passes.used, l.paths.used, l.found = 0, 0, l.found[:0] }

// newPass returns a pass with no lanes.
func (d *Decoder) newPass(g guide) *pass {
	p := d.passes.take()
	p.kept, p.before = cleared(p.kept, d.blocks), resized(p.before, d.blocks)
	p.guide, p.fixed, p.states, p.doubtful = g, false, nil, false
	d.empty(p)
	return p
}

// empty drops the lanes of a pass, whose paths can no longer be read.
func (d *Decoder) empty(p *pass) {
	p.lanes, p.idle, p.traced, p.used, p.weights = 0, 0, false, p.used[:0], cleared(p.weights, len(d.components))
}

// fixedPass returns a pass of the given path, or if that is nil, of the guide's PMAP path.
func (d *Decoder) fixedPass(g guide, states []uint8) *pass {
	p := d.newPass(g)
	p.lanes, p.fixed, p.states = 1, true, states
	return p
}

// addPure adds a lane with all its weight on component i.
func (p *pass) addPure(alpha float64, i int) {
	p.pointwise[p.lanes], p.weights[i][p.lanes] = 1-alpha, alpha
	p.lanes++
}

// add adds a lane with weights r.
func (p *pass) add(alpha float64, r []float64) {
	p.pointwise[p.lanes] = 1 - alpha
	for i, share := range r {
		p.weights[i][p.lanes] = alpha * share
	}
	p.lanes++
}

// solve runs Viterbi for passes that have their lanes, which sets their values.
func (d *Decoder) solve(ctx context.Context, passes ...*pass) error {
	width := kernel.PairWidth(d.states)
	if d.here == nil {
		d.ahead, d.here = kernel.Aligned[kernel.Vec](width), kernel.Aligned[kernel.Vec](d.states)
		d.choices, d.words = kernel.Aligned[kernel.Word](d.block*width), kernel.Aligned[kernel.Word](d.block)
	}
	for _, p := range passes {
		p.ahead, p.value = resized(p.ahead, d.blocks*width), kernel.Vec{}
		clear(p.ahead[(d.blocks-1)*width:])
		p.used = p.used[:0]
		for i := range p.weights {
			if slices.ContainsFunc(p.weights[i][:p.lanes], func(weight float64) bool { return weight > 0 }) {
				p.used = append(p.used, i)
			}
		}
		// Idle lanes repeat the first, and so keep no state from being pruned.
		for l := p.lanes; l < kernel.Lanes; l++ {
			p.pointwise[l] = p.pointwise[0]
			for _, i := range p.used {
				p.weights[i][l] = p.weights[i][0]
			}
		}
		for _, i := range p.used {
			constant := d.tracks[i].logPosterior - d.tracks[i].logNorm
			for l, weight := range p.weights[i][:p.lanes] {
				p.value[l] += float64(weight * constant)
			}
		}
	}
	d.batch = append(d.batch[:0], passes...)
	err := d.sweep(ctx, backward, (*frame).prepareBatch, (*frame).solveBlock)
	d.smoothed = true
	return err
}

// prepareBatch computes what Viterbi reads for the passes of the batch.
func (f *frame) prepareBatch() {
	f.posterior()
	for _, p := range f.batch {
		f.prepare(p)
	}
}

func (f *frame) prepare(p *pass) {
	for _, i := range p.used {
		f.relative(i)
	}
	switch p.guide {
	case byLikeliest:
		f.alone(f.likeliest)
	case byShares:
		for _, i := range f.active {
			f.alone(i)
		}
	}
}

func (f *frame) solveBlock() error {
	width := kernel.PairWidth(f.states)
	for _, p := range f.batch {
		kept := &p.kept[f.index]
		if len(*kept) < f.n*width {
			if *kept = nil; !p.doubtful || f.blocks == 1 {
				*kept = f.arena.takeWords(f.n * width)
			}
		}
		f.viterbi(p, *kept)
		// Scores stay near 0, and so keep their digits, by handing their maximum to value.
		scores := f.ahead[:f.states]
		if f.index == 0 {
			scores = f.here
		}
		var top kernel.Vec
		p.first = kernel.Best(&top, scores)
		for l := range top {
			p.value[l] += top[l]
		}
		if f.index > 0 {
			for k := range scores {
				for l := range top {
					p.ahead[(f.index-1)*width+k][l] = scores[k][l] - top[l]
				}
			}
		}
	}
	return nil
}

// viterbi runs a pass over the block, and returns its choices: in the given
// slice or, if that is nil, in scratch.
func (f *frame) viterbi(p *pass, choices []kernel.Word) []kernel.Word {
	if choices == nil {
		choices = f.choices
	}
	f.terms = resized(f.terms, 1+len(p.used))
	f.terms[0].Weight, f.terms[0].States = p.pointwise, f.guideScores(p)
	for n, i := range p.used {
		term := &f.terms[1+n]
		term.Weight, term.States, term.Transitions = p.weights[i], f.relative(i), f.components[i].logTransition
	}
	copy(f.ahead, p.ahead[f.index*len(f.ahead):])
	f.trellis.Mix(f.terms)
	f.trellis.Viterbi(f.terms, f.n, f.ahead, f.here, choices)
	return choices
}

func (f *frame) guideScores(p *pass) kernel.Planes {
	switch p.guide {
	case byLikeliest:
		return f.alone(f.likeliest).pooled
	case byShares:
		return f.sharedScores(p.along.pass.states[f.from:][:f.n])
	}
	return f.posterior()
}

// trace returns the block's part of the pass's paths. The first sweep to call it
// for a pass runs forward.
func (f *frame) trace(p *pass) []kernel.Word {
	kept, words := p.kept[f.index], f.words[:f.n]
	switch {
	case p.fixed:
		for t, state := range f.fixedStates(p) {
			words[t][0] = state
		}
	case p.traced && kept != nil:
		return kept[:f.n]
	default:
		choices := kept
		if kept == nil {
			choices, kept = f.viterbi(p, nil), f.arena.takeWords(f.n)
		}
		if p.kept[f.index] = kept; kept != nil {
			words = kept[:f.n]
		}
		if f.index == 0 {
			// No transition leads to the first step, so its choices are not asked.
			words[0] = p.first
			f.trellis.Trace(words[1:], p.first, choices[kernel.PairWidth(f.states):])
		} else {
			f.trellis.Trace(words, p.before[f.index], choices)
		}
	}
	if f.index+1 < f.blocks {
		p.before[f.index+1] = words[f.n-1]
	}
	return words
}

func (f *frame) fixedStates(p *pass) []uint8 {
	switch {
	case p.states != nil:
		return p.states[f.from:][:f.n]
	case p.guide == byLikeliest:
		return f.alone(f.likeliest).pmap
	}
	return f.pointwise()
}

// maximum returns a lane's value, or -Inf if it has no possible path.
func (p *pass) maximum(lane int) float64 { return orZero(p.value[lane]) }

// orZero turns a sum that took in a kernel.Floor into the logarithm of 0.
func orZero(logarithm float64) float64 {
	if kernel.IsZero(logarithm) {
		return math.Inf(-1)
	}
	return logarithm
}
