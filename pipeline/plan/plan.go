// Package plan divides a command's inputs into units of work, and packs units into jobs.
//
// It looks at every file first, so that a mistake in the call is refused before anything runs.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// The values of Options.Scope. With none, an id that two files have is refused.
const (
	FileScope    = "file"    // such an id is two sequences
	DatasetScope = "dataset" // it is one
)

// Options say how to plan. All are optional.
type Options struct {
	// ID names the id columns.
	ID    []string
	Scope string
	// Neighbours allows units with neighbours, so that a long chain of files, each of which shares
	// a sequence with the next, does not become a single unit.
	Neighbours bool
	Open       codec.OpenOptions
	// Inspect is called, concurrently, for each file that opens, with a unit of that file alone. It may set the unit's
	// Memory and the file's Outputs. An error fails that file. If it is marked by package usage, or if no file is
	// left, it refuses the call.
	Inspect func(codec.Source, *schemas.Unit) error
	// Measure gives a file's Memory after Inspect, at the cost of reading some of it.
	Measure func(ctx context.Context, source codec.Source, size int64) (int64, error)
	// Progress is told how many files have been looked at.
	Progress func(done, total int)
}

// Units looks at each file of a set, and returns units in the order of their first files. Each file is
// one unit's own. A file that cannot be used makes a unit with an Error, and the others go ahead.
func Units(ctx context.Context, st *store.Store, set *discover.Set, options Options) ([]schemas.Unit, error) {
	if options.Scope != "" && options.Scope != FileScope && options.Scope != DatasetScope {
		return nil, usage.Errorf("--id-scope is %q; it must be %s or %s", options.Scope, FileScope, DatasetScope)
	}
	looks := make([]look, len(set.Files))
	compareIDs := options.Scope != FileScope && len(looks) > 1
	glance := options.Open
	glance.Glance = true
	var done atomic.Int64
	err := Each(ctx, set.Parent, len(looks), func(ctx context.Context, i int) error {
		l := &looks[i]
		l.unit = schemas.Unit{Files: []schemas.UnitFile{{InputFile: set.Files[i]}}, Work: set.Files[i].Size}
		err := Read(ctx, st, set.Parent, l.unit, glance, func(sources []codec.Source) error {
			return l.take(ctx, sources[0], options, compareIDs)
		})
		if options.Progress != nil {
			options.Progress(int(done.Add(1)), len(looks))
		}
		if usage.Is(err) || store.IsPassing(err) {
			return fmt.Errorf("%s: %w", set.Files[i].Path, err)
		} else if err != nil {
			l.unit.Error, l.unit.Files[0].Outputs, l.ids = err.Error(), nil, nil
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := anyUsable(looks); err != nil {
		return nil, err
	}
	agreeOnTypes(looks, options.Open)
	return group(looks, options)
}

// Each calls do for the numbers below n, as many at a time as suits the storage of a place.
func Each(ctx context.Context, place string, n int, do func(context.Context, int) error) error {
	workers := runtime.GOMAXPROCS(0)
	if store.IsS3(place) {
		workers = store.Parallel
	}
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(workers, n) {
		group.Go(func() (err error) {
			for i := int(next.Add(1) - 1); i < n && err == nil; i = int(next.Add(1) - 1) {
				err = cmp.Or(do(ctx, i), ctx.Err())
			}
			return err
		})
	}
	return group.Wait()
}

// A look is what planning saw of one file.
type look struct {
	unit     schemas.Unit
	ids      []string
	inferred []codec.Column // those of a CSV file, which stores no types
	unfit    bool           // it opens, but does not suit the call
}

func (l *look) take(ctx context.Context, source codec.Source, options Options, compareIDs bool) (err error) {
	if rows := source.Table.Rows(); rows >= 0 {
		l.unit.Work = rows
	}
	if format.Of(source.Name) == format.CSV {
		l.inferred = source.Table.Columns()
	}
	if options.Inspect != nil {
		if err := options.Inspect(source, &l.unit); err != nil {
			l.unfit = true
			return err
		}
	}
	if options.Measure != nil {
		if l.unit.Memory, err = options.Measure(ctx, source, l.unit.Files[0].Size); err != nil {
			return err
		}
	}
	if compareIDs {
		l.ids, err = codec.IDs(ctx, source, options.ID)
	}
	return err
}

// anyUsable tells a wrong call, which no file suits, from some wrong or damaged files.
func anyUsable(looks []look) error {
	var unfit error
	for _, l := range looks {
		if l.unit.Error == "" {
			return nil
		}
		if l.unfit && unfit == nil {
			unfit = usage.Errorf("%s: %s", l.unit.Name(), l.unit.Error)
		}
	}
	if unfit != nil && len(looks) > 1 {
		return fmt.Errorf("none of the %d inputs can be used. %w", len(looks), unfit)
	}
	return unfit
}
