package queue

import (
	"context"
	"errors"

	"github.com/mixseg/mixseg/schemas"
)

// Rounds is a batch whose jobs come in rounds, and whose results return to the
// submitter. It is not safe for concurrent use.
type Rounds struct {
	batch *Batch
	feed  feed
	count int // of the jobs of earlier rounds
}

// Rounds starts such a batch, in place of any earlier one for the place.
func (q *Queue) Rounds(ctx context.Context, place string) (*Rounds, error) {
	b := &Batch{Place: place}
	if err := q.start(ctx, b, func(bool) error { return nil }); err != nil {
		return nil, err
	}
	return &Rounds{batch: b, feed: feed{q: q, batch: b.ID}}, nil
}

// Run queues jobs and passes their results to each, in the order of the jobs.
// It stops at the first job that fails for good, with that job's error; after
// any error, only Close is of use.
func (r *Rounds) Run(ctx context.Context, jobs []schemas.Job, each func(i int, result []byte) error) error {
	first := r.count
	r.count += len(jobs)
	if err := r.batch.publish(ctx, jobs, first, false); err != nil {
		return err
	}
	early := map[int]Outcome{}
	for i := 0; i < len(jobs); {
		o, ok := early[i]
		if !ok {
			o, err := r.batch.next(ctx, &r.feed)
			if err != nil {
				return err
			}
			if o.Job >= first {
				early[o.Job-first] = o
			}
			continue
		}
		if o.Error != "" {
			return errors.New(o.Error)
		}
		if err := each(i, o.Result); err != nil {
			return err
		}
		delete(early, i)
		i++
	}
	return r.batch.q.purge(ctx, stateStream, stateSubject(r.batch.ID, ">"))
}

// Close stops any jobs that remain, and removes the batch from the broker.
func (r *Rounds) Close() {
	r.feed.close()
	r.batch.forget(context.Background())
}
