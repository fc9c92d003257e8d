// Command worker takes jobs from a NATS server and runs them, until it is stopped.
//
// It exits with status 0 after SIGTERM or Ctrl-C, 2 if it is called wrongly,
// and 1 if the broker refuses it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/pipeline/worker"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	if err := Run(ctx, os.Args); err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		if usage.Is(err) {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

// Run carries out one command line. args[0] is the program's name.
func Run(ctx context.Context, args []string) error {
	app := &cli.App{
		Name:      "worker",
		Usage:     "run the jobs that submit queues on a NATS server",
		UsageText: "worker --nats URL [--root PLACE]... [options]",
		Description: "Credentials and TLS for NATS come from NATS_USER, NATS_PASSWORD, NATS_TOKEN, NATS_NKEY, NATS_CREDS,\n" +
			"NATS_CERT, NATS_KEY and NATS_CA, and those for S3 from the usual AWS variables and files.",
		Version:                   pipeline.Version(),
		Flags:                     flags(),
		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // main chooses the status.
		OnUsageError: func(_ *cli.Context, err error, _ bool) error {
			return usage.Errorf("%w; see `worker --help`", err)
		},
		Action: work,
	}
	return app.RunContext(ctx, args)
}

func work(c *cli.Context) error {
	config, err := readFlags(c)
	if err != nil {
		return usage.Wrap(err)
	}
	pipeline.TuneCollector()
	stopProfile, err := pipeline.Profile()
	if err != nil {
		return usage.Wrap(err)
	}
	defer stopProfile()
	if config.Cores > 0 {
		runtime.GOMAXPROCS(config.Cores) // the collector too keeps to --jobs
	}
	q, err := queue.Connect(c.Context, c.String("nats"), queue.Options{Patient: true, Log: config.Log})
	if err != nil {
		return usage.Wrap(err)
	}
	defer q.Close()
	config.Kinds = pipeline.Kinds()
	w, err := worker.New(q, config)
	if err != nil {
		return usage.Wrap(err)
	}
	if address := c.String("listen"); address != "" {
		stop, err := monitor(address, w.Stats, config.Log)
		if err != nil {
			return usage.Errorf("--listen: %w", err)
		}
		defer stop()
	}
	return w.Run(c.Context)
}
