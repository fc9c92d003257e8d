package emission

import (
	"math"

	"github.com/mixseg/mixseg/segment/kernel"
)

// vectorWindow holds a stretch of numeric columns, centred and less their offset,
// with 0 in place of each missing value.
type vectorWindow struct {
	law        *vectorLaw
	series     []Series
	incomplete []bool // by column, over the whole sequence
	shift      shift
	gaps

	n                     int
	x, residuals, scratch kernel.Planes
	filled                *vectorState // whose residuals those are
	form                  kernel.Form
}

// The rows of a window's scratch planes.
const (
	scratchRow = iota
	countRow
	weightRow
	lostRow // at a partial observation, ln det of the covariance less that of its observed part
	scratchRows
)

func newVectorWindow(l *vectorLaw) *vectorWindow {
	return &vectorWindow{law: l, incomplete: make([]bool, l.columns), gaps: gaps{holes: make([][]int32, l.columns)}}
}

func (w *vectorWindow) row(i int) []float64 { return w.scratch.Row(i, w.n) }

func (w *vectorWindow) reset(columns []Series) (err error) {
	w.series = columns
	for j, name := range w.law.block.Columns {
		if w.incomplete[j], err = checkNumbers(name, columns[j].Numbers); err != nil {
			return err
		}
	}
	return nil
}

func (w *vectorWindow) load(from, n int) {
	w.n = n
	grow(&w.x, len(w.series), n)
	grow(&w.scratch, scratchRows, n)
	for j, column := range w.series {
		centre, row := w.law.centre[j], w.x.Row(j, n)
		if w.shift.mean != nil {
			centre += w.shift.mean[j]
		}
		centred(row, column.Numbers[from:from+n], centre)
		if w.holes[j] = w.holes[j][:0]; w.incomplete[j] {
			w.holes[j] = clearMissing(row, w.holes[j])
		}
	}
	w.survey(n)
}

// centred sets dst = src − centre, where src has no padding.
func centred(dst, src []float64, centre float64) {
	whole := len(src) &^ (kernel.Pad - 1)
	kernel.Shift(dst[:whole], src[:whole], -centre)
	for t := whole; t < len(src); t++ {
		dst[t] = src[t] - centre
	}
}

// clearMissing sets each NaN to 0, and appends its index to holes.
func clearMissing(row []float64, holes []int32) []int32 {
	for t, x := range row {
		if math.IsNaN(x) {
			row[t], holes = 0, append(holes, int32(t))
		}
	}
	return holes
}

// fill sets the residuals to the observations less a state's mean. A missing value
// gets its expectation given the rest of its observation: the distance of the
// whole vector is then that of the observed part under its own marginal.
// weights, which may be nil, say which observations matter.
func (w *vectorWindow) fill(s *vectorState, weights []float64) {
	grow(&w.residuals, s.d, w.n)
	w.filled = s
	for j, mean := range s.mean {
		row := w.residuals.Row(j, w.n)
		kernel.Shift(row, w.x.Row(j, w.n), -mean)
		for _, t := range w.holes[j] {
			row[t] = 0
		}
	}
	if len(w.partial) > 0 {
		w.impute(w.residuals, s.ellipse, w.row(lostRow), weights)
	}
}

// distance sets dst to base + scale·q, where q is each observation's squared
// Mahalanobis distance from a state.
func (w *vectorWindow) distance(s *vectorState, dst []float64, base, scale float64) {
	x := w.x
	if w.form = s.fromMean; len(w.partial) > 0 {
		if w.filled != s {
			w.fill(s, nil)
		}
		x, w.form = w.residuals, s.fromZero
	}
	w.form.Base, w.form.Scale = base+scale*w.shift.doubt(s.ellipse), scale
	kernel.SumSquares(dst, x, &w.form)
}
