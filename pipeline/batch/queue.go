package batch

import (
	"context"
	"errors"

	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

// A submission is a batch's unfinished jobs on a queue.
type submission struct {
	*queue.Batch
	finish schemas.BatchFinishSpec // empty if another process queued them
}

// Finished reports whether every job has a record.
func (b *Batch) Finished() bool { return len(b.unfinished()) == 0 }

func (b *Batch) unfinished() (jobs []schemas.BatchJob) {
	for _, job := range b.Jobs {
		if b.records[job.ID] == nil {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// Queue queues the unfinished jobs, in place of any that the broker has for the place.
// The workers need no more from this process: they also write _SUCCESS.
func (b *Batch) Queue(ctx context.Context, q *queue.Queue) error {
	_, err := b.submit(ctx, q)
	return err
}

func (b *Batch) submit(ctx context.Context, q *queue.Queue) (*submission, error) {
	s := &submission{finish: schemas.BatchFinishSpec{Place: b.Place, Revision: b.Revision}}
	var jobs []schemas.Job
	for _, job := range b.unfinished() {
		shards := 0
		if len(job.Units) == 1 {
			shards = len(job.Units[0].Shards)
		}
		for shard := min(shards, 1); shard <= shards; shard++ {
			message, err := schemas.NewJob(b.Kind, schemas.BatchJobSpec{Place: b.Place, BatchJob: job, Shard: shard})
			if err != nil {
				return nil, err
			}
			message.Work, message.Memory = plan.Cost(job.Units)
			message.Memory += plan.Buffers(b.Parent, job.Units) + plan.Buffers(b.Place, job.Units)
			message.Work /= int64(max(shards, 1))
			jobs, s.finish.Jobs = append(jobs, message), append(s.finish.Jobs, job.ID)
		}
	}
	finish, err := schemas.NewJob(b.Kind, s.finish)
	if err == nil {
		s.Batch, err = q.Submit(ctx, b.Place, b.Revision, jobs, finish)
	}
	return s, err
}

// attach finds the jobs on the queue, or queues them again if the broker has lost them.
func (b *Batch) attach(ctx context.Context, q *queue.Queue) (*submission, error) {
	found, err := q.Find(ctx, b.Place)
	if errors.Is(err, queue.ErrNoBatch) || err == nil && (found.Ended || found.Label != b.Revision) {
		return b.submit(ctx, q)
	}
	return &submission{Batch: found}, err
}

// Cancel stops a batch, and keeps what it has finished. It needs no queue: workers look at the
// place, and drop its jobs. With q, the waiting jobs also leave the broker at once.
func (b *Batch) Cancel(ctx context.Context, q *queue.Queue) error {
	for try := 1; !b.Cancelled && !b.Finished(); try++ {
		b.Cancelled = true
		if err := b.writePlan(ctx); errors.Is(err, store.ErrConflict) && try < attempts {
			b.Batch, b.stamp = nil, ""
		} else if err != nil {
			return err
		}
		if err := b.Refresh(ctx); err != nil {
			return err
		}
	}
	if q == nil || !b.Cancelled {
		return nil
	}
	found, err := q.Find(ctx, b.Place)
	if errors.Is(err, queue.ErrNoBatch) {
		return nil
	} else if err != nil {
		return err
	}
	return found.Cancel(ctx)
}
