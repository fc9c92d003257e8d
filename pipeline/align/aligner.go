// Package align does the work of a run: it decodes the sequences of opened inputs and writes
// their alignments, segments and diagnostics. It knows no queue and no storage.
//
// The bytes that it writes depend on the inputs, the model and the options alone, never on
// how many cores took part.
package align

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
)

// An Aligner runs jobs for one model and set of options, reusing its decoders and buffers.
// It is safe for concurrent use.
type Aligner struct {
	mixture  *segment.Mixture
	options  schemas.RunOptions
	decoding segment.Options
	request  codec.Request

	added              []codec.Column // to the alignments table, where a row is an observation
	states, components *codec.Dictionary

	decoders *freeList[segment.Decoder]
	bundles  *freeList[bundle]
}

// New checks the options. Its errors name the flag at fault.
func New(mixture *segment.Mixture, o schemas.RunOptions) (*Aligner, error) {
	a := &Aligner{
		mixture: mixture, options: o,
		decoding: segment.Options{
			Method: segment.Method(o.Method), Steps: o.Steps, Alpha: o.Alpha, AutoAlpha: o.AutoAlpha,
			Keep: o.KeepAlphas, Prove: o.Prove, Posteriors: o.Posteriors, Samples: o.Samples,
		},
		request:    codec.Request{ID: o.ID, Order: o.Order, Inputs: mixture.Inputs()},
		states:     &codec.Dictionary{Values: mixture.Names()},
		components: &codec.Dictionary{Values: mixture.Components()},
		decoders:   &freeList[segment.Decoder]{}, bundles: &freeList[bundle]{},
	}
	if err := a.decoding.Validate(); err != nil {
		return nil, fmt.Errorf("--%w", err)
	}
	switch {
	case o.Steps == 0:
		return nil, fmt.Errorf("--steps is 0, not between 1 and %d", segment.MaxSteps)
	case len(o.Tables) == 0 || slices.ContainsFunc(o.Tables, func(t string) bool { return !slices.Contains(schemas.Tables, t) }):
		return nil, fmt.Errorf("--tables is %q, not some of %s", strings.Join(o.Tables, ","), strings.Join(schemas.Tables, ","))
	case slices.Contains(o.ID, ""):
		return nil, errors.New("--id has an empty column name")
	case !utf8.ValidString(o.Prefix):
		return nil, errors.New("--prefix is not valid UTF-8")
	}
	a.added = alignmentColumns(o, mixture.Names())
	for i, c := range a.added {
		if slices.ContainsFunc(a.added[:i], func(earlier codec.Column) bool { return earlier.Name == c.Name }) {
			return nil, fmt.Errorf("--keep-alphas gives the column %s twice", c.Name)
		}
	}
	return a, nil
}

// A ClashError says that an input already has a column that its alignments would gain.
type ClashError struct{ Column string }

func (e *ClashError) Error() string {
	return fmt.Sprintf("the input already has a column %q; give the added columns other names with --prefix", e.Column)
}

// Check reports what is wrong with a source's columns, without reading its rows. The error
// may wrap a [*codec.MissingColumnError] or a [*ClashError].
func (a *Aligner) Check(source codec.Source) error {
	if _, err := a.request.Check(source); err != nil {
		return err
	}
	if !slices.Contains(a.options.Tables, schemas.Alignments) {
		return nil
	}
	// DuckDB and Spark ignore case, so names that differ only by it clash too.
	for _, c := range source.Table.Columns() {
		if slices.ContainsFunc(a.added, func(added codec.Column) bool { return codec.SameName(added.Name, c.Name) }) {
			return &ClashError{c.Name}
		}
	}
	return nil
}

// Columns returns the names of the columns written to a table; for alignments, the added ones.
func (a *Aligner) Columns(table string) (names []string) {
	for _, c := range a.columns(table, &codec.Layout{}) {
		names = append(names, c.Name)
	}
	return names
}

func (a *Aligner) columns(table string, layout *codec.Layout) []codec.Column {
	switch table {
	case schemas.Segments:
		return segmentColumns(layout.Positions())
	case schemas.Diagnostics:
		return diagnosticColumns
	}
	added := slices.Clone(a.added)
	for i := range added {
		added[i].List = layout.Lists
	}
	return added
}
