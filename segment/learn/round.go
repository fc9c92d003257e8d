package learn

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
	"github.com/mixseg/mixseg/segment/kernel"
)

// Sequence is a sequence to learn from.
type Sequence struct {
	emission.Sequence
	// Labels is nil, or has for each step an index into Options.Labels or segment.Unlabelled.
	Labels []uint16
	// Index numbers the sequences of the data from 0.
	Index int
}

// Data is all the sequences of a fit.
type Data interface {
	// Expect returns the sum, in a fixed order, of Round.Expect over the data's parts.
	Expect(context.Context, Round) (*Tally, error)
}

// Round is one E-step.
type Round struct {
	Model  *segment.Model
	Subset Subset
	// Blind hides the labels from the model, and asks for Tally.Mistakes alone.
	Blind bool
}

// folds is the number of sequences, of which one is held out.
const folds = 5

// Subset picks sequences. Its zero value picks them all.
type Subset struct {
	// Split holds out one sequence in five, by Seed. The subset is those if HeldOut, else the rest.
	Split   bool   `json:"split,omitempty"`
	HeldOut bool   `json:"held_out,omitempty"`
	Seed    uint64 `json:"seed,omitempty"`
}

func (s Subset) has(index int) bool {
	return !s.Split || s.HeldOut == (int(hash(s.Seed, uint64(index/folds))%folds) == index%folds)
}

// hash mixes two numbers into one that looks random.
func hash(a, b uint64) uint64 { return rand.NewPCG(a, b).Uint64() }

// Tally is the expected statistics of some sequences under one model.
type Tally struct {
	Sequences    int
	Observations int64
	// LogLikelihood is that of the sequences and their labels. With offsets, it is
	// a lower bound on the likelihood in which they are integrated out.
	LogLikelihood float64
	// Chain has, for each component, the count of starts in each state and then of
	// steps between each two.
	Chain     []float64
	Emissions []float64
	// Mistakes counts the labels that a Blind round gets wrong.
	Mistakes int64
}

func newTally(model *segment.Model, mixture *segment.Mixture) *Tally {
	states := len(model.States)
	return &Tally{Chain: make([]float64, len(model.Components)*(1+states)*states), Emissions: mixture.Emissions().NewStatistics()}
}

// Add adds another tally of the same model. t may be the zero Tally.
func (t *Tally) Add(other *Tally) error {
	if t.Chain == nil {
		t.Chain, t.Emissions = make([]float64, len(other.Chain)), make([]float64, len(other.Emissions))
	}
	if len(t.Chain) != len(other.Chain) || len(t.Emissions) != len(other.Emissions) {
		return errors.New("the statistics belong to another model")
	}
	t.Sequences += other.Sequences
	t.Observations += other.Observations
	t.LogLikelihood += other.LogLikelihood
	t.Mistakes += other.Mistakes
	floats.Add(t.Chain, other.Chain)
	floats.Add(t.Emissions, other.Emissions)
	return nil
}

// counts returns a component's row of starts, and then a row of steps from each state.
func (t *Tally) counts(component, states int) [][]float64 {
	size := (1 + states) * states
	return slices.Collect(slices.Chunk(t.Chain[component*size:][:size], states))
}

// take adds one sequence, unless the model cannot produce it. With spread, its
// offsets count towards their covariance.
func (t *Tally) take(ctx context.Context, d *segment.Decoder, seq Sequence, spread bool) error {
	e := d.Evaluator()
	e.Variational = true
	err := d.Load(seq.Sequence, seq.Labels)
	if err == nil {
		err = d.Adapt(ctx)
	}
	var found *segment.Expectation
	if err == nil {
		found, err = d.Expect(ctx, func(component, from, n int, gamma kernel.Planes) {
			e.Accumulate(component, from, n, gamma, t.Emissions)
		})
	}
	if errors.Is(err, segment.ErrImpossible) {
		return nil
	} else if err != nil {
		return err
	}
	if spread {
		e.AccumulateOffset(t.Emissions)
	}
	t.Sequences++
	t.Observations += int64(seq.Length)
	t.LogLikelihood += found.LogLikelihood - e.OffsetPenalty()
	rest := t.Chain
	for i, starts := range found.Starts {
		for _, counts := range [][]float64{starts, found.Transitions[i]} {
			floats.Add(rest[:len(counts)], counts)
			rest = rest[len(counts):]
		}
	}
	return nil
}

// Memory is Data that is held in this process.
type Memory struct {
	Sequences []Sequence
	Cores     Cores
}

// Expect runs a round over the sequences.
func (m Memory) Expect(ctx context.Context, r Round) (*Tally, error) {
	rest := m.Sequences
	return r.Expect(ctx, m.Cores, func() (seq Sequence, err error) {
		if len(rest) == 0 {
			return seq, io.EOF
		}
		seq, rest = rest[0], rest[1:]
		return seq, nil
	})
}
