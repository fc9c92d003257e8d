package codec

import (
	"cmp"
	"context"
	"slices"
)

// Extent reads the ids of a table with a row for each observation. It returns the rows of the longest
// sequence, and the most rows in sequences that have begun and not yet ended at any one place.
func Extent(ctx context.Context, source Source, l *Layout) (longest, held int64, err error) {
	type span struct{ rows, first, end int64 }
	var spans []span
	var keys TextSet
	var at int64
	err = scanIDs(ctx, source, l.ID, keys.Code, func(code int32, rows int) {
		if int(code) == len(spans) {
			spans = append(spans, span{first: at})
		}
		at += int64(rows)
		spans[code].rows, spans[code].end = spans[code].rows+int64(rows), at
	})
	ending := slices.SortedFunc(slices.Values(spans), func(a, b span) int { return cmp.Compare(a.end, b.end) })
	var open int64
	for _, s := range spans {
		for open += s.rows; ending[0].end <= s.first; ending = ending[1:] {
			open -= ending[0].rows
		}
		longest, held = max(longest, s.rows), max(held, open)
	}
	return longest, held, err
}
