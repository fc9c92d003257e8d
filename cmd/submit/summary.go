package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/schemas"
)

// A batchSummary is what run, convert, status, wait and cancel print.
type batchSummary struct {
	*batch.Status
	// Connected lists the broker's workers. It is absent if no broker was asked.
	Connected []queue.Worker `json:"connected,omitzero"`

	place   string // as the user typed it
	options schemas.RunOptions
}

func summarise(c *cli.Context, b *batch.Batch, place string) (s batchSummary, err error) {
	s.place = shellWord(place)
	if s.Status, err = b.Status(c.Context); err == nil && b.Kind == pipeline.RunKind {
		err = json.Unmarshal(b.Options, &s.options)
	}
	return s, err
}

// printStatus prints how far a batch has come, with all of its failures.
func printStatus(c *cli.Context, b *batch.Batch, q *queue.Queue, place string) error {
	s, err := summarise(c, b, place)
	if err != nil {
		return err
	}
	if q != nil {
		workers, err := q.Workers(c.Context)
		if err != nil {
			return err
		}
		if s.Connected = append([]queue.Worker{}, workers...); len(workers) == 0 && s.State == batch.Running {
			fmt.Fprintln(c.App.ErrWriter, batch.NoWorkers)
		}
	}
	return printResult(c, s, func(w io.Writer) { s.write(w, math.MaxInt) })
}

// printEnd prints the summary of a batch that has ended, and returns an error unless all of it is done.
func printEnd(c *cli.Context, b *batch.Batch, place string) error {
	const mostFailures = 10
	s, err := summarise(c, b, place)
	if err == nil {
		err = printResult(c, s, func(w io.Writer) { s.write(w, mostFailures) })
	}
	switch {
	case err != nil || s.State == batch.Done:
		return err
	case s.State != batch.Failed:
		return fmt.Errorf("the batch is %s, with %s to do", s.State, count(s.InputsPending, "input"))
	case s.InputsFailed == 0:
		return fmt.Errorf("%s failed", count(s.Failed, "sequence"))
	case s.Failed == 0:
		return fmt.Errorf("%s failed", count(s.InputsFailed, "input"))
	}
	return fmt.Errorf("%s and %s failed", count(s.InputsFailed, "input"), count(s.Failed, "sequence"))
}

func (s batchSummary) write(w io.Writer, mostFailures int) {
	line := labelled(w)

	state := s.State
	if s.InputsPending > 0 {
		state += fmt.Sprintf(" at %d%%, %d of %d jobs", int(100*s.Progress), s.JobsDone, s.Jobs)
	}
	if s.SecondsLeft > 0 {
		state += fmt.Sprintf(", about %s left", duration(s.SecondsLeft))
	}
	line("Batch", "%s", state)
	line("Inputs", "%s done%s%s", humanize.Comma(int64(s.InputsDone)), ifAny(s.InputsFailed, "failed"), ifAny(s.InputsPending, "to do"))
	if s.Sequences > 0 {
		line("Sequences", "%s, with %s%s", humanize.Comma(s.Sequences), count(s.Observations, "observation"), ifAny(int(s.Failed), "failed"))
	} else if s.Observations > 0 {
		line("Rows", "%s", humanize.Comma(s.Observations))
	}
	if s.Gaps > 0 {
		line("Gaps", "%s in the order column; segments end there", humanize.Comma(s.Gaps))
	}
	if aligned := s.Sequences - s.Failed; aligned > 0 && s.options.Method == "full" {
		line("Optimal", "%s proven (%s of %s)", percent(s.Optimal, aligned), humanize.Comma(s.Optimal), humanize.Comma(aligned))
	}
	if len(s.States) > 0 {
		line("States", "%s", stateShares(s.States))
	}
	if s.Observations > 0 {
		line("Speed", "%s observations a second, over %s", humanize.Comma(int64(s.ObservationsPerSecond)), duration(s.Seconds))
	}
	if s.Connected != nil {
		var names []string
		for _, worker := range s.Connected {
			names = append(names, fmt.Sprintf("%s (%s)", worker.Name, count(worker.Cores, "core")))
		}
		line("Workers", "%s", cmp.Or(discover.Some(names), "none connected"))
	} else if len(s.Workers) > 1 {
		line("Workers", "%d took part", len(s.Workers))
	}

	failures := failureLines(s.FailedInputs, s.Failures)
	for _, failure := range failures[:min(len(failures), mostFailures)] {
		line("Failed", "%s", failure)
	}
	if len(failures) > mostFailures {
		line("Failed", "and %d more; list them with: submit status %s", len(failures)-mostFailures, s.place)
	}
	if unlisted := s.Failed - int64(len(s.Failures)); unlisted > 0 {
		line("Failed", "and %s that only the diagnostics table lists", count(unlisted, "sequence"))
	}

	line("Results", "%s", s.place)
	switch {
	case s.State == batch.Running:
		line("Next", "submit wait %s", s.place)
	case s.State == batch.Stopped || s.State == batch.Cancelled:
		line("Next", "the batch's own command resumes it")
	case s.Kind == pipeline.RunKind && s.InputsDone > 0:
		line("Next", "submit report %s", s.place)
	}
}

func failureLines(inputs []batch.InputFailure, sequences []schemas.SequenceFailure) (lines []string) {
	for _, f := range inputs {
		lines = append(lines, fmt.Sprintf("%s: %s", f.Source, f.Message))
	}
	for _, f := range sequences {
		lines = append(lines, fmt.Sprintf("%s, sequence %q: %s", f.Source, f.SequenceID, f.Message))
	}
	return lines
}

// stateShares gives the time in each state, the commonest first.
func stateShares(states map[string]int64) string {
	var total int64
	for _, n := range states {
		total += n
	}
	names := slices.SortedFunc(maps.Keys(states), func(a, b string) int { return cmp.Or(cmp.Compare(states[b], states[a]), cmp.Compare(a, b)) })
	for i, name := range names {
		names[i] = name + " " + percent(states[name], total)
	}
	return strings.Join(names, ", ")
}
