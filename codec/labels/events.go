package labels

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/csv"
)

// ReadEvents reads a BIDS events.tsv file. An event's label is its trial_type; a text of the form
// "Sleep stage 2" becomes that stage's name, as in a hypnogram. An event without an onset or
// a duration covers nothing.
func ReadEvents(r io.ReaderAt, size int64, options Options) (*Track, error) {
	names := []string{"onset", "duration", "trial_type"}
	table, err := csv.Open(r, size, codec.OpenOptions{Numbers: names[:2], Texts: names[2:]})
	if err != nil {
		return nil, err
	}
	columns := make([]int, len(names))
	for i, name := range names {
		if columns[i], err = codec.Find(table.Columns(), name); err != nil {
			return nil, err
		}
	}
	t, event := newTrack(options, true), 0
	err = codec.Each(table, columns, func(batch *codec.Batch) error {
		for row := range batch.Rows {
			event++
			onset := table.Columns()[columns[0]].Number(&batch.Vectors[0], row)
			duration := table.Columns()[columns[1]].Number(&batch.Vectors[1], row)
			label := batch.Vectors[2].Text(row)
			if math.IsNaN(onset) || math.IsNaN(duration) || label == "" {
				continue
			}
			if !(duration >= 0 && math.Abs(onset)+duration < maxCoordinate) {
				return fmt.Errorf("event %d has onset %g and duration %g; both are seconds, and a duration is not negative", event, onset, duration)
			}
			// A bare "R" or "W" may be a hand or a word.
			if name, ok := Stage(label); ok && strings.ContainsAny(label, " _") {
				label = name
			}
			if err := t.add("", onset, onset+duration, label); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t.finish()
}
