// Package batch plans, commits and resumes the work of run and convert, and says how far it has come.
//
// A batch's place is the whole truth about it, so the broker may be lost at any time:
//
//	_batch.json      the settings, the inputs and the jobs; replaced only by compare-and-swap
//	_batch/ID.json   the record of each finished job, written after its outputs
//	_SUCCESS         written last, if every job has a record and nothing failed
//
// A job commits only while _batch.json lists its random ID, and doing it twice is harmless.
package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// recordFolder holds the jobs' records. Lake readers skip it, as they do every name that starts with "_".
const recordFolder = "_batch"

func recordName(job string) string { return path.Join(recordFolder, job+".json") }

// A Batch is what a place held when it was last read.
type Batch struct {
	*schemas.Batch
	Place string
	// Roots, after Start, are the places that the workers use.
	Roots []string

	store   *store.Store
	raw     []byte                     // _batch.json
	stamp   string                     // of raw; empty if unknown
	listed  map[string]store.Info      // the record folder, by path from the place
	records map[string]*schemas.Record // by job
}

// Open reads the batch at a place, as a user typed it. If there is none, the error is the caller's mistake.
func Open(ctx context.Context, st *store.Store, place string) (*Batch, error) {
	resolved, err := store.Resolve(place)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	b := &Batch{Place: resolved, store: st}
	err = b.Refresh(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usage.Errorf("there is no batch at %s: it has no %s. Name the --out of a run", place, schemas.BatchFile)
	}
	return b, err
}

func (b *Batch) at(name string) string { return store.Join(b.Place, name) }

// Refresh reads what has changed at the place.
func (b *Batch) Refresh(ctx context.Context) error {
	// The folder is listed first: what it holds of jobs that the plan then lacks is certainly out of date.
	listed, err := b.list(ctx, recordFolder, nil)
	if err != nil {
		return err
	}
	stamp, err := planStamp(ctx, b.store, b.Place)
	if err != nil {
		return err
	}
	if stamp != b.stamp {
		if err := b.readPlan(ctx); err != nil {
			return err
		}
		b.stamp = stamp
	}

	records := make([]*schemas.Record, len(b.Jobs))
	err = plan.Each(ctx, b.Place, len(b.Jobs), func(ctx context.Context, i int) (err error) {
		id := b.Jobs[i].ID
		if info, ok := listed[recordName(id)]; ok {
			if records[i] = b.records[id]; records[i] == nil || info.Version != b.listed[recordName(id)].Version {
				records[i], err = readRecord(ctx, b.store, info.Place)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	b.listed, b.records = listed, map[string]*schemas.Record{}
	for i, record := range records {
		if record != nil {
			b.records[b.Jobs[i].ID] = record
		}
	}
	return nil
}

func (b *Batch) readPlan(ctx context.Context) error {
	raw, err := b.store.ReadFile(ctx, b.at(schemas.BatchFile))
	if err != nil || slices.Equal(raw, b.raw) && b.Batch != nil {
		return err
	}
	parsed, err := schemas.ParseBatch(raw)
	if err != nil {
		return usage.Errorf("cannot read %s: %w. Use another place, or remove this one", b.at(schemas.BatchFile), err)
	}
	b.Batch, b.raw = parsed, raw
	return nil
}

// writePlan replaces _batch.json, unless another process has since b was read.
func (b *Batch) writePlan(ctx context.Context) error {
	raw, err := json.Marshal(b.Batch)
	if err == nil {
		err = b.store.Swap(ctx, b.at(schemas.BatchFile), b.raw, raw)
	}
	if err == nil {
		b.raw, b.stamp = raw, ""
	}
	return err
}

// planStamp returns a text that changes whenever a place's _batch.json does.
func planStamp(ctx context.Context, st *store.Store, place string) (string, error) {
	info, err := st.Stat(ctx, store.Join(place, schemas.BatchFile))
	return fmt.Sprint(info.Version, " ", info.Size), err
}

// replanned reports whether _batch.json is known to have changed since b was read.
func (b *Batch) replanned(ctx context.Context) bool {
	stamp, err := planStamp(ctx, b.store, b.Place)
	return err == nil && stamp != b.stamp
}

// list returns the files below a folder of the place, by their paths from the place.
func (b *Batch) list(ctx context.Context, folder string, descend func(string) bool) (map[string]store.Info, error) {
	files, err := b.store.List(ctx, b.at(folder), descend)
	byName := make(map[string]store.Info, len(files))
	for _, file := range files {
		name, _ := store.Rel(b.Place, file.Place)
		byName[name] = file
	}
	return byName, err
}

// readRecord returns nil for a record that is missing or damaged: its job is then still to do.
func readRecord(ctx context.Context, st *store.Store, place string) (*schemas.Record, error) {
	data, err := st.ReadFile(ctx, place)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	record := new(schemas.Record)
	if schemas.Decode(data, record) != nil || record.Version != schemas.BatchVersion {
		return nil, nil
	}
	return record, nil
}

func writeRecord(ctx context.Context, st *store.Store, place string, record *schemas.Record) error {
	record.Version = schemas.BatchVersion
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return st.WriteFile(ctx, place, data)
}

// A File is one finished file of a table.
type File struct {
	// Source is the path of its input, relative to the batch's Parent.
	Source string
	Place  string
}

// Files lists the finished files of a table, sorted by source.
func (b *Batch) Files(table string) []File {
	var files []File
	for _, job := range b.Jobs {
		for _, unit := range job.Units {
			if result, finished := b.result(job, unit); !finished || result.Error != "" {
				continue
			}
			for file := range unit.Own() {
				if name, ok := file.Outputs[table]; ok {
					files = append(files, File{Source: file.Path, Place: b.at(name)})
				}
			}
		}
	}
	slices.SortFunc(files, func(a, b File) int { return discover.Compare(a.Source, b.Source) })
	return files
}

// result says what became of a unit, if its job has finished.
func (b *Batch) result(job schemas.BatchJob, unit schemas.Unit) (result schemas.UnitResult, finished bool) {
	record := b.records[job.ID]
	if record == nil {
		return result, false
	}
	if result, ok := record.Results[unit.Name()]; ok {
		return result, true
	}
	return schemas.UnitResult{Error: "its job's record does not mention it"}, true
}
