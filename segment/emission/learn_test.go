package emission

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment/kernel"
)

func labelPlanes(states int, labels []uint8) kernel.Planes {
	p := kernel.NewPlanes(states, len(labels))
	for t, k := range labels {
		p.Row(int(k), len(labels))[t] = 1
	}
	return p
}

// trainer runs EM on a model whose states are independent from step to step.
type trainer struct {
	states int
	data   []Sequence
	labels [][]uint8
	// trust is the probability that a label is right; the other states share the rest.
	trust float64
	// slack is how far rounding may lower the objective, beyond its last digits.
	slack float64
	// offsets keeps each sequence's evaluator state from one round to the next.
	offsets []shift
}

// posterior returns the posteriors of sequence i, and its log-likelihood.
func (r *trainer) posterior(e *Evaluator, i int) (kernel.Planes, float64) {
	n, total := r.data[i].Length, 0.0
	gamma, joint := kernel.NewPlanes(r.states, n), make([]float64, r.states)
	e.LogDensity(0, 0, n, gamma)
	for t, label := range r.labels[i] {
		for k := range joint {
			prior := r.trust
			if k != int(label) {
				prior = (1 - r.trust) / float64(r.states-1)
			}
			joint[k] = gamma.Row(k, n)[t] + math.Log(prior)
		}
		likelihood := floats.LogSumExp(joint)
		for k, x := range joint {
			gamma.Row(k, n)[t] = math.Exp(x - likelihood)
		}
		total += likelihood
	}
	return gamma, total
}

// adapt takes one step on the offset of sequence i, from where the last round left it.
func (r *trainer) adapt(e *Evaluator, i int) {
	s := e.shift(e.model.offsets[0])
	copy(s.mean, r.offsets[i].mean)
	copy(s.covariance, r.offsets[i].covariance)
	gamma, _ := r.posterior(e, i)
	e.ObserveOffset(0, 0, r.data[i].Length, gamma)
	e.UpdateOffset()
	r.offsets[i] = shift{mean: slices.Clone(s.mean), covariance: slices.Clone(s.covariance)}
}

// train fails the test if the objective falls, or is not finite.
func (r *trainer) train(t *testing.T, blocks []Block, prior *Prior, rounds int) []Block {
	t.Helper()
	last := math.Inf(-1)
	r.offsets = make([]shift, len(r.data))
	for round := range rounds {
		c, err := Compile(r.states, [][]Block{blocks})
		if err != nil {
			t.Fatalf("round %d: %v", round, err)
		}
		e, stats, objective := c.NewEvaluator(), c.NewStatistics(), must(c.LogPrior(prior))
		e.Variational = true
		for i, seq := range r.data {
			if must(0, e.Reset(seq)); c.Offsets() > 0 {
				r.adapt(e, i)
			}
			gamma, likelihood := r.posterior(e, i)
			e.Accumulate(0, 0, seq.Length, gamma, stats)
			e.AccumulateOffset(stats)
			objective += likelihood - e.OffsetPenalty()
		}
		if !(objective >= last-r.slack-1e-9*math.Abs(last)) || math.IsInf(objective, 0) {
			t.Fatalf("round %d: the objective went from %.12g to %.12g", round, last, objective)
		}
		blocks, last = must(c.Maximize(stats, prior))[0], objective
	}
	return blocks
}

// fit trains a block of the given shape from the usual start.
func (r *trainer) fit(t *testing.T, s Spec, rounds int) Block {
	t.Helper()
	prior := must(NewPrior([]Block{must(s.Block())}, r.data))
	return r.train(t, prior.Start(r.states), prior, rounds)[0]
}

func newTrainer(seed uint64, truth Block, sequences, length int, missing, trust float64) *trainer {
	rng, c, r := seeded(seed), compileOne(2, truth), &trainer{states: 2, trust: trust}
	for range sequences {
		seq, labels := simulate(rng, c, length)
		hide(rng, c, seq, missing)
		r.data, r.labels = append(r.data, seq), append(r.labels, labels)
	}
	return r
}

