// Package fit learns a model from files: the work of submit fit.
//
// [Run] chooses columns and families, and gives package learn its data as rounds of jobs on
// the queue. Workers only read: they return statistics, and keep the decoded sequences for
// the next round while they have room. The submitter writes the checkpoint and the model.
package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/learn"
)

// Request is one call of submit fit.
type Request struct {
	Options
	// Inputs and Out are as the user typed them.
	Inputs    []string
	Out       string
	Overwrite bool
	// Version is this program's. A checkpoint of another is not used.
	Version string
	// Cores is how many of this machine's cores the starts and restarts may use.
	Cores int
	// Queue opens the queue, once it is known which places the workers will read.
	Queue   func(roots []string) (q *queue.Queue, stop func(), err error)
	Watcher batch.Watcher
}

// session is a fit under way.
type session struct {
	*Request
	store   *store.Store
	set     *discover.Set
	shape   *shape
	fleet   fleet
	saved   *checkpoint
	summary Summary
}

// Run fits a model and writes it. Inputs and sequences that cannot be used are left out, and listed in
// the summary. After an interruption, the same request carries on where this one stopped.
func Run(ctx context.Context, st *store.Store, r Request) (_ *Summary, err error) {
	s := &session{Request: &r, store: st}
	if err := r.check(); err != nil {
		return nil, usage.Wrap(err)
	}
	if err := s.plan(ctx); err != nil {
		return nil, err
	}
	if err := s.resume(ctx); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.saved.close(ctx, err == nil)) }()

	q, stop, err := r.Queue(s.set.Roots)
	if err != nil {
		return nil, err
	}
	defer stop()
	if s.fleet.rounds, err = q.Rounds(ctx, s.summary.Out); err != nil {
		return nil, err
	}
	defer s.fleet.rounds.Close()
	if !q.Embedded() {
		if workers, err := q.Workers(ctx); err == nil && len(workers) == 0 {
			r.Watcher.Note(batch.NoWorkers)
		}
	}
	result, err := s.learn(ctx)
	if err != nil {
		return nil, err
	}
	s.summary.describe(result)
	return &s.summary, s.write(ctx, result.Model)
}

// resume opens the checkpoint.
func (s *session) resume(ctx context.Context) (err error) {
	var from []byte
	if s.From != nil {
		if from, err = modelfile.Marshal(s.From.Model, s.From.Recipe); err != nil {
			return err
		}
	}
	s.saved, err = openCheckpoint(ctx, s.store, s.summary.Out, s.Version, s.Options, from, s.set.Parent, s.set.Files)
	switch {
	case err != nil:
		return usage.Errorf("--out %s: %w", s.Out, err)
	case s.saved.stale:
		s.Watcher.Note("starting afresh: the unfinished fit of this --out had other inputs or options")
	case len(s.saved.stages) > 0:
		s.Watcher.Note("resuming the unfinished fit")
	}
	return nil
}

// prepare finds the labels and symbols, and with them the options of the fit.
func (s *session) prepare(ctx context.Context) (o learn.Options, err error) {
	texts, err := s.fleet.survey(ctx, s.shape.texts)
	if err != nil {
		return o, err
	}
	if len(s.fleet.jobs) == 0 {
		return o, usage.Errorf("%s", s.summary.first())
	}
	o = learn.Options{Search: s.Search, Cores: learn.LocalCores(s.Cores), Resume: s.saved.stages}
	components := 1
	if s.From != nil {
		o.From, components = s.From.Model, len(s.From.Model.Components)
		s.fleet.common.LabelNames = s.From.Mixture.Names()
	} else if s.Labels != "" {
		if o.Labels = sortedTexts(texts[s.Labels]); len(o.Labels) == 0 {
			return o, usage.Errorf("--labels: column %q is empty; to learn without labels, use --states", s.Labels)
		}
		if i := slices.IndexFunc(o.Labels, func(label string) bool { return len(label) > longestLabel }); i >= 0 {
			return o, usage.Errorf("--labels: %.20q… is too long for a name; if it spells a sequence's labels, make it a list", o.Labels[i])
		}
		s.fleet.common.LabelNames = o.Labels
	}
	g, err := s.grid()
	if err == nil {
		o.Sizes, err = g.sizes(o.Labels, components)
	}
	if err == nil {
		o.Blocks, err = s.shape.blocks(texts)
	}
	if err == nil {
		err = o.Validate()
	}
	return o, usage.Wrap(err)
}

func (s *session) learn(ctx context.Context) (*learn.Result, error) {
	s.fleet.advanced = func(done, total int) { s.Watcher.Update(float64(done)/float64(total), "reading the inputs") }
	o, err := s.prepare(ctx)
	if err != nil {
		return nil, err
	}
	model := o.From
	if model == nil {
		model = reader(o.Blocks)
	}
	sample, err := s.fleet.sample(ctx, model, o.From != nil, s.shape.rowBytes())
	if err != nil {
		return nil, err
	}
	impossible := slices.DeleteFunc(slices.Clone(s.summary.FailedSequences), func(f schemas.SequenceFailure) bool { return f.Status != schemas.StatusImpossible })
	if sample.Sequences == len(impossible) {
		return nil, fmt.Errorf("there is nothing to learn from: %s", s.summary.first())
	}
	for j, input := range s.shape.inputs {
		if sample.Blank(j) {
			s.Watcher.Note(fmt.Sprintf("column %q seems to have no values, so the model will say nothing true of it; --columns can leave it out", input.Column))
		}
	}
	s.fleet.advanced = func(int, int) {}
	o.Step = func(stage string, c learn.Climb) {
		perStep := c.Tally.LogLikelihood / float64(c.Tally.Observations)
		s.Watcher.Update(float64(c.Iterations())/float64(s.Iterations),
			fmt.Sprintf("%s: iteration %d of at most %d, at %.6f nats an observation", stage, c.Iterations(), s.Iterations, perStep))
		if err := s.saved.note(ctx, stage, c); err != nil && ctx.Err() == nil {
			s.Watcher.Note(fmt.Sprintf("carrying on without a new checkpoint: %v", err))
		}
	}
	return learn.Fit(ctx, &s.fleet, sample, o)
}

// write commits the model. A file that has appeared meanwhile is kept, and so is the checkpoint.
func (s *session) write(ctx context.Context, model *segment.Model) error {
	data, err := modelfile.Marshal(model, s.shape.recipe)
	switch {
	case err != nil:
		return err
	case s.Overwrite:
		return s.store.WriteFile(ctx, s.summary.Out, data)
	}
	if err = s.store.Swap(ctx, s.summary.Out, nil, data); errors.Is(err, store.ErrConflict) {
		return fmt.Errorf("%s appeared during the fit; the same command with --overwrite replaces it, without fitting again", s.Out)
	}
	return err
}
