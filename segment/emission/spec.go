package emission

import (
	"fmt"
	"slices"
)

// Spec is the shape of a block, without its parameters.
type Spec struct {
	Family string
	// Columns has one name for a categorical block, and any number for the others.
	Columns []string
	// Diagonal asks a Gaussian or Student-t block for variances, not covariances.
	Diagonal bool
	// Offsets gives a Gaussian or Student-t block an offset for each sequence.
	Offsets bool
	// Context is the number of earlier symbols that a categorical block depends on,
	// or the order of an autoregressive one (for which 0 means DefaultOrder).
	Context int
	// Symbols and Missing are a categorical block's.
	Symbols, Missing []string
}

// DefaultOrder is the order of an autoregression whose Spec gives none.
const DefaultOrder = 4

// SpecOf returns a block's shape.
func SpecOf(b Block) Spec { return b.spec() }

// Block returns a one-state block of this shape with arbitrary parameters: enough
// for Inputs and NewPrior. Diagonal, Symbols and Missing are ignored by the
// families that have no use for them; Offsets and Context are refused.
func (s Spec) Block() (Block, error) {
	family, err := New(s.Family)
	if err != nil {
		return nil, err
	}
	if err := s.checkColumns(); err != nil {
		return nil, err
	}
	ones := slices.Repeat([]float64{1}, len(s.Columns))
	b, err := family.guess(s, ones, ones)
	switch {
	case err != nil:
		return nil, err
	case s.Offsets && !b.spec().Offsets:
		return nil, fmt.Errorf("the %s family has no offsets; gaussian and student_t do", s.Family)
	case s.Context != 0 && b.spec().Context == 0:
		return nil, fmt.Errorf("the %s family has no context; categorical and autoregressive do", s.Family)
	}
	_, err = b.compile(1, nil)
	return b, err
}

func (s Spec) checkColumns() error {
	if n := len(s.Columns); n < 1 || n > MaxColumns {
		return fmt.Errorf("columns has %d entries; a block needs from 1 to %d", n, MaxColumns)
	}
	return nil
}

// like checks that s can read the same prepared observations as first.
func (s Spec) like(first Spec) error {
	switch {
	case s.Family != first.Family:
		return unlike("family")
	case !slices.Equal(s.Columns, first.Columns):
		return unlike("columns")
	case !slices.Equal(s.Symbols, first.Symbols):
		return unlike("symbols")
	case !slices.Equal(s.Missing, first.Missing):
		return unlike("missing")
	case s.Context != first.Context && s.Symbols != nil:
		return unlike("context")
	case s.Context != first.Context:
		return unlike("order")
	case s.Offsets != first.Offsets:
		return unlike("offset_covariance")
	}
	return nil
}

func unlike(field string) error {
	return fmt.Errorf("%s differs from the first component's; it must be the same in all of them", field)
}

// oneState returns a parameter with the same value for each column of one state.
func oneState(s Spec, value float64) [][]float64 {
	return [][]float64{slices.Repeat([]float64{value}, len(s.Columns))}
}
