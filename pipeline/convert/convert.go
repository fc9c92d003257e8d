// Package convert is the kind of batch that turns EDF, FASTA and CSV files into observation Parquet,
// with a column of labels if asked. Each input gives one output, at its own path below the batch's place.
package convert

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/codec/labels"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// Kind names the kind of job, and Table the one table that it writes.
const (
	Kind  = "convert"
	Table = "observations"
)

// Options are the settings of a conversion. They are stored in _batch.json.
type Options struct {
	// Recipe is for recordings.
	Recipe schemas.Recipe `json:"recipe"`
	// Text names the CSV columns to keep as text, whatever they look like.
	Text []string `json:"text,omitempty"`
	// LabelColumn names the column of labels. It is empty when none are joined.
	LabelColumn string `json:"label_column,omitempty"`
	labels.Options
}

func (o Options) open() codec.OpenOptions { return codec.OpenOptions{Recipe: &o.Recipe, Texts: o.Text} }

// Request returns the part of a request that says how to convert. inputs and labelPlaces, the label files
// or folders of them, are as the user typed them. note, if not nil, is told what the user should know.
func Request(ctx context.Context, st *store.Store, options Options, inputs, labelPlaces []string, note func(string)) (r batch.Request, err error) {
	if err := options.Recipe.Validate(); err != nil {
		return r, usage.Wrap(err)
	}
	options.Recipe = options.Recipe.WithDefaults()
	c := &checker{converter: converter{Options: options}, store: st, note: note}
	if len(labelPlaces) > 0 {
		if c.pairs, r.Roots, err = pairLabels(ctx, st, inputs, labelPlaces); err != nil {
			return r, err
		}
	}
	r.Kind, r.Plan = Kind, plan.Options{Scope: plan.FileScope, Open: options.open()}
	r.Plan.Inspect = func(source codec.Source, unit *schemas.Unit) error { return c.inspect(ctx, source, unit) }
	r.Options, err = json.Marshal(options)
	return r, err
}

// A checker looks at each input while the batch is planned.
type checker struct {
	converter
	store *store.Store
	pairs map[string]pairing // by the input's path

	mutex   sync.Mutex
	note    func(string)
	first   string // an input, and its columns
	columns []string
}

func (c *checker) inspect(ctx context.Context, source codec.Source, unit *schemas.Unit) (err error) {
	if _, ok := source.Table.(codec.Extender); ok {
		return errors.New("it is Parquet or Arrow already, which run and fit read as it is")
	}
	var names []string
	for _, column := range source.Table.Columns() {
		names = append(names, column.Name)
	}
	unit.Files[0].Outputs = map[string]string{Table: batch.OutputName(source.Name, append(names, c.LabelColumn), true)}
	unit.Memory = c.memory(source, unit.Files[0].Size)
	c.compare(source.Name, names)
	if c.LabelColumn == "" {
		return nil
	}
	if slices.ContainsFunc(names, func(name string) bool { return codec.SameName(name, c.LabelColumn) }) {
		return fmt.Errorf("it has a column %q already; name the new one with --label-column", c.LabelColumn)
	}
	pair := c.pairs[source.Name]
	if pair.file.Place == "" {
		return cmp.Or(pair.err, errors.New("it appeared after the label files were paired; run the same command again"))
	}
	if _, err := c.join(ctx, c.store, source.Table, pair.file); err != nil {
		return err
	}
	unit.Extra, err = json.Marshal(pair.file)
	return err
}

// memory estimates the bytes that converting a file of this size takes: a row group twice over, a recording's
// band powers, and the intervals of its labels.
func (c *checker) memory(source codec.Source, size int64) int64 {
	const fixed, rowGroups, expansion = 16 << 20, 64 << 20, 8
	bytes := fixed + min(expansion*size, rowGroups) + min(expansion*c.pairs[source.Name].file.Size, 64*labels.MaxIntervals)
	if format.Of(source.Name) == format.EDF && !c.Recipe.Raw {
		bytes += 8 * source.Table.Rows() * int64(len(source.Table.Columns()))
	}
	return bytes
}

// compare tells the user, once, if the outputs will not read as one dataset.
func (c *checker) compare(input string, columns []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.first == "" {
		c.first, c.columns = input, columns
	}
	if c.note != nil && !slices.EqualFunc(c.columns, columns, codec.SameName) {
		c.note(fmt.Sprintf("%s and %s have different columns, so the outputs will not read as one dataset; "+
			"for recordings, --channels chooses the same in each", c.first, input))
		c.note = nil
	}
}
