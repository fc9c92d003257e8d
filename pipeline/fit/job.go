package fit

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline/align"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/worker"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/learn"
)

// KindName is the kind of the jobs of a fit.
const KindName = "fit"

// The steps that a job may be asked for. A fit surveys and samples once, and then expects many times.
const (
	surveyStep = "survey" // count the texts of some columns
	sampleStep = "sample" // check the sequences, and draw a sample
	expectStep = "expect" // the E-step
)

// spec is a job of a fit.
type spec struct {
	Step string `json:"step"`
	// Fit is new for every call of Run, so that no worker takes what it has kept for another's data.
	Fit    string `json:"fit"`
	Parent string `json:"parent"`
	Parts  []part `json:"parts"`

	ID         []string          `json:"id,omitempty"`
	Order      string            `json:"order,omitempty"`
	Labels     string            `json:"labels,omitempty"`
	LabelNames []string          `json:"label_names,omitempty"`
	Open       codec.OpenOptions `json:"open"`

	Texts []textColumn `json:"texts,omitempty"`
	// Model says which columns to read. With Strict, sampling reports the sequences that it cannot produce.
	Model  json.RawMessage `json:"model,omitempty"`
	Strict bool            `json:"strict,omitempty"`
	Subset learn.Subset    `json:"subset,omitzero"`
	Blind  bool            `json:"blind,omitempty"`
}

// part is a unit with its place in the data.
type part struct {
	schemas.Unit
	// Shard, if set, limits it to the sequences that begin in some row groups.
	Shard *align.Shard `json:"shard,omitempty"`
	// Seed and Share are those of its sample, and First is the index of its first sequence.
	Seed  uint64  `json:"seed"`
	Share float64 `json:"share"`
	First int     `json:"first"`
}

// result is what a job returns, in gob, which keeps every bit of a number.
type result struct {
	Findings []finding // for each part, except in an E-step
	Sample   *learn.Sample
	Tally    *learn.Tally
}

// finding is what a job saw of one part.
type finding struct {
	// Error says why the part is of no use.
	Error string
	Texts []map[string]int64
	// Sequences counts the valid ones, and Longest is the length of one.
	Sequences, Longest int
	// Summary has the failures.
	Summary schemas.Summary
}

func encode(value any) ([]byte, error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(value)
	return buffer.Bytes(), err
}

func decode(data []byte, value any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(value) }

// Kind returns the worker's side of a fit.
func Kind() worker.Kind {
	kept := new(cache)
	return worker.Kind{Run: func(ctx context.Context, t *worker.Task) (_ []byte, err error) {
		j := &job{task: t}
		if err := t.Decode(&j.spec); err != nil {
			return nil, err
		}
		if j.Model != nil {
			if j.model, err = modelfile.Parse(j.Model); err != nil {
				return nil, err
			}
		}
		j.shelf = kept.open(j.Fit, t.Budget())
		defer j.shelf.close()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		j.inputs = plan.Preload(ctx, t.Store, j.Parent, j.toRead())
		var r result
		switch j.Step {
		case surveyStep:
			r.Findings, err = j.eachPart(ctx, j.survey)
		case sampleStep:
			r, err = j.sample(ctx)
		case expectStep:
			r.Tally, err = j.expect(ctx)
		default:
			err = fmt.Errorf("this worker does not know the step %q of a fit: upgrade it", j.Step)
		}
		if err != nil {
			return nil, err
		}
		return encode(r)
	}}
}

type job struct {
	spec
	task   *worker.Task
	model  *modelfile.File
	shelf  *shelf
	inputs *store.Store
}

// toRead returns the units that the job will read whole.
func (j *job) toRead() (units []schemas.Unit) {
	for _, p := range j.Parts {
		if _, kept := j.shelf.get(p.key()); p.Shard == nil && (!kept || j.Step != expectStep) {
			units = append(units, p.Unit)
		}
	}
	return units
}

// eachPart looks at each part. One that is at fault fails alone.
func (j *job) eachPart(ctx context.Context, look func(context.Context, part, *finding) error) ([]finding, error) {
	findings := make([]finding, len(j.Parts))
	for i, p := range j.Parts {
		err := look(ctx, p, &findings[i])
		if store.IsPassing(err) || errors.Is(err, store.ErrOutside) || ctx.Err() != nil {
			return nil, errors.Join(err, ctx.Err())
		} else if err != nil {
			findings[i] = finding{Error: err.Error()}
		}
	}
	return findings, nil
}

