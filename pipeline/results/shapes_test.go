package results_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/evaluate"
	"github.com/mixseg/mixseg/pipeline/export"
	"github.com/mixseg/mixseg/pipeline/report"
	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/testbed"
)

const model = `{"version": 1, "states": ["AT", "GC"], "components": [{"initial": [0.5, 0.5], "transition": [[0.95, 0.05], [0.05, 0.95]],
  "emissions": [{"family": "categorical", "columns": ["base"], "symbols": ["A", "C", "G", "T"],
    "probabilities": [[0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1]]}]}]}`

var (
	ids    = &codec.Dictionary{Values: []string{"s0", "s1", "s2", "s3"}}
	bases  = &codec.Dictionary{Values: []string{"A", "C", "G", "T", "N"}}
	labels = &codec.Dictionary{Values: []string{"AT", "GC"}}
)

// A row has codes of the dictionaries above. A label of -1 is null.
type row struct {
	id, base, label int32
	position        int64
}

// randomRows gives sequences with gaps, runs of N and unlabelled stretches. The last has no label at all.
func randomRows(rng *rand.Rand) (rows []row) {
	for id := range int32(len(ids.Values)) {
		var position int64
		for range 150 {
			state, kind := rng.Int32N(2), rng.IntN(8)
			if rng.IntN(10) == 0 {
				position += 50
			}
			for range 1 + rng.IntN(200*(kind%2)+12) + 60*max(0, 1-kind) {
				r := row{id, [][]int32{{0, 3, 0, 3, 1}, {1, 2, 1, 2, 3}}[state][rng.IntN(5)], state, position}
				if kind == 0 {
					r.base = 4
				}
				if kind == 2 || int(id) == len(ids.Values)-1 {
					r.label = -1
				}
				rows, position = append(rows, r), position+1
			}
		}
	}
	return rows
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}

func writeTable(t *testing.T, name string, rows []row, lists bool) {
	b := &codec.Batch{Vectors: []codec.Vector{{Dictionary: ids}, {}, {Dictionary: bases}, {Dictionary: labels}}}
	id, position, base, label := &b.Vectors[0], &b.Vectors[1], &b.Vectors[2], &b.Vectors[3]
	for i, r := range rows {
		position.Ints, base.Codes = append(position.Ints, r.position), append(base.Codes, r.base)
		unlabelled := lists && int(r.id) == len(ids.Values)-1
		if !unlabelled {
			label.Codes, label.Null = append(label.Codes, max(r.label, 0)), append(label.Null, r.label < 0)
		}
		if lists && i+1 < len(rows) && rows[i+1].id == r.id {
			continue
		}
		if id.Codes, b.Rows = append(id.Codes, r.id), b.Rows+1; lists {
			position.Ends, base.Ends = append(position.Ends, i+1), append(base.Ends, i+1)
			label.Ends, label.NullLists = append(label.Ends, len(label.Codes)), append(label.NullLists, unlabelled)
		}
	}
	var file bytes.Buffer
	w, err := format.NewWriter(&file, name, []codec.Column{
		{Name: "sequence_id", Type: codec.Text}, {Name: "position", Type: codec.Int64, List: lists},
		{Name: "base", Type: codec.Text, List: lists}, {Name: "truth", Type: codec.Text, List: lists},
	}, nil)
	check(t, err)
	check(t, w.Write(b), w.Close(), os.WriteFile(name, file.Bytes(), 0o644))
}

// An account is what the three commands make of a run.
type account struct{ scores, bed, tracks string }

