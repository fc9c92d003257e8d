package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

func runCommand() *cli.Command {
	const method, tables = "Method:", "Tables:"
	defaults := schemas.DefaultRunOptions()
	return &cli.Command{
		Name:      "run",
		Usage:     "segment sequences, and write alignments, segments and diagnostics",
		UsageText: "submit run INPUT... --model FILE --out PLACE [options]",
		Description: "An INPUT is a file, a folder, a glob or an s3:// URL.\n" +
			"The same command again redoes only what is missing, failed, changed or new.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "model", Required: true, Usage: "the model `FILE`, on disk or on S3"},
			&cli.StringFlag{Name: "alpha", Category: method, DefaultText: "0.5",
				Usage: "α (`A`) of the state column, from 0 (the likeliest state at each step) to 1 (the likeliest path), or auto"},
			&cli.StringFlag{Name: "keep-alphas", Category: method, DefaultText: "0,1", Usage: "α values (`A,B`) of more alignment columns, or none"},
			&cli.IntFlag{Name: "steps", Category: method, Value: defaults.Steps, Usage: "the ladder of α is 0, 1/`N`, ..., 1"},
			&cli.StringFlag{Name: "method", Category: method, Value: defaults.Method, Usage: "`NAME`: full, continuation or best-component"},
			&cli.BoolFlag{Name: "prove", Category: method, DisableDefaultText: true, Usage: "search until the written paths are proven optimal, within a budget"},
			&cli.StringFlag{Name: "tables", Category: tables, DefaultText: strings.Join(schemas.Tables, ","), Usage: "`NAMES` of the tables to write"},
			&cli.BoolFlag{Name: "posteriors", Category: tables, DisableDefaultText: true, Usage: "add a posterior_NAME column for each state"},
			&cli.IntFlag{Name: "samples", Category: tables, Usage: "add `N` columns of paths drawn from the posterior"},
			&cli.Uint64Flag{Name: "seed", Category: tables, Usage: "seed (`S`) of the samples"},
			&cli.StringFlag{Name: "prefix", Category: tables, Usage: "text (`P`) before the names of the added columns"},
		}, inputFlags(), batchFlags()),
		Action: func(c *cli.Context) error {
			options, err := runOptions(c)
			if err != nil {
				return err
			}
			model, err := modelFromFlag(c, "model")
			if err != nil {
				return err
			}
			request, err := pipeline.RunRequest(model, options)
			if err != nil {
				return err
			}
			return runBatch(c, request)
		},
	}
}

// runOptions reads the flags. Their ranges are checked where they are used.
func runOptions(c *cli.Context) (o schemas.RunOptions, err error) {
	o = schemas.DefaultRunOptions()
	o.Steps, o.Method, o.Prove = c.Int("steps"), c.String("method"), c.Bool("prove")
	o.ID, o.Order, o.Prefix = commaList(c, "id"), c.String("order"), c.String("prefix")
	o.Posteriors, o.Samples, o.Seed = c.Bool("posteriors"), c.Int("samples"), c.Uint64("seed")
	if c.IsSet("tables") {
		o.Tables = commaList(c, "tables")
		// In whatever order they are named, it is the same batch.
		slices.SortFunc(o.Tables, func(a, b string) int { return slices.Index(schemas.Tables, a) - slices.Index(schemas.Tables, b) })
		o.Tables = slices.Compact(o.Tables)
	}
	if o.AutoAlpha = c.String("alpha") == "auto"; c.IsSet("alpha") && !o.AutoAlpha {
		if o.Alpha, err = parseAlpha("alpha", c.String("alpha"), "auto"); err != nil {
			return o, err
		}
	}
	if c.IsSet("keep-alphas") {
		o.KeepAlphas = []float64{}
	}
	if c.String("keep-alphas") == "none" {
		return o, nil
	}
	for _, text := range commaList(c, "keep-alphas") {
		alpha, err := parseAlpha("keep-alphas", text, "none")
		if err != nil {
			return o, err
		}
		if !slices.Contains(o.KeepAlphas, alpha) {
			o.KeepAlphas = append(o.KeepAlphas, alpha)
		}
	}
	return o, nil
}

func parseAlpha(flag, text, word string) (float64, error) {
	alpha, err := strconv.ParseFloat(text, 64)
	if err != nil || !(alpha >= 0 && alpha <= 1) {
		return 0, usage.Errorf("--%s: %q is neither a number from 0 to 1 nor %s", flag, text, word)
	}
	return max(alpha, 0), nil // not -0
}
