package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/mixseg/mixseg/segment/emission"
	"github.com/mixseg/mixseg/segment/kernel"
)

// ErrImpossible says that the model gives a sequence the probability 0.
var ErrImpossible = errors.New("the model cannot produce this sequence")

// Decoder decodes one sequence after another, reusing its memory. It belongs to
// one goroutine, and what it returns is valid until it is given another sequence.
type Decoder struct {
	// Borrow, if set, is asked for a second core on a long sequence, with the bytes
	// that using it takes.
	Borrow func(memory int64) (giveBack func(), ok bool)
	// Progress, if set, is told the steps of each block that has been worked on.
	// Decoding works on every block several times.
	Progress func(steps int)

	*Mixture
	options Options

	// The sequence.
	evaluator      *emission.Evaluator
	evaluating     sync.Mutex
	labels         []uint16
	length, blocks int

	// The blocks of time: those at hand, and what is kept of the others.
	frame *frame
	ring  []*frame
	epoch int // counts the times that every frame went stale
	arena arena
	kept  [][]float64 // by block and slot

	// Forward-backward.
	tracks        []track
	logLikelihood float64
	likeliest     int
	active        []int // the components that make up the posterior
	smoothed      bool  // whether their backward edges are known

	ladder
	lattice
	result      Result
	chunker     chunker
	expectation expecter
}

// NewDecoder returns a decoder. It fails only if the options do not Validate.
func (m *Mixture) NewDecoder(o Options) (*Decoder, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	o.Method, o.Keep = cmp.Or(o.Method, Full), slices.Clone(o.Keep)
	d := &Decoder{Mixture: m, options: o, evaluator: m.emissions.NewEvaluator(), tracks: make([]track, len(m.components))}
	d.arena.budget, d.frame, d.trellis = o.cache(), d.newFrame(), kernel.NewTrellis(m.states)
	d.setRungs(o)
	return d, nil
}

// Decode estimates the sequence's offsets, if the model has them, and finds a
// path for every rung. The error is ErrImpossible, the context's, or one that
// names a wrong value in the sequence.
func (d *Decoder) Decode(ctx context.Context, seq emission.Sequence) (*Result, error) {
	if err := d.begin(ctx, seq, d.options.Method == Continuation); err != nil {
		return nil, err
	}
	var err error
	switch d.options.Method {
	case Full:
		err = d.climb(ctx)
	case Continuation:
		err = d.continuation(ctx)
	case BestComponent:
		err = d.bestComponent(ctx)
	}
	if err != nil {
		return nil, err
	}
	chosen := d.choose()
	if d.options.Prove {
		if err := d.prove(ctx, append([]int{chosen}, d.keep...)); err != nil {
			return nil, err
		}
	}
	return d.report(chosen), nil
}

// begin loads a sequence and readies it for paths to be found and scored. With
// every, all its possible components are active, however unlikely.
func (d *Decoder) begin(ctx context.Context, seq emission.Sequence, every bool) error {
	if err := d.Load(seq, nil); err != nil {
		return err
	}
	if err := d.Adapt(ctx); err != nil {
		return err
	}
	if err := d.filter(ctx); err != nil {
		return err
	}
	if every {
		d.activate(math.Inf(-1))
	} else {
		d.activate(d.leastPosterior() - unseen) // The others change no γ even in its last digit.
	}
	d.forgetPaths()
	return nil
}

// Unlabelled is the label of a step whose state is not known.
const Unlabelled = 1<<16 - 1

// Load gives the decoder a sequence for Adapt, LogLikelihood and Expect. Unless
// labels is nil, it holds for each step an index into Names, or Unlabelled, and
// only the paths that agree with it count.
func (d *Decoder) Load(seq emission.Sequence, labels []uint16) error {
	switch {
	case seq.Length < 1:
		return errors.New("the sequence is empty")
	case seq.Length > MaxLength:
		return fmt.Errorf("the sequence has %d observations; the limit is %d", seq.Length, MaxLength)
	case labels != nil && len(labels) != seq.Length:
		return fmt.Errorf("there are %d labels for %d observations", len(labels), seq.Length)
	}
	d.labels, d.length, d.blocks = labels, seq.Length, (seq.Length+d.block-1)/d.block
	return d.evaluator.Reset(seq)
}

// Evaluator returns what computes the loaded sequence's emissions, for setting its
// offsets and for gathering statistics in Expect.
func (d *Decoder) Evaluator() *emission.Evaluator { return d.evaluator }

// LogLikelihood returns ln p(x) of the loaded sequence, jointly with its labels.
func (d *Decoder) LogLikelihood(ctx context.Context) (float64, error) {
	err := d.filter(ctx)
	return d.logLikelihood, err
}
