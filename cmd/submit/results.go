package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
)

// openRun opens the run that a command's argument names.
func openRun(c *cli.Context) (*results.Run, error) {
	place, err := placeArg(c)
	if err != nil {
		return nil, err
	}
	return results.Open(c.Context, store.Unconfined(), place)
}

// warnOmitted says on stderr what failed in a run. A run that is not finished is an error, since a script would
// otherwise take a part for the whole.
func warnOmitted(c *cli.Context, omitted results.Omitted) error {
	var parts []string
	if omitted.FailedSequences > 0 {
		parts = append(parts, count(omitted.FailedSequences, "failed sequence"))
	}
	if omitted.FailedInputs > 0 {
		parts = append(parts, count(omitted.FailedInputs, "failed input"))
	}
	place := printable(shellWord(c.Args().First()))
	if parts != nil {
		fmt.Fprintf(c.App.ErrWriter, "warning: there is no alignment for %s; `submit status %s` says why\n", strings.Join(parts, " and "), place)
	}
	if omitted.PendingInputs > 0 {
		return fmt.Errorf("the batch is not finished, so this leaves out %s; see `submit status %s`", count(omitted.PendingInputs, "input"), place)
	}
	return nil
}

func epochFlag(lead string) cli.Flag {
	return &cli.Float64Flag{Name: "epoch", DefaultText: "from the recording, its timestamps or the model's recipe",
		Usage: lead + "the `SECONDS` that one row lasts"}
}

// checkPositive refuses lengths and counts that are not above zero.
func checkPositive(c *cli.Context, names ...string) error {
	const most = 1e9
	for _, name := range names {
		if x := c.Float64(name); c.IsSet(name) && (x <= 0 || x > most || math.IsNaN(x)) {
			return usage.Errorf("--%s must be above 0 and at most %.0f", name, most)
		}
	}
	return nil
}
