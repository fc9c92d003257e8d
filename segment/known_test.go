package segment

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/segment/emission"
)

// These are the examples of J. Sõnajalg, "Segmentation in Case of Mixtures of
// Hidden Markov Models" (University of Tartu, 2016), tables 2.1 to 2.4.

// twoStates makes a component from the first column of its initial, transition and emission rows.
func twoStates(weight float64, p ...float64) Component {
	rows := list(len(p), func(n int) []float64 { return []float64{p[n], 1 - p[n]} })
	return Component{Weight: weight, Initial: rows[0], Transition: rows[1:3], Emissions: []emission.Block{
		&emission.Categorical{Columns: []string{"x"}, Symbols: []string{"A", "B"}, Probabilities: rows[3:]}}}
}

func mixtureOf(components ...Component) *Model {
	return &Model{States: []string{"1", "2"}, Components: components}
}

var (
	mixtureI  = mixtureOf(twoStates(0.25, .3, .4, .8, .2, .9), twoStates(0.75, .8, .3, .6, .7, .2))
	mixtureII = mixtureOf(twoStates(0.25, .8, .3, .6, .2, .9), twoStates(0.75, .8, .3, .6, .07, .02))
)

func letters(x string) emission.Sequence {
	return emission.Sequence{Length: len(x), Columns: []emission.Series{{Symbols: list(len(x), func(t int) uint16 { return uint16(x[t] - 'A') })}}}
}

func digits(y string) []uint8 { return list(len(y), func(t int) uint8 { return y[t] - '1' }) }

func score(t *testing.T, model *Model, x, y string) Scores {
	t.Helper()
	scores, err := newDecoder(t, model, Options{}, 0).Score(t.Context(), letters(x), digits(y))
	if err != nil {
		t.Fatal(err)
	}
	return scores
}

func TestKnownValues(t *testing.T) {
	for _, known := range []struct {
		model      *Model
		x          string
		likelihood float64
		paths      map[string]float64
		best       string
		posterior  float64
	}{
		{mixtureI, "ABBAA", 0.0355678836, map[string]float64{"12212": .124, "21122": .088}, "12211", .1866},
		{mixtureI, "ABBAAB", 0.020899366104, map[string]float64{"211221": .096, "122121": .038, "122122": .068}, "122112", .1779},
		{mixtureII, "AB", 0.07918, map[string]float64{"21": .294, "11": .269}, "12", .3992},
		{mixtureII, "ABB", 0.05347588, map[string]float64{"112": .163, "211": .106, "212": .050}, "121", .3258},
	} {
		result := decode(t, newDecoder(t, known.model, Options{Alpha: 1, Prove: true}, 0), letters(known.x))
		rung := result.Rungs[result.Chosen]
		best, _ := result.Path(t.Context(), result.Chosen)
		if got := math.Exp(result.LogLikelihood); math.Abs(got-known.likelihood) > 1e-13 {
			t.Errorf("p(%s) = %v, want %v", known.x, got, known.likelihood)
		}
		if !slices.Equal(best, digits(known.best)) || math.Abs(math.Exp(rung.LogPath)-known.posterior) > 5e-5 || !rung.Optimal {
			t.Errorf("the best path for %s is %v with %+v", known.x, best, rung)
		}
		for y, want := range known.paths {
			if got := math.Exp(score(t, known.model, known.x, y).LogPath); math.Abs(got-want) > 5e-4 {
				t.Errorf("p(%s|%s) = %v, want %v", y, known.x, got, want)
			}
		}
	}
}

// For one HMM, the risk of every block of two steps (a lone step at either end
// included) adds up to −V−P. For a mixture it does not.
func TestBlockIdentityFailsForMixtures(t *testing.T) {
	const x, y = "ABBABA", "121121"
	scores := score(t, mixtureI, x, y)
	if math.Abs(scores.LogPath+2.634025) > 5e-7 || math.Abs(scores.LogPointwise+3.315515) > 5e-7 {
		t.Errorf("the scores are %+v", scores)
	}
	ref, risk := newReference(mixtureI, letters(x), nil), 0.0
	for end := 1; end <= len(y)+1; end++ {
		from, to, p := max(end-2, 0), min(end, len(y)), 0.0
		for other := range ref.paths() {
			if slices.Equal(other[from:to], digits(y)[from:to]) {
				p += math.Exp(ref.scores(other).LogPath)
			}
		}
		risk -= math.Log(p)
	}
	if sum := -scores.LogPath - scores.LogPointwise; math.Abs(risk-6.758) > 5e-4 || math.Abs(sum-5.950) > 5e-4 {
		t.Errorf("the block risk is %v, against %v", risk, sum)
	}
}

func TestLieDetectorErrorRates(t *testing.T) {
	model := &Model{States: []string{"truth", "lie"}, Components: []Component{{
		Weight: 1, Initial: []float64{0.5, 0.5}, Transition: [][]float64{{0.9996, 0.0004}, {0.0004, 0.9996}},
		Emissions: []emission.Block{&emission.Gaussian{Columns: []string{"x"}, Mean: [][]float64{{0}, {0}}, Variance: [][]float64{{1}, {1.21}}}},
	}}}
	const runs, length = 400, 10000
	d, random, wrong := newDecoder(t, model, Options{Steps: 2}, 0), seeded(1), [3]float64{}
	for range runs {
		truth, x, state := make([]uint8, length), make([]float64, length), random.IntN(2)
		for n := range x {
			truth[n], x[n] = uint8(state), random.NormFloat64()*(1+0.1*float64(state))
			state = emission.Draw(random, model.Components[0].Transition[state])
		}
		result := decode(t, d, emission.Sequence{Length: length, Columns: []emission.Series{{Numbers: x}}})
		for rung := range wrong {
			y, _ := result.Path(t.Context(), rung)
			for n := range y {
				wrong[rung] += float64(y[n]^truth[n]) / runs / length
			}
		}
	}
	// The known rates come from 100 runs, whose mean is good to about a point.
	for rung, want := range [3]float64{0.062, 0.062, 0.096} {
		if math.Abs(wrong[rung]-want) > 0.02 {
			t.Errorf("the error rates at α = 0, 0.5 and 1 are %.3f", wrong)
		}
	}
}

func TestCompileNamesTheField(t *testing.T) {
	for want, change := range map[string]func(m *Model){
		"components[1].transition[1] sums to 0.8": func(m *Model) { m.Components[1].Transition[1] = []float64{0.4, 0.4} },
		"components[0].transition has 1 rows":     func(m *Model) { m.Components[0].Transition = m.Components[0].Transition[:1] },
		"components[0].initial":                   func(m *Model) { m.Components[0].Initial = []float64{1.5, -0.5} },
		"weight sums to 0.75":                     func(m *Model) { m.Components[0].Weight = 0.25 },
		`components[1].name "a"`:                  func(m *Model) { m.Components[0].Name, m.Components[1].Name = "a", "a" },
		"states[1] is empty":                      func(m *Model) { m.States[1] = "" },
		"components is empty":                     func(m *Model) { m.Components = nil },
		"the limit is 256":                        func(m *Model) { m.States = make([]string, 257) },
		"the limit is 8192":                       func(m *Model) { m.States, m.Components = make([]string, 256), make([]Component, 33) },
	} {
		model := mixtureOf(twoStates(0.5, .3, .4, .8, .2, .9), twoStates(0.5, .8, .3, .6, .7, .2))
		change(model)
		if _, err := Compile(model); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
