package segment

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/segment/emission"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 2)) }

// checkAll holds each method to the reference, and returns the default's result.
func checkAll(t *testing.T, model *Model, seq emission.Sequence, block int) (result *Result) {
	t.Helper()
	ref := newReference(model, seq, nil)
	for _, method := range []Method{Continuation, BestComponent, Full} {
		result = decode(t, newDecoder(t, model, Options{Method: method, Alpha: 0.5, Keep: everyRung}, block), seq)
		ref.check(t, result)
	}
	return result
}

func numbers(x ...float64) emission.Sequence {
	return emission.Sequence{Length: len(x), Columns: []emission.Series{{Numbers: x}}}
}

// levels makes a component whose states emit their mean plus unit noise.
func levels(weight float64, initial []float64, transition [][]float64, means ...float64) Component {
	return Component{Weight: weight, Initial: initial, Transition: transition, Emissions: []emission.Block{&emission.Gaussian{
		Columns: []string{"x"}, Mean: table(len(means), 1, func(k, _ int) float64 { return means[k] }),
		Variance: table(len(means), 1, func(_, _ int) float64 { return 1 })}}}
}

func TestImpossiblePointwisePath(t *testing.T) {
	// The paths are aa, bb and bc; the likeliest states, b and then a, make none of them.
	model := &Model{States: []string{"a", "b", "c"}, Components: []Component{
		levels(1, []float64{0.4, 0.6, 0}, [][]float64{{1, 0, 0}, {0, 0.5, 0.5}, {0, 0, 1}}, 0, 0, 0)}}
	rungs := checkAll(t, model, numbers(0, 0), 0).Rungs
	if rungs[0].LogPath != minusInf || rungs[0].Objective != rungs[0].LogPointwise || rungs[1].LogPath == minusInf {
		t.Errorf("the lowest rungs are %+v", rungs[:2])
	}
}

func TestComponentsThatShareNoPath(t *testing.T) {
	// One component never moves and the other always does, so mixing them forbids everything.
	model := mixtureOf(levels(0.5, []float64{0.6, 0.4}, [][]float64{{1, 0}, {0, 1}}, 0, 1), levels(0.5, []float64{0.5, 0.5}, [][]float64{{0, 1}, {1, 0}}, 0, 1))
	seq := numbers(0.1, 0.2, 0.9, 0.4, 0.5)
	checkAll(t, model, seq, 0)
	_, rung, err := newDecoder(t, model, Options{}, 0).HybridEM(t.Context(), seq, 0.5, digits("11222"))
	if err != nil || rung.LogPath == minusInf {
		t.Errorf("from an impossible path, EM gives %+v, %v", rung, err)
	}
}

func TestOutlierThatOnlyAnUnreachableStateFits(t *testing.T) {
	model := mixtureOf(levels(1, []float64{1, 0}, [][]float64{{1, 0}, {0.5, 0.5}}, 0, 1e4))
	checkAll(t, model, numbers(0, 1, 1e4, -1, 0), 0)
}

func TestStateThatUnderflowsAndThenWins(t *testing.T) {
	// The first state cannot be returned to. The early values rule it out by 10⁴ nats, and the late ones rule it in.
	model := mixtureOf(levels(1, []float64{0.5, 0.5}, [][]float64{{0.99, 0.01}, {0, 1}}, 0, 10))
	seq := numbers(append(slices.Repeat([]float64{10}, 200), slices.Repeat([]float64{0}, 300)...)...)
	for _, block := range []int{0, 32, 7} {
		if y, _ := checkAll(t, model, seq, block).Path(t.Context(), 8); slices.Max(y) != 0 {
			t.Errorf("the path leaves the first state")
		}
	}
}

func TestComponentWhosePosteriorUnderflowsHoldsTheOptimum(t *testing.T) {
	// The first component has 2^T equal paths. The second is e^1000 times less likely, but has just one.
	model := mixtureOf(levels(0.5, []float64{0.5, 0.5}, [][]float64{{0.5, 0.5}, {0.5, 0.5}}, 0, 0), levels(0.5, []float64{0, 1}, [][]float64{{1, 0}, {0, 1}}, 1, 1))
	result := checkAll(t, model, numbers(make([]float64, 2000)...), 0)
	y, _ := result.Path(t.Context(), 8)
	if top := result.Rungs[8]; result.ComponentPosterior[1] != 0 || slices.Min(y) != 1 || !top.Optimal || math.Abs(top.LogPath+1000) > 1e-6 {
		t.Errorf("the posteriors are %v and the top rung %+v", result.ComponentPosterior, top)
	}
}

