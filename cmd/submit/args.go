package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/pipeline/usage"
)

// flagsFirst moves a subcommand's flags before its arguments, because the parser stops at the first argument.
// It refuses an unknown flag, and a required one that is absent.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	if len(args) < 2 || app.Command(args[1]) == nil {
		return args, nil
	}
	command := app.Command(args[1])
	known := map[string]cli.Flag{}
	for _, flag := range command.Flags {
		for _, name := range flag.Names() {
			known[name] = flag
		}
	}

	flags, plain := slices.Clone(args[:2]), []string{"--"}
	given := map[cli.Flag]bool{}
	for i := 2; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			plain = append(plain, args[i+1:]...)
			break
		}
		if len(arg) < 2 || arg[0] != '-' {
			plain = append(plain, arg)
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
		if name == "help" || name == "h" {
			return []string{args[0], args[1], "--help"}, nil
		}
		flag := known[name]
		if flag == nil {
			return nil, usage.Errorf("%s has no flag --%s; did you mean %s? `submit %[1]s --help` lists them",
				command.Name, name, cli.SuggestFlag(command.Flags, name, true))
		}
		given[flag] = true
		flags = append(flags, arg)
		if _, isSwitch := flag.(*cli.BoolFlag); !isSwitch && !hasValue {
			if i++; i == len(args) || strings.HasPrefix(args[i], "--") {
				return nil, usage.Errorf("--%s needs a value", name)
			}
			flags = append(flags, args[i])
		}
	}
	for _, flag := range command.Flags {
		if required, ok := flag.(cli.RequiredFlag); ok && required.IsRequired() && !given[flag] {
			return nil, usage.Errorf("%s needs --%s; see `submit %[1]s --help`", command.Name, flag.Names()[0])
		}
	}
	return append(flags, plain...), nil
}

// placeArg returns the one argument of a command that works on a batch.
func placeArg(c *cli.Context) (string, error) {
	if c.NArg() != 1 {
		return "", usage.Errorf("%s takes one PLACE, the --out of a batch; got %d arguments", c.Command.Name, c.NArg())
	}
	return c.Args().First(), nil
}

// commaList returns the items of a flag such as --id a,b.
func commaList(c *cli.Context, name string) []string {
	var items []string
	for item := range strings.SplitSeq(c.String(name), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
