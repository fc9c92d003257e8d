package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline/fit"
	"github.com/mixseg/mixseg/segment/learn"
)

// printFit prints a fit's summary, and returns an error if the fit left something out.
func printFit(c *cli.Context, s *fit.Summary) error {
	if err := printResult(c, s, func(w io.Writer) { writeFit(c, w, s) }); err != nil {
		return err
	}
	if s.Failed == 0 && len(s.FailedInputs) == 0 {
		return nil
	}
	return fmt.Errorf("the model was learned without %s and %s that failed", count(len(s.FailedInputs), "input"), count(s.Failed, "sequence"))
}

func writeFit(c *cli.Context, w io.Writer, s *fit.Summary) {
	out, grouping := shellWord(c.String("out")), ""
	for _, flag := range inputFlags() {
		if name := flag.Names()[0]; c.IsSet(name) {
			grouping += fmt.Sprintf(" --%s %s", name, shellWord(c.String(name)))
		}
	}
	line := labelled(w)
	if s.Comparison != nil {
		writeComparison(w, s.Comparison)
	}
	line("Sequences", "%s, with %s", humanize.Comma(int64(s.Sequences)), count(s.Observations, "observation"))
	for _, e := range s.Emissions {
		line("Emissions", "%s", describeEmission(e))
	}
	line("States", "%s", describeShares(s.States))
	if len(s.Components) > 1 {
		line("Components", "%s", describeShares(s.Components))
	}
	if s.Converged {
		line("Fit", "converged, after %s on all the data", count(s.Iterations, "iteration"))
	} else {
		line("Fit", "ran out of iterations after %d, with the last still gaining %.3g; raise --iterations, or continue with --from",
			s.Iterations, s.Objectives[s.Iterations]-s.Objectives[s.Iterations-1])
	}
	if sticky := s.Stickiness; sticky != nil {
		line("Stickiness", "changes of label made rarer, by the power %g: %s wrong in place of %s",
			sticky.Power, count(sticky.After, "label"), humanize.Comma(sticky.Before))
	}
	line("Likelihood", "%.2f in logarithm, %.6f for each observation", s.LogLikelihood, s.LogLikelihood/float64(s.Observations))
	const mostFailures = 20
	failures := failureLines(s.FailedInputs, s.FailedSequences)
	for _, failure := range failures[:min(len(failures), mostFailures)] {
		line("Failed", "%s", failure)
	}
	if more := len(s.FailedInputs) + int(s.Failed) - min(len(failures), mostFailures); more > 0 {
		line("Failed", "and %d more; submit run with this model lists them all", more)
	}
	if s.Recipe {
		line("Model", "%s, with its recipe for EDF", out)
	} else {
		line("Model", "%s", out)
	}
	line("Next", "submit run INPUT --model %s --out PLACE%s", out, grouping)
}

func describeEmission(e fit.Emission) string {
	text := e.Family + " of " + strings.Join(e.Columns, ", ")
	if e.Symbols != nil {
		const most = 40
		text += "; symbols " + strings.Join(e.Symbols[:min(len(e.Symbols), most)], ", ") + ifAny(max(len(e.Symbols)-most, 0), "more")
	}
	if e.Missing != nil {
		text += "; missing " + strings.Join(e.Missing, " ")
	}
	if e.Context > 0 {
		text += fmt.Sprintf("; context %d", e.Context)
	}
	if e.Diagonal && len(e.Columns) > 1 {
		text += "; diagonal"
	}
	if e.Offsets {
		text += "; an offset for each sequence"
	}
	return text
}

func describeShares(shares []fit.Share) string {
	var items []string
	for _, s := range shares {
		items = append(items, fmt.Sprintf("%s %.1f%%", s.Name, 100*s.Share))
	}
	return strings.Join(items, ", ")
}

func writeComparison(w io.Writer, c *learn.Comparison) {
	if c.HeldOut > 0 {
		fmt.Fprintf(w, "Sizes, on %s (score = log-likelihood - parameters):\n", count(c.HeldOut, "held-out sequence"))
	} else {
		fmt.Fprintln(w, "Sizes, by BIC, as there are too few sequences to hold some out (score = -BIC/2):")
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "states\tcomponents\tparameters\tlog-likelihood\tscore\t")
	for i, candidate := range c.Candidates {
		remark := ""
		if i == c.Best {
			remark = "  best"
		}
		if !candidate.Converged {
			remark += "  (ran out of iterations)"
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%.1f\t%.1f\t%s\n", candidate.StatesText(), candidate.Components, candidate.Parameters, candidate.LogLikelihood, candidate.Score, remark)
	}
	_ = table.Flush() // It writes to memory.
	fmt.Fprintln(w)
}
