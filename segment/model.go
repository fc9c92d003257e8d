package segment

import (
	"errors"
	"fmt"

	"github.com/mixseg/mixseg/segment/emission"
)

// The limits on a model and a sequence.
const (
	MaxStates     = emission.MaxStates
	MaxComponents = emission.MaxComponents
	// MaxModelSize bounds states times components.
	MaxModelSize = 8192
	MaxLength    = 1<<31 - 1
)

// Model is a mixture of hidden Markov models over one set of states.
type Model struct {
	// States names the hidden states. Those that share a name are decoded apart
	// and reported as one.
	States     []string
	Components []Component
	// OffsetLimit, unless 0, bounds what the states of one name say about a sequence's
	// offsets: n observations of them count as n·OffsetLimit/(n+OffsetLimit). A
	// real recording also differs from the model in each state on its own, and
	// hours of one state must not pass that off as the offset of all.
	OffsetLimit float64
}

// Component is one hidden Markov model of a mixture.
type Component struct {
	Name    string
	Weight  float64
	Initial []float64
	// Transition[j][k] is the probability of state k after state j.
	Transition [][]float64
	// Emissions are independent given the state. Every component has the same
	// families over the same columns.
	Emissions []emission.Block
}

// checkSize refuses a model that is empty or past the limits.
func (m *Model) checkSize() error {
	states, components := len(m.States), len(m.Components)
	switch {
	case states == 0:
		return errors.New("states is empty")
	case components == 0:
		return errors.New("components is empty")
	case states > MaxStates:
		return fmt.Errorf("states has %d names; the limit is %d", states, MaxStates)
	case components > MaxComponents:
		return fmt.Errorf("components has %d entries; the limit is %d", components, MaxComponents)
	case states*components > MaxModelSize:
		return fmt.Errorf("states times components is %d; the limit is %d", states*components, MaxModelSize)
	}
	return nil
}
