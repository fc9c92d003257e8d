package codec_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/codectest"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/segment/emission"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(name string, data []byte) codec.Source {
	return codec.Source{Name: name, Table: must(format.Open(bytes.NewReader(data), int64(len(data)), codec.OpenOptions{Name: name}))}
}

func csv(lines ...string) codec.Source { return open("t.csv", []byte(strings.Join(lines, "\n"))) }

func parquet(columns []codec.Column, rows int, vectors ...codec.Vector) codec.Source {
	var file bytes.Buffer
	w := must(format.NewWriter(&file, "t.parquet", columns, nil))
	must(0, codectest.WriteInPieces(rand.New(rand.NewPCG(1, 1)), w, &codec.Batch{Rows: rows, Vectors: vectors}))
	return open("t.parquet", file.Bytes())
}

func readAll(t *testing.T, request codec.Request, sources ...codec.Source) (all []*codec.Sequence) {
	t.Helper()
	sequences := must(codec.NewSequences(t.Context(), sources, request))
	defer sequences.Close()
	for q, err := sequences.Next(); err != io.EOF; q, err = sequences.Next() { //nolint:errorlint // It is never wrapped.
		all = append(all, must(q, err))
	}
	return all
}

func describe(all []*codec.Sequence) (s string) {
	for _, q := range all {
		if q.Invalid != nil {
			s += fmt.Sprintf("%s: %v; ", q.ID, q.Invalid)
		} else {
			s += fmt.Sprintf("%s: %v%v%v; ", q.ID, q.Columns[0].Numbers, q.Columns[0].Symbols, q.Labels)
		}
	}
	return strings.ReplaceAll(s, "[]", "")
}

var x = []emission.Input{{Column: "x"}}

