// Package results reads the tables of a run back, for the commands that evaluate, export and report on it.
package results

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// A Run is a batch made by submit run, with as many of its tables as are finished.
type Run struct {
	Batch   *batch.Batch
	Status  *batch.Status
	Model   *modelfile.File
	Options schemas.RunOptions
	// States lists the model's distinct state names. A path holds indexes into it.
	States []string
	Store  *store.Store
}

// Open reads the run at a place, as a user typed it.
func Open(ctx context.Context, st *store.Store, place string) (*Run, error) {
	b, err := batch.Open(ctx, st, place)
	if err != nil {
		return nil, err
	}
	if b.Kind != pipeline.RunKind {
		return nil, usage.Errorf("%s holds the output of %s, which has no alignments. Name the --out of a run", place, b.Kind)
	}
	r := &Run{Batch: b, Store: st}
	if r.Model, r.Options, err = pipeline.RunSettings(&b.BatchHeader); err != nil {
		return nil, usage.Errorf("cannot read %s: %w", store.Join(b.Place, schemas.BatchFile), err)
	}
	r.States = r.Model.Mixture.Names()
	r.Status, err = b.Status(ctx)
	return r, err
}

// Has reports whether the run was asked to write a table.
func (r *Run) Has(table string) bool { return slices.Contains(r.Options.Tables, table) }

// Need refuses a run without one of the tables.
func (r *Run) Need(tables ...string) error {
	if slices.ContainsFunc(tables, r.Has) {
		return nil
	}
	return usage.Errorf("the batch has no %s table, since it ran with --tables %s. Run it again with that table, and --overwrite",
		strings.Join(tables, " or "), strings.Join(r.Options.Tables, ","))
}

// Omitted counts what the tables of a run have no alignment for.
type Omitted struct {
	FailedSequences int64 `json:"failed_sequences"`
	FailedInputs    int   `json:"failed_inputs"`
	PendingInputs   int   `json:"pending_inputs"`
}

// Omitted returns what any account of the run leaves out.
func (r *Run) Omitted() Omitted {
	return Omitted{r.Status.Failed, r.Status.InputsFailed, r.Status.InputsPending}
}

// A Path names one alignment of every sequence.
type Path struct {
	// Column is its name in the alignments table, without the prefix.
	Column string
	// Alpha is nil where each sequence has its own.
	Alpha *float64
}

// Paths lists the state column, then each kept α in rising order if there is an alignments table.
func (r *Run) Paths() []Path {
	paths := []Path{{Column: schemas.StateColumn}}
	if !r.Options.AutoAlpha {
		paths[0].Alpha = &r.Options.Alpha
	}
	if r.Has(schemas.Alignments) {
		for _, alpha := range slices.Compact(slices.Sorted(slices.Values(r.Options.KeepAlphas))) {
			paths = append(paths, Path{schemas.AlphaColumn(alpha), &alpha})
		}
	}
	return paths
}

// Read opens files of the run's tables and calls use with them.
func (r *Run) Read(ctx context.Context, files []batch.File, use func([]codec.Table) error) (err error) {
	var opened []*store.File
	defer func() {
		if cause := recover(); cause != nil { // This may not be the main goroutine.
			err = fmt.Errorf("internal error on the results of %s, perhaps from a damaged file: %v", files[0].Source, cause)
		}
		for _, file := range opened {
			err = file.CloseAfter(err)
		}
	}()
	tables := make([]codec.Table, len(files))
	for i, f := range files {
		file, err := r.Store.Open(ctx, f.Place)
		if err == nil {
			opened = append(opened, file)
			tables[i], err = format.Open(file, file.Size(), codec.OpenOptions{Name: f.Place})
		}
		if err != nil {
			return fmt.Errorf("the results of %s: %w. The batch's own command writes them again", f.Source, err)
		}
	}
	return use(tables)
}

// Scan reads the named columns of one file of the segments or the diagnostics.
func (r *Run) Scan(ctx context.Context, file batch.File, names []string, visit func(*codec.Batch) error) error {
	return r.Read(ctx, []batch.File{file}, func(tables []codec.Table) (err error) {
		columns := make([]int, len(names))
		for i := 0; i < len(names) && err == nil; i++ {
			columns[i], err = codec.Find(tables[0].Columns(), names[i])
		}
		if err == nil {
			err = codec.Each(tables[0], columns, visit)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Place, err)
		}
		return nil
	})
}
