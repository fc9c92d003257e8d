package learn

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// The limits on Options.
const (
	MaxSizes    = 100
	MaxRestarts = 1000
)

// Size is how large a model is.
type Size struct {
	// States has the number of hidden states of each label or, without labels, one number.
	States     []int `json:"states"`
	Components int   `json:"components"`
}

// Hidden returns the number of hidden states.
func (s Size) Hidden() (total int) {
	for _, n := range s.States {
		total += n
	}
	return total
}

// StatesText writes States as "3+1".
func (s Size) StatesText() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(s.States), "[]"), " ", "+")
}

// Search says how hard a fit tries.
type Search struct {
	// Restarts is the number of starts compared on the sample.
	Restarts int
	// Iterations is the most steps of EM in any one stage.
	Iterations int
	// Tolerance is the gain of a step, in nats for each observation, below which EM has converged.
	Tolerance float64
	// Shrinkage is how many observations from the pooled model each state of each component
	// is taken to have seen, for each parameter of its emissions. A sub-state is taken to
	// have seen a third as many of its whole label. Without that, both learn the training
	// sequences' quirks.
	Shrinkage float64
	Seed      uint64
}

// DefaultSearch returns a Search that suits most data. With offsets it stops sooner:
// the means can then creep on for long, while the offsets undo the move.
func DefaultSearch(offsets bool) Search {
	s := Search{Restarts: 8, Iterations: 200, Tolerance: 1e-7, Shrinkage: 15}
	if offsets {
		s.Tolerance = 1e-6
	}
	return s
}

// Validate reports the first field that is wrong, by its name in lower case.
func (s Search) Validate() error {
	switch {
	case s.Restarts < 1 || s.Restarts > MaxRestarts:
		return fmt.Errorf("restarts is %d; it must be from 1 to %d", s.Restarts, MaxRestarts)
	case s.Iterations < 1:
		return fmt.Errorf("iterations is %d; it must be at least 1", s.Iterations)
	case !(s.Tolerance >= 0 && s.Tolerance <= 1):
		return fmt.Errorf("tolerance is %g; it must be from 0 to 1", s.Tolerance)
	case !(s.Shrinkage >= 0 && s.Shrinkage <= 1e12):
		return fmt.Errorf("shrinkage is %g; it must be from 0 to 1e12", s.Shrinkage)
	}
	return nil
}

// Options says what to fit.
type Options struct {
	Search
	// Blocks give the emissions' shapes, as from emission.Spec.Block.
	Blocks []emission.Block
	// Labels names the values of Sequence.Labels. It is nil if there are none.
	Labels []string
	// Sizes are compared, if there are several, and the best is fitted.
	Sizes []Size
	// From, if set, takes the place of Blocks, Labels and Size.States: the fit continues from
	// it, labels index its distinct names, and its zeros stay. If it has one
	// component, Size.Components may ask for more.
	From *segment.Model

	// Cores does the work on the sample.
	Cores Cores
	// Step, if set, hears of each step on all the data. It may keep the Climb.
	Step func(stage string, c Climb)
	// Resume holds what Step last heard of each stage, in an unfinished fit of the
	// same data and options. The model comes out as if there had been no break.
	Resume map[string]Climb
}

// Validate refuses options that no data could make right.
func (o *Options) Validate() error {
	if len(o.Sizes) < 1 || len(o.Sizes) > MaxSizes {
		return fmt.Errorf("there are %d sizes to compare; there must be from 1 to %d", len(o.Sizes), MaxSizes)
	}
	for _, size := range o.Sizes {
		if err := o.check(size); err != nil {
			return err
		}
	}
	return o.Search.Validate()
}

func (o *Options) check(size Size) error {
	if size.Components < 1 || size.Components > segment.MaxComponents {
		return fmt.Errorf("there must be from 1 to %d components", segment.MaxComponents)
	}
	model := o.From
	switch {
	case model != nil && len(model.Components) == size.Components:
		_, err := segment.Compile(model)
		return err
	case model != nil && len(model.Components) > 1:
		return fmt.Errorf("a model of %d components cannot continue with %d", len(model.Components), size.Components)
	case model == nil:
		if len(size.States) != max(len(o.Labels), 1) {
			return errors.New("a size needs a number of states for each label or, without labels, one")
		}
		for _, n := range size.States {
			if n < 1 || n > segment.MaxStates || size.Hidden() > segment.MaxStates {
				return fmt.Errorf("there must be from 1 to %d hidden states, with at least one for each label", segment.MaxStates)
			}
		}
		model = o.uniform(size, emission.Select(o.Blocks, make([]int, size.Hidden())))
	}
	_, err := segment.Compile(copies(model, size.Components))
	return err
}

// owners returns the label of each hidden state.
func (s Size) owners() (labels []int) {
	for label, n := range s.States {
		for range n {
			labels = append(labels, label)
		}
	}
	return labels
}

// names returns the names of the hidden states.
func (o *Options) names(size Size) (names []string) {
	for k, label := range size.owners() {
		if o.Labels == nil {
			names = append(names, fmt.Sprint("s", k+1))
		} else {
			names = append(names, o.Labels[label])
		}
	}
	return names
}
