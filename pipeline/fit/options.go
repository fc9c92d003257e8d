package fit

import (
	"errors"
	"fmt"

	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment/emission"
	"github.com/mixseg/mixseg/segment/learn"
)

// Options are the flags of submit fit that decide the model. Their errors name the flags.
type Options struct {
	learn.Search
	// ID, Order and Scope say how rows form sequences.
	ID    []string
	Order string
	Scope string

	// Columns, Families and Symbols are inferred if they are nil. Families has one, or one for each column.
	Columns, Families, Symbols []string
	Diagonal, Adapt            bool
	Context                    int
	Recipe                     *schemas.Recipe

	// Labels names a column. The sizes are numbers or ranges, as the user typed them.
	Labels                        string
	States, Substates, Components string
	// From is a model to continue from.
	From *modelfile.File `json:"-"`
}

// check refuses options that no input could make right.
func (o *Options) check() error {
	shaped := o.Columns != nil || o.Families != nil || o.Symbols != nil || o.Context != 0 || o.Diagonal || o.States != "" || o.Substates != ""
	switch {
	case o.From != nil && shaped:
		return errors.New("--from keeps the model's states, columns and families; " +
			"leave out --states, --substates, --columns, --family, --covariance, --context and --symbols")
	case o.From != nil && o.Adapt && o.From.Mixture.Emissions().Offsets() == 0:
		return errors.New("--adapt: the model of --from has no offsets; add an offset_covariance to it, or fit afresh")
	case o.Labels != "" && o.States != "":
		return errors.New("--labels gives the states, so leave out --states; for several hidden states to a label, use --substates")
	case o.Labels == "" && o.Substates != "":
		return errors.New("--substates divides labels, so it needs --labels; without labels, use --states")
	case o.From == nil && o.Labels == "" && o.States == "":
		return errors.New("say what the states are: --labels COLUMN if the data has them, --states K to discover them, or --from MODEL")
	case o.Context < 0:
		return fmt.Errorf("--context is %d; it cannot be negative", o.Context)
	}
	for _, family := range o.Families {
		if _, err := emission.New(family); err != nil {
			return fmt.Errorf("--family: %w", err)
		}
	}
	if _, err := emission.NewAlphabet(o.Symbols, nil); o.Symbols != nil && err != nil {
		return fmt.Errorf("--%w", err)
	}
	if err := o.Validate(); err != nil {
		return fmt.Errorf("--%w", err)
	}
	_, err := o.grid()
	return err
}
