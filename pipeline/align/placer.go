package align

import "github.com/mixseg/mixseg/codec"

// A placer puts alignments back in the input's row order. It is given the sequences in the order
// of their first rows, and holds those whose rows are not together until their last is written.
type placer struct {
	index *codec.Index
	write func(rows *alignmentRows, first int64) error

	held    []heldRows // by entry
	run     int        // the first that is not yet written
	row     int64      // its first row
	pending alignmentRows
}

// heldRows are a sequence's rows, from the next one to be written.
type heldRows struct {
	rows *alignmentRows
	next int
}

// isBlock reports whether some sequences' rows follow one another with no others among them.
func isBlock(sequences []*codec.Sequence) bool {
	row := sequences[0].First
	for _, q := range sequences {
		if q.First != row || q.End != row+q.Rows {
			return false
		}
		row = q.End
	}
	return true
}

// hold takes over the rows of some sequences.
func (p *placer) hold(a *Aligner, sequences []*codec.Sequence, rows *alignmentRows) {
	if p.held == nil {
		p.held = make([]heldRows, len(p.index.Entries))
		p.pending.start(a, rows.lists)
	}
	next := 0
	for _, q := range sequences {
		p.held[q.Number] = heldRows{rows, next}
		next += int(q.Rows)
	}
}

// advance writes held rows up to the first row of a sequence after the given one. Earlier
// sequences that are not held were skipped, or written as a block.
func (p *placer) advance(last int) error {
	for ; p.run < len(p.index.Runs); p.run++ {
		run := p.index.Runs[p.run]
		if int(run.Entry) > last && !p.index.Entries[run.Entry].Skip {
			break
		}
		isHeld := p.held != nil && p.held[run.Entry].rows != nil
		if !isHeld || p.pending.count >= codec.BatchRows {
			if err := p.flush(); err != nil {
				return err
			}
		}
		if p.row += int64(run.Rows); isHeld {
			held := &p.held[run.Entry]
			p.pending.addRows(held.rows, held.next, int(run.Rows))
			if held.next += int(run.Rows); p.row == p.index.Entries[run.Entry].End {
				held.rows = nil
			}
		}
	}
	return p.flush()
}

func (p *placer) flush() error {
	if p.pending.count == 0 {
		return nil
	}
	defer p.pending.reset()
	return p.write(&p.pending, p.row-int64(p.pending.count))
}
