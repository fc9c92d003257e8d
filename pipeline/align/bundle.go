package align

import (
	"errors"
	"hash/fnv"
	"strings"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// A bundle ends once it has this many observations or rows of diagnostics: enough to pay for
// handing it over, and few enough to stay in the cache.
const (
	bundleObservations = 16 << 10
	bundleDiagnostics  = 2 << 10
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

// decode fills in a bundle's rows. A streamed one calls waitTurn before it writes any.
func (r *run) decode(b *bundle, waitTurn func() error) (err error) {
	decoder := r.decoders.get()
	if decoder == nil {
		if decoder, err = r.mixture.NewDecoder(r.decoding); err != nil {
			return err
		}
	}
	progress := progress{advance: r.Advance}
	for _, q := range b.sequences {
		if b.reported {
			progress.rows += q.Rows
		}
	}
	decoder.Borrow, decoder.Progress = r.Borrow, progress.step
	if !b.streamed {
		b.alignments.reserve(int(b.observations))
	}
	for i, q := range b.sequences {
		result, err := (*segment.Result)(nil), q.Invalid
		if err == nil {
			result, err = decoder.Decode(r.ctx, q.Sequence)
		}
		var invalid *emission.ValueError
		if err != nil && q.Invalid == nil && !errors.Is(err, segment.ErrImpossible) && !errors.As(err, &invalid) {
			return err
		}
		if b.streamed {
			if err := waitTurn(); err != nil {
				return err
			}
		}
		if err != nil {
			err = r.addFailure(b, int32(i), q, err)
		} else {
			err = r.addResult(b, int32(i), q, result)
		}
		if err != nil {
			return err
		}
	}
	decoder.Borrow, decoder.Progress = nil, nil
	r.decoders.put(decoder)
	r.Advance(progress.rows - progress.told)
	return nil
}

// progress estimates the rows done within a bundle, which the decoder sweeps several times.
// That also shows a worker that a slow job is alive.
type progress struct {
	advance    func(rows int64)
	rows, told int64
	steps      int64 // since it last told
}

func (p *progress) step(steps int) {
	const sweeps = 6
	if p.steps += int64(steps); p.steps >= bundleObservations {
		n := min(p.steps/sweeps, p.rows-p.told)
		p.told, p.steps = p.told+n, 0
		p.advance(n)
	}
}

func (r *run) addResult(b *bundle, id int32, q *codec.Sequence, result *segment.Result) error {
	gaps := q.Positions.Gaps()
	b.summary.Gaps += int64(len(gaps))
	b.summary.Optimal += bit(result.Rungs[result.Chosen].Optimal)
	b.diagnostics.add(id, result)
	b.segments.begin(q, id, gaps)
	err := result.Chunks(r.ctx, r.seed(q.ID), func(c *segment.Chunk) error {
		b.alignments.addChunk(c)
		b.segments.addChunk(c)
		return r.stream(b)
	})
	if err == nil {
		b.alignments.endSequence(q.Ranks)
	}
	return err
}

// seed gives each sequence its own samples, the same wherever its rows are kept.
func (r *run) seed(id string) uint64 {
	if r.options.Samples == 0 {
		return 0
	}
	hash := fnv.New64a()
	hash.Write([]byte(id))
	return hash.Sum64() ^ r.options.Seed*0x9e3779b97f4a7c15
}

func (r *run) addFailure(b *bundle, id int32, q *codec.Sequence, cause error) error {
	status, message := int32(statusInvalid), strings.ToValidUTF8(cause.Error(), "\uFFFD")
	if errors.Is(cause, segment.ErrImpossible) {
		status = statusImpossible
	}
	b.diagnostics.addFailed(id, q, status, message)
	b.summary.Add(schemas.Summary{Failed: 1, Failures: []schemas.SequenceFailure{
		{Source: r.Inputs[b.source].Name, SequenceID: q.ID, Status: statuses.Values[status], Message: message},
	}})
	for left := q.Rows; left > 0; left -= bundleObservations {
		b.alignments.addFailed(int(min(left, bundleObservations)))
		if err := r.stream(b); err != nil {
			return err
		}
	}
	return nil
}
