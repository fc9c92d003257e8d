package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

const (
	// smallCounts is how many counts, from 0, have their density in a table.
	smallCounts = 256
	// maxCount bounds a count, and a mean count.
	maxCount = 1e12
	// leastMean keeps a count that training never saw possible.
	leastMean = 1e-6
)

// counter is the distribution of one column of whole numbers in one state.
type counter interface {
	// logMass returns ln p(x) + ln x!.
	logMass(x float64) float64
	draw(rng *rand.Rand) float64
	// evidence returns what a count too large for the table adds to countSums.evidence.
	evidence(x float64) float64
	maximize(sums countSums, toward counter, strength float64) counter
	// divergence is minus the log prior, for each unit of strength.
	divergence(toward counter) float64
}

// countSums is the statistics of a counter.
type countSums struct {
	small []float64 // the weight of each count in the table
	// The counts past the table: their weight, and their weighted sums.
	weight, total, evidence float64
}

// shrunkMean returns the mean of the counts and of strength more of the given mean.
func (s countSums) shrunkMean(toward, strength float64) float64 {
	weight, total := s.weight+strength, s.total+strength*toward
	for x, w := range s.small {
		weight, total = weight+w, total+w*float64(x)
	}
	return total / weight
}

// countLaw is the law of any family of independent whole numbers. A column's
// table, like its statistics, has a row for each state: the small counts, then a
// cell for missing and large ones. Statistics keep three sums after that.
type countLaw struct {
	columns      []string
	most         float64 // the largest count
	each         int     // parameters of a counter
	counters     [][]counter
	rebuild      func([][]counter) Block
	small, width int
	tables       [][]float64
}

// tabulate fills in the counters that at gives, and their tables.
func (l *countLaw) tabulate(states int, at func(k, j int) counter) *countLaw {
	l.small = int(min(l.most+1, smallCounts))
	l.width = max(l.small+4, kernel.SmallTable)
	l.counters = rowsOf(make([]counter, states*len(l.columns)), len(l.columns))
	l.tables = rowsOf(make([]float64, l.size()), states*l.width)
	factorials := make([]float64, l.small)
	for x := range factorials {
		factorials[x] = lgamma(float64(x + 1))
	}
	for k, counters := range l.counters {
		for j := range counters {
			counters[j] = at(k, j)
			for x, factorial := range factorials {
				l.tables[j][k*l.width+x] = counters[j].logMass(float64(x)) - factorial
			}
		}
	}
	return l
}

func (l *countLaw) parameters() int { return l.each * len(l.counters) * len(l.columns) }
func (l *countLaw) size() int       { return l.width * len(l.counters) * len(l.columns) }

func (l *countLaw) window() window {
	return &countWindow{law: l, codes: make([][]uint16, len(l.columns)), large: make([][]largeCount, len(l.columns))}
}

func (l *countLaw) logDensity(view window, dst kernel.Planes) {
	w := view.(*countWindow)
	for j, codes := range w.codes {
		if j == 0 {
			kernel.Lookup(dst, codes, l.tables[j], l.width)
		} else {
			grow(&w.part, len(l.counters), len(codes))
			kernel.Lookup(w.part, codes, l.tables[j], l.width)
			addPlanes(dst, w.part, len(codes))
		}
		for k, counters := range l.counters {
			c, row := counters[j], dst.Row(k, len(codes))
			for _, large := range w.large[j] {
				row[large.t] += c.logMass(large.x) - large.factorial
			}
		}
	}
}

func (l *countLaw) accumulate(view window, gamma kernel.Planes, stats []float64) {
	w, size := view.(*countWindow), len(l.tables[0])
	for j, codes := range w.codes {
		column := stats[j*size:][:size]
		tally(column, l.width, codes, gamma)
		for k, counters := range l.counters {
			sums, row := column[k*l.width+l.small+1:][:3], gamma.Row(k, len(codes))
			for _, large := range w.large[j] {
				if g := row[large.t]; g > 0 {
					sums[0] += g
					sums[1] += g * large.x
					sums[2] += g * counters[j].evidence(large.x)
				}
			}
		}
	}
}

func (l *countLaw) maximize(stats []float64, p pull) Block {
	next := rowsOf(make([]counter, len(l.counters)*len(l.columns)), len(l.columns))
	for i, row := range rowsOf(stats, l.width) {
		j, k := i/len(next), i%len(next)
		sums := countSums{row[:l.small], row[l.small+1], row[l.small+2], row[l.small+3]}
		next[k][j] = l.counters[k][j].maximize(sums, anchor(p.toward.(*countLaw).counters, k)[j], p.strength)
	}
	return l.rebuild(next)
}

func (l *countLaw) logPrior(p pull) (total float64) {
	for k, counters := range l.counters {
		for j, c := range counters {
			total -= c.divergence(anchor(p.toward.(*countLaw).counters, k)[j])
		}
	}
	return p.strength * total
}

func (l *countLaw) sampler(rng *rand.Rand) func([]uint8, []Series) {
	return func(states []uint8, dst []Series) {
		for t, k := range states {
			for j, c := range l.counters[k] {
				dst[j].Numbers[t] = c.draw(rng)
			}
		}
	}
}

// mapTable applies f to each entry of a table.
func mapTable[From, To any](table [][]From, f func(From) To) [][]To {
	mapped := make([][]To, len(table))
	for k, row := range table {
		for _, x := range row {
			mapped[k] = append(mapped[k], f(x))
		}
	}
	return mapped
}

// times returns x·logarithm, with 0·(−∞) = 0.
func times(x, logarithm float64) float64 {
	if x == 0 {
		return 0
	}
	return x * logarithm
}

// countWindow turns a stretch of counts into cells of a countLaw's tables.
type countWindow struct {
	law    *countLaw
	series []Series
	codes  [][]uint16
	large  [][]largeCount
	part   kernel.Planes
}

type largeCount struct {
	t            int
	x, factorial float64 // the count, and the logarithm of its factorial
}

func (w *countWindow) reset(columns []Series) error {
	w.series = columns
	want, most := "a whole number from 0 to 1e12", w.law.most
	if most == 1 {
		want = "0 or 1"
	}
	for j, column := range columns {
		for t, x := range column.Numbers {
			if x < 0 || x > most || x > math.Floor(x) {
				return &ValueError{w.law.columns[j], t, x, want}
			}
		}
	}
	return nil
}

func (w *countWindow) load(from, n int) {
	small := float64(w.law.small)
	for j, column := range w.series {
		codes, large := slices.Grow(w.codes[j][:0], n)[:n], w.large[j][:0]
		for t, x := range column.Numbers[from : from+n] {
			if x < small {
				codes[t] = uint16(x)
			} else if codes[t] = uint16(small); !math.IsNaN(x) {
				large = append(large, largeCount{t, x, lgamma(x + 1)})
			}
		}
		w.codes[j], w.large[j] = codes, large
	}
}
