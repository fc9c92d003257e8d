package fit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/learn"
)

func TestSymbolsAreInferred(t *testing.T) {
	for want, counts := range map[string]map[string]int64{
		"[A C G T] []":    {"a": 50, "C": 50, "g": 50, "u": 50, "N": 900, "R": 2},
		"[A C G T] [- .]": {"A": 50, "C": 50, "G": 50, "-": 500, ".": 1},
		"[A B C D] []":    {"A": 50, "B": 50, "C": 50, "D": 50},
		"[N T] []":        {"N": 50, "T": 50},
		"[-1 2 10] []":    {"10": 1, "2": 1, "-1": 1},
		"[run sit] []":    {"run": 1, " run": 1, "sit": 1, "": 1},
	} {
		if got := fmt.Sprint(inferSymbols(counts)); got != want {
			t.Errorf("%v gives %s, want %s", counts, got, want)
		}
	}
}

func TestColumnsAndFamiliesAreInferred(t *testing.T) {
	types := map[byte]codec.Type{'f': codec.Float32, 'i': codec.Int64, 't': codec.Text, 'b': codec.Bool}
	for _, c := range []struct {
		columns, want string
		Options
	}{
		{"t:sequence_id f:position f:x f:y i:subject t:stage f:Time", "gaussian[x y]", Options{}},
		{"f:who f:when f:what f:x", "gaussian[x]", Options{ID: []string{"WHO"}, Order: "when", Labels: "what"}},
		{"t:sequence_id i:position t:base t:true_state t:true_component", "categorical[base]", Options{}},
		{"f:x t:state f:confidence f:posterior_a", "gaussian[x]", Options{}},
		{"t:a t:b", "name them with --columns", Options{}},
		{"i:eeg t:label", "name them with --columns", Options{}},
		{"i:eeg t:label", "autoregressive[eeg]", Options{Families: []string{"autoregressive"}}},
		{"i:a i:b f:gc", "poisson[a b]", Options{Families: []string{"poisson"}}},
		{"i:code f:x", "categorical[code]", Options{Families: []string{"categorical"}}},
		{"f:x", "autoregressive[x]", Options{Context: 2}},
		{"f:x t:s b:m i:n", "gaussian[x n] categorical[s] bernoulli[m]", Options{Columns: []string{"x", "s", "m", "n"}, Adapt: true, Context: 1}},
		{"f:x i:n", "student_t[x] poisson[n]", Options{Columns: []string{"x", "n"}, Families: []string{"student_t", "poisson"}}},
		{"f:x i:y", "column of --labels", Options{Columns: []string{"x", "y"}, Labels: "y"}},
		{"t:s", "holds text", Options{Columns: []string{"s"}, Families: []string{"gaussian"}}},
		{"t:s", "has no offsets", Options{Adapt: true}},
		{"f:x", "has no context", Options{Context: 1, Families: []string{"gaussian"}}},
	} {
		var columns []codec.Column
		for field := range strings.FieldsSeq(c.columns) {
			columns = append(columns, codec.Column{Name: field[2:], Type: types[field[0]]})
		}
		specs, _, err := c.choose(columns)
		var got []string
		for _, s := range specs {
			got = append(got, fmt.Sprint(s.Family, s.Columns))
		}
		if text := strings.ReplaceAll(strings.Join(got, " "), " [", "["); err == nil && text != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %q and %v, want %s", c.columns, text, err, c.want)
		}
	}
}

func TestSizesFollowTheFlags(t *testing.T) {
	g := must((&Options{Substates: "b=1..2, 3", Components: "1..2"}).grid())
	if got := fmt.Sprint(must(g.sizes([]string{"a", "b"}, 1))); got != "[{[3 1] 1} {[3 1] 2} {[3 2] 1} {[3 2] 2}]" {
		t.Error(got)
	}
}

func FuzzSizes(f *testing.F) {
	f.Add("a=2..3,b=1", "2")
	f.Add("1..256", "1..256")
	f.Fuzz(func(t *testing.T, substates, components string) {
		g, err := (&Options{Substates: substates, Components: components}).grid()
		if err != nil {
			return
		}
		sizes, err := g.sizes([]string{"a", "b"}, 1)
		if err == nil && (len(sizes) == 0 || len(sizes) > learn.MaxSizes) {
			t.Errorf("%d sizes", len(sizes))
		}
		for _, size := range sizes {
			if min(size.States[0], size.States[1], size.Components) < 1 || size.Components > segment.MaxComponents {
				t.Errorf("the size %v", size)
			}
		}
	})
}
