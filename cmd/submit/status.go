package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/queue"
)

func statusCommand() *cli.Command {
	return placeCommand("status", "show how far a batch has come, and each failure",
		"It reads the place alone. With --nats, it also lists the workers that are connected.",
		func(c *cli.Context, b *batch.Batch, q *queue.Queue) error {
			return printStatus(c, b, q, c.Args().First())
		})
}

func waitCommand() *cli.Command {
	return placeCommand("wait", "wait for a batch to end, and exit as its run would",
		"It watches the place. With --nats, it also queues again the jobs that the broker has lost.",
		func(c *cli.Context, b *batch.Batch, q *queue.Queue) error {
			bar := newProgress(c)
			err := b.Wait(c.Context, q, bar)
			if bar.Clear(); err != nil {
				return err
			}
			return printEnd(c, b, c.Args().First())
		})
}

func cancelCommand() *cli.Command {
	return placeCommand("cancel", "stop a batch, and keep what it has finished",
		"Running jobs stop within seconds. The batch's own command resumes it.",
		func(c *cli.Context, b *batch.Batch, q *queue.Queue) error {
			if err := b.Cancel(c.Context, q); err != nil {
				return err
			}
			return printStatus(c, b, nil, c.Args().First())
		})
}

// placeCommand makes a command that works on the batch at a place, with the broker's help if there is one.
func placeCommand(name, summary, description string, action func(*cli.Context, *batch.Batch, *queue.Queue) error) *cli.Command {
	return &cli.Command{
		Name: name, Usage: summary, Description: description, ArgsUsage: "PLACE", Flags: []cli.Flag{natsFlag()},
		Action: func(c *cli.Context) error {
			b, err := openBatch(c)
			if err != nil {
				return err
			}
			q, stop, err := openFleet(c)
			if err != nil {
				fmt.Fprintf(c.App.ErrWriter, "%v; going on with the place alone\n", err)
				return action(c, b, nil)
			}
			defer stop()
			return action(c, b, q)
		},
	}
}
