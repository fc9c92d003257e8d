package batch

import (
	"context"
	"errors"
	"fmt"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

// A huge file is shared among workers in shards. Each writes parts and a record below _batch/ID/. The worker that
// finds them all there joins the parts into the file's usual outputs, and commits those under the job's own record.

const (
	// A shard has about 1/fleetShards of the rows that are to do, and no fewer than leastShardRows.
	fleetShards    = 2 * plan.FleetCores
	leastShardRows = 1 << 20
)

func shardRecord(job string, shard int) string {
	return fmt.Sprintf("%s/%s/%d.json", recordFolder, job, shard)
}

// shardPart does not end in .parquet, which a reader's glob might match.
func shardPart(job string, shard int, table string) string {
	return fmt.Sprintf("%s/%s/%d.%s.part", recordFolder, job, shard, table)
}

// cut gives shards to the units that would keep one worker busy while the others idle.
// The cores of one process share a file without being told.
func (p *planner) cut(ctx context.Context, parent string, units []schemas.Unit) error {
	total, _ := plan.Cost(units)
	rows := max(total/fleetShards, leastShardRows)
	return plan.Each(ctx, parent, len(units), func(ctx context.Context, i int) error {
		unit := &units[i]
		if unit.Shards = nil; !p.Fleet || p.Cut == nil || len(unit.Files) > 1 || unit.Work < 2*rows {
			return nil
		}
		err := plan.Read(ctx, p.old.store, parent, *unit, p.Plan.Open, func(sources []codec.Source) (err error) {
			unit.Shards, err = p.Cut(ctx, sources[0], rows)
			return err
		})
		if store.IsPassing(err) {
			return err
		}
		return nil // A damaged file stays whole, and fails in its job.
	})
}

func (j *job) runShard(ctx context.Context) error {
	if len(j.Units) != 1 || len(j.Units[0].Files) != 1 || j.Shard > len(j.Units[0].Shards) {
		return errors.New("the job names a shard that its unit lacks")
	}
	unit := j.Units[0]
	record, err := readRecord(ctx, j.store, j.at(shardRecord(j.ID, j.Shard)))
	if err != nil {
		return err
	}
	if record == nil {
		file := schemas.UnitFile{InputFile: unit.Files[0].InputFile, Outputs: map[string]string{}}
		for table := range unit.Files[0].Outputs {
			file.Outputs[table] = shardPart(j.ID, j.Shard, table)
		}
		part := unit
		part.Files = []schemas.UnitFile{file}
		err := j.stage(ctx, part, j.runner(ctx, j.task.Job.Work, unit.Shards[j.Shard-1]))
		if err == nil {
			err = j.commit(ctx, shardRecord(j.ID, j.Shard))
		}
		if err != nil {
			return err
		}
	}
	return j.assemble(ctx, unit)
}

// assemble finishes a sharded unit, if all of its shards are done.
func (j *job) assemble(ctx context.Context, unit schemas.Unit) error {
	var total schemas.UnitResult
	for shard := 1; shard <= len(unit.Shards); shard++ {
		record, err := readRecord(ctx, j.store, j.at(shardRecord(j.ID, shard)))
		if record == nil {
			return err
		}
		result := record.Results[unit.Name()]
		if total.Summary.Add(result.Summary); total.Error == "" {
			total.Error = result.Error
		}
		if record.Started.Before(j.started) {
			j.started = record.Started
		}
	}
	unit.Error = total.Error
	err := j.stage(ctx, unit, func(t *Task) (schemas.Summary, error) {
		for table := range t.Outputs[0] {
			if err := j.assembleTable(ctx, t, table); err != nil {
				return total.Summary, err
			}
		}
		return total.Summary, nil
	})
	if err != nil {
		return err
	}
	return j.commit(ctx, recordName(j.ID))
}

func (j *job) assembleTable(ctx context.Context, t *Task, table string) (err error) {
	parts := make([]codec.Table, len(t.Unit.Shards))
	for i := range parts {
		file, openErr := j.store.Open(ctx, j.at(shardPart(j.ID, i+1, table)))
		if openErr != nil {
			return openErr
		}
		defer func() { err = file.CloseAfter(err) }()
		if parts[i], err = format.Parquet.Open(file, file.Size(), codec.OpenOptions{}); err != nil {
			return err
		}
	}
	return j.work.Assemble(t.Outputs[0][table], table, t.Sources[0].Table, parts)
}