// checkClose compares all the numbers in two values of one type.
func checkClose(t *testing.T, path string, got, want reflect.Value, absolute, relative float64) {
	t.Helper()
	switch want.Kind() {
	case reflect.Pointer:
		checkClose(t, path, got.Elem(), want.Elem(), absolute, relative)
	case reflect.Struct:
		for i := range want.NumField() {
			checkClose(t, path+"."+want.Type().Field(i).Name, got.Field(i), want.Field(i), absolute, relative)
		}
	case reflect.Slice:
		for i := range want.Len() {
			checkClose(t, fmt.Sprintf("%s[%d]", path, i), got.Index(i), want.Index(i), absolute, relative)
		}
	case reflect.Float64:
		if !(math.Abs(got.Float()-want.Float()) <= absolute+relative*math.Abs(want.Float())) {
			t.Errorf("%s is %v, want %v", path, got.Float(), want.Float())
		}
	}
}

func TestEachFamilyRecoversItsParameters(t *testing.T) {
	for name, truth := range examples() {
		for _, missing := range []float64{0, 0.25} {
			t.Run(fmt.Sprint(name, " missing=", missing), func(t *testing.T) {
				rounds, sequences, relative := 4, 100, 0.02
				if f := truth.Family(); f == "student_t" || f == "negative_binomial" || name == "gaussian full" {
					rounds, sequences, relative = 35, 20, 0.1
				}
				got := newTrainer(1, truth, sequences, 2000, missing, 1).fit(t, SpecOf(truth), rounds)
				if a, ok := got.(*Autoregressive); ok { // Move its baseline to the truth's, 0.
					for k, row := range a.Intercept {
						for j := range row {
							row[j] += a.Baseline[j] * (1 - floats.Sum(a.Coefficients[k][j]))
						}
					}
				}
				checkClose(t, "", reflect.ValueOf(got), reflect.ValueOf(truth), 0.035, relative)
			})
		}
	}
}

func TestTheObjectiveNeverFalls(t *testing.T) {
	for name, truth := range examples() {
		for _, missing := range []float64{0, 0.2, 0.7} {
			t.Run(fmt.Sprint(name, " missing=", missing), func(t *testing.T) {
				r, s := newTrainer(2, truth, 6, 40, missing, 0.7), SpecOf(truth)
				weak := must(NewPrior([]Block{truth}, r.data))
				r.train(t, weak.Start(2), weak, 40)
				r.train(t, weak.Start(2), weak.Shrink([]Block{truth}, 50), 20)
				if _, s.Offsets = truth.(interface{ normal() *Gaussian }); s.Offsets {
					r.fit(t, s, 40)
				}
			})
		}
	}
}

func TestAStrongPriorWins(t *testing.T) {
	for name, truth := range examples() {
		t.Run(name, func(t *testing.T) {
			r, swapped := newTrainer(3, truth, 2, 200, 0, 1), truth.Select([]int{1, 0})
			prior := must(NewPrior([]Block{truth}, r.data)).Shrink([]Block{swapped}, 1e10)
			got := r.train(t, []Block{truth}, prior, 3)[0]
			checkClose(t, "", reflect.ValueOf(got), reflect.ValueOf(swapped), 1e-3, 1e-3)
		})
	}
}

func TestAwkwardDataGivesAUsableModel(t *testing.T) {
	for name, spoil := range map[string]func(x, first []float64, t int){
		"constant":    func(x, _ []float64, t int) { x[t] = 1 },
		"zero":        func(x, _ []float64, t int) { x[t] = 0 },
		"collinear":   func(x, first []float64, t int) { x[t] = first[t] },
		"all missing": func(x, _ []float64, t int) { x[t] = math.NaN() },
		"one spike":   func(x, _ []float64, t int) { x[t] = max(0, float64(1-t)) },
	} {
		for family, truth := range examples() {
			if truth.Family() == "categorical" {
				continue
			}
			t.Run(name+" "+family, func(t *testing.T) {
				r, s := newTrainer(4, truth, 3, 150, 0.05, 1), SpecOf(truth)
				clean := r.data[2]
				r.states, r.data = 3, r.data[:2] // The third state is never used.
				for _, seq := range r.data {
					for at := range seq.Length {
						spoil(seq.Columns[1].Numbers, seq.Columns[0].Numbers, at)
					}
				}
				checkPossible(t, r.fit(t, s, 15), clean)
				if _, s.Offsets = truth.(interface{ normal() *Gaussian }); s.Offsets {
					checkPossible(t, r.fit(t, s, 15), clean)
				}
			})
		}
	}
}