func (j *job) sample(ctx context.Context) (r result, err error) {
	r.Sample = new(learn.Sample)
	for _, p := range j.Parts {
		r.Sample.Share += p.Share
	}
	r.Findings, err = j.eachPart(ctx, func(ctx context.Context, p part, f *finding) error {
		own := learn.Sample{Seed: p.Seed, Share: p.Share}
		err := j.read(ctx, p, &f.Summary, func(seq learn.Sequence) bool {
			own.Add(seq)
			f.Sequences, f.Longest = f.Sequences+1, max(f.Longest, seq.Length)
			return true
		})
		if err == nil {
			own.Settle()
			r.Sample.Merge(&own)
		}
		return err
	})
	r.Sample.Settle()
	return r, err
}

var errStopped = errors.New("stopped")

func (j *job) expect(ctx context.Context) (*learn.Tally, error) {
	err := io.EOF
	next, stop := iter.Pull(func(yield func(learn.Sequence) bool) {
		for _, p := range j.Parts {
			if fault := j.recall(ctx, p, func(seq learn.Sequence) bool {
				seq.Index += p.First
				return yield(seq)
			}); fault != nil {
				err = fmt.Errorf("%s: %w", p.Name(), fault)
				return
			}
		}
	})
	defer stop()
	cores := learn.Cores{Borrow: j.task.Borrow, Progress: func(int) { j.task.Advance(0) }}
	return learn.Round{Model: j.model.Model, Subset: j.Subset, Blind: j.Blind}.Expect(ctx, cores, func() (learn.Sequence, error) {
		if seq, ok := next(); ok {
			return seq, nil
		}
		return learn.Sequence{}, err
	})
}

// recall is read, from memory if the part was kept.
func (j *job) recall(ctx context.Context, p part, yield func(learn.Sequence) bool) error {
	sequences, ok := j.shelf.get(p.key())
	if !ok {
		return j.read(ctx, p, new(schemas.Summary), yield)
	}
	for _, seq := range sequences {
		if !yield(seq) {
			return errStopped
		}
	}
	return nil
}

// read yields a part's valid sequences, numbered from 0, and keeps them if there is room.
func (j *job) read(ctx context.Context, p part, failures *schemas.Summary, yield func(learn.Sequence) bool) error {
	decoder, err := j.model.Mixture.NewDecoder(segment.Options{})
	if err != nil {
		return err
	}
	request := codec.Request{ID: j.ID, Order: j.Order, Inputs: decoder.Inputs(), Labels: j.Labels, LabelNames: j.LabelNames}
	return j.open(ctx, p, func(sources []codec.Source, from, to int64) error {
		sequences, err := codec.NewSequences(ctx, sources, request)
		if err != nil {
			return err
		}
		defer sequences.Close()
		for i, entry := range sequences.Entries {
			sequences.Entries[i].Skip = entry.First < from || entry.First >= to
		}
		box := j.shelf.newBox()
		defer box.discard()
		for index := 0; sequences.Peek() != nil; {
			q, err := sequences.Next()
			if err != nil {
				return err
			}
			fail := func(status string, cause error) {
				failures.Add(schemas.Summary{Failed: 1, Failures: []schemas.SequenceFailure{
					{Source: sources[q.Source].Name, SequenceID: q.ID, Status: status, Message: cause.Error()}}})
			}
			if q.Invalid == nil {
				q.Invalid = decoder.Load(q.Sequence, q.Labels)
			}
			if q.Invalid != nil {
				fail(schemas.StatusInvalid, q.Invalid)
				continue
			}
			// An impossible sequence keeps its number, and every E-step leaves it out.
			if j.Strict {
				if _, err := decoder.LogLikelihood(ctx); errors.Is(err, segment.ErrImpossible) {
					fail(schemas.StatusImpossible, err)
				}
			}
			seq := learn.Sequence{Sequence: q.Sequence, Labels: q.Labels, Index: index}
			if box.add(seq); !yield(seq) {
				return errStopped
			}
			index++
		}
		box.keep(p.key())
		return nil
	})
}
