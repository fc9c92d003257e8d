package align_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/align"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

var defaults = schemas.DefaultRunOptions()

func TestTablesHoldWhatTheDecoderGives(t *testing.T) {
	options := defaults
	options.AutoAlpha, options.KeepAlphas, options.Posteriors, options.Prefix = true, []float64{0.25}, true, "m_"
	decoder := must(numbers.NewDecoder(segment.Options{Steps: 8, Alpha: 0.5, AutoAlpha: true, Keep: options.KeepAlphas, Posteriors: true}))
	lengths := []int{1, 30, 20_000, 7}
	rows := simulate(rand.New(rand.NewPCG(1, 2)), lengths...)
	out, summary := alignOne(t, numbers, options, saveObservations("t.parquet", rows))

	want := map[string][]string{}
	add := func(column string, value any) {
		switch x := value.(type) {
		case float32:
			value = strconv.FormatFloat(float64(x), 'f', -1, 32)
		case float64:
			value = strconv.FormatFloat(x, 'f', -1, 64)
		case []float64:
			value = "[" + strconv.FormatFloat(x[0], 'f', -1, 64) + " " + strconv.FormatFloat(x[1], 'f', -1, 64) + "]"
		}
		want[column] = append(want[column], fmt.Sprint(value))
	}
	for _, length := range lengths {
		x := observationBatch(rows[:length]).Vectors[2].Floats
		rows = rows[length:]
		result := must(decoder.Decode(t.Context(), emission.Sequence{Length: length, Columns: []emission.Series{{Numbers: x}}}))
		for i, r := range result.Rungs {
			for column, value := range map[string]any{
				"length": length, "status": "ok", "message": "∅", "alpha": r.Alpha, "chosen": i == result.Chosen,
				"log_likelihood": result.LogLikelihood, "log_path": r.LogPath, "log_pointwise": r.LogPointwise,
				"objective": r.Objective, "upper_bound": r.UpperBound, "gap": r.Gap, "optimal": r.Optimal,
				"expected_accuracy": r.ExpectedAccuracy, "segments": r.Segments, "iterations": r.Iterations, "offset": "∅",
				"component": numbers.Components()[result.Component], "component_posterior": result.ComponentPosterior,
				"component_log_likelihood": result.ComponentLogLikelihood, "component_log_joint": r.ComponentLogJoint,
			} {
				add("diagnostics."+column, value)
			}
		}
		_ = result.Chunks(t.Context(), 0, func(c *segment.Chunk) error {
			for i, state := range c.State {
				add("alignments.m_state", numbers.Names()[state])
				add("alignments.m_confidence", c.Confidence[i])
				add("alignments.m_state_a0p25", numbers.Names()[c.Kept[0][i]])
				add("alignments.m_posterior_high", c.Posteriors[1][i])
			}
			return nil
		})
	}
	got := map[string]map[string][]string{"alignments": out.cells("alignments"), "diagnostics": out.cells("diagnostics")}
	for name, cells := range want {
		if table, column, _ := strings.Cut(name, "."); !slices.Equal(got[table][column], cells) {
			t.Errorf("%s differs", name)
		}
	}
	checkSegments(t, out, "m_")
	high := len(slices.DeleteFunc(want["alignments.m_state"], func(s string) bool { return s != "high" }))
	if summary.Sequences != 4 || summary.Observations != 20_038 || summary.States["high"] != int64(high) || summary.Optimal == 0 {
		t.Errorf("summary is %+v, want %d high", summary, high)
	}
}

// checkSegments derives the segments from alignments whose rows are sorted and have no gaps.
func checkSegments(t *testing.T, out *outputs, prefix string) {
	t.Helper()
	a, s := out.cells("alignments"), out.cells("segments")
	ids, states, n := a["sequence_id"], a[prefix+"state"], 0
	for from, to := 0, 0; from < len(ids); from, n = to, n+1 {
		sum := 0.0
		for ; to < len(ids) && ids[to] == ids[from] && states[to] == states[from]; to++ {
			sum += must(strconv.ParseFloat(a[prefix+"confidence"][to], 32))
		}
		first, last := a["position"][from], a["position"][to-1]
		want := []string{out.name, ids[from], first, strconv.Itoa(must(strconv.Atoi(last)) + 1), first, last, states[from]}
		got := []string{s["source"][n], s["sequence_id"][n], s["start"][n], s["end"][n], s["first_position"][n], s["last_position"][n], s["state"][n]}
		if mean := must(strconv.ParseFloat(s["confidence"][n], 32)); !slices.Equal(got, want) || math.Abs(mean-sum/float64(to-from)) > 1e-6 {
			t.Fatalf("segment %d is %v with confidence %v, want %v with %v", n, got, mean, want, sum/float64(to-from))
		}
	}
	if n != len(s["start"]) {
		t.Errorf("%d segments, want %d", len(s["start"]), n)
	}
}

