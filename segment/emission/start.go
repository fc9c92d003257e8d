package emission

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mixseg/mixseg/segment/kernel"
)

const (
	// WeakStrength is the strength of a prior that only keeps an unused state sound.
	// Any more would widen a state that lies thousands of deviations from the rest.
	WeakStrength = 1e-6
	// floorShare is the least variance of a state, as a share of its column's.
	floorShare = 1e-6
	// roundingShare of a sum of squares is kept when its mean is taken out. After a
	// huge step that is all that can be trusted, and the next step does better.
	roundingShare = 1e-14
	// outlying is how many deviations from the median make a value wild.
	outlying = 100
	// poolingRounds is the steps of EM that NewPrior takes. Only the families with
	// a shape parameter, and partly missing vectors, need more than one.
	poolingRounds = 12
)

// NewPrior fits one state to a sample of the data, less its wild values, and returns
// a weak prior towards it. Only the shapes of the blocks matter: they may come from
// Spec.Block or from a model. Some tens of thousands of observations are plenty.
func NewPrior(blocks []Block, sample []Sequence) (*Prior, error) {
	inputs := Inputs(blocks)
	for _, seq := range sample {
		if err := checkShape(seq, inputs); err != nil {
			return nil, err
		}
	}
	p := &Prior{Strength: WeakStrength}
	sample = slices.Clone(sample)
	for i := range sample {
		sample[i].Columns = slices.Clone(sample[i].Columns)
	}
	for _, b := range blocks {
		s := b.spec()
		centres, variances := make([]float64, len(s.Columns)), make([]float64, len(s.Columns))
		for j := range s.Columns {
			column := len(p.Floors)
			centres[j], variances[j] = locate(sample, column)
			variances[j] = max(variances[j], 1e10*anyVariance.low)
			if p.Floors = append(p.Floors, floorShare*variances[j]); !inputs[column].Whole {
				trim(sample, column, centres[j], outlying*math.Sqrt(variances[j]))
			}
		}
		guess, err := b.guess(s, centres, variances)
		if err != nil {
			return nil, err
		}
		p.Toward = append(p.Toward, guess)
	}
	for range poolingRounds {
		if err := p.pool(sample); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// locate returns a column's median, and a positive variance that outliers do not move.
func locate(sample []Sequence, column int) (centre, variance float64) {
	var values []float64
	for _, seq := range sample {
		values = append(values, seq.Columns[column].Numbers...)
	}
	values = slices.DeleteFunc(values, func(x float64) bool { return !(math.Abs(x) <= MaxValue) })
	if len(values) == 0 {
		return 0, 1
	}
	slices.Sort(values)
	n := len(values)
	const quartiles = 1.349 // the distance between a standard normal's
	switch spread := (values[3*n/4] - values[n/4]) / quartiles; {
	case spread > 0:
		return values[n/2], spread * spread
	case values[0] < values[n-1]:
		return values[n/2], stat.Variance(values, nil)
	}
	return values[0], 1
}

// trim replaces a column by a copy in which what lies beyond reach of centre is missing.
func trim(sample []Sequence, column int, centre, reach float64) {
	for _, seq := range sample {
		values := slices.Clone(seq.Columns[column].Numbers)
		for t, x := range values {
			if math.Abs(x-centre) > reach {
				values[t] = math.NaN()
			}
		}
		seq.Columns[column].Numbers = values
	}
}

// pool takes a step of EM on p.Toward, with the whole sample in its one state.
func (p *Prior) pool(sample []Sequence) error {
	c, err := Compile(1, [][]Block{p.Toward})
	if err != nil {
		return err
	}
	const step = 512
	e, stats := c.NewEvaluator(), c.NewStatistics()
	ones := kernel.Planes{Data: slices.Repeat([]float64{1}, step), Stride: step}
	for _, seq := range sample {
		if err := e.Reset(seq); err != nil {
			return err
		}
		for from := 0; from < seq.Length; from += step {
			e.Accumulate(0, from, min(step, seq.Length-from), ones, stats)
		}
	}
	next, err := c.Maximize(stats, p)
	if err == nil {
		p.Toward = next[0]
	}
	return err
}
