package learn

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

var ab = []string{"a", "b"}

func TestEveryFamilyIsRecovered(t *testing.T) {
	for name, block := range families {
		truth := hmm(block, 0.03, ab...)
		for mode, labels := range map[string][]string{"labelled": ab, "unlabelled": nil} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				sequences, o := simulate(truth, 200, 200), options(block, labels, 1, 1, 1)
				if o.Restarts = 2; labels == nil {
					sequences, o.Sizes[0].States = unlabelled(sequences), []int{2}
				}
				r := fit(t, sequences, o)
				if !r.Converged {
					t.Errorf("no convergence in %d iterations", len(r.Objectives)-1)
				}
				near(t, r.Model.Components[0].Emissions[0], block, 0.12)
				near(t, r.Model.Components[0].Transition, truth.Components[0].Transition, 0.006)
			})
		}
	}
}

// A climb would refuse a step that falls, so this takes the steps itself.
func TestTheObjectiveNeverFalls(t *testing.T) {
	ctx := context.Background()
	for name, block := range families {
		sequences := simulate(hmm(block, 0.05, ab...), 12, 150)
		for _, seq := range sequences {
			for step := range seq.Length {
				if step%10 > 0 {
					seq.Labels[step] = segment.Unlabelled
				}
				if numbers := seq.Columns[0].Numbers; numbers != nil && step%17 == 0 {
					numbers[step] = math.NaN()
				}
			}
		}
		o := options(block, ab, 2, 2, 1)
		f := fitter{Options: &o, sample: sequences}
		must(0, f.findScale())
		plain := must(f.startLabels(ctx))
		plain.OffsetLimit = 0 // A limit makes the offsets robust, not likeliest.
		o.Restarts, o.Iterations = 1, 1
		pooled := must(f.startStates(ctx, plain, o.Sizes[0], prior{emissions: f.weak}))[0]
		pooled.OffsetLimit = 0
		mixture := must(f.scatter(ctx, pooled, must(f.fits(ctx, pooled)), 2, f.random(0)))
		for model, p := range map[*segment.Model]prior{pooled: {emissions: f.weak}, mixture: f.shrunk(pooled, 20)} {
			s := f.onSample(p)
			c := must(s.begin(ctx, model))
			for range 25 {
				c = must(s.step(ctx, c, false))
			}
			for i, after := range c.Objectives[1:] {
				if after < c.Objectives[i]-1e-7 {
					t.Errorf("%s, %d components: step %d falls by %g", name, len(model.Components), i+1, c.Objectives[i]-after)
				}
			}
			if c.objective() <= c.Objectives[0] {
				t.Errorf("%s: no gain", name)
			}
		}
	}
}

func TestLabelsAreCounted(t *testing.T) {
	seq := Sequence{Labels: []uint16{0, 0, 0, 1, 1, 0}}
	seq.Sequence = emission.Sequence{Length: 6, Columns: []emission.Series{{Numbers: []float64{1, 2, 3, 10, 14, 6}}}}
	c := fit(t, []Sequence{seq}, options(normals(0), ab, 1, 1, 1)).Model.Components[0]
	near(t, c.Initial, []float64{1.5 / 2, 0.5 / 2}, 1e-12)
	near(t, c.Transition, [][]float64{{2.5 / 4, 1.5 / 4}, {1.5 / 3, 1.5 / 3}}, 1e-12)
	near(t, c.Emissions[0], &emission.Gaussian{Columns: xy[:1], Mean: [][]float64{{3}, {12}}, Variance: [][]float64{{3.5}, {4}}}, 0.01)
}

func TestNullLabelsAreUnknown(t *testing.T) {
	truth := hmm(normals(0, 2), 0.1, ab...)
	sequences := simulate(truth, 40, 500)
	for i, seq := range sequences {
		for step := range seq.Labels {
			if i > 0 || step%20 > 0 { // No two labels are adjacent, so no transition can be counted.
				seq.Labels[step] = segment.Unlabelled
			}
		}
	}
	c := fit(t, sequences, options(normals(0), ab, 1, 1, 1)).Model.Components[0]
	near(t, c.Transition, truth.Components[0].Transition, 0.015)
	near(t, c.Emissions[0], normals(0, 2), 0.06)
}

func TestSubstatesAreRecovered(t *testing.T) {
	truth := hmm(normals(-3, 3, 0), 0.06, "a", "a", "b")
	r := fit(t, simulate(truth, 30, 1000), options(normals(0), ab, 1, 2, 1))
	near(t, r.Model.States, truth.States, 0)
	near(t, r.Model.Components[0].Emissions[0], normals(-3, 3, 0), 0.06)
	near(t, r.Model.Components[0].Transition, truth.Components[0].Transition, 0.01)
	if r.Stickiness != nil {
		t.Errorf("the true model was made sticky: %+v", r.Stickiness)
	}
}