func csv(lines ...string) codec.Source { return open("t.csv", []byte(strings.Join(lines, "\n"))) }

func TestFailedSequencesFailAlone(t *testing.T) {
	out, summary := alignOne(t, symbols, defaults, csv("sequence_id,position,s",
		"good,1,B", "twice,0,A", "good,0,A", "twice,0,B", "never,0,Z", "odd,7,Q", ",0,A", "lost,,A", "last,0,B"))
	out.expect(t, "alignments", "state", "b ∅ a ∅ ∅ ∅ ∅ ∅ b", "confidence", "1 ∅ 1 ∅ ∅ ∅ ∅ ∅ 1")
	out.expect(t, "segments", "sequence_id", "good good last")
	d := out.cells("diagnostics")
	var failed []string
	for i, status := range d["status"] {
		if status != "ok" {
			failed = append(failed, fmt.Sprintln(d["sequence_id"][i], d["length"][i], status, d["chosen"][i], d["log_likelihood"][i], d["component_posterior"][i], d["message"][i]))
		}
	}
	want := []string{
		"twice 2 invalid true ∅ ∅ two observations have position 0", "never 1 impossible true -Inf ∅ the model cannot",
		`odd 1 invalid true ∅ ∅ column "s" has the symbol "Q" at position 7`, "∅ 1 invalid true ∅ ∅ the id is null",
		"lost 1 invalid true ∅ ∅ position is missing",
	}
	if !slices.EqualFunc(failed, want, strings.HasPrefix) {
		t.Errorf("failures are %q", failed)
	}
	if summary.Sequences != 7 || summary.Observations != 9 || summary.Failed != 5 || len(summary.Failures) != 5 {
		t.Errorf("summary is %+v", summary)
	}
}

func TestAnInfiniteValueFailsItsSequence(t *testing.T) {
	out, summary := alignOne(t, numbers, defaults, saveObservations("t.parquet", []observation{{0, 0, math.Inf(1)}, {1, 0, 9}}))
	if out.expect(t, "alignments", "state", "∅ high"); summary.Failures[0].Status != "invalid" {
		t.Errorf("summary is %+v", summary)
	}
}

func TestSegmentsEndAtGaps(t *testing.T) {
	out, summary := alignOne(t, symbols, defaults, csv("position,s", "0.5,A", "1,A", "1.5,A", "4,A", "4.5,B", "5,B", "9,B"))
	out.expect(t, "segments", "sequence_id", "t.csv t.csv t.csv t.csv", "start", "0 3 4 6", "end", "3 4 6 7",
		"first_position", "0.5 4 4.5 9", "last_position", "1.5 4 5 9", "state", "a a b b")
	if summary.Gaps != 2 {
		t.Errorf("%d gaps, want 2", summary.Gaps)
	}
}

func TestGapsAtEveryPlaceInALongRun(t *testing.T) {
	var rows []observation
	for i := range 20_000 {
		rows = append(rows, observation{0, int64(i + i/4*10), -3})
	}
	out, _ := alignOne(t, numbers, defaults, saveObservations("t.parquet", rows))
	if n := out.table("segments").Rows(); n != 5000 {
		t.Errorf("%d segments, want 5000", n)
	}
}

func TestRowsThatAreSequences(t *testing.T) {
	texts := &codec.Dictionary{Values: []string{"AAB", "", "BQ", "ba", "A", "B"}}
	ids := codec.Vector{Ints: []int64{1, 2, 3, 4, 5, 6, 5}}
	shapes := map[string]codec.Vector{
		"strings": {Codes: []int32{0, 1, 2, 3, 0, 0, 0}, Null: []bool{5: true, 6: false}, Dictionary: texts},
		"lists": {
			Codes: []int32{4, 4, 5, 2, 5, 4, 4, 4}, Ends: []int{3, 3, 4, 6, 7, 7, 8},
			NullLists: []bool{5: true, 6: false}, Dictionary: texts,
		},
	}
	for shape, vector := range shapes {
		for _, name := range []string{"t.parquet", "t.arrow"} {
			columns := []codec.Column{observationColumns[0], {Name: "s", Type: codec.Text, List: shape == "lists"}}
			out, summary := alignOne(t, symbols, defaults, save(name, columns, &codec.Batch{Rows: 7, Vectors: []codec.Vector{ids, vector}}))
			out.expect(t, "alignments", "state", "[a a b] ∅ ∅ [b a] ∅ ∅ ∅", "confidence", "[1 1 1] ∅ ∅ [1 1] ∅ ∅ ∅")
			out.expect(t, "segments", "sequence_id", "1 1 4 4", "end", "2 3 1 2")
			if summary.Sequences != 6 || summary.Failed != 4 {
				t.Errorf("%s in %s: summary is %+v", shape, name, summary)
			}
		}
	}
}

