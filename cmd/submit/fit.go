package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline"
	"github.com/mixseg/mixseg/pipeline/fit"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/segment/emission"
	"github.com/mixseg/mixseg/segment/learn"
)

func fitCommand() *cli.Command {
	const states, emissions, search = "States:", "Emissions:", "Search:"
	defaults := learn.DefaultSearch(false)
	return &cli.Command{
		Name:      "fit",
		Usage:     "learn a model from sequences, with labels or without",
		UsageText: "submit fit INPUT... --out MODEL (--labels COLUMN | --states K | --from MODEL) [options]",
		Description: "K, M and N may be ranges such as 2..6: the sizes are compared, and the best is kept.\n" +
			"After an interruption, the same command again resumes.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "out", Required: true, Usage: "the `MODEL` file to write, on disk or on S3"},
			&cli.BoolFlag{Name: "overwrite", DisableDefaultText: true, Usage: "replace the file at --out"},

			&cli.StringFlag{Name: "labels", Category: states, Usage: "`COLUMN` of known states; a null is an unknown one"},
			&cli.StringFlag{Name: "states", Category: states, Usage: "discover `K` states, without labels"},
			&cli.StringFlag{Name: "substates", Category: states, DefaultText: "1", Usage: "`N` hidden states for each label, or NAME=N,... for some"},
			&cli.StringFlag{Name: "components", Category: states, DefaultText: "1", Usage: "cluster the sequences into `M` HMMs"},
			&cli.StringFlag{Name: "from", Category: states, Usage: "continue from a `MODEL`, keeping its states, columns and zeros"},

			&cli.StringFlag{Name: "columns", Category: emissions, DefaultText: "the float columns, or the one of symbols", Usage: "`NAMES` of the observed columns"},
			&cli.StringFlag{Name: "family", Category: emissions, DefaultText: "gaussian for numbers, categorical for text",
				Usage: "`NAME`, or one for each column: " + strings.Join(emission.Families(), ", ")},
			&cli.StringFlag{Name: "covariance", Category: emissions, Value: "full", Usage: "`SHAPE` of gaussian and student_t: full or diagonal"},
			&cli.IntFlag{Name: "context", Category: emissions, Base: 10, DefaultText: "0; 4 for autoregressive", Usage: "an observation depends on the `N` before it"},
			&cli.StringFlag{Name: "symbols", Category: emissions, DefaultText: "those in the data", Usage: "`SYMBOLS` of a categorical column: a,b,c or ACGT"},
			&cli.BoolFlag{Name: "adapt", Category: emissions, DisableDefaultText: true, Usage: "give each sequence its own offset, here and in run"},
			&cli.StringFlag{Name: "recipe", Category: emissions, DefaultText: "the inputs' own", Usage: "JSON `FILE` that says how to compute the columns from EDF"},

			&cli.IntFlag{Name: "restarts", Category: search, Base: 10, Value: defaults.Restarts, Usage: "compare `N` starts, on a sample"},
			&cli.IntFlag{Name: "iterations", Category: search, Base: 10, Value: defaults.Iterations, Usage: "take at most `N` steps of EM in each stage"},
			&cli.Float64Flag{Name: "tolerance", Category: search, DefaultText: "1e-7; 1e-6 with offsets", Usage: "stop when a step gains under `NATS` for each observation"},
			&cli.Float64Flag{Name: "shrinkage", Category: search, Value: defaults.Shrinkage, Usage: "pull components and sub-states together, by `N` observations for each parameter"},
			&cli.Uint64Flag{Name: "seed", Category: search, Base: 10, Usage: "the same seed `S` gives the same model, on any number of workers"},
		}, inputFlags(), queueFlags()),
		Action: fitAction,
	}
}

func fitAction(c *cli.Context) (err error) {
	bar := newProgress(c)
	r := fit.Request{Inputs: c.Args().Slice(), Out: c.String("out"), Overwrite: c.Bool("overwrite"), Version: pipeline.Version(), Watcher: bar}
	r.Queue = func(roots []string) (*queue.Queue, func(), error) { return openQueue(c, roots) }
	if r.Options, err = fitOptions(c); err != nil {
		return err
	}
	if r.Cores, err = cores(c); err != nil {
		return err
	}
	summary, err := fit.Run(c.Context, store.Unconfined(), r)
	if bar.Clear(); err != nil {
		return err
	}
	return printFit(c, summary)
}

// fitOptions reads the flags. How they go together is checked where they are used.
func fitOptions(c *cli.Context) (o fit.Options, err error) {
	o = fit.Options{
		Search: learn.Search{Restarts: c.Int("restarts"), Iterations: c.Int("iterations"),
			Tolerance: c.Float64("tolerance"), Shrinkage: c.Float64("shrinkage"), Seed: c.Uint64("seed")},
		ID: commaList(c, "id"), Order: c.String("order"), Scope: c.String("id-scope"),
		Columns: commaList(c, "columns"), Families: commaList(c, "family"), Symbols: commaList(c, "symbols"),
		Diagonal: c.String("covariance") == "diagonal", Adapt: c.Bool("adapt"), Context: c.Int("context"),
		Labels: c.String("labels"), States: c.String("states"), Substates: c.String("substates"), Components: c.String("components"),
	}
	if !o.Diagonal && c.String("covariance") != "full" {
		return o, usage.Errorf("--covariance is %q; it must be full or diagonal", c.String("covariance"))
	}
	if len(o.Symbols) == 1 {
		o.Symbols = strings.Split(o.Symbols[0], "")
	}
	if c.IsSet("from") {
		if o.From, err = modelFromFlag(c, "from"); err != nil {
			return o, err
		}
	}
	if !c.IsSet("tolerance") {
		o.Tolerance = learn.DefaultSearch(o.Adapt || o.From != nil && o.From.Mixture.Emissions().Offsets() > 0).Tolerance
	}
	if c.IsSet("recipe") {
		o.Recipe, err = recipeFromFlag(c)
	}
	return o, err
}
