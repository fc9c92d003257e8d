package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

// Read opens the files of a unit, in their order, and calls use with them. The tables last only until use returns.
//
// It fails if a file is no longer the one that was planned. A panic becomes an error, and a fault of the storage
// is returned in place of whatever error it led to.
func Read(ctx context.Context, st *store.Store, parent string, unit schemas.Unit, options codec.OpenOptions,
	use func([]codec.Source) error) (err error) {
	if unit.Error != "" {
		return errors.New(unit.Error)
	}
	var files []*store.File
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, perhaps from a damaged file: %v", cause)
		}
		for _, file := range files {
			err = file.CloseAfter(err)
		}
	}()

	sources := make([]codec.Source, len(unit.Files))
	for i, input := range unit.Files {
		place := store.Join(parent, input.Path)
		file, err := st.Open(ctx, place)
		if err != nil {
			return err
		}
		files = append(files, file)
		// Only the size is compared: machines that share a disk may not agree on its times.
		if file.Info.Size != input.Size {
			return fmt.Errorf("%s changed after the batch was planned; run the same command again", input.Path)
		}
		options := options
		options.Name = input.Path
		options.Numbers, options.Texts = slices.Concat(options.Numbers, input.Numbers), slices.Concat(options.Texts, input.Texts)
		table, err := format.Open(file, input.Size, options)
		if err != nil {
			return err
		}
		sources[i] = codec.Source{Name: input.Path, Table: table, Keys: discover.Keys(place)}
	}
	opened := slices.Clone(sources) // use may put views in their place
	if err := use(sources); err != nil {
		return err
	}
	for _, source := range opened {
		if table, ok := source.Table.(codec.Releaser); ok {
			table.Release()
		}
	}
	return nil
}

// Preload returns the store for reading these units, in this order, until ctx ends. On S3, their delays then overlap.
func Preload(ctx context.Context, st *store.Store, parent string, units []schemas.Unit) *store.Store {
	if !store.IsS3(parent) {
		return st
	}
	var files []store.Info
	for _, unit := range units {
		for _, input := range unit.Files {
			if unit.Error == "" {
				files = append(files, store.Info{Place: store.Join(parent, input.Path), Size: input.Size})
			}
		}
	}
	return st.Preload(ctx, files)
}
