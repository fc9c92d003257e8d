package emission

import "slices"

// gaps records which values of a stretch of vectors are missing.
type gaps struct {
	holes   [][]int32 // by column, the times of its missing values
	blank   []int32   // the times at which all columns are missing
	partial []gap     // the observations that lack only some

	// What full covariances need is made when one first asks.
	patterns []pattern
	masks    []mask  // by time
	columns  []uint8 // backs the patterns' lists
	missed   []int32
	work     [][]float64
}

type gap struct{ t, seen int }

type mask [MaxColumns / 64]uint64

// pattern is the observations that lack the same columns, and so share a factoring.
type pattern struct {
	seen, hidden []uint8
	at           []gap
}

// survey sorts the holes of n observations into blank and partial ones.
func (g *gaps) survey(n int) {
	g.blank, g.partial, g.patterns = g.blank[:0], g.partial[:0], g.patterns[:0]
	if !slices.ContainsFunc(g.holes, func(times []int32) bool { return len(times) > 0 }) {
		return
	}
	g.missed = zeroed(g.missed, n)
	for _, times := range g.holes {
		for _, t := range times {
			g.missed[t]++
		}
	}
	for t, missed := range g.missed {
		if seen := len(g.holes) - int(missed); seen == 0 {
			g.blank = append(g.blank, int32(t))
		} else if missed > 0 {
			g.partial = append(g.partial, gap{t, seen})
		}
	}
}

// group gathers the partial observations into patterns.
func (g *gaps) group() []pattern {
	if len(g.patterns) > 0 {
		return g.patterns
	}
	d := len(g.holes)
	if g.work == nil {
		g.work = rowsOf(make([]float64, 4*d*d), d*d)
	}
	g.masks = zeroed(g.masks, len(g.missed))
	for j, times := range g.holes {
		for _, t := range times {
			g.masks[t][j/64] |= 1 << (j % 64)
		}
	}
	slices.SortFunc(g.partial, func(a, b gap) int {
		if order := slices.Compare(g.masks[a.t][:], g.masks[b.t][:]); order != 0 {
			return order
		}
		return a.t - b.t
	})
	g.columns = slices.Grow(g.columns[:0], d*len(g.partial))
	for rest := g.partial; len(rest) > 0; {
		m, count, seen := g.masks[rest[0].t], 1, rest[0].seen
		for count < len(rest) && g.masks[rest[count].t] == m {
			count++
		}
		lists := g.columns[d*len(g.patterns) : d*(len(g.patterns)+1)]
		p := pattern{seen: lists[:0], hidden: lists[seen:seen], at: rest[:count]}
		for j := range d {
			if m[j/64]>>(j%64)&1 == 0 {
				p.seen = append(p.seen, uint8(j))
			} else {
				p.hidden = append(p.hidden, uint8(j))
			}
		}
		g.patterns, rest = append(g.patterns, p), rest[count:]
	}
	return g.patterns
}

// zeroed returns n zeros, in the memory of s if that has room.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
