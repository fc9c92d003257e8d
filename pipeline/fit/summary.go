package fit

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment/emission"
	"github.com/mixseg/mixseg/segment/learn"
)

// Summary describes a finished fit.
type Summary struct {
	Out string `json:"out"`
	// Sequences and Observations count what was learned from.
	Sequences    int   `json:"sequences"`
	Observations int64 `json:"observations"`
	Failures

	Emissions  []Emission `json:"emissions"`
	Recipe     bool       `json:"recipe"`
	States     []Share    `json:"states"`
	Components []Share    `json:"components"`

	LogLikelihood float64 `json:"log_likelihood"`
	Converged     bool    `json:"converged"`
	Iterations    int     `json:"iterations"`
	// Objectives has what EM climbs, at the start of the last stage and after each of its iterations.
	Objectives []float64         `json:"objectives"`
	Comparison *learn.Comparison `json:"comparison,omitempty"`
	Stickiness *learn.Stickiness `json:"stickiness,omitempty"`
}

// Emission is the shape of one block of a model.
type Emission struct {
	Family   string   `json:"family"`
	Columns  []string `json:"columns"`
	Diagonal bool     `json:"diagonal,omitempty"`
	Offsets  bool     `json:"offsets,omitempty"`
	Context  int      `json:"context,omitempty"`
	Symbols  []string `json:"symbols,omitempty"`
	Missing  []string `json:"missing,omitempty"`
}

// Share is a hidden state's share of the observations, or a component's of the sequences.
type Share struct {
	Name  string  `json:"name"`
	Share float64 `json:"share"`
}

// Failures is what a fit could not use.
type Failures struct {
	FailedInputs []batch.InputFailure `json:"failed_inputs,omitempty"`
	// Failed counts sequences, of which FailedSequences names the first of each input.
	Failed          int64                     `json:"failed"`
	FailedSequences []schemas.SequenceFailure `json:"failures,omitempty"`
}

// addUnit records a unit if it has failed, and reports whether it has.
func (f *Failures) addUnit(unit schemas.Unit) bool {
	for file := range unit.Own() {
		if unit.Error != "" {
			f.FailedInputs = append(f.FailedInputs, batch.InputFailure{Source: file.Path, Message: unit.Error})
		}
	}
	return unit.Error != ""
}

func (f *Failures) addSequences(s schemas.Summary) {
	f.Failed, f.FailedSequences = f.Failed+s.Failed, append(f.FailedSequences, s.Failures...)
}

// first says why nothing is left to learn from.
func (f *Failures) first() string {
	switch {
	case len(f.FailedInputs) > 0:
		return f.FailedInputs[0].Source + ": " + f.FailedInputs[0].Message
	case len(f.FailedSequences) > 0:
		s := f.FailedSequences[0]
		return fmt.Sprintf("%s, sequence %q: %s", s.Source, s.SequenceID, s.Message)
	}
	return "the inputs have no rows"
}

func (s *Summary) describe(r *learn.Result) {
	s.Sequences, s.Observations, s.LogLikelihood = r.Sequences, r.Observations, r.LogLikelihood
	s.Converged, s.Iterations, s.Objectives = r.Converged, len(r.Objectives)-1, r.Objectives
	s.Comparison, s.Stickiness = r.Comparison, r.Stickiness
	for _, block := range r.Model.Components[0].Emissions {
		s.Emissions = append(s.Emissions, Emission(emission.SpecOf(block)))
	}
	for k, name := range r.Model.States {
		s.States = append(s.States, Share{name, r.StateShares[k]})
	}
	for i, c := range r.Model.Components {
		s.Components = append(s.Components, Share{cmp.Or(c.Name, strconv.Itoa(i+1)), r.ComponentShares[i]})
	}
}