func TestStickinessIgnoresShortLookalikes(t *testing.T) {
	// Label a has three kinds of stretch, of which the shortest and rarest looks like b.
	truth := hmm(normals(-8, -3, 1.5, 1.5), 0, "a", "a", "a", "b")
	truth.Components[0].Transition = [][]float64{{0.979, 0.02, 0, 0.001}, {0.02, 0.977, 0.002, 0.001}, {0, 0.7, 0.3, 0}, {0.01, 0.01, 0, 0.98}}
	r := fit(t, simulate(truth, 20, 3000), options(normals(0), ab, 1, 2, 1))
	if s := r.Stickiness; s == nil || s.After >= s.Before || s.After == 0 {
		t.Errorf("stickiness is %+v", s)
	}
}

func TestComponentsAreRecovered(t *testing.T) {
	for name, second := range map[string]*segment.Model{"means": hmm(normals(1, 5), 0.05, ab...), "transitions": hmm(normals(0, 4), 0.3, ab...)} {
		truth := mixed([]float64{0.7, 0.3}, hmm(normals(0, 4), 0.05, ab...), second)
		for _, labels := range [][]string{ab, nil} {
			sequences, o := simulate(truth, 150, 200), options(normals(0), labels, 2, 1, 1)
			if labels == nil {
				sequences, o.Sizes[0].States = unlabelled(sequences), []int{2}
			}
			t.Run(name, func(t *testing.T) {
				for i, c := range fit(t, sequences, o).Model.Components {
					near(t, c.Weight, truth.Components[i].Weight, 0.08)
					near(t, c.Transition, truth.Components[i].Transition, 0.02)
					near(t, c.Emissions, truth.Components[i].Emissions, 0.06)
				}
			})
		}
	}
}

func TestComponentsEscapeAPooledModelThatMergesStates(t *testing.T) {
	// In each, some state lies further from its own kind in the other component than from its neighbour.
	for _, means := range [][2][]float64{{{-14, 0, 2}, {-8, 0, 2}}, {{0, 2}, {6, 8}}} {
		names := []string{"a", "b", "c"}[:len(means[0])]
		truth := mixed([]float64{0.7, 0.3}, hmm(normals(means[0]...), 0.05, names...), hmm(normals(means[1]...), 0.05, names...))
		o := options(normals(0), nil, 2, len(names))
		o.Shrinkage = 1
		for i, c := range fit(t, unlabelled(simulate(truth, 60, 500)), o).Model.Components {
			near(t, slices.Sorted(slices.Values(slices.Concat(c.Emissions[0].(*emission.Gaussian).Mean...))), means[i], 0.1)
		}
	}
}

func TestStatesComeInOneOrder(t *testing.T) {
	sequences := unlabelled(simulate(hmm(normals(9, -4, 0, 4), 0.1, "a", "b", "c", "d"), 5, 1000))
	for seed := range uint64(5) {
		o := options(normals(0), nil, 1, 4)
		o.Seed = seed
		near(t, fit(t, sequences, o).Model.Components[0].Emissions[0], normals(-4, 0, 4, 9), 0.15)
	}
}

func TestSizesAreChosen(t *testing.T) {
	abc := []string{"a", "b", "c"}
	truth := mixed(even(2), hmm(normals(0, 4, 8), 0.05, abc...), hmm(normals(0, 4, 8), 0.4, abc...))
	for count, heldOut := range map[int]int{30: 6, 8: 0} {
		o := options(normals(0), nil, 1, 1)
		o.Sizes, o.Iterations = nil, 30
		for states := 2; states <= 4; states++ {
			o.Sizes = append(o.Sizes, Size{[]int{states}, 1}, Size{[]int{states}, 2}, Size{[]int{states}, 3})
		}
		sequences := unlabelled(simulate(truth, count, 6000/count))
		r := fit(t, sequences, o)
		if len(r.Model.States) != 3 || len(r.Model.Components) != 2 || r.Comparison.HeldOut != heldOut {
			t.Errorf("%d sequences: %+v", count, r.Comparison)
		}
		if o.Sizes = []Size{{[]int{3}, 2}}; text(fit(t, sequences, o).Model) != text(r.Model) {
			t.Errorf("%d sequences: the winner was not fitted again to all of them", count)
		}
	}
}

func TestContinuingKeepsNamesZerosAndUnusedStates(t *testing.T) {
	from := hmm(normals(3, 0.5, 100), 0, "high", "low", "never")
	from.Components[0].Transition = [][]float64{{0.5, 0.5, 0}, {0.4, 0.5, 0.1}, {0, 0.5, 0.5}}
	o := Options{Search: DefaultSearch(false), From: from, Sizes: []Size{{Components: 1}}}
	r := fit(t, unlabelled(simulate(hmm(normals(0, 4), 0.1, ab...), 10, 1000)), o)
	c := r.Model.Components[0]
	near(t, r.Model.States, from.States, 0)
	near(t, c.Emissions[0], normals(4, 0, 100), 0.06)
	if c.Transition[0][2] != 0 || c.Transition[2][0] != 0 || c.Transition[1][2] == 0 {
		t.Errorf("transitions are %v", c.Transition)
	}
}

