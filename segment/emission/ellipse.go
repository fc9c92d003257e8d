package emission

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

// ellipse is a factored covariance matrix. Its matrices have d×d entries if it is
// full, and otherwise only the d of the diagonal.
type ellipse struct {
	d                     int
	full                  bool
	covariance, precision []float64
	whiten                []float64 // L⁻¹, where covariance = LLᵀ
	logs                  []float64 // of the variances, unless full
	logDet                float64
}

func diagonalEllipse(variances []float64) *ellipse {
	d := len(variances)
	parts := rowsOf(make([]float64, 3*d), d)
	e := &ellipse{d: d, covariance: variances, precision: parts[0], whiten: parts[1], logs: parts[2]}
	for j, v := range variances {
		e.precision[j], e.whiten[j], e.logs[j] = 1/v, 1/math.Sqrt(v), math.Log(v)
		e.logDet += e.logs[j]
	}
	return e
}

// fullEllipse checks and factors a matrix. Its error reads on from a field's name.
func fullEllipse(rows [][]float64, d int) (*ellipse, error) {
	if err := length(len(rows), d, "column"); err != nil {
		return nil, err
	}
	for i, row := range rows {
		if err := (bounds{-anyVariance.high, anyVariance.high, "finite"}).row(row, d, "column"); err != nil {
			return nil, fmt.Errorf("[%d]%w", i, err)
		}
		if row[i] < anyVariance.low {
			return nil, fmt.Errorf("[%d][%d] is %g; it must be %s", i, i, row[i], anyVariance.text)
		}
	}
	e := &ellipse{d: d, full: true, covariance: make([]float64, d*d), precision: make([]float64, d*d)}
	for i, row := range rows {
		for j, x := range row {
			if math.Abs(x-rows[j][i]) > 1e-6*math.Sqrt(row[i]*rows[j][j]) {
				return nil, fmt.Errorf(" is not symmetric: [%d][%d] is %g and [%d][%d] is %g", i, j, x, j, i, rows[j][i])
			}
			e.covariance[i*d+j] = (x + rows[j][i]) / 2
		}
	}
	e.whiten = slices.Clone(e.covariance)
	var ok bool
	if e.logDet, ok = factor(e.whiten, d); !ok {
		return nil, errors.New(" is not positive definite; drop a column that the others determine, or add a little to the diagonal")
	}
	invert(e.precision, e.whiten, d)
	return e, nil
}

// entry returns entry (i, j) of a matrix of e's shape.
func (e *ellipse) entry(matrix []float64, i, j int) float64 {
	switch {
	case e.full:
		return matrix[i*e.d+j]
	case i == j:
		return matrix[i]
	}
	return 0
}

// cell returns the row and column of index i in a matrix of e's shape.
func (e *ellipse) cell(i int) (row, column int) {
	if e.full {
		return i / e.d, i % e.d
	}
	return i, i
}

// row returns the part of row i of L⁻¹ that is not zero, and where it starts.
func (e *ellipse) row(i int) (first int, weights []float64) {
	if e.full {
		return 0, e.whiten[i*e.d:][:i+1]
	}
	return i, e.whiten[i : i+1]
}

// form returns the squared Mahalanobis distance from mean.
func (e *ellipse) form(mean []float64) (f kernel.Form) {
	for i := range e.d {
		first, weights := e.row(i)
		f.AddSquare(first, -dot(weights, mean[first:]), weights...)
	}
	return f
}

// draw sets x to a draw from N(0, covariance).
func (e *ellipse) draw(rng *rand.Rand, x []float64) {
	for i := range x {
		first, weights := e.row(i)
		x[i] = (rng.NormFloat64() - dot(weights[:i-first], x)) / weights[i-first]
	}
}

// divergence returns KL(N(shift, other) ‖ N(0, e)). A nil shift is zero.
func (e *ellipse) divergence(other *ellipse, shift []float64) float64 {
	total := e.logDet - other.logDet - float64(e.d)
	for at, p := range e.precision {
		i, j := e.cell(at)
		if total += p * other.entry(other.covariance, i, j); shift != nil {
			total += p * shift[i] * shift[j]
		}
	}
	return total / 2
}
