// Package discover turns a command's arguments into the list of its input files.
//
// An argument is a file, a folder or a glob, on disk or on S3. Below a folder or a glob, names that start with "_"
// or "." are skipped, as every lake reader does. A Delta table's log says which of its files count.
package discover

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// A Set is the inputs of a command.
type Set struct {
	// Parent is the deepest folder that holds all the inputs. A lone folder is its own parent.
	Parent string
	// Files are sorted by path, as by [Compare], and each is there once.
	Files []schemas.InputFile
	// Roots are the places that a worker must be let into, to read the files.
	Roots []string
	// Notes tell the user what was passed over.
	Notes []string
}

type finder struct {
	store   *store.Store
	skip    func(place string) bool
	files   map[string]store.Info
	parent  string
	roots   map[string]bool
	tables  map[string]liveFiles // by folder; nil for one that is no Delta table
	skipped map[string][]string  // places, by the reason
}

// Find lists the inputs that args name, without the files for which skip, if not nil, is true.
// Unless the storage is at fault, an error is the caller's mistake.
func Find(ctx context.Context, st *store.Store, args []string, skip func(place string) bool) (*Set, error) {
	if len(args) == 0 {
		return nil, usage.Errorf("name at least one INPUT: a file, a folder, a glob or an s3:// URL")
	}
	f := &finder{
		store: st, skip: skip, files: map[string]store.Info{}, roots: map[string]bool{},
		tables: map[string]liveFiles{}, skipped: map[string][]string{},
	}
	for _, arg := range args {
		// A shell's * also matches _SUCCESS and _temporary.
		if len(args) > 1 && strings.HasPrefix(store.Base(arg), "_") && hidden(store.Base(arg)) && !knownFormat(arg) {
			f.pass(arg, `lake readers skip names that start with "_"`)
			continue
		}
		if err := f.add(ctx, arg); store.IsPassing(err) {
			return nil, err
		} else if err != nil {
			return nil, usage.Wrap(err)
		}
	}
	if err := f.dropCompanions(ctx); err != nil {
		return nil, err
	}

	set := &Set{Parent: f.parent, Roots: slices.Collect(maps.Keys(f.roots))}
	for _, reason := range slices.Sorted(maps.Keys(f.skipped)) {
		set.Notes = append(set.Notes, fmt.Sprintf("skipped %s: %s", Some(f.skipped[reason]), reason))
	}
	if len(f.files) == 0 {
		return nil, usage.Errorf("%s", strings.Join(append([]string{"there is no input file in " + Some(args)}, set.Notes...), "; "))
	}
	for place, info := range f.files {
		rel, _ := store.Rel(f.parent, place)
		if !utf8.ValidString(place) || !fs.ValidPath(rel) {
			return nil, usage.Errorf("rename %q: its outputs could not be named after it", place)
		}
		set.Files = append(set.Files, schemas.InputFile{Path: rel, Size: info.Size, Stamp: info.Version})
	}
	slices.SortFunc(set.Files, func(a, b schemas.InputFile) int { return Compare(a.Path, b.Path) })
	return set, nil
}

// add adds the files of one argument. A name that exists is never taken for a glob.
func (f *finder) add(ctx context.Context, arg string) error {
	place, err := store.Resolve(arg)
	if err != nil {
		return err
	}
	folder, found := place, []store.Info(nil)
	switch info, err := f.store.Stat(ctx, place); {
	case err != nil && strings.ContainsAny(arg, globCharacters):
		folder, found, err = f.glob(ctx, arg)
		if err != nil {
			return err
		}
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("input %s does not exist", arg)
	case err != nil:
		return err
	case info.Dir:
		if found, err = f.walk(ctx, place, everything); err != nil {
			return err
		}
	default:
		folder, found = store.Dir(place), []store.Info{info}
		if err := f.tablesAbove(ctx, folder); err != nil {
			return err
		}
	}

	for _, info := range found {
		if f.skip != nil && f.skip(info.Place) {
			continue
		}
		if !f.live(info.Place) {
			f.pass(info.Place, "not in the current version of the Delta table")
			continue
		}
		f.files[info.Place] = info
		if info.Link || info.Place == place {
			f.roots[info.Place] = true
		} else {
			f.roots[folder] = true
		}
		if f.parent, err = commonParent(f.parent, folder); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) pass(place, reason string) { f.skipped[reason] = append(f.skipped[reason], place) }

// commonParent returns the deepest folder that holds both a, unless it is empty, and b.
func commonParent(a, b string) (string, error) {
	if a == "" {
		return b, nil
	}
	for parent := range store.Upwards(a) {
		if _, ok := store.Rel(parent, b); ok {
			return parent, nil
		}
	}
	return "", fmt.Errorf("%s and %s have no common parent: run a batch for each", a, b)
}

// knownFormat reports whether a name announces a format that can be read.
func knownFormat(place string) bool { return format.Of(place) != nil }

// Some names the first few of many things, for a message.
func Some(names []string) string {
	const most = 3
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
