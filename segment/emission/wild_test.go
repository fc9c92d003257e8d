package emission

import (
	"fmt"
	"math"
	"testing"
)

// Few observations of badly behaved columns, in random combinations, must still give
// a model that compiles and finds its data possible.
func TestWildDataGivesAUsableModel(t *testing.T) {
	for seed := range uint64(600) {
		rng := seeded(seed)
		d, length, missing := 1+rng.IntN(6), []int{1, 3, 20, 120}[rng.IntN(4)], []float64{0, 0, 0.1, 0.6}[rng.IntN(4)]
		s := Spec{Family: []string{"gaussian", "student_t", "autoregressive"}[rng.IntN(3)], Columns: names("x", d), Diagonal: rng.IntN(3) == 0}
		s.Offsets = s.Family != "autoregressive" && rng.IntN(2) == 0
		r := newTrainer(seed, randomGaussian(rng, 2, d, true), 3, length, missing, []float64{1, 0.6}[rng.IntN(2)])
		r.states, r.slack = 3, 1e-3
		for j := range d {
			kind := rng.IntN(10)
			for _, seq := range r.data {
				x := seq.Columns[j].Numbers
				for at := range x {
					switch rare := rng.IntN(30) == 0; {
					case kind == 0:
						x[at] += 1e9
					case kind == 1:
						x[at] = 3*seq.Columns[0].Numbers[at] + 1
					case kind == 2:
						x[at] = math.Round(x[at] / 4)
					case kind == 3:
						x[at] = 4000 + math.Sin(float64(at)/5)
					case kind == 4:
						x[at] *= 1e-20
					case kind <= 6 && rare:
						// A covariance that spans these and the floor is past what
						// float64 resolves, so the objective may fall.
						x[at], r.slack = []float64{715897, -math.MaxFloat32}[kind-5], math.Inf(1)
					}
				}
			}
		}
		t.Run(fmt.Sprint(s.Family, " seed=", seed), func(t *testing.T) { checkPossible(t, r.fit(t, s, 15), r.data[0]) })
	}
}
