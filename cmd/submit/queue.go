package main

import (
	"fmt"
	"log/slog"
	"runtime"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/pipeline/worker"
)

func onFleet(c *cli.Context) bool { return c.String("nats") != "" }

// cores returns the number of cores to plan for, and keeps this process within --jobs.
func cores(c *cli.Context) (int, error) {
	const most = 4096
	switch n := c.Int("jobs"); {
	case c.IsSet("jobs") && (n < 1 || n > most):
		return 0, usage.Errorf("--jobs is %d; it must be from 1 to %d", n, most)
	case onFleet(c):
		return plan.FleetCores, nil
	case n > 0:
		runtime.GOMAXPROCS(min(n, runtime.GOMAXPROCS(0)))
		return n, nil
	}
	return runtime.GOMAXPROCS(0), nil
}

// openQueue connects to --nats, or starts a broker and a worker in this process. That worker may use only the roots.
func openQueue(c *cli.Context, roots []string) (q *queue.Queue, stop func(), err error) {
	config := worker.Config{Kinds: pipeline.Kinds(), Roots: roots, Cores: c.Int("jobs")}
	if onFleet(c) {
		config.Log = slog.New(slog.NewTextHandler(c.App.ErrWriter, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	q, stop, err = worker.Open(c.Context, c.String("nats"), config)
	if err != nil && onFleet(c) {
		err = usage.Errorf("--nats: %w", err)
	}
	return q, stop, err
}

// openFleet is openQueue for a command that needs no worker of its own. Without --nats the queue is nil.
func openFleet(c *cli.Context) (q *queue.Queue, stop func(), err error) {
	if !onFleet(c) {
		return nil, func() {}, nil
	}
	return openQueue(c, nil)
}

// planningProgress shows how many of the inputs have been looked at.
func planningProgress(bar *progress) func(done, total int) {
	return func(done, total int) {
		bar.Update(float64(done)/float64(total), fmt.Sprintf("checking %s", count(total, "input")))
	}
}
