package fit

import (
	"bytes"
	"slices"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/codectest"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/learn"
)

func TestAnAutoregressiveMixtureFindsSeizures(t *testing.T) {
	name, b := codectest.Corpus(t, "bonn/bonn.parquet"), newBed(t)
	b.Inputs, b.Search, b.Families, b.Components = []string{name}, learn.DefaultSearch(false), []string{"autoregressive"}, "3"
	mixture := must(modelfile.Parse([]byte(b.model()))).Mixture

	data := codectest.ReadFile(t, name)
	table := must(format.Open(bytes.NewReader(data), int64(len(data)), codec.OpenOptions{Name: name}))
	sequences := must(codec.NewSequences(t.Context(), []codec.Source{{Table: table}},
		codec.Request{Inputs: mixture.Inputs(), Labels: "label", LabelNames: []string{"ictal", "interictal", "healthy"}}))
	defer sequences.Close()
	decoder, ictal, all := must(mixture.NewDecoder(segment.Options{Steps: 1})), make([]int, 3), make([]int, 3)
	for sequences.Peek() != nil {
		seq := must(sequences.Next())
		component := must(decoder.Decode(t.Context(), seq.Sequence)).Component
		if all[component]++; seq.Labels[0] == 0 {
			ictal[component]++
		}
	}
	found := slices.Max(ictal)
	if others := all[slices.Index(ictal, found)] - found; found < 80 || others > 10 {
		t.Errorf("one component has %d of the 100 ictal segments, and %d of the 200 others", found, others)
	}
}
