package emission

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixseg/mixseg/segment/kernel"
)

// marginal returns gonum's log density of the observed part of one observation.
func marginal(b Block, seq Sequence, at, k int) float64 {
	g := b.(interface{ normal() *Gaussian }).normal()
	var seen []int
	var residual []float64
	for j, column := range seq.Columns {
		if x := column.Numbers[at]; !math.IsNaN(x) {
			seen, residual = append(seen, j), append(residual, x-g.Mean[k][j])
		}
	}
	if len(seen) == 0 {
		return 0
	}
	sigma, zero := mat.NewSymDense(len(seen), nil), make([]float64, len(seen))
	for a, i := range seen {
		for b, j := range seen {
			if g.Covariance != nil {
				sigma.SetSym(a, b, g.Covariance[k][i][j])
			} else if i == j {
				sigma.SetSym(a, a, g.Variance[k][i])
			}
		}
	}
	if s, ok := b.(*StudentT); ok {
		dist, _ := distmv.NewStudentsT(zero, sigma, s.DegreesOfFreedom[k], nil)
		return dist.LogProb(residual)
	}
	dist, _ := distmv.NewNormal(zero, sigma, nil)
	return dist.LogProb(residual)
}

func TestVectorDensitiesEqualGonums(t *testing.T) {
	rng := seeded(1)
	for _, d := range []int{1, 2, 7, 70} {
		for _, missing := range []float64{0, 0.1, 0.5, 0.9} {
			for _, b := range []Block{
				randomGaussian(rng, 3, d, false), randomGaussian(rng, 3, d, true), randomStudentT(rng, 3, d, false), randomStudentT(rng, 3, d, true),
			} {
				t.Run(fmt.Sprintf("%s diagonal=%v columns=%d missing=%g", b.Family(), SpecOf(b).Diagonal, d, missing), func(t *testing.T) {
					for _, mean := range b.(interface{ normal() *Gaussian }).normal().Mean {
						mean[0] += 1e9
					}
					c := compileOne(3, b)
					seq, _ := simulate(rng, c, 20+600/d)
					seq.Columns[d-1].Numbers[5] += 715897
					hide(rng, c, seq, missing)
					checkDensities(t, densities(rng, c, 0, seq), 1e-11, func(at, k int) float64 { return marginal(b, seq, at, k) })
				})
			}
		}
	}
}

func TestAFarStateCostsTheOthersNoPrecision(t *testing.T) {
	rng, b := seeded(10), &Gaussian{Columns: []string{"x"}, Mean: [][]float64{{-1e37}, {0.3}}, Variance: [][]float64{{1e75}, {2}}}
	c := compileOne(2, b)
	seq, _ := simulate(rng, c, 400)
	checkDensities(t, densities(rng, c, 0, seq), 1e-13, func(at, k int) float64 { return marginal(b, seq, at, k) })
}

func TestChannelsDropOutForStretches(t *testing.T) {
	rng := seeded(9)
	b := randomGaussian(rng, 2, 9, true)
	c := compileOne(2, b)
	seq, _ := simulate(rng, c, 1000)
	for j, from := range []int{100, 230, 300, 415, 500} {
		for at := from; at < from+450; at++ {
			seq.Columns[2*j].Numbers[at] = math.NaN()
		}
	}
	hide(rng, c, seq, 0.001)
	checkDensities(t, densities(rng, c, 0, seq), 1e-12, func(at, k int) float64 { return marginal(b, seq, at, k) })
}

func TestComponentsMayDifferInForm(t *testing.T) {
	rng := seeded(2)
	components := [][]Block{{randomGaussian(rng, 2, 3, false)}, {randomGaussian(rng, 2, 3, true)}}
	c := must(Compile(2, components))
	seq, _ := simulate(rng, c, 200)
	hide(rng, c, seq, 0.3)
	for i, blocks := range components {
		checkDensities(t, densities(rng, c, i, seq), 1e-12, func(at, k int) float64 { return marginal(blocks[0], seq, at, k) })
	}
}

func TestSymbolDensitiesFollowTheirContext(t *testing.T) {
	rng := seeded(3)
	bases := map[byte]string{'A': "A", 'C': "C", 'G': "G", 'T': "T", 'U': "T", 'N': "", 'R': "AG", 'Y': "CT", 'S': "GC",
		'W': "AT", 'K': "GT", 'M': "AC", 'B': "CGT", 'D': "AGT", 'H': "ACT", 'V': "ACG"}
	const order = "TGAC" // not the usual one
	for context := range 4 {
		block := randomCategorical(rng, 3, context, strings.Split(order, "")...)
		c, letters := compileOne(3, block), strings.Repeat("ACGTacgu", 8)+"NnRYSWKMBDHV"
		text, codes := make([]byte, 2000), make([]uint16, 2000)
		for i := range text {
			letter := string(letters[rng.IntN(len(letters))])
			codes[i], _ = c.Inputs()[0].Alphabet.Code(letter)
			text[i] = strings.ToUpper(letter)[0]
		}
		got := densities(rng, c, 0, Sequence{len(codes), []Series{{Symbols: codes}}})
		checkDensities(t, got, 1e-14, func(at, k int) float64 {
			if at < context || text[at] == 'N' {
				return 0
			}
			row, p := 0, 0.0
			for _, letter := range text[at-context : at] {
				if len(bases[letter]) != 1 {
					return 0
				}
				row = 4*row + strings.Index(order, bases[letter])
			}
			for _, base := range bases[text[at]] {
				p += block.rows(k)[row][strings.IndexRune(order, base)]
			}
			return math.Log(p)
		})
	}
}