func TestEmptyInputs(t *testing.T) {
	for _, name := range []string{"t.parquet", "t.arrow", "t.arrows"} {
		out, summary := alignOne(t, numbers, defaults, saveObservations(name, nil))
		if len(out.table("alignments").Columns()) != 7 || out.table("diagnostics").Rows() != 0 || summary.Sequences != 0 {
			t.Errorf("%s: summary is %+v", name, summary)
		}
	}
	data := []byte(">empty\n>full\nAB\n")
	opening := codec.OptionsFor(symbols.Inputs(), nil, "", nil)
	opening.Name = "t.fa"
	table := must(format.Open(bytes.NewReader(data), int64(len(data)), opening))
	out, summary := alignOne(t, symbols, defaults, codec.Source{Name: "t.fa", Table: table})
	if out.expect(t, "alignments", "s", "A B", "state", "a b"); summary.Failed != 1 || summary.Failures[0].SequenceID != "empty" {
		t.Errorf("summary is %+v", summary)
	}
}

func TestOtherMethodsHaveNoBound(t *testing.T) {
	options := defaults
	options.Method, options.Steps = "continuation", 2
	out, _ := alignOne(t, symbols, options, csv("s", "A", "B"))
	out.expect(t, "diagnostics", "upper_bound", "∅ ∅ ∅", "gap", "∅ ∅ ∅", "optimal", "∅ ∅ ∅", "chosen", "false true false")
}

func TestSamplesFollowTheSeedAndTheID(t *testing.T) {
	rows := simulate(rand.New(rand.NewPCG(2, 2)), 200)
	for _, r := range slices.Clone(rows) {
		rows = append(rows, observation{1, r.position, r.x})
	}
	draw := func(seed uint64) []string {
		options := defaults
		options.Samples, options.Seed = 2, seed
		out, _ := alignOne(t, numbers, options, saveObservations("t.parquet", rows))
		return out.cells("alignments")["sample_2"]
	}
	if a := draw(1); !slices.Equal(a, draw(1)) || slices.Equal(a, draw(2)) || slices.Equal(a[:200], a[200:]) {
		t.Error("samples must repeat with the seed, and differ between seeds and between ids")
	}
}

func TestWrongOptionsNameTheirFlag(t *testing.T) {
	for flag, change := range map[string]func(*schemas.RunOptions){
		"--alpha":       func(o *schemas.RunOptions) { o.Alpha = 2 },
		"--steps":       func(o *schemas.RunOptions) { o.Steps = 0 },
		"--tables":      func(o *schemas.RunOptions) { o.Tables = []string{"states"} },
		"--keep-alphas": func(o *schemas.RunOptions) { o.KeepAlphas = []float64{1, 1} },
		"--id":          func(o *schemas.RunOptions) { o.ID = []string{"a", ""} },
	} {
		options := defaults
		change(&options)
		if _, err := align.New(numbers, options); err == nil || !strings.HasPrefix(err.Error(), flag) {
			t.Errorf("%s: %v", flag, err)
		}
	}
}

func TestCheck(t *testing.T) {
	var clash *align.ClashError
	var missing *codec.MissingColumnError
	options, source := defaults, csv("s,State", "A,1")
	if err := must(align.New(symbols, options)).Check(source); !errors.As(err, &clash) {
		t.Errorf("got %v, want a clash", err)
	}
	if err := must(align.New(numbers, options)).Check(source); !errors.As(err, &missing) {
		t.Errorf("got %v, want a missing column", err)
	}
	options.Tables = []string{"segments"}
	if err := must(align.New(symbols, options)).Check(source); err != nil {
		t.Errorf("without alignments: %v", err)
	}
}
