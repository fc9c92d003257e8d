package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline/report"
	"github.com/mixseg/mixseg/schemas"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:      "report",
		Usage:     "describe a batch on one self-contained HTML page",
		ArgsUsage: "PLACE",
		Description: fmt.Sprintf("The page sums up every sequence, and draws up to %d: those asked for, those that fit worst, and the first.\n\n", report.MaxDrawn) +
			"   submit report results --sequence night-07",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "out", DefaultText: "PLACE/report.html", Usage: "the `FILE` to write"},
			&cli.StringSliceFlag{Name: "sequence", KeepSpace: true, Usage: "draw the sequence with this `ID`, or SOURCE:ID; may be repeated"},
			epochFlag(""),
			&cli.BoolFlag{Name: "overwrite", DisableDefaultText: true, Usage: "replace a file that is not a report"},
		},
		Action: func(c *cli.Context) error {
			if err := checkPositive(c, "epoch"); err != nil {
				return err
			}
			run, err := openRun(c)
			if err != nil {
				return err
			}
			result, err := report.Write(c.Context, run, report.Request{
				Out: c.String("out"), Overwrite: c.Bool("overwrite"), Sequences: c.StringSlice("sequence"), Epoch: c.Float64("epoch"),
			})
			if err != nil {
				return err
			}
			return printResult(c, result, func(w io.Writer) {
				where := cmp.Or(c.String("out"), strings.TrimRight(c.Args().First(), `/\`)+"/"+schemas.ReportFile)
				fmt.Fprintf(w, "Wrote %s, with %s drawn.\n", shellWord(where), count(len(result.Drawn), "sequence"))
				if pending := result.PendingInputs; pending > 0 {
					fmt.Fprintf(w, "The batch is not finished, so the page leaves out %s.\n", count(pending, "input"))
				}
			})
		},
	}
}
