package modelfile

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// fixture has every family and key of version 1, which all releases must open.
func fixture(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.ReplaceAll(data, []byte("\r"), nil)
}

func parse(t testing.TB, data []byte) *File {
	t.Helper()
	file, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

const pair = `{"version": 1, "states": ["a", "b"], "components": [
 {"name": "one", "weight": 0.25, "initial": [0.5, 0.5], "transition": [[0.9, 0.1], [0.2, 0.8]], "emissions": [
  {"family": "gaussian", "columns": ["x", "y"], "mean": [[0, 1], [2, 3]], "variance": [[1, 2], [3, 4]]},
  {"family": "categorical", "columns": ["s"], "symbols": ["u", "v"], "probabilities": [[0.3, 0.7], [1, 0]]}]},
 {"name": "two", "weight": 0.75, "initial": [1, 0], "transition": [[0.6, 0.4], [0, 1]], "emissions": [
  {"family": "gaussian", "columns": ["x","y"], "mean": [[4, 5], [6, 7]], "covariance": [[[1, 0], [0, 1]], [[2, 1], [1, 2]]]},
  {"family":"categorical", "columns": ["s"], "symbols": ["u","v"], "probabilities": [[0.45, 0.55], [0.35, 0.65]]}]}]}`

func TestVersionOneIsWrittenAsItWasRead(t *testing.T) {
	file := parse(t, fixture(t))
	if got, err := Marshal(file.Model, file.Recipe); err != nil || !bytes.Equal(got, fixture(t)) {
		t.Errorf("error %v, text:\n%s", err, got)
	}
	for family := range strings.FieldsSeq("gaussian student_t autoregressive categorical poisson negative_binomial bernoulli") {
		if !bytes.Contains(fixture(t), []byte(`"`+family+`"`)) {
			t.Errorf("the fixture has no %s block", family)
		}
	}
	want := &emission.Categorical{Columns: []string{"answer"}, Symbols: []string{"yes", "no"}, Missing: []string{"?"}, Context: 1,
		Conditional: [][][]float64{{{0.7, 0.3}, {0.4, 0.6}}, {{0, 1}, {0.5, 0.5}}}}
	if got := file.Model.Components[0].Emissions[4]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOtherSpellingsGiveTheSameModel(t *testing.T) {
	want := parse(t, []byte(strings.NewReplacer(`"u"`, `"0"`, `"v"`, `"1"`).Replace(pair))).Model
	text := "\ufeff" + strings.NewReplacer(`"u"`, `0`, `"v"`, `1.0`, "\n", "\r\n\t", `"version": 1`, `"recipe": null, "version": 1.0`).Replace(pair)
	if got := parse(t, []byte(text)).Model; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	lone := strings.Replace(string(fixture(t)), `"weight": 1,`, "", 1)
	if got := parse(t, []byte(lone)).Model.Components[0].Weight; got != 1 {
		t.Errorf("a lone component weighs %v", got)
	}
}

func TestErrorsNameTheField(t *testing.T) {
	all := strings.Join(strings.Fields(string(fixture(t))), "")
	for _, test := range []struct{ text, old, new, want string }{
		{pair, pair, "", "line 1: the model file is not valid JSON"},
		{pair, pair, "[]", "the model is a list; it must be an object"},
		{pair, `"one"`, "\"caf\xe9\"", "UTF-8"},
		{pair, `[6, 7]`, `[6, NaN]`, "line 6: the model file is not valid JSON"},
		{pair, `[6, 7]`, `[6, 1e999]`, "line 6: the number 1e999 is too large"},
		{pair, `]}]}]}`, `]}]}]} {}`, "line 7: the model file is not valid JSON"},
		{pair, `"name": "two"`, `"name": "t\":{wo", "n\u0061me": "2"`, `line 5: the key "name" appears twice`},
		{pair, `"version": 1`, `"version": 2, "novel": 0`, "version is 2, and this release reads version 1"},
		{pair, `"version": 1,`, ``, "version is missing"},
		{pair, `"states"`, `"States"`, "States is an unknown key; the keys here are version, states,"},
		{pair, `"weight": 0.75,`, ``, "components[1].weight is missing"},
		{pair, `0.75`, `0.5`, "weight"},
		{pair, `0.75`, `"0.75"`, `components[1].weight is the text "0.75"; it must be a number`},
		{pair, `[0.6, 0.4]`, `[0.6, 0.2]`, "components[1].transition[0] sums to 0.8"},
		{pair, `[6, 7]`, `[6, null]`, "components[1].emissions[0].mean[1][1] is null; it must be a number"},
		{pair, `[[4, 5], [6, 7]]`, `[4, 5]`, "components[1].emissions[0].mean[0] is 4; it must be a list"},
		{pair, `[6, 7]`, `[6]`, "components[1].emissions[0].mean[1] has 1 entries; it needs 2, one for each column"},
		{pair, `, [6, 7]`, ``, "components[1].emissions[0].mean has 1 entries; it needs 2, one for each state"},
		{pair, `"variance"`, `"variances"`, "components[0].emissions[0].variances is an unknown key"},
		{pair, `, "variance": [[1, 2], [3, 4]]`, ``, "components[0].emissions[0].variance or covariance must be given"},
		{pair, `[3, 4]`, `[3, 0]`, "components[0].emissions[0].variance[1][1] is 0; it must be positive"},
		{pair, `[[2, 1], [1, 2]]`, `[[2, 1], [0, 2]]`, "components[1].emissions[0].covariance[1] is not symmetric"},
		{pair, `[[2, 1], [1, 2]]`, `[[2, 2], [2, 2]]`, "components[1].emissions[0].covariance[1] is not positive definite"},
		{pair, `"gaussian"`, `"normal"`, `components[0].emissions[0].family is the text "normal"; it must be one of gaussian, student_t`},
		{pair, `"family":"categorical",`, ``, "components[1].emissions[1].family is missing"},
		{pair, `["x","y"]`, `["y","x"]`, "components[1].emissions[0].columns differs from the first component's"},
		{pair, `["u","v"]`, `["v","u"]`, "components[1].emissions[1].symbols differs"},
		{pair, `"covariance"`, `"offset_covariance": [[1, 0], [0, 1]], "covariance"`, "components[1].emissions[0].offset_covariance differs"},
		{pair, `["u", "v"]`, `["u", "u"]`, `components[0].emissions[1].symbols[1] repeats "u"`},
		{pair, `[0.35, 0.65]`, `[0.35, 0.662]`, "components[1].emissions[1].probabilities[1] sums to 1.012"},
		{pair, `[0.35, 0.65]`, `[-0.001, 1]`, "components[1].emissions[1].probabilities[1][0] is -0.001"},
		{all, `["reads"]`, `["spikes"]`, `components[0].emissions[6].columns[0] is "spikes"; each column`},
		{all, `["base"]`, `["base","other"]`, "emissions[3].columns must name one column"},
		{all, `["base"]`, `["base"],"context":1`, "emissions[3].probabilities has one row for each state; with context 1 each needs a table of 4 rows"},
		{all, `["base"]`, `["base"],"context":10`, "emissions[3].context 10 with 4 symbols needs 8388608 probabilities, past the limit"},
		{all, `"context":1,`, ``, "emissions[4].probabilities has a table for each state, which needs a context"},
		{all, `"context":1`, `"context":11`, "emissions[4].context is 11; it must be from 0 to 10"},
		{all, `"context":1`, `"context":1.5`, "emissions[4].context is 1.5; it must be a whole number"},
		{all, `"context":1`, `"context":2`, "emissions[4].probabilities[0] has 2 entries; it needs 4, one for each context"},
		{all, `[0.4,0.6]`, `[0.4,0.4]`, "emissions[4].probabilities[0][1] sums to 0.8"},
		{all, `["?"]`, `["YES"]`, `emissions[4].missing[0] is "YES", which is also one of the symbols`},
		{all, `[[0.005]]`, `[[0]]`, "emissions[0].offset_covariance[0][0] is 0; it must be positive"},
		{all, `[3,7.5]`, `[3,0]`, "emissions[1].degrees_of_freedom[1] is 0"},
		{all, `"order":2`, `"order":3`, "emissions[2].coefficients[0][0] has 2 entries; it needs 3, one for each lag"},
		{all, `[[0.5],[6]]`, `[[0.5],[-6]]`, "emissions[5].rate[1][0] is -6"},
		{all, `[[4],[10]]`, `[[0],[10]]`, "emissions[6].size[0][0] is 0"},
		{all, `0.875`, `1.5`, "emissions[7].probability[1][0] is 1.5"},
		{all, `"epoch_seconds"`, `"epoch"`, "recipe.epoch is an unknown key"},
		{all, `"epoch_seconds":30`, `"epoch_seconds":-1`, "recipe.epoch_seconds is -1"},
	} {
		_, err := Parse([]byte(strings.Replace(test.text, test.old, test.new, 1)))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %q: got %v, want %q", test.new, err, test.want)
		}
	}
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{' '}, min(len(p), 1<<16))), nil
}

