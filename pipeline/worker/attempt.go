package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
)

// A job may merely have shared a worker that died, so it is not blamed until it
// has run alone.
const (
	deathsToSuspect = 2
	deathsToRetire  = 3 // while alone
)

// errDeclined hands a job back at no cost to it.
var errDeclined = errors.New("another worker may do it")

// attempt is one delivery's way through a worker.
type attempt struct {
	*Worker
	*queue.Delivery
	drop func() // lets the worker take another job
	log  *slog.Logger
}

// handle sees a delivery through. Waiting ends with taking, and running with working.
func (a *attempt) handle(taking, working context.Context) {
	defer a.drop()
	defer a.Release()
	a.log = a.config.Log.With("place", a.Place, "job", a.Index)
	if err := a.Claim(a.Context()); err != nil {
		a.log.Info("job left alone", "reason", err)
		return
	}
	a.log = a.log.With("kind", a.Job.Kind)
	waiting, stopWaiting := a.until(taking)
	defer stopWaiting()
	running, stopRunning := a.until(working)
	defer stopRunning()
	started := time.Now()
	result, err := a.try(waiting, running)
	if errors.Is(err, store.ErrOutside) && a.leaveToOthers(waiting) {
		err = fmt.Errorf("%w: %w", errDeclined, err)
	}
	a.drop() // the next job can be fetched while this one is settled
	a.log = a.log.With("seconds", time.Since(started).Seconds())
	if err := a.conclude(running, result, err); err != nil && a.Context().Err() == nil {
		a.log.Warn("the broker did not hear how the job ended; it will offer it again", "error", err)
	}
}

// until returns a context that ends with the delivery or, as errStopping, with phase.
func (a *attempt) until(phase context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(a.Context())
	detach := context.AfterFunc(phase, func() { cancel(errStopping) })
	return ctx, func() { detach(); cancel(nil) }
}

// try waits for the job's turn and runs it.
func (a *attempt) try(waiting, running context.Context) ([]byte, error) {
	kind := a.config.Kinds[a.Job.Kind]
	run := kind.Run
	switch {
	case a.Invalid != nil:
		return nil, store.Passing(a.Invalid) // a newer worker may read it
	case a.IsFinish() && kind.Finish == nil, !a.IsFinish() && kind.Run == nil:
		return nil, store.Passing(fmt.Errorf("this worker knows no %q jobs: upgrade it", a.Job.Kind))
	case a.Tries.Alone >= deathsToRetire:
		return nil, fmt.Errorf("retired: its worker died %d times while running it, the last %d with no other job; it may need more memory than the machine has",
			a.Tries.Deaths, a.Tries.Alone)
	case a.Job.Memory > a.config.Memory:
		return nil, a.tooLarge(waiting)
	case a.IsFinish():
		a.drop() // it waits without a core
		outcomes, err := a.Await(waiting)
		if err != nil {
			return nil, store.Passing(cmp.Or(context.Cause(waiting), err))
		}
		run = func(ctx context.Context, t *Task) ([]byte, error) { return nil, kind.Finish(ctx, t, outcomes) }
	}
	suspect := a.Tries.Deaths >= deathsToSuspect
	release := func() {}
	if suspect || !a.IsFinish() { // finishing is brief, and should not wait behind another batch
		// Another worker may have room. Waiting twice as long each time lets the job in at last.
		patience, cancel := context.WithTimeout(waiting, time.Second<<min(a.Tries.Declined, 20))
		defer cancel()
		var ok bool
		if release, ok = a.slots.admit(patience, need{a.Job.Memory, suspect}); !ok {
			a.Tries.Declined++
			return nil, fmt.Errorf("%w: this one has no room", errDeclined)
		}
	}
	if suspect {
		a.log.Warn("running the job alone, since workers have died with it", "deaths", a.Tries.Deaths)
		a.Tries.Alone++ // counted beforehand, by a worker that may not live to do it
		defer func() { a.Tries.Alone-- }()
		if err := a.Save(); err != nil {
			release()
			return nil, store.Passing(err)
		}
	}
	a.log.Info("job started")
	return a.supervise(running, run, release)
}

// tooLarge says what follows for a job that is beyond this worker's whole budget.
func (a *attempt) tooLarge(ctx context.Context) error {
	err := fmt.Errorf("it needs about %s of memory, and the budget is %s",
		humanize.IBytes(uint64(a.Job.Memory)), humanize.IBytes(uint64(a.config.Memory)))
	if a.queue.Embedded() {
		return fmt.Errorf("%w: use a machine with more memory", err)
	}
	a.drop()
	if a.someWorker(ctx, func(w queue.Worker) bool { return w.Memory >= a.Job.Memory }) {
		return fmt.Errorf("%w: %w", errDeclined, err)
	}
	return store.Passing(fmt.Errorf("%w: start a worker with a larger --memory", err))
}

// leaveToOthers reports whether some live worker may yet have the batch's place
// among its roots. If so, this one rests from the batch rather than fail all its jobs.
func (a *attempt) leaveToOthers(ctx context.Context) bool {
	a.intake.Bar(a.Batch, 0)
	if !a.someWorker(ctx, func(w queue.Worker) bool { return !slices.Contains(w.Barred, a.Batch) }) {
		return false
	}
	a.intake.Bar(a.Batch, 10*time.Second)
	return true
}

func (a *attempt) someWorker(ctx context.Context, suits func(queue.Worker) bool) bool {
	fleet, err := a.queue.Workers(ctx)
	return err != nil || slices.ContainsFunc(fleet, suits)
}

// retryDelay doubles from a second to five minutes.
func retryDelay(faults int) time.Duration { return min(time.Second<<min(faults-1, 10), 5*time.Minute) }

// conclude is the one place where the end of an attempt becomes an answer to the queue.
func (a *attempt) conclude(running context.Context, result []byte, err error) error {
	outcome := queue.Outcome{Worker: a.name}
	switch {
	case a.Context().Err() != nil:
		a.counts.dropped.Add(1)
		a.log.Info("job dropped", "reason", context.Cause(a.Context()))
		return nil
	case err == nil:
		a.counts.done.Add(1)
		a.log.Info("job done")
		outcome.Result = result
		return a.Settle(outcome)
	case errors.Is(err, errDeclined), errors.Is(err, errStopping), running.Err() != nil:
		a.counts.returned.Add(1)
		a.log.Info("job handed back", "reason", err)
		if a.Job.Memory > a.config.Memory {
			return a.Return(time.Second) // or this worker would get it straight back
		}
		return a.Return(0)
	case store.IsPassing(err) && a.Tries.Faults+1 < a.config.Attempts:
		a.Tries.Faults++
		a.counts.retried.Add(1)
		a.log.Warn("job will be retried", "error", err, "delay", retryDelay(a.Tries.Faults).String())
		return a.Return(retryDelay(a.Tries.Faults))
	case store.IsPassing(err):
		err = fmt.Errorf("%w (attempt %d of %[2]d)", err, a.Tries.Faults+1)
	}
	a.counts.failed.Add(1)
	a.log.Error("job failed", "error", err)
	if failed := a.config.Kinds[a.Job.Kind].Failed; failed != nil && !a.IsFinish() {
		record := func(ctx context.Context, t *Task) ([]byte, error) { return nil, failed(ctx, t, err) }
		if _, err := a.supervise(running, record, func() {}); err != nil {
			a.log.Warn("the failure is recorded only on the queue", "error", err)
		}
	}
	outcome.Error = err.Error()
	return a.Settle(outcome)
}
