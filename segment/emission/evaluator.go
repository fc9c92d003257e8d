package emission

import (
	"fmt"

	"github.com/mixseg/mixseg/segment/kernel"
)

// span is the most steps that a caller should ask an Evaluator for at once.
const span = 4096

// Evaluator computes densities and statistics for one sequence at a time. It
// belongs to one goroutine, and allocates nothing once its buffers have grown.
// Calls may come in any order; consecutive ones on the same range of time share
// their preparation.
type Evaluator struct {
	// Variational makes the evaluator average over what UpdateOffset left unknown
	// about the offsets, rather than take them as exact. Learning needs it: then
	// the log-likelihood less OffsetPenalty is a lower bound on the likelihood with
	// the offsets integrated out, and each step of EM raises that bound.
	Variational bool

	model   *Compiled
	windows []window
	from, n int // the range that the windows hold
	part    kernel.Planes
	offset  []float64
}

// NewEvaluator returns an evaluator, which needs a Reset before use.
func (c *Compiled) NewEvaluator() *Evaluator {
	e := &Evaluator{model: c, offset: make([]float64, c.Offsets())}
	for _, l := range c.laws[0] {
		e.windows = append(e.windows, l.window())
	}
	rest := e.offset
	for _, o := range c.offsets {
		e.shift(o).start(rest[:o.d], &e.Variational)
		rest = rest[o.d:]
	}
	return e
}

// Reset turns to another sequence, and sets its offsets to zero. A value that no
// state could emit whatever its parameters, such as an infinite one or a negative
// count, gives a *ValueError.
func (e *Evaluator) Reset(seq Sequence) error {
	if err := checkShape(seq, e.model.inputs); err != nil {
		return err
	}
	e.SetOffset(nil)
	columns := seq.Columns
	for b, w := range e.windows {
		width := len(e.model.specs[b].Columns)
		if err := w.reset(columns[:width]); err != nil {
			return err
		}
		columns = columns[width:]
	}
	return nil
}

func checkShape(seq Sequence, inputs []Input) error {
	if len(seq.Columns) != len(inputs) {
		return fmt.Errorf("the sequence has %d columns and the model reads %d", len(seq.Columns), len(inputs))
	}
	for j, in := range inputs {
		n, kind := len(seq.Columns[j].Numbers), "numbers"
		if in.Alphabet != nil {
			n, kind = len(seq.Columns[j].Symbols), "symbols"
		}
		if n != seq.Length {
			return fmt.Errorf("column %q has %d %s in a sequence of length %d", in.Column, n, kind, seq.Length)
		}
	}
	return nil
}

func (e *Evaluator) load(from, n int) {
	if from != e.from || n != e.n {
		e.from, e.n = from, n
		for _, w := range e.windows {
			w.load(from, n)
		}
	}
}

// LogDensity sets value t of dst's row k to the logarithm of state k's density at
// observation from+t, for t below n. That may be -Inf, and is never NaN. It is
// exactly 0 for a missing observation. Rows past the states are left alone.
func (e *Evaluator) LogDensity(component, from, n int, dst kernel.Planes) {
	e.load(from, n)
	states := e.model.states
	for b, l := range e.model.laws[component] {
		if b == 0 {
			l.logDensity(e.windows[b], dst.Slice(0, states))
			continue
		}
		grow(&e.part, states, n)
		l.logDensity(e.windows[b], e.part)
		addPlanes(dst, e.part, n)
	}
}

// addPlanes adds the first n values of each row of src to dst.
func addPlanes(dst, src kernel.Planes, n int) {
	for k := range src.Rows() {
		kernel.AddScaled(dst.Row(k, n), 1, src.Row(k, n))
	}
}

// Accumulate adds observations [from, from+n) to a component's share of stats,
// which come from NewStatistics. Value t of gamma's row k is the weight of
// observation from+t in state k: its posterior times the component's, or a label.
func (e *Evaluator) Accumulate(component, from, n int, gamma kernel.Planes, stats []float64) {
	e.load(from, n)
	for b, l := range e.model.laws[component] {
		l.accumulate(e.windows[b], gamma, stats[e.model.starts[component][b]:][:l.size()])
	}
}
