package main

import (
	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
)

// modelFromFlag reads and checks the model file that a flag names.
func modelFromFlag(c *cli.Context, flag string) (model *modelfile.File, err error) {
	defer func() {
		if err != nil {
			err = usage.Errorf("--%s %s: %w", flag, c.String(flag), err)
		}
	}()
	place, err := store.Resolve(c.String(flag))
	if err != nil {
		return nil, err
	}
	file, err := store.Unconfined().Open(c.Context, place)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return modelfile.Read(file)
}
