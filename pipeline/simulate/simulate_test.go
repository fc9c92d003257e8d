package simulate

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
)

// In this model every column gives the state away, and the states the component.
const telling = `{"version": 1, "states": ["up", "down", "up"], "components": [
 {"name": "still", "weight": 0.5, "initial": [0, 1, 0], "transition": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "emissions": EMISSIONS},
 {"name": "turning", "weight": 0.5, "initial": [1, 0, 0], "transition": [[0, 1, 0], [0, 0, 1], [1, 0, 0]], "emissions": EMISSIONS}]}`

const emissions = `[
 {"family": "gaussian", "columns": ["level"], "mean": [[10], [20], [30]], "variance": [[1e-99], [1e-99], [1e-99]]},
 {"family": "categorical", "columns": ["letter"], "symbols": ["a", "b", "c"], "probabilities": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]},
 {"family": "bernoulli", "columns": ["mark"], "probability": [[1], [0], [1]]}]`

func request(t testing.TB, name, emissions string) Request {
	t.Helper()
	model, err := modelfile.Parse([]byte(strings.ReplaceAll(telling, "EMISSIONS", emissions)))
	if err != nil {
		t.Fatal(err)
	}
	return Request{Model: model, Out: filepath.Join(t.TempDir(), name), Sequences: 12, Length: 1501, Seed: 3}
}

func written(t *testing.T, r Request) []byte {
	t.Helper()
	if err := Run(t.Context(), store.Unconfined(), r); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(r.Out)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// lines returns a table's header and rows, with spaces between the values.
func lines(t *testing.T, name string, data []byte) []string {
	t.Helper()
	table, err := format.Open(bytes.NewReader(data), int64(len(data)), codec.OpenOptions{Name: name})
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	add := func(text func(j int, c codec.Column) string) {
		var cells []string
		for j, c := range table.Columns() {
			cells = append(cells, text(j, c))
		}
		all = append(all, strings.Join(cells, " "))
	}
	add(func(_ int, c codec.Column) string { return c.Name })
	if err := codec.Each(table, codec.AllColumns(table), func(b *codec.Batch) error {
		for i := range b.Rows {
			add(func(j int, c codec.Column) string { return c.Format(&b.Vectors[j], i) })
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestRowsHoldTheTruth(t *testing.T) {
	for _, name := range []string{"x.parquet", "x.arrow", "x.arrows"} {
		r, reported := request(t, name, emissions), int64(0)
		r.Progress = func(rows int64) { reported = rows }
		got, want := lines(t, name, written(t, r)), []string{"sequence_id position level letter mark true_state true_component"}
		for id := range r.Sequences {
			turning := r.Model.Mixture.Simulate(r.Seed, uint64(id)).Component == 1
			for position := range r.Length {
				rest := "20 b 0 down still"
				if turning {
					rest = []string{"10 a 1 up", "20 b 0 down", "30 c 1 up"}[position%3] + " turning"
				}
				want = append(want, strconv.Itoa(id)+" "+strconv.Itoa(position)+" "+rest)
			}
		}
		if !slices.Equal(got, want) || reported != int64(len(want)-1) {
			t.Errorf("%s has %d lines, %d reported, starting %q; want %d, starting %q", name, len(got), reported, got[:3], len(want), want[:3])
		}
	}
}

func TestTheSeedDecidesTheBytes(t *testing.T) {
	r := request(t, "x.parquet", strings.ReplaceAll(emissions, "1e-99", "1"))
	first := written(t, r)
	if !bytes.Equal(first, written(t, r)) {
		t.Error("the same seed gave another file")
	}
	if r.Seed++; slices.Equal(lines(t, r.Out, first), lines(t, r.Out, written(t, r))) {
		t.Error("another seed gave the same rows")
	}
}

func TestOtherFilesAreReplacedOnlyOnRequest(t *testing.T) {
	r := request(t, "recordings.parquet", emissions)
	if err := os.WriteFile(r.Out, []byte("precious"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := Run(t.Context(), store.Unconfined(), r)
	if data, _ := os.ReadFile(r.Out); !usage.Is(err) || !strings.Contains(err.Error(), "--overwrite") || string(data) != "precious" {
		t.Errorf("got %v, and %d bytes", err, len(data))
	}
	if r.Overwrite = true; !bytes.HasPrefix(written(t, r), []byte("PAR1")) {
		t.Error("the file was not replaced")
	}
}

func TestAFailureLeavesNoFile(t *testing.T) {
	unstable := `[{"family": "autoregressive", "columns": ["x"], "order": 1, "coefficients": [[[2]], [[2]], [[2]]], "variance": [[1], [1], [1]]}]`
	for want, change := range map[string]func(*Request){
		"--sequences is 0":        func(r *Request) { r.Sequences = 0 },
		"--length is -1":          func(r *Request) { r.Length = -1 },
		"must end with .parquet":  func(r *Request) { r.Out += ".csv" },
		`column named "Position"`: func(r *Request) { r.Model = request(t, "", strings.Replace(emissions, "level", "Position", 1)).Model },
		"unstable":                func(r *Request) { r.Model = request(t, "", unstable).Model },
	} {
		r := request(t, "x.parquet", emissions)
		change(&r)
		err := Run(t.Context(), store.Unconfined(), r)
		if left, _ := os.ReadDir(filepath.Dir(r.Out)); !usage.Is(err) || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v and the files %v; want %q", err, left, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	r := request(t, "x.parquet", emissions)
	r.Progress = func(int64) { cancel() }
	err := Run(ctx, store.Unconfined(), r)
	if left, _ := os.ReadDir(filepath.Dir(r.Out)); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("an interrupted run gave %v and left %v", err, left)
	}
}

// BenchmarkRun writes a million rows of a number, a symbol and a mark.
func BenchmarkRun(b *testing.B) {
	r := request(b, "x.parquet", strings.ReplaceAll(emissions, "1e-99", "1"))
	r.Sequences, r.Length = 100, 10000
	for b.Loop() {
		if err := Run(b.Context(), store.Unconfined(), r); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*r.Sequences*r.Length), "ns/row")
}
