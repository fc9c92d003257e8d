package results

import (
	"slices"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/segment/emission"
)

// A Query says what to read of each sequence, beside its state column.
type Query struct {
	// Kept asks for all of Run.Paths, and Observations for the model's columns.
	Kept, Confidence, Observations bool
	// Truth, unless empty, names a column whose values are among Labels.
	Truth  string
	Labels []string
	// Only, unless nil, picks the sequences: by source, then by id. A source with nil ids has all of its own picked.
	Only map[string][]string
}

func (q Query) picks(key Key) bool {
	ids, ok := q.Only[key.Source]
	return q.Only == nil || ok && (ids == nil || slices.Contains(ids, key.ID))
}

// A Piece is the observations of a sequence from Start up to End. A chromosome comes in many, in order.
type Piece struct {
	*Sequence
	Start, End int
	// Paths are in the order of Run.Paths, and Observations in that of the model's inputs.
	Paths        [][]uint16
	Confidence   []float64
	Observations []emission.Series
	// Truth holds indexes into Query.Labels, or codec.NoLabel.
	Truth []uint16
}

// Runs calls visit with each stretch of the piece in which values stay the same and there is no gap.
// Its bounds index the piece's slices.
func (p *Piece) Runs(values []uint16, visit func(from, to int, afterGap bool)) {
	gap, _ := slices.BinarySearch(p.Gaps, p.Start)
	for from := 0; from < len(values); {
		afterGap, limit := gap < len(p.Gaps) && p.Gaps[gap] == p.Start+from, len(values)
		if afterGap {
			gap++
		}
		if gap < len(p.Gaps) {
			limit = min(limit, p.Gaps[gap]-p.Start)
		}
		to := from + codec.RunLength(values[from:limit])
		visit(from, to, afterGap)
		from = to
	}
}
