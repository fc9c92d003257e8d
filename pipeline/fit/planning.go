package fit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/align"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
)

// plan finds the inputs, refuses what can be refused without reading them, and divides them into jobs.
func (s *session) plan(ctx context.Context) (err error) {
	if s.summary.Out, err = store.Resolve(s.Out); err != nil {
		return usage.Errorf("--out: %w", err)
	}
	if s.set, err = discover.Find(ctx, s.store, s.Inputs, nil); store.IsPassing(err) {
		return err
	} else if err != nil {
		return usage.Wrap(err)
	}
	for _, note := range s.set.Notes {
		s.Watcher.Note(note)
	}
	if err := s.checkOut(ctx); err != nil {
		return usage.Errorf("--out %s: %w", s.Out, err)
	}
	if s.shape, err = s.findShape(ctx, s.store, s.set); err != nil {
		return err
	}
	if s.summary.Recipe = s.shape.recipe != nil; s.shape.passed != nil {
		s.Watcher.Note(fmt.Sprintf("left out %s, as times or results by their names; --columns can name them", discover.Some(s.shape.passed)))
	}
	return s.divide(ctx)
}

// divide looks at every input, and makes the jobs. They are measured and cut as those of a run would be.
func (s *session) divide(ctx context.Context) error {
	mixture, err := segment.Compile(reader(s.shape.standIns))
	if err != nil {
		return usage.Wrap(err)
	}
	options := schemas.DefaultRunOptions()
	options.ID, options.Order = s.ID, s.Order
	aligner, err := align.New(mixture, options)
	if err != nil {
		return usage.Wrap(err)
	}
	open := s.open(s.shape.inputs, s.shape.recipe)
	units, err := plan.Units(ctx, s.store, s.set, plan.Options{ID: s.ID, Scope: s.Scope, Open: open,
		Progress: func(done, total int) { s.Watcher.Update(float64(done)/float64(total), "checking the inputs") },
		Inspect: func(source codec.Source, unit *schemas.Unit) error {
			if _, err := recipeOf(source, s.shape.recipe); err != nil {
				return err
			}
			if err := s.shape.check(&s.Options, source); err != nil {
				return err
			}
			unit.Memory = aligner.Memory(source.Table, unit.Files[0].Size)
			return nil
		}})
	if err != nil {
		return err
	}
	s.fleet = fleet{
		common: spec{Fit: rand.Text(), Parent: s.set.Parent, ID: s.ID, Order: s.Order, Labels: s.Labels, Open: open},
		failed: &s.summary.Failures,
	}
	return s.fleet.divide(slices.DeleteFunc(units, s.summary.addUnit), s.Seed, func(unit schemas.Unit, total int64) ([]align.Shard, error) {
		return s.cut(ctx, aligner, unit, total)
	})
}

// checkOut refuses to lose a file, unless it is a model and --overwrite says so.
func (s *session) checkOut(ctx context.Context) error {
	info, err := s.store.Stat(ctx, s.summary.Out)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Dir:
		return errors.New("it is a folder; name the model's file, such as model.json")
	case slices.ContainsFunc(s.set.Files, func(f schemas.InputFile) bool { return store.Join(s.set.Parent, f.Path) == s.summary.Out }):
		return errors.New("it is one of the inputs; name another file")
	case info.Size > 0 && !s.Overwrite:
		return errors.New("it exists; name another file, or add --overwrite to replace it")
	}
	s.Overwrite = true // An empty file, as from mktemp, has nothing to lose.
	return nil
}
