package report

import (
	"math"
	"slices"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/segment/emission"
)

const (
	screenBins = 920
	// exactLength is the longest path that is drawn step by step: a day of 30 s epochs.
	exactLength = 2880
	maxSeries   = 12
	maxSymbols  = 6 // of one column
	maxKept     = 4
	maxLetters  = 100
)

// An axis divides the observations of a sequence evenly among some bins.
type axis struct{ length, bins int }

// each calls visit with the part of a piece in each bin, as indexes into the piece.
func (a axis) each(p *results.Piece, visit func(bin, from, to int)) {
	for at := p.Start; at < p.End; {
		bin := at * a.bins / a.length
		end := min(((bin+1)*a.length+a.bins-1)/a.bins, p.End)
		visit(bin, at-p.Start, end-p.Start)
		at = end
	}
}

// bins sums up a sequence of any length at the width of a screen.
type bins struct {
	coarse, fine axis
	series       []*series
	confidence   *series
	hidden       int      // columns without a series
	letters      []string // the symbols of a short sequence

	paths   []int   // indexes into results.Run.Paths, the state column first
	counts  [][]int // for each of paths, by fine bin and state
	differ  []int   // by fine bin: the steps at which the paths disagree
	states  int
	inputs  []emission.Input
	scratch []float64
}

// A series is one curve, by coarse bin.
type series struct {
	name           string
	low, high, sum []float64
	n              []int
	column         int
	// rate, if not nil, makes a number of a symbol and the one before it.
	rate     func(before, code uint16) float64
	previous uint16
}

func newBins(run *results.Run, length int) *bins {
	b := &bins{coarse: axis{length, min(length, screenBins)}, states: len(run.States), inputs: run.Model.Mixture.Inputs(), paths: []int{0}}
	if b.fine = b.coarse; length <= exactLength {
		b.fine.bins = length
	}
	kept := len(run.Paths()) - 1
	for i := range min(kept, maxKept) {
		b.paths = append(b.paths, 1+i*(kept-1)/max(min(kept, maxKept)-1, 1))
	}
	for range b.paths {
		b.counts = append(b.counts, make([]int, b.fine.bins*b.states))
	}
	b.differ, b.confidence = make([]int, b.fine.bins), b.newSeries("confidence", 0, nil)
	for i, input := range b.inputs {
		if more := b.describe(i, input); len(b.series)+len(more) <= maxSeries {
			b.series = append(b.series, more...)
		} else {
			b.hidden++
		}
	}
	return b
}

func (b *bins) newSeries(name string, column int, rate func(before, code uint16) float64) *series {
	n := b.coarse.bins
	return &series{
		name: name, column: column, rate: rate, previous: codec.NoLabel, sum: make([]float64, n), n: make([]int, n),
		low: slices.Repeat([]float64{math.Inf(1)}, n), high: slices.Repeat([]float64{math.Inf(-1)}, n),
	}
}

// describe returns the curves of a column: its numbers, the GC and CpG content of DNA, or the share of each symbol.
func (b *bins) describe(column int, input emission.Input) (all []*series) {
	if input.Alphabet == nil {
		return []*series{b.newSeries(input.Column, column, nil)}
	}
	known := input.Alphabet.Missing()
	add := func(name string, hit func(before, code uint16) bool) {
		all = append(all, b.newSeries(name, column, func(before, code uint16) float64 {
			switch {
			case code >= known:
				return math.NaN()
			case hit(before, code):
				return 100
			}
			return 0
		}))
	}
	if input.Alphabet.Nucleotide() {
		c, _ := input.Alphabet.Code("C")
		g, _ := input.Alphabet.Code("G")
		add("G+C, %", func(_, code uint16) bool { return code == c || code == g })
		add("CpG per 100 bp", func(before, code uint16) bool { return before == c && code == g })
		return all
	}
	for s, symbol := range input.Alphabet.Symbols()[:min(known, maxSymbols)] {
		add(input.Column+" = "+symbol+", %", func(_, code uint16) bool { return int(code) == s })
	}
	return all
}

func (b *bins) add(p *results.Piece) {
	b.confidence.add(b.coarse, p, p.Confidence)
	for _, s := range b.series {
		values := p.Observations[s.column].Numbers
		if s.rate != nil {
			b.scratch = b.scratch[:0]
			for _, code := range p.Observations[s.column].Symbols {
				b.scratch, s.previous = append(b.scratch, s.rate(s.previous, code)), code
			}
			values = b.scratch
		}
		s.add(b.coarse, p, values)
	}
	if alphabet := b.inputs[0].Alphabet; alphabet != nil && p.Length <= maxLetters {
		for _, code := range p.Observations[0].Symbols {
			if b.letters = append(b.letters, "·"); code < alphabet.Missing() {
				b.letters[len(b.letters)-1] = alphabet.Symbols()[code]
			}
		}
	}

	b.fine.each(p, func(bin, from, to int) {
		for from < to {
			n, same := to-from, true // over the next n steps, no path changes
			for _, path := range b.paths {
				n = codec.RunLength(p.Paths[path][from : from+n])
			}
			for i, path := range b.paths {
				b.counts[i][bin*b.states+int(p.Paths[path][from])] += n
				same = same && p.Paths[path][from] == p.Paths[0][from]
			}
			if from += n; !same {
				b.differ[bin] += n
			}
		}
	})
}

func (s *series) add(a axis, p *results.Piece, values []float64) {
	a.each(p, func(bin, from, to int) {
		low, high, sum, n := s.low[bin], s.high[bin], s.sum[bin], s.n[bin]
		for _, x := range values[from:to] {
			if math.IsNaN(x) {
				continue
			}
			if x < low {
				low = x
			}
			if x > high {
				high = x
			}
			sum, n = sum+x, n+1
		}
		s.low[bin], s.high[bin], s.sum[bin], s.n[bin] = low, high, sum, n
	})
}

// means returns the mean over each bin and reach bins to either side, or NaN for a bin without a value.
func (s *series) means(reach int) []float64 {
	means := make([]float64, len(s.n))
	for bin := range means {
		var sum float64
		var n int
		for i := max(bin-reach, 0); i <= min(bin+reach, len(means)-1) && s.n[bin] > 0; i++ {
			sum, n = sum+s.sum[i], n+s.n[i]
		}
		means[bin] = sum / float64(n)
	}
	return means
}

// at returns the number of observations in each state, in one fine bin of one of paths.
func (b *bins) at(path, bin int) []int { return b.counts[path][bin*b.states:][:b.states] }
