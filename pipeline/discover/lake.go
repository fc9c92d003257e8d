package discover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/pipeline/store"
)

// The sub-folders by which a lake table is known. Such a table keeps superseded
// files beside its live ones, so reading it as a plain folder counts rows twice.
const (
	deltaLog        = "_delta_log"
	icebergMetadata = "metadata"
	hudiMetadata    = ".hoodie"
)

var tableMarkers = []string{deltaLog, icebergMetadata, hudiMetadata}

// liveFiles is the set of places that make up the current version of a Delta table.
type liveFiles map[string]bool

// tablesAbove looks for a lake table in a folder and in all those above it.
func (f *finder) tablesAbove(ctx context.Context, folder string) error {
	for above := range store.Upwards(folder) {
		if err := f.table(ctx, above); err != nil {
			return err
		}
	}
	return nil
}

// table reads the log of a folder that is a Delta table, and refuses other lake tables.
func (f *finder) table(ctx context.Context, folder string) error {
	if _, seen := f.tables[folder]; seen {
		return nil
	}
	f.tables[folder] = nil
	for _, marker := range tableMarkers {
		// Users often may not look above their own folder, and then have no table there.
		info, err := f.store.Stat(ctx, store.Join(folder, marker))
		if store.IsPassing(err) {
			return err
		} else if !info.Dir {
			continue
		}
		files, err := f.store.List(ctx, info.Place, func(string) bool { return false })
		switch {
		case marker == hudiMetadata:
			return unreadableTable(folder, "a Hudi table, which cannot be read")
		case marker == icebergMetadata && slices.ContainsFunc(files, isIcebergMetadata):
			return unreadableTable(folder, "an Iceberg table, which cannot be read")
		case marker == deltaLog && err == nil:
			f.tables[folder], err = readDelta(ctx, f.store, folder, files)
			return err
		case marker == deltaLog || store.IsPassing(err):
			return err
		}
	}
	return nil
}

func isIcebergMetadata(file store.Info) bool {
	return strings.HasSuffix(strings.TrimSuffix(file.Place, ".gz"), ".metadata.json")
}

func unreadableTable(folder, what string) error {
	return fmt.Errorf("%s is %s. Export its current rows as plain Parquet files, and name those", folder, what)
}

// live reports whether a file is in no Delta table, or in the current version of one.
func (f *finder) live(place string) bool {
	for folder := range store.Upwards(place) {
		if files := f.tables[folder]; files != nil {
			return files[place]
		}
	}
	return true
}

// checkComplete refuses a listing that lacks a matching file of some Delta table.
func (f *finder) checkComplete(folder string, p pattern, listed []store.Info) error {
	for table, files := range f.tables {
		for place := range files {
			if rel, ok := store.Rel(folder, place); !ok || !p.matches(rel) {
				continue
			}
			_, there := slices.BinarySearchFunc(listed, place, func(i store.Info, place string) int { return strings.Compare(i.Place, place) })
			if !there {
				return fmt.Errorf("the log of the Delta table %s names %s, which is missing", table, place)
			}
		}
	}
	return nil
}
