package emission

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
)

// With known states, a sequence and its offset are jointly Gaussian. That gives the
// offset's posterior mean and the marginal likelihood without any of our algebra.
func TestOffsetEqualsTheJointGaussians(t *testing.T) {
	const d, n = 5, 12
	for _, full := range []bool{false, true} {
		for _, missing := range []float64{0, 0.2, 0.7} {
			t.Run(fmt.Sprint("full=", full, " missing=", missing), func(t *testing.T) {
				rng := seeded(1)
				g := randomGaussian(rng, 2, d, full)
				g.OffsetCovariance = randomCovariance(rng, d)
				r := newTrainer(1, g, 1, n, missing, 1)
				seq, labels := r.data[0], r.labels[0]
				var cells [][2]int
				var residuals []float64
				for at := range n {
					labels[at] = uint8(at % 2)
					for j, column := range seq.Columns {
						if x := column.Numbers[at]; !math.IsNaN(x) {
							cells, residuals = append(cells, [2]int{at, j}), append(residuals, x-g.Mean[at%2][j])
						}
					}
				}
				joint, cross := mat.NewSymDense(len(cells), nil), mat.NewDense(d, len(cells), nil)
				for a, p := range cells {
					for b, q := range cells {
						value := g.OffsetCovariance[p[1]][q[1]]
						if p[0] == q[0] && full {
							value += g.Covariance[p[0]%2][p[1]][q[1]]
						} else if a == b {
							value += g.Variance[p[0]%2][p[1]]
						}
						joint.SetSym(a, b, value)
					}
					cross.SetCol(a, g.OffsetCovariance[p[1]])
				}
				var solved, want mat.VecDense
				must(0, solved.SolveVec(joint, mat.NewVecDense(len(cells), residuals)))
				want.MulVec(cross, &solved)

				e := compileOne(2, g).NewEvaluator()
				e.Variational = true
				must(0, e.Reset(seq))
				e.SetOffset([]float64{1, -2, 3, 0, 1}) // One step is exact from anywhere.
				e.ObserveOffset(0, 0, n, labelPlanes(2, labels))
				e.UpdateOffset()
				checkClose(t, "offset", reflect.ValueOf(e.Offset()), reflect.ValueOf(want.RawVector().Data), 1e-8, 0)

				dist, _ := distmv.NewNormal(make([]float64, len(cells)), joint, nil)
				_, likelihood := r.posterior(e, 0)
				slack := dist.LogProb(residuals) - (likelihood - e.OffsetPenalty())
				if slack < -1e-9 || missing == 0 && slack > 1e-9 {
					t.Errorf("the marginal likelihood less its bound is %v", slack)
				}
			})
		}
	}
}

func TestDensitiesAreConditionalOnTheOffset(t *testing.T) {
	g := randomGaussian(seeded(2), 2, 3, true)
	g.OffsetCovariance = randomCovariance(seeded(3), 3)
	r := newTrainer(2, g, 1, 80, 0.2, 1)
	e, dst := compileOne(2, g).NewEvaluator(), labelPlanes(2, r.labels[0])
	must(0, e.Reset(r.data[0]))
	e.ObserveOffset(0, 0, 80, dst)
	e.UpdateOffset()
	e.LogDensity(0, 0, 80, dst)
	for _, mean := range g.Mean {
		axpy(mean, 1, e.Offset())
	}
	checkDensities(t, [][]float64{dst.Row(0, 80), dst.Row(1, 80)}, 1e-12, func(k, at int) float64 { return marginal(g, r.data[0], at, k) })
	if must(0, e.Reset(r.data[0])); !slices.Equal(e.Offset(), []float64{0, 0, 0}) {
		t.Errorf("after Reset the offset is %v", e.Offset())
	}
}

func TestOffsetCovarianceIsRecovered(t *testing.T) {
	rng := seeded(4)
	for _, truth := range []Block{randomGaussian(rng, 2, 2, false), randomStudentT(rng, 2, 2, true)} {
		truth.(interface{ normal() *Gaussian }).normal().OffsetCovariance = [][]float64{{0.5, 0.2}, {0.2, 0.3}}
		got := newTrainer(4, truth, 800, 100, 0.05, 1).fit(t, SpecOf(truth), 50)
		checkClose(t, truth.Family(), reflect.ValueOf(got), reflect.ValueOf(truth), 0.06, 0.08)
	}
}
