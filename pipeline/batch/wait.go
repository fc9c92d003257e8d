package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

const (
	// A submit that runs the jobs itself keeps heartbeatFile fresh, which tells a running batch from a stopped one.
	heartbeatFile  = recordFolder + "/running"
	heartbeatEvery = 5 * time.Second
	heartbeatLife  = 6 * heartbeatEvery

	pollEvery = 250 * time.Millisecond
)

// NoWorkers is the note for jobs that wait on a broker.
const NoWorkers = "no worker is connected; the jobs wait until one is. Start one with `worker --nats URL --root PLACE`"

// A Watcher hears how a batch is doing. Its methods are called concurrently.
type Watcher interface {
	// Update gives the share of the work that is done, and a few words on it.
	Update(share float64, detail string)
	Note(text string)
}

// Run queues the unfinished jobs, and returns when the batch has ended or was cancelled.
// It does not need the queue if the batch is [Batch.Finished].
func (b *Batch) Run(ctx context.Context, q *queue.Queue, w Watcher) error {
	return b.drive(ctx, q, w, b.submit)
}

// Wait returns when a batch that another process has started is no longer running.
// Without a queue it watches the place. With one, it also queues again what the broker has lost.
func (b *Batch) Wait(ctx context.Context, q *queue.Queue, w Watcher) error {
	if q != nil && b.Fleet {
		return b.drive(ctx, q, w, b.attach)
	}
	for running := time.Now(); ; {
		s, err := b.Status(ctx)
		switch {
		case err != nil:
			return err
		case s.State == Done || s.State == Cancelled:
			return nil
		case s.State == Running && !b.Finished():
			running = time.Now()
		case s.State == Failed || time.Since(running) > watchEvery: // A submit may be just starting, or a worker sealing.
			_ = b.seal(ctx) // in case nobody else does; those who may only read the place can still wait
			return nil
		}
		w.Update(s.Progress, fmt.Sprintf("%d of %d jobs", s.JobsDone, s.Jobs))
		began := time.Now()
		if err := b.Refresh(ctx); err != nil && !store.IsPassing(err) {
			return err
		}
		if err := queue.Sleep(ctx, max(pollEvery, 10*time.Since(began))); err != nil {
			return err
		}
	}
}

// drive follows the batch to its end, through losses of the broker and other submits of the same batch.
func (b *Batch) drive(ctx context.Context, q *queue.Queue, w Watcher, next func(context.Context, *queue.Queue) (*submission, error)) error {
	first := b.Batch
	for stalls := 0; !b.Cancelled && !b.Finished(); {
		revision, left := b.Revision, len(b.unfinished())
		s, err := next(ctx, q)
		if err != nil {
			return err
		}
		outcomes, err := b.follow(ctx, q, s, w)
		if err := cmp.Or(ctx.Err(), b.settle(ctx), b.continues(first)); err != nil {
			return err
		}
		switch next = b.submit; {
		case b.Cancelled:
			return nil
		case errors.Is(err, queue.ErrReplaced) || b.Revision != revision:
			next = b.attach
			continue
		case errors.Is(err, queue.ErrLost):
			w.Note("the broker has lost the jobs; queueing them again")
		case err == nil && b.Finished():
			return nil
		case s.finish.Place != "":
			// The workers could not write to the place. Their failures can be recorded from here.
			if err := b.conclude(ctx, s.finish, outcomes); err != nil {
				return err
			}
		}
		if stalls++; len(b.unfinished()) < left {
			stalls = 0
		} else if stalls == attempts {
			return errors.Join(fmt.Errorf("%d jobs keep ending without a result", left), err)
		}
	}
	// Two that seal at once may sweep away each other's files.
	err := b.seal(ctx)
	for try := 1; store.IsPassing(err) && try < attempts; try++ {
		err = b.seal(ctx)
	}
	return cmp.Or(b.continues(first), err)
}

// continues returns an error if the place now holds something other than an earlier plan, or a retry of it.
func (b *Batch) continues(earlier *schemas.Batch) error {
	if b.Revision == earlier.Revision ||
		differ(&earlier.BatchHeader, &b.BatchHeader) == "" && slices.Equal(b.Inputs, earlier.Inputs) && b.Obsolete == nil {
		return nil
	}
	return fmt.Errorf("another submit has taken over %s; `submit wait` follows its batch", b.Place)
}

// follow shows the progress of a submission until it ends.
func (b *Batch) follow(ctx context.Context, q *queue.Queue, s *submission, w Watcher) (outcomes []queue.Outcome, err error) {
	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	watching.Go(func() { b.attend(ctx, q, w, stop) })

	total, _ := plan.Cost(slices.Collect(b.Units()))
	left := s.Work
	done, ended := map[int]int64{}, map[int]bool{} // by job
	advance := func(p queue.Progress) {
		if !ended[p.Job] {
			left -= p.Done - done[p.Job]
			done[p.Job] = p.Done
			w.Update(1-float64(left)/float64(max(total, 1)), fmt.Sprintf("%d of %d jobs", len(outcomes), s.Jobs))
		}
	}
	advance(queue.Progress{})
	err = s.Follow(ctx, func(o queue.Outcome) {
		outcomes = append(outcomes, o)
		advance(queue.Progress{Job: o.Job, Done: o.Work})
		ended[o.Job] = true
	}, advance)
	return outcomes, err
}

// attend keeps the heartbeat of a batch that runs in this process. For one on a fleet, it says when no
// worker is there, and then looks out for a cancel, which no worker would report.
func (b *Batch) attend(ctx context.Context, q *queue.Queue, w Watcher, stop func()) {
	if q.Embedded() {
		for err := error(nil); err == nil; err = queue.Sleep(ctx, heartbeatEvery) {
			_ = b.store.WriteFile(ctx, b.at(heartbeatFile), nil) // Only status relies on it.
		}
		_ = b.store.Remove(context.WithoutCancel(ctx), b.at(heartbeatFile))
		return
	}
	told, stamp := false, ""
	for err := error(nil); err == nil; err = queue.Sleep(ctx, watchEvery) {
		workers, err := q.Workers(ctx)
		if err != nil || len(workers) > 0 {
			told = told && err != nil
			continue
		}
		if !told {
			w.Note(NoWorkers)
		}
		told = true
		if now, err := planStamp(ctx, b.store, b.Place); err == nil && now != stamp {
			if live, err := readLivePlan(ctx, b.store, b.Place); err == nil && live.Cancelled {
				stop()
			}
			stamp = now
		}
	}
}
