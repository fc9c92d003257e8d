package segment

import (
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

// The recursions run on rescaled probabilities while that is provably as good as
// logarithms. Emissions below 1e-200 of the largest are flushed to 0. As long as
// no entry of a row falls below leastScaled, that changes no entry by more than
// 1e-100 of itself, and no posterior by more than 1e-100 in all. A block in which
// one does fall below is run again in logarithms.
const (
	logFlushed     = -200 * math.Ln10
	leastScaled    = 1e-50
	logLeastScaled = -50 * math.Ln10
	// logLeastPosterior is the least ln γ that is then exact to rounding.
	logLeastPosterior = -80 * math.Ln10
)

// edges holds the row with which a recursion enters each block.
type edges struct {
	rows   []float64
	inLogs []bool
}

// start sizes the edges, and fills the one at block with ones.
func (e *edges) start(states, blocks, block int) {
	e.rows, e.inLogs = resized(e.rows, states*blocks), resized(e.inLogs, blocks)
	e.inLogs[block] = false
	for k := range states {
		e.rows[block*states+k] = 1
	}
}

// recurse runs each direction in ways of each component, unless the frame has it.
func (f *frame) recurse(components []int, ways ...direction) {
	f.chains = f.chains[:0]
	for _, i := range components {
		for _, way := range ways {
			if !f.strands[i].hasRows[way] && !f.tracks[i].edges[way].inLogs[f.index] {
				f.chains = append(f.chains, kernel.Chain{})
				f.enter(&f.chains[len(f.chains)-1], i, way, false)
			}
		}
	}
	kernel.Advance(f.chains, f.n)
	scaled := f.chains
	for _, i := range components {
		for _, way := range ways {
			s := &f.strands[i]
			if s.hasRows[way] {
				continue
			}
			var chain *kernel.Chain
			if !f.tracks[i].edges[way].inLogs[f.index] {
				chain, scaled = &scaled[0], scaled[1:]
			}
			s.hasRows[way], s.inLogs[way] = true, chain == nil || chain.Least < leastScaled
			if s.inLogs[way] {
				var again kernel.Chain
				f.enter(&again, i, way, true)
				kernel.AdvanceLogs(&again, f.n)
				chain = &again
			}
			if way == forward {
				s.logScale = chain.LogScale
			}
		}
	}
}

// enter sets up a chain at the block's edge.
func (f *frame) enter(chain *kernel.Chain, i int, way direction, inLogs bool) {
	s, c, edges := &f.strands[i], &f.components[i], &f.tracks[i].edges[way]
	if s.rows[way] == nil {
		s.rows[way] = kernel.Aligned[float64]((f.block + 4) * kernel.Width(f.states))
	}
	chain.Matrix, chain.Rows = c.forward, s.rows[way]
	first := f.rowAt(i, way, 0)
	if way == backward {
		chain.Matrix, chain.Backward, first = c.backward, true, f.rowAt(i, way, f.n)
	}
	copy(first, edges.rows[f.index*f.states:])
	if !inLogs {
		chain.Emission = f.linear(i)
		return
	}
	chain.Emission = f.relative(i)
	if !edges.inLogs[f.index] {
		for k, p := range first {
			first[k] = math.Log(p)
		}
	}
}

// rowAt returns a row of a chain.
func (f *frame) rowAt(i int, way direction, row int) []float64 {
	return f.strands[i].rows[way][row*kernel.Width(f.states):][:f.states]
}

// leave records the row with which a chain leaves the block as the next block's
// edge, out of logarithms if it can be.
func (f *frame) leave(i int, way direction) {
	next, last := f.index+1, f.n
	if way == backward {
		next, last = f.index-1, 0
	}
	if next < 0 || next == f.blocks {
		return
	}
	edges := &f.tracks[i].edges[way]
	edge := edges.rows[next*f.states:][:f.states]
	copy(edge, f.rowAt(i, way, last))
	edges.inLogs[next] = f.strands[i].inLogs[way]
	if edges.inLogs[next] && slices.Min(edge) > logLeastScaled {
		edges.inLogs[next] = false
		for k, x := range edge {
			edge[k] = math.Exp(x)
		}
	}
}

// transposed lays out a chain's rows, from the given one on, as planes in dst:
// as logarithms if inLogs, and as they are otherwise.
func (f *frame) transposed(dst kernel.Planes, i int, way direction, row int, inLogs bool) kernel.Planes {
	s, width := &f.strands[i], kernel.Width(f.states)
	kernel.Transpose(dst, s.rows[way][row*width:], nil, width, f.n)
	if dst = dst.Slice(0, f.states); inLogs && !s.inLogs[way] {
		kernel.LogPlanes(dst, dst, f.n, kernel.Floor)
	}
	return dst
}
