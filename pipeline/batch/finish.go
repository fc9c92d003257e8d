package batch

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/worker"
	"github.com/mixseg/mixseg/schemas"
)

// failed records at once that the queue has given a job up, so that status shows it.
func (c *planCache) failed(ctx context.Context, task *worker.Task, cause error) error {
	j := &job{store: task.Store, plans: c}
	if err := task.Decode(&j.BatchJobSpec); err != nil {
		return err
	}
	if err := j.wanted(ctx); errors.Is(err, errDropped) {
		return nil
	} else if err != nil {
		return err
	}
	return retire(ctx, task.Store, j.Place, j.BatchJob, cause.Error())
}

func retire(ctx context.Context, st *store.Store, place string, job schemas.BatchJob, cause string) error {
	now := time.Now().UTC()
	record := &schemas.Record{Started: now, Finished: now, Results: map[string]schemas.UnitResult{}}
	for _, unit := range job.Units {
		record.Results[unit.Name()] = schemas.UnitResult{Error: cause, Retired: true}
	}
	return writeRecord(ctx, st, store.Join(place, recordName(job.ID)), record)
}

// finish runs on a worker when all of a batch's jobs have ended.
func finish(ctx context.Context, task *worker.Task, outcomes []queue.Outcome) error {
	var spec schemas.BatchFinishSpec
	if err := task.Decode(&spec); err != nil {
		return err
	}
	return (&Batch{Place: spec.Place, store: task.Store}).conclude(ctx, spec, outcomes)
}

// conclude records the failures that no worker could, and seals the batch.
func (b *Batch) conclude(ctx context.Context, spec schemas.BatchFinishSpec, outcomes []queue.Outcome) error {
	causes := map[string]string{}
	for _, outcome := range outcomes {
		if outcome.Error != "" && outcome.Job >= 0 && outcome.Job < len(spec.Jobs) {
			causes[spec.Jobs[outcome.Job]] = outcome.Error
		}
	}
	if err := b.Refresh(ctx); err != nil || b.Revision != spec.Revision || b.Cancelled {
		return err
	}
	for _, job := range b.Jobs {
		if cause, ok := causes[job.ID]; ok && b.records[job.ID] == nil {
			if err := retire(ctx, b.store, b.Place, job, cause); err != nil {
				return err
			}
		}
	}
	return b.seal(ctx)
}

// seal tidies a batch whose jobs all have records, and leaves _SUCCESS there if and only if nothing failed.
func (b *Batch) seal(ctx context.Context) error {
	if err := b.Refresh(ctx); err != nil || !b.Finished() || b.Obsolete != nil {
		return err
	}
	if err := b.tidy(ctx); err != nil {
		return err
	}
	present, err := b.listOutputs(ctx, slices.Collect(maps.Keys(b.recorded())))
	if err != nil {
		return err
	}
	if b.replanned(ctx) { // Outputs may have been removed on purpose.
		return b.seal(ctx)
	}
	if err := b.verify(ctx, present); err != nil {
		return err
	}
	success := b.at(schemas.SuccessFile)
	if !b.tally().ok() {
		return b.store.Remove(ctx, success)
	}
	if _, err := b.store.Stat(ctx, success); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := b.store.WriteFile(ctx, success, nil); err != nil {
		return err
	}
	if !b.replanned(ctx) {
		return nil
	}
	if err := b.store.Remove(ctx, success); err != nil {
		return err
	}
	return b.seal(ctx)
}

// tidy removes temporary files, the parts of shards, and the records of jobs that are no longer listed.
func (b *Batch) tidy(ctx context.Context) error {
	stray := maps.Clone(b.listed)
	if !b.Fleet {
		delete(stray, heartbeatFile)
	}
	for _, job := range b.Jobs {
		delete(stray, recordName(job.ID))
	}
	if err := b.sweep(ctx); err != nil {
		return err
	}
	return b.remove(ctx, slices.Collect(maps.Keys(stray)))
}

// verify records as failed each unit whose outputs are not as its job left them.
func (b *Batch) verify(ctx context.Context, present outputs) error {
	for _, job := range b.Jobs {
		record, changed := b.records[job.ID], false
		for _, unit := range job.Units {
			if result, _ := b.result(job, unit); result.Error == "" && !present.complete(unit, result) {
				record.Results[unit.Name()] = schemas.UnitResult{Error: "its output was removed or changed; run the same command again"}
				changed = true
			}
		}
		if changed {
			if err := writeRecord(ctx, b.store, b.at(recordName(job.ID)), record); err != nil {
				return err
			}
		}
	}
	return nil
}
