package report

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/schemas"
)

// A census is what one pass over the diagnostics and the segments learns about all the sequences.
type census struct {
	// Unlikely, Unsure and Unproven rank the sequences that deserve a look.
	Unlikely, Unsure, Unproven ranking

	run   *results.Run
	mutex sync.Mutex
	first ranking // by name alone
	asked []string
	found [][]*entry // for each of asked

	fits, confidences []float64        // of each sequence; the latter in percent
	correct           float64          // the expected number of correct states
	observations      int64            // that correct is out of
	components        map[string]int64 // sequences by likeliest component
	dwells            []map[int]int64  // for each state, its segments by length
}

// An entry is one aligned sequence. Without diagnostics it has only its Key.
type entry struct {
	results.Key
	Length int64
	// Fit is the log-likelihood of one observation, and Gap is 0 unless the path may not be optimal.
	Alpha, Fit, Confidence, Gap float64
	Segments                    int64
	Component                   string
	// Anchor names its panel, if it has one.
	Anchor string
	asked  bool
}

func newCensus(run *results.Run, asked []string) *census {
	c := &census{
		run: run, asked: asked, found: make([][]*entry, len(asked)), components: map[string]int64{},
		Unlikely: ranking{size: rankingSize, score: func(e *entry) float64 { return e.Fit }},
		Unsure:   ranking{size: rankingSize, score: func(e *entry) float64 { return e.Confidence }},
		Unproven: ranking{size: rankingSize, score: func(e *entry) float64 { return -e.Gap }},
		first:    ranking{size: MaxDrawn, score: func(*entry) float64 { return 0 }},
	}
	for range run.States {
		c.dwells = append(c.dwells, map[int]int64{})
	}
	return c
}

func (c *census) read(ctx context.Context) error {
	err := c.scan(ctx, c.run.Batch.Files(schemas.Diagnostics), []string{
		"chosen", "sequence_id", "length", "alpha", "log_likelihood", "expected_accuracy", "optimal", "gap", "segments", "component",
	}, c.addDiagnostics)
	switch {
	case err != nil:
		return err
	case c.run.Has(schemas.Segments):
		return c.scan(ctx, c.run.Batch.Files(schemas.Segments), []string{"sequence_id", "start", "end", "state"}, c.addSegments)
	case c.run.Has(schemas.Alignments):
		return c.run.Walk(ctx, results.Query{}, c.pathVisitor())
	}
	return nil
}

// scan decodes files side by side, and adds their batches one at a time.
func (c *census) scan(ctx context.Context, files []batch.File, columns []string, add func(source string, b *codec.Batch) error) error {
	return plan.Each(ctx, c.run.Batch.Place, len(files), func(ctx context.Context, i int) error {
		return c.run.Scan(ctx, files[i], columns, func(b *codec.Batch) error {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			return add(files[i].Source, b)
		})
	})
}

func (c *census) addDiagnostics(source string, b *codec.Batch) error {
	v := b.Vectors
	chosen, id, length, alpha, likelihood, accuracy, optimal, gap, segments, component := &v[0], &v[1], &v[2], &v[3], &v[4], &v[5], &v[6], &v[7], &v[8], &v[9]
	for row := range b.Rows {
		if chosen.Ints[row] == 0 || alpha.IsNull(row) { // A failed sequence has no α.
			continue
		}
		e := &entry{
			Key: results.Key{Source: source, ID: id.Text(row)}, Length: length.Ints[row], Alpha: alpha.Floats[row],
			Fit: likelihood.Floats[row] / float64(length.Ints[row]), Confidence: accuracy.Floats[row],
			Segments: segments.Ints[row], Component: component.Text(row),
		}
		if !optimal.IsNull(row) && optimal.Ints[row] == 0 {
			e.Gap = gap.Floats[row]
			c.Unproven.offer(e)
		}
		c.Unlikely.offer(e)
		c.Unsure.offer(e)
		c.meet(e)
		c.fits, c.confidences = append(c.fits, e.Fit), append(c.confidences, 100*e.Confidence)
		c.correct, c.observations = c.correct+e.Confidence*float64(e.Length), c.observations+e.Length
		c.components[e.Component]++
	}
	return nil
}

func (c *census) addSegments(source string, b *codec.Batch) error {
	id, start, end, state := &b.Vectors[0], b.Vectors[1].Ints, b.Vectors[2].Ints, &b.Vectors[3]
	unmet := !c.run.Has(schemas.Diagnostics)
	for row := range b.Rows {
		k := slices.Index(c.run.States, state.Text(row))
		if k < 0 {
			return fmt.Errorf("the model has no state %q", state.Text(row))
		}
		if c.dwells[k][int(end[row]-start[row])]++; unmet && start[row] == 0 {
			c.meet(&entry{Key: results.Key{Source: source, ID: id.Text(row)}})
		}
	}
	return nil
}

// pathVisitor finds in the alignments what addSegments would.
func (c *census) pathVisitor() func(*results.Piece) error {
	var state uint16
	var length int
	end := func() {
		if length > 0 {
			c.dwells[state][length]++
		}
		length = 0
	}
	return func(p *results.Piece) error {
		if p.Start == 0 && !c.run.Has(schemas.Diagnostics) {
			c.meet(&entry{Key: p.Key})
		}
		p.Runs(p.Paths[0], func(from, to int, afterGap bool) {
			if afterGap || p.Paths[0][from] != state {
				end()
			}
			state, length = p.Paths[0][from], length+to-from
		})
		if p.End == p.Length {
			end()
		}
		return nil
	}
}

// Confidence returns the mean over all observations, or NaN without diagnostics.
func (c *census) Confidence() float64 { return c.correct / float64(c.observations) }
