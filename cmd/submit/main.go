// Command submit segments sequences with a mixture of hidden Markov models, on this machine or on a fleet of workers.
//
// Each subcommand has a file of its own and a line in commands. Its action turns flags into one call and prints the
// result. It returns an error marked by package usage when the call is wrong and nothing ran.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline"
	"github.com/mixseg/mixseg/pipeline/usage"
)

// Exit statuses, beside 0 for "all done".
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// commands lists the subcommands, in the order of the help.
func commands() []*cli.Command {
	return []*cli.Command{
		runCommand(),
		statusCommand(),
		waitCommand(),
		cancelCommand(),
		reportCommand(),
		fitCommand(),
		exportCommand(),
		evaluateCommand(),
		simulateCommand(),
		convertCommand(),
	}
}

// resumable names the commands that take up where they were stopped.
var resumable = []string{"run", "convert", "fit"}

func main() {
	pipeline.TuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.
	err := Run(ctx, os.Args)
	if err == nil {
		return
	}
	status := exitFailed
	switch {
	case ctx.Err() != nil:
		status, err = exitInterrupted, errors.New("interrupted")
		if len(os.Args) > 1 && slices.Contains(resumable, os.Args[1]) {
			err = errors.New("interrupted. Finished work is kept: the same command again resumes")
		}
	case usage.Is(err):
		status = exitUsage
	}
	fmt.Fprintln(os.Stderr, "submit:", printable(err.Error()))
	os.Exit(status)
}

// Run carries out one command line. args[0] is the program's name.
func Run(ctx context.Context, args []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in version %s, please report it: %v", pipeline.Version(), cause)
		}
	}()
	stop, err := pipeline.Profile()
	if err != nil {
		return usage.Wrap(err)
	}
	defer stop()

	app := newApp()
	if args, err = flagsFirst(app, args); err != nil {
		return err
	}
	return app.RunContext(ctx, args)
}

func newApp() *cli.App {
	app := &cli.App{
		Name:                      "submit",
		Usage:                     "segment EEG, DNA and other sequences with mixtures of hidden Markov models",
		Version:                   pipeline.Version(),
		Commands:                  commands(),
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // main chooses the status.
		OnUsageError:              wrongFlag,
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return usage.Errorf("there is no command %q; `submit --help` lists them", c.Args().First())
			}
			return errors.Join(cli.ShowAppHelp(c), usage.Errorf("name a command"))
		},
	}
	for _, command := range app.Commands {
		command.Flags = append(command.Flags, &cli.BoolFlag{Name: "json", Usage: "print the summary as one JSON object", DisableDefaultText: true})
		command.OnUsageError = wrongFlag
		command.HideHelpCommand = true // An input may be named "help" or "h".
	}
	return app
}

func wrongFlag(c *cli.Context, err error, _ bool) error {
	return usage.Errorf("%w; see `%s --help`", err, c.Command.HelpName)
}