// gammaPoisson integrates a negative binomial's mass from its definition.
func gammaPoisson(x, mean, size float64) float64 {
	rate := distuv.Gamma{Alpha: size, Beta: size / mean}
	peak, width := math.Log((x+size)/(1+size/mean)), 1/math.Sqrt(x+size)
	return math.Log(quad.Fixed(func(s float64) float64 {
		return math.Exp(s + rate.LogProb(math.Exp(s)) + distuv.Poisson{Lambda: math.Exp(s)}.LogProb(x))
	}, peak-40*width, peak+10*width, 300, nil, 0))
}

func TestColumnwiseDensitiesEqualGonums(t *testing.T) {
	all, rng := examples(), seeded(4)
	poisson, binomial, marks := all["poisson"].(*Poisson), all["negative_binomial"].(*NegativeBinomial), all["bernoulli"].(*Bernoulli)
	lagged := all["autoregressive"].(*Autoregressive)
	lagged.Baseline = []float64{4000, 0}
	for b, want := range map[Block]func(x []float64, at, k, j int) float64{
		poisson: func(x []float64, at, k, j int) float64 {
			return distuv.Poisson{Lambda: poisson.Rate[k][j]}.LogProb(x[at])
		},
		marks: func(x []float64, at, k, j int) float64 {
			return distuv.Bernoulli{P: marks.Probability[k][j]}.LogProb(x[at])
		},
		binomial: func(x []float64, at, k, j int) float64 {
			return gammaPoisson(x[at], binomial.Mean[k][j], binomial.Size[k][j])
		},
		lagged: func(x []float64, at, k, j int) float64 {
			if at < 2 || math.IsNaN(x[at-1]+x[at-2]) {
				return 0
			}
			a, base := lagged.Coefficients[k][j], lagged.Baseline[j]
			mean := base + lagged.Intercept[k][j] + a[0]*(x[at-1]-base) + a[1]*(x[at-2]-base)
			return distuv.Normal{Mu: mean, Sigma: math.Sqrt(lagged.Variance[k][j])}.LogProb(x[at])
		},
	} {
		t.Run(b.Family(), func(t *testing.T) {
			c := compileOne(2, b)
			seq, _ := simulate(rng, c, 400)
			hide(rng, c, seq, 0.1)
			checkDensities(t, densities(rng, c, 0, seq), 1e-9, func(at, k int) (total float64) {
				for j, column := range seq.Columns {
					if !math.IsNaN(column.Numbers[at]) {
						total += want(column.Numbers, at, k, j)
					}
				}
				return total
			})
		})
	}
}

func TestZeroProbabilitiesAreExact(t *testing.T) {
	counts, never := Series{Numbers: []float64{0, 1, math.NaN()}}, math.Inf(-1)
	for b, column := range map[Block]Series{
		&Poisson{[]string{"x"}, [][]float64{{0}}}:                                                                 counts,
		&NegativeBinomial{[]string{"x"}, [][]float64{{0}}, [][]float64{{2}}}:                                      counts,
		&Bernoulli{[]string{"x"}, [][]float64{{0}}}:                                                               counts,
		&Bernoulli{[]string{"x"}, [][]float64{{1}}}:                                                               {Numbers: []float64{1, 0, math.NaN()}},
		&Categorical{Columns: []string{"x"}, Symbols: []string{"a", "b"}, Probabilities: [][]float64{{0.995, 0}}}: {Symbols: []uint16{0, 1, 2}},
	} {
		got := densities(seeded(5), compileOne(1, b), 0, Sequence{3, []Series{column}})
		checkDensities(t, got, 0, func(at, _ int) float64 { return []float64{0, never, 0}[at] })
	}
}

func mixedBlocks() []Block {
	all := examples()
	return []Block{all["student_t full"], all["categorical context"], all["negative_binomial"], all["autoregressive"], all["bernoulli"]}
}

func TestBlocksMultiply(t *testing.T) {
	rng, blocks := seeded(6), mixedBlocks()
	c := compileOne(2, blocks...)
	seq, _ := simulate(rng, c, 300)
	hide(rng, c, seq, 0.1)
	var parts [][][]float64
	columns := seq.Columns
	for _, b := range blocks {
		n := len(b.Inputs())
		parts, columns = append(parts, densities(rng, compileOne(2, b), 0, Sequence{seq.Length, columns[:n]})), columns[n:]
	}
	checkDensities(t, densities(rng, c, 0, seq), 1e-13, func(at, k int) (total float64) {
		for _, part := range parts {
			total += part[at][k]
		}
		return total
	})
}

func TestAWarmEvaluatorAllocatesNothing(t *testing.T) {
	rng, blocks := seeded(8), mixedBlocks()
	blocks[0].(*StudentT).OffsetCovariance = randomCovariance(rng, 4)
	c := compileOne(2, blocks...)
	seq, states := simulate(rng, c, 300)
	hide(rng, c, seq, 0.3)
	e, stats, dst, gamma := c.NewEvaluator(), c.NewStatistics(), kernel.NewPlanes(2, 300), labelPlanes(2, states)
	if allocations := testing.AllocsPerRun(5, func() {
		must(0, e.Reset(seq))
		e.ObserveOffset(0, 0, 300, gamma)
		e.UpdateOffset()
		e.LogDensity(0, 0, 300, dst)
		e.Accumulate(0, 0, 300, gamma, stats)
	}); allocations != 0 {
		t.Errorf("%v allocations for each sequence", allocations)
	}
}
