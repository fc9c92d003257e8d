package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"sync"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline/align"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// RunKind is the kind of the batches of submit run.
const RunKind = "run"

// A run is a model with the options of submit run.
type run struct {
	*align.Aligner
	tables  []string
	columns map[string][]string // that each table gains
	open    codec.OpenOptions

	mu    sync.Mutex
	first map[bool]string // an input that is Arrow, and one that is not
}

func newRun(model *modelfile.File, options schemas.RunOptions) (*run, error) {
	aligner, err := align.New(model.Mixture, options)
	if err != nil {
		return nil, err
	}
	r := &run{
		Aligner: aligner, tables: options.Tables, columns: map[string][]string{}, first: map[bool]string{},
		open: codec.OptionsFor(model.Mixture.Inputs(), options.ID, options.Order, model.Recipe),
	}
	for _, table := range r.tables {
		r.columns[table] = aligner.Columns(table)
	}
	return r, nil
}

// RunRequest returns the part of a request that says how to segment.
func RunRequest(model *modelfile.File, options schemas.RunOptions) (batch.Request, error) {
	r, err := newRun(model, options)
	if err != nil {
		return batch.Request{}, usage.Wrap(err)
	}
	request := batch.Request{
		Kind: RunKind, Folders: schemas.Tables, Cut: r.cut,
		Plan: plan.Options{ID: options.ID, Neighbours: true, Open: r.open, Inspect: r.inspect, Measure: r.Measure},
	}
	if request.Model, err = modelfile.Marshal(model.Model, model.Recipe); err == nil {
		request.Options, err = json.Marshal(options)
	}
	return request, err
}

// inspect checks an input's columns, and names its outputs.
func (r *run) inspect(source codec.Source, unit *schemas.Unit) error {
	if err := r.Check(source); errors.As(err, new(*align.ClashError)) {
		return usage.Wrap(err)
	} else if err != nil {
		return err
	}
	if err := r.open.Recipe.Match(source.Table.Metadata()); err != nil {
		return err
	}
	file := &unit.Files[0]
	unit.Memory = r.Memory(source.Table, file.Size)
	file.Outputs = make(map[string]string, len(r.tables))
	from := format.Of(source.Name)
	for _, table := range r.tables {
		columns, keepsFormat := r.columns[table], from == format.Parquet
		if table == schemas.Alignments {
			if err := r.oneFormat(source.Name, from == format.Arrow); err != nil {
				return err
			}
			keepsFormat, columns = keepsFormat || from == format.Arrow, slices.Grow(slices.Clip(columns), len(source.Table.Columns()))
			for _, column := range source.Table.Columns() {
				columns = append(columns, column.Name)
			}
		}
		file.Outputs[table] = path.Join(table, batch.OutputName(source.Name, columns, !keepsFormat))
	}
	return nil
}

// oneFormat refuses inputs whose alignments could not be read as one dataset.
func (r *run) oneFormat(name string, arrow bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.first[arrow] == "" {
		r.first[arrow] = name
	}
	if len(r.first) > 1 {
		return usage.Errorf("the inputs mix Arrow (%s) with another format (%s), so their alignments would not "+
			"read as one table. Run a batch for each", r.first[true], r.first[false])
	}
	return nil
}

func (r *run) cut(ctx context.Context, source codec.Source, rows int64) ([]json.RawMessage, error) {
	shards, err := r.Shards(ctx, source, rows)
	if err != nil || len(shards) < 2 {
		return nil, err
	}
	encoded := make([]json.RawMessage, len(shards))
	for i, shard := range shards {
		if encoded[i], err = json.Marshal(shard); err != nil {
			return nil, err
		}
	}
	return encoded, nil
}

// RunSettings returns the model and the options that a batch of submit run has stored.
func RunSettings(header *schemas.BatchHeader) (model *modelfile.File, options schemas.RunOptions, err error) {
	if err = json.Unmarshal(header.Options, &options); err == nil {
		model, err = modelfile.Parse(header.Model)
	}
	return model, options, err
}

func prepareRun(header *schemas.BatchHeader) (*batch.Work, error) {
	model, options, err := RunSettings(header)
	if err != nil {
		return nil, err
	}
	r, err := newRun(model, options)
	if err != nil {
		return nil, err
	}
	return &batch.Work{ForJob: func() (*batch.Work, func()) {
		series, end := r.Series()
		return &batch.Work{Open: r.open, Run: segmenter{series}.segment, Assemble: r.Assemble}, end
	}}, nil
}

type segmenter struct{ *align.Aligner }

func (s segmenter) segment(ctx context.Context, t *batch.Task) (schemas.Summary, error) {
	job := align.Job{Borrow: t.Worker.Borrow, Advance: t.Advance}
	for i, source := range t.Sources {
		input := align.Input{Source: source}
		if out := t.Outputs[i]; out != nil {
			input.Output = &align.Output{Alignments: out[schemas.Alignments], Segments: out[schemas.Segments], Diagnostics: out[schemas.Diagnostics]}
		}
		if t.Shard != nil {
			if err := json.Unmarshal(t.Shard, &input.Shard); err != nil {
				return schemas.Summary{}, err
			}
		}
		job.Inputs = append(job.Inputs, input)
	}
	return s.Run(ctx, job)
}
