package emission

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mixseg/mixseg/segment/kernel"
)

func ExampleEvaluator() {
	tremor := &Gaussian{Columns: []string{"tremor"}, Mean: [][]float64{{0}, {0}}, Variance: [][]float64{{1}, {1.21}}}
	model, err := Compile(2, [][]Block{{tremor}})
	if err != nil {
		panic(err)
	}
	e, densities := model.NewEvaluator(), kernel.NewPlanes(2, 3)
	if err := e.Reset(Sequence{Length: 3, Columns: []Series{{Numbers: []float64{0, math.NaN(), 3}}}}); err != nil {
		panic(err)
	}
	e.LogDensity(0, 0, 3, densities)
	fmt.Printf("%.3f\n%.3f\n", densities.Row(0, 3), densities.Row(1, 3))
	// Output:
	// [-0.919 0.000 -5.419]
	// [-1.014 0.000 -4.733]
}

func TestAlphabetCodes(t *testing.T) {
	const unknown = -1
	for _, test := range []struct {
		symbols, missing string
		codes            map[string]int
	}{
		{"yes no", "?", map[string]int{"YES": 0, " No ": 1, "?": 2, "": 2, " ": 2, "N": unknown}},
		{"a A b", "na", map[string]int{"a": 0, "A": 1, "b": 2, "B": unknown, "na": 3, "NA": unknown}},
		{"t g c a", "- r", map[string]int{"T": 0, "u": 0, "A": 3, "n": 4, "-": 4, "R": 4, "y": 6, "X": unknown}},
		{"A C G T N", "", map[string]int{"n": 4, "U": unknown, "R": unknown}},
		{"é ß", "", map[string]int{"É": 0, "ß": 1}},
	} {
		a := must(NewAlphabet(strings.Fields(test.symbols), strings.Fields(test.missing)))
		for text, want := range test.codes {
			if code, ok := a.Code(text); ok != (want != unknown) || ok && int(code) != want {
				t.Errorf("with the symbols %s, %q gives %d, %v; want %d", test.symbols, text, code, ok, want)
			}
		}
	}
}

func TestResetNamesTheBadValue(t *testing.T) {
	all := examples()
	for name, values := range map[string][]float64{
		"gaussian full":     {math.Inf(1), -1e51},
		"autoregressive":    {math.Inf(-1)},
		"poisson":           {-1, 0.5, math.Inf(1)},
		"negative_binomial": {1e13},
		"bernoulli":         {2, 0.5},
	} {
		c := compileOne(2, all["categorical"], all[name])
		for _, value := range values {
			seq, _ := simulate(seeded(1), c, 100)
			seq.Columns[2].Numbers[3], seq.Columns[2].Numbers[40] = math.NaN(), value
			var got *ValueError
			if err := c.NewEvaluator().Reset(seq); !errors.As(err, &got) || got.Column != c.Inputs()[2].Column || got.Position != 40 {
				t.Errorf("%s with %g: %v", name, value, err)
			}
		}
	}
	e := compileOne(2, all["categorical"]).NewEvaluator()
	for _, seq := range []Sequence{{1, nil}, {1, []Series{{Numbers: []float64{0}}}}, {1, []Series{{Symbols: []uint16{4}}}}} {
		if e.Reset(seq) == nil {
			t.Errorf("%v was accepted", seq)
		}
	}
}

func TestDescribeMatchesSimulation(t *testing.T) {
	for name, b := range examples() {
		b = b.Select([]int{1})
		seq, _ := simulate(seeded(2), compileOne(1, b), 50000)
		for j, got := range b.Describe(0) {
			want := got
			if got.Symbol != "" {
				others := slices.DeleteFunc(slices.Clone(seq.Columns[0].Symbols), func(s uint16) bool { return int(s) == j })
				want.Mean = 1 - float64(len(others))/float64(seq.Length)
			} else if want.Mean, want.Spread = stat.MeanStdDev(seq.Columns[j].Numbers, nil); b.Family() == "student_t" || name == "autoregressive" {
				want.Spread = got.Spread // Theirs is a parameter, not the values' deviation.
			}
			checkClose(t, name, reflect.ValueOf(got), reflect.ValueOf(want), 0.015, 0.02)
		}
	}
}

func TestFreeParameters(t *testing.T) {
	all := examples()
	all["gaussian diagonal"].(*Gaussian).OffsetCovariance = randomCovariance(seeded(1), 3)
	for name, want := range map[string]int{ // 2 components of 2 states
		"gaussian diagonal": 4*6 + 6, "gaussian full": 4 * 14, "student_t diagonal": 4 * 5, "student_t full": 4 * 15,
		"categorical": 4 * 2, "categorical context": 4 * 48, "poisson": 4 * 2, "negative_binomial": 4 * 4, "bernoulli": 4 * 3,
		"autoregressive": 4 * 8,
	} {
		if got := must(Compile(2, [][]Block{{all[name]}, {all[name]}})).FreeParameters(); got != want {
			t.Errorf("%s has %d, want %d", name, got, want)
		}
	}
}

func TestASpecIsRefusedWithItsCause(t *testing.T) {
	x := []string{"x"}
	for want, s := range map[string]Spec{
		"is not a family":           {Family: "normal", Columns: x},
		"columns has 257":           {Family: "gaussian", Columns: names("x", 257)},
		"has no offsets":            {Family: "poisson", Columns: x, Offsets: true},
		"has no context":            {Family: "gaussian", Columns: x, Context: 1},
		"order is 65":               {Family: "autoregressive", Columns: x, Context: 65},
		"symbols has 65001":         {Family: "categorical", Columns: x, Symbols: names("s", 65001)},
		"past the limit of 4194304": {Family: "categorical", Columns: x, Symbols: names("s", 20), Context: 10},
	} {
		if _, err := s.Block(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestStatisticsAddUpOverStretchesAndKeepToTheirComponent(t *testing.T) {
	rng, blocks := seeded(3), mixedBlocks()
	c := must(Compile(2, [][]Block{Select(blocks, []int{1, 0}), blocks}))
	seq, labels := simulate(rng, c, 200)
	hide(rng, c, seq, 0.3)
	e, whole, cut := c.NewEvaluator(), c.NewStatistics(), c.NewStatistics()
	must(0, e.Reset(seq))
	e.Accumulate(1, 0, 200, labelPlanes(2, labels), whole)
	for _, r := range [][2]int{{1, 2}, {2, 77}, {0, 1}, {77, 200}} {
		e.Accumulate(1, r[0], r[1]-r[0], labelPlanes(2, labels[r[0]:r[1]]), cut)
	}
	prior := must(NewPrior(blocks, []Sequence{seq}))
	got, want := must(c.Maximize(cut, prior)), must(c.Maximize(whole, prior))
	for b := range blocks {
		checkClose(t, "cut", reflect.ValueOf(got[1][b]), reflect.ValueOf(want[1][b]), 1e-5, 1e-4)
	}
	checkClose(t, "unused", reflect.ValueOf(got[0][0]), reflect.ValueOf(prior.Start(2)[0]), 1e-5, 1e-5)
}
