package main

import (
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline/simulate"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
)

func simulateCommand() *cli.Command {
	return &cli.Command{
		Name:        "simulate",
		Usage:       "draw sequences from a model, with their true states",
		UsageText:   "submit simulate --model FILE --out FILE [--sequences N] [--length T] [--seed S]",
		Description: "Writes sequence_id, position, the model's columns, true_state and true_component.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "model", Required: true, Usage: "the model's JSON `FILE`"},
			&cli.StringFlag{Name: "out", Required: true, Usage: "the `FILE` to write, ending with .parquet, .arrow or .arrows"},
			&cli.IntFlag{Name: "sequences", Value: 10, Base: 10, Usage: "draw `N` sequences"},
			&cli.IntFlag{Name: "length", Value: 1000, Base: 10, Usage: "each has `T` observations"},
			&cli.Uint64Flag{Name: "seed", Value: 1, Base: 10, Usage: "the same seed `S` gives the same file"},
			&cli.BoolFlag{Name: "overwrite", DisableDefaultText: true, Usage: "replace a file at --out that is not a simulation"},
		},
		Action: simulateAction,
	}
}

func simulateAction(c *cli.Context) error {
	if c.Args().Present() {
		return usage.Errorf("simulate takes no inputs, but was given %q; name the model with --model", c.Args().First())
	}
	model, err := modelFromFlag(c, "model")
	if err != nil {
		return err
	}
	r := simulate.Request{Model: model, Sequences: c.Int("sequences"), Length: c.Int("length"), Seed: c.Uint64("seed"), Overwrite: c.Bool("overwrite")}
	if r.Out, err = store.Resolve(c.String("out")); err != nil {
		return usage.Errorf("--out: %w", err)
	}
	total, bar := int64(r.Sequences)*int64(r.Length), newProgress(c)
	r.Progress = func(rows int64) { bar.Update(float64(rows)/float64(total), count(rows, "observation")) }
	err = simulate.Run(c.Context, store.Unconfined(), r)
	if bar.Clear(); err != nil {
		return err
	}
	summary := map[string]any{"out": r.Out, "sequences": r.Sequences, "observations": total, "seed": r.Seed}
	return printResult(c, summary, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %s of %s to %s\n", count(r.Sequences, "sequence"), count(r.Length, "observation"), c.String("out"))
	})
}
