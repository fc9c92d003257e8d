package main

import "github.com/urfave/cli/v2"

// inputFlags say how rows form sequences.
func inputFlags() []cli.Flag {
	const category = "Inputs:"
	return []cli.Flag{
		&cli.StringFlag{Name: "id", Category: category, DefaultText: "sequence_id if present, else a file is one sequence",
			Usage: "`COLUMN` that tells sequences apart; several with commas, key=value folder keys included; or none"},
		&cli.StringFlag{Name: "order", Category: category, DefaultText: "position if present, else row order",
			Usage: "number or timestamp `COLUMN` that orders a sequence's rows, or none"},
		&cli.StringFlag{Name: "id-scope", Category: category, DefaultText: "such an id is refused",
			Usage: "an id seen in two files is two sequences (`SCOPE` file) or one (dataset)"},
	}
}

const queueCategory = "Queue:"

func natsFlag() cli.Flag {
	return &cli.StringFlag{Name: "nats", Category: queueCategory, EnvVars: []string{"NATS_URL"}, DefaultText: "none",
		Usage: "`URL` of the fleet's NATS server"}
}

// queueFlags say where the jobs run.
func queueFlags() []cli.Flag {
	return []cli.Flag{
		natsFlag(),
		&cli.IntFlag{Name: "jobs", Category: queueCategory, DefaultText: "all",
			Usage: "use `N` cores of this machine, when there is no --nats"},
	}
}

// batchFlags belong to the commands that write a batch to a place.
func batchFlags() []cli.Flag {
	return append(queueFlags(),
		&cli.StringFlag{Name: "out", Required: true, Usage: "folder or s3:// prefix (`PLACE`) for the results"},
		&cli.BoolFlag{Name: "overwrite", DisableDefaultText: true, Usage: "replace the results of a different batch at --out"},
		&cli.BoolFlag{Name: "detach", Category: queueCategory, DisableDefaultText: true,
			Usage: "return once the jobs are queued; needs --nats"},
	)
}
