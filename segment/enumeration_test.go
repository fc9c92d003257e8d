package segment

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixseg/mixseg/segment/emission"
)

// small draws a mixture and a sequence that has at most about 700 paths.
func small(seed uint64) (*Model, emission.Sequence, *rand.Rand) {
	random := rand.New(rand.NewPCG(seed, 1))
	s := shape{components: 1 + random.IntN(5), states: 2 + random.IntN(3), sharedNames: seed%5 == 0}
	s.zeros, s.spread = [...]float64{0, 0.2, 0.45}[seed%3], float64(seed%4/3)
	model := s.model(random)
	return model, simulate(random, model, 1+random.IntN([...]int{2: 9, 3: 6, 4: 4}[s.states])), random
}

func TestEveryMethodAgainstEnumeration(t *testing.T) {
	const trials = 3000
	var found, proven int
	for seed := range uint64(trials) {
		model, seq, random := small(seed)
		ref := newReference(model, seq, nil)
		optimum, sum := list(len(everyRung), func(int) float64 { return minusInf }), 0.0
		for y := range ref.paths() {
			scores := ref.scores(y)
			sum += math.Exp(scores.LogPath)
			for n, alpha := range everyRung {
				optimum[n] = max(optimum[n], scores.objective(alpha))
			}
		}
		if math.Abs(sum-1) > 1e-9 {
			t.Fatalf("seed %d: the reference's paths have probability %v in all", seed, sum)
		}
		block := random.IntN(4) // blocks of a few steps put every edge case on an edge
		for _, o := range []Options{{Method: Full}, {Method: Full, Prove: true}, {Method: Continuation}, {Method: BestComponent}} {
			o.Alpha, o.Keep = 0.5, everyRung
			result := decode(t, newDecoder(t, model, o, block), seq)
			ref.check(t, result)
			reached, closed := true, true
			for n, rung := range result.Rungs {
				if rung.Bounded != (o.Method == Full) || rung.Objective > optimum[n]+1e-9 || rung.Bounded && rung.UpperBound < optimum[n]-1e-9 {
					t.Fatalf("seed %d, %+v: the optimum is %v, against %+v", seed, o, optimum[n], rung)
				}
				reached, closed = reached && rung.Objective > optimum[n]-2e-9, closed && rung.Optimal
			}
			switch {
			case o.Prove && !reached:
				t.Errorf("seed %d: the search missed the optimum", seed)
			case o.Prove && closed:
				proven++
			case !o.Prove && o.Method == Full && reached:
				found++
			}
		}
	}
	t.Logf("of %d mixtures, the default found the optimum at all nine rungs in %d, and the search proved all nine in %d", trials, found, proven)
	if found < trials*98/100 || proven < trials {
		t.Error("that is too few")
	}
}

// emStep returns the published EM step's score for each path, as the formulas give it.
func (r *reference) emStep(alpha float64, from []uint8) func(y []uint8) float64 {
	start := r.scores(from)
	return func(y []uint8) (score float64) {
		joint := r.scores(y).ComponentLogJoint
		for i, c := range r.model.Components {
			if c.Weight == 0 || r.likelihood[i] == minusInf {
				continue
			}
			share := c.Weight * math.Exp(start.ComponentLogJoint[i]-r.total-start.LogPath)
			if start.LogPath == minusInf {
				share = c.Weight * math.Exp(r.likelihood[i]-r.total)
			}
			score += times(alpha*share, joint[i])
			for t, k := range y {
				rho := c.Weight * math.Exp(r.named(i, t, int(from[t]))-r.total-r.gamma[t][from[t]])
				score += times((1-alpha)*rho, r.named(i, t, int(k))-r.likelihood[i])
			}
		}
		return score
	}
}

// argMax returns the path with the highest score, and whether it is alone there.
func (r *reference) argMax(score func([]uint8) float64) (best []uint8, clear bool) {
	top, second := minusInf, minusInf
	for y := range r.paths() {
		if s := score(y); s > top {
			best, top, second = slices.Clone(y), s, top
		} else {
			second = max(second, s)
		}
	}
	return best, top > second+1e-7
}

