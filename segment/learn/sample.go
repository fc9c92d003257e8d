package learn

import (
	"cmp"
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

const (
	// labelWindows is how many windows with each label a sample keeps, however rare the label.
	labelWindows = 8
	// leastSteps is what a shorter window counts as, since it takes about as long to work on.
	leastSteps = 128
)

// Sample is some windows of the data, drawn evenly, and the data's size. Data of
// up to about half a million values is in it whole.
type Sample struct {
	Seed uint64
	// Share, if not 0, says that this is the sample of about that share of the
	// data, and will be merged into another. It then keeps fewer windows.
	Share        float64
	Sequences    int
	Observations int64
	Windows      []Window
	// Settled counts the windows, from the first, that are in order and own their memory.
	Settled int
}

// Window is a stretch of a sequence. Those of the lowest priority are kept.
type Window struct {
	Sequence
	From     int
	Priority uint64
	borrowed bool
}

// sampleSteps is the number of observations in a full sample.
func sampleSteps(seq Sequence) int { return max(1<<19/len(seq.Columns), 1<<15) }

// Add offers the data's next sequence, whose Index it ignores. The sequence must not change afterwards.
func (s *Sample) Add(seq Sequence) {
	width := sampleSteps(seq) / 128
	pieces := (seq.Length + width - 1) / width
	seq.Index = s.Sequences
	for i := range pieces {
		from, to := i*seq.Length/pieces, (i+1)*seq.Length/pieces
		priority := hash(hash(s.Seed, uint64(seq.Index)), uint64(i))
		s.Windows = append(s.Windows, Window{seq.slice(from, to), from, priority, true})
	}
	s.Sequences++
	s.Observations += int64(seq.Length)
	if len(s.Windows) > 2*s.Settled+256 {
		s.Settle()
	}
}

// Merge adds the sample, with another Seed, of the part of the data that follows.
func (s *Sample) Merge(next *Sample) {
	for _, w := range next.Windows {
		w.Index += s.Sequences
		s.Windows = append(s.Windows, w)
	}
	s.Sequences += next.Sequences
	s.Observations += next.Observations
	if len(s.Windows) > 2*s.Settled {
		s.Settle()
	}
}

// Settle drops the windows that are not needed, and lets go of the sequences given to Add.
func (s *Sample) Settle() {
	slices.SortStableFunc(s.Windows, func(a, b Window) int { return cmp.Compare(a.Priority, b.Priority) })
	// A part keeps twice its share, since the whole may want more of it than is its due.
	share := min(2*cmp.Or(s.Share, 1), 1)
	steps, kept, seen := 0, s.Windows[:0], map[uint16]int{}
	for _, w := range s.Windows {
		wanted := float64(steps) < share*float64(sampleSteps(w.Sequence))
		for label := range w.labelSet() {
			seen[label]++
			wanted = wanted || seen[label] <= labelWindows
		}
		if !wanted {
			continue
		}
		if w.borrowed {
			w.Sequence, w.borrowed = Sequence{Index: w.Index}.join(w.Sequence), false
		}
		kept, steps = append(kept, w), steps+max(w.Length, leastSteps)
	}
	clear(s.Windows[len(kept):])
	s.Windows, s.Settled = kept, len(kept)
}

// sequences returns the windows in the order of the data, with neighbours joined.
func (s *Sample) sequences() (all []Sequence) {
	s.Settle()
	end := 0
	for _, w := range slices.SortedFunc(slices.Values(s.Windows), func(a, b Window) int { return cmp.Or(a.Index-b.Index, a.From-b.From) }) {
		if len(all) == 0 || all[len(all)-1].Index != w.Index || w.From != end {
			all = append(all, Sequence{Index: w.Index})
		}
		all[len(all)-1], end = all[len(all)-1].join(w.Sequence), w.From+w.Length
	}
	return all
}

// Blank reports whether a column of numbers is missing throughout the sample.
func (s *Sample) Blank(column int) bool {
	return !slices.ContainsFunc(s.Windows, func(w Window) bool {
		values := w.Columns[column].Numbers
		return values == nil || slices.ContainsFunc(values, func(x float64) bool { return !math.IsNaN(x) })
	})
}

// slice returns steps [from, to), in the same memory.
func (s Sequence) slice(from, to int) Sequence {
	columns := make([]emission.Series, len(s.Columns))
	for j, c := range s.Columns {
		columns[j] = emission.Series{Numbers: part(c.Numbers, from, to), Symbols: part(c.Symbols, from, to)}
	}
	return Sequence{emission.Sequence{Length: to - from, Columns: columns}, part(s.Labels, from, to), s.Index}
}

func part[T any](values []T, from, to int) []T {
	if len(values) == 0 {
		return nil
	}
	return values[from:to]
}

// join appends a copy of more to s, which may be empty.
func (s Sequence) join(more Sequence) Sequence {
	if s.Columns == nil {
		s.Columns = make([]emission.Series, len(more.Columns))
	}
	for j, c := range more.Columns {
		s.Columns[j].Numbers = append(s.Columns[j].Numbers, c.Numbers...)
		s.Columns[j].Symbols = append(s.Columns[j].Symbols, c.Symbols...)
	}
	s.Length, s.Labels = s.Length+more.Length, append(s.Labels, more.Labels...)
	return s
}

// labelSet returns the labels that occur.
func (s Sequence) labelSet() map[uint16]bool {
	if s.Labels == nil {
		return nil
	}
	set, last := map[uint16]bool{}, uint16(segment.Unlabelled)
	for _, label := range s.Labels {
		if label != last && label != segment.Unlabelled {
			set[label], last = true, label
		}
	}
	return set
}
