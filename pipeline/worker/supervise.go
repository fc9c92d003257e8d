package worker

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/mixseg/mixseg/pipeline/store"
)

// tick is how often a job's progress is looked at and reported.
const tick = 250 * time.Millisecond

// supervise runs a handler, reports its progress, and stops it if it makes none.
// A handler that ignores ctx, as one stuck on a dead mount does, is abandoned;
// release is called only when it has really returned.
func (a *attempt) supervise(ctx context.Context, run func(context.Context, *Task) ([]byte, error), release func()) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	task := &Task{Job: a.Job, Log: a.log, slots: a.slots}
	var endSession func()
	task.Store, endSession = a.store.Session(func() { task.Advance(0) })
	var result []byte
	var err error
	returned := make(chan struct{})
	a.countRunning(a.Batch, 1)
	go func() {
		defer close(returned)
		defer a.countRunning(a.Batch, -1)
		defer release()
		defer endSession()
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error, please report it: %v", cause)
				a.log.Error("job panicked", "stack", string(debug.Stack()))
			}
		}()
		result, err = run(ctx, task)
	}()

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	// Ticks are counted, not time, which also passes while the process is paused.
	var quiet, stopped time.Duration
	var reported int64
	for stopped <= windDown {
		select {
		case <-returned:
			a.counts.work.Add(task.done.Load() - reported)
			if err != nil && ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return result, err
		case <-ticker.C:
		}
		if done := task.done.Load(); done != reported {
			a.counts.work.Add(done - reported)
			a.Report(done)
			reported = done
		}
		if quiet += tick; task.pulse.Swap(false) {
			quiet = 0
		} else if quiet > a.config.Stall {
			cancel(store.Passing(fmt.Errorf("it made no progress for %s (see worker --stall)", a.config.Stall)))
		}
		if ctx.Err() != nil {
			stopped += tick
		}
	}
	a.log.Warn("job does not stop; its core stays taken until it does")
	drop := a.slots.take()
	a.counts.stuck.Add(1)
	go func() {
		<-returned
		drop()
		a.counts.stuck.Add(-1)
	}()
	return nil, context.Cause(ctx)
}