func TestContinuationTakesThePublishedSteps(t *testing.T) {
	compared := 0
trials:
	for seed := range uint64(300) {
		model, seq, random := small(seed)
		ref := newReference(model, seq, nil)
		result := decode(t, newDecoder(t, model, Options{Method: Continuation, Steps: 4, Keep: []float64{0.25, 0.5, 0.75, 1}}, random.IntN(4)), seq)
		y, _ := result.Path(t.Context(), 0)
		for n, rung := range result.Rungs[1:] {
			steps := 0
			for rising := true; rising; steps++ {
				next, clear := ref.argMax(ref.emStep(rung.Alpha, y))
				if !clear {
					continue trials
				}
				if rising = ref.scores(next).objective(rung.Alpha) > ref.scores(y).objective(rung.Alpha)+1e-9; rising {
					y = next
				}
			}
			if got, _ := result.Path(t.Context(), n+1); !slices.Equal(got, y) || rung.Iterations != steps {
				t.Fatalf("seed %d, α=%v: %v after %d steps, want %v after %d", seed, rung.Alpha, got, rung.Iterations, y, steps)
			}
			compared++
		}
	}
	if compared < 800 {
		t.Errorf("only %d rungs were free of ties", compared)
	}
}

func TestBestComponentDecodesWithItAlone(t *testing.T) {
	for seed := range uint64(300) {
		model, seq, random := small(seed)
		result := decode(t, newDecoder(t, model, Options{Method: BestComponent}, random.IntN(4)), seq)
		alone := &Model{States: model.States, Components: []Component{model.Components[result.Component]}}
		alone.Components[0].Weight = 1
		ref := newReference(alone, seq, nil)
		for n, want := range decode(t, newDecoder(t, alone, Options{}, 0), seq).Rungs {
			y, _ := result.Path(t.Context(), n)
			if got := ref.scores(y).objective(want.Alpha); !ref.near(got, want.Objective) || !want.Optimal {
				t.Fatalf("seed %d: the path scores %v under its component, want %+v", seed, got, want)
			}
		}
	}
}

func TestAnyPathCanBeScoredAndImproved(t *testing.T) {
	for seed := range uint64(1000) {
		model, seq, random := small(seed)
		ref, d := newReference(model, seq, nil), newDecoder(t, model, Options{}, random.IntN(4))
		start, alpha := list(seq.Length, func(int) uint8 { return uint8(random.IntN(len(model.States))) }), everyRung[random.IntN(9)]
		scores, err := d.Score(t.Context(), seq, start)
		if err != nil {
			t.Fatal(err)
		}
		ref.checkScores(t, scores, start)
		end, rung, err := d.HybridEM(t.Context(), seq, alpha, start)
		if err != nil {
			t.Fatal(err)
		}
		if ref.checkScores(t, rung.Scores, end); rung.Objective < scores.objective(alpha)-1e-9 || rung.Objective == minusInf {
			t.Fatalf("seed %d: EM went from %v to %v", seed, scores.objective(alpha), rung.Objective)
		}
	}
}

func TestSamplesFollowThePathPosterior(t *testing.T) {
	const rounds = 20
	for seed := range uint64(30) {
		model, seq, random := small(seed)
		model.States = []string{"a", "b", "c", "d"}[:len(model.States)]
		ref, counts := newReference(model, seq, nil), map[string]float64{}
		result := decode(t, newDecoder(t, model, Options{Samples: MaxSamples}, random.IntN(4)), seq)
		for round := range uint64(rounds) {
			drawn := make([]string, MaxSamples)
			err := result.Chunks(t.Context(), round, func(c *Chunk) error {
				for n, states := range c.Samples {
					drawn[n] += string(states)
				}
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
			for _, y := range drawn {
				counts[y]++
			}
		}
		// Pearson's test, with the rare paths in one bin.
		observed, expected := []float64{0}, []float64{0}
		for y := range ref.paths() {
			switch got, want := counts[string(y)], rounds*MaxSamples*math.Exp(ref.scores(y).LogPath); {
			case want == 0 && got > 0:
				t.Fatalf("seed %d: the impossible path %v was drawn", seed, y)
			case want < 10:
				observed[0], expected[0] = observed[0]+got, expected[0]+want
			default:
				observed, expected = append(observed, got), append(expected, want)
			}
		}
		distance := 0.0
		for n, want := range expected {
			distance += (observed[n] - want) * (observed[n] - want) / max(want, 1)
		}
		if p := (distuv.ChiSquared{K: float64(len(observed))}).Survival(distance); p < 1e-4 {
			t.Errorf("seed %d: χ² is %.1f over %d bins", seed, distance, len(observed))
		}
	}
}
