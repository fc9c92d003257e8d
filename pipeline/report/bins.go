package report

import (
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

	paths  []int   // indexes into results.Run.Paths, the state column first
	counts [][]int // for each of paths, by fine bin and state
	differ []int   // by fine bin: the steps at which the paths disagree
	states int
	inputs []emission.Input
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
	b.differ, b.confidence = make([]int, b.fine.bins), b.newSeries("confidence", 0)
	for i, input := range b.inputs {
		if more := b.describe(i, input); len(b.series)+len(more) <= maxSeries {
			b.series = append(b.series, more...)
		} else {
			b.hidden++
		}
	}
	return b
}

func (b *bins) add(p *results.Piece) {
	b.confidence.add(b.coarse, p, p.Confidence)
	for _, s := range b.series {
		if s.rate == nil {
			s.add(b.coarse, p, p.Observations[s.column].Numbers)
			continue
		}
		b.coarse.each(p, func(bin, from, to int) {
			hits, n := s.rate.count(p.Observations[s.column].Symbols[from:to])
			s.sum[bin], s.n[bin] = s.sum[bin]+100*float64(hits), s.n[bin]+n
		})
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

// at returns the number of observations in each state, in one fine bin of one of paths.
func (b *bins) at(path, bin int) []int { return b.counts[path][bin*b.states:][:b.states] }
