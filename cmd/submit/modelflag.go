package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
)

// modelFromFlag reads and checks the model file that a flag names, and returns its text too.
func modelFromFlag(c *cli.Context, flag string) (model *modelfile.File, text []byte, err error) {
	defer func() {
		if err != nil {
			err = usage.Errorf("--%s %s: %w", flag, c.String(flag), err)
		}
	}()
	place, err := store.Resolve(c.String(flag))
	if err != nil {
		return nil, nil, err
	}
	file, err := store.Unconfined().Open(c.Context, place)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if text, err = io.ReadAll(io.LimitReader(file, modelfile.MaxBytes+1)); err != nil {
		return nil, nil, err
	}
	model, err = modelfile.Parse(text)
	return model, text, err
}
