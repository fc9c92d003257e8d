package fit

import (
	"context"
	"fmt"
	"math"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/align"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

// A large file is cut into shards of at least shardRows, and of at least one part in mostShards of the data.
const (
	shardRows  = 1 << 20
	mostShards = 4 * plan.FleetCores
)

// cut divides a unit's file, if it is large and can be read in parts.
func (s *session) cut(ctx context.Context, aligner *align.Aligner, unit schemas.Unit, total int64) (shards []align.Shard, err error) {
	rows := max(total/mostShards, shardRows)
	if len(unit.Files) > 1 || unit.Work < 2*rows {
		return nil, nil
	}
	err = plan.Read(ctx, s.store, s.set.Parent, unit, s.fleet.common.Open, func(sources []codec.Source) (err error) {
		shards, err = aligner.Shards(ctx, sources[0], rows)
		return err
	})
	if store.IsPassing(err) {
		return nil, err
	}
	return shards, nil // A damaged file stays whole, and fails in its job.
}

// key tells a part from the others of its fit.
func (p part) key() string { return fmt.Sprint(p.Name(), p.Shard) }

// open calls use with the sources of a part, and the rows among them at which its own sequences begin.
func (j *job) open(ctx context.Context, p part, use func(sources []codec.Source, from, to int64) error) error {
	return plan.Read(ctx, j.inputs, j.Parent, p.Unit, j.Open, func(sources []codec.Source) error {
		s := p.Shard
		if s == nil {
			return use(sources, 0, math.MaxInt64)
		}
		table, from, err := s.Narrow(sources[0].Table)
		if err != nil {
			return err
		}
		sources[0].Table = table
		if err := use(sources, from, from+s.Rows); err != nil {
			return fmt.Errorf("row groups %d to %d: %w", s.From, s.To-1, err)
		}
		return nil
	})
}
