package emission

import (
	"fmt"
	"math"

	"github.com/mixseg/mixseg/segment/kernel"
)

// SumTolerance is how far from 1 probabilities may sum. Published tables are rounded.
const SumTolerance = 0.011

// Simplex checks that p holds n probabilities that sum to 1 within SumTolerance,
// and returns a copy rescaled to sum to 1. Zeros stay zeros. Its error reads on
// from a field's name: fmt.Errorf("transition[%d]%w", i, err).
func Simplex(p []float64, n int) ([]float64, error) {
	if err := (bounds{0, 1 + SumTolerance, "a probability, from 0 to 1"}).row(p, n, ""); err != nil {
		return nil, err
	}
	total := 0.0
	for _, x := range p {
		total += x
	}
	if math.Abs(total-1) > SumTolerance+1e-12 {
		return nil, fmt.Errorf(" sums to %.6g; it must sum to 1", total)
	}
	scaled := make([]float64, n)
	for i, x := range p {
		scaled[i] = x / total
	}
	return scaled, nil
}

// bounds is the range of a parameter, and its description.
type bounds struct {
	low, high float64
	text      string
}

var (
	anyValue    = bounds{-MaxValue, MaxValue, "between -1e50 and 1e50"}
	anyVariance = bounds{1e-100, 1e110, "positive, from 1e-100 to 1e110"}
)

// length checks a list's length. Like the errors of row, its error reads on from a field's name.
func length(got, want int, each string) error {
	if got == want {
		return nil
	}
	if each != "" {
		each = ", one for each " + each
	}
	if got == 0 {
		return fmt.Errorf(" is missing or empty; it needs %d entries%s", want, each)
	}
	return fmt.Errorf(" has %d entries; it needs %d%s", got, want, each)
}

func (b bounds) row(values []float64, n int, each string) error {
	if err := length(len(values), n, each); err != nil {
		return err
	}
	for i, x := range values {
		if !(x >= b.low && x <= b.high) {
			return fmt.Errorf("[%d] is %g; it must be %s", i, x, b.text)
		}
	}
	return nil
}

// table checks a parameter that has a value for each state and column.
func (b bounds) table(field string, values [][]float64, states, columns int) error {
	return eachState(field, values, states, func(_ int, row []float64) error { return b.row(row, columns, "column") })
}

// eachState checks that a parameter has an entry for each state, and then each entry.
func eachState[T any](field string, values []T, states int, check func(k int, entry T) error) error {
	if err := length(len(values), states, "state"); err != nil {
		return fmt.Errorf("%s%w", field, err)
	}
	for k, entry := range values {
		if err := check(k, entry); err != nil {
			return fmt.Errorf("%s[%d]%w", field, k, err)
		}
	}
	return nil
}

// ValueError is an observation that its family cannot have produced.
type ValueError struct {
	Column   string
	Position int // counted in observations, from 0
	Value    float64
	Want     string
}

func (e *ValueError) Error() string {
	return fmt.Sprintf("column %q has %g at observation %d (counting from 0); it must be %s, or missing",
		e.Column, e.Value, e.Position, e.Want)
}

// checkNumbers refuses infinite and absurd values, and reports whether any is missing.
func checkNumbers(column string, values []float64) (missing bool, err error) {
	if kernel.Dot(values, values) < MaxValue*MaxValue {
		return false, nil
	}
	for t, x := range values {
		if math.Abs(x) > MaxValue {
			return false, &ValueError{column, t, x, "a finite number " + anyValue.text}
		}
	}
	return math.IsNaN(kernel.Sum(values)), nil
}
