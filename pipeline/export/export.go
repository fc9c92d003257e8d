// Package export writes the results of a run as BED, as BIDS events.tsv or as CSV.
package export

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// The formats.
const (
	BED    = "bed"
	Events = "events"
	CSV    = "csv"
)

// Stdout, as Request.Out, stands for Request.Stdout.
const Stdout = "-"

const bufferSize = 256 << 10

// A Request says what to export. Beyond the first two fields, the zero value is the default.
type Request struct {
	// Format is BED, Events or CSV.
	Format string
	// Out is a file. For Events it is a folder, unless it ends in .tsv.
	Out    string
	Stdout io.Writer
	// Source picks one input, by its path below the inputs' parent.
	Source string

	// Table is the one to write as CSV.
	Table string

	// States picks the segments of BED and Events.
	States []string
	// MinMissing is the length, in rows, from which a stretch with no observation is left out of them.
	MinMissing int
	// BinWidth is the bases in one row of BED, and Epoch the seconds in one row of Events.
	BinWidth, Epoch float64
	// Overwrite replaces files that no export of this format wrote.
	Overwrite bool
}

// A Result says what was written.
type Result struct {
	Format string `json:"format"`
	Out    string `json:"out"`
	Files  int    `json:"files"`
	// Rows counts the lines written, headers aside.
	Rows int64 `json:"rows"`
	// Missing counts the rows of the long stretches without an observation, which were left out.
	Missing int64 `json:"missing"`
	results.Omitted
	Notes []string `json:"notes"`
}

// An exporter is one export under way.
type exporter struct {
	Request
	run    *results.Run
	result Result
}

// Export writes what the request asks for. Nothing appears at Out unless all of it could be written.
func Export(ctx context.Context, run *results.Run, request Request) (*Result, error) {
	e := &exporter{request, run, Result{Format: request.Format, Out: request.Out, Omitted: run.Omitted(), Notes: []string{}}}
	if err := e.check(); err != nil {
		return nil, err
	}
	var err error
	switch {
	case e.Format == BED:
		err = e.toFile(ctx, e.writeBED)
	case e.Format == CSV:
		err = e.toFile(ctx, e.writeCSV)
	case e.Out == Stdout || strings.HasSuffix(strings.ToLower(e.Out), ".tsv"):
		err = e.toFile(ctx, e.writeEventTable)
	default:
		err = e.writeEventFolder(ctx)
	}
	return &e.result, err
}

func (e *exporter) check() error {
	for _, state := range e.States {
		if !slices.Contains(e.run.States, state) {
			return usage.Errorf("--states: the model has no state %q; it has %s", state, discover.Some(e.run.States))
		}
	}
	var sources []string
	for _, input := range e.run.Batch.Inputs {
		sources = append(sources, input.Path)
	}
	if e.Source != "" && !slices.Contains(sources, e.Source) {
		return usage.Errorf("--source: the batch has no input %q; it has %s", e.Source, discover.Some(sources))
	}
	if e.run.Status.InputsDone == 0 {
		return errors.New("no input has results to export; `submit status` says why")
	}
	if e.Format == CSV {
		return e.checkTable()
	}
	return e.run.Need(schemas.Alignments, schemas.Segments)
}

// replaceable matches the first line of the files that may be replaced.
func (e *exporter) replaceable() string {
	switch {
	case e.Overwrite:
		return ""
	case e.Format == BED:
		return `^[^\t\n]+\t\d+\t\d+\t[^\t\n]+\t\d+\t\.\t\d+\t\d+\t\d+,\d+,\d+\n`
	case e.Format == Events:
		return "^" + eventsHeader + "(\tsource\tsequence_id)?\n"
	}
	return `^.*(state"?,[^,\n]*confidence|,log_pointwise,)`
}

// toFile commits what write writes as the one file at Out.
func (e *exporter) toFile(ctx context.Context, write func(context.Context, *bufio.Writer) error) error {
	fill := func(w io.Writer) error {
		buffer := bufio.NewWriterSize(w, bufferSize)
		if err := write(ctx, buffer); err != nil {
			return err
		}
		return buffer.Flush()
	}
	if e.result.Files = 1; e.Out == Stdout {
		return fill(e.Stdout)
	}
	file, _, err := e.run.Create(ctx, e.Out, e.replaceable())
	if err != nil {
		return err
	}
	defer file.Abort()
	if strings.HasSuffix(strings.ToLower(e.Out), ".gz") {
		zipped := gzip.NewWriter(file)
		err = errors.Join(fill(zipped), zipped.Close())
	} else {
		err = fill(file)
	}
	if err != nil {
		return err
	}
	return store.Commit(file)
}
