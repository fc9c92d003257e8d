package worker

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

// Kind is the code for one kind of job. Its functions never touch the queue.
// They return soon after ctx is done, and may be called more than once for the
// same job, even at the same time on two workers. An error is retried if
// store.IsPassing says so; any other, or a panic, fails the job.
type Kind struct {
	// Run does one job. Its result, of any size, goes back to the submitter.
	Run func(ctx context.Context, t *Task) (result []byte, err error)

	// Failed, which is optional, hears that a job has failed for good, also if
	// Run never returned. It is not retried; Finish hears of the failure anyway.
	Failed func(ctx context.Context, t *Task, cause error) error

	// Finish does the finish job of a batch, once every other job has an
	// outcome, whether or not the submitter is still there.
	Finish func(ctx context.Context, t *Task, outcomes []queue.Outcome) error
}

// Kinds holds the kinds that a worker knows, by the name in schemas.Job.Kind.
type Kinds map[string]Kind

// Task is a job with what it may use. Its methods are safe for concurrent use.
type Task struct {
	Job   schemas.Job
	Store *store.Store // confined to the worker's roots
	Log   *slog.Logger // names the job on each line

	slots *slots
	done  atomic.Int64
	pulse atomic.Bool
}

// NewTask returns a task outside any worker, with cores and a memory budget to
// itself, for calling a Kind directly.
func NewTask(job schemas.Job, st *store.Store, cores int, budget int64) *Task {
	t := &Task{Job: job, Store: st, Log: slog.New(slog.DiscardHandler), slots: newSlots(cores, budget)}
	t.slots.busy, t.slots.used = 1, job.Memory
	return t
}

// Decode reads the job's Spec into spec.
func (t *Task) Decode(spec any) error {
	if err := schemas.Decode(t.Job.Spec, spec); err != nil {
		return fmt.Errorf("read the %s job: %w", t.Job.Kind, err)
	}
	return nil
}

// Advance adds to the work done, in the unit of Job.Work; zero just shows that
// the job is alive. A job that neither calls it nor moves bytes through Store
// for Config.Stall counts as hung.
func (t *Task) Advance(work int64) {
	t.done.Add(work)
	t.pulse.Store(true)
}

// Borrow takes an idle core, and that much more memory, if the worker has both.
// It never waits. Give them back after each piece of work, such as a sequence,
// so that a new job finds its core free.
func (t *Task) Borrow(memory int64) (giveBack func(), ok bool) { return t.slots.borrow(memory) }

// Yield lets another job have this one's core while it waits for storage. The job
// keeps its memory, and must call resume before it returns. Neither call waits.
func (t *Task) Yield() (resume func()) { return t.slots.yield() }

// Budget returns the worker's memory budget in bytes, which all its jobs share.
func (t *Task) Budget() int64 { return t.slots.budget }
