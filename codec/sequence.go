package codec

import (
	"errors"
	"fmt"
	"math/bits"
	"sync"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// NoLabel is the label of an observation whose label is null.
const NoLabel = segment.Unlabelled

// A Sequence is the observations of one id, in order.
type Sequence struct {
	emission.Sequence
	*Entry
	// Number is the place of Entry in the index.
	Number int
	// Labels has an index into Request.LabelNames, or NoLabel, for each observation.
	Labels    []uint16
	Positions Positions
	// Ranks gives the place in the sequence of each observation as the table has them.
	// It is nil if they were in order.
	Ranks []int32
	// Invalid says why the rows form no usable sequence. Then only Length and Entry hold.
	Invalid error

	class int
}

// ObservationBytes returns the memory that one observation of these inputs takes in a Sequence.
func ObservationBytes(inputs []emission.Input) (size int64) {
	const number, symbol = 8, 2
	for _, input := range inputs {
		if input.Alphabet == nil {
			size += number
		} else {
			size += symbol
		}
	}
	return size
}

func (q *Sequence) fail(format string, args ...any) {
	if q.Invalid == nil {
		q.Invalid = fmt.Errorf(format, args...)
	}
}

var errEmpty = errors.New("the sequence has no observations")

// finish orders the gathered observations.
func (q *Sequence) finish(l *Layout) {
	switch {
	case q.Invalid != nil:
		return
	case q.Length == 0:
		q.Invalid = errEmpty
		return
	case l.Order.Name == "":
		q.Positions.pieces, q.Positions.n = append(q.Positions.pieces, piece{step: 1}), q.Length
	}
	if !q.Positions.unsorted {
		return
	}
	var repeat int
	if q.Ranks, repeat = q.Positions.sort(); repeat > 0 {
		fix := "name the columns that tell them apart with --id"
		if l.records {
			fix = "give each record a name of its own"
		}
		q.fail("two observations have %s %s; if they are of different sequences, %s", l.Order.Name, q.Positions.format(l.Order, repeat), fix)
		return
	}
	var numbers []float64
	var symbols []uint16
	for _, series := range q.Columns {
		numbers, symbols = permute(series.Numbers, q.Ranks, numbers), permute(series.Symbols, q.Ranks, symbols)
	}
	permute(q.Labels, q.Ranks, symbols)
}

// permute moves each value to its rank, by way of a buffer that it returns.
func permute[T any](values []T, ranks []int32, buffer []T) []T {
	buffer = append(buffer[:0], values...)
	for i, value := range buffer {
		values[ranks[i]] = value
	}
	return buffer
}

// A shelf keeps recycled sequences by size, so that a short one never holds a long one's memory.
type shelf struct {
	sync.Mutex
	classes [22][]*Sequence
}

var shelves = sync.Pool{New: func() any { return new(shelf) }}

// take returns an empty sequence with room for n observations.
func (s *shelf) take(r *Request, n int) *Sequence {
	class := min(bits.Len(uint(n)), len(s.classes)-1)
	s.Lock()
	var q *Sequence
	if last := len(s.classes[class]) - 1; last >= 0 {
		q, s.classes[class][last] = s.classes[class][last], nil
		s.classes[class] = s.classes[class][:last]
	}
	s.Unlock()
	if q == nil {
		q = &Sequence{class: class}
	}
	q.Length, q.Ranks, q.Invalid = 0, nil, nil
	q.Columns, _ = Extend(q.Columns[:0], len(r.Inputs))
	for i, input := range r.Inputs {
		c := &q.Columns[i]
		c.Numbers, c.Symbols = room(c.Numbers, n, input.Alphabet == nil), room(c.Symbols, n, input.Alphabet != nil)
	}
	q.Labels = room(q.Labels, n, r.Labels != "")
	return q
}

func room[T any](s []T, n int, needed bool) []T {
	switch {
	case !needed:
		return nil
	case cap(s) < n:
		return make([]T, 0, n)
	}
	return s[:0]
}

func (s *shelf) put(sequences []*Sequence) {
	s.Lock()
	defer s.Unlock()
	for _, q := range sequences {
		q.Entry = nil
		s.classes[q.class] = append(s.classes[q.class], q)
	}
}
