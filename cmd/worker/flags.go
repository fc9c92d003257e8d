package main

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/worker"
)

// leastMemory catches a --memory without its unit.
const leastMemory = 16 << 20

func flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "nats", EnvVars: []string{"NATS_URL"}, DefaultText: "none",
			Usage: "`URL` of the NATS server; several of a cluster with commas"},
		&cli.StringSliceFlag{Name: "root", DefaultText: "the working folder", KeepSpace: true,
			Usage: "folder or s3:// prefix (`PLACE`) under which jobs may read and write"},
		&cli.IntFlag{Name: "jobs", DefaultText: "all", Usage: "use `N` cores"},
		&cli.StringFlag{Name: "memory", DefaultText: "three quarters of the machine's or the cgroup's",
			Usage: "budget for the jobs in hand, as a `SIZE` such as 8GiB"},
		&cli.IntFlag{Name: "attempts", Value: worker.DefaultAttempts,
			Usage: "fail a job after `N` passing faults, such as a full disk or S3 out of reach"},
		&cli.DurationFlag{Name: "stall", Value: worker.DefaultStall,
			Usage: "stop and retry a job that makes no progress for this `TIME`"},
		&cli.DurationFlag{Name: "grace", Value: 5 * time.Second,
			Usage: "after SIGTERM, give jobs this `TIME` to finish before handing them back"},
		&cli.StringFlag{Name: "listen", DefaultText: "off",
			Usage: "serve /metrics and /healthz on `[HOST:]PORT`; without a host, on loopback only"},
		&cli.StringFlag{Name: "log-format", Value: "text", Usage: "`FORMAT` of the log on stderr: text or json"},
		&cli.StringFlag{Name: "log-level", Value: "info", Usage: "least `LEVEL` that is logged: info, warn or error"},
	}
}

func readFlags(c *cli.Context) (config worker.Config, err error) {
	config = worker.Config{Cores: c.Int("jobs"), Attempts: c.Int("attempts"), Stall: c.Duration("stall"), Grace: c.Duration("grace")}
	switch {
	case c.Args().Present():
		return config, errors.New("it takes no arguments: write --root before each place, and --nats before the URL")
	case c.String("nats") == "":
		return config, errors.New("name the NATS server with --nats or NATS_URL; on one machine, `submit run` needs no worker")
	case c.IsSet("jobs") && config.Cores < 1, config.Attempts < 1:
		return config, errors.New("--jobs and --attempts must be at least 1")
	case config.Stall < time.Second, config.Grace < 0:
		return config, errors.New("--stall must be at least 1s, and --grace at least 0s")
	}
	if text := c.String("memory"); text != "" {
		size, err := humanize.ParseBytes(text)
		if err != nil || size < leastMemory || size > math.MaxInt64/4 {
			return config, fmt.Errorf("--memory is %q: give a size with its unit, such as 8GiB, of at least 16MiB", text)
		}
		config.Memory = int64(size)
	}
	if config.Roots, err = readRoots(c.StringSlice("root")); err != nil {
		return config, err
	}
	config.Log, err = newLog(c.String("log-format"), c.String("log-level"))
	return config, err
}

// readRoots insists that local roots exist, since a worker without its mount
// would fail every job that it took.
func readRoots(texts []string) (roots []string, err error) {
	if len(texts) == 0 {
		texts = []string{"."}
	}
	for _, text := range texts {
		root, err := store.Resolve(text)
		if err == nil && !store.IsS3(root) {
			_, err = os.Stat(root)
		}
		if err != nil {
			return nil, fmt.Errorf("--root: %w", err)
		}
		if text == "." && root == store.Dir(root) { // as under systemd, by default
			return nil, fmt.Errorf("the working folder is %s, so jobs could reach every file: name the places with --root", root)
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func newLog(format, levelName string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, fmt.Errorf("--log-level is %q: choose info, warn or error", levelName)
	}
	options := &slog.HandlerOptions{Level: level}
	switch format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	}
	return nil, fmt.Errorf("--log-format is %q: choose text or json", format)
}
