// Package evaluate scores the alignments of a run against a column of true labels.
package evaluate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// MaxLabels is the most different values that a truth column may have.
const MaxLabels = 1000

// longestName is the length above which a label as long as its sequence is no coincidence.
const longestName = 40

// A Request says what the truth is.
type Request struct {
	// Truth names a column of the inputs.
	Truth string
	// Rename gives labels other names, such as those of the model's states.
	Rename map[string]string
	// Ignore lists labels that count as null.
	Ignore []string
	// Match pairs states with labels by agreement, even if some have the same name.
	Match bool
}

// A Result has the Score of the state column, and that of each kept α.
type Result struct {
	Truth string `json:"truth"`
	// Sequences counts those with an alignment. Of their observations, Observations have a label and are scored.
	Sequences    int64 `json:"sequences"`
	Observations int64 `json:"observations"`
	Unlabelled   int64 `json:"unlabelled"`
	results.Omitted
	// Classes names the rows and the columns of each confusion matrix.
	Classes []string `json:"classes"`
	// UnknownLabels are the classes that no state stands for.
	UnknownLabels []string `json:"unknown_labels"`
	// Matching gives each state's label, where they were paired by agreement and not by name.
	Matching     map[string]string `json:"matching,omitempty"`
	TrueSegments int64             `json:"true_segments"`
	Score
	// Alphas has the kept columns by name, such as state_a0.
	Alphas map[string]Score `json:"alphas"`
}

// Evaluate compares each alignment column with the truth, over the observations that have both.
func Evaluate(ctx context.Context, run *results.Run, request Request) (*Result, error) {
	if err := run.Need(schemas.Alignments, schemas.Segments); err != nil {
		return nil, err
	}
	values, err := distinct(ctx, run, request.Truth)
	if err != nil {
		return nil, err
	}
	labels, labelOf, err := nameLabels(values, run.States, request)
	if err != nil {
		return nil, err
	}
	paths := run.Paths()
	tallies, visitors := make([]*tally, runtime.GOMAXPROCS(0)), []func(*results.Piece) error(nil)
	for i := range tallies {
		tallies[i] = newTally(labelOf, len(labels), len(run.States), len(paths))
		visitors = append(visitors, func(p *results.Piece) error {
			tallies[i].add(p)
			// Such a string reads as one label for the whole sequence, which would give a meaningless score.
			if first := p.Truth[0]; first != codec.NoLabel && spells(values[first], p.Length, run.States) {
				return usage.Errorf("--truth: column %q spells the labels of %q as one string; make it a list of labels", request.Truth, p.ID)
			}
			return nil
		})
	}
	if err := run.Walk(ctx, results.Query{Kept: true, Truth: request.Truth, Labels: values}, visitors...); err != nil {
		return nil, err
	}
	total := tallies[0]
	for _, t := range tallies[1:] {
		total.merge(t)
	}
	switch {
	case total.sequences == 0:
		return nil, errors.New("no sequence has an alignment; `submit status` says why")
	case total.labelled == 0:
		return nil, usage.Errorf("--truth: column %q has no label for any aligned observation", request.Truth)
	}

	r := &Result{
		Truth: request.Truth, Sequences: total.sequences, Observations: total.labelled, Unlabelled: total.unlabelled,
		Omitted: run.Omitted(), Alphas: map[string]Score{},
	}
	labelClass, stateClass := r.classify(total, labels, run.States, request.Match)
	trueSegments := regroup(total.trueSegments, labelClass, len(r.Classes))
	for _, n := range trueSegments {
		r.TrueSegments += n
	}
	for i, path := range paths {
		confusion := newMatrix(len(r.Classes), len(r.Classes))
		for label, class := range labelClass {
			if class >= 0 {
				confusion[class] = regroup(total.counts[i][label], stateClass, len(r.Classes))
			}
		}
		score := newScore(r.Classes, confusion, regroup(total.segments[i], stateClass, len(r.Classes)), trueSegments)
		if score.Column, score.Alpha = run.Options.Prefix+path.Column, path.Alpha; i == 0 {
			r.Score = score
		} else {
			r.Alphas[path.Column] = score
		}
	}
	return r, nil
}

// spells reports whether a value has a letter for each of n observations, and is no name.
func spells(value string, n int, states []string) bool {
	letters := strings.Split(value, "")
	isState := func(letter string) bool { return slices.Contains(states, letter) }
	return len(letters) == n && !isState(value) &&
		(n > longestName || !slices.ContainsFunc(letters, func(letter string) bool { return !isState(letter) }))
}

// distinct returns the values of the truth column, sorted.
func distinct(ctx context.Context, run *results.Run, column string) ([]string, error) {
	var mutex sync.Mutex
	all, units := map[string]int64{}, run.Units()
	err := plan.Each(ctx, run.Batch.Place, len(units), func(ctx context.Context, i int) error {
		return run.Sources(ctx, units[i], func(sources []codec.Source) error {
			for _, source := range sources {
				if _, err := codec.Find(source.Keyed().Columns(), column); err != nil {
					return usage.Errorf("--truth: %s: %w", source.Name, err)
				}
				values, err := codec.Distinct(ctx, source, column, MaxLabels)
				if err != nil {
					return fmt.Errorf("--truth: %s: %w", source.Name, err)
				}
				mutex.Lock()
				maps.Copy(all, values)
				n := len(all)
				mutex.Unlock()
				if n > MaxLabels {
					return usage.Errorf("--truth: column %q has more than %d different values; name a column of labels", column, MaxLabels)
				}
			}
			return nil
		})
	})
	return slices.Sorted(maps.Keys(all)), err
}
