package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/worker"
	"github.com/mixseg/mixseg/schemas"
)

// Work is what a kind of batch does. Its functions are called concurrently.
type Work struct {
	// Open says how to open the inputs.
	Open codec.OpenOptions
	// Run does one unit, or one shard. An error fails it alone, unless it is a passing fault of the storage.
	Run func(context.Context, *Task) (schemas.Summary, error)
	// Assemble joins what the shards wrote of one table. Only a kind whose Request has Cut needs it.
	Assemble func(w io.Writer, table string, input codec.Table, parts []codec.Table) error
	// ForJob, if not nil, gives each job a Work of its own, which may keep things from one unit to the next until end.
	ForJob func() (work *Work, end func())
}

// A Task is a unit, with its files open.
type Task struct {
	// Worker lends cores, and has the store.
	Worker *worker.Task
	Unit   schemas.Unit
	// Sources and Outputs are parallel to the unit's Files. Outputs are keyed by table, and nil for a neighbour.
	Sources []codec.Source
	Outputs []map[string]io.Writer
	// Shard, if not nil, is the one of the unit's Shards to do.
	Shard json.RawMessage
	// Advance reports rows done, for the progress bar. It is safe for concurrent use.
	Advance func(rows int64)
}

// Kind makes a kind of job from a function that turns a batch's settings into its Work.
// A worker calls that once for a batch, not once for each job.
func Kind(prepare func(*schemas.BatchHeader) (*Work, error)) worker.Kind {
	plans := &planCache{prepare: prepare}
	return worker.Kind{Run: plans.run, Failed: plans.failed, Finish: finish}
}

// A livePlan is what a worker needs of _batch.json.
type livePlan struct {
	schemas.BatchHeader
	stamp string
	jobs  map[string]bool // those that may commit
	work  func() (*Work, error)
}

// A planCache lets a worker learn, at the price of one stat, whether a job still counts.
type planCache struct {
	prepare func(*schemas.BatchHeader) (*Work, error)
	mu      sync.Mutex
	byPlace map[string]*livePlan
}

// cachedPlans bounds the memory of a worker that sees batch after batch.
const cachedPlans = 16

// errDropped ends a job that its batch no longer wants.
var errDropped = errors.New("the job was cancelled or replaced")

// check returns the plan that lists a job, or errDropped.
func (c *planCache) check(ctx context.Context, st *store.Store, place, job string) (*livePlan, error) {
	stamp, err := planStamp(ctx, st, place)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w. Workers must see the batch's place under the same name as submit", err)
	} else if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.byPlace[place]
	if old != nil && old.stamp == stamp && old.jobs[job] {
		return old, nil
	}
	live, err := readLivePlan(ctx, st, place)
	if err != nil {
		return nil, err
	}
	live.stamp, live.work = stamp, sync.OnceValues(func() (*Work, error) { return c.prepare(&live.BatchHeader) })
	if old != nil && old.Revision == live.Revision {
		live.work = old.work
	}
	if c.byPlace == nil || len(c.byPlace) >= cachedPlans {
		c.byPlace = map[string]*livePlan{}
	}
	if c.byPlace[place] = live; !live.jobs[job] {
		return nil, errDropped
	}
	return live, nil
}

func readLivePlan(ctx context.Context, st *store.Store, place string) (*livePlan, error) {
	data, err := st.ReadFile(ctx, store.Join(place, schemas.BatchFile))
	if err != nil {
		return nil, err
	}
	var file struct {
		schemas.BatchHeader
		Jobs []struct {
			ID string `json:"id"`
		} `json:"jobs"`
	}
	if err = schemas.Decode(data, &file); err == nil {
		err = file.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s of %s: %w", schemas.BatchFile, place, err)
	}
	live := &livePlan{BatchHeader: file.BatchHeader, jobs: make(map[string]bool, len(file.Jobs))}
	for _, job := range file.Jobs {
		live.jobs[job.ID] = !file.Cancelled
	}
	return live, nil
}
