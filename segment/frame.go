package segment

import (
	"math"

	"github.com/mixseg/mixseg/segment/kernel"
)

// frame is the workspace for one block of time. Its methods compute what they
// return on first use, from what the decoder keeps of that block.
type frame struct {
	*Decoder
	epoch          int
	index, from, n int // the block, its first step and its length
	stride         int

	strands []strand // by component
	chains  []kernel.Chain
	has     struct{ hidden, pooled, pmap, scores bool }
	// hidden is ln γ of each state, and pooled that of its name.
	hidden, pooled, ownHidden, ownPooled kernel.Planes
	pmap                                 []uint8
	// scores holds the states' part in each group of a path's scores. It is made from
	// sources, and ready says for which stretches and states, if not for all.
	scores  [][]kernel.Quad
	sources [][4]kernel.Planes
	ready   []bool

	// Scratch. The planes have their rows rounded up for kernel.Transpose.
	one, two kernel.Planes
	row, top []float64
}

// strand is what a frame knows of one component.
type strand struct {
	strandState
	// relative is the log emission less its maximum over the states, with the
	// initial probabilities and the labels folded in. linear is its exponential.
	relative, linear, ownRelative kernel.Planes
	rows                          [2][]float64 // of a kernel.Chain, by direction
	// pooled is ln γ_i of each state's name, and pmap the likeliest states by it.
	pooled kernel.Planes
	pmap   []uint8
}

type strandState struct {
	hasRelative, hasLinear, hasPooled bool
	hasRows, inLogs                   [2]bool
	logScale                          float64 // of the forward rows
	// The sum of the maxima taken from relative, its least value, and the first step
	// that no state can emit. They are set only when relative is first computed.
	topSum, least float64
	blocked       int
}

func (d *Decoder) newFrame() *frame {
	f := &frame{Decoder: d, strands: make([]strand, len(d.components))}
	f.one, f.two = d.newPlanes((d.states+3)&^3), d.newPlanes((d.states+3)&^3)
	f.stride, f.row, f.top = f.one.Stride, d.newPlanes(1).Data, d.newPlanes(1).Data
	return f
}

func (m *Mixture) newPlanes(rows int) kernel.Planes { return kernel.NewPlanes(rows, m.block) }

// own returns *p, after giving it a row for each state if it has none.
func (m *Mixture) own(p *kernel.Planes) kernel.Planes {
	if p.Data == nil {
		*p = m.newPlanes(m.states)
	}
	return *p
}

// forget drops all that was computed from the sequence.
func (d *Decoder) forget() {
	d.epoch++
	d.arena.reset()
	d.smoothed, d.kept = false, d.kept[:0]
	if d.blocks > 1 {
		d.kept = cleared(d.kept, d.blocks*d.slots())
	}
}

// move points the frame at a block.
func (f *frame) move(block int) {
	if f.epoch == f.Decoder.epoch && f.index == block {
		return
	}
	f.epoch, f.index, f.from = f.Decoder.epoch, block, block*f.block
	f.n, f.has = min(f.block, f.length-f.from), frame{}.has
	for i := range f.strands {
		f.strands[i].strandState = strandState{}
	}
}

// relativeCacheBytes is the most that emissions may take and be kept. Past about
// the size of a processor's cache, fetching them is no quicker than computing them.
const relativeCacheBytes = 16 << 20

// slots counts the planes that can be kept of a block: the posterior, and each
// component's emissions.
func (m *Mixture) slots() int { return 1 + len(m.components) }

// place returns the planes for one of the block's slots, and whether they are
// already filled. They are the frame's own unless they can be kept.
func (f *frame) place(slot int, keep bool, own *kernel.Planes) (p kernel.Planes, filled bool) {
	if f.blocks > 1 && keep {
		kept := &f.kept[f.index*f.slots()+slot]
		if filled = *kept != nil; !filled {
			*kept = f.arena.take(f.states * f.stride)
		}
		if *kept != nil {
			return kernel.Planes{Data: *kept, Stride: f.stride}, filled
		}
	}
	return f.own(own), false
}

// relative returns component i's strand.relative.
func (f *frame) relative(i int) kernel.Planes {
	s := &f.strands[i]
	if !s.hasRelative {
		var filled bool
		keep := 8*f.length*f.states*len(f.components) <= relativeCacheBytes
		if s.relative, filled = f.place(1+i, keep, &s.ownRelative); !filled {
			f.evaluate(i, s)
		}
		s.hasRelative = true
	}
	return s.relative
}

func (f *frame) evaluate(i int, s *strand) {
	f.evaluating.Lock()
	f.evaluator.LogDensity(i, f.from, f.n, s.relative)
	f.evaluating.Unlock()
	if f.from == 0 {
		for k, logInitial := range f.components[i].logInitial {
			s.relative.Data[k*f.stride] += logInitial
		}
	}
	if f.labels != nil {
		for k, name := range f.nameOf {
			row := s.relative.Row(k, f.n)
			for t, label := range f.labels[f.from:][:f.n] {
				if label != uint16(name) && label != Unlabelled {
					row[t] = math.Inf(-1)
				}
			}
		}
	}
	top := f.top[:f.n]
	s.least = kernel.Relative(s.relative, top)
	if s.topSum = kernel.Sum(top); kernel.IsZero(s.topSum) {
		for s.blocked < f.n-1 && !kernel.IsZero(top[s.blocked]) {
			s.blocked++
		}
	}
}

// linear returns component i's strand.linear.
func (f *frame) linear(i int) kernel.Planes {
	s := &f.strands[i]
	if !s.hasLinear {
		kernel.ExpPlanes(f.own(&s.linear), f.relative(i), f.n, logFlushed)
		s.hasLinear = true
	}
	return s.linear
}

// addPlanes adds a·src to dst.
func (f *frame) addPlanes(dst kernel.Planes, a float64, src kernel.Planes) {
	for k := range f.states {
		kernel.AddScaled(dst.Row(k, f.n), a, src.Row(k, f.n))
	}
}
