package emission

import (
	"strings"
	"testing"

	"github.com/mixseg/mixseg/segment/kernel"
)

// BenchmarkFamilies times a mixture of 4 components and 5 states, preparation
// included, in nanoseconds for each state and observation.
func BenchmarkFamilies(b *testing.B) {
	const components, states, block = 4, 5, 1024
	rng, all := seeded(1), examples()
	five := func(name string) Block { return all[name].Select([]int{0, 1, 0, 1, 0}) }
	for _, test := range []struct {
		name    string
		block   Block
		length  int
		missing float64
	}{
		{"gaussian-1", randomGaussian(rng, states, 1, false), 8192, 0},
		{"gaussian-6", randomGaussian(rng, states, 6, false), 8192, 0},
		{"gaussian-6-length-25", randomGaussian(rng, states, 6, false), 25, 0},
		{"gaussian-6-missing-10%", randomGaussian(rng, states, 6, false), 8192, 0.1},
		{"gaussian-10-full", randomGaussian(rng, states, 10, true), 8192, 0},
		{"gaussian-10-full-missing-10%", randomGaussian(rng, states, 10, true), 8192, 0.1},
		{"gaussian-64-full", randomGaussian(rng, states, 64, true), 1024, 0},
		{"gaussian-64-full-missing-1%", randomGaussian(rng, states, 64, true), 1024, 0.01},
		{"gaussian-64-full-missing-10%", randomGaussian(rng, states, 64, true), 1024, 0.1},
		{"gaussian-64-full-missing-50%", randomGaussian(rng, states, 64, true), 1024, 0.5},
		{"gaussian-64-full-missing-90%", randomGaussian(rng, states, 64, true), 1024, 0.9},
		{"gaussian-64-full-8-dead", randomGaussian(rng, states, 64, true), 1024, 0},
		{"student_t-6", randomStudentT(rng, states, 6, false), 8192, 0},
		{"autoregressive-2", five("autoregressive"), 8192, 0},
		{"categorical", five("categorical"), 8192, 0},
		{"categorical-length-25", five("categorical"), 25, 0},
		{"categorical-context-2", five("categorical context"), 8192, 0},
		{"poisson-2", five("poisson"), 8192, 0},
		{"negative_binomial-2", five("negative_binomial"), 8192, 0},
		{"bernoulli-3", five("bernoulli"), 8192, 0},
	} {
		c := must(Compile(states, [][]Block{{test.block}, {test.block}, {test.block}, {test.block}}))
		seq, _ := simulate(rng, c, test.length)
		hide(rng, c, seq, test.missing)
		if strings.HasSuffix(test.name, "8-dead") {
			hide(rng, c, Sequence{seq.Length, seq.Columns[:8]}, 1)
		}
		e, stats, planes := c.NewEvaluator(), c.NewStatistics(), kernel.NewPlanes(states, block)
		run := func(name string, step func(component, from, n int)) {
			b.Run(test.name+"/"+name, func(b *testing.B) {
				for i := range planes.Data {
					planes.Data[i] = rng.Float64()
				}
				for b.Loop() {
					must(0, e.Reset(seq))
					for from := 0; from < seq.Length; from += block {
						for i := range components {
							step(i, from, min(block, seq.Length-from))
						}
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*seq.Length*components*states), "ns/state")
			})
		}
		run("density", func(i, from, n int) { e.LogDensity(i, from, n, planes) })
		run("accumulate", func(i, from, n int) { e.Accumulate(i, from, n, planes, stats) })
	}
}
