package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline/evaluate"
	"github.com/mixseg/mixseg/pipeline/usage"
)

func evaluateCommand() *cli.Command {
	return &cli.Command{
		Name:      "evaluate",
		Usage:     "score a batch's alignments against true labels",
		ArgsUsage: "PLACE",
		Description: "Gives accuracy, Cohen's kappa, each state's precision, recall and F1, the confusion matrix and the\n" +
			"numbers of segments, for the state column and each kept alpha. Null labels are not scored.\n\n" +
			"   submit evaluate results --truth stage",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "truth", Required: true, Usage: "the inputs' `COLUMN` of true labels"},
			&cli.StringFlag{Name: "rename", Usage: "give labels the states' names: `LABEL=STATE`, several with commas"},
			&cli.StringFlag{Name: "ignore", Usage: "`LABELS` to leave unscored, with commas"},
			&cli.BoolFlag{Name: "match", DefaultText: "only if no label is a state's name",
				Usage: "pair states with labels by best agreement, not by name"},
		},
		Action: func(c *cli.Context) error {
			request := evaluate.Request{Truth: c.String("truth"), Rename: map[string]string{}, Ignore: commaList(c, "ignore"), Match: c.Bool("match")}
			for _, pair := range commaList(c, "rename") {
				label, state, ok := strings.Cut(pair, "=")
				if !ok {
					return usage.Errorf("--rename takes LABEL=STATE, as in Wake=W,R=REM; got %q", pair)
				}
				request.Rename[label] = state
			}
			run, err := openRun(c)
			if err != nil {
				return err
			}
			result, err := evaluate.Evaluate(c.Context, run, request)
			if err == nil {
				err = printResult(c, result, func(w io.Writer) { printEvaluation(w, result) })
			}
			if err != nil {
				return err
			}
			return warnOmitted(c, result.Omitted)
		},
	}
}

func printEvaluation(w io.Writer, r *evaluate.Result) {
	fmt.Fprintf(w, "Scored %s of %s against %q.\n", count(r.Observations, "observation"), count(r.Sequences, "sequence"), r.Truth)
	if r.Unlabelled > 0 {
		fmt.Fprintf(w, "Left out %s without a label.\n", count(r.Unlabelled, "observation"))
	}
	if r.Matching != nil {
		var pairs []string
		for _, state := range slices.Sorted(maps.Keys(r.Matching)) {
			pairs = append(pairs, state+" = "+r.Matching[state])
		}
		fmt.Fprintf(w, "States were paired with labels by best agreement, not by name, which flatters the scores: %s.\n", strings.Join(pairs, ", "))
	}
	if len(r.UnknownLabels) > 0 {
		fmt.Fprintf(w, "No state stands for these labels, so they count as errors (see --rename and --ignore): %s.\n", strings.Join(r.UnknownLabels, ", "))
	}

	kept := slices.SortedFunc(maps.Values(r.Alphas), func(a, b evaluate.Score) int { return cmp.Compare(*a.Alpha, *b.Alpha) })
	scores := append([]evaluate.Score{r.Score}, kept...)
	rows := [][]any{{"column", "alpha", "accuracy", "kappa", "macro F1", "segments", "true segments"}}
	for _, s := range scores {
		alpha := "auto"
		if s.Alpha != nil {
			alpha = strconv.FormatFloat(*s.Alpha, 'f', -1, 64)
		}
		rows = append(rows, []any{s.Column, alpha, s.Accuracy, s.Kappa, s.MacroF1, s.Segments, r.TrueSegments})
	}
	printColumns(w, rows)

	for _, s := range scores {
		rows = [][]any{{s.Column, "precision", "recall", "F1", "observations", "segments", "true segments"}}
		confusion := [][]any{{`true \ called`}}
		for i, class := range r.Classes {
			c := s.PerState[class]
			rows = append(rows, []any{class, c.Precision, c.Recall, c.F1, c.Support, c.Segments, c.TrueSegments})
			confusion[0] = append(confusion[0], class)
			confusion = append(confusion, []any{class})
			for _, n := range s.Confusion[i] {
				confusion[i+1] = append(confusion[i+1], n)
			}
		}
		printColumns(w, rows)
		printColumns(w, confusion)
	}
}

// printColumns writes an empty line, then a table that is aligned to the right.
func printColumns(w io.Writer, rows [][]any) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table)
	for _, row := range rows {
		for _, cell := range row {
			switch x := cell.(type) {
			case int64:
				cell = humanize.Comma(x)
			case evaluate.Ratio:
				if cell = fmt.Sprintf("%.3f", x); math.IsNaN(float64(x)) {
					cell = "-"
				}
			case string:
				cell = strings.Join(strings.Fields(x), " ")
			}
			fmt.Fprint(table, cell, "\t")
		}
		fmt.Fprintln(table)
	}
	table.Flush()
}
