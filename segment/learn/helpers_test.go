package learn

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var xy = []string{"x", "y"}

// families has a block of two states of each family, in the order that a fit puts them.
var families = map[string]emission.Block{
	"gaussian": &emission.Gaussian{Columns: xy, Mean: [][]float64{{0, 5}, {2, 4}}, Covariance: [][][]float64{{{1, 0.5}, {0.5, 1}}, {{2, -0.6}, {-0.6, 0.5}}}},
	"diagonal": &emission.Gaussian{Columns: xy, Mean: [][]float64{{0, 5}, {2, 4}}, Variance: [][]float64{{1, 1}, {2, 0.5}}},
	"variance": &emission.Gaussian{Columns: xy[:1], Mean: [][]float64{{0}, {0}}, Variance: [][]float64{{1}, {4}}},
	"offsets": &emission.Gaussian{Columns: xy, Mean: [][]float64{{0, 5}, {2, 4}}, Variance: [][]float64{{0.5, 1}, {1, 0.5}},
		OffsetCovariance: [][]float64{{0.5, 0.2}, {0.2, 0.3}}},
	"student_t": &emission.StudentT{Gaussian: emission.Gaussian{Columns: xy, Mean: [][]float64{{0, 5}, {3, 4}}, Variance: [][]float64{{1, 1}, {2, 0.5}}},
		DegreesOfFreedom: []float64{3, 5}},
	"autoregressive": &emission.Autoregressive{Columns: xy[:1], Order: 2, Baseline: []float64{0}, Intercept: [][]float64{{0}, {0}},
		Coefficients: [][][]float64{{{1.2, -0.5}}, {{-0.4, 0.2}}}, Variance: [][]float64{{1}, {2.5}}},
	"categorical": &emission.Categorical{Columns: xy[:1], Symbols: []string{"a", "b", "c"}, Probabilities: [][]float64{{0.1, 0.3, 0.6}, {0.6, 0.3, 0.1}}},
	"context": &emission.Categorical{Columns: xy[:1], Symbols: []string{"a", "b"}, Context: 1,
		Conditional: [][][]float64{{{0.1, 0.9}, {0.3, 0.7}}, {{0.9, 0.1}, {0.4, 0.6}}}},
	"poisson":           &emission.Poisson{Columns: xy, Rate: [][]float64{{1, 8}, {5, 6}}},
	"negative_binomial": &emission.NegativeBinomial{Columns: xy[:1], Mean: [][]float64{{3}, {20}}, Size: [][]float64{{2}, {5}}},
	"bernoulli":         &emission.Bernoulli{Columns: xy, Probability: [][]float64{{0.1, 0.7}, {0.8, 0.2}}},
}

// hmm returns one HMM that starts evenly and leaves a state with the given probability.
func hmm(block emission.Block, leave float64, states ...string) *segment.Model {
	c := segment.Component{Weight: 1, Initial: even(len(states)), Emissions: []emission.Block{block}}
	for k := range states {
		row := slices.Repeat([]float64{leave / float64(len(states)-1)}, len(states))
		row[k] = 1 - leave
		c.Transition = append(c.Transition, row)
	}
	return &segment.Model{States: states, Components: []segment.Component{c}}
}

// normals returns states of one column with these means and variance 1.
func normals(means ...float64) *emission.Gaussian {
	g := &emission.Gaussian{Columns: xy[:1]}
	for _, mean := range means {
		g.Mean, g.Variance = append(g.Mean, []float64{mean}), append(g.Variance, []float64{1})
	}
	return g
}

// mixed returns a mixture of HMMs.
func mixed(weights []float64, hmms ...*segment.Model) *segment.Model {
	model := with(hmms[0], nil)
	for i, h := range hmms {
		model.Components = append(model.Components, h.Components[0])
		model.Components[i].Weight = weights[i]
	}
	return model
}

// simulate draws labelled sequences.
func simulate(model *segment.Model, count, length int) (all []Sequence) {
	mixture := must(segment.Compile(model))
	for i := range count {
		seq, states := Sequence{Index: i}, make([]uint8, length)
		seq.Length = length
		for _, input := range mixture.Inputs() {
			if input.Alphabet == nil {
				seq.Columns = append(seq.Columns, emission.Series{Numbers: make([]float64, length)})
			} else {
				seq.Columns = append(seq.Columns, emission.Series{Symbols: make([]uint16, length)})
			}
		}
		must(0, mixture.Simulate(7, uint64(i)).Next(states, seq.Columns))
		for _, k := range states {
			seq.Labels = append(seq.Labels, uint16(slices.Index(mixture.Names(), model.States[k])))
		}
		all = append(all, seq)
	}
	return all
}

func unlabelled(sequences []Sequence) []Sequence {
	for i := range sequences {
		sequences[i].Labels = nil
	}
	return sequences
}

// options asks for one size of a block's shape.
func options(block emission.Block, labels []string, components int, states ...int) Options {
	spec := emission.SpecOf(block)
	o := Options{Search: DefaultSearch(spec.Offsets), Blocks: []emission.Block{must(spec.Block())}, Labels: labels, Sizes: []Size{{states, components}}}
	o.Restarts = 4
	return o
}

func sampleOf(sequences []Sequence) *Sample {
	sample := new(Sample)
	for _, seq := range sequences {
		sample.Add(seq)
	}
	return sample
}

func fit(t *testing.T, sequences []Sequence, o Options) *Result {
	t.Helper()
	r, err := Fit(context.Background(), Memory{sequences, o.Cores}, sampleOf(sequences), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func text(value any) string { return string(must(json.Marshal(value))) }

// near requires each number in got to be within a tolerance, both absolute and relative, of that in want.
func near(t *testing.T, got, want any, tolerance float64) {
	t.Helper()
	var same func(a, b any) bool
	same = func(a, b any) bool {
		switch b := b.(type) {
		case float64:
			return math.Abs(a.(float64)-b) <= tolerance*max(math.Abs(b), 1)
		case []any:
			return slices.EqualFunc(a.([]any), b, same)
		case map[string]any:
			return maps.EqualFunc(a.(map[string]any), b, same)
		}
		return a == b
	}
	var a, b any
	must(0, errors.Join(json.Unmarshal([]byte(text(got)), &a), json.Unmarshal([]byte(text(want)), &b)))
	if !same(a, b) {
		t.Errorf("got  %s\nwant %s", text(got), text(want))
	}
}
