package export

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/segment/emission"
)

// A segment is a run of one state with no gap in it. Its positions are those of results.Sequence.At.
type segment struct {
	state      int
	confidence float64
	// first and last are its own positions, and next that of the row after it, or +Inf.
	first, last, next float64
}

// A track is a format that lists segments.
type track interface {
	// begin starts a sequence, and returns the format's default for Request.MinMissing.
	begin(*results.Sequence) (minMissing int, err error)
	add(segment) error
}

// writeTrack gives each sequence's segments to a track.
func (e *exporter) writeTrack(ctx context.Context, t track) error {
	query := results.Query{Confidence: true, Observations: true}
	if e.Source != "" {
		query.Only = map[string][]string{e.Source: nil}
	}
	c := &cutter{exporter: e, track: t, inputs: e.run.Model.Mixture.Inputs(), steps: map[float64]int{}}
	if err := e.run.Walk(ctx, query, c.visit); err != nil {
		return err
	}
	// A sequence of one row has no step of its own, so it waits for the one that most others have.
	var usual float64
	for step, n := range c.steps {
		if n > c.steps[usual] || n == c.steps[usual] && step < usual {
			usual = step
		}
	}
	for _, lone := range c.lone {
		lone.Step = usual
		if _, err := t.begin(lone.Sequence); err != nil {
			return err
		}
		c.write(lone.segment)
	}
	return c.err
}

// A cutter joins the stretches of a path into segments, leaving out long runs of rows without an observation: their
// state would come from the model alone.
type cutter struct {
	*exporter
	track  track
	inputs []emission.Input
	steps  map[float64]int // how many sequences have each
	lone   []loneRow
	err    error

	sequence   *results.Sequence
	minMissing int
	kinds      []uint16  // of a piece's rows: the state, with the flag missing
	open       stretch   // the segment so far
	held       []stretch // of a missing run that may yet turn out long
	missing    int       // the rows of that run
}

type loneRow struct {
	*results.Sequence
	segment segment
}

// A stretch is some rows of one state, with the sum of their confidence.
type stretch struct {
	from, to, state int
	sum             float64
	afterGap        bool
}

const missing = 1 << 15

func (c *cutter) visit(p *results.Piece) error {
	if p.Length == 1 {
		c.lone = append(c.lone, loneRow{p.Sequence, segment{int(p.Paths[0][0]), p.Confidence[0], p.At(0), p.At(0), math.Inf(1)}})
		return nil
	}
	if p.Start == 0 {
		minMissing, err := c.track.begin(p.Sequence)
		if err != nil {
			return err
		}
		c.sequence, c.minMissing = p.Sequence, cmp.Or(c.MinMissing, minMissing)
		c.steps[p.Step]++
	}
	c.mark(p)
	p.Runs(c.kinds, func(from, to int, afterGap bool) {
		s := stretch{p.Start + from, p.Start + to, int(c.kinds[from] &^ missing), floats.Sum(p.Confidence[from:to]), afterGap}
		if c.kinds[from]&missing == 0 {
			c.endMissing()
			c.extend(s)
		} else if c.missing += to - from; c.missing < c.minMissing {
			c.held = append(c.held, s)
		}
	})
	if p.End == p.Length {
		c.endMissing()
		c.close()
	}
	return c.err
}

// mark flags the rows in which every column is missing.
func (c *cutter) mark(p *results.Piece) {
	c.kinds = append(c.kinds[:0], p.Paths[0]...)
	absent := func(column, t int) bool {
		if alphabet := c.inputs[column].Alphabet; alphabet != nil {
			return p.Observations[column].Symbols[t] == alphabet.Missing()
		}
		return math.IsNaN(p.Observations[column].Numbers[t])
	}
	if first := p.Observations[0]; c.inputs[0].Alphabet != nil && !slices.Contains(first.Symbols, c.inputs[0].Alphabet.Missing()) ||
		c.inputs[0].Alphabet == nil && !floats.HasNaN(first.Numbers) {
		return
	}
	for t := range c.kinds {
		column := 0
		for column < len(c.inputs) && absent(column, t) {
			column++
		}
		if column == len(c.inputs) {
			c.kinds[t] |= missing
		}
	}
}

func (c *cutter) endMissing() {
	if c.missing >= c.minMissing {
		c.result.Missing += int64(c.missing)
		c.held = c.held[:0]
	}
	for _, s := range c.held {
		c.extend(s)
	}
	c.held, c.missing = c.held[:0], 0
}

func (c *cutter) extend(s stretch) {
	if s.from != c.open.to || s.state != c.open.state || s.afterGap {
		c.close()
		c.open = s
		return
	}
	c.open.to, c.open.sum = s.to, c.open.sum+s.sum
}

func (c *cutter) close() {
	if s, q := c.open, c.sequence; s.to > s.from {
		next := math.Inf(1)
		if s.to < q.Length {
			next = q.At(s.to)
		}
		c.write(segment{s.state, s.sum / float64(s.to-s.from), q.At(s.from), q.At(s.to - 1), next})
	}
	c.open = stretch{}
}

func (c *cutter) write(s segment) {
	if c.err == nil && (c.States == nil || slices.Contains(c.States, c.run.States[s.state])) {
		c.err = c.track.add(s)
		c.result.Rows++
	}
}
