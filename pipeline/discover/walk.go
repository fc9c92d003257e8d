package discover

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

const globCharacters = "*?[{"

// A pattern is a glob below a folder. A folder that it matches stands for all of its files.
type pattern string

const everything pattern = "**"

func (p pattern) matches(rel string) bool {
	return p == everything || doublestar.MatchUnvalidated(string(p), rel) || doublestar.MatchUnvalidated(string(p)+"/**", rel)
}

// mayMatchBelow spares a glob the walk through folders that it cannot reach.
func (p pattern) mayMatchBelow(folder string) bool {
	parts := strings.Split(string(p), "/")
	for i, name := range strings.Split(folder, "/") {
		if i == len(parts) || parts[i] == "**" || strings.Contains(parts[i], "{") {
			break
		}
		if !doublestar.MatchUnvalidated(parts[i], name) {
			return false
		}
	}
	return true
}

// glob returns the files that a glob matches, and their common parent.
func (f *finder) glob(ctx context.Context, arg string) (parent string, found []store.Info, err error) {
	base, rest := doublestar.SplitPattern(filepath.ToSlash(arg))
	if rest = strings.TrimSuffix(rest, "/"); !doublestar.ValidatePattern(rest) {
		return "", nil, fmt.Errorf("input %s does not exist, and is not a valid glob", arg)
	}
	if base, err = store.Resolve(base); err != nil {
		return "", nil, err
	}
	if found, err = f.walk(ctx, base, pattern(rest)); err == nil && len(found) == 0 {
		err = fmt.Errorf("no input file matches %s", arg)
	}
	for _, info := range found {
		parent, _ = commonParent(parent, store.Dir(info.Place))
	}
	return parent, found, err
}

// walk lists the observation files that match below a folder.
func (f *finder) walk(ctx context.Context, folder string, p pattern) ([]store.Info, error) {
	if err := f.tablesAbove(ctx, folder); err != nil {
		return nil, err
	}
	suspects := map[string]bool{} // folders that may be lake tables
	listed, err := f.store.List(ctx, folder, func(rel string) bool {
		if slices.Contains(tableMarkers, path.Base(rel)) {
			suspects[store.Join(folder, path.Dir(rel))] = true
		}
		return !hidden(path.Base(rel)) && p.mayMatchBelow(rel)
	})
	if err != nil {
		return nil, err
	}
	batches := map[string]bool{}
	for _, info := range listed {
		if store.Base(info.Place) == schemas.BatchFile {
			batches[store.Dir(info.Place)] = true
		}
	}

	var found []store.Info
	for _, info := range listed {
		rel, _ := store.Rel(folder, info.Place)
		switch name := path.Base(rel); {
		case hidden(name) || !p.matches(rel) || f.skip != nil && f.skip(info.Place):
		case inResults(folder, rel, p, batches):
			f.pass(info.Place, "results of a batch; name their folder to read them")
		case strings.Contains(name, ".") && !knownFormat(name):
			f.pass(info.Place, unknownFormat)
		default:
			found = append(found, info)
		}
	}
	if len(suspects) > 0 {
		for _, info := range found {
			for above := range store.Upwards(info.Place) {
				if !suspects[above] {
					continue
				}
				if err := f.table(ctx, above); err != nil {
					return nil, err
				}
			}
		}
	}
	if err := f.checkComplete(folder, p, listed); err != nil {
		return nil, err
	}
	return f.dropStrays(ctx, found)
}

// hidden is the rule of Spark: a key=value folder counts even if its key starts with "_".
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// inResults reports whether a walk came upon a file in a table folder of some run, without being sent there by name.
func inResults(folder, rel string, p pattern, batches map[string]bool) bool {
	if len(batches) == 0 {
		return false
	}
	for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
		if name := path.Base(dir); slices.Contains(schemas.Tables, name) && batches[store.Join(folder, path.Dir(dir))] {
			return !strings.Contains(string(p), name)
		}
	}
	return false
}

const unknownFormat = "no format of observations has such a name"

// dropStrays keeps a file without an extension only if it is Parquet, as Hive and Trino write it.
func (f *finder) dropStrays(ctx context.Context, found []store.Info) ([]store.Info, error) {
	var unnamed []string
	for _, info := range found {
		if !knownFormat(info.Place) {
			unnamed = append(unnamed, info.Place)
		}
	}
	stray, err := f.peek(ctx, unnamed, func(file *store.File) bool {
		var magic [4]byte
		_, _ = file.ReadAt(magic[:], 0)
		return string(magic[:]) != "PAR1"
	})
	var kept []store.Info
	for _, info := range found {
		if stray[info.Place] {
			f.pass(info.Place, unknownFormat)
		} else {
			kept = append(kept, info)
		}
	}
	return kept, err
}

// peek opens files side by side, and returns those that pass a test. One that does not open is not among them:
// it stays an input, and fails alone.
func (f *finder) peek(ctx context.Context, places []string, test func(*store.File) bool) (map[string]bool, error) {
	var mu sync.Mutex
	passed := map[string]bool{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(store.Parallel)
	for _, place := range places {
		group.Go(func() error {
			file, err := f.store.Open(ctx, place)
			if err != nil {
				return nil
			}
			defer file.Close()
			if test(file) {
				mu.Lock()
				defer mu.Unlock()
				passed[place] = true
			}
			return file.Err()
		})
	}
	return passed, group.Wait()
}
