package export

import (
	"bufio"
	"context"
	"math"
	"strconv"

	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/pipeline/usage"
)

const eventsHeader = "onset\tduration\ttrial_type\tconfidence"

// longPause is the time without signal, in seconds, that is left out of events by default: one scoring epoch.
const longPause = 30

// An eventTrack writes the rows of a BIDS events.tsv.
type eventTrack struct {
	*exporter
	w *bufio.Writer
	// start prepares w for a sequence, and returns what ends each of its rows.
	start func(*results.Sequence) (ending string, err error)

	ending    string
	unit, row float64 // in seconds
}

func (t *eventTrack) begin(q *results.Sequence) (minMissing int, err error) {
	if t.unit, t.row = q.Clock(t.Epoch); t.row == 0 {
		return 0, usage.Errorf("events are in seconds, but nothing says how long a row of %s lasts. Add --epoch SECONDS", q.Source)
	}
	t.ending, err = t.start(q)
	return int(min(math.Ceil(longPause/t.row), math.MaxInt32)), err
}

func (t *eventTrack) add(s segment) error {
	onset := s.first * t.unit
	end := min(s.last*t.unit+t.row, s.next*t.unit)
	line := append(appendRounded(t.w.AvailableBuffer(), onset, 1e9), '\t')
	line = append(appendRounded(line, end-onset, 1e9), '\t')
	line = append(appendText(line, t.run.States[s.state], '\t'), '\t')
	_, err := t.w.Write(append(appendRounded(line, s.confidence, 1e4), t.ending...))
	return err
}

// appendRounded writes x to the nearest 1/parts, without zeros at the end.
func appendRounded(line []byte, x, parts float64) []byte {
	return strconv.AppendFloat(line, math.Round(x*parts)/parts, 'f', -1, 64)
}

// writeEventTable writes all sequences as one table, with two more columns if there are several to tell apart.
func (e *exporter) writeEventTable(ctx context.Context, w *bufio.Writer) error {
	several := e.run.Status.Sequences > 1 || e.run.Status.Inputs > 1
	header := eventsHeader
	if several {
		header += "\tsource\tsequence_id"
	}
	if _, err := w.WriteString(header + "\n"); err != nil {
		return err
	}
	return e.writeTrack(ctx, &eventTrack{exporter: e, w: w, start: func(q *results.Sequence) (string, error) {
		if !several {
			return "\n", nil
		}
		ending := append(appendText([]byte{'\t'}, q.Source, '\t'), '\t')
		return string(appendText(ending, q.ID, '\t')) + "\n", nil
	}})
}
