package learn

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
	"github.com/mixseg/mixseg/segment/kernel"
)

// cellWidths are the lengths of the stretches that successive restarts cluster.
// States may differ at every step, or only in a long average.
var cellWidths = []int{1, 16, 256, 4, 64, 1, 1024, 1}

const (
	// plainSteps is enough for a model whose states are all but known.
	plainSteps = 5
	// doubt is the share of a start's weight that goes to the other states of the same
	// label. EM is slow to raise a probability that starts near 0.
	doubt = 0.1
)

// startLabels fits the sample with one state for each label or, without labels, one in all.
func (f *fitter) startLabels(ctx context.Context) (*segment.Model, error) {
	size := Size{States: slices.Repeat([]int{1}, max(len(f.Labels), 1))}
	s := f.onSample(prior{emissions: f.weak})
	// Counting comes first: while the states are alike, a sequence's offsets would take in its mix of labels.
	model, err := s.prior.count(f.uniform(size, f.weak.Start(size.Hidden())), size, f.sample, nil)
	if err != nil {
		return nil, err
	}
	c, err := s.begin(ctx, model)
	if err == nil {
		c, err = s.climb(ctx, c, min(plainSteps, f.Iterations), nil)
	}
	return c.Model, err
}

// startStates divides each state of plain into several, and returns the finalists.
func (f *fitter) startStates(ctx context.Context, plain *segment.Model, size Size, p prior) ([]*segment.Model, error) {
	level, err := levelled(ctx, plain, f.sample)
	if err != nil {
		return nil, err
	}
	alike := f.uniform(size, emission.Select(plain.Components[0].Emissions, size.owners()))
	view := newView(emission.Inputs(f.Blocks), level)
	return f.onSample(p).race(ctx, f.Search, func(restart int) (*segment.Model, error) {
		return p.count(alike, size, level, view.divide(size, cellWidths[restart%len(cellWidths)], f.random(restart)))
	})
}

// levelled returns the sequences less the offsets, if any, that a model finds in them.
func levelled(ctx context.Context, model *segment.Model, sequences []Sequence) (level []Sequence, err error) {
	mixture, err := segment.Compile(model)
	if err != nil || mixture.Emissions().Offsets() == 0 {
		return sequences, err
	}
	d := newDecoder(mixture)
	for _, seq := range sequences {
		if err := errors.Join(d.Load(seq.Sequence, seq.Labels), d.Adapt(ctx)); err != nil {
			return nil, err
		}
		seq = Sequence{}.join(seq)
		columns, offsets := seq.Columns, d.Evaluator().Offset()
		for _, block := range model.Components[0].Emissions {
			spec := emission.SpecOf(block)
			for _, column := range columns[:len(spec.Columns)] {
				if spec.Offsets {
					floats.AddConst(-offsets[0], column.Numbers)
					offsets = offsets[1:]
				}
			}
			columns = columns[len(spec.Columns):]
		}
		level = append(level, seq)
	}
	return level, nil
}

// label returns the label of step t. Without labels, every step has the first.
func (s Sequence) label(t int) uint16 {
	if s.Labels == nil {
		return 0
	}
	return s.Labels[t]
}

// count takes an M-step as if each labelled step were in the state of its label
// that choices gives, by sequence and step. With nil, that is the first.
func (p prior) count(model *segment.Model, size Size, sequences []Sequence, choices [][]uint8) (*segment.Model, error) {
	mixture, err := segment.Compile(model)
	if err != nil {
		return nil, err
	}
	const block = 512
	states, owners := size.Hidden(), size.owners()
	tally, e, gamma := newTally(model, mixture), mixture.Emissions().NewEvaluator(), kernel.NewPlanes(states, block)
	counts, first := tally.counts(0, states), make([]int, len(size.States))
	for label := range first {
		first[label] = slices.Index(owners, label)
	}
	// Numbers need no doubt, which would widen states that lie far apart.
	blur := 0.0
	if slices.ContainsFunc(mixture.Inputs(), func(in emission.Input) bool { return in.Alphabet != nil || in.Whole }) {
		blur = doubt
	}
	for i, seq := range sequences {
		if err := e.Reset(seq.Sequence); err != nil {
			return nil, err
		}
		row := counts[0]
		for from := 0; from < seq.Length; from += block {
			n := min(block, seq.Length-from)
			clear(gamma.Data)
			for t := range n {
				label := seq.label(from + t)
				if label == segment.Unlabelled {
					row = nil
					continue
				}
				state, siblings := first[label], size.States[label]
				for k := range siblings {
					gamma.Data[(state+k)*gamma.Stride+t] = blur / float64(siblings)
				}
				if choices != nil {
					state += int(choices[i][from+t])
				}
				if gamma.Data[state*gamma.Stride+t] += 1 - blur; row != nil {
					row[state]++
				}
				row = counts[1+state]
			}
			e.Accumulate(0, from, n, gamma, tally.Emissions)
		}
	}
	return p.maximize(model, tally)
}

// divide clusters each label's stretches of the given width, and returns each step's cluster.
func (v *view) divide(size Size, width int, rng *rand.Rand) [][]uint8 {
	choices := make([][]uint8, len(v.sequences))
	for i, seq := range v.sequences {
		choices[i] = make([]uint8, seq.Length)
	}
	for label, clusters := range size.States {
		if clusters == 1 {
			continue
		}
		cells := v.cells(uint16(label), width)
		for narrower := width / 4; len(cells) < cellsPerCluster*clusters && narrower > 0; narrower /= 4 {
			cells = v.cells(uint16(label), narrower)
		}
		if len(cells) == 0 {
			continue
		}
		points := make([][]float64, min(len(cells), max(mostPoints, cellsPerCluster*clusters)))
		for i := range points {
			points[i] = v.features(nil, cells[i*len(cells)/len(points)], rng)
		}
		centres := kMeans(points, clusters, rng)
		var point []float64
		for _, c := range cells {
			point = v.features(point[:0], c, rng)
			cluster, _ := nearest(centres, point)
			for t := c.from; t < c.to; t++ {
				choices[c.sequence][t] = uint8(cluster)
			}
		}
	}
	return choices
}
