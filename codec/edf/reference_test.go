package edf

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/codec/codectest"
	"github.com/mixseg/mixseg/codec/edf/edftest"
	"github.com/mixseg/mixseg/schemas"
)

func TestCorpusEqualsPyedflibAndScipy(t *testing.T) {
	paths, _ := filepath.Glob(codectest.Corpus(t, "edf/*.?df"))
	if opened := compareWithPython(t, schemas.Recipe{EpochSeconds: 10}, paths); opened < 6 {
		t.Errorf("pyedflib opened only %d files", opened)
	}
}

func TestEveryRateEqualsScipy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	recording := edftest.Recording{Onsets: edftest.Seconds(0, 65)}
	for _, rate := range []int{100, 125, 128, 200, 256, 500, 512, 1024} {
		noise := func(seconds float64) float64 { return 20*random.NormFloat64() + 50 + seconds }
		recording.Signals = append(recording.Signals, edftest.Signal{Label: "EEG", Unit: "mV", Rate: rate, At: noise})
	}
	path := filepath.Join(t.TempDir(), "noise.edf")
	if err := os.WriteFile(path, recording.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	recipe := schemas.Recipe{}.WithDefaults()
	recipe.Bands = append(recipe.Bands, schemas.Band{Name: "slow", Low: 0, High: 1})
	if compareWithPython(t, recipe, []string{path}) != 1 {
		t.Error("pyedflib did not open the file")
	}
}

// compareWithPython checks samples, band powers and annotations, and returns how many files pyedflib opened.
func compareWithPython(t *testing.T, recipe schemas.Recipe, paths []string) int {
	recipe = recipe.WithDefaults()
	settings, _ := json.Marshal(recipe)
	var files map[string]struct {
		Annotations []Annotation
		Signals     []struct {
			Samples []float64
			Powers  [][]float64
		}
	}
	if err := json.Unmarshal(codectest.Python(t, append([]string{"testdata/reference.py", string(settings)}, paths...)...), &files); err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		data := codectest.ReadFile(t, path)
		f, err := Open(bytes.NewReader(data), int64(len(data)))
		if err != nil || len(f.Signals) != len(want.Signals) {
			t.Fatalf("%s: %v, or not %d signals", path, err, len(want.Signals))
		}
		var notes []Annotation
		err = f.Annotations(func(a Annotation) { notes = append(notes, a) })
		if err != nil || !slices.EqualFunc(notes, want.Annotations, func(a, b Annotation) bool {
			return math.Abs(a.Onset-b.Onset) < 1e-6 && a.Duration == b.Duration && a.Text == b.Text
		}) {
			t.Errorf("%s: annotations %v (%v), want %v", path, notes, err, want.Annotations)
		}
		for i, signal := range want.Signals {
			recipe.Channels = []schemas.Channel{{Label: f.Signals[i].Label, Name: "x"}}
			if got := column(t, data, schemas.Recipe{Raw: true, Channels: recipe.Channels}, "x"); !floats.Equal(got, signal.Samples) {
				t.Errorf("%s: the samples of signal %d differ", path, i)
			}
			for band, powers := range signal.Powers {
				got := column(t, data, recipe, recipe.Columns()[band])
				if len(got) != len(powers) || !(floats.Distance(got, powers, math.Inf(1)) < 1e-8) || floats.HasNaN(got) {
					t.Errorf("%s: signal %d, band %d: got %v, want %v", path, i, band, got, powers)
				}
			}
		}
	}
	return len(files)
}
