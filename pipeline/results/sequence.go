package results

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
)

// A Key identifies a sequence: Source is the input that has its first row.
type Key struct {
	Source string `json:"source"`
	ID     string `json:"sequence_id"`
}

// A Sequence says where the observations of a sequence lie.
type Sequence struct {
	Key
	// Anonymous says that there is no id column, so the ID comes from the file's name.
	Anonymous bool
	Length    int
	// Order is the column of the positions. Without one, its name is empty.
	Order codec.Column
	// Step is the usual distance between two values of At. It is 0 if there is only one.
	Step float64
	// Gaps lists the observations that follow a gap.
	Gaps []int

	positions *codec.Positions
	tick      float64 // of a date or timestamp, in seconds; else 0
	recorded  float64 // the seconds in a unit of position, if the table says so
	row       float64 // Run.RowSeconds
}

func newSequence(q *codec.Sequence, source codec.Source, order codec.Column, rowSeconds float64) *Sequence {
	s := &Sequence{
		Key: Key{source.Name, q.ID}, Anonymous: q.Anonymous, Length: q.Length, Order: order,
		Step: q.Positions.Step(), Gaps: q.Positions.Gaps(), positions: &q.Positions, row: rowSeconds,
	}
	switch seconds := source.Table.Metadata()[schemas.StepSecondsKey]; {
	case order.Type == codec.Timestamp:
		s.tick = order.Unit.Seconds()
	case order.Type == codec.Date:
		s.tick = (24 * time.Hour).Seconds()
	case seconds != "" && (order.Name == "" || order.Name == schemas.OrderColumn):
		s.recorded, _ = strconv.ParseFloat(seconds, 64)
	}
	s.Step *= cmp.Or(s.tick, 1)
	return s
}

// Timed reports whether the positions are dates or timestamps.
func (s *Sequence) Timed() bool { return s.tick > 0 }

// At returns the position of observation t or, if Timed, its seconds since the first.
func (s *Sequence) At(t int) float64 {
	if s.Timed() {
		return float64(s.positions.Int(t)-s.positions.Int(0)) * s.tick
	}
	return s.positions.Float(t)
}

// Clock returns the seconds in one unit of At, and those that one row lasts. Either is 0 if it is not known.
// A given epoch length, if not 0, comes before the table's own, and that before the model's.
func (s *Sequence) Clock(given float64) (unit, row float64) {
	step := cmp.Or(s.Step, 1)
	switch {
	case s.Timed():
		return 1, cmp.Or(given, s.Step, s.row)
	case given == 0 && s.recorded > 0:
		return s.recorded, s.recorded
	}
	row = cmp.Or(given, s.row)
	if math.Abs(row/step-1) < 1e-6 { // The positions are seconds, and their steps carry rounding errors.
		return 1, row
	}
	return row / step, row
}

// RowSeconds returns how long a row lasts by the model's recipe, or 0 if it has none.
func (r *Run) RowSeconds() float64 {
	switch recipe := r.Model.Recipe; {
	case recipe != nil && !recipe.Raw:
		return recipe.EpochSeconds
	case recipe != nil && recipe.SampleRate > 0:
		return 1 / recipe.SampleRate
	}
	return 0
}