func TestAnEndlessFileIsRefused(t *testing.T) {
	if _, err := Read(io.MultiReader(strings.NewReader(pair), spaces{})); err == nil || !strings.Contains(err.Error(), "limit of 128 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestMarshalRefusesWhatCannotBeRead(t *testing.T) {
	model := parse(t, []byte(pair)).Model
	model.Components[1].Emissions[0].(*emission.Gaussian).Mean[0] = nil
	if _, err := Marshal(model, nil); err == nil {
		t.Error("no error")
	}
}

// FuzzParse checks that whatever is accepted can be written, read again and used.
func FuzzParse(f *testing.F) {
	f.Add([]byte(pair))
	f.Add([]byte(strings.Join(strings.Fields(string(fixture(f))), "")))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse(data)
		if err != nil {
			return
		}
		written, err := Marshal(file.Model, file.Recipe)
		if err != nil {
			t.Fatal(err)
		}
		if again := parse(t, written); !reflect.DeepEqual(again.Model, file.Model) {
			t.Fatalf("the model changed:\n%s", written)
		}
		seq := emission.Sequence{Length: 8}
		for range file.Mixture.Inputs() {
			seq.Columns = append(seq.Columns, emission.Series{Numbers: make([]float64, 8), Symbols: make([]uint16, 8)})
		}
		if file.Mixture.Simulate(1, 0).Next(make([]uint8, 8), seq.Columns) == nil {
			_ = file.Mixture.Emissions().NewEvaluator().Reset(seq)
		}
	})
}

// BenchmarkParse reads a model of 2 components, 25 states and 12 columns.
func BenchmarkParse(b *testing.B) {
	const states = 25
	rows := func(n int, x float64) [][]float64 {
		return slices.Repeat([][]float64{slices.Repeat([]float64{x}, n)}, states)
	}
	c := segment.Component{Weight: 0.5, Initial: rows(states, 0.04)[0], Transition: rows(states, 0.04000000000000001), Emissions: []emission.Block{
		&emission.Gaussian{Columns: strings.Split("abcdefghijkl", ""), Mean: rows(12, 1./3), Variance: rows(12, 2./3)}}}
	data, err := Marshal(&segment.Model{States: slices.Repeat([]string{"s"}, states), Components: []segment.Component{c, c}}, nil)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		parse(b, data)
	}
}

func examples(t *testing.T) (texts [][]byte) {
	paths, _ := filepath.Glob("../../examples/*/model.json")
	if len(paths) == 0 {
		t.Fatal("no example models")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, data)
	}
	return texts
}
