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

// decode fills in a bundle's rows. A streamed one waits for its turn and writes them too.
func (s *scheduler) decode(b *bundle) (err error) {
	decoder := s.decoders.get()
	if decoder == nil {
		if decoder, err = s.mixture.NewDecoder(s.decoding); err != nil {
			return err
		}
	}
	progress := progress{advance: s.Advance}
	for _, q := range b.sequences {
		if b.reported {
			progress.rows += q.Rows
		}
	}
	decoder.Borrow, decoder.Progress = s.lend, progress.step
	if !b.streamed {
		b.alignments.reserve(int(b.observations))
	}
	for i, q := range b.sequences {
		result, err := (*segment.Result)(nil), q.Invalid
		if err == nil {
			result, err = decoder.Decode(s.ctx, q.Sequence)
		}
		var invalid *emission.ValueError
		if err != nil && q.Invalid == nil && !errors.Is(err, segment.ErrImpossible) && !errors.As(err, &invalid) {
			return err
		}
		if b.streamed {
			if err := s.wait(func() bool { return s.turn == b.number }); err != nil {
				return err
			}
		}
		if err != nil {
			err = s.addFailure(b, int32(i), q, err)
		} else {
			err = s.addResult(b, int32(i), q, result)
		}
		if err != nil {
			return err
		}
	}
	decoder.Borrow, decoder.Progress = nil, nil
	s.decoders.put(decoder)
	s.Advance(progress.rows - progress.told)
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