func TestRowsBecomeSequences(t *testing.T) {
	bits := []emission.Input{{Column: "x", Alphabet: must(emission.NewAlphabet([]string{"0", "1"}, nil))}}
	keyed := func(value string, s codec.Source) codec.Source {
		s.Keys = []codec.Key{{Name: "site", Value: value}}
		return s
	}
	lists := []codec.Column{{Name: "x", Type: codec.Int32, List: true}, {Name: "position", Type: codec.Int64, List: true}, {Name: "label", Type: codec.Int64}}
	for name, c := range map[string]struct {
		request codec.Request
		sources []codec.Source
		want    string
	}{
		"loose names": {codec.Request{Inputs: x}, []codec.Source{csv("Sequence_ID,POSITION,X", "b,2,1", "a,5,NA", "b,1,3")}, "b: [3 1]; a: [NaN]; "},
		"no defaults": {codec.Request{Inputs: x, ID: []string{"none"}, Order: "none"}, []codec.Source{csv("sequence_id,position,x", "b,2,1", "a,1,2")}, "t.csv: [1 2]; "},
		"no id":       {codec.Request{Inputs: x}, []codec.Source{csv("x", "1"), csv("x", "2")}, "t.csv: [1]; t.csv: [2]; "},
		"two ids":     {codec.Request{Inputs: x, ID: []string{"a", "b"}}, []codec.Source{csv("a,b,x", "p/q,r,1", "p,q/r,2", "p,q/r,3")}, "p%2Fq/r: [1]; p/q%2Fr: [2 3]; "},
		"folder keys": {
			codec.Request{Inputs: x, ID: []string{"site"}},
			[]codec.Source{keyed("n", csv("x", "1")), keyed("__HIVE_DEFAULT_PARTITION__", csv("x", "2")), keyed("n", csv("x", "3"))},
			"n: [1 3]; : the id is null in 1 of the rows; fill it in or remove them; ",
		},
		"labels": {
			codec.Request{Inputs: x, Labels: "y", LabelNames: []string{"W", "R"}}, []codec.Source{csv("sequence_id,position,x,y", "a,2,1,R", "a,1,2,", "b,4,1,N")},
			`a: [2 1][65535 1]; b: column "y" has the unknown label "N" at position 4; `,
		},
		"integer symbols": {codec.Request{Inputs: bits}, []codec.Source{csv("x,y", "1,0", "NA,0", "0,0")}, "t.csv: [1 2 0]; "},
		"boolean symbols": {
			codec.Request{Inputs: bits}, []codec.Source{parquet([]codec.Column{{Name: "x", Type: codec.Bool}}, 2, codec.Vector{Ints: []int64{1, 0}})}, "t.parquet: [1 0]; ",
		},
		"lists": {
			codec.Request{Inputs: x, Labels: "label", LabelNames: []string{"7"}},
			[]codec.Source{parquet(lists, 2, codec.Vector{Ints: []int64{1, 2, 3}, Ends: []int{2, 3}}, codec.Vector{Ints: []int64{9, 8}, Ends: []int{2, 2}}, codec.Vector{Ints: []int64{7, 7}})},
			`t.parquet#0: [2 1][0 0]; t.parquet#1: column "x" has 1 values, but "position" has 0; `,
		},
	} {
		if got := describe(readAll(t, c.request, c.sources...)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWrongColumnsNameTheFix(t *testing.T) {
	ambiguous := parquet([]codec.Column{{Name: "X", Type: codec.Int64}, {Name: " x", Type: codec.Int64}}, 0)
	for want, sources := range map[string][]codec.Source{
		`no column "x"; the columns are "y"`: {csv("y", "1")},
		`could be "X" or " x"`:               {ambiguous},
		"the model needs numbers":            {csv("x", "high")},
		"--order none":                       {parquet([]codec.Column{{Name: "x", Type: codec.Int64}, {Name: "position", Type: codec.Text}}, 0)},
		"type of its order column":           {csv("x,position", "1,1"), csv("x,position", "1,1.5")},
	} {
		if _, err := codec.NewSequences(t.Context(), sources, codec.Request{Inputs: x}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestIDsAndDistinct(t *testing.T) {
	source := csv("sequence_id,x", "b,1", "007,1", ",2", "b,")
	if ids := must(codec.IDs(t.Context(), source, nil)); !slices.Equal(ids, []string{"b", "007"}) {
		t.Errorf("ids are %q", ids)
	}
	if ids := must(codec.IDs(t.Context(), csv("x", "1"), nil)); ids != nil {
		t.Errorf("ids are %q without an id column", ids)
	}
	if counts := must(codec.Distinct(t.Context(), source, "x", 2)); !maps.Equal(counts, map[string]int64{"1": 2, "2": 1}) {
		t.Errorf("counts are %v", counts)
	}
	if _, err := codec.Distinct(t.Context(), source, "x", 1); err == nil {
		t.Error("the limit was passed")
	}
}

func TestPositionsAndGapsFollowTheirDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for trial := range 400 {
		n, scale := 1+rng.IntN(60), int64(1)<<rng.IntN(40)
		positions, steps := []int64{scale * int64(rng.IntN(99)-70)}, []int64{}
		for step := int64(2); len(positions) < n; {
			if rng.IntN(4) == 0 {
				step = int64(1 + rng.IntN(6))
			}
			positions, steps = append(positions, positions[len(positions)-1]+scale*step), append(steps, step)
		}
		var gaps []int
		for i, step := range steps {
			if 2*step > 3*slices.Sorted(slices.Values(steps))[(len(steps)-1)/2] {
				gaps = append(gaps, i+1)
			}
		}
		rows := slices.Clone(positions)
		if from := rng.IntN(n); trial%4 < 2 {
			rng.Shuffle(n-from, func(i, j int) { rows[from+i], rows[from+j] = rows[from+j], rows[from+i] })
		}
		floats := codec.Vector{Floats: codec.Convert[float64](nil, rows)}
		order, vector := codec.Column{Name: "position", Type: codec.Int64}, codec.Vector{Ints: rows}
		if trial%2 == 0 {
			order.Type, vector = codec.Float64, floats
		}
		q := readAll(t, codec.Request{Inputs: x}, parquet([]codec.Column{order, {Name: "x", Type: codec.Float64}}, n, vector, floats))[0]
		for i, position := range positions {
			if q.Positions.Float(i) != float64(position) || q.Columns[0].Numbers[i] != float64(position) || q.Ranks != nil && positions[q.Ranks[i]] != rows[i] {
				t.Fatalf("%v is sorted wrongly at %d", rows, i)
			}
		}
		if got := q.Positions.Gaps(); !slices.Equal(got, gaps) {
			t.Fatalf("gaps of %v are %v, want %v", positions, got, gaps)
		}
	}
}

func TestHalf(t *testing.T) {
	for bits, want := range map[uint16]float64{0: 0, 1: 0x1p-24, 0x3c00: 1, 0xc100: -2.5, 0x7bff: 65504, 0xfc00: math.Inf(-1)} {
		if got := codec.Half(bits); got != want {
			t.Errorf("%#x is %v, want %v", bits, got, want)
		}
	}
}
