package segment

import (
	"iter"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment/emission"
)

var minusInf = math.Inf(-1)

// reference computes everything from the definitions, in logarithms, and shares
// no code with the decoder.
type reference struct {
	model      *Model
	length     int
	emit       [][][]float64 // by component, step and state
	fore, back [][][]float64
	likelihood []float64 // ln p(x|i)
	total      float64   // ln p(x)
	gamma      [][]float64
}

func logDensity(block emission.Block, k int, seq emission.Sequence, t int) float64 {
	if c, ok := block.(*emission.Categorical); ok {
		if code := int(seq.Columns[0].Symbols[t]); code < len(c.Symbols) {
			return math.Log(c.Probabilities[k][code])
		}
		return 0
	}
	g, sum := block.(*emission.Gaussian), 0.0
	for d := range g.Columns {
		if x := seq.Columns[d].Numbers[t] - g.Mean[k][d]; !math.IsNaN(x) {
			sum -= (x*x/g.Variance[k][d] + math.Log(2*math.Pi*g.Variance[k][d])) / 2
		}
	}
	return sum
}

func table(rows, columns int, at func(i, j int) float64) [][]float64 {
	t := make([][]float64, rows)
	for i := range t {
		t[i] = list(columns, func(j int) float64 { return at(i, j) })
	}
	return t
}

func list[T any](n int, at func(int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = at(i)
	}
	return values
}

func sumLogs(n int, at func(int) float64) float64 { return floats.LogSumExp(list(n, at)) }

func newReference(model *Model, seq emission.Sequence, labels []uint16) *reference {
	r, states, n := &reference{model: model, length: seq.Length}, len(model.States), seq.Length
	for _, c := range model.Components {
		emit := table(n, states, func(t, k int) float64 {
			if labels != nil && labels[t] != Unlabelled && int(labels[t]) != k {
				return minusInf
			}
			return logDensity(c.Emissions[0], k, seq, t)
		})
		fore, back := make([][]float64, n), make([][]float64, n)
		fore[0], back[n-1] = list(states, func(k int) float64 { return math.Log(c.Initial[k]) + emit[0][k] }), make([]float64, states)
		for t := 1; t < n; t++ {
			fore[t] = list(states, func(k int) float64 {
				return emit[t][k] + sumLogs(states, func(j int) float64 { return fore[t-1][j] + math.Log(c.Transition[j][k]) })
			})
			back[n-1-t] = list(states, func(j int) float64 {
				return sumLogs(states, func(k int) float64 { return math.Log(c.Transition[j][k]) + emit[n-t][k] + back[n-t][k] })
			})
		}
		r.emit, r.fore, r.back = append(r.emit, emit), append(r.fore, fore), append(r.back, back)
		r.likelihood = append(r.likelihood, floats.LogSumExp(fore[n-1]))
	}
	r.total = r.overComponents(func(i int) float64 { return r.likelihood[i] })
	r.gamma = list(n, func(t int) []float64 {
		// Each step's own total takes out the rounding that has built up along the recursions.
		total := r.overComponents(func(i int) float64 {
			return sumLogs(states, func(k int) float64 { return r.fore[i][t][k] + r.back[i][t][k] })
		})
		return list(states, func(k int) float64 { return r.overComponents(func(i int) float64 { return r.named(i, t, k) }) - total })
	})
	return r
}

// overComponents returns ln Σ π_i exp(at(i)).
func (r *reference) overComponents(at func(int) float64) float64 {
	return sumLogs(len(r.emit), func(i int) float64 { return math.Log(r.model.Components[i].Weight) + at(i) })
}

// named returns ln p(x, Y_t has k's name | i).
func (r *reference) named(i, t, k int) float64 {
	return sumLogs(len(r.model.States), func(j int) float64 {
		if r.model.States[j] != r.model.States[k] {
			return minusInf
		}
		return r.fore[i][t][j] + r.back[i][t][j]
	})
}

func (r *reference) scores(y []uint8) Scores {
	s := Scores{Segments: 1}
	for i, c := range r.model.Components {
		joint := math.Log(c.Initial[y[0]])
		for t, k := range y {
			if joint += r.emit[i][t][k]; t > 0 {
				joint += math.Log(c.Transition[y[t-1]][k])
			}
		}
		s.ComponentLogJoint = append(s.ComponentLogJoint, joint)
	}
	s.LogPath = r.overComponents(func(i int) float64 { return s.ComponentLogJoint[i] }) - r.total
	for t, k := range y {
		s.LogPointwise += r.gamma[t][k]
		s.ExpectedAccuracy += math.Exp(r.gamma[t][k]) / float64(len(y))
		if t > 0 && r.model.States[k] != r.model.States[y[t-1]] {
			s.Segments++
		}
	}
	return s
}

