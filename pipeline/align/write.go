package align

import "github.com/mixseg/mixseg/codec"

// stream writes what a streamed bundle has so far, if that is enough.
func (r *run) stream(b *bundle) error {
	if !b.streamed || b.alignments.count < bundleObservations {
		return nil
	}
	if err := r.writeBlock(b); err != nil {
		return err
	}
	return r.writeSegments(b)
}

// write writes the rest of a decoded bundle, whose turn it is, and recycles it.
func (r *run) write(b *bundle) (err error) {
	if isBlock(b.sequences) {
		err = r.writeBlock(b)
	} else {
		r.placer.hold(r.Aligner, b.sequences, b.alignments)
		b.alignments = nil
	}
	if err == nil {
		err = r.placer.advance(b.sequences[len(b.sequences)-1].Number)
	}
	if err == nil {
		err = r.writeSegments(b)
	}
	if err == nil {
		err = r.writeDiagnostics(b)
	}
	if err != nil {
		return err
	}
	if b.reported {
		r.count(b)
	}
	clear(b.segments.observations[:len(r.states.Values)])
	r.sequences.Recycle(b.sequences...)
	clear(b.sequences)
	b.segments.sequence = nil
	if b.streamed || b.observations <= r.longSequence() {
		r.bundles.put(b)
	}
	return nil
}

func (r *run) count(b *bundle) {
	b.summary.Sequences, b.summary.Observations = int64(len(b.sequences)), b.observations
	r.summary.Add(b.summary)
	for i, name := range r.states.Values {
		if n := b.segments.observations[i]; n > 0 {
			r.summary.Count(name, n)
		}
	}
}

func (r *run) writeBlock(b *bundle) error {
	err := r.writeAlignments(b.alignments, b.sequences[0].First+b.written)
	b.written += int64(b.alignments.count)
	b.alignments.reset()
	return err
}

func (r *run) writeSegments(b *bundle) error {
	batch := &b.segments.view
	batch.Rows, batch.Vectors = len(b.segments.start.Ints), batch.Vectors[:0]
	b.segments.source.Codes = codec.Repeat(b.segments.source.Codes, 0, batch.Rows)
	for _, v := range b.segments.vectors() {
		batch.Vectors = append(batch.Vectors, *v)
		v.Reset()
	}
	if !b.reported {
		return nil
	}
	return r.segments.write(b.source, batch)
}

func (r *run) writeDiagnostics(b *bundle) (err error) {
	d := &b.diagnostics
	d.vectors[colSource].Codes = codec.Repeat(d.vectors[colSource].Codes, 0, d.count)
	if b.reported {
		err = r.diagnostics.write(b.source, d.batch())
	}
	for i := range d.vectors {
		d.vectors[i].Reset()
	}
	d.count = 0
	return err
}
