package segment_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

func compileToSimulate(t *testing.T, components ...segment.Component) *segment.Mixture {
	t.Helper()
	mixture, err := segment.Compile(&segment.Model{States: []string{"a", "b"}, Components: components})
	if err != nil {
		t.Fatal(err)
	}
	return mixture
}

func TestSimulationFollowsTheJointDistribution(t *testing.T) {
	marks := func(a, b float64) []emission.Block {
		return []emission.Block{&emission.Bernoulli{Columns: []string{"x"}, Probability: [][]float64{{a}, {b}}}}
	}
	components := []segment.Component{
		{Weight: 0.25, Initial: []float64{0.3, 0.7}, Transition: [][]float64{{0.4, 0.6}, {1, 0}}, Emissions: marks(0.8, 0.1)},
		{Weight: 0.75, Initial: []float64{0.8, 0.2}, Transition: [][]float64{{0, 1}, {0.6, 0.4}}, Emissions: marks(0.3, 1)},
	}
	const draws = 100000
	mixture, states, x := compileToSimulate(t, components...), make([]uint8, 2), make([]float64, 2)
	var counts [32]float64 // by the bits: component, two states, two marks
	for i := range uint64(draws) {
		s := mixture.Simulate(1, i)
		if err := s.Next(states, []emission.Series{{Numbers: x}}); err != nil {
			t.Fatal(err)
		}
		counts[s.Component<<4|int(states[0])<<3|int(states[1])<<2|int(x[0])<<1|int(x[1])]++
	}
	for outcome, count := range counts {
		c, first, second := components[outcome>>4], outcome>>3&1, outcome>>2&1
		emit := func(state, mark int) float64 {
			return math.Abs(float64(1-mark) - c.Emissions[0].Describe(state)[0].Mean)
		}
		want := draws * c.Weight * c.Initial[first] * c.Transition[first][second] * emit(first, outcome>>1&1) * emit(second, outcome&1)
		if math.Abs(count-want) > 4*math.Sqrt(want) {
			t.Errorf("outcome %05b came %v times, want about %.0f", outcome, count, want)
		}
	}
}

func echoing(coefficient float64) segment.Component {
	return segment.Component{Weight: 1, Initial: []float64{0.5, 0.5}, Transition: [][]float64{{0.9, 0.1}, {0.1, 0.9}}, Emissions: []emission.Block{
		&emission.Gaussian{Columns: []string{"x"}, Mean: [][]float64{{0}, {1}}, Variance: [][]float64{{1}, {1}}, OffsetCovariance: [][]float64{{1}}},
		&emission.Autoregressive{Columns: []string{"y"}, Order: 1, Coefficients: [][][]float64{{{0.5}}, {{coefficient}}}, Variance: [][]float64{{1}, {1}}},
	}}
}

func simulateInStretches(m *segment.Mixture, seed uint64, length, stretch int) (x, y []float64, err error) {
	s := m.Simulate(seed, 0)
	x, y = make([]float64, length), make([]float64, length)
	for from := 0; from < length && err == nil; from += stretch {
		err = s.Next(make([]uint8, stretch), []emission.Series{{Numbers: x[from:][:stretch]}, {Numbers: y[from:][:stretch]}})
	}
	return x, y, err
}

func TestSimulationDependsOnTheSeedAndNotOnTheStretches(t *testing.T) {
	m := compileToSimulate(t, echoing(-0.5))
	x, y, _ := simulateInStretches(m, 1, 120, 120)
	if cutX, cutY, err := simulateInStretches(m, 1, 120, 8); err != nil || !reflect.DeepEqual(x, cutX) || !reflect.DeepEqual(y, cutY) {
		t.Errorf("cutting changed the sequence (error: %v)", err)
	}
	if otherX, _, _ := simulateInStretches(m, 2, 120, 120); reflect.DeepEqual(x, otherX) {
		t.Error("another seed gave the same sequence")
	}
}

func TestSimulationReportsAnUnstableState(t *testing.T) {
	_, _, err := simulateInStretches(compileToSimulate(t, echoing(50)), 1, 1000, 100)
	if err == nil || !strings.Contains(err.Error(), `column "y" ran away`) || !strings.Contains(err.Error(), "states[1]") {
		t.Errorf("got %v", err)
	}
}
