package align

import (
	"strings"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
)

// A bundle ends once it has this many observations or rows of diagnostics: enough to pay for
// handing it over, and few enough to stay in the cache.
const (
	bundleObservations = 16 << 10
	bundleDiagnostics  = 1 << 10
)

// A bundle is some consecutive sequences of one source, and their rows of the three tables.
// It is the unit that a core takes.
type bundle struct {
	number       int
	sequences    []*codec.Sequence
	source       int
	reported     bool
	observations int64
	// streamed says that it is one long sequence, whose rows are written as they are computed.
	streamed bool
	written  int64 // of its alignments' rows

	ids         *codec.Dictionary
	alignments  *alignmentRows
	segments    segmentRows
	diagnostics diagnosticRows
	summary     schemas.Summary
}

// read gathers the next bundle, or returns nil after the last.
func (r *run) read() (*bundle, error) {
	entry := r.sequences.Peek()
	if entry == nil {
		return nil, nil
	}
	b := r.newBundle(entry)
	for ; entry != nil && entry.Source == b.source && r.reports(entry) == b.reported; entry = r.sequences.Peek() {
		long := entry.Rows > r.longSequence()
		if len(b.sequences) > 0 && (long || b.observations >= bundleObservations || len(b.sequences)*(r.options.Steps+1) >= bundleDiagnostics) {
			break
		}
		q, err := r.sequences.Next()
		if err != nil {
			return nil, err
		}
		b.sequences, b.observations = append(b.sequences, q), b.observations+int64(q.Length)
		b.ids.Values = append(b.ids.Values, q.ID)
		if long {
			b.streamed = (q.Ranks == nil || q.Invalid != nil) && isBlock(b.sequences)
			break
		}
	}
	return b, nil
}

func (r *run) newBundle(first *codec.Entry) *bundle {
	b := r.bundles.get()
	if b == nil {
		b = &bundle{}
	}
	if b.alignments == nil {
		b.alignments = &alignmentRows{}
	}
	b.sequences, b.source, b.reported = b.sequences[:0], first.Source, r.reports(first)
	b.observations, b.streamed, b.written, b.summary = 0, false, 0, schemas.Summary{}
	b.ids = &codec.Dictionary{Values: make([]string, 0, cap(b.sequences))}
	layout := r.sequences.Layouts[b.source]
	b.alignments.start(r.Aligner, layout.Lists)

	source := &codec.Dictionary{Values: []string{strings.ToValidUTF8(r.Inputs[b.source].Name, "\uFFFD")}}
	s, d := &b.segments, &b.diagnostics.vectors
	s.floats, s.source.Dictionary, s.id.Dictionary, s.state.Dictionary = layout.Order.Type.IsFloat(), source, b.ids, r.states
	d[colSource].Dictionary, d[colID].Dictionary, d[colMessage].Dictionary = source, b.ids, &codec.Dictionary{}
	d[colStatus].Dictionary, d[colComponent].Dictionary = statuses, r.components
	return b
}
