package main

import (
	"cmp"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
)

// runBatch completes a request from the arguments and batchFlags, carries it out, and prints the summary.
func runBatch(c *cli.Context, r batch.Request) (err error) {
	if c.Bool("detach") && !onFleet(c) {
		return usage.Errorf("--detach needs --nats: without a fleet, the jobs run in this process")
	}
	if r.Cores, err = cores(c); err != nil {
		return err
	}
	// A broker that is out of reach is noticed before the place is touched.
	q, stop, err := openFleet(c)
	if err != nil {
		return err
	}
	defer stop()

	planning, bar := newProgress(c), newProgress(c)
	defer bar.Clear()
	r.Inputs, r.Place, r.Overwrite = c.Args().Slice(), c.String("out"), c.Bool("overwrite")
	r.Fleet, r.Version, r.Note = onFleet(c), pipeline.Version(), planning.Note
	r.Plan.Scope, r.Plan.Progress = cmp.Or(r.Plan.Scope, c.String("id-scope")), planningProgress(planning)
	b, err := batch.Start(c.Context, store.Unconfined(), r)
	if planning.Clear(); err != nil {
		return err
	}

	if c.Bool("detach") && !b.Finished() {
		if err := b.Queue(c.Context, q); err != nil {
			return err
		}
		return printStatus(c, b, q, r.Place)
	}
	if q == nil && !b.Finished() {
		if q, stop, err = openQueue(c, b.Roots); err != nil {
			return err
		}
		defer stop()
	}
	err = b.Run(c.Context, q, bar)
	if r.Fleet && c.Err() != nil {
		bar.Note(fmt.Sprintf("the workers carry on. Follow them with `submit wait %s`, or stop them with `submit cancel %[1]s`", shellWord(r.Place)))
	}
	if bar.Clear(); err != nil {
		return err
	}
	return printEnd(c, b, r.Place)
}

// openBatch reads the batch that a command's one argument names.
func openBatch(c *cli.Context) (*batch.Batch, error) {
	place, err := placeArg(c)
	if err != nil {
		return nil, err
	}
	return batch.Open(c.Context, store.Unconfined(), place)
}