func checkPossible(t *testing.T, b Block, seq Sequence) {
	t.Helper()
	if sum := floats.Sum(slices.Concat(densities(seeded(1), compileOne(3, b), 0, seq)...)); math.IsNaN(sum - sum) {
		t.Errorf("unseen data has the log density %v under %+v", sum, b)
	}
}

func TestAnUnseenSymbolStaysPossibleAndAGivenZeroStaysZero(t *testing.T) {
	truth := &Categorical{Columns: []string{"x"}, Symbols: []string{"a", "b", "c"}, Probabilities: [][]float64{{0.5, 0.5, 0}, {0.9, 0.1, 0}}}
	r := newTrainer(5, truth, 2, 500, 0, 1)
	kept := r.train(t, []Block{truth}, must(NewPrior([]Block{truth}, r.data)), 3)[0].(*Categorical)
	if p := kept.Probabilities; p[0][2] != 0 || p[1][2] != 0 {
		t.Errorf("the zeros became %v", p)
	}
	r.states = 3
	checkPossible(t, r.fit(t, SpecOf(truth), 3), Sequence{1, []Series{{Symbols: []uint16{2}}}})
}

func TestAConstantColumnFavoursNoState(t *testing.T) {
	for _, full := range []bool{false, true} {
		truth := randomGaussian(seeded(6), 2, 3, full)
		r := newTrainer(6, truth, 1, 150, 0, 1)
		r.data[0].Columns[1].Numbers = slices.Repeat([]float64{1e9 + 0.1}, 150)
		got := r.fit(t, SpecOf(truth), 3)
		a, b := got.Describe(0)[1], got.Describe(1)[1]
		if a.Mean != b.Mean || math.Abs(a.Spread/b.Spread-1) > 1e-6 {
			t.Errorf("full=%v: the column is %+v in one state and %+v in the other", full, a, b)
		}
	}
}

// Units and origin must not matter: the floors follow the data, and nothing cancels.
func TestLearningFollowsTheDatasScale(t *testing.T) {
	for _, name := range []string{"gaussian diagonal", "gaussian full", "student_t full", "autoregressive"} {
		for _, unit := range []struct{ origin, scale float64 }{{1e9, 1}, {0, 1e-12}, {0, 1e15}} {
			truth := examples()[name]
			r := newTrainer(7, truth, 2, 500, 0.1, 0.9)
			want := r.fit(t, SpecOf(truth), 10).Describe(1)
			for _, seq := range r.data {
				for _, column := range seq.Columns {
					floats.Scale(unit.scale, column.Numbers)
					floats.AddConst(unit.origin, column.Numbers)
				}
			}
			got := r.fit(t, SpecOf(truth), 10).Describe(1)
			for j := range got {
				got[j].Mean, got[j].Spread = (got[j].Mean-unit.origin)/unit.scale, got[j].Spread/unit.scale
			}
			checkClose(t, fmt.Sprint(name, unit), reflect.ValueOf(got), reflect.ValueOf(want), 1e-5, 0)
		}
	}
}

func TestArtefactsDoNotMoveAStudentT(t *testing.T) {
	truth := randomStudentT(seeded(8), 2, 3, true)
	r := newTrainer(8, truth, 2, 4000, 0, 1)
	for _, at := range []int{100, 1700, 3000} {
		r.data[0].Columns[at%3].Numbers[at] = 715897
	}
	got := r.fit(t, SpecOf(truth), 30)
	for k := range 2 {
		checkClose(t, "", reflect.ValueOf(got.Describe(k)), reflect.ValueOf(truth.Describe(k)), 0.12, 0)
	}
}

func TestAFarStateLeavesTheOthersAlone(t *testing.T) {
	for _, full := range []bool{false, true} {
		truth := randomGaussian(seeded(9), 2, 3, full)
		r := newTrainer(9, truth, 1, 2000, 0, 1)
		r.states = 3
		for at := range 20 {
			r.data[0].Columns[0].Numbers[at], r.labels[0][at] = 1e9, 2 // a saturated amplifier
		}
		got := r.fit(t, SpecOf(truth), 3)
		checkClose(t, "", reflect.ValueOf(got), reflect.ValueOf(truth), 0.1, 0.1)
		if r.data[0].Columns[0].Numbers[0] != 1e9 {
			t.Error("the sample was changed")
		}
	}
}