// times is a product in which a weight of 0 silences a logarithm of 0.
func times(weight, logarithm float64) float64 {
	if weight == 0 {
		return 0
	}
	return weight * logarithm
}

func (s Scores) objective(alpha float64) float64 {
	return times(alpha, s.LogPath) + times(1-alpha, s.LogPointwise)
}

// paths yields every path.
func (r *reference) paths() iter.Seq[[]uint8] {
	return func(yield func([]uint8) bool) {
		for y, t := make([]uint8, r.length), 0; t < len(y) && yield(y); {
			for t = 0; t < len(y); t++ {
				if y[t]++; int(y[t]) < len(r.model.States) {
					break
				}
				y[t] = 0
			}
		}
	}
}

// viterbi returns the most that a path can score, with start[k], step(j, k) and at(t, k) added along it.
func (r *reference) viterbi(start func(k int) float64, step, at func(int, int) float64) float64 {
	states := len(r.model.States)
	best := list(states, func(k int) float64 { return start(k) + at(0, k) })
	for t := 1; t < r.length; t++ {
		best = list(states, func(k int) float64 {
			return at(t, k) + floats.Max(list(states, func(j int) float64 { return best[j] + step(j, k) }))
		})
	}
	return floats.Max(best)
}

// upperBound is α logsumexp(G_i/α), for α > 0.
func (r *reference) upperBound(alpha float64) float64 {
	return alpha * (r.overComponents(func(i int) float64 {
		c := r.model.Components[i]
		return r.viterbi(func(k int) float64 { return math.Log(c.Initial[k]) },
			func(j, k int) float64 { return math.Log(c.Transition[j][k]) },
			func(t, k int) float64 { return r.emit[i][t][k] + times((1-alpha)/alpha, r.gamma[t][k]) })
	}) - r.total)
}

// near allows for the reference's own rounding, which grows with the likelihood.
func (r *reference) near(got, want float64) bool {
	return got == want || math.Abs(got-want) <= 1e-9+1e-12*math.Abs(want)+2e-15*math.Abs(r.total)*float64(r.length)
}

func (r *reference) checkScores(t *testing.T, got Scores, y []uint8) {
	t.Helper()
	want := r.scores(y)
	if !r.near(got.LogPath, want.LogPath) || !r.near(got.LogPointwise, want.LogPointwise) || got.Segments != want.Segments ||
		!r.near(got.ExpectedAccuracy, want.ExpectedAccuracy) || !floats.EqualFunc(got.ComponentLogJoint, want.ComponentLogJoint, r.near) {
		t.Fatalf("a path scores\n%+v, want\n%+v", got, want)
	}
}

// check holds every diagnostic of a result to its definition.
func (r *reference) check(t *testing.T, result *Result) {
	t.Helper()
	if !r.near(result.LogLikelihood, r.total) || !floats.EqualFunc(result.ComponentLogLikelihood, r.likelihood, r.near) {
		t.Fatalf("likelihoods %v %v, want %v %v", result.LogLikelihood, result.ComponentLogLikelihood, r.total, r.likelihood)
	}
	for i, got := range result.ComponentPosterior {
		if want := r.model.Components[i].Weight * math.Exp(r.likelihood[i]-r.total); !r.near(got, want) && r.model.Components[i].Weight > 0 || got > result.ComponentPosterior[result.Component] {
			t.Fatalf("component %d has posterior %v, want %v; the likeliest is %d", i, got, want, result.Component)
		}
	}
	for n, rung := range result.Rungs {
		y, err := result.Path(t.Context(), n)
		if err != nil {
			t.Fatal(err)
		}
		r.checkScores(t, rung.Scores, y)
		if !r.near(rung.Objective, rung.objective(rung.Alpha)) || math.IsInf(rung.Objective, 0) {
			t.Fatalf("the objective is wrong or impossible: %+v", rung)
		}
		if rung.Bounded && (rung.Gap != rung.UpperBound-rung.Objective || rung.Optimal != (rung.Gap <= Tolerance(rung.Objective))) {
			t.Fatalf("the gap is wrong: %+v", rung)
		}
		if rung.Bounded && rung.Alpha > 0 && !result.decoder.options.Prove && !r.near(rung.UpperBound, r.upperBound(rung.Alpha)) {
			t.Fatalf("the bound is %v, want %v at α=%v", rung.UpperBound, r.upperBound(rung.Alpha), rung.Alpha)
		}
	}
	chosen, _ := result.Path(t.Context(), result.Chosen)
	names, seen := result.decoder.Names(), 0
	err := result.Chunks(t.Context(), 0, func(c *Chunk) error {
		for n, name := range c.State {
			at := c.From + n
			want := math.Exp(r.gamma[at][chosen[at]])
			if at != seen || names[name] != r.model.States[chosen[at]] || math.Abs(float64(c.Confidence[n])-want) > 1e-7 && !r.near(float64(c.Confidence[n]), want) {
				t.Fatalf("step %d is %s with confidence %v, want %s with %v", at, names[name], c.Confidence[n], r.model.States[chosen[at]], want)
			}
			seen++
		}
		return nil
	})
	if err != nil || seen != r.length {
		t.Fatalf("the chunks cover %d of %d steps: %v", seen, r.length, err)
	}
}