func TestRunningOutIsNotConverging(t *testing.T) {
	o := options(normals(0), nil, 1, 2)
	o.Iterations = 2
	if r := fit(t, unlabelled(simulate(hmm(normals(0, 1), 0.1, ab...), 5, 1000)), o); r.Converged || len(r.Objectives) != 3 {
		t.Errorf("converged is %v after %v", r.Converged, r.Objectives)
	}
}

func TestAwkwardDataGivesAUsableModel(t *testing.T) {
	for name, spoil := range map[string]func(x, y []float64, t int){
		"constant":     func(_, y []float64, t int) { y[t] = 7 },
		"all constant": func(x, y []float64, t int) { x[t], y[t] = 0, 0 },
		"collinear":    func(x, y []float64, t int) { y[t] = 2 * x[t] },
		"missing":      func(_, y []float64, t int) { y[t] = math.NaN() },
		"two values":   func(x, y []float64, t int) { x[t], y[t] = float64(t%2), float64(t%2) },
		"tiny":         func(x, y []float64, t int) { x[t], y[t] = 1e-12*x[t], 1e12+y[t] },
		"spike":        func(x, _ []float64, t int) { x[t] += 1e9 * float64(1/(1+t)) },
	} {
		for _, family := range []string{"gaussian", "offsets", "student_t"} {
			for _, length := range []int{1, 60} {
				sequences := simulate(hmm(families["gaussian"], 0.1, ab...), 3, length)
				for _, seq := range sequences {
					for step := range seq.Length {
						spoil(seq.Columns[0].Numbers, seq.Columns[1].Numbers, step)
					}
				}
				// There is a label that never occurs, and more components than sequences.
				labelled, free := options(families[family], []string{"a", "b", "c"}, 4, 2, 1, 2), options(families[family], nil, 2, 5)
				labelled.Iterations, free.Iterations, labelled.Restarts, free.Restarts = 5, 5, 1, 2
				t.Run(name+"/"+family, func(t *testing.T) {
					for _, r := range []*Result{fit(t, sequences, labelled), fit(t, unlabelled(slices.Clone(sequences)), free)} {
						other := simulate(hmm(families["gaussian"], 0.1, ab...), 1, 50)[0]
						decoded, err := newDecoder(must(segment.Compile(r.Model))).Decode(context.Background(), other.Sequence)
						if err != nil || math.IsNaN(decoded.LogLikelihood+r.LogLikelihood) {
							t.Errorf("length %d: %v", length, err)
						}
					}
				})
			}
		}
	}
}

func TestAnUnseenSymbolStaysPossible(t *testing.T) {
	block := &emission.Categorical{Columns: xy[:1], Symbols: []string{"a", "b", "c"}, Probabilities: [][]float64{{0.9, 0.1, 0}, {0.2, 0.8, 0}}}
	r := fit(t, simulate(hmm(block, 0.1, ab...), 2, 500), options(block, ab, 1, 1, 1))
	for _, row := range r.Model.Components[0].Emissions[0].(*emission.Categorical).Probabilities {
		if !(row[2] > 0 && row[2] < 0.01) {
			t.Errorf("probabilities are %v", row)
		}
	}
}

func TestLargeOffsetsAreFound(t *testing.T) {
	block := normals(0, 4)
	block.OffsetCovariance = [][]float64{{25}}
	for _, limit := range []float64{0, offsetLimit} {
		truth := hmm(block, 0.1, ab...)
		truth.OffsetLimit = limit
		seq := simulate(hmm(normals(4, 8), 0.1, ab...), 1, 5000)[0]
		r := must(newDecoder(must(segment.Compile(truth))).Decode(context.Background(), seq.Sequence))
		near(t, r.Offset, []float64{4}, 0.02)
	}
}

func TestALimitKeepsOneStateFromSettingTheOffset(t *testing.T) {
	block := normals(0, 20)
	block.OffsetCovariance = [][]float64{{100}}
	model, seq := hmm(block, 0.01, ab...), Sequence{}
	seq.Length, seq.Columns = 10100, []emission.Series{{Numbers: append(slices.Repeat([]float64{1}, 10000), slices.Repeat([]float64{20}, 100)...)}}
	long, short := 1e4*100/(1e4+100), 100.0*100/(100+100)
	for limit, want := range map[float64]float64{0: 1e4 / (10100 + 0.01), 100: long / (long + short + 0.01)} {
		model.OffsetLimit = limit
		near(t, must(newDecoder(must(segment.Compile(model))).Decode(context.Background(), seq.Sequence)).Offset, []float64{want}, 1e-9)
	}
}
