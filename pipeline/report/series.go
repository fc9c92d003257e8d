package report

import (
	"math"
	"slices"

	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/segment/emission"
)

// A series is one curve, by coarse bin.
type series struct {
	name           string
	low, high, sum []float64
	n              []int
	column         int
	rate           *rate // nil for numbers
}

// A rate counts how often a symbol is one of two codes.
type rate struct {
	codes [2]uint16
	// after is the code that must come just before, or -1 for any.
	after, previous int
	known           uint16 // codes from here on are missing or ambiguous
}

// count returns the hits among some symbols, and how many of those are known. It has no branch that depends on them.
func (r *rate) count(symbols []uint16) (hits, n int) {
	bit := func(b bool) int {
		if b {
			return 1
		}
		return 0
	}
	first, second, after, previous, known := r.codes[0], r.codes[1], r.after, r.previous, r.known
	for _, code := range symbols {
		hits += (bit(code == first) | bit(code == second)) & (bit(after < 0) | bit(previous == after))
		n, previous = n+bit(code < known), int(code)
	}
	r.previous = previous
	return hits, n
}

func (b *bins) newSeries(name string, column int) *series {
	n := b.coarse.bins
	return &series{
		name: name, column: column, sum: make([]float64, n), n: make([]int, n),
		low: slices.Repeat([]float64{math.Inf(1)}, n), high: slices.Repeat([]float64{math.Inf(-1)}, n),
	}
}

// describe returns the curves of a column: its numbers, the GC and CpG content of DNA, or the share of each symbol.
func (b *bins) describe(column int, input emission.Input) (all []*series) {
	if input.Alphabet == nil {
		return []*series{b.newSeries(input.Column, column)}
	}
	add := func(name string, after int, codes ...uint16) {
		s := b.newSeries(name, column)
		s.rate = &rate{known: input.Alphabet.Missing(), codes: [2]uint16{codes[0], codes[len(codes)-1]}, after: after, previous: -1}
		all = append(all, s)
	}
	if input.Alphabet.Nucleotide() {
		c, _ := input.Alphabet.Code("C")
		g, _ := input.Alphabet.Code("G")
		add("G+C, %", -1, c, g)
		add("CpG per 100 bp", int(c), g)
		return all
	}
	for code, symbol := range input.Alphabet.Symbols()[:min(input.Alphabet.Missing(), maxSymbols)] {
		add(input.Column+" = "+symbol+", %", -1, uint16(code))
	}
	return all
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
