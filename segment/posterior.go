package segment

import (
	"math"

	"github.com/mixseg/mixseg/segment/kernel"
)

// smooth runs both recursions of the active components. The first sweep to call
// it runs backward, and leaves the backward edges for all later ones.
func (f *frame) smooth() {
	f.recurse(f.active, forward, backward)
	if !f.smoothed {
		for _, i := range f.active {
			f.leave(i, backward)
		}
	}
}

func (s *strand) scaled() bool { return !s.inLogs[forward] && !s.inLogs[backward] }

// product returns, in the frame's first scratch, forward times backward for a
// component whose rows are scaled.
func (f *frame) product(i int) kernel.Planes {
	s, width := &f.strands[i], kernel.Width(f.states)
	kernel.Transpose(f.one, s.rows[forward], s.rows[backward][width:], width, f.n)
	return f.one.Slice(0, f.states)
}

// componentPosterior sets dst to weight·γ_i, to within 1e-100.
func (f *frame) componentPosterior(dst kernel.Planes, i int, weight float64) {
	if f.strands[i].scaled() {
		kernel.Normalize(dst, f.product(i), f.linear(i), f.n, weight)
		return
	}
	kernel.ExpPlanes(dst, f.componentLogPosterior(i, math.Log(weight)), f.n, math.Inf(-1))
}

// componentLogPosterior returns shift + ln γ_i, however small, in the frame's first scratch.
func (f *frame) componentLogPosterior(i int, shift float64) kernel.Planes {
	var p kernel.Planes
	if f.strands[i].scaled() {
		p = f.product(i)
		kernel.LogPlanes(p, p, f.n, kernel.Floor)
	} else {
		p = f.transposed(f.one, i, forward, 0, true)
		f.addPlanes(p, 1, f.transposed(f.two, i, backward, 1, true))
	}
	f.addPlanes(p, 1, f.relative(i))
	total, exps := f.row[:f.n], f.two.Slice(0, f.states)
	kernel.Relative(p, total)
	kernel.ExpPlanes(exps, p, f.n, math.Inf(-1))
	clear(total)
	for k := range f.states {
		kernel.AddScaled(total, 1, exps.Row(k, f.n))
	}
	kernel.Log(total, total)
	kernel.Shift(total, total, -shift)
	for k := range f.states {
		kernel.AddScaled(p.Row(k, f.n), -1, total)
	}
	return p
}

// hiddenPosterior returns frame.hidden.
func (f *frame) hiddenPosterior() kernel.Planes {
	if !f.has.hidden {
		var filled bool
		if f.hidden, filled = f.place(0, true, &f.ownHidden); !filled {
			if f.smooth(); !f.mixScaled() {
				f.mixLogs()
			}
		}
		f.has.hidden = true
	}
	return f.hidden
}

// mixScaled adds up the components' posteriors as probabilities, and reports
// whether that was exact.
func (f *frame) mixScaled() bool {
	for _, i := range f.active {
		if !f.strands[i].scaled() {
			return false
		}
	}
	for n, i := range f.active {
		weight := f.tracks[i].posterior
		if n == 0 {
			f.componentPosterior(f.hidden, i, weight)
		} else if weight > leastScaled*leastScaled {
			f.componentPosterior(f.two.Slice(0, f.states), i, weight)
			f.addPlanes(f.hidden, 1, f.two)
		}
	}
	kernel.LogPlanes(f.hidden, f.hidden, f.n, kernel.Floor)
	return f.leastPosterior() > logLeastPosterior || kernel.ArgMax(f.bytes(&f.pmap), f.hidden) > logLeastPosterior
}

func (f *frame) mixLogs() {
	for n, i := range f.active {
		part := f.componentLogPosterior(i, f.tracks[i].logPosterior)
		for k := range f.states {
			if n == 0 {
				copy(f.hidden.Row(k, f.n), part.Row(k, f.n))
			} else {
				kernel.LogAdd(f.hidden.Row(k, f.n), part.Row(k, f.n))
			}
		}
	}
}

// bytes returns *b with a place for each step of the block.
func (f *frame) bytes(b *[]uint8) []uint8 {
	*b = resized(*b, f.stride)[:f.n]
	return *b
}

func (m *Mixture) sharesNames() bool { return len(m.names) < m.states }

// posterior returns frame.pooled, whose sum along a path is P.
func (f *frame) posterior() kernel.Planes {
	if !f.has.pooled {
		if f.pooled = f.hiddenPosterior(); f.sharesNames() {
			f.pooled = f.own(&f.ownPooled)
			f.pool(f.pooled, f.hidden)
		}
		f.has.pooled = true
	}
	return f.pooled
}

// pool gives each state in dst the posterior of its name, from those of the states in hidden.
func (f *frame) pool(dst, hidden kernel.Planes) {
	for _, members := range f.members {
		sum := dst.Row(int(members[0]), f.n)
		copy(sum, hidden.Row(int(members[0]), f.n))
		for _, k := range members[1:] {
			kernel.LogAdd(sum, hidden.Row(int(k), f.n))
		}
		for _, k := range members[1:] {
			copy(dst.Row(int(k), f.n), sum)
		}
	}
}

// pointwise returns the block's part of the PMAP path.
func (f *frame) pointwise() []uint8 {
	if pooled := f.posterior(); !f.has.pmap {
		f.likeliestStates(f.bytes(&f.pmap), pooled, f.hidden)
		f.has.pmap = true
	}
	return f.pmap
}

// likeliestStates takes, at each step, the likeliest state of the likeliest name.
func (f *frame) likeliestStates(path []uint8, pooled, hidden kernel.Planes) {
	if kernel.ArgMax(path, pooled); !f.sharesNames() {
		return
	}
	for t, best := range path {
		for _, k := range f.members[f.nameOf[best]][1:] {
			if hidden.Data[int(k)*f.stride+t] > hidden.Data[int(best)*f.stride+t] {
				best = k
			}
		}
		path[t] = best
	}
}

// alone returns the strand of an active component, with pooled and pmap set.
func (f *frame) alone(i int) *strand {
	s := &f.strands[i]
	if !s.hasPooled {
		f.smooth()
		hidden := f.componentLogPosterior(i, 0)
		f.pool(f.own(&s.pooled), hidden)
		f.likeliestStates(f.bytes(&s.pmap), s.pooled, hidden)
		s.hasPooled = true
	}
	return s
}
