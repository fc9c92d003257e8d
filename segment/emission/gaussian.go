package emission

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Gaussian is a normal distribution over some columns. It has either Variance,
// for columns that are independent in each state, or Covariance.
type Gaussian struct {
	Columns    []string      `json:"columns"`
	Mean       [][]float64   `json:"mean"`                 // by state and column
	Variance   [][]float64   `json:"variance,omitempty"`   // by state and column
	Covariance [][][]float64 `json:"covariance,omitempty"` // a matrix for each state
	// OffsetCovariance, if given, adds to all of a sequence's observations one
	// offset, drawn from a normal distribution with this covariance.
	OffsetCovariance [][]float64 `json:"offset_covariance,omitempty"`
}

// offsetShare is the first guess at the offsets' variance, as a share of the column's.
const offsetShare = 0.05

// Family returns "gaussian".
func (*Gaussian) Family() string { return "gaussian" }

// Inputs returns the columns.
func (g *Gaussian) Inputs() []Input { return inputsLike(Input{}, g.Columns) }

// Describe gives each column's mean and standard deviation.
func (g *Gaussian) Describe(state int) []Summary {
	return summaries(g.Columns, func(j int) (float64, float64) {
		if g.Covariance != nil {
			return g.Mean[state][j], math.Sqrt(g.Covariance[state][j][j])
		}
		return g.Mean[state][j], math.Sqrt(g.Variance[state][j])
	})
}

// Select returns a block of the given states.
func (g *Gaussian) Select(states []int) Block {
	return &Gaussian{g.Columns, pick(g.Mean, states), pick(g.Variance, states), pick(g.Covariance, states), g.OffsetCovariance}
}

// normal gives the Gaussian part of any block that embeds one.
func (g *Gaussian) normal() *Gaussian { return g }

func (g *Gaussian) spec() Spec {
	return Spec{Family: g.Family(), Columns: g.Columns, Diagonal: g.Covariance == nil, Offsets: g.OffsetCovariance != nil}
}

func (*Gaussian) guess(s Spec, centre, variance []float64) (Block, error) {
	diagonal := func(scale float64) [][]float64 {
		rows := rowsOf(make([]float64, len(variance)*len(variance)), len(variance))
		for j, v := range variance {
			rows[j][j] = scale * v
		}
		return rows
	}
	g := &Gaussian{Columns: s.Columns, Mean: [][]float64{centre}, Variance: [][]float64{variance}}
	if !s.Diagonal && len(centre) > 1 {
		g.Variance, g.Covariance = nil, [][][]float64{diagonal(1)}
	}
	if s.Offsets {
		g.OffsetCovariance = diagonal(offsetShare)
	}
	return g, nil
}

func (g *Gaussian) compile(states int, first law) (law, error) {
	d := len(g.Columns)
	if err := anyValue.table("mean", g.Mean, states, d); err != nil {
		return nil, err
	}
	l := &vectorLaw{block: g, columns: d, states: make([]vectorState, states)}
	var err error
	switch {
	case (g.Variance == nil) == (g.Covariance == nil):
		err = errors.New("variance or covariance must be given, and not both")
	case g.Variance != nil:
		err = eachState("variance", g.Variance, states, func(k int, row []float64) error {
			if err := anyVariance.row(row, d, "column"); err != nil {
				return err
			}
			l.states[k].ellipse = diagonalEllipse(row)
			return nil
		})
	default:
		err = eachState("covariance", g.Covariance, states, func(k int, rows [][]float64) (err error) {
			l.states[k].ellipse, err = fullEllipse(rows, d)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	if other, ok := first.(*vectorLaw); ok {
		if !slices.EqualFunc(g.OffsetCovariance, other.block.OffsetCovariance, slices.Equal) {
			return nil, unlike("offset_covariance")
		}
		l.centre, l.offset = other.centre, other.offset
	} else if l.centre = nearestZero(g.Mean); g.OffsetCovariance != nil {
		if l.offset, err = fullEllipse(g.OffsetCovariance, d); err != nil {
			return nil, fmt.Errorf("offset_covariance%w", err)
		}
	}
	l.prepare()
	return l, nil
}

// nearestZero returns each column's entry of least magnitude. As a centre, it costs
// no state more precision than its own observations have.
func nearestZero(rows [][]float64) []float64 {
	nearest := slices.Clone(rows[0])
	for _, row := range rows {
		for j, x := range row {
			if math.Abs(x) < math.Abs(nearest[j]) {
				nearest[j] = x
			}
		}
	}
	return nearest
}