func TestMissingValuesAndTies(t *testing.T) {
	for _, states := range []int{2, 5, 13} {
		even := slices.Repeat([]float64{1 / float64(states)}, states)
		model := &Model{States: list(states, func(k int) string { return string(rune('a' + k)) }),
			Components: []Component{levels(1, even, slices.Repeat([][]float64{even}, states), list(states, func(k int) float64 { return float64(k) })...)}}
		result := checkAll(t, model, numbers(slices.Repeat([]float64{math.NaN()}, 50)...), 16)
		for rung := range result.Rungs {
			if y, _ := result.Path(t.Context(), rung); slices.Max(y) != 0 || math.Abs(result.LogLikelihood) > 1e-12 {
				t.Errorf("with nothing observed, the path is %v and the likelihood %v", y, result.LogLikelihood)
			}
		}
	}
}

// rough draws a longer sequence, with outliers of 10⁴ standard deviations in every other one.
func rough(seed uint64) (*Model, emission.Sequence, *rand.Rand) {
	random := seeded(seed)
	s := shape{components: 1 + random.IntN(4), states: [...]int{1, 2, 3, 5, 9, 18}[random.IntN(6)], stay: 0.8, sharedNames: seed%5 == 0}
	s.zeros, s.spread = [...]float64{0, 0.3, 0.8}[seed%3], [...]float64{0, 1, 3, 30}[random.IntN(4)]
	model := s.model(random)
	seq := simulate(random, model, 30+random.IntN(1200/s.states))
	for n := 0; s.spread > 0 && seed%2 == 0 && n < 3; n++ {
		seq.Columns[0].Numbers[random.IntN(seq.Length)] = 1e4 * random.NormFloat64()
	}
	return model, seq, random
}

func TestRoughSequencesEqualLogSpace(t *testing.T) {
	for seed := range uint64(150) {
		model, seq, random := rough(seed)
		checkAll(t, model, seq, 32*random.IntN(3))
	}
}

// Values that take all the digits of a likelihood, and the least α, still give possible paths.
func TestExtremesGivePossiblePaths(t *testing.T) {
	for seed := range uint64(300) {
		model, seq, random := rough(seed)
		for n := 0; seq.Columns[0].Numbers != nil && n < 3; n++ {
			seq.Columns[0].Numbers[random.IntN(seq.Length)] = math.Pow(10, 50*random.Float64())
		}
		o := Options{Method: [...]Method{Full, Full, Continuation, BestComponent}[seed%4], Prove: seed%16 == 1, Alpha: LeastAlpha, Samples: 1}
		result := decode(t, newDecoder(t, model, o, 32*random.IntN(3)), seq)
		for _, rung := range result.Rungs {
			if !(rung.Objective > minusInf && rung.Gap >= 0 && rung.ExpectedAccuracy < 1+1e-9) {
				t.Fatalf("seed %d: %+v", seed, rung)
			}
		}
	}
	if err := (Options{Alpha: LeastAlpha / 2}).Validate(); err == nil {
		t.Error("an α below the least was accepted")
	}
}

func TestImpossibleSequencesSayWhy(t *testing.T) {
	for want, model := range map[string]*Model{
		"no state can emit observation 2": mixtureOf(twoStates(1, .5, .5, .5, 1, 1)),
		"has a step of probability 0":     mixtureOf(twoStates(1, .5, 1, 0, 1, 0)),
		"only components of weight 0":     mixtureOf(twoStates(1, .5, .5, .5, 1, 1), twoStates(0, .5, .5, .5, .5, .5)),
	} {
		_, err := newDecoder(t, model, Options{}, 0).Decode(t.Context(), letters("AABA"))
		if !errors.Is(err, ErrImpossible) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
