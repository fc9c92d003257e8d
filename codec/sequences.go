package codec

import (
	"context"
	"fmt"
	"io"

	"github.com/mixseg/mixseg/segment"
)

// Sequences gathers the rows of some sources into sequences. It holds only those that have begun
// and are not yet returned: one at a time, when each sequence's rows are together.
type Sequences struct {
	Index
	// Layouts has one for each source. They agree in shape and in their Positions.
	Layouts []*Layout
	// Spill is handed an InOrder sequence whenever that has gained SpillRows observations, which are then dropped
	// from its Columns and Labels. Next returns it with the rest.
	Spill     func(*Sequence) error
	SpillRows int

	ctx     context.Context
	request Request
	sources []Source
	shelf   *shelf
	open    []*Sequence // by entry
	next    int         // the entry to return

	source  int // the one being read
	scanner Scanner
	gather  gatherer
	batch   *Batch
	used    int   // rows of batch
	row     int64 // of all sources
	run     int
	runUsed int
}

// NewSequences indexes the sources' ids. A sequence runs across all the sources that have its id.
func NewSequences(ctx context.Context, sources []Source, request Request) (*Sequences, error) {
	s := &Sequences{ctx: ctx, request: request, sources: sources, source: -1, batch: &Batch{}}
	for i, source := range sources {
		l, err := request.Layout(source)
		if err == nil {
			s.Layouts = append(s.Layouts, l)
			err = s.add(ctx, source, l)
		}
		if err == nil && !s.fits(i) {
			err = errLayouts
		}
		if err != nil {
			return nil, s.locate(i, err)
		}
	}
	s.open, s.shelf = make([]*Sequence, len(s.Entries)), shelves.Get().(*shelf)
	return s, nil
}

func (s *Sequences) fits(source int) bool {
	a, b := s.Layouts[0], s.Layouts[source]
	return a.Lists == b.Lists && a.Positions() == b.Positions() && (a.Order.Name == "") == (b.Order.Name == "")
}

// locate says which source is at fault, where there are several.
func (s *Sequences) locate(source int, err error) error {
	if len(s.sources) == 1 {
		return err
	}
	return fmt.Errorf("%s: %w", s.sources[source].Name, err)
}

// Peek returns the entry of the sequence that Next would return, or nil after the last.
func (s *Sequences) Peek() *Entry {
	for ; s.next < len(s.Entries); s.next++ {
		if !s.Entries[s.next].Skip {
			return &s.Entries[s.next]
		}
	}
	return nil
}

// Next returns the next sequence in the order of their first rows, or io.EOF after the last.
// The sequence is the caller's to keep.
func (s *Sequences) Next() (*Sequence, error) {
	entry := s.Peek()
	if entry == nil {
		return nil, io.EOF
	}
	for spilled := 0; entry.Rows > 0 && s.row < entry.End; {
		if s.used == s.batch.Rows {
			if err := s.read(); err != nil {
				return nil, s.locate(s.source, err)
			}
		}
		s.gatherRun()
		if q := s.open[s.next]; entry.InOrder && q != nil && q.Invalid == nil && q.Length-spilled >= s.SpillRows {
			if err := s.Spill(q); err != nil {
				return nil, err
			}
			spilled, q.Labels = q.Length, q.Labels[:0]
			for i, c := range q.Columns {
				q.Columns[i].Numbers, q.Columns[i].Symbols = c.Numbers[:0], c.Symbols[:0]
			}
		}
	}
	q := s.sequence(s.next, 0)
	s.open[s.next], s.next = nil, s.next+1
	q.finish(s.Layouts[q.Source])
	return q, nil
}

// read moves to the next batch, which the index has promised.
func (s *Sequences) read() (err error) {
	for s.source < 0 || s.row == s.Ends[s.source] {
		s.closeScanner()
		s.source++
	}
	if l := s.Layouts[s.source]; s.scanner == nil {
		scanner, err := l.table.Scan(l.Scanned)
		if err != nil {
			return err
		}
		s.scanner = scanner
		s.gather.start(&s.request, l)
	}
	batch, err := s.scanner.Next()
	if err == io.EOF || err == nil && s.row+int64(batch.Rows) > s.Ends[s.source] { //nolint:errorlint // See Each.
		err = ErrChanged
	}
	if err != nil {
		return err
	}
	s.batch, s.used = batch, 0
	s.gather.load(batch)
	return s.ctx.Err()
}

// gatherRun takes what the batch has of the current run.
func (s *Sequences) gatherRun() {
	run := s.Runs[s.run]
	entry, from := &s.Entries[run.Entry], s.used
	n := min(int(run.Rows)-s.runUsed, s.batch.Rows-from)
	switch {
	case entry.Skip:
	case s.gather.layout.Lists:
		for row := from; row < from+n; row++ {
			s.gather.addRow(s.sequence(int(run.Entry), s.gather.rowLength(row)), row)
		}
	default:
		s.gather.addRows(s.sequence(int(run.Entry), entry.Rows), from, from+n)
	}
	if s.used, s.row, s.runUsed = from+n, s.row+int64(n), s.runUsed+n; s.runUsed == int(run.Rows) {
		s.run, s.runUsed = s.run+1, 0
	}
}

// sequence returns an entry's sequence, beginning it with room for length observations if need be.
func (s *Sequences) sequence(number int, length int64) *Sequence {
	if q := s.open[number]; q != nil {
		return q
	}
	var invalid error
	entry := &s.Entries[number]
	l := s.Layouts[entry.Source]
	switch {
	case entry.Null:
		invalid = fmt.Errorf("the id is null in %d of the rows; fill it in or remove them", entry.Rows)
	case length > segment.MaxLength:
		invalid = fmt.Errorf("the sequence has %d observations, and the limit is %d", length, segment.MaxLength)
	case l.Lists && entry.Rows > 1:
		invalid = fmt.Errorf("%d rows have this id, but each row of this table is a whole sequence; "+
			"name the columns that tell them apart with --id", entry.Rows)
	}
	if invalid != nil {
		length = 0
	} else if entry.InOrder {
		length = min(length, int64(s.SpillRows))
	}
	q := s.shelf.take(&s.request, int(length))
	q.Entry, q.Number, q.Invalid, s.open[number] = entry, number, invalid, q
	q.Positions.reset(l.Order.Type.IsFloat(), int(length))
	return q
}

// Recycle gives sequences back for reuse. Any goroutine may call it, until Close.
func (s *Sequences) Recycle(sequences ...*Sequence) { s.shelf.put(sequences) }

func (s *Sequences) closeScanner() {
	if s.scanner != nil {
		s.scanner.Close()
		s.scanner = nil
	}
}

// Close releases the buffers.
func (s *Sequences) Close() {
	if s.closeScanner(); s.shelf != nil {
		shelves.Put(s.shelf)
		s.shelf = nil
	}
}
