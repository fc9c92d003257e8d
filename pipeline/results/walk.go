package results

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment/emission"
)

// pieceRows is the length above which a sequence is read in pieces, if its rows are in order.
var pieceRows = 1 << 20

// Walk visits the pieces of every sequence that has an alignment. There is a goroutine for each visitor, which gets
// whole sequences; a lone one gets them in order. A piece is valid during the call, and its Sequence until the last.
//
// Without an alignments table, Walk lays the segments over the inputs.
func (r *Run) Walk(ctx context.Context, query Query, visitors ...func(*Piece) error) error {
	if err := r.Need(schemas.Alignments, schemas.Segments); err != nil {
		return err
	}
	units := r.Units()
	if query.Only != nil {
		sources := slices.Collect(maps.Keys(query.Only))
		units = slices.DeleteFunc(units, func(u Unit) bool { return !slices.ContainsFunc(sources, u.Owns) })
	}
	var next, seen atomic.Int64
	var invalid atomic.Pointer[error]
	err := plan.Each(ctx, r.Batch.Place, len(visitors), func(ctx context.Context, v int) (err error) {
		w := &walker{Run: r, query: query, visit: visitors[v], seen: &seen, invalid: &invalid}
		err = w.prepare()
		for i := next.Add(1) - 1; i < int64(len(units)) && err == nil; i = next.Add(1) - 1 {
			w.unit = units[i]
			err = r.Sources(ctx, w.unit, func(sources []codec.Source) error { return w.walk(ctx, sources) })
		}
		return err
	})
	aligned := r.Status.Sequences - r.Status.Failed
	if err != nil || query.Only != nil || seen.Load() == aligned {
		return err
	}
	err = fmt.Errorf("the batch aligned %d sequences, but %d could be read back", aligned, seen.Load())
	if cause := invalid.Load(); cause != nil {
		err = fmt.Errorf("%w: %w", err, *cause)
	}
	return err
}

type walker struct {
	*Run
	unit    Unit
	query   Query
	visit   func(*Piece) error
	request codec.Request
	paths   int      // how many of the request's inputs are paths
	overlay *overlay // nil if there is an alignments table
	piece   Piece

	seen    *atomic.Int64          // sequences visited
	invalid *atomic.Pointer[error] // why one was not, unless the batch lists it as failed
}

func (w *walker) prepare() error {
	w.request = codec.Request{ID: w.Options.ID, Order: w.Options.Order, Labels: w.query.Truth, LabelNames: w.query.Labels}
	if !w.Has(schemas.Alignments) {
		w.request.Inputs, w.overlay = w.Model.Mixture.Inputs(), &overlay{}
		return nil
	}
	states, err := emission.NewAlphabet(w.States, nil)
	for i, path := range w.Paths() {
		if i == 0 || w.query.Kept {
			w.request.Inputs = append(w.request.Inputs, emission.Input{Column: w.Options.Prefix + path.Column, Alphabet: states})
		}
	}
	if w.paths = len(w.request.Inputs); w.query.Confidence {
		w.request.Inputs = append(w.request.Inputs, emission.Input{Column: w.Options.Prefix + schemas.ConfidenceColumn})
	}
	if w.query.Observations {
		w.request.Inputs = append(w.request.Inputs, w.Model.Mixture.Inputs()...)
	}
	return err
}

func (w *walker) walk(ctx context.Context, sources []codec.Source) error {
	if w.overlay != nil {
		if err := w.overlay.load(ctx, w.Run, w.unit); err != nil {
			return err
		}
	}
	all, err := codec.NewSequences(ctx, sources, w.request)
	if err != nil {
		return fmt.Errorf("%s: %w", w.unit.Name(), err)
	}
	defer all.Close()
	for i := range all.Entries {
		e := &all.Entries[i]
		key := Key{sources[e.Source].Name, e.ID}
		e.Skip = e.Null || !w.unit.Owns(key.Source) || !w.query.picks(key)
	}
	long, err := w.orderLong(ctx, sources, all)
	if err != nil {
		return err
	}

	current := -1
	all.SpillRows, all.Spill = pieceRows, func(q *codec.Sequence) error {
		if q.Number != current {
			whole := q
			if q.InOrder {
				whole = long[q.Number]
			}
			current, w.piece.End = q.Number, 0
			w.piece.Sequence = newSequence(whole, sources[q.Source], all.Layouts[q.Source].Order, w.RowSeconds())
		}
		return w.give(q)
	}
	for all.Peek() != nil {
		q, err := all.Next()
		if err != nil {
			return fmt.Errorf("%s: %w", w.unit.Name(), err)
		}
		if q.Invalid != nil {
			w.noteInvalid(Key{sources[q.Source].Name, q.ID}, q.Invalid)
		} else if err := all.Spill(q); err != nil {
			return err
		}
		all.Recycle(q)
	}
	return nil
}

func (w *walker) noteInvalid(key Key, cause error) {
	listed := func(f schemas.SequenceFailure) bool { return key == Key{f.Source, f.SequenceID} }
	if w.invalid.Load() == nil && !slices.ContainsFunc(w.Status.Failures, listed) {
		w.invalid.Store(new(fmt.Errorf("in %q of %s, %w", key.ID, key.Source, cause)))
	}
}

// orderLong reads the positions of the long sequences ahead, and marks those that can then be read in pieces.
func (w *walker) orderLong(ctx context.Context, sources []codec.Source, all *codec.Sequences) (map[int]*codec.Sequence, error) {
	isLong := func(e codec.Entry) bool { return !e.Skip && e.Rows > int64(pieceRows) }
	if !slices.ContainsFunc(all.Entries, isLong) || all.Layouts[0].Lists {
		return nil, nil
	}
	ahead, err := codec.NewSequences(ctx, sources, codec.Request{ID: w.request.ID, Order: w.request.Order})
	if err != nil {
		return nil, err
	}
	defer ahead.Close()
	for i := range ahead.Entries {
		ahead.Entries[i].Skip = !isLong(all.Entries[i])
	}
	long := map[int]*codec.Sequence{}
	for ahead.Peek() != nil {
		q, err := ahead.Next()
		if err != nil {
			return nil, err
		}
		if q.Invalid == nil && q.Ranks == nil {
			long[q.Number], all.Entries[q.Number].InOrder = q, true
		}
	}
	return long, nil
}

// give visits the observations that q has gained since the last piece, unless its sequence failed.
func (w *walker) give(q *codec.Sequence) error {
	p := &w.piece
	if p.Start, p.End = p.End, q.Length; p.Start == p.End {
		return nil
	}
	if p.Truth, p.Observations = q.Labels, q.Columns[w.paths:]; w.overlay != nil {
		if aligned, err := w.overlay.fill(p); !aligned {
			return err
		}
	} else {
		p.Paths = p.Paths[:0]
		for _, path := range q.Columns[:w.paths] {
			if int(slices.Max(path.Symbols)) >= len(w.States) { // a null
				return nil
			}
			p.Paths = append(p.Paths, path.Symbols)
		}
		if w.query.Confidence {
			p.Confidence, p.Observations = p.Observations[0].Numbers, p.Observations[1:]
		}
	}
	if p.End == p.Length {
		w.seen.Add(1)
	}
	return w.visit(p)
}