// shape describes the random mixtures that a test draws.
type shape struct {
	components, states int
	zeros              float64 // the chance of each probability being 0
	stay               float64 // the weight of staying put
	spread             float64 // of Gaussian means; 0 for three symbols
	sharedNames        bool
}

func (s shape) simplex(random *rand.Rand, n int) []float64 {
	p := list(n, func(int) float64 {
		if random.Float64() < s.zeros {
			return 0
		}
		return random.ExpFloat64()
	})
	p[random.IntN(n)] += 0.05
	floats.Scale(1/floats.Sum(p), p)
	return p
}

func (s shape) model(random *rand.Rand) *Model {
	model := &Model{States: list(s.states, func(k int) string {
		if s.sharedNames {
			k = random.IntN(s.states)
		}
		return string(rune('a' + k))
	})}
	means := table(s.states, 2, func(_, _ int) float64 { return s.spread * random.NormFloat64() })
	for _, weight := range s.simplex(random, s.components) {
		c := Component{Weight: weight, Initial: s.simplex(random, s.states)}
		for k := range s.states {
			row := s.simplex(random, s.states)
			floats.Scale(1-s.stay, row)
			row[k] += s.stay
			c.Transition = append(c.Transition, row)
		}
		c.Emissions = []emission.Block{&emission.Categorical{Columns: []string{"x"}, Symbols: []string{"A", "B", "C"},
			Probabilities: list(s.states, func(int) []float64 { return s.simplex(random, 3) })}}
		if s.spread > 0 {
			c.Emissions[0] = &emission.Gaussian{Columns: []string{"x", "y"},
				Mean:     table(s.states, 2, func(k, d int) float64 { return means[k][d] + 0.1*random.NormFloat64() }),
				Variance: table(s.states, 2, func(_, _ int) float64 { return 0.9 + 0.2*random.Float64() })}
		}
		model.Components = append(model.Components, c)
	}
	return model
}

// simulate draws a sequence from a model of one block, with a few values missing.
func simulate(random *rand.Rand, model *Model, length int) emission.Sequence {
	c := model.Components[emission.Draw(random, list(len(model.Components), func(i int) float64 { return model.Components[i].Weight }))]
	seq, next := emission.Sequence{Length: length, Columns: make([]emission.Series, len(c.Emissions[0].Inputs()))}, c.Initial
	for range length {
		k := emission.Draw(random, next)
		next = c.Transition[k]
		for d := range seq.Columns {
			column, missing := &seq.Columns[d], random.IntN(20) == 0
			switch block := c.Emissions[0].(type) {
			case *emission.Categorical:
				code := emission.Draw(random, block.Probabilities[k])
				if missing {
					code = len(block.Symbols)
				}
				column.Symbols = append(column.Symbols, uint16(code))
			case *emission.Gaussian:
				x := block.Mean[k][d] + math.Sqrt(block.Variance[k][d])*random.NormFloat64()
				if missing {
					x = math.NaN()
				}
				column.Numbers = append(column.Numbers, x)
			}
		}
	}
	return seq
}

// newDecoder makes a decoder whose blocks have the given length, unless that is 0.
func newDecoder(t testing.TB, model *Model, o Options, block int) *Decoder {
	t.Helper()
	m, err := Compile(model)
	if err != nil {
		t.Fatal(err)
	}
	if block > 0 {
		m.block = block
	}
	d, err := m.NewDecoder(o)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func decode(t testing.TB, d *Decoder, seq emission.Sequence) *Result {
	t.Helper()
	result, err := d.Decode(t.Context(), seq)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// everyRung keeps the path of each rung of the default ladder.
var everyRung = []float64{0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1}