func accountOf(t *testing.T, files [][]row, extension string, lists bool, flags ...string) account {
	folder, inputs := t.TempDir(), t.TempDir()
	for i, rows := range files {
		writeTable(t, filepath.Join(inputs, fmt.Sprint(i, extension)), rows, lists)
	}
	modelFile, place := filepath.Join(folder, "model.json"), filepath.Join(folder, "out")
	check(t, os.WriteFile(modelFile, []byte(model), 0o644))
	if out, err := testbed.Command(t, "submit", append([]string{"run", inputs, "--model", modelFile, "--out", place}, flags...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	run, err := results.Open(t.Context(), store.Unconfined(), place)
	check(t, err)

	scores, err := evaluate.Evaluate(t.Context(), run, evaluate.Request{Truth: "truth"})
	check(t, err)
	scores.Alphas = nil
	encoded, err := json.Marshal(scores)
	check(t, err)
	var bed strings.Builder
	_, err = export.Export(t.Context(), run, export.Request{Format: export.BED, Out: export.Stdout, Stdout: &bed, MinMissing: 66})
	check(t, err)
	written, err := report.Write(t.Context(), run, report.Request{})
	check(t, err)
	page, err := os.ReadFile(written.Out)
	check(t, err)
	tracks := regexp.MustCompile(`class="(curve|fill s\d|differ|gap)" d="[^"]*"`).FindAllString(string(page), -1)
	slices.Sort(tracks)
	return account{string(encoded), bed.String(), strings.Join(tracks, "\n")}
}

func TestEveryShapeGivesOneAccount(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	rows := randomRows(rng)
	shuffled := slices.Clone(rows)
	rng.Shuffle(len(rows), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	interleaved := slices.SortedStableFunc(slices.Values(rows), func(a, b row) int { return cmp.Compare(a.position, b.position) })

	want := accountOf(t, [][]row{rows}, ".parquet", false)
	checkCoverage(t, rows, want.bed, 66)
	if !strings.Contains(want.tracks, "gap") || !strings.Contains(want.tracks, "differ") {
		t.Fatal("the tracks lack gaps, or paths that differ")
	}
	for _, c := range []struct {
		name, extension string
		files           [][]row
		lists           bool
		flags           []string
	}{
		{name: "in pieces", extension: ".parquet", files: [][]row{rows}},
		{name: "shuffled", extension: ".parquet", files: [][]row{shuffled}},
		{name: "interleaved", extension: ".arrow", files: [][]row{interleaved}},
		{name: "lists", extension: ".parquet", files: [][]row{rows}, lists: true},
		{name: "cut across files", extension: ".parquet", files: slices.Collect(slices.Chunk(rows, 5000)), flags: []string{"--id-scope", "dataset"}},
		{name: "no segments", extension: ".parquet", files: [][]row{rows}, flags: []string{"--tables", "alignments"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			results.SetPieceRows(t, 7)
			if got := accountOf(t, c.files, c.extension, c.lists, c.flags...); got != want {
				t.Errorf("same scores: %t, BED: %t, tracks: %t", got.scores == want.scores, got.bed == want.bed, got.tracks == want.tracks)
			}
		})
	}
	t.Run("no alignments", func(t *testing.T) {
		results.SetPieceRows(t, 7)
		got, score := accountOf(t, [][]row{interleaved}, ".parquet", false, "--tables", "segments"), regexp.MustCompile(`\t\d+\t\.`)
		if got.scores != want.scores || score.ReplaceAllString(got.bed, "") != score.ReplaceAllString(want.bed, "") {
			t.Error("the scores or the segments differ")
		}
	})
}

// checkCoverage requires that a track covers, once, just the rows outside the long runs of N.
func checkCoverage(t *testing.T, rows []row, bed string, long int) {
	covered := map[string]int{}
	for line := range strings.Lines(bed) {
		var id string
		var start, end int
		_, err := fmt.Sscan(line, &id, &start, &end)
		for check(t, err); start < end; start++ {
			covered[fmt.Sprint(id, " ", start)]++
		}
	}
	left := 0
	for from, to := 0, 0; from < len(rows); from = to {
		for to < len(rows) && rows[to].id == rows[from].id && (rows[to].base == 4) == (rows[from].base == 4) {
			to++
		}
		want := 1
		if rows[from].base == 4 && to-from >= long {
			want, left = 0, left+to-from
		}
		for _, r := range rows[from:to] {
			if got := covered[fmt.Sprint(ids.Values[r.id], " ", r.position)]; got != want {
				t.Fatalf("%+v is covered %d times, want %d", r, got, want)
			}
		}
	}
	if left == 0 || len(covered) != len(rows)-left {
		t.Errorf("%d positions are covered, of %d rows with %d left out", len(covered), len(rows), left)
	}
}
