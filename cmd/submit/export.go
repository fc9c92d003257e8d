package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline/export"
	"github.com/mixseg/mixseg/pipeline/usage"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:      "export",
		Usage:     "write a batch's results as BED, BIDS events.tsv or CSV",
		ArgsUsage: "PLACE",
		Description: "submit export results --format bed --states island --out islands.bed\n" +
			"submit export results --format events --out hypnograms\n" +
			"submit export results --format csv --table diagnostics --out diagnostics.csv",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Required: true, Usage: "`FORMAT`: bed, events or csv"},
			&cli.StringFlag{Name: "out", Required: true,
				Usage: "`PATH` of the file, or - for stdout; for events a folder, unless it ends in .tsv"},
			&cli.StringFlag{Name: "source", DefaultText: "all", Usage: "only this `INPUT`, by its path below the inputs' parent"},
			&cli.StringFlag{Name: "table", DefaultText: "segments", Usage: "csv: the `TABLE`: alignments, segments or diagnostics"},
			&cli.StringFlag{Name: "states", DefaultText: "all", Usage: "bed, events: only these `STATES`, with commas"},
			&cli.IntFlag{Name: "min-missing", DefaultText: "100 for bed, 30 seconds' worth for events",
				Usage: "bed, events: leave out each run of at least `N` rows with no observation"},
			&cli.IntFlag{Name: "bin-width", DefaultText: "the usual step of the positions", Usage: "bed: the `BASES` in one row"},
			epochFlag("events: "),
			&cli.BoolFlag{Name: "overwrite", DisableDefaultText: true, Usage: "replace files that no export of this format wrote"},
		},
		Action: runExport,
	}
}

func runExport(c *cli.Context) error {
	request := export.Request{
		Format: strings.ToLower(c.String("format")), Out: c.String("out"), Stdout: c.App.Writer, Source: c.String("source"),
		Table: c.String("table"), States: commaList(c, "states"), MinMissing: c.Int("min-missing"),
		BinWidth: c.Float64("bin-width"), Epoch: c.Float64("epoch"), Overwrite: c.Bool("overwrite"),
	}
	if err := cmp.Or(checkPositive(c, "min-missing", "bin-width", "epoch"), checkFormatFlags(c, request.Format)); err != nil {
		return err
	}
	run, err := openRun(c)
	if err != nil {
		return err
	}
	result, err := export.Export(c.Context, run, request)
	if err != nil {
		return err
	}
	if request.Out == export.Stdout {
		c.App.Writer = c.App.ErrWriter
	}
	err = printResult(c, result, func(w io.Writer) {
		where := shellWord(result.Out)
		if result.Out == export.Stdout {
			where = "stdout"
		} else if result.Files != 1 {
			where = count(result.Files, "file") + " in " + where
		}
		fmt.Fprintf(w, "Wrote %s to %s.\n", count(result.Rows, "row"), where)
		if result.Missing > 0 {
			fmt.Fprintf(w, "Left out %s in long runs with no observation (see --min-missing).\n", count(result.Missing, "position"))
		}
		for _, note := range result.Notes {
			fmt.Fprintln(w, "Note:", note)
		}
	})
	return cmp.Or(err, warnOmitted(c, result.Omitted))
}

// checkFormatFlags refuses a flag that the format would ignore.
func checkFormatFlags(c *cli.Context, format string) error {
	own := map[string][]string{
		export.BED:    {"states", "min-missing", "bin-width"},
		export.Events: {"states", "min-missing", "epoch"},
		export.CSV:    {"table"},
	}
	if own[format] == nil {
		return usage.Errorf("--format is bed, events or csv; got %q", format)
	}
	for _, name := range slices.Concat(own[export.BED], own[export.Events], own[export.CSV]) {
		if c.IsSet(name) && !slices.Contains(own[format], name) {
			return usage.Errorf("--%s does not apply to --format %s", name, format)
		}
	}
	return nil
}
