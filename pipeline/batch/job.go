package batch

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/worker"
	"github.com/mixseg/mixseg/schemas"
)

// watchEvery is how soon a running job learns that it was cancelled.
const watchEvery = 2 * time.Second

// A job is one attempt at a schemas.BatchJobSpec.
type job struct {
	schemas.BatchJobSpec
	task    *worker.Task
	store   *store.Store
	inputs  *store.Store // for reading the units
	plans   *planCache
	parent  string
	work    *Work
	started time.Time
	staged  *staging
}

// run does a job, unless it is done already or no longer wanted.
func (c *planCache) run(ctx context.Context, task *worker.Task) ([]byte, error) {
	j := &job{task: task, store: task.Store, plans: c, started: time.Now().UTC()}
	if err := task.Decode(&j.BatchJobSpec); err != nil {
		return nil, err
	}
	watched, stop := context.WithCancel(ctx)
	defer stop()
	go j.watch(watched, stop)
	j.staged = newStaging(watched, j.store)
	defer j.staged.close()

	err := j.run(watched)
	switch {
	case err == nil || ctx.Err() != nil:
		return nil, err
	case errors.Is(j.wanted(ctx), errDropped):
		return nil, nil
	case errors.Is(err, errDropped) || watched.Err() != nil:
		return nil, store.Passing(errDropped) // It was cancelled, and has been resumed since.
	}
	return nil, err
}

func (j *job) watch(ctx context.Context, stop context.CancelFunc) {
	for queue.Sleep(ctx, watchEvery) == nil {
		if errors.Is(j.wanted(ctx), errDropped) {
			stop()
		}
	}
}

// wanted returns errDropped if the plan no longer lists the job, or another worker has finished it.
func (j *job) wanted(ctx context.Context) error {
	if _, err := j.plans.check(ctx, j.store, j.Place, j.ID); err != nil {
		return err
	}
	return j.unfinished(ctx)
}

func (j *job) unfinished(ctx context.Context) error {
	record, err := readRecord(ctx, j.store, j.at(recordName(j.ID)))
	if record != nil {
		return errDropped
	}
	return err
}

func (j *job) at(name string) string { return store.Join(j.Place, name) }

func (j *job) run(ctx context.Context) error {
	live, err := j.plans.check(ctx, j.store, j.Place, j.ID)
	if err != nil {
		return err
	}
	j.parent, j.inputs = live.Parent, j.store
	if j.Shard == 0 {
		j.inputs = plan.Preload(ctx, j.store, j.parent, j.Units)
	}
	if err := j.unfinished(ctx); err != nil {
		return err
	}
	if j.work, err = live.work(); err != nil {
		return err
	}
	end := func() {}
	if j.work.ForJob != nil {
		j.work, end = j.work.ForJob()
	}
	end = sync.OnceFunc(end)
	defer end()
	if j.Shard > 0 {
		return j.runShard(ctx)
	}
	for _, unit := range j.Units {
		// Go's monitor takes a goroutine that never yields between its system calls for stuck, and polls it without rest.
		runtime.Gosched()
		if err := j.stage(ctx, unit, j.runner(ctx, unit.Work, nil)); err != nil {
			return err
		}
	}
	end() // The next job starts during the commit, and can use what this one kept.
	return j.commit(ctx, recordName(j.ID))
}

// runner returns a call of the kind's Run that advances the job by exactly work.
func (j *job) runner(ctx context.Context, work int64, shard json.RawMessage) func(*Task) (schemas.Summary, error) {
	return func(t *Task) (schemas.Summary, error) {
		var done atomic.Int64
		t.Shard, t.Advance = shard, func(rows int64) {
			now := done.Add(rows)
			j.task.Advance(min(now, work) - min(now-rows, work))
		}
		defer t.Advance(work)
		return j.work.Run(ctx, t)
	}
}

// stage opens a unit's inputs and outputs for do, and keeps the outputs and the result for the commit.
// What is wrong with the unit goes into the result. The error is for what a later attempt may get past.
func (j *job) stage(ctx context.Context, unit schemas.Unit, do func(*Task) (schemas.Summary, error)) error {
	u := j.staged.begin(unit.Name())
	err := j.staged.end(u, plan.Read(ctx, j.inputs, j.parent, unit, j.work.Open, func(sources []codec.Source) (err error) {
		t := &Task{Worker: j.task, Unit: unit, Sources: sources, Outputs: make([]map[string]io.Writer, len(sources))}
		for i, file := range unit.Files {
			if file.Neighbour {
				continue
			}
			t.Outputs[i] = make(map[string]io.Writer, len(file.Outputs))
			for table, name := range file.Outputs {
				t.Outputs[i][table] = j.staged.create(u, j.at(name))
			}
		}
		u.result.Summary, err = do(t)
		return err
	}))
	if err != nil || j.staged.written < storeEvery {
		return err
	}
	return j.staged.flush()
}

// commit publishes the staged files, and then their record. It needs no core for that.
func (j *job) commit(ctx context.Context, record string) error {
	// The files must be in the place before the check, for a new plan's sweep to stop them.
	if err := j.staged.flush(); err != nil {
		return err
	}
	defer j.task.Yield()()
	if err := j.wanted(ctx); err != nil {
		return err
	}
	var files []*store.Writer
	results := make(map[string]schemas.UnitResult, len(j.staged.units))
	for _, u := range j.staged.units {
		results[u.name] = u.result
		for _, out := range u.outputs {
			files = append(files, out.file)
		}
	}
	err := store.Commit(files...)
	if store.IsS3(j.Place) {
		err = errors.Join(err, j.retractIfLate(ctx))
	}
	if err != nil {
		return err
	}
	for _, u := range j.staged.units {
		if u.result.Error != "" {
			j.task.Log.Error("input failed", "input", u.name, "error", u.result.Error)
		} else if failed := u.result.Summary.Failed; failed > 0 {
			j.task.Log.Warn("sequences failed", "input", u.name, "count", failed)
		}
	}
	j.staged.units, j.staged.done = nil, 0
	return writeRecord(ctx, j.store, j.at(record), &schemas.Record{
		Worker: worker.Name(), Started: j.started, Finished: time.Now().UTC(), Results: results,
	})
}

// retractIfLate covers a worker that was paused between its check and its upload, which S3 gives no way to fence off.
// If the job was replaced meanwhile, its files go, and the batch then reports whatever they overwrote as missing.
func (j *job) retractIfLate(ctx context.Context) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer stop()
	if _, err := j.plans.check(ctx, j.store, j.Place, j.ID); !errors.Is(err, errDropped) {
		return err
	}
	for _, u := range j.staged.units {
		for _, out := range u.outputs {
			if err := j.store.Remove(ctx, out.place); err != nil {
				return err
			}
		}
	}
	return errors.Join(errDropped, (&Batch{Place: j.Place, store: j.store}).seal(ctx))
}
