// Package labels reads EDF+ hypnograms, BIDS events.tsv and BED files, and adds their labels to a table.
package labels

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/mixseg/mixseg/codec"
)

// Limits on a label file.
const (
	MaxIntervals = 20_000_000
	// MaxNames is above the states that a model can have. More distinct names are identifiers, not labels.
	MaxNames = 64
)

// Options say which intervals count, and what they are called.
type Options struct {
	// Only, if not empty, lists the labels to keep.
	Only []string `json:"only,omitempty"`
	// As, if not empty, replaces the label of every interval that is kept.
	As string `json:"as,omitempty"`
	// Background is the label of what no interval covers. Empty means null, or "background" for BED.
	Background string `json:"background,omitempty"`
}

// A Track is labelled intervals of time in one recording, or of positions in named sequences.
type Track struct {
	options Options
	names   codec.Dictionary
	// intervals are sorted and don't overlap. Those of a recording have the key "" and are in seconds.
	intervals map[string][]interval
	timed     bool
	count     int
}

type interval struct {
	from, to float64
	code     int32 // index in names, or unknown
}

// unknown is the code of a null label.
const unknown = -1

func newTrack(options Options, timed bool) *Track {
	return &Track{options: options, timed: timed, intervals: map[string][]interval{}}
}

// add records an interval. An empty label marks it as unscored.
func (t *Track) add(id string, from, to float64, label string) error {
	if from == to || label != "" && len(t.options.Only) > 0 && !slices.Contains(t.options.Only, label) {
		return nil
	}
	if t.count++; t.count > MaxIntervals {
		return fmt.Errorf("it has more than the limit of %d intervals", MaxIntervals)
	}
	if label != "" {
		label = cmp.Or(t.options.As, label)
	}
	code := t.code(label)
	if len(t.names.Values) > MaxNames {
		return fmt.Errorf("it has more than %d different names, such as %.40q and %.40q; give all its intervals one label "+
			"with --label-as NAME, or choose some with --only-labels", MaxNames, t.names.Values[0], t.names.Values[1])
	}
	t.intervals[id] = append(t.intervals[id], interval{from, to, code})
	return nil
}

func (t *Track) code(label string) int32 {
	if label != "" && !slices.Contains(t.names.Values, label) {
		t.names.Values = append(t.names.Values, strings.Clone(label))
	}
	return int32(slices.Index(t.names.Values, label))
}

// finish sorts the intervals and merges those that overlap, which must have one label.
func (t *Track) finish() (*Track, error) {
	if len(t.names.Values) == 0 {
		return nil, fmt.Errorf("it has no labelled interval with a length%s", onlyNote(t.options))
	}
	// Times that were rounded as they were written may overlap by a hair.
	const slack = 0.01
	for id, all := range t.intervals {
		slices.SortStableFunc(all, func(a, b interval) int { return cmp.Compare(a.from, b.from) })
		merged := all[:1]
		for _, next := range all[1:] {
			switch last := &merged[len(merged)-1]; {
			case next.from <= last.to && next.code == last.code:
				last.to = max(last.to, next.to)
			case next.from < last.to-slack:
				return nil, fmt.Errorf("%s and %s overlap at %s, and a row takes one label; choose with --only-labels, "+
					"or give all one name with --label-as", t.quote(last.code), t.quote(next.code), t.place(id, next.from))
			default:
				last.to = min(last.to, next.from)
				merged = append(merged, next)
			}
		}
		t.intervals[id] = merged
	}
	t.code(t.options.Background)
	return t, nil
}

func onlyNote(options Options) string {
	if len(options.Only) == 0 {
		return ""
	}
	return fmt.Sprintf(" among --only-labels %q", options.Only)
}

func (t *Track) quote(code int32) string {
	if code == unknown {
		return "an unscored interval"
	}
	return fmt.Sprintf("%.40q", t.names.Values[code])
}

func (t *Track) place(id string, at float64) string {
	if t.timed {
		return fmt.Sprintf("%.3f s", at)
	}
	return fmt.Sprintf("%s:%.0f", id, at)
}

// find returns the interval that holds x or, failing that, the uncovered stretch that does.
func find(intervals []interval, x float64) (found interval, covered bool) {
	i := sort.Search(len(intervals), func(i int) bool { return intervals[i].to > x })
	if i < len(intervals) && intervals[i].from <= x {
		return intervals[i], true
	}
	found = interval{from: -maxCoordinate, to: maxCoordinate}
	if i > 0 {
		found.from = intervals[i-1].to
	}
	if i < len(intervals) {
		found.to = intervals[i].from
	}
	return found, false
}

// maxCoordinate bounds positions and times, so that whole numbers and their halves are exact.
const maxCoordinate = 1 << 51
