package align_test

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/codectest"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/align"
	"github.com/mixseg/mixseg/schemas"
)

func TestEveryWritersFileGivesTheExpectedAlignment(t *testing.T) {
	folder := codectest.Corpus(t, "writers")
	mixture := mustModel(string(codectest.ReadFile(t, filepath.Join(folder, "model.json"))))
	want := strings.Fields(string(codectest.ReadFile(t, filepath.Join(folder, "expected.csv"))))[1:]
	slices.Sort(want)
	paths := slices.Concat(must(filepath.Glob(folder+"/*.parquet")), must(filepath.Glob(folder+"/*.arrow*")))
	if len(paths) < 16 {
		t.Fatalf("found %d files", len(paths))
	}
	for _, path := range paths {
		out, _ := alignOne(t, mixture, defaults, open(filepath.Base(path), codectest.ReadFile(t, path)))
		var got []string
		cells := out.cells("alignments")
		for i, state := range cells["state"] {
			got = append(got, cells["sequence_id"][i]+","+cells["position"][i]+","+state)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s gives another alignment", out.name)
		}
	}
}

func TestTablesOpenAsDatasets(t *testing.T) {
	place, rng := t.TempDir(), rand.New(rand.NewPCG(8, 1))
	for name, rows := range map[string][]observation{"many": manySequences(rng), "failed": {{200, 0, 1}, {200, 0, 1}}, "empty": nil} {
		out, _ := alignOne(t, numbers, defaults, saveObservations(name+".parquet", rows))
		for _, table := range schemas.Tables {
			must(0, os.MkdirAll(filepath.Join(place, table), 0o700))
			must(0, os.WriteFile(filepath.Join(place, table, out.name), out.file(table).Bytes(), 0o600))
		}
	}
	codectest.Python(t, "testdata/test_datasets.py", place)
}

// BenchmarkWorkloads aligns each folder in MIXSEG_WORKLOADS, which has a model.json and a data
// folder, on one core and to no storage.
func BenchmarkWorkloads(b *testing.B) {
	for _, model := range must(filepath.Glob(filepath.Join(os.Getenv("MIXSEG_WORKLOADS"), "*", "model.json"))) {
		b.Run(filepath.Base(filepath.Dir(model)), func(b *testing.B) {
			mixture := mustModel(string(codectest.ReadFile(b, model)))
			aligner, rows := must(align.New(mixture, defaults)), int64(0)
			for b.Loop() {
				for _, path := range must(filepath.Glob(filepath.Join(filepath.Dir(model), "data", "*"))) {
					file := must(os.Open(path))
					opening := codec.OptionsFor(mixture.Inputs(), nil, "", nil)
					opening.Name = path
					table := must(format.Open(file, must(file.Stat()).Size(), opening))
					input := align.Input{
						Source: codec.Source{Name: path, Table: table},
						Output: &align.Output{Alignments: io.Discard, Segments: io.Discard, Diagnostics: io.Discard},
					}
					rows += must(aligner.Run(b.Context(), align.Job{Inputs: []align.Input{input}})).Observations
					file.Close()
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(rows), "ns/row")
		})
	}
}
