// Package report describes a run on one HTML page, which has no script and loads nothing.
//
// The page has a bounded size: it sums up every sequence, and draws a few of them at the width of a screen.
package report

import (
	"bufio"
	"cmp"
	"context"
	"embed"
	"fmt"
	"html/template"
	"strings"

	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// MaxDrawn is the most sequences that one page draws.
const MaxDrawn = 24

const maxFailures = 100

//go:embed page/*
var templates embed.FS

// A Request says what to report. The zero value is the default.
type Request struct {
	// Out is the file to write, in place of report.html in the batch's place.
	Out string
	// Overwrite replaces a file that is not a report.
	Overwrite bool
	// Sequences are drawn first. Each is an id, or SOURCE:ID where several inputs have that id.
	Sequences []string
	// Epoch is the seconds that one row lasts.
	Epoch float64
}

// A Result says what was written.
type Result struct {
	Out   string        `json:"out"`
	Drawn []results.Key `json:"drawn"`
	results.Omitted
}

// A page is what the templates show.
type page struct {
	*results.Run
	Title   string
	Palette results.Palette
	// Notes say what the page lacks, and why.
	Notes []string

	Census     *census
	StateRows  []stateRow
	DwellAxis  *drawing
	Failures   []schemas.SequenceFailure
	Unlisted   int64 // failures
	Panels     []*panel
	Components []component

	epoch float64
}

// Write reads a run's tables and commits its report.
func Write(ctx context.Context, run *results.Run, request Request) (*Result, error) {
	if len(request.Sequences) > MaxDrawn {
		return nil, usage.Errorf("--sequence is given %d times, and a page draws at most %d", len(request.Sequences), MaxDrawn)
	}
	replaceable := schemas.ReportMark
	if request.Overwrite {
		replaceable = ""
	}
	file, place, err := run.Create(ctx, cmp.Or(request.Out, store.Join(run.Batch.Place, schemas.ReportFile)), replaceable)
	if err != nil {
		return nil, err
	}
	defer file.Abort()

	p := &page{Run: run, Title: store.Base(run.Batch.Place), Palette: results.NewPalette(run.States), epoch: request.Epoch}
	if err := p.gather(ctx, request.Sequences); err != nil {
		return nil, err
	}
	layout, err := template.New("").Funcs(functions).ParseFS(templates, "page/*")
	if err != nil {
		return nil, err
	}
	w := bufio.NewWriterSize(file, 256<<10)
	if err := cmp.Or(layout.ExecuteTemplate(w, "page.html", p), w.Flush()); err != nil {
		return nil, err
	}
	result := &Result{Out: place, Drawn: []results.Key{}, Omitted: run.Omitted()}
	for _, panel := range p.Panels {
		result.Drawn = append(result.Drawn, panel.Key)
	}
	return result, store.Commit(file)
}

func (p *page) gather(ctx context.Context, asked []string) error {
	p.Census = newCensus(p.Run, asked)
	if err := p.Census.read(ctx); err != nil {
		return err
	}
	drawn, err := p.Census.choose()
	if err != nil {
		return err
	}
	if err := p.drawSequences(ctx, drawn); err != nil {
		return err
	}
	if err := p.trim(); err != nil {
		return err
	}
	p.describeStates()
	p.describeModel()
	p.listFailures()
	p.noteMissing()
	return nil
}

func (p *page) listFailures() {
	for _, f := range p.Status.FailedInputs {
		p.Failures = append(p.Failures, schemas.SequenceFailure{Source: f.Source, Message: f.Message})
	}
	// Neither kind crowds the other out.
	p.Failures = p.Failures[:min(len(p.Failures), max(maxFailures/2, maxFailures-len(p.Status.Failures)))]
	p.Failures = append(p.Failures, p.Status.Failures[:min(len(p.Status.Failures), maxFailures-len(p.Failures))]...)
	p.Unlisted = int64(p.Status.InputsFailed) + p.Status.Failed - int64(len(p.Failures))
}

func (p *page) noteMissing() {
	note := func(format string, args ...any) { p.Notes = append(p.Notes, fmt.Sprintf(format, args...)) }
	if n := p.Status.InputsPending; n > 0 {
		note("The batch is %s. This page leaves out %s of its %s inputs.", p.Status.State, whole(n), whole(p.Status.Inputs))
	}
	if !p.Has(schemas.Diagnostics) {
		note("The batch has no diagnostics table, so sequences are not ranked and the objective is not shown.")
	}
	switch {
	case p.Has(schemas.Alignments):
	case p.Has(schemas.Segments):
		note("The batch has no alignments table, so only one path is drawn, with each segment's mean confidence.")
	default:
		note("The batch has only a diagnostics table, so there are no dwell times and no path is drawn.")
	}
}

// Settings returns the options that decided the paths, as flags.
func (p *page) Settings() string {
	o := p.Options
	flags := []string{"--alpha " + number(o.Alpha), "--method " + o.Method, fmt.Sprint("--steps ", o.Steps)}
	if o.AutoAlpha {
		flags[0] = "--alpha auto"
	}
	if o.Prove {
		flags = append(flags, "--prove")
	}
	return strings.Join(flags, " ")
}

// Aligned returns the number of sequences that have an alignment.
func (p *page) Aligned() int64 { return p.Status.Sequences - p.Status.Failed }
