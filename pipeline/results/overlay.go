package results

import (
	"context"
	"fmt"
	"slices"

	"github.com/mixseg/mixseg/codec"
)

// An overlay stands in for a missing alignments table: each observation takes its segment's state and mean confidence.
type overlay struct {
	segments map[Key][]span
}

// A span is a segment, which starts where the one before it ends.
type span struct {
	end        int
	state      uint16
	confidence float64
}

func (o *overlay) load(ctx context.Context, r *Run, unit Unit) error {
	o.segments = map[Key][]span{}
	for _, file := range unit.files {
		if !unit.Owns(file.Source) {
			continue
		}
		err := r.Scan(ctx, file, []string{"sequence_id", "end", "state", "confidence"}, func(b *codec.Batch) error {
			ids, ends, states, confidences := &b.Vectors[0], b.Vectors[1].Ints, &b.Vectors[2], b.Vectors[3].Floats
			for row := range b.Rows {
				key, state := Key{file.Source, ids.Text(row)}, slices.Index(r.States, states.Text(row))
				if state < 0 {
					return fmt.Errorf("the model has no state %q", states.Text(row))
				}
				o.segments[key] = append(o.segments[key], span{int(ends[row]), uint16(state), confidences[row]})
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// fill gives a piece its path and confidence. It reports false if the sequence has no segments.
func (o *overlay) fill(p *Piece) (bool, error) {
	spans := o.segments[p.Key]
	if len(spans) == 0 {
		return false, nil
	}
	if spans[len(spans)-1].end != p.Length {
		return false, fmt.Errorf("%s changed after the batch ran; run the batch again", p.Source)
	}
	if p.Paths == nil {
		p.Paths = make([][]uint16, 1)
	}
	p.Paths[0], p.Confidence = p.Paths[0][:0], p.Confidence[:0]
	i, _ := slices.BinarySearchFunc(spans, p.Start+1, func(s span, end int) int { return s.end - end })
	for at := p.Start; at < p.End; i++ {
		n := max(0, min(spans[i].end, p.End)-at)
		p.Paths[0], p.Confidence = codec.Repeat(p.Paths[0], spans[i].state, n), codec.Repeat(p.Confidence, spans[i].confidence, n)
		at += n
	}
	return true, nil
}
