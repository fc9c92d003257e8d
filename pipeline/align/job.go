package align

import (
	"context"
	"fmt"
	"io"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
)

// A Job is some inputs whose sequences run across them all, in the order given.
type Job struct {
	Inputs []Input
	// Borrow, if set, takes an idle core and that much memory, without waiting.
	Borrow func(memory int64) (giveBack func(), ok bool)
	// Advance, if set, is told of rows done. Any goroutine may call it.
	Advance func(rows int64)
}

// An Input is a source and the place of its results.
type Input struct {
	codec.Source
	// Output is nil for an input that is only read, to complete the sequences of the others.
	// A sequence's segments, diagnostics and counts go to the input that has its first row.
	Output *Output
	// Shard, if set, limits the job to a part of the file, and Output then takes parts for
	// [Aligner.Assemble].
	Shard *Shard
}

// An Output has a writer for each table that is wanted.
type Output struct{ Alignments, Segments, Diagnostics io.Writer }

// A run is a job in progress.
type run struct {
	*Aligner
	Job
	ctx       context.Context
	sequences *codec.Sequences
	// owned has, for each input, the rows whose alignments are written.
	owned []span

	alignments, segments, diagnostics tableWriters
	placer                            placer
	summary                           schemas.Summary
}

// A span is a range of rows, counted through all of a job's inputs.
type span struct{ from, to int64 }

// Run does a job. A sequence that fails is recorded in the tables and the summary, and is no error.
// An error that wraps none from a reader, a writer or the context would come again on a retry.
func (a *Aligner) Run(ctx context.Context, job Job) (_ schemas.Summary, err error) {
	if job.Borrow == nil {
		job.Borrow = func(int64) (func(), bool) { return nil, false }
	}
	if job.Advance == nil {
		job.Advance = func(int64) {}
	}
	r := &run{Aligner: a, Job: job, ctx: ctx}
	sources, firsts := make([]codec.Source, len(job.Inputs)), make([]int64, len(job.Inputs))
	for i, input := range job.Inputs {
		if sources[i] = input.Source; input.Shard != nil {
			sources[i].Table, firsts[i], err = input.Shard.Narrow(input.Table)
		}
		if err == nil {
			err = a.Check(sources[i])
		}
		if err != nil && len(sources) > 1 {
			err = fmt.Errorf("%s: %w", input.Name, err)
		}
		if err != nil {
			return schemas.Summary{}, err
		}
	}
	if r.sequences, err = codec.NewSequences(ctx, sources, a.request); err != nil {
		return schemas.Summary{}, err
	}
	defer r.sequences.Close()
	r.chooseSequences(firsts)
	r.openTables()
	if err := r.schedule(); err != nil {
		return schemas.Summary{}, err
	}
	for _, table := range []*tableWriters{&r.alignments, &r.segments, &r.diagnostics} {
		if _, err := table.at(len(job.Inputs)); err != nil {
			return schemas.Summary{}, err
		}
	}
	return r.summary, nil
}

// chooseSequences works out the owned rows, and skips the sequences that have none of them.
// firsts has the first own row of each input that is a shard.
func (r *run) chooseSequences(firsts []int64) {
	var start int64
	all := true
	for i, input := range r.Inputs {
		owned := span{start, r.sequences.Ends[i]}
		if input.Output == nil {
			owned.to, all = start, false
		} else if input.Shard != nil {
			owned, all = span{start + firsts[i], start + firsts[i] + input.Shard.Rows}, false
		}
		r.owned, start = append(r.owned, owned), r.sequences.Ends[i]
	}
	if all {
		return
	}
	entries := r.sequences.Entries
	for i := range entries {
		entries[i].Skip = !r.reports(&entries[i])
	}
	overlaps(r.sequences.Runs, r.owned, func(_ int, entry int32) { entries[entry].Skip = false })
}

// overlaps calls visit for each run that has rows in one of some ordered spans.
func overlaps(runs []codec.Run, spans []span, visit func(span int, entry int32)) {
	var row int64
	for i, s := range spans {
		for ; s.from < s.to && len(runs) > 0 && row < s.to; runs = runs[1:] {
			end := row + int64(runs[0].Rows)
			if end > s.from {
				visit(i, runs[0].Entry)
			}
			if end > s.to {
				break
			}
			row = end
		}
	}
}

// reports says whether this job writes a sequence's segments and diagnostics, and counts it.
func (r *run) reports(e *codec.Entry) bool {
	owned := r.owned[e.Source]
	return r.Inputs[e.Source].Output != nil && (e.Rows == 0 || owned.from <= e.First && e.First < owned.to)
}
