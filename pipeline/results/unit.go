package results

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

// A Unit is some finished inputs, with the neighbours that their sequences run into.
type Unit struct {
	schemas.Unit
	own map[string]bool
	// files has the finished files of the alignments table, or else of the segments, in the order of the inputs.
	files []batch.File
}

// Owns reports whether the sequences that start in a source are the unit's.
func (u Unit) Owns(source string) bool { return u.own[source] }

// Units lists the finished units, sorted by name. There are none without an alignments or a segments table.
func (r *Run) Units() []Unit {
	table := schemas.Alignments
	if !r.Has(table) {
		table = schemas.Segments
	}
	finished := map[string]batch.File{}
	for _, file := range r.Batch.Files(table) {
		finished[file.Source] = file
	}
	var units []Unit
	for planned := range r.Batch.Units() {
		u := Unit{Unit: planned, own: map[string]bool{}}
		for _, input := range planned.Files {
			if file, ok := finished[input.Path]; ok {
				u.files, u.own[input.Path] = append(u.files, file), !input.Neighbour
			}
		}
		if u.Owns(u.Name()) {
			units = append(units, u)
		}
	}
	slices.SortFunc(units, func(a, b Unit) int { return strings.Compare(a.Name(), b.Name()) })
	return units
}

// Sources opens the tables that have a unit's observations: its alignments, or else its inputs.
func (r *Run) Sources(ctx context.Context, unit Unit, use func([]codec.Source) error) error {
	if !r.Has(schemas.Alignments) {
		opened := false
		options := codec.OptionsFor(r.Model.Mixture.Inputs(), r.Options.ID, r.Options.Order, r.Model.Recipe)
		err := plan.Read(ctx, r.Store, r.Batch.Parent, unit.Unit, options, func(sources []codec.Source) error {
			opened = true
			return use(sources)
		})
		if err != nil && !opened {
			err = fmt.Errorf("the batch has no alignments table, so its inputs are needed: %w", err)
		}
		return err
	}
	return r.Read(ctx, unit.files, func(tables []codec.Table) error {
		sources := make([]codec.Source, len(tables))
		for i, file := range unit.files {
			sources[i] = codec.Source{Name: file.Source, Table: tables[i], Keys: r.Keys(file.Source)}
		}
		return use(sources)
	})
}

// Keys returns the key=value folders of an input.
func (r *Run) Keys(source string) []codec.Key {
	return discover.Keys(store.Join(r.Batch.Parent, source))
}
